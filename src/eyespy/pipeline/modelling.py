"""A study's recipe for its models: which factors, in what order, and which comparisons."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from eyespy.answers.compare import COLUMNS, FEWEST_MEMBERS, compare
from eyespy.answers.mixed.terms import Pairs
from eyespy.answers.models import Outcome
from eyespy.common.errors import InputError, spelling_hint
from eyespy.common.schemas import conform
from eyespy.common.table_files import plain_name
from eyespy.pipeline.study_data import StudyData

_OUR_FACTORS = ("condition", "stimulus_type", "block", "label", "session")


@dataclass(frozen=True)
class Model:
    """``terms`` are the rows of models.csv. If there are none, ``problem`` says why."""

    outcome: Outcome
    rows: pd.DataFrame
    """The rows that were modelled."""
    terms: pd.DataFrame
    problem: str = ""
    only_by: Sequence[str] = ()
    """Its factors, where the outcome has another model for the others."""

    @property
    def has_items(self) -> bool:
        return int(self.rows[self.outcome.item].nunique()) >= FEWEST_MEMBERS

    @property
    def n_without_level(self) -> int:
        """How many rows have the outcome, and were left out because a factor is empty."""
        return int(self.outcome.rows[self.outcome.name].count()) - len(self.rows)


def factor_sets(rows: pd.DataFrame, factors: Sequence[str]) -> list[list[str]]:
    """Return the factors that vary, in as few sets as can each be crossed.

    Only words have a frequency, so beside it lexicality would be left with one level.
    """
    sets: list[list[str]] = []
    for name in (name for name in factors if rows[name].nunique() > 1):
        for others in sets:
            if rows[[*others, name]].dropna().nunique().min() > 1:
                others.append(name)
                break
        else:
            sets.append([name])
    return sets


class Modelling:
    def __init__(self, study: StudyData) -> None:
        analysis, self._conditions = study.settings.analysis, study.conditions
        columns = [*_OUR_FACTORS, *study.sessions.variables]
        # A variable that clashes with a column of ours is still asked for by its own name.
        known = {plain_name(name.removeprefix("var_")): name for name in reversed(columns)}
        known |= {plain_name(name): name for name in columns}
        self.warnings = [
            f"No trial has the factor {name} of [analysis]. {spelling_hint(name, columns)}"
            for name in dict.fromkeys([*analysis.factors, *(name for name, *_ in analysis.pairs)])
            if plain_name(name) not in known
        ]
        self.chosen = [known[key] for key in map(plain_name, analysis.factors) if key in known]
        self.warnings += [
            f"The factor {name} of [analysis] has fewer than two levels in the trials that count."
            for name in self.chosen
            if study.used_trials[name].nunique() < 2
        ]
        self._adjusted = [] if analysis.factors else ["stimulus_type"]
        self.factors = self.chosen if analysis.factors else ["condition"]
        self._pairs: dict[str, list[tuple[str, str]]] = {}
        for name, level, against in analysis.pairs:
            if factor := known.get(plain_name(name)):
                self._pairs.setdefault(factor, []).append((level, against))

    def fit(self, outcome: Outcome) -> list[Model]:
        """Return the outcome's model, or one for each set of factors that can be crossed."""
        sets = factor_sets(outcome.rows, self.factors if outcome.by_factors else ())
        if len(sets) > 1:
            return [replace(self._fit(outcome, factors), only_by=factors) for factors in sets]
        return [self._fit(outcome, sets[0] if sets else [])]

    def _fit(self, outcome: Outcome, factors: list[str]) -> Model:
        rows, nothing = outcome.rows, conform(pd.DataFrame(), COLUMNS)
        adjusted = [n for n in self._adjusted if outcome.by_factors and rows[n].nunique() > 1]
        rows = rows.assign(**{name: rows[name].fillna("untyped") for name in adjusted})
        if "condition" in factors and self._conditions:
            order = dict.fromkeys([*self._conditions, *sorted(rows["condition"].dropna().unique())])
            rows = rows.assign(condition=pd.Categorical(rows["condition"], list(order)))
        if rows[outcome.item].notna().any():
            rows = rows.fillna({outcome.item: "unnamed"})
        used = rows.dropna(subset=[outcome.name, *factors])
        try:
            pairs = self._pairs_in(used, factors)
            terms = compare(
                rows, outcome.name, factors, item=outcome.item, pairs=pairs, adjust_for=adjusted
            )
        except InputError as fault:
            return Model(outcome, used, nothing, str(fault))
        if len(terms):
            return Model(outcome, used, terms)
        if used["participant"].nunique() < FEWEST_MEMBERS:
            return Model(outcome, used, nothing, "A model needs at least three participants.")
        return Model(outcome, used, nothing, "It was the same in every trial.")

    def _pairs_in(self, rows: pd.DataFrame, factors: list[str]) -> Pairs:
        pairs = {name: self._pairs[name] for name in factors if name in self._pairs}
        if "condition" in factors and self._conditions and len(rows):
            first, *others = rows["condition"].drop_duplicates().sort_values()
            pairs.setdefault("condition", [(other, first) for other in others])
        return pairs
