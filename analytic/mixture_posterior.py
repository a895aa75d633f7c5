"""The posterior of the weights with σ integrated out, in the user's units."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bayescheck import text
from bayescheck.analytic.gaussian import LOG_2PI, Gaussian, quantile
from bayescheck.analytic.integrated_noise import JointPosterior, integrate_noise
from bayescheck.analytic.known_noise import Posterior, condition
from bayescheck.analytic.mixture import GaussianMixture, MixturePrediction
from bayescheck.analytic.numerics import triangular
from bayescheck.analytic.numerics.design import Design, with_noise
from bayescheck.analytic.numerics.frames import Frame
from bayescheck.analytic.numerics.quadrature import map_legendre_rule
from bayescheck.analytic.numerics.squares import Minimum
from bayescheck.errors import InputError
from bayescheck.inputs import EPS, Array, PrecisionError

# The bounds of the prior on σ, as multiples of the scale of y. Where the curve can pass through
# every point, the lower one keeps σ well above round-off error.
UPPER_BOUND, LOWER_BOUND, LOWER_BOUND_IF_EXACT = 100.0, 1e-15, 1e-6
_EXACT_RESIDUAL = 2e-14  # Relative to the largest value of y.
_MAX_ROUNDING = 1e-2  # In posterior sds.


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class MixturePosterior(Posterior):
    """A mixture of Gaussians over σ. The base class holds its exact mean and covariance.

    Attributes
    ----------
    beta
        One over the posterior mean of σ².
    joint
        The posterior of the weights of `frame`, less `offset`, and of ln σ.
    reduced
        The triangular factor of [Φ y] in the same coordinates.
    """

    joint: JointPosterior
    offset: Array
    reduced: Array

    @property
    def sigma(self) -> float:
        """The posterior median of the noise sd."""
        return math.exp(self.joint.noise.quadrature.compute_quantiles(np.array(0.5)))

    def sigma_interval(self, probability: float = 0.95) -> tuple[float, float]:
        """Return the central interval of the noise sd."""
        quantile(probability)  # It validates the probability.
        tails = (1 + np.array([-probability, probability])) / 2
        low, high = np.exp(self.joint.noise.quadrature.compute_quantiles(tails))
        return float(low), float(high)

    @property
    def is_exact_fit(self) -> bool:
        """True if the posterior of σ lies against the prior's lower bound."""
        noise = self.joint.noise
        return bool(noise.quadrature.compute_cdf(np.array(noise.bounds[0] + math.log(2))) > 0.01)

    def interval(self, probability: float = 0.95) -> tuple[Array, Array]:
        return self.marginals.compute_interval(probability)

    @cached_property
    def marginals(self) -> GaussianMixture:
        """The distribution of each weight."""
        means, variances = self._compute_components(self._to_raw)
        return GaussianMixture(self.joint.noise.quadrature.probabilities, means, variances)

    def predict(self, x_new: Any, *, beta: ArrayLike | None = None) -> MixturePrediction:
        """Return the mixture over σ of the Gaussian predictives (Bishop 3.58 and 3.59)."""
        moments, rows = super().predict(x_new, beta=beta), self.features.rows(x_new).copy()
        quadrature = self.joint.noise.quadrature
        noise = np.exp(2 * quadrature.nodes)
        return MixturePrediction(
            **vars(moments),
            probabilities=quadrature.probabilities,
            compute_components=lambda block: self.compute_curve_components(rows[block]),
            component_noise=noise if beta is None else np.reshape(moments.noise_spread, (-1, 1)),
        )

    def sample(self, count: int, seed: int | np.random.Generator | None = None) -> Array:
        return self.to_weights(self.joint.sample(count, seed)[:, :-1])

    def to_weights(self, values: Array) -> Array:
        """Return the weights in the user's units, for values in the coordinates of `joint`."""
        return (self.offset + values) @ self._to_raw.T

    def logpdf(self, points: Array) -> Array:
        """Return ln p(w | y), by Bayes' rule: p(w) ∫ p(y | w, σ) p(σ) dσ / p(y)."""
        from scipy.special import logsumexp

        from_raw = self.frame.from_raw() if self.frame else np.eye(len(self.mean))
        w, noise = np.asarray(points) @ from_raw.T - self.offset, self.joint.noise
        residuals = w @ self.reduced[:, :-1].T - self.reduced[:, -1]
        N, squares = noise.N, triangular.row_squares(residuals)[..., None]
        # Given w, σ is near the root mean square residual, with a long tail above it.
        mode = np.log(np.maximum(squares / N, 1e-300)).clip(*np.multiply(2, noise.bounds)) / 2
        ends = mode - 6 / math.sqrt(N), mode + 6 / math.sqrt(N) + 30 / N
        lower, upper = np.clip(ends, *noise.bounds)
        t, weights = map_legendre_rule(lower, upper, panel_count=3)
        terms = noise.compute_log_prior(t) - N * (t + LOG_2PI / 2) - squares * np.exp(-2 * t) / 2
        log_prior = self.joint.prior.logpdf(w) + np.linalg.slogdet(from_raw).logabsdet
        return log_prior + logsumexp(terms, axis=-1, b=weights) - self.joint.log_evidence

    def update(
        self, x: Any, y: Any, *, beta: ArrayLike | None = None, noise_cov: ArrayLike | None = None
    ) -> MixturePosterior:
        """Learn from more rows under the same prior. They share σ unless their noise is given."""
        data = self.read_new_rows(x, y)
        if data.y.ndim > 1:
            raise InputError(f"y must be one column, as in the fit; got {data.y.shape[1]}.")
        prior, noise, reduced = self.joint.prior, self.joint.noise, self.reduced
        row_count, log_evidence = noise.N, self.log_evidence - self.joint.log_evidence
        centered = self.center_data(data)
        if beta is None and noise_cov is None:
            reduced = triangular.absorb(reduced.copy("F"), centered.reduced().copy("F"))
            row_count += len(data.y)
        else:  # Rows of known noise inform only w, so they can join the prior.
            centered, level = with_noise(centered, x, y, beta, noise_cov)
            prior = condition(centered, prior, level)
            log_evidence += prior.log_evidence
        joint = integrate_noise(reduced, row_count, prior, noise.bounds)
        return MixturePosterior(
            **_compute_moments(joint, self.frame, self.offset),
            **self.get_model_fields(data),
            alpha=self.alpha,
            log_evidence=log_evidence + joint.log_evidence,
            reduced=reduced,
        )

    def center_data(self, data: Design) -> Design:
        """Return the data in the coordinates of `joint`. Only the intercept has an offset."""
        return replace(data.in_frame(self.frame), y=data.y - self.offset[0]) if self.frame else data

    def compute_curve_components(self, rows: Array) -> tuple[Array, Array]:
        """Return the curve's mean and variance at each row and each node of σ."""
        return self._compute_components((self.frame or self.features.row_basis).matrix(rows))

    @cached_property
    def _to_raw(self) -> Array:
        return self.frame.to_raw() if self.frame else np.eye(len(self.mean))

    def _compute_components(self, matrix: Array) -> tuple[Array, Array]:
        """Return the mean and the variance of `matrix @ w` at each node of σ."""
        joint, loadings = self.joint, matrix @ self.joint.axes
        means, sds = joint.noise.compute_conditional(joint.noise.quadrature.nodes)
        prior_mean = matrix @ (self.offset + joint.prior.mean)
        return prior_mean[:, None] + loadings @ means.T, loadings**2 @ sds.T**2

    @text.for_any_output
    def __repr__(self) -> str:
        low, high = self.sigma_interval()
        head = (
            f"Posterior from {self.rows:,} rows, with the noise sd σ integrated out\n"
            f"σ: {self.sigma:.4g}, 95% from {low:.4g} to {high:.4g}\n"
            f"Log evidence: {self.log_evidence:.6g}"
        )
        return "\n".join([head, self._table(self.names), *self.features.notes, *self.notes])


def infer_noise(
    data: Design, centered: Design, frame: Frame | None, offset: Array, prior: Gaussian
) -> MixturePosterior:
    """Return the posterior of w = offset + v in `frame`, for the `prior` on v.

    `centered` holds the data in that frame, with the curve of `offset` taken off y.
    """
    reduced, N = centered.reduced(), len(data.y)
    bounds = _choose_noise_bounds(reduced, N, float(max(data.y.max(), -data.y.min())))
    joint = integrate_noise(reduced, N, prior, bounds)
    posterior = MixturePosterior(
        **_compute_moments(joint, frame, offset),
        prior=Gaussian.from_frame(frame, replace(prior, mean=prior.mean + offset)),
        alpha=None,
        log_evidence=joint.log_evidence,
        rows=N,
        features=data.features,
        input_range=data.input_range,
        reduced=reduced,
    )
    if posterior.is_exact_fit:
        note = (
            "The curve passes through every point, so the noise cannot be measured. The σ shown is "
            "the prior's lower bound, and stands for zero."
        )
    elif len(prior.mean) >= N:
        note = (
            "With a weight for every row, the data say little about the noise, so σ rests on the "
            "prior. Give β if you know it."
        )
    else:
        return posterior
    return replace(posterior, notes=(note,))


def infer_noise_given_alpha(data: Design, alpha: float) -> MixturePosterior:
    """Return the posterior for the prior w ~ N(0, I/α)."""
    if not data.y.any():
        raise InputError("The prior on σ takes its scale from y, and every value of y is 0.")
    prior = Gaussian.isotropic(data.limited_size, alpha)
    return replace(infer_noise(data, data, None, prior.mean, prior), alpha=alpha)


def _choose_noise_bounds(reduced: Array, N: int, largest_y: float) -> tuple[float, float]:
    """Return the bounds of ln σ. The scale of y is the root mean square of its last column."""
    scale, residual = np.linalg.norm(reduced[:, -1]), abs(reduced[-1, -1])
    is_exact = len(reduced) > N or residual / math.sqrt(N) < _EXACT_RESIDUAL * largest_y
    lower = LOWER_BOUND_IF_EXACT if is_exact else LOWER_BOUND
    log_scale = math.log(scale / math.sqrt(N))
    return log_scale + math.log(lower), log_scale + math.log(UPPER_BOUND)


def _compute_moments(joint: JointPosterior, frame: Frame | None, offset: Array) -> dict[str, Any]:
    """Return the fields of a MixturePosterior that follow from `joint`."""
    noise, p = joint.noise, joint.noise.quadrature.probabilities
    means, sds = noise.compute_conditional(noise.quadrature.nodes)
    mean, sd = p @ means, np.sqrt(p @ sds**2)
    # By the law of total covariance, Cov[u] = diag(sd) (I + BᵀB) diag(sd).
    B = np.sqrt(p)[:, None] * (means - mean) / sd
    root = np.linalg.cholesky(np.eye(len(sd)) + B.T @ B)
    whitening = triangular.solve(root.T, (joint.V / sd).T, transposed=True)
    factor = np.linalg.qr(whitening, mode="r") @ joint.prior.factor
    inner = Gaussian(mean=offset + joint.prior.mean + joint.axes @ mean, factor=factor)
    weights = Gaussian.from_frame(frame, inner)
    rounding = EPS * triangular.condition(factor, inner.root)
    if not rounding < _MAX_ROUNDING:
        raise PrecisionError(
            f"The posterior is ill-conditioned: its estimated error is {rounding:.0e} sd. Centre "
            "and scale x, or use fewer terms."
        )
    return {
        **{name: getattr(weights, name) for name in ("mean", "factor", "frame", "in_frame")},
        "beta": 1 / float(p @ np.exp(2 * noise.quadrature.nodes)),
        "minimum": Minimum(weights, np.array([math.nan]), math.nan, rounding),
        "joint": joint,
        "offset": offset,
    }
