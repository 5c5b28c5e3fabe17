"""The columns that a trial's variables get in the results, whoever recorded them."""

import re
from collections.abc import Collection

from eyespy.common.table_files import plain_name
from eyespy.recordings.model import EVENT_COLUMNS
from eyespy.recordings.trials import IMPORT_COLUMNS, column_names
from eyespy.sessions import columns, shape

FILLING = ("condition", "block", "label")
"""A variable of such a name fills our column."""
OUR_COLUMNS = frozenset(
    {
        *IMPORT_COLUMNS,
        *EVENT_COLUMNS["saccades"],
        *columns.ANSWERS,
        *columns.WORDS,
        *columns.TRIALS,
        *columns.FIXATIONS,
        *shape.TRIALS,
        *("time_ms", *columns.EVENT_NAMES.values()),
        *columns.AREA_MEASURES,
        *columns.SPANS,
        *("session", "said", "period", "area_text", "line_agreement", "lines_doubtful"),
        *("from_area_id", "from_area", "to_area_id", "to_area", "n_transitions"),
        *("time_course", "bin_ms", "n_samples", "n_valid", "n_recorded", "denominator"),
        *("proportion", "empirical_logit", "change_percent", "shift_px"),
    }
)
"""Every column of a table that also carries the variables."""
_NUMBERED = re.compile(r"(?:answer|status|correct)\d+|(?:onset|offset)\d+ms")
"""A trial may have any number of answers, each with these columns."""


def result_names(variables: Collection[str], filling: Collection[str] = FILLING) -> dict[str, str]:
    """Return each variable's column. Case and punctuation do not tell a name from one of ours."""
    numbered = [name for name in variables if _NUMBERED.fullmatch(plain_name(name))]
    names = column_names(variables, [*OUR_COLUMNS, *numbered])
    for ours in filling:
        if alike := [name for name in variables if plain_name(name) == ours]:
            names[ours if ours in alike else alike[0]] = ours
    return names
