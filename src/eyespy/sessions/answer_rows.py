"""A session's answers in stimulus time: spoken ones with people's corrections, and keyed ones."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from eyespy.common.files import digest
from eyespy.common.schemas import ANSWERS, OF_TRIAL, conform
from eyespy.study.judgements import Decision
from eyespy.study.session import SessionRecord

EMPTY = "()"
"""How tables and selections write that there was no answer."""

Decisions = Mapping[tuple[int, int], Decision]


def valid_decisions(session: SessionRecord, decisions: Decisions) -> Decisions:
    """Return the decisions that were made on the recordings that the session has now."""
    wavs = {trial.trial: session.folder / trial.wav for trial in session.trials if trial.wav}
    return {
        key: decision
        for key, decision in decisions.items()
        if (wav := wavs.get(decision.trial))
        and (not wav.exists() or digest(wav) == decision.wav_digest)
    }


def spoken_answers(
    session: SessionRecord, trials: pd.DataFrame, heard: pd.DataFrame, decisions: Decisions
) -> pd.DataFrame:
    """Return answers.csv's rows for a verbal session.

    ``heard`` is the recogniser's table with a trial column, its times counting from the start of
    each WAV. ``decisions`` replace its rows.
    """
    heard = heard.astype({"answer": "str", "status": "str"}).set_index(["trial", "prompt"])
    verdict = ["answer", "onset_ms", "offset_ms"]
    for key, decision in decisions.items():
        if key in heard.index:
            values = [getattr(decision, name) if decision.answer else None for name in verdict]
            heard.loc[key, [*verdict, "status", "onset_doubtful"]] = [*values, "reviewed", False]
    placed = pd.DataFrame(
        [
            (trial.trial, trial.audio_start_local_ms - trial.onset_local_ms, trial.audio_speed)
            for trial in session.trials
            if trial.audio_start_local_ms is not None
        ],
        columns=["trial", "wav_start_ms", "speed"],
    )
    rows = trials[list(OF_TRIAL)].merge(heard.reset_index()).merge(placed, how="left")
    for edge in ("onset_ms", "offset_ms"):
        rows[edge] = (rows["wav_start_ms"] + rows["speed"] * rows[edge]).astype(float).round(1)
    opens_ms, closes_ms = np.array(session.settings.verbal.windows_ms)[rows["prompt"] - 1].T
    rows["late"] = rows["onset_ms"] > closes_ms
    untimed = rows["late"] | rows["onset_doubtful"] | (rows["status"] == "doubtful")
    rows["response_ms"] = (rows["onset_ms"] - opens_ms).round(1).mask(untimed)
    return _scored(rows.drop(columns=["wav_start_ms", "speed", "file"]))


def keyed_answers(session: SessionRecord, trials: pd.DataFrame) -> pd.DataFrame:
    """Return answers.csv's rows for a manual session. A trial that timed out is empty."""
    times_ms = [
        np.nan
        if trial.key_local_ms is None
        else round(trial.key_local_ms - trial.onset_local_ms, 1)
        for trial in session.trials
    ]
    keys = [trial.key_answer for trial in session.trials]
    return _scored(
        trials[list(OF_TRIAL)].assign(
            prompt=1,
            answer=keys,
            onset_ms=times_ms,
            response_ms=times_ms,
            status=["empty" if key is None else "accepted" for key in keys],
            late=False,
            onset_doubtful=False,
        )
    )


def _scored(rows: pd.DataFrame) -> pd.DataFrame:
    rows = conform(rows, ANSWERS)
    correct = (rows["answer"] == rows["label"]).astype("boolean")
    return rows.assign(correct=correct.mask((rows["status"] == "doubtful") | rows["label"].isna()))


def by_trial(answers: pd.DataFrame) -> pd.DataFrame:
    """Return one row a trial of one session, with each prompt's answer in numbered columns."""
    settled = answers.assign(answer=answers["answer"].mask(answers["status"] == "doubtful"))
    first, second = (
        settled.loc[settled["prompt"] == n]
        .set_index("trial")[["answer", "status", "correct", "onset_ms", "offset_ms"]]
        .set_axis(
            [f"answer_{n}", f"status_{n}", f"correct_{n}", f"onset_{n}_ms", f"offset_{n}_ms"],
            axis=1,
        )
        for n in (1, 2)
    )
    wide = first.join(second)
    agree = (wide["answer_1"] == wide["answer_2"]).astype("boolean")
    return wide.assign(
        agree=agree.mask(wide["answer_1"].isna() | wide["answer_2"].isna())
    ).reset_index()


def by_stimulus(answers: pd.DataFrame) -> pd.DataFrame:
    """Return one row a participant and test stimulus, with the spoken and keyed answers.

    ``missing`` names the task in which the look-up failed, where the study has both. An empty
    answer is written ``()`` and a doubtful one ``?``.
    """
    rows = answers[answers["excluded"].isna()]
    text = rows["answer"].fillna(EMPTY).mask(rows["status"] == "doubtful", "?")
    keys = ["participant", "stimulus", "label", "stimulus_type"]
    rows = rows[[*keys, "task", "prompt", "condition"]].assign(answer=text)
    spoken, keyed = rows[rows["task"] == "verbal"], rows[rows["task"] == "manual"]
    first, second = (spoken[spoken["prompt"] == prompt] for prompt in (1, 2))
    table = first[[*keys, "condition", "answer"]].merge(
        second[[*keys, "answer"]], "left", on=keys, suffixes=("_1", "_2")
    )
    table = table.merge(keyed[[*keys, "answer"]].rename(columns={"answer": "keyed"}), "outer")
    missing = pd.Series(None, table.index, "str")
    if len(spoken) and len(keyed):
        missing = missing.mask(table["keyed"].isna(), "manual").mask(
            table["answer_1"].isna(), "verbal"
        )
    return table.assign(missing=missing)
