"""v ~ N(0, 2.5² I) for the standardised columns of Φ and y,    y | v ~ N(Φw, σ²I)

Φ is built from a centred x. If it has an `intercept`, that is its first column.
"""

from typing import Any

import numpy as np
import pymc as pm
from numpy.typing import NDArray

from bayescheck.models import integrated_noise
from bayescheck.models.noise import observe

PRIOR_SD = 2.5


def model(
    Phi: NDArray,
    y: NDArray,
    beta: Any = None,
    intercept: bool = True,
    noise_cov: NDArray | None = None,
) -> pm.Model:
    """σ is an unknown, unless `beta` or `noise_cov` gives the noise."""
    to_weights, offset = units(Phi, y, intercept)
    with pm.Model(model=None) as regression:
        v = pm.Normal("v", mu=0, sigma=PRIOR_SD, shape=Phi.shape[1])
        w = pm.Deterministic("w_centred", offset + to_weights @ v)
        if beta is not None or noise_cov is not None:
            observe(Phi @ w, y, beta, noise_cov)
            return regression
        eigenvalues = integrated_noise.compute_eigenvalues(PRIOR_SD * Phi @ to_weights)
        bounds = integrated_noise.choose_noise_bounds(Phi, y, offset[0])
        sigma = integrated_noise.add_noise_sd(eigenvalues, len(y), *bounds)
        pm.Normal("y", mu=Phi @ w, sigma=sigma, observed=y)
    return regression


def units(Phi: NDArray, y: NDArray, intercept: bool) -> tuple[NDArray, NDArray]:
    """The matrix and the offset that turn v into the weights of Φ's own columns."""
    (N, D), first = Phi.shape, int(intercept)
    # Without an intercept the curve is tied to the origin, so nothing is centred.
    means, y_mean = first * Phi.mean(axis=0)[first:], first * y.mean()
    columns = Phi[:, first:] - means
    scales = np.sqrt((columns**2).mean(axis=0))
    is_varying = scales > 1e-8  # A column that varies by rounding alone is not scaled.
    slopes = np.diag(1 / np.where(is_varying, scales, 1))
    if 2 * D <= N and is_varying.all():
        R = np.linalg.qr(columns / scales / np.sqrt(N), mode="r")
        if _compute_condition(R) < 1e12:
            slopes = slopes @ np.linalg.inv(R) * np.sign(R.diagonal())
    to_weights = np.eye(D)
    to_weights[first:, first:], to_weights[:first, first:] = slopes, -means @ slopes
    return np.sqrt(np.mean((y - y_mean) ** 2)) * to_weights, y_mean * np.eye(D)[0]


def _compute_condition(R: NDArray) -> float:
    """Return ‖R⁻¹‖, in the Frobenius norm, for columns of unit length."""
    return float(np.linalg.norm(1 / (np.linalg.svdvals(R) + 1e-100)))
