"""Exact leave-one-out: each row predicted from all the others, without refitting.

A row's leverage h = βφᵀSφ is its own share in its fitted value. Take the row out, and its
residual r grows to r/(1 − h), and the curve's variance there to φᵀSφ/(1 − h).

If the noise is correlated, the other rows foretell part of a row's noise too. With P its inverse
covariance and G = P − PΦSΦᵀP, the row's error is (Pr)ᵢ/Gᵢᵢ, and its variance is 1/Gᵢᵢ. That form
is on page 117 of Rasmussen and Williams, Gaussian Processes for Machine Learning (2006).
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bayescheck import text
from bayescheck.analytic.bases import BasisLike
from bayescheck.analytic.gaussian import GaussianLike
from bayescheck.analytic.known_noise import Posterior, condition, features_of, given
from bayescheck.analytic.numerics import triangular
from bayescheck.analytic.numerics.design import Design, design, with_noise
from bayescheck.analytic.numerics.squares import ACCURACY, curve, curve_and_root, shared_by_outputs
from bayescheck.analytic.prediction import Prediction
from bayescheck.analytic.unknown_noise import StudentPosterior
from bayescheck.inputs import Array, PrecisionError

_ALL = slice(None)


def leave_one_out(
    x: Any,
    y: Any,
    basis: BasisLike = None,
    *,
    alpha: ArrayLike | None = None,
    beta: ArrayLike | None = None,
    noise_cov: ArrayLike | None = None,
    prior: GaussianLike | None = None,
) -> LeaveOneOut:
    """Predict each row from the others. The arguments are those of `posterior`.

    Examples
    --------
    >>> held_out = leave_one_out([1, 1], [2, 4], alpha=1, beta=1)  # Each y, from the other.
    >>> held_out.prediction.mean.round(3).tolist()
    [2.0, 1.0]
    """
    data = design(x, y, basis, like=features_of(prior))
    data, level = with_noise(data, x, y, beta, noise_cov)
    return held_out(data, given(data, alpha, level, prior))


def held_out(data: Design, fitted: Posterior, part: slice = _ALL) -> LeaveOneOut:
    """Leave-one-out for `part` of the rows behind a posterior."""
    if data.noise and data.noise.factor is not None:
        return _held_out_together(data, fitted, data.noise.factor)
    rows, y = data.rows[part], data.y[part]
    mean, variance = curve(fitted, data.features, rows)
    noise = (shared_by_outputs(data.noise.variances[part], y) if data.noise else 1) / fitted.beta
    h = variance / noise
    # Where one row alone pins a direction, 1 − h has lost its digits: refit without that row.
    lost = h > max(0.5, 1 - 100 * fitted.minimum.rounding / ACCURACY)
    h[lost] = 0
    mean, variance = y - (y - mean) / (1 - h), variance / (1 - h)
    for row in np.unique(np.nonzero(lost)[0]):
        others = condition(data.without(range(len(data.y))[part][row]), fitted.prior, fitted.beta)
        (mean[row],), (variance[row],) = curve(others, data.features, rows[[row]])
    prediction = Prediction(mean, curve_spread=variance, noise_spread=noise)
    return LeaveOneOut(prediction, prediction.logpdf(y))


def _held_out_together(data: Design, fitted: Posterior, factor: Array) -> LeaveOneOut:
    root = triangular.invert(factor)
    P = fitted.beta * root @ root.T
    mean, spread = curve_and_root(fitted, data.features, data.rows)
    G = P.diagonal() - triangular.row_squares(P @ spread)
    if (100 * fitted.minimum.rounding / ACCURACY * P.diagonal() > G).any():
        raise PrecisionError("One row alone decides a weight, so it cannot be left out in float64.")
    variance, noise = (shared_by_outputs(1 / each, mean) for each in (G, P.diagonal()))
    prediction = Prediction(data.y - P @ (data.y - mean) * variance, variance - noise, noise)
    return LeaveOneOut(prediction, prediction.logpdf(data.y))


def held_out_with_noise(data: Design, fitted: StudentPosterior, part: slice = _ALL) -> LeaveOneOut:
    """The same with unknown noise: a row takes ½ from a, and half its squared score from b."""
    known, y = fitted.given_noise, data.y[part]
    gaussian = held_out(data, known, part).prediction
    a = fitted.a - 1 / 2
    b = np.maximum(fitted.b - gaussian.whiten(y) ** 2 / known.beta / 2, fitted.b0)
    spread = known.beta * gaussian.curve_spread
    prediction = Prediction(gaussian.mean, b / a * spread, noise_spread=b / a, dof=2 * a)
    return LeaveOneOut(prediction, prediction.logpdf(y))


def stderr_of_sum(terms: Array) -> float:
    return math.sqrt(terms.size * terms.var()) if terms.size else 0


@dataclass(frozen=True, eq=False, repr=False)
class LeaveOneOut:
    """Each row's `prediction` from all the others, and its log density there, `pointwise`."""

    prediction: Prediction
    pointwise: Array

    @property
    def elpd(self) -> float:
        """The expected log predictive density: higher is better."""
        return float(self.pointwise.sum())

    @property
    def stderr(self) -> float:
        return stderr_of_sum(self.pointwise)

    @text.for_any_output
    def __repr__(self) -> str:
        return f"Exact leave-one-out: elpd {self.elpd:.6g} ± {self.stderr:.3g}"
