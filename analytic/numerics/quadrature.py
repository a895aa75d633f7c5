"""Quadrature of a density in one dimension, whose position and width are not known in advance."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np

from bayescheck.inputs import Array

_NEGLIGIBLE_LOG_DENSITY = 35.0  # Below the maximum.
_SCAN_POINT_COUNT, _CDF_POINT_COUNT = 200, 4097
_PANEL_NODE_COUNT, _PANEL_WIDTH_IN_SDS, _MAX_PANEL_COUNT = 48, 18, 16
# A density this narrow is so close to Gaussian that a few Gauss-Hermite nodes integrate it.
_HERMITE_NODE_COUNT_BY_MAX_SD = {0.0025: 3, 0.02: 7}


@dataclass(frozen=True, eq=False)
class Quadrature:
    """A density on [`lower`, `upper`], held as `nodes` whose `probabilities` sum to one.

    `log_integral` normalises `evaluate_log_density`.
    """

    evaluate_log_density: Callable[[Array], Array]
    lower: float
    upper: float
    log_integral: float
    nodes: Array
    probabilities: Array

    def compute_cdf(self, values: Array) -> Array:
        return np.interp(values, *self._cdf_table)

    def compute_quantiles(self, probabilities: Array) -> Array:
        return np.interp(probabilities, *self._cdf_table[::-1])

    @cached_property
    def _cdf_table(self) -> tuple[Array, Array]:
        grid = np.linspace(self.lower, self.upper, _CDF_POINT_COUNT)
        density = np.exp(self.evaluate_log_density(grid) - self.log_integral)
        cumulative = np.append(0, np.cumsum(density[1:] + density[:-1]))
        return grid, cumulative / cumulative[-1]


def integrate_density(
    evaluate_log_density: Callable[[Array], Array], bounds: tuple[float, float], minimum_sd: float
) -> Quadrature:
    """Integrate between `bounds`. No peak of the density may be narrower than `minimum_sd`."""
    lower, upper = _find_effective_support(evaluate_log_density, *bounds)
    panel_count = math.ceil((upper - lower) / minimum_sd / _PANEL_WIDTH_IN_SDS)
    nodes, weights = map_legendre_rule(lower, upper, min(panel_count, _MAX_PANEL_COUNT))
    log_integral, probabilities = normalize_log_weights(
        evaluate_log_density(nodes) + np.log(weights)
    )

    mean = probabilities @ nodes
    sd = math.sqrt(probabilities @ (nodes - mean) ** 2)
    counts = [count for limit, count in _HERMITE_NODE_COUNT_BY_MAX_SD.items() if sd < limit]
    if counts and bounds[0] < lower and upper < bounds[1]:
        z, weights = np.polynomial.hermite_e.hermegauss(min(counts))
        nodes = mean + sd * z
        probabilities = normalize_log_weights(
            evaluate_log_density(nodes) + z**2 / 2 + np.log(weights)
        )[1]
    return Quadrature(evaluate_log_density, lower, upper, log_integral, nodes, probabilities)


def map_legendre_rule(lower: Any, upper: Any, panel_count: int) -> tuple[Array, Array]:
    """Return the nodes and weights of a composite Gauss-Legendre rule, along the last axis.

    The ends are numbers, or arrays shaped (..., 1).
    """
    (nodes, weights), width = _get_legendre_rule(), (upper - lower) / panel_count
    offsets = (np.arange(panel_count)[:, None] + (1 + nodes) / 2).ravel()
    return lower + width * offsets, width / 2 * np.tile(weights, panel_count)


def _find_effective_support(
    evaluate_log_density: Callable[[Array], Array], lower: float, upper: float
) -> tuple[float, float]:
    """Shrink the interval to where the density is not negligible, until it stops shrinking."""
    while True:
        grid = np.linspace(lower, upper, _SCAN_POINT_COUNT)
        log_density = evaluate_log_density(grid)
        kept = np.flatnonzero(log_density > log_density.max() - _NEGLIGIBLE_LOG_DENSITY)
        lower, upper = grid[max(kept[0] - 1, 0)], grid[min(kept[-1] + 1, len(grid) - 1)]
        if kept[-1] - kept[0] > len(grid) // 4:
            return float(lower), float(upper)


def normalize_log_weights(log_weights: Array) -> tuple[float, Array]:
    """Return the log of the weights' sum, and the weights divided by that sum."""
    weights = np.exp(log_weights - log_weights.max())
    return float(log_weights.max() + np.log(weights.sum())), weights / weights.sum()


@cache
def _get_legendre_rule() -> tuple[Array, Array]:
    return np.polynomial.legendre.leggauss(_PANEL_NODE_COUNT)
