"""Gaussian process regression.

    f ~ GP(μ, k),    y | f ~ N(f(x), I/β)

Let C = K + I/β be the covariance of y, and k the covariances of f at a new input with f at the
old ones. There f has the mean μ + kᵀC⁻¹(y − μ) and the variance k(x, x) − kᵀC⁻¹k. With C = RᵀR
and v = R⁻ᵀk, these are μ + vᵀR⁻ᵀ(y − μ) and k(x, x) − vᵀv: algorithm 2.1 of Rasmussen and
Williams, Gaussian Processes for Machine Learning (2006).
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bayescheck import text
from bayescheck.analytic.gaussian import LOG_2PI
from bayescheck.analytic.kernels import Kernel
from bayescheck.analytic.numerics import triangular
from bayescheck.analytic.numerics.design import Design, design, with_noise
from bayescheck.analytic.numerics.kernel_factor import factor_with_noise
from bayescheck.analytic.numerics.squares import shared_by_outputs
from bayescheck.analytic.prediction import Prediction, new_noise
from bayescheck.errors import InputError
from bayescheck.inputs import Array, number, sum_of_squares, whole

MAX_ROWS = 10_000
_BLOCK = 1_000  # New points predicted at a time.


def gaussian_process(
    x: Any, y: ArrayLike, kernel: Kernel, *, beta: ArrayLike, mean: float = 0.0
) -> GaussianProcess:
    """Condition a GP with a constant `mean` on y = f(x) + noise.

    The noise's precision β is one number, or one for each row. `maximize_evidence` chooses the
    kernel's settings, β and the mean.

    Examples
    --------
    >>> from bayescheck import RBF
    >>> at_zero = gaussian_process([0], [2], RBF(1), beta=1).predict([0])
    >>> at_zero.mean.round(3).tolist(), at_zero.var.round(3).tolist()
    ([1.0], [1.5])
    """
    data, level = with_noise(read_for(kernel, x, y), x, y, beta, None)
    return conditioned(data, kernel, level, number(mean, "mean"))


def read_for(kernel: Kernel, x: Any, y: Any) -> Design:
    if not isinstance(kernel, Kernel):
        raise InputError(f"kernel must be a kernel such as RBF(1, 1), not {kernel!r}.")
    if isinstance(x, str):
        raise InputError("A Gaussian process takes x and y, not a formula.")
    return design(x, y, None, keep=True)


def conditioned(data: Design, kernel: Kernel, beta: float, mean: float) -> GaussianProcess:
    N, outputs = data.targets.shape
    whole(N, "The number of rows of a Gaussian process", 1, MAX_ROWS)
    noise = (data.noise.variances if data.noise else 1) / beta
    R = factor_with_noise(kernel.matrix(data.x, data.x), noise)
    z = triangular.solve(R, data.y - mean, transposed=True)
    log_evidence = -sum_of_squares(z) / 2 - outputs * (triangular.log_det(R) + N / 2 * LOG_2PI)
    return GaussianProcess(kernel, beta, mean, log_evidence, data, R, z)


@dataclass(frozen=True, eq=False, repr=False)
class GaussianProcess:
    """A GP given data, held as the `factor` R and the `whitened` data R⁻ᵀ(y − μ).

    If the noise is uneven, 1/β is its mean variance.
    """

    kernel: Kernel
    beta: float
    prior_mean: float
    log_evidence: float
    data: Design
    factor: Array
    whitened: Array
    notes: tuple[str, ...] = ()

    @property
    def x(self) -> Array:
        return self.data.x

    def predict(self, x_new: Any, *, beta: ArrayLike | None = None) -> Prediction:
        """The curve and new observations, whose `beta` is the fit's unless it is given."""
        x = self.data.features.inputs(x_new)
        mean, variance = np.empty((len(x), *self.whitened.shape[1:])), np.empty(len(x))
        for start in range(0, len(x), _BLOCK):
            part = slice(start, start + _BLOCK)
            v = self._v(x[part])
            mean[part] = self.prior_mean + v @ self.whitened
            variance[part] = self.kernel.diagonal(x[part]) - triangular.row_squares(v)
        variance = shared_by_outputs(np.maximum(variance, 0), mean)
        noise = new_noise(self.beta, self.data.noise, x_new, beta, mean)
        outside = self.data.input_range.find_outside(x)
        return Prediction(mean, variance, **noise, is_extrapolated=outside)

    def curve(self, x_new: Any) -> tuple[Array, Array]:
        """The mean and the covariance of the curve's values at these inputs."""
        x = self.data.features.inputs(x_new)
        whole(len(x), "The number of points", 1, MAX_ROWS)
        v = self._v(x)
        return self.prior_mean + v @ self.whitened, self.kernel.matrix(x, x) - v @ v.T

    def terms(self, x_new: Any) -> list[Array]:
        """The mean of each curve in a sum of kernels. With μ they add up to the whole mean."""
        x, a = self.data.features.inputs(x_new), triangular.solve(self.factor, self.whitened)
        return [term.matrix(x, self.x) @ a for term in self.kernel.terms()]

    def _v(self, x: Array) -> Array:
        """One row vᵀ for each new input."""
        return triangular.solve(self.factor, self.kernel.matrix(x, self.x).T, transposed=True).T

    @text.for_any_output
    def __repr__(self) -> str:
        mean = f"mean {self.prior_mean:.6g}, " if self.prior_mean else ""
        noise = "the noise given for each row" if self.data.noise else f"β = {self.beta:.6g}"
        head = (
            f"Gaussian process from {len(self.x):,} rows, {self.kernel}, {mean}{noise}, "
            f"log evidence {self.log_evidence:.6g}"
        )
        return "\n".join([head, *self.data.features.notes, *self.notes])
