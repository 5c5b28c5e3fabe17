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
    """A at given variances, ready to solve: its Cholesky factor, the first unit's in blocks."""

    def __init__(self, effects: RandomEffects, products: Floats, variances: Floats) -> None:
        first, second, block = effects.n_first, effects.n_second, effects.block
        self.sds = np.sqrt(variances)[effects.component_of]
        self._own_sds, self._other_sds = self.sds[:first].reshape(-1, block, 1), self.sds[first:]
        own, cross, rest = np.split(products, [first * block, first * (block + second)])
        own = own.reshape(-1, block, block) * self._own_sds * self._own_sds.mT + np.eye(block)
        own_root = np.linalg.cholesky(own)
        self._whitening = np.linalg.inv(own_root)
        self._cross = _by_blocks(self._whitening * self._own_sds.mT, cross.reshape(first, second))
        self._cross *= self._other_sds
        reduced = rest.reshape(second, second) * self._other_sds
        reduced *= self._other_sds[:, None]
        reduced -= self._cross.T @ self._cross
        reduced[np.diag_indices(second)] += 1
        # It is symmetric, and the transpose has the order in memory that LAPACK works on.
        self._root = linalg.cholesky(reduced.T, lower=True, overwrite_a=True, check_finite=False)
        diagonal = np.append(np.diagonal(own_root, axis1=1, axis2=2), np.diag(self._root))
        self.log_det = 2 * float(np.log(diagonal).sum())

    def solve(self, right: Floats) -> Floats:
        """Return the inverse of A times ``right``, which has a row for each effect."""
        upper, lower = np.split(right, [len(self._cross)])
        upper = _by_blocks(self._whitening, upper)
        lower = lower - self._cross.T @ upper
        lower = linalg.cho_solve((self._root, True), lower, check_finite=False)
        return np.vstack([_by_blocks(self._whitening.mT, upper - self._cross @ lower), lower])

    def inverse(self) -> tuple[Floats, Floats]:
        """Return the diagonal of A's inverse, and L inv(A) L as ``quadratic_forms`` takes it."""
        half = linalg.lapack.dtrtri(self._root, lower=True)[0] if self._root.size else self._root
        rest, carried = half.T @ half, _by_blocks(self._whitening.mT, self._cross)
        cross, shape = carried @ rest, (*self._whitening.shape[:2], len(rest))
        own = self._whitening.mT @ self._whitening
        own += cross.reshape(shape) @ carried.reshape(shape).mT
        diagonal = np.append(np.diagonal(own, axis1=1, axis2=2), np.diag(rest))
        own *= self._own_sds * self._own_sds.mT
        cross *= -2 * self._own_sds.reshape(-1, 1)
        rest *= self._other_sds[:, None]
        cross *= self._other_sds
        rest *= self._other_sds
        return diagonal, np.concatenate([own, cross, rest], axis=None)


def _by_blocks(blocks: Floats, matrix: Floats) -> Floats:
    """Multiply by a block-diagonal matrix, given as its square blocks."""
    return (blocks @ matrix.reshape(*blocks.shape[:2], matrix.shape[1])).reshape(matrix.shape)
