"""Adaptive importance sampling in a few dimensions, with seeded and stratified draws."""

from collections.abc import Callable, Sequence

import numpy as np

from bayescheck.analytic.gaussian import Gaussian
from bayescheck.analytic.numerics.quadrature import normalize_log_weights
from bayescheck.inputs import Array

_INFLATION = 1.5  # Of an adapted proposal's covariance, to keep its tails heavy enough.
_PRIOR_DRAW_COUNT = 3  # The first proposal's weight in an adapted one, in effective draws.


def sample_by_importance(
    evaluate_log_density: Callable[[Array], Array],
    proposals: Sequence[Gaussian],
    draw_count: int,
    adaptation_count: int,
) -> Array:
    """Return the probability of each point that `evaluate_log_density` was given, in order.

    Each proposal gives `draw_count` points, and so does each of `adaptation_count` more, fitted to
    the weighted points so far. Every point is weighed against the mixture of all the proposals
    (Cornuet, Marin, Mira and Robert, 2012). The result is all zeros if no point is possible.
    """
    rng, proposals = np.random.default_rng(0), list(proposals)
    points = np.vstack([_draw_stratified(each, draw_count, rng) for each in proposals])
    log_density = evaluate_log_density(points)
    if not np.isfinite(log_density).any():
        return np.zeros(len(points))
    for _ in range(adaptation_count):
        p = _compute_probabilities(points, log_density, proposals)
        mean, effective_count = p @ points, 1 / (p @ p)
        scatter = effective_count * (p * (points - mean).T) @ (points - mean)
        cov = (scatter + _PRIOR_DRAW_COUNT * proposals[0].cov) / (
            effective_count + _PRIOR_DRAW_COUNT
        )
        proposals.append(Gaussian.from_cov(mean, _INFLATION * cov))
        new_points = _draw_stratified(proposals[-1], draw_count, rng)
        points = np.vstack([points, new_points])
        log_density = np.append(log_density, evaluate_log_density(new_points))
    return _compute_probabilities(points, log_density, proposals)


def resample_probabilities(probabilities: Array, count: int) -> Array:
    """Resample systematically: to multiples of 1/`count`, so at most that many are not 0."""
    return np.diff(np.round(count * np.cumsum(probabilities)), prepend=0) / count


def _draw_stratified(proposal: Gaussian, count: int, rng: np.random.Generator) -> Array:
    """A Latin hypercube: along each axis, one point in each of `count` equal strata."""
    from scipy.special import ndtri

    levels = np.tile(ndtri((np.arange(count) + 0.5) / count), (len(proposal.mean), 1))
    return proposal.mean + rng.permuted(levels, axis=1).T @ proposal.root.T


def _compute_probabilities(points: Array, log_density: Array, proposals: list[Gaussian]) -> Array:
    log_weights = log_density - np.logaddexp.reduce([each.logpdf(points) for each in proposals])
    return normalize_log_weights(log_weights)[1]
