"""A simulated digit session, as Experiment Builder would have left it, gives the same results."""

import shutil

import numpy as np
import pandas as pd

import eyespy
from eyespy.recordings.edf import writer
from eyespy.recordings.items import Blink, Fixation, Setup
from eyespy.study.session import SessionRecord
from tests.exchange.adopt.labs import put
from tests.recordings.made import WHEN

WINDOWS = """
[[task.adopted.listen]]
window_ms = [0, 1500]
[[task.adopted.listen]]
window_ms = [4500, 5500]
"""


def rewrite(session, trials, project):
    """Keep the gaze and the sound, and none of eyespy's own messages or files."""
    recording = eyespy.read_recording(next(session.glob("*.edf")))
    setup = Setup(recording.eyes, recording.blocks["rate_hz"].max())
    wavs = {trial.trial: session / trial.wav for trial in SessionRecord.open(session).trials}
    pieces = [writer.header(WHEN, ["SREB2.3.38"]), writer.message(1, "DISPLAY_COORDS 0 0 1023 767")]
    for trial in trials.itertuples():
        block = recording.blocks[recording.blocks["start_ms"] <= trial.start_ms].iloc[-1]
        span = block["start_ms"], block["end_ms"]
        samples = recording.samples[recording.samples["time_ms"].between(*span)]
        gaze = ([f"{eye}_{of}" for eye in setup.eyes] for of in ("x_px", "y_px", "pupil"))
        events = [
            kind(*row)
            for kind, table in ((Fixation, recording.fixations), (Blink, recording.blinks))
            for row in table.loc[table["start_ms"].between(*span), list(kind._fields)].to_numpy()
        ]
        name = f"answer_{trial.trial}.wav"
        put(project / "results/P01/recorded_audio" / name, wavs[trial.trial].read_bytes())
        variables = {"digit": trial.stimulus, "correct_digit": trial.label, "block": trial.block}
        pieces += [
            writer.message(span[0] - 5, f"TRIALID {trial.trial - 1}"),
            writer.start_block(span[0], setup),
            writer.message(round(trial.audio_start_ms) + 52, f"52 !V ARECSTART 0 {name}"),
            writer.message(round(trial.start_ms) - 4, "-4 DISPLAY_DIGIT"),
            writer.samples(setup, samples["time_ms"], *(samples[names] for names in gaze)),
            *(writer.event(setup, event) for event in events),
            writer.message(round(trial.end_ms), "0 TIMER_DIGIT"),
            writer.end_block(span[1], setup),
            *(writer.message(span[1] + 1, f"!V TRIAL_VAR {k} {v}") for k, v in variables.items()),
            writer.message(span[1] + 2, "TRIAL_RESULT 0"),
        ]
    put(project / "results/P01/P01.edf", b"".join([*pieces, writer.end()]))


def test_the_answers_and_phases_are_those_of_the_journal(analysed_once, tmp_path):
    def table(study, name):
        rows = pd.read_csv(study / f"results/{name}.csv", dtype={"label": str, "answer": str})
        return rows.query("participant == 'P01' and task != 'manual'").reset_index(drop=True)

    study = tmp_path / "study"
    rewrite(analysed_once / "data/P01/verbal", table(analysed_once, "trials"), tmp_path / "project")
    eyespy.adopt(
        tmp_path / "project",
        study,
        stimulus="digit",
        onset="DISPLAY_DIGIT",
        end="TIMER_DIGIT",
        expect="correct_digit",
    )
    shutil.rmtree(tmp_path / "project")
    with (study / "study.toml").open("a") as file:
        file.write(WINDOWS)
    eyespy.analyze(study, jobs=1)

    ours, theirs = (table(each, "answers") for each in (analysed_once, study))
    assert ours["answer"].notna().sum() >= 10
    same = ["trial", "prompt", "stimulus", "label", "answer", "status", "correct", "late"]
    pd.testing.assert_frame_equal(theirs[same], ours[same])
    # Messages have whole milliseconds, and speech is timed in steps of 4.
    edges = ["onset_ms", "offset_ms"]
    np.testing.assert_allclose(theirs[edges], ours[edges], rtol=0, atol=5)
    ours, theirs = (table(each, "fixations") for each in (analysed_once, study))
    assert ours["phase"].nunique() >= 4
    same = ["trial", "eye", "start_ms", "x_px", "phase", "excluded"]
    pd.testing.assert_frame_equal(theirs[same], ours[same])
