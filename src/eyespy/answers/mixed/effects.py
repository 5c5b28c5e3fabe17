"""The random effects of a crossed model, and the normal equations that they give.

The notation is that of Bates, Maechler, Bolker and Walker (2015): Z is the design of the random
effects, L scales its columns by their SDs, and A = LZ'WZL + I. The effects of one unit, such as
the participants, make A block diagonal. The unit with more effects is eliminated block by block,
so the work grows in proportion to the rows. statsmodels holds all in one dense group.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse

Floats = NDArray[np.float64]
Codes = NDArray[np.intp]


@dataclass(frozen=True)
class Component:
    """Effects with one variance: each member of a unit has one in each cell. Codes count from 0."""

    name: str
    cells: Codes
    weights: Floats
    """Ones, or the values of a number whose slope varies."""


@dataclass(frozen=True)
class Unit:
    """The participants or the items: each row's member, and the ways in which members differ."""

    members: Codes
    components: Sequence[Component]

    @property
    def sizes(self) -> list[int]:
        return [int(component.cells.max()) + 1 for component in self.components]

    @property
    def n_effects(self) -> int:
        return (int(self.members.max()) + 1) * sum(self.sizes)

    def columns(self) -> Codes:
        """Return each row's effect in each component, with shape (rows, components)."""
        firsts = np.cumsum([0, *self.sizes[:-1]])
        cells = np.column_stack([component.cells for component in self.components])
        return np.asarray(self.members[:, None] * sum(self.sizes) + firsts + cells)


class RandomEffects:
    """Z for one or two units. ``components`` gives the order of the variances."""

    def __init__(self, units: Sequence[Unit]) -> None:
        units = sorted(units, key=lambda unit: -unit.n_effects)
        self.components = [component for unit in units for component in unit.components]
        self.block, self.n_first = sum(units[0].sizes), units[0].n_effects
        self.n_second = sum(unit.n_effects for unit in units[1:])
        columns = np.hstack([unit.columns() + n * self.n_first for n, unit in enumerate(units)])
        values = np.column_stack([component.weights for component in self.components])
        n_rows, width = columns.shape
        self.design = sparse.csr_array(
            (values.ravel(), columns.ravel(), np.arange(n_rows + 1) * width),
            shape=(n_rows, self.n_first + self.n_second),
        )
        self.transposed = self.design.T.tocsr()
        self.component_of = np.zeros(self.design.shape[1], np.intp)
        self.component_of[columns] = np.arange(width)
        self._by_row = self._outer_products(columns, values)
        self._summed = self._by_row.T

    def _outer_products(self, columns: Codes, values: Floats) -> sparse.csr_array:
        """Return each row's zz', laid out as the first unit's blocks, the cross and the rest."""
        first, second, block = self.n_first, self.n_second, self.block
        in_first = columns[0] < first
        a, b = np.nonzero(in_first[:, None] | ~in_first[None, :])  # the cross is stored once
        left, right = columns[:, a], columns[:, b]
        places = np.where(
            in_first[b], left * block + right % block, first * block + left * second + right - first
        )
        starts = np.arange(len(columns) + 1) * len(a)
        shape = (len(columns), first * block + (first + second) * second)
        products = values[:, a] * values[:, b]
        return sparse.csr_array((products.ravel(), places.ravel(), starts), shape=shape)

    def products(self, weights: Floats) -> Floats:
        """Return Z'WZ in that layout."""
        return np.asarray(self._summed @ weights)

    def quadratic_forms(self, laid_out: Floats) -> Floats:
        """Return each row's z'Mz, for a symmetric M in that layout with its cross doubled."""
        return np.asarray(self._by_row @ laid_out)

    def by_component(self, values: Floats) -> Floats:
        """Sum one value an effect into one a component."""
        return np.asarray(np.bincount(self.component_of, values, len(self.components)), float)


class Equations:
    """A at given variances, ready to solve."""

    def __init__(self, effects: RandomEffects, products: Floats, variances: Floats) -> None:
        first, second, block = effects.n_first, effects.n_second, effects.block
        self.sds = np.sqrt(variances)[effects.component_of]
        own_sds = self.sds[:first].reshape(-1, block)
        self._own_scale = own_sds[:, :, None] * own_sds[:, None, :]
        self._other_scale = np.outer(self.sds, self.sds[first:])
        own = products[: first * block].reshape(-1, block, block) * self._own_scale + np.eye(block)
        others = products[first * block :].reshape(first + second, second) * self._other_scale
        cross = others[:first]
        self._own_inverse = np.linalg.inv(own)
        self._carried = self._by_blocks(cross)
        reduced = others[first:] + np.eye(second) - cross.T @ self._carried
        self._factor = linalg.cho_factor(reduced, lower=True, check_finite=False)
        self.log_det = float(
            np.linalg.slogdet(own)[1].sum() + 2 * np.log(np.diag(self._factor[0])).sum()
        )

    def _by_blocks(self, matrix: Floats) -> Floats:
        blocks = matrix.reshape(*self._own_inverse.shape[:2], matrix.shape[1])
        return (self._own_inverse @ blocks).reshape(matrix.shape)

    def _solve_reduced(self, right: Floats) -> Floats:
        return np.asarray(linalg.cho_solve(self._factor, right, check_finite=False))

    def solve(self, right: Floats) -> Floats:
        """Return the inverse of A times ``right``, which has a row for each effect."""
        upper, lower = np.split(right, [len(self._carried)])
        lower = self._solve_reduced(lower - self._carried.T @ upper)
        return np.vstack([self._by_blocks(upper) - self._carried @ lower, lower])

    def inverse(self) -> tuple[Floats, Floats]:
        """Return the diagonal of A's inverse, and L inv(A) L as ``quadratic_forms`` takes it."""
        rest = self._solve_reduced(np.eye(self._carried.shape[1]))
        cross = self._carried @ rest
        shape = (*self._own_inverse.shape[:2], len(rest))
        own = self._own_inverse + cross.reshape(shape) @ self._carried.reshape(shape).mT
        diagonal = np.append(np.diagonal(own, axis1=1, axis2=2), np.diag(rest))
        others = np.vstack([-2 * cross, rest]) * self._other_scale
        return diagonal, np.append(own * self._own_scale, others)
