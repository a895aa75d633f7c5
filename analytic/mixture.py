"""Mixtures of Gaussians: the predictive distributions of models with uncertain hyperparameters."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count

import numpy as np

from bayescheck.analytic.gaussian import LOG_2PI, quantile
from bayescheck.analytic.prediction import Prediction
from bayescheck.inputs import Array

_BLOCK_ENTRIES = 50_000
_MAX_NEWTON_STEPS, _CDF_TOLERANCE = 20, 1e-10


@dataclass(frozen=True, eq=False)
class GaussianMixture:
    """M mixtures of G Gaussians each. `means` and `variances` are shaped (M, G)."""

    probabilities: Array
    means: Array
    variances: Array

    def compute_moments(self) -> tuple[Array, Array]:
        """Return the mean, and the variance by the law of total variance."""
        mean = self.means @ self.probabilities
        return mean, (self.variances + (self.means - mean[:, None]) ** 2) @ self.probabilities

    def compute_log_density(self, values: Array) -> Array:
        z = self._standardize_values(values)
        terms = -(z**2 + np.log(self.variances) + LOG_2PI) / 2
        largest = (terms + np.log(self.probabilities + 1e-300)).max(axis=1)
        return largest + np.log(np.exp(terms - largest[:, None]) @ self.probabilities)

    def compute_cdf(self, values: Array) -> Array:
        from scipy.special import ndtr

        return ndtr(self._standardize_values(values)) @ self.probabilities

    def compute_normal_scores(self, values: Array) -> Array:
        """Each tail is taken from its own side, so that neither rounds to a probability of one."""
        from scipy.special import ndtr, ndtri

        z = self._standardize_values(values)
        sign = np.where(z @ self.probabilities < 0, 1.0, -1.0)
        return sign * ndtri(ndtr(sign[:, None] * z) @ self.probabilities)

    def compute_interval(self, probability: float) -> tuple[Array, Array]:
        z, tail = quantile(probability), (1 - probability) / 2
        return self._solve_cdf(tail, -z), self._solve_cdf(1 - tail, z)

    @np.errstate(all="ignore")  # A component may have no variance.
    def _solve_cdf(self, probability: float, z: float) -> Array:
        """Newton's method, with bisection if a step leaves the bracket or convergence is slow."""
        quantiles = self.means + z * np.sqrt(self.variances)
        lower, upper = quantiles.min(axis=1), quantiles.max(axis=1)
        values = (quantiles @ self.probabilities).clip(lower, upper)
        for step in count():
            error = self.compute_cdf(values) - probability
            lower, upper = np.where(error < 0, values, lower), np.where(error > 0, values, upper)
            is_open = (np.abs(error) > _CDF_TOLERANCE) & (np.nextafter(lower, upper) < upper)
            if not is_open.any():
                break
            stepped = values - error / np.exp(self.compute_log_density(values))
            is_inside = (lower < stepped) & (stepped < upper) & (step < _MAX_NEWTON_STEPS)
            values = np.where(is_open, np.where(is_inside, stepped, (lower + upper) / 2), values)
        return values

    def _standardize_values(self, values: Array) -> Array:
        return (values[:, None] - self.means) / np.sqrt(self.variances)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class MixturePrediction(Prediction):
    """The base class holds its exact mean and variances.

    Attributes
    ----------
    compute_components
        Gives, for a slice of the M points, each component's mean and variance of the curve.
    component_noise : (G,) or (M, 1)
        The variance that a new observation adds.
    """

    probabilities: Array
    compute_components: Callable[[slice], tuple[Array, Array]]
    component_noise: Array

    def interval(self, probability: float = 0.95, *, curve: bool = False) -> tuple[Array, Array]:
        quantile(probability)  # It validates the probability, even if there are no points.
        ends = np.empty((2, len(self.mean)))
        for rows, mixture in self._iterate_blocks(curve):
            ends[:, rows] = mixture.compute_interval(probability)
        return ends[0], ends[1]

    def logpdf(self, y: Array) -> Array:
        return self._apply_to_mixtures(GaussianMixture.compute_log_density, y)

    def whiten(self, y: Array) -> Array:
        return self._apply_to_mixtures(GaussianMixture.compute_normal_scores, y)

    def _apply_to_mixtures(
        self, function: Callable[[GaussianMixture, Array], Array], y: Array
    ) -> Array:
        """`y` may be any array that broadcasts with the M points."""
        shape = np.broadcast_shapes(np.shape(y), self.mean.shape)
        values = np.broadcast_to(y, shape).reshape(-1, len(self.mean) or 1)
        results = np.empty(values.shape)
        for rows, mixture in self._iterate_blocks(curve=False):
            if len(self.mean) == 1:  # One mixture broadcasts over all the values.
                return function(mixture, values[:, 0]).reshape(shape)
            results[:, rows] = [function(mixture, each) for each in values[:, rows]]
        return results.reshape(shape)

    def _iterate_blocks(self, curve: bool) -> Iterator[tuple[slice, GaussianMixture]]:
        noise = np.broadcast_to(self.component_noise, (len(self.mean), len(self.probabilities)))
        for rows in split_rows(len(self.mean), len(self.probabilities)):
            means, variances = self.compute_components(rows)
            variances = variances if curve else variances + noise[rows]
            yield rows, GaussianMixture(self.probabilities, means, variances)


def split_rows(row_count: int, column_count: int) -> list[slice]:
    """Return slices of the rows that keep a block of this many columns small."""
    step = max(1, _BLOCK_ENTRIES // column_count)
    return [slice(start, start + step) for start in range(0, row_count, step)]
