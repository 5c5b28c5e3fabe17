"""A session's answers in trial time: spoken ones with people's corrections, and pressed ones."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import TypeVar

import pandas as pd

from eyespy.common.files import digest
from eyespy.common.schemas import conform
from eyespy.sessions.columns import ANSWERS, OF_TRIAL
from eyespy.sessions.reasons import Reason
from eyespy.sessions.shape import Session
from eyespy.speech.expected import is_right
from eyespy.speech.recognition.wording import WordList, spoken_form
from eyespy.study.judgements import Decision, OnRecording

EMPTY = "()"
"""How tables and selections write that there was no answer."""

Decisions = Mapping[tuple[int, int], Decision]
Key = TypeVar("Key")
Made = TypeVar("Made", bound=OnRecording)


def audio_files(root: Path, session: Session) -> dict[int, Path]:
    """Return each trial's sound file. ``root`` is the study's folder."""
    return {int(trial): root / file for trial, file in session.audio[["trial", "file"]].to_numpy()}


def valid_decisions(wavs: Mapping[int, Path], decisions: Mapping[Key, Made]) -> dict[Key, Made]:
    """Return the decisions that were made on the recordings that the session has now."""
    digest_once = cache(digest)
    return {
        key: decision
        for key, decision in decisions.items()
        if (wav := wavs.get(decision.trial))
        and (
            wav.name in decision.recorded_as
            or not wav.exists()
            or digest_once(wav) == decision.wav_digest
        )
    }


def exclusion_reasons(rows: pd.DataFrame, trials: pd.DataFrame, decisions: Decisions) -> pd.Series:
    """Return why each row of a prompt is left out: with its trial, or as nobody could hear it."""
    inaudible = [key for key, decision in decisions.items() if decision.inaudible]
    unheard = pd.MultiIndex.from_frame(rows[["trial", "prompt"]]).isin(inaudible)
    reasons = rows["trial"].map(trials.set_index("trial")["excluded"]).astype("str")
    return reasons.mask(reasons.isna() & unheard, Reason.INAUDIBLE.value)


def answer_rows(
    session: Session,
    trials: pd.DataFrame,
    heard: pd.DataFrame,
    decisions: Decisions,
    open_list: WordList | None = None,
) -> pd.DataFrame:
    """Return the session's rows of answers.csv, by trial and prompt.

    ``heard`` is the recogniser's table with a trial column, its times counting from the start of
    each WAV. ``decisions`` replace its rows. With an ``open_list`` they hold any word.
    """
    kinds = [_pressed(session.presses)] if len(session.presses) else []
    if len(heard):
        kinds.append(_spoken(session, heard, decisions, open_list))
    given = pd.concat(kinds) if kinds else session.presses[["trial", "prompt"]]
    rows = trials[list(OF_TRIAL)].merge(given.sort_values("prompt", kind="stable"), on="trial")
    return _scored(rows)


def _spoken(
    session: Session, heard: pd.DataFrame, decisions: Decisions, open_list: WordList | None
) -> pd.DataFrame:
    heard = heard.astype({"answer": "str", "status": "str", "said": "str"}).set_index(
        ["trial", "prompt"]
    )
    decided = ["answer", "said", "onset_ms", "offset_ms", "status", "onset_doubtful"]
    for key, decision in decisions.items():
        if key in heard.index:
            status = "timed" if decision.answer == "" else "reviewed"
            status = "doubtful" if decision.inaudible else status
            edges_ms = decision.onset_ms, decision.offset_ms
            answer = said = decision.answer or None
            if said and open_list:
                answer, said = (
                    open_list.answer_of.get(open_list.word(said) or ""),
                    spoken_form(said),
                )
            elif said and decision.unlisted:
                answer, said = None, spoken_form(said)
            elif said == heard["answer"][key] and heard["status"][key] == "accepted":
                said = heard["said"][key]
            heard.loc[key, decided] = [answer, said, *edges_ms, status, False]
    rows = heard.reset_index().merge(session.prompts, on=["trial", "prompt"])
    rows = rows.merge(session.audio[["trial", "start_ms", "speed"]], "left", on="trial")
    for edge in ("onset_ms", "offset_ms"):
        rows[edge] = (rows["start_ms"] + rows["speed"] * rows[edge]).astype(float).round(1)
    rows["late"] = rows["onset_ms"] > rows["closes_ms"]
    # Where no word is asked for, an unclear one still has its time.
    any_word = rows["said"].notna() & rows["answer"].isna() & rows["expect"].isna()
    untimed = rows["late"] | rows["onset_doubtful"] | ((rows["status"] == "doubtful") & ~any_word)
    rows["response_ms"] = (rows["onset_ms"] - rows["opens_ms"]).round(1).mask(untimed)
    return rows.assign(answered_by="voice")


def _pressed(presses: pd.DataFrame) -> pd.DataFrame:
    """A trial that timed out is empty."""
    time_ms = presses["time_ms"].round(1)
    status = pd.Series("accepted", presses.index).mask(presses["answer"].isna(), "empty")
    return presses.assign(
        onset_ms=time_ms, response_ms=time_ms, status=status, late=False, onset_doubtful=False
    )


def _scored(rows: pd.DataFrame) -> pd.DataFrame:
    """An answer is right if it is its own ``expect``. A trial without any goes by its label."""
    asked = rows.reindex(columns=["expect", "every_word"])
    rows = conform(rows.filter(ANSWERS), ANSWERS)
    running = asked["every_word"].eq(True).fillna(False)
    own = asked["expect"].astype("str").mask(running)
    by_label = ~running & ~rows["trial"].isin(rows.loc[own.notna(), "trial"])
    right = own.mask(by_label, rows["label"])
    # The statistics hold each answer against its label, and one trial may ask for several things.
    label = rows["label"].mask(rows["trial"].duplicated(keep=False) & ~running, right)
    return rows.assign(label=label, correct=is_right(rows, right))


def by_trial(answers: pd.DataFrame) -> pd.DataFrame:
    """Return one row a trial of one session, with each prompt's answer in numbered columns.

    There are columns for at least two prompts, and ``agree`` compares those two.
    """
    settled = answers.assign(
        answer=answers["answer"].fillna(answers["said"]).mask(answers["status"] == "doubtful")
    )
    wide = pd.concat(
        [
            settled.loc[settled["prompt"] == n]
            .set_index("trial")[["answer", "status", "correct", "onset_ms", "offset_ms"]]
            .set_axis(
                [f"answer_{n}", f"status_{n}", f"correct_{n}", f"onset_{n}_ms", f"offset_{n}_ms"],
                axis=1,
            )
            for n in sorted({1, 2, *answers["prompt"]})
        ],
        axis=1,
    )
    agree = (wide["answer_1"] == wide["answer_2"]).astype("boolean")
    return wide.assign(
        agree=agree.mask(wide["answer_1"].isna() | wide["answer_2"].isna())
    ).reset_index()


def ask_the_same(spoken: pd.DataFrame, keyed: pd.DataFrame) -> bool:
    """Tell whether some stimulus was answered both ways, with the same right answer."""
    one, other = (rows[["stimulus", "label"]].drop_duplicates() for rows in (spoken, keyed))
    return not one.merge(other).empty


def by_stimulus(answers: pd.DataFrame) -> pd.DataFrame:
    """Return one row a person, session and stimulus, with the spoken and keyed answers.

    ``missing`` names the task in which the look-up failed, where some stimuli have both kinds. An
    empty answer is written ``()`` and a doubtful one ``?``.
    """
    rows = answers[answers["excluded"].isna()]
    text = rows["answer"].fillna(rows["said"]).fillna(EMPTY).mask(rows["status"] == "doubtful", "?")
    text = text.mask(rows["status"] == "timed")
    keys = ["participant", "stimulus", "label", "stimulus_type", "session"]
    rows = rows[[*keys, "task", "trial", "prompt", "condition", "answered_by"]].assign(answer=text)
    spoken, keyed = rows[rows["answered_by"] == "voice"], rows[rows["answered_by"] != "voice"]
    first, second = (spoken[spoken["prompt"] == prompt] for prompt in (1, 2))
    trial = ["participant", "session", "task", "trial"]
    table = first.merge(second[[*trial, "answer"]], "left", on=trial, suffixes=("_1", "_2"))
    table = table[[*keys, "condition", "answer_1", "answer_2"]]
    keyed = keyed.rename(columns={"answer": "keyed"})
    # A stimulus that is shown again pairs its first showings, then its second, and so on.
    table, by_key = (
        each.assign(showing=each.groupby(keys, dropna=False).cumcount())
        for each in (table, keyed[[*keys, "keyed"]])
    )
    table = table.merge(by_key, "outer").drop(columns="showing")
    missing = pd.Series(None, table.index, "str")
    if ask_the_same(spoken, keyed):
        missing = missing.mask(table["keyed"].isna(), keyed["task"].iloc[0])
        missing = missing.mask(table["answer_1"].isna(), spoken["task"].iloc[0])
    session = table.pop("session")
    return table.assign(missing=missing, session=session)
