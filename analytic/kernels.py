"""Kernels: each gives the prior covariance of a curve's values at two sets of inputs.

Sums and products of kernels are kernels. The formulas are those of section 4.2 of Rasmussen and
Williams, Gaussian Processes for Machine Learning (2006).
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from bayescheck.analytic.bases import BasisLike, as_basis
from bayescheck.analytic.numerics import triangular
from bayescheck.analytic.numerics.pairs import Pairs
from bayescheck.errors import InputError
from bayescheck.inputs import Array, as_columns, positive

type Gradient = tuple[Array, list[Array]]


@dataclass(frozen=True)
class Setting:
    """One number in a kernel.

    Attributes
    ----------
    role
        "variance", "length" (in the units of x), "shape" (without units) or "period".
    free
        Whether the evidence may change it.
    scales
        Multiplying all such settings by c multiplies the kernel by c.
    column
        The column of x that it belongs to, if not to all.
    """

    role: str
    value: float
    free: bool = True
    scales: bool = False
    column: int | None = None


class Kernel(ABC):
    """Call a kernel on x and x′ to get the matrix k(xᵢ, x′ⱼ). Combine kernels with + and *.

    For one of your own, write `matrix` and `diagonal`.
    """

    def __call__(self, x: ArrayLike, other: ArrayLike | None = None) -> Array:
        left = as_columns(x)
        return self.matrix(left, left if other is None else as_columns(other))

    def __add__(self, other: Kernel | float) -> Kernel:
        return Sum(self, _as_kernel(other))

    def __radd__(self, other: float) -> Kernel:
        return Sum(_as_kernel(other), self)

    def __mul__(self, other: Kernel | float) -> Kernel:
        return Product(self, _as_kernel(other))

    def __rmul__(self, other: float) -> Kernel:
        return Product(_as_kernel(other), self)

    @abstractmethod
    def matrix(self, x: Array, other: Array) -> Array:
        """A new array shaped (N, M), for checked inputs shaped (N, P) and (M, P)."""

    @abstractmethod
    def diagonal(self, x: Array) -> Array:
        """k(xᵢ, xᵢ)."""

    def terms(self) -> list[Kernel]:
        """The kernels that add up to this one."""
        return [self]

    def settings(self) -> list[Setting]:
        return []

    def with_values(self, values: Iterator[float]) -> Self:
        """The same kernel, with the next of these values for each of its `settings`."""
        return self

    def gradient(self, pairs: Pairs) -> Gradient:
        """k for each pair of inputs, and its derivative in the logarithm of each setting."""
        return pairs.packed(self.matrix(pairs.x, pairs.x)), []

    @property
    def scalable(self) -> bool:
        return any(each.scales for each in self.settings())


@dataclass(frozen=True, repr=False)
class Constant(Kernel):
    """k = variance: an unknown level, common to the whole curve."""

    variance: float = 1.0

    def __post_init__(self) -> None:
        positive(self.variance, "variance")

    def matrix(self, x: Array, other: Array) -> Array:
        return np.full((len(x), len(other)), float(self.variance))

    def diagonal(self, x: Array) -> Array:
        return np.full(len(x), float(self.variance))

    def settings(self) -> list[Setting]:
        return [Setting("variance", self.variance, scales=True)]

    def with_values(self, values: Iterator[float]) -> Self:
        return replace(self, variance=next(values))

    def gradient(self, pairs: Pairs) -> Gradient:
        k = np.full(pairs.count, float(self.variance))
        return k, [k]

    def __repr__(self) -> str:
        return f"Constant({self.variance:.6g})"


@dataclass(frozen=True)
class FeatureKernel(Kernel):
    """k(x, x′) = φ(x)ᵀφ(x′) / α: Bayesian linear regression, seen through its curves."""

    basis: BasisLike
    alpha: float

    def __post_init__(self) -> None:
        positive(self.alpha, "alpha")

    def features(self, x: Array) -> Array:
        return as_basis(self.basis).matrix(x)

    def matrix(self, x: Array, other: Array) -> Array:
        return self.features(x) @ self.features(other).T / self.alpha

    def diagonal(self, x: Array) -> Array:
        return triangular.row_squares(self.features(x)) / self.alpha

    def settings(self) -> list[Setting]:
        return [Setting("variance", 1 / self.alpha, scales=True)]

    def with_values(self, values: Iterator[float]) -> Self:
        return replace(self, alpha=1 / next(values))

    def gradient(self, pairs: Pairs) -> Gradient:
        k, _ = super().gradient(pairs)
        return k, [k]


@dataclass(frozen=True, repr=False)
class _Combined(Kernel):
    left: Kernel
    right: Kernel

    def with_values(self, values: Iterator[float]) -> Self:
        return type(self)(self.left.with_values(values), self.right.with_values(values))


class Sum(_Combined):
    """The kernel of the sum of two independent curves, such as a trend and a season."""

    def matrix(self, x: Array, other: Array) -> Array:
        return self.left.matrix(x, other) + self.right.matrix(x, other)

    def diagonal(self, x: Array) -> Array:
        return self.left.diagonal(x) + self.right.diagonal(x)

    def terms(self) -> list[Kernel]:
        return self.left.terms() + self.right.terms()

    def settings(self) -> list[Setting]:
        both = self.left.settings() + self.right.settings()
        return both if self.left.scalable and self.right.scalable else _not_scaling(both)

    def gradient(self, pairs: Pairs) -> Gradient:
        (a, a_slopes), (b, b_slopes) = self.left.gradient(pairs), self.right.gradient(pairs)
        return a + b, a_slopes + b_slopes

    def __repr__(self) -> str:
        return f"{self.left} + {self.right}"


class Product(_Combined):
    """Two points are alike only if both kernels say so: a season that slowly changes, say."""

    def matrix(self, x: Array, other: Array) -> Array:
        return self.left.matrix(x, other) * self.right.matrix(x, other)

    def diagonal(self, x: Array) -> Array:
        return self.left.diagonal(x) * self.right.diagonal(x)

    def settings(self) -> list[Setting]:
        left, right = self.left.settings(), self.right.settings()
        if self.left.scalable and self.right.scalable:  # Only the product of their sizes matters.
            first = next(j for j, each in enumerate(right) if each.scales)
            right[first] = replace(right[first], free=False)
            right = _not_scaling(right)
        return left + right

    def gradient(self, pairs: Pairs) -> Gradient:
        (a, a_slopes), (b, b_slopes) = self.left.gradient(pairs), self.right.gradient(pairs)
        return a * b, [slope * b for slope in a_slopes] + [a * slope for slope in b_slopes]

    def __repr__(self) -> str:
        factors = self.left, self.right
        return " * ".join(f"({each})" if isinstance(each, Sum) else f"{each}" for each in factors)


def _not_scaling(settings: list[Setting]) -> list[Setting]:
    return [replace(each, scales=False) for each in settings]


def _as_kernel(value: Any) -> Kernel:
    if isinstance(value, Real):
        return Constant(float(value))
    if not isinstance(value, Kernel):
        raise InputError(f"A kernel combines with a kernel or a number, not with {value!r}.")
    return value
