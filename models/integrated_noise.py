"""w ~ N(0, I/α),    p(ln σ) ∝ N − γ(σ) between two bounds,    y | w, σ ~ N(Φw, σ²I)

γ(σ) = Σⱼ λⱼ / (λⱼ + σ²) is the effective number of weights, for the eigenvalues λⱼ of ΦᵀΦ/α.
"""

from typing import Any

import numpy as np
import pymc as pm
from numpy.typing import NDArray


def model(Phi: NDArray, y: NDArray, alpha: float, bounds: tuple[float, float]) -> pm.Model:
    with pm.Model(model=None) as regression:
        w = pm.Normal("w", mu=0, tau=alpha, shape=Phi.shape[1])
        sigma = add_noise_sd(compute_eigenvalues(Phi / alpha**0.5), len(y), *bounds)
        pm.Normal("y", mu=Phi @ w, sigma=sigma, observed=y)
    return regression


def add_noise_sd(eigenvalues: Any, row_count: Any, lower: Any, upper: Any) -> Any:
    """Add σ to the open model. `lower` and `upper` bound ln σ; there are min(N, D) eigenvalues."""
    sigma = pm.Deterministic("sigma", pm.math.exp(pm.Uniform("log_sigma", lower, upper)))
    # The floor keeps the eigenvalues' round-off error out of the prior.
    eigenvalues = eigenvalues + (1e-6 * pm.math.exp(upper)) ** 2
    spare_rows = row_count - eigenvalues.shape[0]
    residual_dof = spare_rows + pm.math.sum(sigma**2 / (eigenvalues + sigma**2))
    ratios = (eigenvalues + pm.math.exp(2 * upper)) / (eigenvalues + pm.math.exp(2 * lower))
    mean_dof = spare_rows + pm.math.sum(pm.math.log(ratios)) / (2 * (upper - lower))
    pm.Potential("N − γ", pm.math.log(residual_dof / mean_dof))
    return sigma


def compute_eigenvalues(columns: NDArray) -> NDArray:
    """Return the min(N, D) largest eigenvalues of the columns' Gram matrix."""
    return np.linalg.svdvals(columns) ** 2


def choose_noise_bounds(Phi: NDArray, y: NDArray, center: float) -> tuple[float, float]:
    """Return wide bounds for ln σ. If the curve can fit exactly, σ stays above round-off error."""
    scale = np.sqrt(np.mean((y - center) ** 2))
    is_exact = len(y) <= Phi.shape[1]
    if not is_exact:
        residual_length = np.linalg.qr(np.column_stack([Phi, y - center]), mode="r")[-1, -1]
        is_exact = abs(residual_length) / np.sqrt(len(y)) < 2e-14 * np.abs(y).max()
    return float(np.log(scale * (1e-6 if is_exact else 1e-15))), float(np.log(scale * 100))
