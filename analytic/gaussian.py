"""The one Gaussian type, for priors, posteriors and claims."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bayescheck import text
from bayescheck.analytic.numerics import triangular
from bayescheck.analytic.numerics.frames import Frame
from bayescheck.errors import InputError
from bayescheck.inputs import Array, finite

LOG_2PI = math.log(2 * math.pi)

type GaussianLike = Gaussian | tuple[ArrayLike, ArrayLike]


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Gaussian:
    """N(m, S), held as the mean m and an upper triangular `factor` R with S⁻¹ = RᵀR.

    If it was found in a centred `frame`, `in_frame` is the same Gaussian there, with more digits.
    """

    mean: Array
    factor: Array
    frame: Frame | None = None
    in_frame: Gaussian | None = None

    @staticmethod
    def from_frame(frame: Frame | None, inner: Gaussian) -> Gaussian:
        """The distribution of w = Tv, for the weights v of a frame."""
        if frame is None:
            return inner
        factor = triangular.of(inner.factor @ frame.from_raw())
        return Gaussian(
            mean=frame.to_raw() @ inner.mean, factor=factor, frame=frame, in_frame=inner
        )

    @staticmethod
    def from_cov(mean: ArrayLike, cov: ArrayLike) -> Gaussian:
        """N(mean, cov), for a mean shaped (D,) and a covariance shaped (D, D)."""
        centre, matrix = finite(mean, "mean"), np.atleast_2d(finite(cov, "cov"))
        size = centre.size
        if not size or max(centre.shape, default=1) != size or matrix.shape != (size, size):
            raise InputError(
                f"mean and cov must be shaped (D,) and (D, D), not {centre.shape} and "
                f"{matrix.shape}."
            )
        # Reversing the order turns Cholesky's lower root into an upper one.
        root = triangular.cholesky(matrix[::-1, ::-1], "cov").T[::-1, ::-1]
        return Gaussian(mean=centre.flatten(), factor=triangular.invert(root))

    @staticmethod
    def isotropic(size: int, precision: Array | float) -> Gaussian:
        """N(0, I / precision). The precision may be one for each weight, and 0 is flat."""
        return Gaussian(mean=np.zeros(size), factor=np.sqrt(precision) * np.eye(size))

    @cached_property
    def root(self) -> Array:
        """L with S = LLᵀ."""
        if self.frame and self.in_frame:
            return self.frame.to_raw() @ self.in_frame.root
        return triangular.invert(self.factor)

    @property
    def cov(self) -> Array:
        """S, for display. When the weights are strongly correlated, φᵀSφ from it is wrong."""
        return self.root @ self.root.T

    @property
    def sd(self) -> Array:
        return np.sqrt(triangular.row_squares(self.root))

    def interval(self, probability: float = 0.95) -> tuple[Array, Array]:
        """The central interval of each weight."""
        reach = quantile(probability) * self.sd
        return (self.mean.T - reach).T, (self.mean.T + reach).T

    def scaled(self, ratio: float) -> Gaussian:
        """N(m, ratio · S)."""
        inner = self.in_frame or self
        wider = Gaussian(mean=inner.mean, factor=inner.factor / math.sqrt(ratio))
        return Gaussian.from_frame(self.frame, wider)

    def whiten(self, points: Array) -> Array:
        """R(w − m), which is N(0, I) if the points, shaped (..., D), come from this Gaussian."""
        return (points - self._single_mean()) @ self.factor.T

    def logpdf(self, points: Array) -> Array:
        squared = triangular.row_squares(self.whiten(points))
        return triangular.log_det(self.factor) - 0.5 * (squared + len(self.mean) * LOG_2PI)

    def sample(self, count: int, seed: int | np.random.Generator | None = None) -> Array:
        """Independent draws, shaped (count, D)."""
        noise = np.random.default_rng(seed).standard_normal((count, len(self.mean)))
        return self._single_mean() + noise @ self.root.T

    def _single_mean(self) -> Array:
        if self.mean.ndim > 1:
            raise InputError("Draws and densities need one output: fit one column of y at a time.")
        return self.mean

    def _table(self, names: list[str], more: dict[str, list[str]] | None = None) -> str:
        return text.table(self._build_table_columns(names, more or {}))

    def _build_table_columns(self, names: list[str], more: dict[str, list[str]]) -> dict[str, Any]:
        columns = {"weight": names} | text.per_output("mean", self.mean)
        return columns | {"sd": text.numbers(self.sd, 4)} | more

    @text.for_any_output
    def __repr__(self) -> str:
        return f"Gaussian\n{self._table([str(j) for j in range(len(self.mean))])}"


def quantile(probability: float, dof: float = math.inf) -> float:
    """Half the width of the central interval of a standard Gaussian, or Student-t."""
    from scipy.special import stdtrit

    if not 0 < probability < 1:
        raise InputError(f"probability must lie between 0 and 1, not {probability}.")
    return float(stdtrit(dof, (1 + probability) / 2))


def as_gaussian(value: GaussianLike, size: int, name: str) -> Gaussian:
    """Accept a Gaussian or a pair (mean, cov) over `size` weights."""
    if isinstance(value, tuple | list) and len(value) == 2:
        value = Gaussian.from_cov(*value)
    if not isinstance(value, Gaussian):
        raise InputError(f"{name} must be a Gaussian or a pair (mean, cov).")
    if len(value.mean) != size:
        raise InputError(f"{name} is over {len(value.mean)} weights, but the model has {size}.")
    return value
