import json

import pandas as pd
import pytest
from PIL import Image

from eyespy.cli.app import main
from eyespy.common.errors import InputError
from eyespy.gaze.maps import Kernel
from eyespy.gaze.measures import MEASURES
from eyespy.pipeline.heatmap.command import heatmaps
from tests.gaze.oracle import plain_measures

SCREEN = (400, 300)
TABLE = """participant,stimulus,eye,x,y,duration,phase
007,cat,right,100,100,200,bV1
007,cat,left,104,100,210,bV1
007,cat,right,300,200,600,bV2
007,dog,right,500,100,100,bV1
NA,cat,right,110,90,400,bV1
NA,dog,right,200,150,300,bV2
"""


@pytest.fixture
def source(tmp_path):
    path = tmp_path / "données brutes.csv"
    path.write_text(TABLE, encoding="utf-8")
    return path


def test_the_command_measures_and_draws_each_group(source, tmp_path, capsys):
    out = tmp_path / "maps"
    options = ["--screen", "400X300", "--sigma-px", "10", "--where", "phase=BV1|bv2"]
    main(["heatmap", str(source), "--out", str(out), "--by", "Participant, stimulus", *options])
    table = pd.read_csv(out / "heatmaps.csv", dtype={"participant": str}, keep_default_na=False)
    assert table.iloc[:, :5].to_numpy().tolist() == [
        ["BV1|bv2", "007", "cat", 1, 2],
        ["BV1|bv2", "NA", "cat", 1, 1],
        ["BV1|bv2", "NA", "dog", 1, 1],
    ]
    own = pd.DataFrame({"x_px": [100, 300], "y_px": [100, 200], "duration_ms": [200, 600]})
    plain = plain_measures(own, Kernel(SCREEN, 10))
    assert table.loc[0, list(MEASURES)].to_dict() == pytest.approx(plain, rel=1e-4)
    kinds = ("count", "duration", "overlay")
    drawn = {f"{stem}_{kind}.png" for stem in table["images"] for kind in kinds}
    assert {path.name for path in out.glob("*.png")} == drawn
    assert "off the screen: 1" in capsys.readouterr().err
    assert json.loads((out / "heatmaps.json").read_bytes())["sigma_px"] == 10


def test_the_other_eye_counts_only_when_named(source):
    assert heatmaps(source, screen_px=SCREEN).table["n_fixations"].item() == 4
    assert heatmaps(source, screen_px=SCREEN, by="eye").table["n_fixations"].tolist() == [1, 4]


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_batch_gives_one_row_a_selection_even_where_it_finds_nothing(source, tmp_path, suffix):
    batch = pd.DataFrame(
        {
            "Name": ["long", "both", None, "slip"],
            "Participant": [None, "7|NA", "NA", None],
            "Remarks": ["ask again", None, None, None],
            "Stimulus": ["CAT", None, None, "caat"],
            "duration": [">250,5", None, "duration_ms<=300", None],
        }
    )
    path = tmp_path / f"batch.{suffix}"
    if suffix == "csv":
        batch.to_csv(path, sep=";", index=False, encoding="utf-16")
    else:
        batch.to_excel(path, index=False, startrow=2)
    result = heatmaps(source, screen_px=SCREEN, batch=path)
    assert result.table["n_fixations"].tolist() == [2, 4, 1, 0]
    assert result.table.loc[3, list(MEASURES)].isna().all()
    assert "Did you mean 'cat'" in result.notes[-1]


def test_areas_and_similarity_from_the_command_line(source, tmp_path):
    common = ["heatmap", str(source), "--out", str(tmp_path), "--screen", "400x300", "--no-images"]
    main(
        [
            *common,
            "--where",
            "stimulus=cat",
            "--by",
            "participant",
            "--areas-at",
            "0.5",
            "--similarity",
        ]
    )
    assert pd.read_csv(tmp_path / "dwell.csv")["dwell_ms"].tolist() == [200, 600, 400, 0]
    alike = pd.read_csv(tmp_path / "similarity.csv")
    assert alike["a"][0] == alike["b"][1] == "stimulus cat, participant 007"
    assert alike["nss"][1] > alike["nss"][0] > 0
    assert not list(tmp_path.glob("*.png"))


def test_a_table_of_positions_alone_gets_count_maps_on_its_picture(tmp_path):
    (tmp_path / "bare.csv").write_text("x,y\n10,10\n20,20\n", encoding="utf-8")
    Image.new("RGB", SCREEN, (0, 200, 0)).save(tmp_path / "green.png")
    result = heatmaps(
        tmp_path / "bare.csv", tmp_path / "out", screen_px=SCREEN, stimuli=tmp_path / "green.png"
    )
    assert result.table["duration_sd"].isna().all()
    assert sorted(p.name for p in tmp_path.glob("out/*.png")) == [
        "all_count.png",
        "all_overlay.png",
    ]
    assert Image.open(tmp_path / "out/all_count.png").getpixel((600, 500))[:3] == (0, 200, 0)


def test_values_never_become_paths_or_share_a_file(tmp_path):
    (tmp_path / "odd.csv").write_text("x,y,kind\n1,1,../up\n2,2,A\n3,3,a\n", encoding="utf-8")
    heatmaps(tmp_path / "odd.csv", tmp_path / "out", screen_px=(40, 30), sigma_px=2, by="kind")
    assert len({path.name.lower() for path in tmp_path.glob("out/*_count.png")}) == 3
    assert sorted(path.name for path in tmp_path.iterdir()) == ["odd.csv", "out"]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"screen_px": None}, "--screen 1920x1080"),
        ({"screen_px": (5, 5), "sigma_px": 1}, "no usable fixation"),
        ({"where": ["stimulus=dog", "duration>900"]}, "'duration_ms > 900' leaves none of 1"),
        ({"by": "stimuls"}, "Did you mean 'stimulus'"),
        ({"areas_at": 50}, "share of the peak"),
        ({"stimuli": "absent"}, "no such picture"),
    ],
)
def test_faults_are_named_and_nothing_is_written(source, tmp_path, given, message):
    with pytest.raises(InputError, match=message):
        heatmaps(source, tmp_path / "out", **{"screen_px": SCREEN} | given)
    assert not (tmp_path / "out").exists()


def test_a_result_never_overwrites_an_input(source, tmp_path):
    (batch := tmp_path / "heatmaps.csv").write_text("stimulus\ncat\n", encoding="utf-8")
    with pytest.raises(InputError, match="would overwrite"):
        heatmaps(source, tmp_path, screen_px=SCREEN, batch=batch)
    assert batch.read_text(encoding="utf-8") == "stimulus\ncat\n"
