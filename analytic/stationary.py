"""Kernels that depend on two inputs only through a distance r between them.

Each is variance · shape(r²), where r² adds up over the columns of x. `length_scale` ℓ is one
number, or one for each column. `fixed` names settings that `maximize_evidence` must leave alone.
"""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, fields, replace
from typing import Any, ClassVar, Self

import numpy as np

from bayescheck.analytic.kernels import Gradient, Kernel, Setting
from bayescheck.analytic.numerics.pairs import Pairs
from bayescheck.errors import InputError
from bayescheck.inputs import Array, positive


@dataclass(frozen=True, repr=False)
class Stationary(Kernel):
    length_scale: Any = 1.0
    variance: float = 1.0
    _: KW_ONLY
    fixed: str | tuple[str, ...] = ()

    roles: ClassVar[dict[str, str]] = {"length_scale": "length", "variance": "variance"}

    def __post_init__(self) -> None:
        if np.ndim(self.length_scale):
            object.__setattr__(self, "length_scale", tuple(np.ravel(self.length_scale).tolist()))
        fixed = (self.fixed,) if isinstance(self.fixed, str) else tuple(self.fixed)
        object.__setattr__(self, "fixed", fixed)
        if not set(fixed) <= set(self.roles):
            raise InputError(f"fixed may name {', '.join(self.roles)}, not {fixed}.")
        for name in self.roles:
            value = getattr(self, name)
            for each in value if name == "length_scale" and isinstance(value, tuple) else [value]:
                positive(each, name)

    @abstractmethod
    def shape(self, r2: Array) -> Array:
        """k / variance."""

    @abstractmethod
    def decay(self, r2: Array, k: Array) -> Array:
        """−2 ∂k/∂r². Times a column's part of r², it is ∂k/∂ ln ℓ."""

    def squared_distances(self, x: Array, other: Array) -> Array:
        """r² = Σ (x − x′)² / ℓ², from differences, which keep the digits of timestamps."""
        from scipy.spatial.distance import cdist

        return cdist(x, other, "sqeuclidean", w=self.lengths(x) ** -2)

    def matrix(self, x: Array, other: Array) -> Array:
        k = self.shape(self.squared_distances(x, other))
        k *= self.variance
        return k

    def diagonal(self, x: Array) -> Array:
        return np.full(len(x), float(self.variance))

    def gradient(self, pairs: Pairs) -> Gradient:
        squares = pairs.squares if np.ndim(self.length_scale) else pairs.total_squares
        return self._from_parts(squares / np.square(self.length_scale).reshape(-1, 1))

    def _from_parts(self, parts: Array) -> Gradient:
        """`parts` add up to r², with a row for each length scale."""
        r2 = parts[0] if len(parts) == 1 else parts.sum(axis=0)
        k = self.variance * self.shape(r2)
        parts *= self.decay(r2, k)
        return k, [*parts, k]

    def lengths(self, x: Array) -> Array:
        if np.ndim(self.length_scale) and len(self.length_scale) != x.shape[1]:
            raise InputError(
                f"x has {x.shape[1]} columns, but {len(self.length_scale)} length scales."
            )
        return np.full(x.shape[1], self.length_scale, dtype=float)

    def settings(self) -> list[Setting]:
        found = []
        for name, role in self.roles.items():
            value, free = getattr(self, name), name not in self.fixed
            if isinstance(value, tuple):
                found += [Setting(role, each, free, column=j) for j, each in enumerate(value)]
            else:
                found.append(Setting(role, value, free, scales=free and role == "variance"))
        return found

    def with_values(self, values: Iterator[float]) -> Self:
        def like(old: Any) -> Any:
            return tuple(next(values) for _ in old) if isinstance(old, tuple) else next(values)

        return replace(self, **{name: like(getattr(self, name)) for name in self.roles})

    def __repr__(self) -> str:
        def shown(value: Any) -> str:
            many = isinstance(value, tuple)
            return f"[{', '.join(map(shown, value))}]" if many else f"{value:.6g}"

        names = [each.name for each in fields(self) if each.name != "fixed"]
        parts = [f"{name}={shown(getattr(self, name))}" for name in names]
        parts += [f"fixed={list(self.fixed)}"] if self.fixed else []
        return f"{type(self).__name__}({', '.join(parts)})"


class RBF(Stationary):
    """k = variance · exp(−r²/2), with r = ‖x − x′‖ / length_scale.

    Examples
    --------
    >>> RBF(length_scale=2)([0], [0, 2]).round(3).tolist()
    [[1.0, 0.607]]
    """

    def shape(self, r2: Array) -> Array:
        exponent = -0.5 * r2
        # Below this the result is as good as zero, and tiny numbers slow the processor down.
        return np.exp(np.maximum(exponent, -200, out=exponent), out=exponent)

    def decay(self, r2: Array, k: Array) -> Array:
        return k


@dataclass(frozen=True, repr=False)
class Matern(Stationary):
    """k = variance · p(d) exp(−d), with d = √(2ν) r.

    p is 1, 1 + d or 1 + d + d²/3 for `nu` = 0.5, 1.5 or 2.5: the larger, the smoother.

    Examples
    --------
    >>> Matern(length_scale=2, nu=0.5)([0], [0, 2]).round(3).tolist()
    [[1.0, 0.368]]
    """

    nu: float = 2.5

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.nu not in (0.5, 1.5, 2.5):
            raise InputError(f"nu must be 0.5, 1.5 or 2.5, not {self.nu}.")

    def shape(self, r2: Array) -> Array:
        d = np.sqrt(2 * self.nu * r2)
        return self._p(d) * np.exp(-np.minimum(d, 200))

    def decay(self, r2: Array, k: Array) -> Array:
        """2ν k (p − p′) / pd."""
        d = np.sqrt(2 * self.nu * r2)
        if self.nu == 0.5:
            return k / np.where(d > 0, d, np.inf)
        return 2 * self.nu * k * (1 if self.nu == 1.5 else (1 + d) / 3) / self._p(d)

    def _p(self, d: Array) -> Array | float:
        return 1 if self.nu == 0.5 else 1 + d if self.nu == 1.5 else 1 + d * (1 + d / 3)


@dataclass(frozen=True, repr=False)
class Periodic(RBF):
    """k = variance · exp(−2 sin²(π(x − x′) / period) / length_scale²).

    It is the RBF kernel of inputs wound round a circle, so its length scale has no units: near 1
    the season is a plain wave, and below that it gains detail.

    Examples
    --------
    >>> Periodic(period=7)([0], [7, 14]).round(3).tolist()
    [[1.0, 1.0]]
    """

    period: float = 1.0

    roles: ClassVar[dict[str, str]] = RBF.roles | {"length_scale": "shape", "period": "period"}

    def squared_distances(self, x: Array, other: Array) -> Array:
        r2 = np.zeros((len(x), len(other)))
        for a, b, length in zip(x.T, other.T, self.lengths(x), strict=True):
            r2 += (2 * np.sin(np.pi * np.subtract.outer(a, b) / self.period) / length) ** 2
        return r2

    def gradient(self, pairs: Pairs) -> Gradient:
        angles, weights = np.pi / self.period * pairs.steps, 4 / self.lengths(pairs.x)[:, None] ** 2
        sines, cosines = pairs.sines_and_cosines(np.pi / self.period)
        parts = weights * sines**2
        one_length = not np.ndim(self.length_scale)
        k, slopes = self._from_parts(parts.sum(axis=0, keepdims=True) if one_length else parts)
        return k, [*slopes, k * (weights * angles * sines * cosines).sum(axis=0)]
