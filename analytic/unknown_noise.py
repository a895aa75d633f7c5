"""Unknown noise: the normal-inverse-gamma posterior and its Student-t predictive.

    σ² ~ InverseGamma(a₀, b₀),    w | σ² ~ N(m₀, σ²V₀),    y | w, σ² ~ N(Φw, σ²I)

For a fixed σ² this is the model with known noise, so w | σ², y ~ N(m, σ²V) with
V⁻¹ = V₀⁻¹ + ΦᵀΦ. Integrating w out leaves σ² | y ~ InverseGamma(a, b), with

    a = a₀ + N/2,    b = b₀ + (‖y − Φm‖² + (m − m₀)ᵀV₀⁻¹(m − m₀))/2.

This is exercise 3.12 of Bishop, Pattern Recognition and Machine Learning (2006), with σ² = 1/β.
"""

import math
from dataclasses import dataclass, replace
from math import lgamma, log
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bayescheck import text
from bayescheck.analytic.bases import BasisLike
from bayescheck.analytic.features import Features
from bayescheck.analytic.gaussian import LOG_2PI, Gaussian, GaussianLike, as_gaussian, quantile
from bayescheck.analytic.input_range import InputRange
from bayescheck.analytic.known_noise import Posterior, condition, features_of
from bayescheck.analytic.numerics import triangular
from bayescheck.analytic.numerics.design import Design, design
from bayescheck.analytic.numerics.refinement import minimise_unpenalised
from bayescheck.analytic.numerics.squares import curve
from bayescheck.analytic.prediction import Prediction, variance_ratio
from bayescheck.errors import InputError
from bayescheck.inputs import Array, positive


def unknown_noise(
    x: Any,
    y: Any,
    basis: BasisLike = None,
    *,
    penalty: float | None = None,
    prior: GaussianLike | None = None,
    g: float | None = None,
    a0: float,
    b0: float,
) -> StudentPosterior:
    """The posterior for σ² ~ InverseGamma(a₀, b₀) and w | σ² ~ N(m₀, σ²V₀).

    Parameters
    ----------
    penalty
        λ, for m₀ = 0 and V₀ = I/λ.
    prior
        Or any Gaussian, or a pair (m₀, V₀).
    g
        Or Zellner's g-prior: m₀ = 0 and V₀ = g(ΦᵀΦ)⁻¹, which makes m = ŵ · g/(1 + g).

    Examples
    --------
    >>> from bayescheck import Polynomial
    >>> line = unknown_noise([0, 1, 2], [1, 2, 4], Polynomial(1), penalty=1, a0=2, b0=1)
    >>> line.mean.round(3).tolist(), line.a
    ([0.8, 1.267], 3.5)
    """
    data, a0, b0 = (
        design(x, y, basis, like=features_of(prior)),
        positive(a0, "a0"),
        positive(b0, "b0"),
    )
    if data.y.ndim > 1:
        raise InputError("Unknown noise takes one output: fit one column of y at a time.")
    if sum(each is not None for each in (penalty, prior, g)) != 1:
        raise InputError("Give one of penalty, prior and g.")
    if penalty is not None:
        penalty = positive(penalty, "penalty")
        unit = Gaussian.isotropic(data.limited_size, penalty)
    elif prior is not None:
        unit = as_gaussian(prior, data.size, "prior")
    else:
        unit = _spread_of_least_squares(data).scaled(positive(g, "g"))
    # Any β serves. The second round, at the noise found, checks rounding against the real sd.
    beta = (a0 + len(data.y) / 2) / (b0 + float(data.y @ data.y) / 2)
    for _ in range(2):
        known = condition(data, unit.scaled(1 / beta), beta, penalty and penalty * beta)
        found = with_noise_inferred(known, a0, b0)
        beta = found.a / found.b
    return replace(found, g=g)


def _spread_of_least_squares(data: Design) -> Gaussian:
    """N(0, (ΦᵀΦ)⁻¹). Like least squares, it needs independent columns."""
    fitted = minimise_unpenalised(data)[2].weights
    factor = (fitted.in_frame or fitted).factor
    return Gaussian.from_frame(fitted.frame, Gaussian(mean=np.zeros(data.size), factor=factor))


def with_noise_inferred(known: Posterior, a0: float, b0: float) -> StudentPosterior:
    """From the posterior for the prior N(m₀, S₀) and the noise 1/β, the one for V₀ = βS₀."""
    N, at_m = known.rows, known.minimum
    a = a0 + N / 2
    b = b0 + float(at_m.value[0]) / known.beta / 2
    gammas = lgamma(a) - lgamma(a0) + a0 * log(b0) - a * log(b)
    return StudentPosterior(
        unit=known.scaled(known.beta),
        a=a,
        b=b,
        features=known.features,
        input_range=known.input_range,
        given_noise=known,
        a0=a0,
        b0=b0,
        log_evidence=gammas - N / 2 * LOG_2PI - at_m.log_shrinkage,
    )


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class NormalInverseGamma:
    """σ² ~ InverseGamma(a, b) and w | σ² ~ N(m, σ²V), where `unit` is N(m, V).

    A point is the D weights followed by σ².
    """

    unit: Gaussian
    a: float
    b: float
    features: Features
    input_range: InputRange

    @property
    def names(self) -> list[str]:
        return list(self.features.names)

    @property
    def mean(self) -> Array:
        return self.unit.mean

    @property
    def dof(self) -> float:
        """The degrees of freedom of the weights' Student-t marginal."""
        return 2 * self.a

    @property
    def noise_variance(self) -> float:
        """The mean of σ²."""
        return self.b / self.a * variance_ratio(self.dof)

    @property
    def cov(self) -> Array:
        return self.noise_variance * self.unit.cov

    @property
    def sd(self) -> Array:
        return math.sqrt(self.noise_variance) * self.unit.sd

    def interval(self, probability: float = 0.95) -> tuple[Array, Array]:
        """The central interval of each weight."""
        reach = quantile(probability, self.dof) * math.sqrt(self.b / self.a) * self.unit.sd
        return self.mean - reach, self.mean + reach

    def predict(self, x_new: ArrayLike) -> Prediction:
        """Student-t with 2a degrees of freedom, mean φᵀm and squared scale (b/a)(1 + φᵀVφ)."""
        inputs, noise = self.features.inputs(x_new), self.b / self.a
        mean, spread = curve(self.unit, self.features, self.features.compute_rows(inputs))
        outside = self.input_range.find_outside(inputs)
        return Prediction(mean, noise * spread, noise, self.dof, is_extrapolated=outside)

    def logpdf(self, points: Array) -> Array:
        w, variance = points[..., :-1], points[..., -1]
        a, b, D = self.a, self.b, len(self.mean)
        squared = triangular.row_squares(self.unit.whiten(w))
        constant = triangular.log_det(self.unit.factor) - D / 2 * LOG_2PI + a * log(b) - lgamma(a)
        return constant - (a + 1 + D / 2) * np.log(variance) - (b + squared / 2) / variance

    def sample(self, count: int, seed: int | np.random.Generator | None = None) -> Array:
        rng = np.random.default_rng(seed)
        variance = self.b / rng.gamma(self.a, size=(count, 1))
        offsets = self.unit.sample(count, rng) - self.mean
        return np.hstack([self.mean + np.sqrt(variance) * offsets, variance])

    def whiten(self, points: Array) -> Array:
        """Values that are N(0, I) if the points come from this distribution."""
        from scipy.special import gammainc, gammaincc, ndtri

        w, variance = points[..., :-1], points[..., -1:]
        # Each tail from its own side, so that neither rounds to a probability of one.
        lower, upper = gammaincc(self.a, self.b / variance), gammainc(self.a, self.b / variance)
        score = np.where(lower < upper, ndtri(lower), -ndtri(upper))
        return np.concatenate([self.unit.whiten(w) / np.sqrt(variance), score], axis=-1)


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class StudentPosterior(NormalInverseGamma):
    """The posterior when the noise is unknown. `given_noise` is the one at σ² = 1/its β."""

    given_noise: Posterior
    a0: float
    b0: float
    log_evidence: float
    g: float | None = None

    @text.for_any_output
    def __repr__(self) -> str:
        columns = {"weight": self.names, "mean": text.numbers(self.mean)}
        return (
            f"Posterior from {self.given_noise.rows:,} rows with unknown noise: σ² ~ InverseGamma"
            f"({self.a:.6g}, {self.b:.6g}), log evidence {self.log_evidence:.6g}\n"
            + text.table({**columns, "sd": text.numbers(self.sd, 4)})
        )
