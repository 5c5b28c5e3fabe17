"""Each time counts from where the manual says, and each limit leaves out what it names."""

import hashlib
import json
import re

import numpy as np
import pandas as pd
import pytest

import eyespy
from eyespy.study import journal
from eyespy.study.folder import Study
from tests.stimuli.studies import edited

TRIAL = ["participant", "task", "trial"]


def test_response_times_count_from_each_prompts_beep(analysed):
    answers = eyespy.analyze(analysed).table("answers").query("task == 'verbal'")
    truth = pd.read_csv(analysed / "data/P01/verbal/truth.csv").assign(participant="P01")
    both = answers.dropna(subset="response_ms").merge(
        truth, on=["participant", "trial", "prompt"], suffixes=("", "_true")
    )
    beep_ms = both["prompt"].map({1: 0, 2: 4500})
    assert set(both["prompt"]) == {1, 2}
    assert (both["response_ms"] - (both["onset_ms"] - beep_ms)).abs().max() < 0.11
    assert (both["response_ms"] - (both["onset_ms_true"] - beep_ms)).abs().median() < 30


def test_a_fixations_audio_time_counts_from_the_first_sample_of_the_wav(analysed):
    path = analysed / "data/P01/verbal/journal.jsonl"
    entries = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    for entry in entries:
        if "audio_start_local_ms" in entry:
            entry["audio_start_local_ms"] = entry["onset_local_ms"] - 200
    path.write_text("".join(json.dumps(entry) + "\n" for entry in entries), encoding="utf-8")
    fixations = eyespy.analyze(analysed).table("fixations").query("participant == 'P01'")
    assert len(fixations) > 50
    assert (fixations["audio_ms"] - fixations["trial_ms"]).to_numpy() == pytest.approx(200, abs=0.1)


@pytest.mark.parametrize(
    ("limit", "column"), [("max_gaze_loss", "gaze_loss"), ("max_drift_deg", "drift_deg")]
)
def test_a_trial_past_a_limit_leaves_the_gaze_results_and_keeps_its_answers(
    analysed, limit, column
):
    before = eyespy.analyze(analysed)
    trials = before.table("trials").query("task == 'verbal' and block == 'test'").set_index(TRIAL)
    accuracy = before.table("percent_correct")
    value = float(np.unique(trials[column])[-3:-1].mean())
    past = trials[column] > value
    assert trials["gaze_excluded"].isna().all() and 2 <= past.sum() < len(trials)

    edited(Study.open(analysed), {"analysis": {limit: value}})
    after = eyespy.analyze(analysed, jobs=1)
    reasons = after.table("trials").set_index(TRIAL)["gaze_excluded"][trials.index]
    assert reasons.notna().tolist() == past.tolist()
    assert set(after.table("trial_spans").set_index(TRIAL).index) == set(trials.index[~past])
    used = after.table("fixations").loc[pd.col("excluded").isna()]
    assert set(used.set_index(TRIAL).index) == set(trials.index[~past])
    pd.testing.assert_frame_equal(after.table("percent_correct"), accuracy)


# The first bound is 1 - 0.05 ** (1 / 5); the second is from a table of the binomial distribution.
@pytest.mark.parametrize(("n_wrong", "rate", "bound"), [(0, "0.0", "45.1"), (1, "20.0", "65.7")])
def test_the_audit_bounds_the_recognisers_errors_from_above(analysed, n_wrong, rate, bound):
    answers = eyespy.analyze(analysed).table("answers")
    heard = answers.query("participant == 'P01' and task == 'verbal' and status == 'accepted'")
    for n, row in enumerate(heard.head(5).itertuples()):
        wav = analysed / f"data/P01/verbal/trial-{row.trial:03}.wav"
        decision = {
            "trial": int(row.trial),
            "prompt": int(row.prompt),
            "wav_digest": hashlib.sha256(wav.read_bytes()).hexdigest(),
            "answer": str((int(row.answer) + (n < n_wrong)) % 10),
            "machine_answer": row.answer,
            "onset_ms": row.onset_ms,
            "offset_ms": row.offset_ms,
            "audit": True,
        }
        journal.append(analysed / "review/P01/answers.jsonl", decision)
    page = eyespy.analyze(analysed).report.read_text(encoding="utf-8")
    assert f"{rate}%, and under {bound}% with 95% confidence" in re.sub(r"\s+", " ", page)
