"""The default prior, which does not depend on the units or the origin of x or y.

Centre the columns of Φ, and y. If the columns are independent and there are at least two rows for
each, make them orthonormal. Otherwise only scale them, which lets the prior regularise the fit.
With columns and y of unit sd, each weight has the prior N(0, 2.5²). For the prior on σ,
see `integrated_noise`.

The 2.5 is fixed: with one weak predictor the evidence would drive it to zero, and the slope's sd
with it. rstanarm scales its priors in the same spirit, and its `QR` option orthonormalises too.
"""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bayescheck.analytic.gaussian import Gaussian
from bayescheck.analytic.integrated_noise import JointPosterior
from bayescheck.analytic.known_noise import Posterior, condition
from bayescheck.analytic.mixture_posterior import MixturePosterior, infer_noise
from bayescheck.analytic.numerics import triangular
from bayescheck.analytic.numerics.design import Design
from bayescheck.analytic.numerics.term_frames import default_frame
from bayescheck.errors import InputError
from bayescheck.inputs import Array, positive

PRIOR_SD = 2.5
_MIN_ROWS_PER_WEIGHT = 2
# A column of the frame is at most 1. One that varies less than this varies by rounding alone.
_CONSTANT = 1e-8
_MAX_CONDITION = 1e12  # Beyond it, the columns count as dependent.


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class DefaultPosterior(Posterior):
    """A posterior under the default prior.

    Attributes
    ----------
    standardised
        The posterior of v, the weights of the standardised columns, and of ln σ if it is unknown.
    is_orthonormal
        Whether the columns were made orthonormal, and not only scaled.
    """

    standardised: Gaussian | JointPosterior
    is_orthonormal: bool


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class DefaultMixturePosterior(MixturePosterior, DefaultPosterior):
    """The same, with σ integrated out."""


def default_posterior(data: Design, beta: float | None = None) -> DefaultPosterior:
    """The posterior under the default prior, with σ integrated out unless β is given."""
    refuse_unscalable(data)
    N, D = len(data.y), data.limited_size
    frame = default_frame(data)
    # Without an intercept the curve is tied to the origin, so nothing is centred.
    y_mean = data.y.mean() if frame.intercept else 0.0
    centred = replace(data.in_frame(frame), y=data.y - y_mean)
    y_sd, m0 = math.sqrt(centred.y @ centred.y / N), y_mean * np.eye(D)[0]

    # The standardised weights are v = A(w − m₀) / sd(y), so the prior is S₀⁻¹ = AᵀA / (2.5 sd(y))².
    R = (replace(centred, noise=None) if data.noise else centred).reduced()[:D, :D]
    A, is_orthonormal = _compute_standardization(R, N, frame.intercept)
    prior = Gaussian(mean=np.zeros(D), factor=A / (PRIOR_SD * y_sd))
    if beta is None:
        mixture = infer_noise(data, centred, frame, m0, prior)
        joint = replace(mixture.joint, prior=Gaussian.isotropic(D, PRIOR_SD**-2))
        return DefaultMixturePosterior(
            **mixture.get_fields(), standardised=joint, is_orthonormal=is_orthonormal
        )

    w = condition(centred, prior, positive(beta, "beta"))
    v = Gaussian(mean=A @ w.mean / y_sd, factor=w.factor @ triangular.invert(A) * y_sd)
    fields: dict[str, Any] = w.get_fields() | {
        **vars(Gaussian.from_frame(frame, Gaussian(mean=w.mean + m0, factor=w.factor))),
        "features": data.features,
        "input_range": data.input_range,
        "prior": Gaussian.from_frame(frame, replace(prior, mean=m0)),
    }
    return DefaultPosterior(**fields, standardised=v, is_orthonormal=is_orthonormal)


def refuse_unscalable(data: Design) -> None:
    if data.y.ndim > 1:
        raise InputError("The default prior takes one output: fit one column of y at a time.")
    if len(data.y) < 2 or data.y.min() == data.y.max():
        raise InputError(
            "The default prior takes its scale from the spread of y, and y does not vary. "
            "Give alpha and beta."
        )


def _compute_standardization(R: Array, N: int, has_intercept: bool) -> tuple[Array, bool]:
    """Return A, for which ΦA⁻¹ has standardised columns, and whether those are orthonormal.

    R is Φ's triangular factor. If Φ starts with ones, R's first row is √N times the means, and
    the rest is the factor of the centred columns.
    """
    first = int(has_intercept)
    centered = R[first:, first:]
    sd = np.sqrt(triangular.row_squares(centered.T) / N)
    if _MIN_ROWS_PER_WEIGHT * len(R) <= N and (sd > _CONSTANT).all():
        with np.errstate(all="ignore"):
            inverse = triangular.invert(R)[first:, first:]
            if triangular.condition(centered, inverse) < _MAX_CONDITION:
                return R * np.sign(R.diagonal())[:, None] / math.sqrt(N), True
    A = np.diag(np.r_[[1] * first, np.where(sd > _CONSTANT, sd, 1)])
    if has_intercept:
        A[0] = R[0] / R[0, 0]
    return A, False
