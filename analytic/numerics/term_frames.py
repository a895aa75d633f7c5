"""The default prior's frame where Φ has categories or comes from a formula.

Centring a column takes the intercept out of it. In the same way, the columns that are made from
some inputs lose whatever is made from fewer of them: x:z loses 1, x and z. What is left of them
is made orthonormal. Then nothing depends on units, origins or the choice of a first level.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.linalg import block_diag

from bayescheck.analytic.bases import Basis, Terms
from bayescheck.analytic.categories import WithCategories
from bayescheck.analytic.numerics import frames, triangular
from bayescheck.analytic.numerics.design import Design, blocks
from bayescheck.analytic.numerics.frames import Frame
from bayescheck.inputs import Array

# A residual below this fraction of the terms that cancel in it is round-off error.
_RANK_TOLERANCE = 1e-14


@dataclass(frozen=True, eq=False)
class Mixed(Frame):
    """The columns of `base`, which is `raw` or a frame of it, times `mixing`."""

    base: Basis
    mixing: Array
    forth: Array
    back: Array
    constant: bool

    @property
    def intercept(self) -> bool:
        return self.constant

    def matrix(self, x: Array) -> Array:
        return self.base.matrix(x) @ self.mixing

    def to_raw(self) -> Array:
        return self.forth

    def from_raw(self) -> Array:
        return self.back


def default_frame(data: Design) -> Frame:
    """The frame whose columns are the same whatever the units and origins of the inputs."""
    basis, x = data.features.row_basis, data.rows
    if isinstance(basis, Terms):
        return _by_inputs(basis, basis, x, basis.inputs)
    if not isinstance(basis, WithCategories):
        return frames.about_the_mean(basis, x)
    inner = frames.about_the_mean(basis.inner, x[:, basis.quantities])
    forth, back = inner.to_raw(), inner.from_raw()
    inputs: list[Any] = [frozenset() if basis.intercept else None] + [None] * (len(forth) - 1)
    inputs = inputs[: len(forth)]
    inputs += [frozenset([j]) for j, _, levels in basis.shifts() for _ in levels]
    mixed = _by_inputs(basis, replace(basis, inner=inner), x, inputs)
    shifts = np.eye(len(inputs) - len(forth))
    return replace(
        mixed,
        forth=block_diag(forth, shifts) @ mixed.forth,
        back=mixed.back @ block_diag(back, shifts),
    )


def _by_inputs(raw: Basis, base: Basis, x: Array, inputs: Sequence[Any]) -> Mixed:
    """`inputs` says what each column is made from. None leaves it as it is."""
    size = len(inputs)
    factor = np.zeros((size + 1, size + 1), order="F")
    for part in blocks(len(x), size):
        block = np.ones((part.stop - part.start, size + 1), order="F")
        block[:, :size] = base.matrix(x[part])
        factor = triangular.absorb(factor, block)
    columns, ones = factor[:, :size] / math.sqrt(len(x)), factor[:, size] / math.sqrt(len(x))

    # The levels of a category add up to an intercept, which then takes the place of the first.
    summing, inputs = np.eye(size), list(inputs)
    for group in dict.fromkeys(each for each in inputs if each):
        members = np.array([each == group for each in inputs])
        if frozenset() not in inputs and np.abs(columns @ members - ones).max() < 1e-10:
            summing[:, members.argmax()], inputs[members.argmax()] = members, frozenset()
    order = sorted(range(size), key=lambda j: size if inputs[j] is None else len(inputs[j]))
    summing, inputs = summing[:, order], [inputs[j] for j in order]

    shares = _gram_schmidt(columns @ summing, inputs)
    mixing, back = summing @ triangular.invert(shares), shares @ np.linalg.inv(summing)
    return Mixed(raw, base, mixing, mixing, back, inputs[0] == frozenset())


def _gram_schmidt(columns: Array, inputs: Sequence[Any]) -> Array:
    """The triangular U for which columns U⁻¹ are as the top of this file says."""
    shares, done = np.eye(len(inputs)), np.zeros_like(columns)
    lengths, mixing = np.linalg.norm(columns, axis=0), np.eye(len(inputs))
    for group in dict.fromkeys(each for each in inputs if each is not None):
        lower = [j for j, each in enumerate(inputs) if each is not None and each < group]
        # Two lower groups, such as those of x and of z, need not be orthogonal to each other.
        error = _RANK_TOLERANCE * (lengths @ np.abs(mixing[:, lower])).max(initial=0)
        inverse = np.linalg.pinv(done[:, lower], rtol=max(error, 1e-10))
        own: list[int] = []
        for j in (j for j, each in enumerate(inputs) if each == group):
            rest = columns[:, j]
            for _ in range(2):  # The second round removes the rounding of the first.
                along = np.append(inverse @ rest, rest @ done[:, own])
                rest = rest - done[:, lower + own] @ along
                shares[lower + own, j] += along
            mixing[:, j] -= mixing[:, lower + own] @ shares[lower + own, j]
            term_size = lengths @ np.abs(mixing[:, j])
            if np.linalg.norm(rest) > _RANK_TOLERANCE * term_size:
                shares[j, j] = np.linalg.norm(rest)
                done[:, j] = rest / shares[j, j]
                own.append(j)
            else:  # Its round-off error must stay too small to be standardised as data.
                shares[j, j] = max(lengths[j], 1e-3 * term_size) or 1.0
            mixing[:, j] /= shares[j, j]
    return shares
