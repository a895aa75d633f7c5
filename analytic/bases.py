"""Basis functions: each turns x, shaped (N,) or (N, P), into a design matrix Φ, shaped (N, D)."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from bayescheck.analytic.numerics.extended import Pair
from bayescheck.errors import InputError
from bayescheck.inputs import Array, as_columns, finite, positive, whole

MAX_WEIGHTS = 5_000

type BasisLike = Basis | Callable[[Array], ArrayLike] | None


class Basis(ABC):
    """Call a basis on x to get Φ."""

    def __call__(self, x: ArrayLike) -> Array:
        return self.matrix(as_columns(x))

    @abstractmethod
    def matrix(self, x: Array) -> Array:
        """Φ for a checked x shaped (N, P)."""

    @abstractmethod
    def names(self, columns: Sequence[str]) -> list[str]:
        """A label for each weight, from the labels of x's columns."""

    def extended_matrix(self, x: Array) -> Pair:
        """Φ, and what rounding took from it where that is known."""
        matrix = self.matrix(x)
        return matrix, np.zeros((1, matrix.shape[1]))

    @property
    def row_basis(self) -> Basis:
        """Itself, if it makes Φ in blocks of any size. If not, Φ is made once and read by this."""
        return self


@dataclass(frozen=True)
class Columns(Basis):
    """The columns of x as they are, after a column of ones if `intercept`.

    Examples
    --------
    >>> Columns()([[2, 5]]).tolist()
    [[1.0, 2.0, 5.0]]
    """

    intercept: bool = True

    def matrix(self, x: Array) -> Array:
        return _with_ones(x, self.intercept)

    def names(self, columns: Sequence[str]) -> list[str]:
        return names_with_ones(list(columns), self.intercept)


AS_GIVEN = Columns(intercept=False)


@dataclass(frozen=True, eq=False)
class LocalBasis(Basis):
    """Functions of one width, placed at given centres."""

    centres: ArrayLike
    width: float
    intercept: bool = True

    def __post_init__(self) -> None:
        positive(self.width, "width")
        whole(len(self._centres), "The number of centres", 1, MAX_WEIGHTS)

    @property
    def _centres(self) -> Array:
        return as_columns(self.centres, "centres")

    def _offsets(self, x: Array) -> list[Array]:
        """(x − μ) / s for each column of x, shaped (N, centres)."""
        centres = self._centres
        if centres.shape[1] != x.shape[1]:
            raise InputError(
                f"x has {x.shape[1]} columns, but the centres have {centres.shape[1]}."
            )
        return [np.subtract.outer(a, b) / self.width for a, b in zip(x.T, centres.T, strict=True)]


class GaussianBasis(LocalBasis):
    """φⱼ(x) = exp(−‖x − μⱼ‖² / 2s²), for `centres` μ shaped (M,) or (M, P) and `width` s.

    Examples
    --------
    >>> GaussianBasis([0, 1], width=1)([0]).round(3).tolist()
    [[1.0, 1.0, 0.607]]
    """

    def matrix(self, x: Array) -> Array:
        squared = sum(offset**2 for offset in self._offsets(x))
        return _with_ones(np.exp(-0.5 * squared), self.intercept)

    def names(self, columns: Sequence[str]) -> list[str]:
        places = [", ".join(f"{value:.6g}" for value in centre) for centre in self._centres]
        return names_with_ones([f"bump({place})" for place in places], self.intercept)


class SigmoidBasis(LocalBasis):
    """φⱼ(x) = 1 / (1 + exp(−(x − μⱼ) / s)), for each column of x in turn.

    Examples
    --------
    >>> SigmoidBasis([0, 1], width=1)([0]).round(3).tolist()
    [[1.0, 0.5, 0.269]]
    """

    def matrix(self, x: Array) -> Array:
        steps = np.exp(-np.logaddexp(0, -np.hstack(self._offsets(x))))
        return _with_ones(steps, self.intercept)

    def names(self, columns: Sequence[str]) -> list[str]:
        places = zip(columns, self._centres.T, strict=False)
        steps = [f"step({name} > {centre:.6g})" for name, centres in places for centre in centres]
        return names_with_ones(steps, self.intercept)


@dataclass(frozen=True)
class FourierBasis(Basis):
    """sin(2πkx / period) and cos(2πkx / period) for k = 1 … order, for each column of x.

    `period` is one number, or a tuple with one for each column.

    Examples
    --------
    >>> FourierBasis(1, period=8)([1]).round(3).tolist()
    [[1.0, 0.707, 0.707]]
    """

    order: int
    period: float | tuple[float, ...] = 1.0
    intercept: bool = True

    def __post_init__(self) -> None:
        whole(self.order, "order", 1, MAX_WEIGHTS // 2)
        for period in np.ravel(self.period):
            positive(period, "period")

    def matrix(self, x: Array) -> Array:
        if np.size(self.period) not in (1, x.shape[1]):
            raise InputError(f"x has {x.shape[1]} columns, but {np.size(self.period)} periods.")
        # Taking whole periods off first is exact, and keeps the phase of a timestamp.
        turns = np.fmod(x, self.period) / self.period
        angles = 2 * np.pi * turns[:, :, None] * np.arange(1, self.order + 1)
        waves = np.stack([np.sin(angles), np.cos(angles)], axis=-1)
        return _with_ones(waves.reshape(len(x), 2 * self.order * x.shape[1]), self.intercept)

    def names(self, columns: Sequence[str]) -> list[str]:
        orders = range(1, self.order + 1)
        waves = [f"{f}{k}({name})" for name in columns for k in orders for f in ("sin", "cos")]
        return names_with_ones(waves, self.intercept)


@dataclass(frozen=True)
class Function(Basis):
    """A user's callable, which gets x flat if it has one column."""

    function: Callable[[Array], ArrayLike]
    size: int | None = None

    def matrix(self, x: Array) -> Array:
        result = finite(self.function(x[:, 0] if x.shape[1] == 1 else x), "The basis's result")
        matrix = as_columns(result, "The basis's result")
        if len(matrix) != len(x) or self.size not in (None, matrix.shape[1]):
            raise InputError(
                f"The basis returned shape {result.shape} for {len(x)} rows of x. "
                "It must return one row per observation and one column per weight."
            )
        return matrix

    def names(self, columns: Sequence[str]) -> list[str]:
        return [f"phi{j}" for j in range(self.size or 0)]

    @property
    def row_basis(self) -> Basis:
        return AS_GIVEN  # The callable may look at all of x at once.


@dataclass(frozen=True)
class Terms(Basis):
    """A ready-made Φ, which knows the `inputs` that each of its columns was made from."""

    inputs: tuple[frozenset[str], ...]

    def matrix(self, x: Array) -> Array:
        return x

    def names(self, columns: Sequence[str]) -> list[str]:
        return list(columns)


def as_basis(basis: BasisLike) -> Basis:
    """What users pass as a basis. None says that x is already Φ."""
    if basis is None:
        return AS_GIVEN
    if isinstance(basis, Basis):
        return basis
    if callable(basis) and not isinstance(basis, type):
        return Function(basis)
    raise InputError(
        f"basis must be a basis such as Polynomial(3), a function or None, not {basis!r}."
    )


def names_with_ones(names: list[str], intercept: bool) -> list[str]:
    return ["1", *names] if intercept else names


def _with_ones(matrix: Array, intercept: bool) -> Array:
    if not intercept:
        return matrix
    wider = np.empty((len(matrix), 1 + matrix.shape[1]), order="F")  # It is read by columns.
    wider[:, 0], wider[:, 1:] = 1, matrix
    return wider
