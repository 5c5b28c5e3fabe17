"""``compare``: a mixed model of any long table, with an interval and a test for each effect."""

import itertools
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import optimize

from eyespy.answers.mixed.effects import Codes, Floats, RandomEffects
from eyespy.answers.mixed.fitting import Fit, Logistic, fit_linear
from eyespy.answers.mixed.terms import (
    MOST_NUMERIC_LEVELS,
    Factor,
    FixedPart,
    Pairs,
    cells_of,
    constant_within,
    level_name,
    r_name,
    random_part,
)
from eyespy.answers.statistics import holm, t_limit, t_p
from eyespy.common.errors import InputError, spelling_hint
from eyespy.common.numbers import parse_numbers
from eyespy.common.schemas import INTEGER, NUMBER, TEXT, Schema, conform

COLUMNS: Schema = {
    "outcome": TEXT,
    "term": TEXT,
    **dict.fromkeys(("estimate", "se", "df", "low", "high", "p", "p_corrected"), NUMBER),
    "n": INTEGER,
    "factor": TEXT,
    "level": TEXT,
    "against": TEXT,
    "test": TEXT,
    "n_participants": INTEGER,
    "n_items": INTEGER,
    "formula": TEXT,
    "note": TEXT,
}
FEWEST_MEMBERS = 3
PRIOR_SD = 3.0
"""In log odds. The prior is used only where a level's answers are all right or all wrong."""
_FLAT_SD = 1000.0


def compare(
    table: pd.DataFrame,
    outcome: str,
    factors: Sequence[str] | str,
    participant: str = "participant",
    item: str | None = "stimulus",
    *,
    pairs: Pairs | None = None,
    adjust_for: Sequence[str] = (),
) -> pd.DataFrame:
    """Model ``outcome`` by ``factors`` and their interactions, and return rows as in models.csv.

    The model is linear, or logistic for an outcome that is true or false (or 1 or 0). People and
    items have random intercepts, and random slopes for each term that varies within them;
    ``formula`` gives the same model in lme4. Rows with a missing or empty value are left out.

    Every two levels of a factor are compared, averaged over the other factors, unless ``pairs``
    lists some: ``{"relation": [("related", "unrelated")]}``. ``p_corrected`` allows for the
    number of a term's comparisons (Holm). Columns in ``adjust_for`` enter without interactions.
    With fewer than three participants, or an outcome that never varies, there are no rows.
    """
    factors = [factors] if isinstance(factors, str) else list(dict.fromkeys(factors))
    named = [*factors, *adjust_for]
    _require_columns(table, [outcome, participant, *named, *(pairs or {})], item)
    item = item if item and table[item].notna().any() else None
    rows = table[list(dict.fromkeys([outcome, participant, *named, *filter(None, [item])]))]
    rows = rows.assign(**{name: _quantity_or_levels(rows[name]) for name in named}).dropna()
    pairs = {name: _level_pairs(table[name], wanted) for name, wanted in (pairs or {}).items()}
    response = _numbers(rows[outcome])
    members = {
        (column, plural): codes
        for column, plural in ((participant, "participants"), (item, "stimuli"))
        if column and (codes := pd.factorize(rows[column])[0]).max(initial=0) + 1 >= FEWEST_MEMBERS
    }
    if (participant, "participants") not in members or np.ptp(response) == 0:
        return conform(pd.DataFrame(), COLUMNS)
    varying = (
        [Factor.of(rows[name]) for name in names if rows[name].nunique() > 1]
        for names in (factors, adjust_for)
    )
    fixed = FixedPart.of(len(rows), *varying)
    # Members with one row each are the residuals, and need no effects of their own.
    repeated = {unit: codes for unit, codes in members.items() if codes.max() + 1 < len(rows)}
    if not repeated:
        raise InputError(
            f"Each {participant} has one row, so there is nothing for a mixed model to do. Give "
            "the single trials, or use a t test."
        )
    units, written = zip(
        *(random_part(*unit, codes, fixed.terms) for unit, codes in repeated.items()), strict=True
    )
    effects = RandomEffects(units)
    freedom = _freedom(fixed.matrix, list(members.values()))
    fit, tests = _fit_and_test(response, fixed, effects, pairs, freedom)
    sds = dict(zip((each.name for each in effects.components), fit.sds, strict=True))
    spreads = [(each.name, sds[each.name]) for unit in units for each in unit.components]
    spreads += [("residuals", fit.residual_sd)] if np.isfinite(fit.residual_sd) else []
    terms = [":".join(r_name(factor.name) for factor in term) for term in fixed.terms] or ["1"]
    found = pd.DataFrame([*tests, *({"term": f"SD of {of}", "estimate": sd} for of, sd in spreads)])
    found["p_corrected"] = found["p"].groupby(found["factor"]).transform(holm)
    found["p_corrected"] = found["p_corrected"].mask(found["factor"].isin(adjust_for))
    found = found.assign(
        outcome=outcome,
        n=len(rows),
        n_participants=rows[participant].nunique(),
        n_items=rows[item].nunique() if item else None,
        formula=f"{r_name(outcome)} ~ " + " + ".join(itertools.chain(terms, *written)),
        note=_note(fixed.dropped),
    )
    return conform(found, COLUMNS)


def _require_columns(table: pd.DataFrame, names: list[str], item: str | None) -> None:
    for name in (*names, *filter(None, [item])):
        if name not in table:
            hint = spelling_hint(name, map(str, table.columns))
            remedy = "" if name in names else " If there are no items, pass item=None."
            raise InputError(f"The table has no column '{name}'. {hint}{remedy}")


def _quantity_or_levels(column: pd.Series) -> pd.Series:
    """Trial variables are text, in which a quantity may have decimal commas, or NA for missing."""
    column = column.mask(column.isin([""]))
    if pd.api.types.infer_dtype(column) == "string" and column.nunique() > MOST_NUMERIC_LEVELS:
        with suppress(InputError):
            cells = {"": column.astype("str").reset_index(drop=True)}
            numbers = parse_numbers(Path(), cells, point_is_sure=True)[""]
            return pd.Series(numbers.to_numpy(), column.index, name=column.name)
    return column


def _level_pairs(
    column: pd.Series, wanted: Sequence[tuple[object, object]]
) -> list[tuple[str, str]]:
    """Return the pairs by their levels' names. Refuse one that is not two of the column's."""
    levels = [level_name(level) for level in column.dropna().unique()]
    pairs = [(level_name(level), level_name(against)) for level, against in wanted]
    for pair in pairs:
        for level in (level for level in pair if level not in levels):
            hint = spelling_hint(level, levels)
            raise InputError(f"No row has the {column.name} '{level}'. {hint}")
        if pair[0] == pair[1]:
            raise InputError(f"A pair names the {column.name} '{pair[0]}' twice. Give two levels.")
    return pairs


def _numbers(column: pd.Series) -> Floats:
    try:
        values = column.to_numpy(float)
    except (TypeError, ValueError):
        values = np.array([np.nan])
    if not np.isfinite(values).all():
        raise InputError(f"{column.name}: an outcome must be finite numbers, or true and false.")
    return np.asarray(values)


def _note(dropped: list[str]) -> str | None:
    if not dropped:
        return None
    return f"{', '.join(dropped)} cannot be tested: not every combination of levels occurs"


def _freedom(matrix: Floats, members: Sequence[Codes]) -> float:
    """Return the number of people or of items, less the effects that are constant within them.

    The smaller counts, because each effect's error rests on how much both differ.
    """
    least = min(codes.max() + 1 - sum(constant_within(codes, matrix)) for codes in members)
    return float(least) if least > 0 else np.nan


def _fit_and_test(
    response: Floats, fixed: FixedPart, effects: RandomEffects, pairs: Pairs, freedom: float
) -> tuple[Fit, list[dict[str, object]]]:
    separated = False
    if np.isin(response, (0, 1)).all():
        separated = _is_separated(response, fixed)
        # On a column that spans one, as those of levels do, the prior has its stated SD.
        ridge = (np.ptp(fixed.matrix, axis=0) / (PRIOR_SD if separated else _FLAT_SD)) ** 2
        model = Logistic(response, fixed.matrix, effects, ridge)
        fit = model.fit()
    else:
        fit = fit_linear(response, fixed.matrix, effects)
    limit, rows = t_limit(freedom), []
    for term, (name, contrast, level, against) in fixed.comparisons(pairs):
        estimate = float(contrast @ fit.estimates)
        se = float(np.sqrt(contrast @ fit.covariance @ contrast))
        test, t, low, high = "t", estimate / se, estimate - limit * se, estimate + limit * se
        if separated and term and np.isfinite(limit):
            root = model.profile(fit, contrast)
            low, high = (_reach(root, estimate, side * se, limit) for side in (-1, 1))
            test, t = "penalised likelihood ratio", root(0)
        rows.append(
            {
                "term": name,
                "estimate": estimate,
                "se": se,
                "df": freedom,
                "low": low,
                "high": high,
                "p": float(t_p(t, freedom)),
                "factor": " by ".join(factor.name for factor in term) or None,
                "level": level,
                "against": against,
                "test": test,
            }
        )
    return fit, rows


def _is_separated(response: Floats, fixed: FixedPart) -> bool:
    """Tell whether some level, or combination of levels, has only ones or only zeros."""
    means = (
        pd.Series(response).groupby(cells_of(term, len(response))).mean() for term in fixed.terms
    )
    return any(each.isin([0, 1]).any() for each in means)


def _reach(root: Callable[[float], float], estimate: float, step: float, limit: float) -> float:
    """Return the value, in the direction of ``step``, that the test just rejects."""
    far = estimate + limit * step
    while root(far) < limit:
        far += far - estimate
    return float(optimize.brentq(lambda value: root(value) - limit, estimate, far, xtol=5e-3))
