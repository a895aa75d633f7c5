"""Data and a basis, reduced block by block to one triangular factor. Φ is never built whole."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from bayescheck.analytic import formula
from bayescheck.analytic.bases import MAX_WEIGHTS, Basis, BasisLike, Function, as_basis
from bayescheck.analytic.categories import with_categories
from bayescheck.analytic.features import Features
from bayescheck.analytic.input_range import InputRange
from bayescheck.analytic.kernels import Kernel
from bayescheck.analytic.noise import Noise, split_noise
from bayescheck.analytic.numerics import frames, gram, triangular
from bayescheck.analytic.numerics.frames import CentredPowers, Frame
from bayescheck.errors import InputError
from bayescheck.inputs import (
    Array,
    PrecisionError,
    as_columns,
    as_targets,
    in_order_of,
    labels_of,
    noise_by_row,
    sum_of_squares,
)
from bayescheck.tables.encoding import Labelled, encoded, needs_encoding

_BLOCK_ENTRIES = 40_000  # A block of Φ this large stays in the processor's cache.


@dataclass(frozen=True, eq=False)
class Design:
    """Checked data: x shaped (N, P), and y shaped (N,) or (N, K).

    Φ is `features.row_basis.matrix(rows)`. `noise` is None if it is the same for every row.
    """

    x: Array
    y: Array
    features: Features
    target: str
    rows: Array
    noise: Noise | None = None
    _reduced: dict[Frame | None, Array] = field(default_factory=dict, init=False, repr=False)

    @property
    def size(self) -> int:
        """D, the number of weights."""
        return len(self.features.names)

    @property
    def limited_size(self) -> int:
        """D, for work that allocates D × D."""
        if self.size > MAX_WEIGHTS:
            raise InputError(
                f"{self.size:,} weights is past the limit of {MAX_WEIGHTS:,}. "
                "`ridge` finds a point estimate for more."
            )
        return self.size

    @property
    def targets(self) -> Array:
        """y shaped (N, K)."""
        return self.y if self.y.ndim == 2 else self.y[:, None]

    @cached_property
    def centred(self) -> CentredPowers | None:
        return frames.for_accuracy(self.features.row_basis, self.rows)

    @cached_property
    def input_range(self) -> InputRange:
        return InputRange.from_inputs(self.x)

    def matrix(self) -> Array:
        """All of Φ, for the methods that need it."""
        return in_range(self.features.row_basis.matrix(self.rows))

    def reduced(self, frame: Frame | None = None) -> Array:
        """The triangular factor of [Φ y], whitened, and in the frame if one is given."""
        if frame not in self._reduced:
            self._reduced[frame] = self._reduce(frame or self.features.row_basis)
        return self._reduced[frame]

    def per_output(self, values: Array) -> Array:
        """Drop the last axis, one entry per output, if y has none."""
        return values if self.y.ndim == 2 else values[..., 0]

    @property
    def as_given(self) -> tuple[Labelled, Array, Basis]:
        """x, y and the basis, to call a closed form with as a user would."""
        return self.features.as_given(self.x), self.y, self.features.basis

    def in_frame(self, frame: Frame) -> Design:
        """The same data, with the frame as their basis."""
        features = self.features
        columns = (
            features.columns if features.row_basis is features.basis else tuple(features.names)
        )
        return replace(self, x=self.rows, features=Features(frame, columns))

    def without(self, row: int) -> Design:
        """For independent rows."""
        x, y, rows = (np.delete(part, row, axis=0) for part in (self.x, self.y, self.rows))
        noise = self.noise and Noise(np.delete(self.noise.variances, row))
        return replace(self, x=x, y=y, rows=rows, noise=noise)

    def _reduce(self, basis: Basis) -> Array:
        size, targets, noise = self.limited_size, self.targets, self.noise
        if not noise and (quick := gram.factor_if_safe(basis, self.rows, self.y, size)) is not None:
            return in_range(quick)
        width = size + targets.shape[1]
        factor = np.zeros((size + 1, width), order="F")
        at_once = noise and noise.correlated
        for part in [slice(0, len(targets))] if at_once else blocks(len(targets), width):
            block = np.empty((part.stop - part.start, width), order="F")
            block[:, :size] = basis.matrix(self.rows[part])
            block[:, size:] = targets[part]
            factor = triangular.absorb(factor, noise.whiten(block, part) if noise else block)
        return in_range(factor)


def design(
    x: Any, y: Any, basis: BasisLike, *, keep: bool = False, like: Features | None = None
) -> Design:
    """Check users' data. With `basis=None`, x is already Φ. Or x is a formula, and y its table.

    `keep` copies them, for a result that reads them later, when the user's arrays may have changed.
    `like` orders and encodes the columns as an earlier fit did.
    """
    if isinstance(basis, Kernel):
        raise InputError(f"{basis} is a kernel, not a basis. Give it to `gaussian_process`.")
    if isinstance(x, str):
        if basis is not None:
            raise InputError("A formula is its own basis: give one or the other.")
        x, y, basis, rows = formula.read(x, y, like.basis if like else None)
        features = Features(basis, basis.columns, True, basis.kinds)
        return Design(x.values, as_targets(y, len(rows)), features, y.columns[0], rows)
    target, y = (labels_of(y) or ("y",))[0], in_order_of(x, y)
    if like and any(like.kinds):
        x = like.as_given(like.inputs(x))
    elif needs_encoding(x):
        x = encoded(x)
    kinds = x.kinds if isinstance(x, Labelled) else ()
    # A formula may have no inputs at all.
    inputs, labels = (
        np.asarray(x) if isinstance(basis, formula.Formula) else as_columns(x),
        labels_of(x),
    )
    targets = as_targets(y, len(inputs))
    if like and like.differ_from(labels):
        inputs, labels = inputs[:, like.order(labels)], like.columns
    if keep:
        inputs, targets = inputs.copy(), targets.copy()
    columns, basis = labels or _numbered(inputs.shape[1]), as_basis(basis)
    if not isinstance(basis, formula.Formula):
        basis = with_categories(basis, columns, kinds)
    rows = inputs if basis.row_basis is basis else basis.matrix(inputs)
    if isinstance(basis, Function):
        basis = replace(basis, size=rows.shape[1])
    features = Features(basis, columns, labels is not None, kinds)
    return Design(inputs, targets, features, target, rows)


def with_noise(data: Design, x: Any, y: Any, beta: Any, noise_cov: Any) -> tuple[Design, float]:
    """The data with the noise that the user gave beside x and y, and the noise's β."""
    given = noise_by_row(y if isinstance(x, str) else x, beta, noise_cov, len(data.y))
    level, noise = split_noise(*given)
    return replace(data, noise=noise) if noise else data, level


def without_targets(x: Any, basis: BasisLike, *, like: Features | None = None) -> Design:
    """A design for work that needs only Φ. Its y is all zero."""
    rows = encoded(x).values.shape[:1] if needs_encoding(x) else np.shape(x)[:1]
    return design(x, np.zeros(rows), basis, like=like)


def blocks(rows: int, width: int) -> Iterator[slice]:
    step = max(640, _BLOCK_ENTRIES // width)
    return (slice(start, min(start + step, rows)) for start in range(0, rows, step))


def in_range(values: Array) -> Array:
    """Refuse values whose squares overflow."""
    if not math.isfinite(sum_of_squares(values)):
        raise PrecisionError("The basis overflows float64 on this x. Centre and scale x.")
    return values


@lru_cache(maxsize=16)
def _numbered(count: int) -> tuple[str, ...]:
    return ("x",) if count == 1 else tuple(f"x{j + 1}" for j in range(count))
