"""Which condition or list a participant gets, so that the usable sessions stay in balance."""

import itertools
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from eyespy.common.errors import InputError, spelling_hint
from eyespy.common.files import folded
from eyespy.study.folder import Study
from eyespy.study.judgements import read_rating
from eyespy.study.records import Kind, differences
from eyespy.study.session import SessionRecord
from eyespy.study.settings.stimuli import Condition
from eyespy.study.settings.study import Settings


@dataclass(frozen=True)
class Assignment:
    """One condition throughout, one rotation of them all over the stimuli, or one trial list."""

    condition: str | None = None
    rotation: int | None = None
    trial_list: int | None = None

    def conditions(self, settings: Settings, n_stimuli: int) -> list[str]:
        """Return a condition for each of a row of stimuli.

        Successive rotations shift one weighted sequence along the row, as in a Latin square.
        """
        if self.condition is not None:
            return [self.condition] * n_stimuli
        counts: Counter[str | None] = Counter()
        sequence = []
        for _ in range((self.rotation or 0) + n_stimuli):
            sequence.append(_most_owed(settings.conditions, counts)[0])
            counts[sequence[-1]] += 1
        return sequence[self.rotation or 0 :]


def _most_owed(conditions: Sequence[Condition], counts: Mapping[str | None, int]) -> list[str]:
    """Return the conditions furthest below their share, by the Sainte-Laguë rule."""
    claims = {c.name: round((counts.get(c.name, 0) + 0.5) / c.weight, 9) for c in conditions}
    return [name for name, claim in claims.items() if claim == min(claims.values())]


def assign(settings: Settings, taken: Sequence[Assignment], rng: np.random.Generator) -> Assignment:
    """Return the assignment that best balances those already ``taken``; ties go by lot."""
    if settings.procedure.assignment == "within":
        used = {assignment.rotation for assignment in taken}
        return Assignment(rotation=next(n for n in itertools.count() if n not in used))
    owed = _most_owed(settings.conditions, Counter(assignment.condition for assignment in taken))
    return Assignment(condition=owed[rng.integers(len(owed))])


def named_assignment(settings: Settings, name: str) -> Assignment:
    """Return the condition that the experimenter named, in any letter case."""
    names = {condition.name.casefold(): condition.name for condition in settings.conditions}
    if name.casefold() not in names:
        hint = spelling_hint(name, names.values())
        raise InputError(f"study.toml has no condition {name!r}. {hint}")
    return Assignment(condition=names[name.casefold()])


def assignment_of(session: SessionRecord) -> Assignment:
    return Assignment(session.start.condition, session.start.rotation, session.start.trial_list)


def usable_assignments(
    study: Study, sessions: Sequence[SessionRecord], kind: Kind, design: Mapping[str, str]
) -> list[Assignment]:
    """Return one assignment for each participant who will be pooled with this kind and design."""
    excluded = set(map(folded, study.settings.exclude.participants))
    taken = {}
    for session in sessions:
        start = session.start
        alike = start.kind == kind and not differences(design, start.design)
        if not (alike and session.finished) or assignment_of(session) == Assignment():
            continue
        rating = read_rating(study, start.key)
        if folded(start.participant) not in excluded and (not rating or rating.grade == "good"):
            taken[start.participant] = assignment_of(session)
    return list(taken.values())
