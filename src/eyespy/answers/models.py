"""Accuracy and response time of the spoken answers, with participants and stimuli crossed."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from scipy import special

from eyespy.answers.crossed import Codes, Fit, Floats, fit_linear, fit_logistic
from eyespy.answers.rates import usable
from eyespy.answers.statistics import holm, t_p
from eyespy.sessions.trial_key import TRIAL

COLUMNS = ["outcome", "term", "estimate", "se", "df", "low", "high", "p", "p_corrected", "n"]
_FEWEST_LEVELS = 3


def long_table(answers: pd.DataFrame) -> pd.DataFrame:
    """Return one row a settled answer, ready for lme4; ``correct`` is 0 or 1."""
    rows = usable(answers).loc[~pd.col("doubtful")]
    columns = ["participant", "task", "trial", "stimulus", "stimulus_type", "label", "condition"]
    return rows[[*columns, "prompt", "answer", "correct", "response_ms", "session"]].astype(
        {"correct": "Int64"}
    )


def models(answers: pd.DataFrame, conditions: Sequence[str]) -> pd.DataFrame:
    """Fit ``outcome ~ condition + stimulus_type + (1|participant) + (1|stimulus)``.

    The outcomes are each answer's accuracy in log odds, empty answers being wrong, and the first
    answer's time in ms. A trial's two answers are mostly the same, so one model of both would
    count its evidence twice. gain_percent, the second's accuracy minus the first's, has only an
    intercept. Each condition is compared with the first of ``conditions`` that has data, and
    p_corrected allows for the number of those comparisons (Holm). An outcome with
    fewer than three participants or stimuli is not fitted.
    """
    rows = long_table(answers[answers["answered_by"] == "voice"])
    first, second = (rows[rows["prompt"] == prompt] for prompt in (1, 2))
    trial = [*TRIAL, "stimulus"]
    both = first[[*trial, "correct"]].merge(second[[*trial, "correct"]], on=trial)
    both["gain"] = 100 * (both["correct_y"] - both["correct_x"])
    fits = [
        *_fit("accuracy_1", first, "correct", conditions, fit_logistic),
        *_fit("accuracy_2", second, "correct", conditions, fit_logistic),
        *_fit("gain_percent", both, "gain", conditions, fit_linear),
        *_fit("time_ms", first, "response_ms", conditions, fit_linear),
    ]
    return pd.DataFrame(fits, columns=COLUMNS)


def _terms(rows: pd.DataFrame, conditions: Sequence[str]) -> pd.DataFrame:
    """Return treatment-coded columns, without any that the earlier ones already determine."""
    terms = pd.DataFrame({"intercept": np.ones(len(rows))}, index=rows.index)
    for factor, preferred in (("condition", conditions), ("stimulus_type", ())):
        present = sorted(rows[factor].dropna().unique()) if factor in rows else []
        levels = [level for level in dict.fromkeys([*preferred, *present]) if level in present]
        for level in levels[1:]:
            name = f"{factor.replace('_', ' ')} {level} against {levels[0]}"
            wider = terms.assign(**{name: (rows[factor] == level).astype(float)})
            if np.linalg.matrix_rank(wider.T @ wider) == wider.shape[1]:
                terms = wider
    return terms


def _freedom(terms: pd.DataFrame, units: Sequence[Codes]) -> Floats:
    """A term that never varies within participants, or stimuli, has their degrees of freedom."""
    freedom = np.full(terms.shape[1], float(len(terms) - terms.shape[1]))
    for codes in units:
        grouped = terms.groupby(codes)
        between = (grouped.max() == grouped.min()).all().to_numpy()
        freedom[between] = np.minimum(freedom[between], codes.max() + 1 - between.sum())
    return np.where(freedom > 0, freedom, np.nan)


def _fit(
    outcome: str,
    rows: pd.DataFrame,
    column: str,
    conditions: Sequence[str],
    fitter: Callable[[Floats, Floats, Codes, Codes], Fit],
) -> list[dict[str, object]]:
    rows = rows.dropna(subset=[column, "stimulus"])
    if min(rows["participant"].nunique(), rows["stimulus"].nunique()) < _FEWEST_LEVELS:
        return []
    terms = _terms(rows, conditions)
    if rows[column].nunique() < 2 or len(rows) <= terms.shape[1]:
        return []
    people, stimuli = (pd.factorize(rows[unit])[0] for unit in ("participant", "stimulus"))
    fit = fitter(rows[column].to_numpy(float), terms.to_numpy(), people, stimuli)
    freedom = _freedom(terms, (people, stimuli))
    margin = special.stdtrit(freedom, 0.975) * fit.standard_errors
    fixed = pd.DataFrame(
        {
            "term": terms.columns,
            "estimate": fit.estimates,
            "se": fit.standard_errors,
            "df": freedom,
            "low": fit.estimates - margin,
            "high": fit.estimates + margin,
            "p": t_p(fit.estimates / fit.standard_errors, freedom),
        }
    )
    fixed["p_corrected"] = holm(fixed["p"].where(fixed["term"].str.startswith("condition")))
    sds = {
        "participants": fit.participant_sd,
        "stimuli": fit.stimulus_sd,
        "residuals": fit.residual_sd,
    }
    random = [
        {"term": f"SD of {unit}", "estimate": sd} for unit, sd in sds.items() if np.isfinite(sd)
    ]
    return [
        {"outcome": outcome, **row, "n": len(rows)} for row in fixed.to_dict("records") + random
    ]
