"""Small studies for the tests of every layer."""

import shutil

import pandas as pd

from eyespy.common.files import write_text
from eyespy.common.table_files import read_table, write_table
from eyespy.stimuli.build import build_stimuli
from eyespy.stimuli.new_study import PICTURES, write_template
from eyespy.study.folder import Study
from eyespy.study.settings.base import settings_text
from eyespy.study.stimulus_table import COLUMNS, TABLE

OFTEN_REIDENTIFIED = ["test-4370", "test-9506", "test-2036"]


def overlaid(base, changes):
    merged = dict(base)
    for key, value in changes.items():
        nested = isinstance(value, dict) and isinstance(base.get(key), dict) and key != "words"
        merged[key] = overlaid(base[key], value) if nested else value
    return merged


def edited(study, settings=None, rig=None):
    """Lay nested dicts over study.toml and rig.toml, and open the study again."""
    for name, old, changes in (("study", study.settings, settings), ("rig", study.rig, rig)):
        if changes:
            new = type(old).model_validate(overlaid(old.model_dump(), changes))
            write_text(study.root / f"{name}.toml", settings_text(new))
    return Study.open(study.root)


def small_study(
    folder, n_test=4, n_practice=1, tutorials=False, settings=None, rig=None, template="digits"
):
    """Return a built study with a few of the template's stimuli; n_practice is for each task."""
    study = edited(write_template(folder, template), settings, rig)
    table = read_table(study.stimuli / TABLE, COLUMNS)
    test = table[table["block"] == "test"]
    first = [test[test["stimulus"] == name] for name in OFTEN_REIDENTIFIED]
    first.insert(2, test[test["type"] == "regular"].head(1))
    parts = [
        pd.concat([*first, test]).drop_duplicates("stimulus").head(n_test),
        table[table["block"] == "practice"].groupby("tasks").head(n_practice),
        table[(table["block"] == "tutorial") & tutorials],
    ]
    write_table(study.stimuli / TABLE, pd.concat(parts))
    build_stimuli(study)
    return study


PICTURE_WORD = """tasks = ["naming"]

[task.naming]
trials = "naming.xlsx"
item = "picture"
latin_square = "relation"
max_run = { relation = 3 }
min_gap = { name = 5 }
start = "gaze"
end = ["voice"]
timeout_ms = 3000

[[task.naming.show]]
image = "{picture}"
size_deg = 8
at_deg = [0, 0]
area = "target"

[[task.naming.show]]
text = "{distractor}"
from_ms = "{soa}"

[[task.naming.listen]]
window_ms = [0, 3000]
expect = "{name}"
"""
NAMES = {"boat.png": "boat|ship", "tree.png": "tree", "star.png": "star", "box.png": "box"}


def picture_word_rows():
    return [
        {"picture": picture, "name": name, "Relation": relation, "distractor": word, "SOA": soa}
        for picture, name in NAMES.items()
        for relation, word, soa in (("related", "ferry", -150.0), ("unrelated", "null", 150.0))
    ]


def written_study(folder, settings=PICTURE_WORD, rows=None):
    """Return a study as somebody writes it by hand: two settings files, a workbook and pictures."""
    folder.mkdir(exist_ok=True)
    for picture in NAMES:
        shutil.copyfile(PICTURES / picture, folder / picture)
    pd.DataFrame(rows or picture_word_rows()).to_excel(folder / "naming.xlsx", index=False)
    write_text(folder / "study.toml", settings)
    write_text(folder / "rig.toml", "[screen]\nwidth_px = 1024\nheight_px = 768\n")
    return Study.open(folder)
