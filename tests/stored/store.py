"""Store this release's studies, once, before it is published: python -m tests.stored.store"""

import re
import shutil
import tarfile
import tempfile
from pathlib import Path

import pandas as pd

import eyespy
from eyespy.common.files import digest
from eyespy.pipeline.steps import study_tables
from eyespy.study import trial_edits as edits
from eyespy.study.folder import Study
from eyespy.study.judgements import Decision, now, save_decision
from eyespy.study.keys import SessionKey
from eyespy.study.word_decisions import MarkedWord, WordDecision, save_word_decision
from tests.stimuli.studies import edited, small_study

# The rows that each template's trial list keeps.
ROWS = {"naming": [0, 4], "reading": [2, 3], "visual-world": [4]}


def coarse_rig(width_px, height_px):
    screen = {"width_px": width_px, "height_px": height_px}
    return {"screen": screen, "tracker": {"rate_hz": 250}, "audio": {"rate_hz": 16000}}


def from_template(root, rows):
    eyespy.init_study(root, template=root.name)
    settings = re.sub(r"(?m)^(repeats|practice) =.*\n", "", (root / "study.toml").read_text())
    two_lines = settings.replace("width_deg = 34", "width_deg = 20")
    (root / "study.toml").write_text(two_lines)
    trial_list = root / re.search(r'trials = "(.*?)"', settings)[1]
    kept = pd.read_csv(trial_list, dtype=str).iloc[rows]
    kept.to_csv(trial_list, index=False)
    named = set(kept.to_numpy().flat) | {"click-on-the"}
    for path in [*root.glob("pictures/*"), *root.glob("sounds/*")]:
        if path.stem not in named:
            path.unlink()
    eyespy.build_stimuli(edited(Study.open(root), rig=coarse_rig(640, 360)))


def record(folder):
    small_study(folder / "digits", n_test=1, n_practice=0, rig=coarse_rig(1024, 768))
    small_study(folder / "viewing", n_test=1, rig=coarse_rig(192, 108), template="viewing")
    for name, rows in ROWS.items():
        from_template(folder / name, rows)
    for spare in [*folder.glob("*/stimuli/*_sheet.png"), *folder.rglob("sample-[2-9].png")]:
        spare.unlink()
    for root in list(folder.iterdir()):
        eyespy.simulate_participants(root, 1 + (root.name == "naming"), seed=1, jobs=1)
    options = {"participant": "(?P<participant>P[0-9]+)/", "stimulus": "picture"}
    eyespy.adopt(folder / "naming/data", folder / "adopted", expect="label", **options)
    for name in ("naming", "adopted"):
        eyespy.withdraw_participant(folder / name, "P02", ask=lambda _: True)


def heard(folder, name, task, trial):
    """Return the study, the person, and what ties a decision to one of their WAVs."""
    study = Study.open(folder / name)
    wav = next(study.session_folder("P01", task).rglob(f"*{trial:03}.wav"))
    return study, {"task": task, "trial": trial, "wav_digest": digest(wav)}


def decide_by_ear(folder):
    study, on = heard(folder, "digits", "verbal", 1)
    save_decision(study, "P01", Decision(**on, prompt=1, answer="3", onset_ms=900, offset_ms=1300))
    save_decision(study, "P01", Decision(**on, prompt=2, inaudible=True))
    save_decision(study, "P01", Decision(**on, prompt=2, undone=True))
    eyespy.rate_session(study.root, "verbal", "P01", "good", "calm")
    study, on = heard(folder, "adopted", "adopted", 2)
    save_decision(study, "P01", Decision(**on, prompt=1, answer="smoke", unlisted=True))
    study, on = heard(folder, "reading", "reading", 1)
    word = MarkedWord(said="well", onset_ms=20, offset_ms=180)
    save_word_decision(study, "P01", WordDecision(**on, prompt=1, until_ms=200, words=(word,)))


def decide_by_eye(folder):
    study, key = Study.open(folder / "reading"), SessionKey("P01", "reading")
    fixations = study_tables(study, jobs=1).table("fixations")
    last_ms = fixations.dropna(subset="area_id")["start_ms"].max()
    for change in (
        edits.Shift(x_px=3, y_px=-2),
        edits.MendedLine(starts_tracker_ms=(last_ms,), line=1),
        edits.AreaBox(name="margin", shape="ellipse", box_px=(10, 10, 90, 50)),
        edits.Exclusion(reason="by mistake"),
    ):
        edits.save_trial_edit(study, key, (1,), change, made := now())
    edits.save_trial_edit(study, key, (1,), edits.Undo(of=made), now())
    study, key = Study.open(folder / "naming"), SessionKey("P01", "naming")
    edits.save_trial_edit(study, key, (2,), edits.Exclusion(reason="sneezed"), now())
    study = Study.open(folder / "viewing")
    alike = edits.Alike(stimulus="sample-1", picture="sample-1.png")
    whole = edits.AreaBox(name="screen", box_px=(0, 0, 192, 108))
    edits.save_stimulus_edit(study, "viewing", alike, whole, now())


def train_classifier(folder):
    looks = [
        {"participant": person, "stimulus": side, "x_px": x_px + 10 * person, "y_px": 500}
        for person in range(6)
        for side, x_px in (("left", 300), ("right", 1600))
    ]
    with tempfile.TemporaryDirectory() as scratch:
        pd.DataFrame(looks).to_csv(table := Path(scratch, "looks.csv"), index=False)
        out = Path(scratch, "out")
        eyespy.classify(table, "stimulus", out=out, screen_px=(1920, 1080), permutations=0)
        shutil.copy(out / "model.safetensors", folder)


def without_owner_or_cache(member):
    if Path(member.name).name == ".cache":
        return None
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return member


def pack(folder):
    path = Path(__file__).with_name(f"{eyespy.__version__}.tar.xz")
    with tarfile.open(path, "x:xz") as archive:
        for each in sorted(folder.iterdir()):
            archive.add(each, each.name, filter=without_owner_or_cache)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for step in (record, decide_by_ear, decide_by_eye, train_classifier, pack):
            step(Path(scratch))
