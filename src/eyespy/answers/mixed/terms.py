"""From a table's factors to a model's fixed terms, its comparisons and its random effects."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from eyespy.answers.mixed.effects import Codes, Component, Floats, Unit
from eyespy.common.errors import InputError

Pairs = Mapping[str, Sequence[tuple[str, str]]]
MOST_NUMERIC_LEVELS = 8
"""A column with more different numbers than this is a quantity, and gets one slope."""
MOST_COLUMNS = 100


class Comparison(NamedTuple):
    """A weighted sum of fixed effects. One between two levels of a single factor names them."""

    name: str
    weights: Floats
    level: str | None = None
    against: str | None = None


def level_name(level: object) -> str:
    """One missing value makes floats of a column's whole numbers, and must not rename them."""
    return str(level).removesuffix(".0") if isinstance(level, float) else str(level)


@dataclass(frozen=True)
class Factor:
    name: str
    levels: list[str]
    """Empty for a quantity."""
    codes: Codes
    values: Floats
    """A quantity's distance from its mean; otherwise ones."""

    @classmethod
    def of(cls, column: pd.Series) -> "Factor":
        """Levels keep a categorical column's order. Others are sorted, numbers as numbers."""
        name, ones = str(column.name), np.ones(len(column))
        codes, levels = pd.factorize(column, sort=True)
        numbers = pd.to_numeric(pd.Series(list(levels)), errors="coerce").to_numpy(float)
        if isinstance(column.dtype, pd.CategoricalDtype) or not np.isfinite(numbers).all():
            return cls(name, [level_name(level) for level in levels], codes, ones)
        if len(levels) > MOST_NUMERIC_LEVELS:
            return cls(name, [], np.zeros_like(codes), numbers[codes] - numbers[codes].mean())
        order = np.argsort(numbers)
        return cls(name, [level_name(levels[n]) for n in order], np.argsort(order)[codes], ones)

    @property
    def width(self) -> int:
        return len(self.levels) - 1 if self.levels else 1

    def columns(self, *, centred: bool) -> Floats:
        """Centred columns make every other factor's effect an average over this one's levels."""
        if not self.levels:
            return self.values[:, None]
        return np.asarray(np.eye(len(self.levels))[self.codes, 1:] - centred / len(self.levels))

    def comparisons(self, pairs: Pairs) -> Iterator[Comparison]:
        """Yield the comparisons, with weights on this factor's columns."""
        title = self.name.replace("_", " ")
        if not self.levels:
            yield Comparison(f"{title}, for each unit", np.ones(1))
            return
        every = [(level, base) for base, level in itertools.combinations(self.levels, 2)]
        weights = dict(zip(self.levels, np.eye(len(self.levels))[:, 1:], strict=True))
        for level, base in pairs.get(self.name, every):
            if level in weights and base in weights:
                name = f"{title} {level} against {base}"
                yield Comparison(name, weights[level] - weights[base], level, base)

    def varies_within(self, members: Codes) -> bool:
        return not constant_within(members, (self.codes + self.values)[:, None])[0]


Term = tuple[Factor, ...]


def constant_within(members: Codes, columns: Floats) -> list[bool]:
    """Tell for each column whether every member of a unit has one value in it."""
    one_row = np.zeros(members.max() + 1, np.intp)
    one_row[members] = np.arange(len(members))
    return [bool(same) for same in (columns == columns[one_row[members]]).all(axis=0)]


@dataclass(frozen=True)
class FixedPart:
    """``dropped`` names the terms that the data cannot tell from those before them."""

    terms: list[Term]
    matrix: Floats
    dropped: list[str]

    @classmethod
    def of(cls, n_rows: int, factors: Sequence[Factor], adjusted: Sequence[Factor]) -> "FixedPart":
        """Every interaction of ``factors`` is a term. Each of ``adjusted`` stands alone."""
        wanted: list[Term] = [(factor,) for factor in (*factors, *adjusted)]
        for order in range(2, len(factors) + 1):
            wanted += itertools.combinations(factors, order)
        if (n := sum(math.prod(f.width for f in term) for term in wanted)) > MOST_COLUMNS:
            raise InputError(
                f"{', '.join(f.name for f in (*factors, *adjusted))}: these factors make {n:,} "
                f"effects, and a model may have {MOST_COLUMNS}. Use fewer factors or levels."
            )
        terms, dropped, matrix = list[Term](), list[str](), np.ones((n_rows, 1))
        for term in wanted:
            columns = np.ones((n_rows, 1))
            for factor in term:
                own = factor.columns(centred=len(factors) > 1)
                columns = (columns[:, :, None] * own[:, None, :]).reshape(n_rows, -1)
            wider = np.hstack([matrix, columns])
            scaled = wider / np.maximum(np.abs(wider).max(axis=0), 1e-300)
            if np.linalg.matrix_rank(scaled.T @ scaled, rtol=1e-10) == wider.shape[1]:
                terms, matrix = [*terms, term], wider
            else:
                dropped.append(" by ".join(factor.name for factor in term))
        return cls(terms, matrix, dropped)

    def comparisons(self, pairs: Pairs) -> Iterator[tuple[Term, Comparison]]:
        """Yield the intercept, then each term's comparisons, with weights on all columns."""
        n = self.matrix.shape[1]
        yield (), Comparison("intercept", np.eye(n)[0])
        first = 1
        for term in self.terms:
            width = math.prod(factor.width for factor in term)
            for parts in itertools.product(*(factor.comparisons(pairs) for factor in term)):
                weights = np.ones(1)
                for part in parts:
                    weights = np.outer(weights, part.weights).ravel()
                weights = np.r_[np.zeros(first), weights, np.zeros(n - first - width)]
                if len(parts) == 1:
                    yield term, parts[0]._replace(weights=weights)
                else:
                    yield term, Comparison(" by ".join(part.name for part in parts), weights)
            first += width


def r_name(name: str) -> str:
    """Return a column's name as it must stand in an R formula."""
    plain = name.isidentifier() and name[0] != "_"
    return name if plain else "`{}`".format(name.replace("\\", "\\\\").replace("`", "\\`"))


def cells_of(term: Term, n_rows: int) -> Codes:
    cells = np.zeros(n_rows, np.intp)
    for factor in term:
        cells = cells * max(len(factor.levels), 1) + factor.codes
    return cells


def random_part(
    column: str, plural: str, members: Codes, terms: Sequence[Term]
) -> tuple[Unit, list[str]]:
    """Return a unit's intercepts, and slopes for each term that varies within its members.

    A slope of a factor with levels is lme4's ``(1|unit:factor)``, which favours no level. Where no
    member has two rows in a cell, the residual is that slope. The list has the lme4 terms.
    """
    n = len(members)
    components = [Component(plural, np.zeros(n, np.intp), np.ones(n))]
    written = [f"(1 | {r_name(column)})"]
    for term in terms:
        if not all(factor.varies_within(members) for factor in term):
            continue
        cells, weights = cells_of(term, n), np.prod([factor.values for factor in term], axis=0)
        quantities = [r_name(factor.name) for factor in term if not factor.levels]
        if not quantities and len(np.unique(members * (cells.max() + 1) + cells)) == n:
            continue
        name = " by ".join(factor.name.replace("_", " ") for factor in term)
        spread = np.sqrt(np.mean(weights**2))
        components.append(Component(f"{name} among {plural}", cells, weights / spread))
        groups = ":".join(map(r_name, [column, *(f.name for f in term if f.levels)]))
        written.append(f"({'0 + ' + ':'.join(quantities) if quantities else '1'} | {groups})")
    return Unit(members, components), written
