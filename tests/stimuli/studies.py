"""Small studies for the tests of every layer."""

import pandas as pd

from eyespy.common.files import write_text
from eyespy.common.table_files import read_table, write_table
from eyespy.stimuli.build import build_stimuli
from eyespy.stimuli.new_study import write_template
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
