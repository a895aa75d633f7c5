"""The claims of a posterior with σ integrated out: its density, summaries and predictions.

The summaries are recomputed from the density that has passed the density test, by a quadrature
over ln σ that shares nothing with the closed form's.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from scipy import integrate, special

from bayescheck.analytic.integrated_noise import JointPosterior
from bayescheck.analytic.mixture_posterior import MixturePosterior
from bayescheck.analytic.prediction import Prediction
from bayescheck.engine.claim import Claim
from bayescheck.engine.findings import Finding
from bayescheck.engine.views import View
from bayescheck.inputs import EPS, Array
from bayescheck.regression.closed_form import ClosedForm
from bayescheck.regression.implied import Readout
from bayescheck.regression.reported import Comparison, Predictions, exact_finding
from bayescheck.sampling.target import Target

_GRID_SIZE, _SCAN_COUNT = 801, 3
_PLOT_DRAW_COUNT, _TEST_DRAW_COUNT = 50_000, 10_000


@dataclass(eq=False, kw_only=True)
class MixtureClosedForm(ClosedForm):
    """`distribution` is a JointPosterior over the model's unknowns, and `posterior` is shown."""

    posterior: MixturePosterior

    def view(self, samples: Array | None) -> View:
        posterior, quadrature = self.posterior, self.posterior.joint.noise.quadrature
        sigma, p = np.exp(quadrature.nodes), quadrature.probabilities

        def draw_in_user_units() -> Array:
            points = posterior.joint.sample(_PLOT_DRAW_COUNT, 0)
            return np.column_stack([posterior.to_weights(points[:, :-1]), np.exp(points[:, -1])])

        return View(
            labels=[*self.labels, "σ"],
            whose=self.whose,
            weights=len(self.labels),
            samples=samples,
            own_draws=draw_in_user_units,
            moments=lambda: (
                np.append(posterior.mean, p @ sigma),
                np.append(posterior.sd, math.sqrt(p @ (sigma - p @ sigma) ** 2)),
            ),
        )


@dataclass(frozen=True, eq=False)
class MixtureReference:
    """The mixture that the tested density `joint` implies, on a grid of ln σ."""

    joint: JointPosterior

    @cached_property
    def grid(self) -> Array:
        grid = np.linspace(*self.joint.noise.bounds, _GRID_SIZE)
        for _ in range(_SCAN_COUNT):
            log_density = self._compute_log_marginal(grid)
            first, last = np.flatnonzero(log_density > log_density.max() - 45)[[0, -1]]
            grid = np.linspace(
                grid[max(first - 1, 0)], grid[min(last + 1, len(grid) - 1)], len(grid)
            )
        return grid

    @cached_property
    def density(self) -> Array:
        return np.exp(self._compute_log_marginal(self.grid))

    def compute_expectation(self, values: Array) -> Array:
        """Return the posterior mean of `values`, whose first axis is the grid's."""
        return integrate.simpson((values.T * self.density).T, x=self.grid, axis=0)

    def compute_components(self, readout: Readout) -> tuple[Array, Array, Array]:
        """Return the quantities' means and sds at each σ, and their round-off error in sds."""
        means, sds = self.joint.noise.compute_conditional(self.grid)
        loadings, weights = readout.matrix @ self.joint.axes, self._compute_means(means)
        sds = np.sqrt(sds**2 @ loadings.T**2)
        terms = np.abs(weights) @ np.abs(readout.matrix).T + np.abs(readout.offset)
        mode = self.density.argmax()
        return (
            readout(weights),
            sds,
            64 * EPS * terms[mode] / np.where(sds[mode], sds[mode], np.inf),
        )

    def compute_curvature_errors(self, rng: np.random.Generator) -> Array:
        """A step of z conditional sds must lower the tested log density by ‖z‖²/2, at any σ."""
        log_sigma = rng.choice(self.grid, 8, p=self.density / self.density.sum())
        means, sds = self.joint.noise.compute_conditional(log_sigma)
        z = rng.normal(size=means.shape)
        center, moved = (
            self.joint.logpdf(np.column_stack([self._compute_means(u), log_sigma]))
            for u in (means, means + sds * z)
        )
        return 2 * (center - moved) / (z**2).sum(axis=1) - 1

    def compute_log_density(self, points: Array) -> Array:
        """Return the log density of the points' weights, with σ integrated out."""
        weights = np.repeat(points[:, None, :-1], len(self.grid), axis=1)
        grid = np.broadcast_to(self.grid[:, None], (*weights.shape[:2], 1))
        log_density = self.joint.logpdf(np.concatenate([weights, grid], axis=-1))
        largest = log_density.max(axis=1)
        return largest + np.log(
            integrate.simpson(np.exp(log_density - largest[:, None]), x=self.grid)
        )

    def _compute_means(self, u: Array) -> Array:
        return self.joint.prior.mean + u @ self.joint.axes.T

    def _compute_log_marginal(self, log_sigma: Array) -> Array:
        """The density at the conditional mean, times the volume of the conditional Gaussian."""
        means, sds = self.joint.noise.compute_conditional(log_sigma)
        points = np.column_stack([self._compute_means(means), log_sigma])
        log_volume = np.linalg.slogdet(self.joint.axes)[1] + np.log(
            sds * math.sqrt(2 * math.pi)
        ).sum(1)
        return self.joint.logpdf(points) + log_volume


@dataclass(frozen=True, eq=False)
class MixtureSummaries(Claim):
    """What `reported` says of the weights and of σ. `weights` reads them from the unknowns."""

    reference: MixtureReference
    reported: MixturePosterior
    weights: Readout
    share: ClassVar[float] = 0

    def tests(self, target: Target, level: float, earlier: Sequence[Finding]) -> list[Finding]:
        return exact_finding("the summaries", self._compare(target.rng("summaries")), earlier)

    def _compare(self, rng: np.random.Generator) -> Iterator[Comparison]:
        reference, reported = self.reference, self.reported
        expect, grid, joint = reference.compute_expectation, reference.grid, reference.joint
        yield "total probability", expect(np.ones(len(grid))) - 1, 0
        yield "covariance", reference.compute_curvature_errors(rng), 0

        means, sds, rounding = reference.compute_components(self.weights)
        mean = expect(means) / expect(np.ones(len(grid)))
        sd = np.sqrt(expect(sds**2 + (means - mean) ** 2))
        yield "mean", (reported.mean - mean) / sd, rounding
        yield "sds", reported.sd / sd - 1, rounding
        loadings = self.weights.matrix @ joint.axes / sd[:, None]
        within = loadings * expect(joint.noise.compute_conditional(grid)[1] ** 2) @ loadings.T
        masses = reference.density / reference.density.sum()
        between = ((means - mean) / sd).T * masses @ ((means - mean) / sd)
        yield "covariance", reported.cov / np.outer(sd, sd) - within - between, rounding.max()
        for end, probability in zip(reported.interval(0.9), (0.05, 0.95), strict=True):
            yield "intervals", expect(special.ndtr((end - means) / sds)) - probability, rounding

        yield "noise", reported.beta * expect(np.exp(2 * grid)) - 1, 0
        cdf = integrate.cumulative_simpson(reference.density, x=grid, initial=0)
        quantiles = np.log([reported.sigma, *reported.sigma_interval(0.9)])
        # Interpolation on the grid is good to about this.
        errors = np.abs(np.interp(quantiles, grid, cdf) - [0.5, 0.05, 0.95])
        yield "noise", np.maximum(errors - 1e-3, 0), 0

        # Each of these holds for a quarter of the draws, to within seven Monte Carlo errors.
        z = joint.whiten(joint.sample(_TEST_DRAW_COUNT, rng))
        w, (low, high) = reported.sample(_TEST_DRAW_COUNT, rng), reported.interval(0.5)
        quartile = special.ndtri(0.75)
        fractions = np.hstack([z < -quartile, z > quartile, w < low, w > high]).mean(axis=0)
        yield "draws", np.maximum(np.abs(fractions - 0.25) - 3 / _TEST_DRAW_COUNT**0.5, 0), 0

        # In the user's units, the density of strongly correlated weights is all round-off error.
        if EPS * np.linalg.cond(loadings) * (1 + np.abs(mean / sd).max()) < 1e-8:
            points = joint.sample(4, rng)
            errors = reported.logpdf(self.weights(points)) - reference.compute_log_density(points)
            yield "density of the weights", errors + np.linalg.slogdet(self.weights.matrix)[1], 0


@dataclass(frozen=True, eq=False, kw_only=True)
class MixturePredictions(Predictions):
    """The same claim as the base class, for a mixture over σ."""

    reference: MixtureReference

    def compare_exactly(self, claimed: Prediction, target: Target) -> Iterator[Comparison]:
        expect, noise = self.reference.compute_expectation, np.exp(self.reference.grid)[:, None]
        means, curve_sds, rounding = self.reference.compute_components(self.curve)
        mean = expect(means) / expect(np.ones(len(noise)))
        curve_variance = expect(curve_sds**2 + (means - mean) ** 2)
        variance = curve_variance + expect(noise**2)
        # Errors are measured against the curve's own uncertainty, which the noise may hide.
        scale = np.maximum(curve_variance, 1e-8 * variance)
        yield "means", (claimed.mean - mean) / np.sqrt(scale), rounding
        yield "variances", claimed.var / variance - 1, rounding
        yield "variances of the curve", (claimed.curve_var - curve_variance) / scale, rounding
        sds = np.hypot(curve_sds, noise)
        for end, probability in zip(claimed.interval(0.9), (0.05, 0.95), strict=True):
            z = (end - means) / sds
            yield "intervals", expect(special.ndtr(z)) - probability, rounding
            density = expect(np.exp(-(z**2) / 2) / sds) / math.sqrt(2 * math.pi)
            yield "density", claimed.logpdf(end) - np.log(density), rounding
            yield "scores", special.ndtr(claimed.whiten(end)) - probability, rounding
        for end, probability in zip(claimed.interval(0.9, curve=True), (0.05, 0.95), strict=True):
            errors = expect(special.ndtr((end - means) / curve_sds)) - probability
            yield "intervals of the curve", np.where(curve_variance >= scale, errors, 0), rounding
