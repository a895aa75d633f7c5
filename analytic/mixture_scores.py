"""Leave-one-out and the Bayesian R², for the posterior with σ integrated out."""

import numpy as np

from bayescheck.analytic.gaussian import LOG_2PI
from bayescheck.analytic.integrated_noise import NoisePosterior, integrate_noise
from bayescheck.analytic.mixture import split_rows
from bayescheck.analytic.mixture_posterior import MixturePosterior
from bayescheck.analytic.numerics import triangular
from bayescheck.analytic.numerics.design import Design, blocks
from bayescheck.analytic.numerics.quadrature import integrate_density
from bayescheck.inputs import Array, Mask

_MIN_SPARE_ROWS = 30
_MAX_REFIT_OPERATIONS = 2e9
_MAX_SHIFT_IN_SDS, _MAX_LEVERAGE = 1.0, 1 - 1e-6
_R_SQUARED_DRAW_COUNT = 4000


def compute_loo_scores(data: Design, posterior: MixturePosterior) -> Array | None:
    """Return ln p(yᵢ | the other rows) for each row, or None if that takes too many refits.

    With few spare rows, and for any row whose removal moves σ far, it is ln p(y) − ln p(others).
    """
    N, D, joint = len(data.y), data.size, posterior.joint
    scores, needs_refit = np.empty(N), np.ones(N, bool)
    if N - D >= _MIN_SPARE_ROWS:
        for rows in split_rows(N, max(D, len(joint.noise.quadrature.nodes))):
            scores[rows], needs_refit[rows] = _reweight_nodes(data, posterior, rows)
    if needs_refit.sum() * D**2 * (N + 30 * D) > _MAX_REFIT_OPERATIONS:
        return None
    for row in np.flatnonzero(needs_refit).tolist():
        others = posterior.center_data(data.without(row)).reduced()
        noise = integrate_noise(others, N - 1, joint.prior, joint.noise.bounds).noise
        scores[row] = _integrate_with_prior(joint.noise, noise) - noise.quadrature.log_integral
    return scores


def _integrate_with_prior(noise: NoisePosterior, other: NoisePosterior) -> float:
    """Return ln p(y) under the prior on σ of `other`, which depends on its rows."""

    def evaluate_log_joint(t: Array) -> Array:
        return noise.compute_log_joint(t) - noise.compute_log_prior(t) + other.compute_log_prior(t)

    return integrate_density(evaluate_log_joint, noise.bounds, (2 * noise.N) ** -0.5).log_integral


@np.errstate(all="ignore")  # A row whose leverage rounds to one is refitted.
def _reweight_nodes(data: Design, posterior: MixturePosterior, rows: slice) -> tuple[Array, Mask]:
    """1/p(yᵢ | others) is the posterior mean of 1/p(yᵢ | others, σ): see `leave_one_out`."""
    quadrature = posterior.joint.noise.quadrature
    t, p = quadrature.nodes, quadrature.probabilities
    means, variances = posterior.compute_curve_components(data.rows[rows])
    slack = 1 - variances * np.exp(-2 * t)
    residuals = data.y[rows, None] - means
    surprise = residuals**2 * np.exp(-2 * t) / slack / 2 + t + (LOG_2PI - np.log(slack)) / 2
    largest = surprise.max(axis=1, keepdims=True)
    weights = p * np.exp(surprise - largest)
    total = weights.sum(axis=1)
    shift = np.abs(weights @ t / total - p @ t) / np.sqrt(p @ (t - p @ t) ** 2)
    is_reliable = (shift < _MAX_SHIFT_IN_SDS) & (slack.min(axis=1) > 1 - _MAX_LEVERAGE)
    return -largest[:, 0] - np.log(total), ~is_reliable


def compute_r_squared(data: Design, posterior: MixturePosterior) -> tuple[float, float, float]:
    """Return the median and the 95% interval of Var(Φw) / (Var(Φw) + σ²), over the fitted rows.

    This is the Bayesian R² of Gelman, Goodrich, Gabry and Vehtari (2019), from seeded exact draws.
    """
    N, basis = len(data.y), posterior.frame or data.features.row_basis
    draws = posterior.joint.sample(_R_SQUARED_DRAW_COUNT, 0)
    w, noise_variance = draws[:, :-1], np.exp(2 * draws[:, -1])
    column_sums = sum(basis.matrix(data.rows[part]).sum(axis=0) for part in blocks(N, data.size))
    squares = triangular.row_squares(w @ posterior.reduced[:, :-1].T) - (w @ column_sums) ** 2 / N
    explained = np.maximum(squares, 0) / max(N - 1, 1)
    median, low, high = np.quantile(explained / (explained + noise_variance), [0.5, 0.025, 0.975])
    return float(median), float(low), float(high)
