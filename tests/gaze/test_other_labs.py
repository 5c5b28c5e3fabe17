"""Heat maps of other labs' files: their screens, degrees, pictures and areas."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.collections import LineCollection
from PIL import Image

from eyespy.common.errors import InputError
from eyespy.exchange.importing.command import import_files
from eyespy.gaze.pupil_traces import pupil_traces
from eyespy.pipeline.heatmap.command import heatmaps
from eyespy.recordings.asc import writer as asc_writer
from eyespy.report.gaze_maps import overlay_figure
from tests.recordings import made

SCREEN = 1000, 800
TWO_SCREENS = """participant,screen_width_px,screen_height_px,px_per_deg,x,y,duration
a,1000,800,30,500,400,200
a,1000,800,30,1500,400,200
b,2000,1600,60,1000,800,200
"""


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def test_two_screens_are_mapped_apart_or_scaled_and_never_pooled_as_they_are(tmp_path):
    path = put(tmp_path / "t.csv", TWO_SCREENS)
    with pytest.raises(InputError, match="1000x800 and 2000x1600"):
        heatmaps(path)
    assert heatmaps(path, where="participant=b").kernel.screen_px == (2000, 1600)
    apart = heatmaps(path, by="participant").table
    assert apart["n_fixations"].tolist() == [1, 1]
    assert apart["count_area_px"][1] / apart["count_area_px"][0] == pytest.approx(4, rel=0.01)
    assert heatmaps(path, screen_px=SCREEN).table["count_peak"][0] == pytest.approx(1)


def test_sigma_is_one_degree_of_the_recording_and_of_its_import(tmp_path):
    lines = ["MSG 100 GAZE_COORDS 0 0 999 799", "EFIX L 100 198 100 480.5 402.7 900"]
    path = put(tmp_path / "a.asc", made.block(100, 200, lines))  # 40 px a degree
    import_files(path, tmp_path / "out")
    assert heatmaps(path).kernel.sigma_px == heatmaps(tmp_path / "out").kernel.sigma_px == 40
    bare = heatmaps(put(tmp_path / "t.csv", "x,y\n9,9\n"), screen_px=SCREEN)
    assert any("--sigma-px" in note for note in bare.notes)


def dwell(source, areas, *columns, **options):
    table = heatmaps(source, screen_px=SCREEN, areas=areas, **options).dwell
    return table[list(columns)].to_numpy().tolist()


def test_an_area_holds_only_in_its_trial(tmp_path):
    gaze = put(
        tmp_path / "t.csv", "trial,x,y,duration\n1,200,200,300\n1,700,200,50\n2,700,200,150\n"
    )
    rows = "target,1,100,100,400,300\ntarget,2,600,100,900,300\ntarget,3,0,0,999,799\n"
    areas = put(tmp_path / "a.csv", "area,trial,left,top,right,bottom\n,-,px,px,px,px\n" + rows)
    assert dwell(gaze, areas, "trial", "dwell_ms", by="trial") == [["1", 300], ["2", 150]]
    with pytest.raises(InputError, match="differ by trial"):
        dwell(put(gaze, "x,y\n200,200\n"), areas)


def test_ias_files_give_areas_for_all_or_for_their_stimulus(tmp_path):
    gaze = put(tmp_path / "t.csv", "stimulus,x,y,duration\nim/a.png,200,200,300\nb,200,200,150\n")
    ias = put(tmp_path / "ias/a.ias", "# areas\nRECTANGLE\t1\t100.0\t100.0\t400.0\t300.0\tleft\n")
    assert dwell(gaze, ias, "area", "dwell_ms") == [["left", 450]]
    assert dwell(gaze, ias.parent, "area", "dwell_ms") == [["left", 300]]
    with pytest.raises(InputError, match="have times"):
        dwell(gaze, put(ias, "-1000 RECTANGLE 1 100 100 400 300 late\n"))


@pytest.mark.parametrize("imported", [False, True])
def test_a_trial_with_no_fixation_has_its_row_and_counts_in_the_mean(tmp_path, imported):
    looks = [["EFIX L 110 408 300 200.0 200.0 900"], [], ["EFIX L 2110 2208 100 5000.0 9.0 900"]]
    blocks = (made.block(100 + 1000 * n, 900 + 1000 * n, own) for n, own in enumerate(looks))
    source = put(tmp_path / "a.asc", "".join(blocks))
    if imported:
        import_files(source, source := tmp_path / "out")
    areas = put(tmp_path / "a.csv", "area,left,top,right,bottom\nleft,100,100,400,300\n")
    assert dwell(source, areas, "trial", "dwell_ms", by="trial") == [["1", 300], ["2", 0], ["3", 0]]
    assert dwell(source, areas, "n_trials", "dwell_per_trial_ms") == [[3, 100]]


@pytest.mark.parametrize(
    ("command", "box"),
    [("FILL {}", (0, 0, 1024, 768)), ("TOP_LEFT {} 10 20", (10, 20, 110, 70))],
)
@pytest.mark.parametrize("imported", [False, True])
def test_a_picture_lies_where_the_recording_says(tmp_path, monkeypatch, command, box, imported):
    (tmp_path / "pictures/images").mkdir(parents=True)
    Image.new("RGB", (100, 50), "red").save(tmp_path / "pictures/images/pic 1.png")
    text = made.session(asc_writer).decode()
    said = command.format("..\\images\\pic 1.png")
    source = put(tmp_path / "a.asc", text.replace("CENTER images/pic 1.png 512 384", said))
    if imported:
        import_files(source, source := tmp_path / "import")
    drawn = []

    def watched(fixations, under, *others):
        drawn.append(under)
        return overlay_figure(fixations, under, *others)

    monkeypatch.setattr("eyespy.pipeline.heatmap.images.overlay_figure", watched)
    monkeypatch.setattr("eyespy.pipeline.heatmap.images.save_figure", lambda *_: None)
    heatmaps(source, tmp_path / "out", where="trial=1", stimuli=tmp_path / "pictures")
    assert drawn[0].getchannel("G").point(lambda green: green == 0).getbbox() == box


def test_a_second_run_leaves_no_table_of_the_first(tmp_path):
    path = put(tmp_path / "t.csv", "x,y\n200,200\n")
    for areas_at in (0.5, None):
        heatmaps(path, tmp_path / "out", screen_px=SCREEN, areas_at=areas_at, images=False)
    assert not (tmp_path / "out/dwell.csv").exists()


def test_an_overlay_joins_only_what_a_saccade_joined():
    fixations = pd.DataFrame(
        {"x_px": [100, 200, 300, 400], "y_px": 50, "trial_ms": [0, 240, 3000, 3230]}
    ).assign(duration_ms=200)
    axes = overlay_figure(fixations, Image.new("RGB", SCREEN), "").axes[0]
    lines = next(each for each in axes.collections if isinstance(each, LineCollection))
    assert [line[:, 0].tolist() for line in lines.get_segments()] == [[100, 200], [300, 400]]


def test_crowded_labels_stay_on_the_screen_and_apart():
    fixations = pd.DataFrame({"x_px": 995, "y_px": 790, "trial_ms": 250 * np.arange(56)})
    axes = overlay_figure(fixations, Image.new("RGB", SCREEN), "").axes[0]
    spots_px = np.array([text.get_position() for text in axes.texts])
    assert len(np.unique(spots_px, axis=0)) == 56
    assert ((spots_px > 0) & (spots_px < SCREEN)).all()


def test_pupil_traces_need_only_the_eye_and_the_times():
    samples = pd.DataFrame({"time_ms": np.arange(1000.0), "left_pupil": 900.0})
    trials = pd.DataFrame({"eye": ["left"], "start_ms": [500.0], "end_ms": [600.0]})
    traces = pupil_traces(samples.assign(left_x_px=1.0, left_y_px=2.0), trials, baseline_ms=0)
    assert traces[["trial", "time_ms", "pupil"]].to_numpy().tolist() == [[1, 25, 900], [1, 75, 900]]
