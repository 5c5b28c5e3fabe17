"""One result of a study: its tables, its figures, and the values that its words need."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Section:
    """Every part is optional. The template sees ``tables``, ``figures`` and each of ``values``."""

    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    """Each is written to results/NAME.csv."""
    figures: Mapping[str, "partial[Figure]"] = field(default_factory=dict)
    """Each is called with ``banner=`` and saved as results/figures/NAME.png, but only if its
    arguments have changed. So give it all that it draws, and no more."""
    values: Mapping[str, object] = field(default_factory=dict)
    warnings: Sequence[str] = ()
    """What a reader must know before trusting the numbers."""
    left_out: Sequence[pd.DataFrame] = ()
    """Rows for left_out.csv, as ``counted`` makes them."""
