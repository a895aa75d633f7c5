"""Linear regression with the noise sd σ integrated out, under a prior that does not scale with σ.

    w ~ N(m₀, L₀L₀ᵀ),    p(ln σ) ∝ N − γ(σ),    y | w, σ ~ N(Φw, σ²I)

Take the singular value decomposition ΦL₀ = U diag(s) Vᵀ, and write w = m₀ + L₀Vu. Let
c = Uᵀ(y − Φm₀), and let r be the squared length of the part of y − Φm₀ that U does not span. Then

    uⱼ | σ, y ~ N(sⱼcⱼ / (sⱼ² + σ²), σ² / (sⱼ² + σ²)),
    −2 ln p(y | σ) = Σⱼ [ln(sⱼ² + σ²) + cⱼ² / (sⱼ² + σ²)] + (N − D) ln σ² + r/σ² + N ln 2π.

These are Bishop (2006), 3.49 to 3.51 and 3.86, along the principal axes. The posterior of w is
the mixture of these Gaussians over p(σ | y), which takes a quadrature in one dimension.

γ(σ) = Σⱼ sⱼ² / (sⱼ² + σ²) is the effective number of weights (Bishop 3.91). Wherever the data
determine every weight it is D, and the prior is the usual p(σ) ∝ 1/σ. With hardly more rows than
weights that prior alone gives intervals that are too narrow, and with no more it is improper.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayescheck.analytic.gaussian import LOG_2PI, Gaussian
from bayescheck.analytic.numerics import triangular
from bayescheck.analytic.numerics.quadrature import Quadrature, integrate_density
from bayescheck.inputs import Array

# Relative to the upper bound of σ. It keeps round-off error in s out of the prior on σ.
LEAST_SINGULAR_VALUE = 1e-6


@dataclass(frozen=True, eq=False)
class NoisePosterior:
    """p(ln σ | y), and p(u | σ, y). `bounds` are those of the prior on ln σ.

    With N < D, only the first N entries of `s` and `c` are not zero.
    """

    s: Array
    c: Array
    r: float
    N: int
    bounds: tuple[float, float]

    def compute_log_prior(self, log_sigma: Array) -> Array:
        """Return ln p(ln σ), for ln σ within its bounds."""
        (low, high), spare_rows = np.exp(self.bounds), max(self.N - len(self.s), 0)
        s = np.hypot(self.s[: self.N], LEAST_SINGULAR_VALUE * high)
        variance = np.exp(2 * log_sigma)[..., None]
        residual_dof = spare_rows + (variance / (s**2 + variance)).sum(axis=-1)
        integral = (
            spare_rows * math.log(high / low) + np.log(np.hypot(s, high) / np.hypot(s, low)).sum()
        )
        return np.log(residual_dof / integral)

    def compute_log_joint(self, log_sigma: Array) -> Array:
        """Return ln p(y | σ) + ln p(ln σ)."""
        s, c, r, N = self.s[: self.N], self.c[: self.N], self.r, self.N
        variance = np.exp(2 * log_sigma)
        total = s**2 + variance[..., None]
        deviance = (np.log(total) + c**2 / total).sum(axis=-1)
        deviance += (N - len(s)) * 2 * log_sigma + r / variance + N * LOG_2PI
        return self.compute_log_prior(log_sigma) - deviance / 2

    def compute_conditional(self, log_sigma: Array) -> tuple[Array, Array]:
        """Return the means and the sds of u given each σ, both shaped (..., D)."""
        sigma = np.exp(log_sigma)[..., None]
        total = self.s**2 + sigma**2
        return self.s * self.c / total, sigma / np.sqrt(total)

    @cached_property
    def quadrature(self) -> Quadrature:
        # N rows cannot determine ln σ to better than 1/√(2N).
        return integrate_density(self.compute_log_joint, self.bounds, (2 * self.N) ** -0.5)


@dataclass(frozen=True, eq=False)
class JointPosterior:
    """p(w, ln σ | y). A point is the D weights, followed by ln σ."""

    prior: Gaussian
    V: Array
    noise: NoisePosterior

    @cached_property
    def axes(self) -> Array:
        """L₀V."""
        return self.prior.root @ self.V

    @property
    def log_evidence(self) -> float:
        return self.noise.quadrature.log_integral

    def logpdf(self, points: Array) -> Array:
        (lower, upper), log_sigma = self.noise.bounds, points[..., -1]
        z, sds = self._standardize_weights(points)
        log_density = self.noise.compute_log_joint(log_sigma) - self.log_evidence
        log_density += triangular.log_det(self.prior.factor)
        log_density -= (np.log(sds) + (z**2 + LOG_2PI) / 2).sum(axis=-1)
        return np.where((lower <= log_sigma) & (log_sigma <= upper), log_density, -np.inf)

    def sample(self, count: int, seed: int | np.random.Generator | None = None) -> Array:
        rng = np.random.default_rng(seed)
        log_sigma = self.noise.quadrature.compute_quantiles(rng.random(count))
        u = rng.normal(*self.noise.compute_conditional(log_sigma))
        return np.column_stack([self.prior.mean + u @ self.axes.T, log_sigma])

    def whiten(self, points: Array) -> Array:
        """Return values that are N(0, I) if the points come from this distribution."""
        from scipy.special import ndtri

        cdf = self.noise.quadrature.compute_cdf(points[..., -1:]).clip(1e-15, 1 - 1e-15)
        return np.concatenate([self._standardize_weights(points)[0], ndtri(cdf)], axis=-1)

    def _standardize_weights(self, points: Array) -> tuple[Array, Array]:
        means, sds = self.noise.compute_conditional(points[..., -1])
        return (self.prior.whiten(points[..., :-1]) @ self.V - means) / sds, sds


def integrate_noise(
    reduced: Array, N: int, prior: Gaussian, bounds: tuple[float, float]
) -> JointPosterior:
    """Return the posterior, given the triangular factor `reduced` of [Φ y] on N rows."""
    D = len(prior.mean)
    R, y = reduced[:D, :D], reduced[:D, D]
    U, s, V = triangular.singular(triangular.solve(prior.factor, R.T, transposed=True).T)
    c = U.T @ (y - R @ prior.mean)
    r = float(reduced[D, D] ** 2 + c[N:] @ c[N:])
    s[N:] = c[N:] = 0
    return JointPosterior(prior, V, NoisePosterior(s, c, r, N, bounds))
