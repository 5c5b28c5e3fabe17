"""Labels and types that were corrected in stimuli.csv after a session ran."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import pandas as pd

from eyespy.common.files import digest
from eyespy.sessions.shape import Session
from eyespy.study.folder import Study
from eyespy.study.renaming import answer_for, renamed_answers
from eyespy.study.stimulus_table import TABLE, read_stimuli

Labels = Mapping[str, tuple[str | None, str | None]]
"""Each stimulus's label and type."""


def read_labels(study: Study) -> Labels:
    """Return what stimuli.csv says now; nothing, for data that came without it."""
    if not (study.stimuli / TABLE).exists():
        return {}
    return {row.name: (row.label, row.type) for row in read_stimuli(study)[1]}


def corrections(study: Study, trials: pd.DataFrame, labels: Labels) -> Labels:
    """Return those of ``labels`` that differ from what the session's ``trials`` say.

    A name that now stands for another picture is another stimulus, and corrects nothing.
    """

    def same_picture(image: str | None) -> bool:
        if image is None:
            return True
        pictures = study.root / image, study.stimuli.joinpath(*image.split("/")[-2:])
        return len({digest(path) for path in pictures if path.exists()}) < 2

    shown = trials[["stimulus", "label", "stimulus_type", "image"]].to_numpy(object, na_value=None)
    return {
        stimulus: now
        for stimulus, label, kind, image in shown
        if (now := labels.get(stimulus)) and now != (label, kind) and same_picture(image)
    }


def with_renamed_answers(study: Study, folder: Path, session: Session, labels: Labels) -> Session:
    """Give the session's labels, keys and expected answers the names that answers have now.

    An answer is known by its spoken word or, if that changed too, by its stimuli's new label.
    """
    names = {}
    for old, new in renamed_answers(study, folder).items():
        stimuli = session.trials.loc[session.trials["label"] == old, "stimulus"]
        now = {labels[name][0] for name in stimuli if name in labels}
        if new := new or (now.pop() if len(now) == 1 else None):
            names[old] = new
    session = _expecting_answers(study, session)
    if not names:
        return session

    def renamed(table: pd.DataFrame, column: str) -> pd.DataFrame:
        def each(text: str) -> str:
            return "|".join(names.get(name, name) for name in text.split("|"))

        return table.assign(**{column: table[column].map(each, "ignore")})

    return replace(
        session,
        trials=renamed(session.trials, "label"),
        presses=renamed(renamed(session.presses, "answer"), "expect"),
        prompts=renamed(session.prompts, "expect"),
    )


def _expecting_answers(study: Study, session: Session) -> Session:
    """Where a trial expects a word of [answers.words], the answer that it stands for is right."""
    prompts, listed = session.prompts, study.settings.answers.words

    def answers(expect: str) -> str:
        words = map(str.strip, expect.split("|"))
        return "|".join(w if w in listed else answer_for(study, w) or w for w in words)

    single = prompts.loc[~prompts["every_word"].fillna(False), "expect"].dropna()
    if single.empty:
        return session
    expect = single.map(answers).combine_first(prompts["expect"])
    return replace(session, prompts=prompts.assign(expect=expect))
