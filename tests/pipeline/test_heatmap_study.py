import json

import numpy as np
import pandas as pd
from PIL import Image

from eyespy.gaze.selection import select
from eyespy.pipeline.heatmap.command import heatmaps


def test_a_studys_selections_agree_with_its_table_of_fixations(analysed):
    rows = pd.read_csv(analysed / "results" / "fixations.csv")
    used = rows[rows["excluded"].isna()]
    found = heatmaps(analysed, where=["phase=bv2", "lapse>-1000"], by="condition").table
    plain = used.query("phase == 'bV2' and lapse_ms > -1000").groupby("condition").size()
    assert dict(zip(found["condition"], found["n_fixations"], strict=True)) == plain.to_dict()
    assert heatmaps(analysed, by="block").table["block"].tolist() == ["practice", "test"]
    assert heatmaps(analysed, by="eye").table["n_fixations"].sum() > 1.8 * len(used)


def test_the_table_of_fixations_gives_the_same_maps_as_its_study(analysed):
    table = heatmaps(analysed / "results/fixations.csv", by="phase", screen_px=(1024, 768)).table
    pd.testing.assert_frame_equal(table, heatmaps(analysed, by="phase").table)
    assert heatmaps(analysed, where="other_eye=yes").table["n_fixations"].sum() > 0


def test_with_one_prompt_all_gaze_belongs_to_its_answer():
    fixations = pd.DataFrame({"phase": ["bV1", "V1", "V1+"], "answer_1": "red", "answer_2": None})
    assert len(select(fixations, "answer=red")) == 3


def test_a_studys_pictures_show_its_stimulus_and_say_that_it_is_simulated(analysed, tmp_path):
    stimulus = heatmaps(analysed, by="stimulus").table["stimulus"][0]
    heatmaps(analysed, tmp_path, where=[f"stimulus={stimulus}", "phase=V1"])
    (overlay,) = tmp_path.glob("*_overlay.png")
    assert (np.asarray(Image.open(overlay).convert("RGB")) == 150).all(axis=2).mean() > 0.02
    assert "Simulated" in json.loads((tmp_path / "heatmaps.json").read_bytes())["notes"][0]
