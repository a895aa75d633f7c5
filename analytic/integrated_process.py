"""A Gaussian process whose hyperparameters θ and constant mean μ are integrated out.

    p(f | y) = ∫ p(f | y, θ, μ) p(θ, μ | y) dθ dμ

The integral is a weighted sum of ordinary Gaussian processes, by importance sampling around the
maximum of the evidence. One Cholesky factor of C serves every μ and every multiple aC, so those two
are integrated for each draw of the rest, and then drawn from their exact conditional.
"""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bayescheck.analytic.gaussian import Gaussian
from bayescheck.analytic.gaussian_process import GaussianProcess, conditioned
from bayescheck.analytic.hyperparameter_prior import HyperparameterPrior, build_hyperparameter_prior
from bayescheck.analytic.kernel_evidence import Landscape
from bayescheck.analytic.kernel_search import TunedProcess
from bayescheck.analytic.kernels import Kernel
from bayescheck.analytic.mixture import GaussianMixture, MixturePrediction
from bayescheck.analytic.numerics import triangular
from bayescheck.analytic.numerics.importance import resample_probabilities, sample_by_importance
from bayescheck.analytic.numerics.pairs import Pairs
from bayescheck.analytic.numerics.threads import one_thread
from bayescheck.inputs import Array, PrecisionError

# Up to the first, the posterior of θ is wide and needs many draws. Past the second, it is so
# narrow that the maximum serves.
_FEW_ROWS, _MAX_ROWS = 100, 1000
_MAX_COMPONENT_COUNT, _MIN_EFFECTIVE_COUNT = 128, 3
_SCALE_GRID = np.linspace(-1, 1, 101)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class IntegratedProcess(TunedProcess):
    """`predict` and `curve` average over the `components`, which have these `probabilities`.

    The other attributes describe the process at the maximum of the evidence.
    """

    components: list[GaussianProcess]
    probabilities: Array

    def predict(self, x_new: Any, *, beta: ArrayLike | None = None) -> MixturePrediction:
        features, p = self.data.features, self.probabilities
        at_maximum, inputs = super().predict(x_new, beta=beta), features.inputs(x_new)
        parts = [each.predict(features.as_given(inputs)) for each in self.components]
        means = np.column_stack([each.mean for each in parts])
        variances = np.column_stack([each.curve_spread for each in parts])
        mean, variance = GaussianMixture(p, means, variances).compute_moments()
        noise = np.array([1 / each.beta for each in self.components])
        if beta is None:
            at_maximum = replace(at_maximum, noise_spread=p @ noise)
        return MixturePrediction(
            **vars(replace(at_maximum, mean=mean, curve_spread=variance)),
            probabilities=p,
            compute_components=lambda rows: (means[rows], variances[rows]),
            component_noise=noise if beta is None else np.reshape(at_maximum.noise_spread, (-1, 1)),
        )

    def curve(self, x_new: Any) -> tuple[Array, Array]:
        means, cov = [], 0.0
        for probability, component in zip(self.probabilities, self.components, strict=True):
            component_mean, component_cov = component.curve(x_new)
            means.append(component_mean)
            cov = cov + probability * component_cov
        mean = self.probabilities @ means
        return mean, cov + (self.probabilities * (means - mean).T) @ (means - mean)


def integrate_hyperparameters(tuned: TunedProcess, given_kernel: Kernel) -> IntegratedProcess:
    """`given_kernel` is the one from which `tuned` was fitted."""
    row_count, fields = len(tuned.x), vars(tuned)
    components, p = [GaussianProcess(**_get_process_fields(tuned))], np.ones(1)
    if row_count <= _MAX_ROWS:
        prior = build_hyperparameter_prior(tuned.data, given_kernel, "beta" in tuned.chosen)
        with one_thread(when=True):
            drawn, probabilities = _Sampler(tuned, prior).draw_components()
        if drawn:
            components, p = drawn, probabilities
            note = (
                "Predictions average over the posterior of the kernel's settings, the mean and any "
                "unknown noise. The values shown are those of the highest evidence."
            )
            fields = fields | {"notes": (*tuned.notes, note)}
    return IntegratedProcess(**fields, components=components, probabilities=p)


def _get_process_fields(process: GaussianProcess) -> dict[str, Any]:
    return {name: getattr(process, name) for name in GaussianProcess.__dataclass_fields__}


class _Sampler:
    """It draws η: the free entries of θ, measured from ln σ² where a is integrated separately."""

    def __init__(self, tuned: TunedProcess, prior: HyperparameterPrior) -> None:
        data, self.tuned, self.prior = tuned.data, tuned, prior
        noise = (
            None if prior.is_free[-1] else (data.noise.variances if data.noise else 1) / tuned.beta
        )
        self.landscape = Landscape(tuned.kernel, Pairs(data.x), data.y, noise, None)
        self.maximum = np.log([*(each.value for each in tuned.kernel.settings()), 1 / tuned.beta])
        self.scaling = self.landscape.scaling
        self.is_drawn = prior.is_free & np.append(
            np.ones(len(self.maximum) - 1, bool), not self.scaling.any()
        )
        self.rng = np.random.default_rng(0)
        self.processes: list[GaussianProcess | None] = []

    def draw_components(self) -> tuple[list[GaussianProcess], Array]:
        is_few = len(self.tuned.x) <= _FEW_ROWS
        if self.is_drawn.any():
            proposals = self._build_proposals()
            arguments = (proposals, 64, 3) if is_few else (proposals[:2], 8, 1)
            p = sample_by_importance(self._evaluate_points, *arguments)
        else:
            count = _MAX_COMPONENT_COUNT if is_few else 16
            p = np.isfinite(self._evaluate_points(np.empty((count, 0)))) / count
        if not is_few and p @ p * _MIN_EFFECTIVE_COUNT > 1:
            return [], p  # So few effective draws would predict worse than the maximum does.
        p = resample_probabilities(p, _MAX_COMPONENT_COUNT)
        kept = [each for each, weight in zip(self.processes, p, strict=True) if each and weight]
        return kept, p[p > 0]

    def _build_proposals(self) -> list[Gaussian]:
        """The Laplace approximation, its width around the evidence's maximum, and the prior."""
        size = len(self.maximum)
        to_eta = (np.eye(size) - np.outer(self.scaling, np.eye(size)[-1]))[self.is_drawn]
        prior = Gaussian.from_cov(to_eta @ self.prior.mean, to_eta * self.prior.sd**2 @ to_eta.T)
        place, maximum = self.landscape.at(self.maximum), to_eta @ self.maximum
        curvature = place.curvature if math.isfinite(place.height) else np.zeros((size, size))
        curvature = curvature[np.ix_(self.is_drawn, self.is_drawn)]
        cov = np.linalg.inv(curvature + prior.factor.T @ prior.factor)
        # Half as wide again in variance, as a proposal should be.
        laplace = Gaussian.from_cov(
            prior.mean + cov @ curvature @ (maximum - prior.mean), 0.75 * (cov + cov.T)
        )
        return [laplace, replace(laplace, mean=maximum), prior]

    def _evaluate_points(self, points: Array) -> Array:
        """Return ln p(y, η) up to a constant, and keep one process for each point."""
        from scipy.special import ndtri

        # Stratified, like the points: one uniform value for a, and one for μ.
        levels = np.tile((np.arange(len(points)) + 0.5) / len(points), (2, 1))
        scale_levels, mean_levels = self.rng.permuted(levels, axis=1)
        results = list(
            map(self._evaluate_point, points, scale_levels, ndtri(mean_levels), strict=True)
        )
        self.processes += [process for _, process in results]
        return np.array([log_density for log_density, _ in results])

    def _evaluate_point(
        self, eta: Array, scale_level: float, mean_score: float
    ) -> tuple[float, GaussianProcess | None]:
        data, N = self.tuned.data, len(self.tuned.x)
        theta = self.maximum - self.maximum[-1] * self.scaling
        theta[self.is_drawn] = eta
        center = float(data.y.mean())
        try:
            unit = conditioned(data, self._build_kernel(theta), math.exp(-theta[-1]), center)
        except PrecisionError:
            return -math.inf, None
        ones = triangular.solve(unit.factor, np.ones(N), transposed=True)
        precision = ones @ ones
        shift = ones @ unit.whitened / precision
        squares = float(triangular.row_squares(unit.whitened - shift * ones))

        log_a = np.zeros(1)
        if self.scaling.any():
            log_a = math.log(squares / N) + _SCALE_GRID * (14 / math.sqrt(N) + 8 / N)
        # The evidence with μ integrated out, for each multiple aC of this covariance.
        log_joint = -((N - 1) * log_a + squares * np.exp(-log_a) + math.log(precision)) / 2
        log_joint += self.prior.compute_log_density(theta + np.outer(log_a, self.scaling))
        weights = np.exp(log_joint - log_joint.max())
        cdf = (np.cumsum(weights) - weights / 2) / weights.sum()
        a = math.exp(np.interp(scale_level, cdf, log_a))
        shift += mean_score * math.sqrt(a / precision)
        process = GaussianProcess(
            kernel=self._build_kernel(theta + math.log(a) * self.scaling),
            beta=unit.beta / a,
            prior_mean=center + float(shift),
            log_evidence=math.nan,
            data=data,
            factor=math.sqrt(a) * unit.factor,
            whitened=(unit.whitened - shift * ones) / math.sqrt(a),
        )
        log_density = log_joint.max() + math.log(weights.sum()) - triangular.log_det(unit.factor)
        return log_density, process

    def _build_kernel(self, theta: Array) -> Kernel:
        return self.tuned.kernel.with_values(iter(np.exp(theta[:-1]).tolist()))
