"""Sessions whose WAVs are another person's, where no print of them can tell."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from eyespy.pipeline.session_steps import SessionSteps
from eyespy.study.identity import recorded_prints

_BY_CHANCE = 1e-3
"""How often a session of guesses may fit any other session's order so well."""


def swapped_sounds(sessions: Sequence[SessionSteps]) -> dict[Path, str]:
    """Return a sentence for each session whose spoken answers follow another's order of trials.

    Release 0.1.0 recorded nothing that tells two people's WAVs apart but their random orders.
    """
    answers = {steps.folder: _first_answers(steps) for steps in sessions}
    faults = {}
    for steps in sessions:
        said = {trial: word for trial, (word, _) in answers[steps.folder].items() if word}
        n_own = sum(word == answers[steps.folder][trial][1] for trial, word in said.items())
        if 2 * n_own >= len(said) or recorded_prints(steps.folder):
            continue
        for other in sessions:
            labels = {trial: label for trial, (_, label) in answers[other.folder].items()}
            n_fitting = sum(word == labels.get(trial) for trial, word in said.items())
            if n_fitting > 2 * n_own and _chance(said, labels) * len(sessions) < _BY_CHANCE:
                faults[steps.folder] = (
                    f"its WAVs answer the trials of {other.header.key} ({n_fitting} of "
                    f"{len(said)}) and not its own ({n_own}). Put its own WAVs back, or move "
                    "these out to keep its gaze."
                )
    return faults


def _first_answers(steps: SessionSteps) -> dict[int, tuple[str | None, str | None]]:
    """Return what was said and what was right, by trial."""
    table = steps.joined.arrow("answers") if steps.header.has_gaze else None
    if table is None:
        return {}
    rows = table.select(["trial", "prompt", "answer", "label"]).to_pylist()
    return {row["trial"]: (row["answer"], row["label"]) for row in rows if row["prompt"] == 1}


def _chance(said: dict[int, str], labels: dict[int, str | None]) -> float:
    """Return how likely so many fits are if the answers have nothing to do with the order."""
    from scipy import stats

    pairs = pd.DataFrame({"said": said, "label": labels}).dropna()
    shares = pairs.apply(pd.Series.value_counts).prod(axis=1, skipna=False) / len(pairs) ** 2
    n_fitting = (pairs["said"] == pairs["label"]).sum()
    return float(stats.binom.sf(n_fitting - 1, len(pairs), shares.sum()))
