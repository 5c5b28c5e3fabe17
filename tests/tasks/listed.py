"""Small studies with a task from a trial list."""

import numpy as np
import pandas as pd
import soundfile
from PIL import Image

from eyespy.stimuli.build import build_stimuli
from eyespy.stimuli.new_study import write_template
from eyespy.study.folder import Study
from tests.stimuli.studies import edited
from tests.tasks.virtual import FILLED_RIG, Lab

TEMPLATES = ("naming", "stroop", "rapid-naming", "reading", "visual-world")
COLOURS = "name,soa,relation\nred,-200,related\nblue,0,unrelated\ngreen,300,related\n"


def own_lab(folder, table, rows=COLOURS, rig=None):
    """``table`` continues [task.own]. The study has NAME.png for three colours, and noise.wav."""
    edited(write_template(folder, "digits"), rig=FILLED_RIG | (rig or {}))
    (folder / "stimuli/stimuli.csv").unlink()
    head = 'tasks = ["own"]\n[task.own]\ntrials = "own.csv"\n'
    (folder / "study.toml").write_text(head + table, "utf-8")
    (folder / "own.csv").write_text(rows, "utf-8")
    for colour in ("red", "green", "blue"):
        Image.new("RGB", (101, 60), colour).save(folder / f"{colour}.png")
    soundfile.write(folder / "noise.wav", np.random.default_rng(1).normal(0, 0.15, 1600), 16000)
    build_stimuli(Study.open(folder))
    return Lab(folder)


def short_template(folder, name, n_items=4, rig=None):
    """Return a built template with a few of its items, no practice, and no limits on order."""
    study = write_template(folder, name)
    table = study.settings.task[name]
    rows = pd.read_csv(folder / table.trials, dtype="str", keep_default_na=False)
    rows = rows[rows["block"] != "practice"] if "block" in rows else rows
    rows = rows[rows[table.item].isin(rows[table.item].unique()[:n_items])]
    rows = rows if table.latin_square else rows.drop_duplicates(table.item)
    if "digits" in rows:
        rows["digits"] = rows["digits"].str[:11]
    rows.to_csv(folder / table.trials, index=False)
    dropped = ("practice =", "repeats =", "max_run =", "min_gap =")
    lines = (folder / "study.toml").read_text("utf-8").splitlines(keepends=True)
    kept = (line for line in lines if not line.startswith(dropped))
    (folder / "study.toml").write_text("".join(kept), "utf-8")
    study = edited(Study.open(folder), rig=FILLED_RIG | (rig or {}))
    build_stimuli(study)
    return study
