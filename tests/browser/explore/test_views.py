"""What the server gives each view."""

import base64
import io
import re
import shlex

import numpy as np
import pandas as pd
import pytest
import soundfile
from PIL import Image

import eyespy
from eyespy.cli.app import main
from eyespy.gaze.maps import heat_map
from eyespy.gaze.selection import select
from eyespy.pipeline.steps import study_tables
from eyespy.study.folder import Study
from tests.browser.explore.conftest import Client
from tests.stimuli.test_scenes import SCENE, scenes


def pixels(address):
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(address.partition(",")[2]))))


def test_trials_are_filtered_and_sorted_and_stepped_through_in_that_order(client):
    listing = {"where": "relation=B", "sort": "-participant"}
    assert client.get("trials", **listing)["ids"] == ["s2/adopted/2", "s1/adopted/2"]
    trial = client.get("trial", id="s2/adopted/2", **listing)
    assert (trial["previous"], trial["place"], trial["next"]) == (None, 1, "s1/adopted/2")
    assert client.get("trials/menu", column="relation")["values"] == ["A", "B"]
    assert "No trial has relation 'C'" in client.reply("trials", where="relation=C").text
    client.decide("s1/adopted/2", kind="exclude", reason="coughed")
    flags = [row["flags"] for row in client.get("trials", sort="-flags")["rows"]]
    assert flags == ["excluded, edited", None, None, None]
    client.decide("s2/adopted/1", kind="shift", x_px=1, y_px=0)
    assert client.get("trials/menu", column="flags")["values"] == ["edited", "excluded", "()"]
    tests = ("flags=edited", "flags=excluded", "flags=()", "flags=excluded|()")
    assert [client.get("trials", where=test)["n"] for test in tests] == [2, 1, 2, 3]
    tests = ("flags!=edited", "flags!=excluded", "flags!=()", "flags!=excluded|()")
    assert [client.get("trials", where=test)["n"] for test in tests] == [2, 3, 2, 1]


def test_a_grid_that_is_described_freely_has_no_lines(tmp_path):
    corners = [(x, y) for y in (0, 200) for x in (0, 400)]
    grid = ", ".join(f"a{x}_{y} = [{x}, {y}, {x + 400}, {y + 200}]" for x, y in corners)
    settings = re.sub("areas_px.*", f"areas_px = {{ {grid} }}", SCENE)
    eyespy.build_stimuli(scenes(tmp_path, [None] * 2, settings))
    eyespy.simulate_participants(tmp_path, 1, jobs=1)
    client = Client(tmp_path)
    trial = client.get("trial", id=client.get("trials")["ids"][0])
    assert len(trial["areas"]) == 4 and trial["n_lines"] == 0


def test_a_trial_has_its_gaze_screens_and_sound_on_one_axis(client):
    own = {"id": "s2/adopted/2"}
    trial = client.get("trial", **own)
    assert [(f["trial_ms"], f["x_px"]) for f in trial["fixations"]] == [(100, 452.5), (450, 562.5)]
    samples = {n: np.frombuffer(base64.b64decode(v), "<f4") for n, v in trial["samples"].items()}
    assert {len(values) for values in samples.values()} == {len(samples["time_ms"])}
    assert np.nanmin(samples["pupil"]) > 0
    assert {"time_ms": 200, "event_kind": "message", "event": "CUE 7"} in trial["events"]
    assert trial["n_lines"] == 2
    sound, rate_hz = soundfile.read(io.BytesIO(client.get("trial/sound", **own)))
    assert trial["sound"]["start_ms"] + 1000 * sound.argmax() / rate_hz == 600
    number, screen = next((n, row) for n, row in enumerate(trial["screens"]) if row["image"])
    assert (screen["left_px"], screen["top_px"]) == (412, 334)
    picture = Image.open(io.BytesIO(client.get(f"trial/picture/{number}", **own)))
    assert picture.getpixel((0, 0)) == 100


def test_a_map_equals_that_of_the_copied_command(analysed):
    client, where = Client(analysed), ["phase=bV1|V1", "lapse_ms>=-900", "condition=B"]
    where = [*where, f"stimulus={client.get('maps/menu', column='stimulus')['values'][0]}"]
    shown = client.get("map", where=where)
    main(shlex.split(shown["command"].replace("\\", "/"))[1:])
    written = pd.read_csv(analysed / "maps/heatmaps.csv").iloc[0]
    assert shown["measures"]["n_fixations"] > 0
    assert shown["measures"] == pytest.approx(dict(written[list(shown["measures"])]), abs=1e-5)
    file = analysed / f"maps/{written['images']}_duration.png"
    assert client.get("map/duration.png", where=where) == file.read_bytes()
    source = eyespy.load_source(analysed)
    for by in ("count", "duration"):
        values = heat_map(select(source.fixations, *where), source.kernel, by).values
        np.testing.assert_allclose(pixels(shown[by]), 255 * values, atol=0.501)


def test_the_batch_table_gets_each_selection_once_and_the_command_reads_it(known, client):
    for where in (["relation=A", "trial_ms>=-5", "trial_ms<=300"], [], ["participant=s2"], []):
        client.get("batch", method="POST", where=where)
    table = eyespy.heatmaps(known, batch=known / "selections.csv").table
    assert table["n_fixations"].tolist() == [2, 8, 4]


def test_a_difference_is_orange_where_the_first_looked_and_a_place_lists_its_trials(client):
    early, late = "trial_ms<300", "trial_ms>300"
    difference = client.get("map/difference", where=early, versus=late)
    layer, cell_px = pixels(difference["layer"]), difference["cell_px"]
    assert layer[380 // cell_px, 452 // cell_px, :3].tolist() == [213, 94, 0]
    assert layer[390 // cell_px, 562 // cell_px, :3].tolist() == [0, 114, 178]
    assert abs(difference["cc"]) < 0.1
    assert client.get("map/difference", where=early, versus=early)["cc"] == 1
    near = [early, "participant=s2"]
    assert client.get("trials", near=near, at=[450, 380])["ids"] == ["s2/adopted/1", "s2/adopted/2"]
    reach_px = 2 * client.get("map")["sigma_px"]
    for beyond_px, n_trials in ((-1, 2), (1, 0)):
        at = [452, 380 + reach_px + beyond_px]
        assert client.get("trials", near=near, at=at)["n"] == n_trials


def test_the_page_goes_on_after_another_analysis_replaced_its_results(known, client):
    client.get("study")
    with (known / "study.toml").open("a") as settings:
        settings.write('\n[exclude]\ntrials = ["s1/adopted/1"]\n')
    study_tables(Study.open(known), jobs=1)
    assert client.get("trial", id="s1/adopted/1")["facts"]["flags"] == "excluded"


def test_a_reload_shows_what_was_changed_outside_the_page(known, client):
    def reloaded():
        client.get("study")
        return client.get("map")["measures"]["n_trials"]

    assert reloaded() == 4
    with (known / "study.toml").open("a") as settings:
        settings.write('\n[exclude]\ntrials = ["s1/adopted/1"]\n')
    assert reloaded() == 3
    Client(known).decide("s1/adopted/2", kind="exclude", reason="in another explorer")
    client.decide("s2/adopted/1", kind="shift", x_px=1, y_px=0)
    assert reloaded() == 2
    eyespy.withdraw_participant(known, "s1", ask=bool)
    client.get("study")
    assert client.get("trials")["ids"] == ["s2/adopted/1", "s2/adopted/2"]


def test_only_the_page_itself_is_answered(known, client):
    body = {"trial": "s1/adopted/1", "change": {"kind": "exclude", "reason": "x"}}
    foreign = {"Origin": "http://localhost:1"}
    assert client.http.post("/secret/api/decisions", json=body, headers=foreign).status_code == 403
    assert client.http.get("/stale/api/trials").status_code == 403
    assert not list(known.glob("review/*/*"))
