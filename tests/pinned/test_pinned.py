"""Released tables keep their columns, order, rows and values. New columns may follow them."""

import functools

import numpy as np
import pandas as pd
import pytest

from tests.pinned.snapshot import EXPECTED, analyse_stored

TABLES = sorted(path.relative_to(EXPECTED).as_posix() for path in EXPECTED.glob("*/*.csv"))


@pytest.fixture(scope="module")
def results_of(tmp_path_factory):
    return functools.cache(lambda study: analyse_stored(study, tmp_path_factory.mktemp("pinned")))


def cells(path):
    return pd.read_csv(path, dtype="str", keep_default_na=False)


def allowed_error(table, column, pinned):
    """Return how far each number may move, as it does between processors."""
    size = pd.to_numeric(pinned[column], errors="coerce").abs()
    if column == "confidence":  # the recogniser's precision depends on the processor
        return 0.03
    if table == "models.csv" and column == "estimate":
        # The likelihood is flat in an SD near zero, so the search may stop anywhere there.
        largest = size.groupby(pinned["outcome"]).transform("max")
        return 2e-3 * size.mask(pinned["term"].str.startswith("SD of"), largest)
    if table == "models.csv":
        return 5e-3 * size
    if column.endswith("_ms"):  # a share of the tracker's clock would be many milliseconds
        return 0.011
    return 1e-4 * size + 1e-6


@pytest.mark.parametrize("name", TABLES)
def test_the_table_is_as_pinned(name, results_of):
    study, table = name.split("/")
    pinned, found = cells(EXPECTED / name), cells(results_of(study) / table)
    assert list(found.columns[: pinned.shape[1]]) == list(pinned.columns)
    assert len(found) == len(pinned)
    changes = []
    for column in pinned:
        old, new = pinned[column], found[column]
        error = pd.to_numeric(new, errors="coerce") - pd.to_numeric(old, errors="coerce")
        same = (old == new) | (error.abs() <= allowed_error(table, column, pinned))
        if len(rows := np.flatnonzero(~same)):
            row = rows[0]
            changes.append(
                f"{column}, in {len(rows)} rows: line {row + 2} was {old[row]!r}, is {new[row]!r}"
            )
    assert not changes, "\n".join(changes)
