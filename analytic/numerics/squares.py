"""Minimise β‖y − Φw‖² + (w − m₀)ᵀS₀⁻¹(w − m₀), and know how many digits are left.

With S₀⁻¹ = R₀ᵀR₀, the prior is D more rows of one least squares problem,
[√β Φ; R₀] w ≈ [√β y; R₀m₀]. QR solves it without ever forming ΦᵀΦ.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bayescheck.analytic.features import Features
from bayescheck.analytic.gaussian import Gaussian
from bayescheck.analytic.numerics import triangular
from bayescheck.analytic.numerics.design import Design, blocks, in_range
from bayescheck.analytic.numerics.frames import Frame
from bayescheck.errors import InputError
from bayescheck.inputs import EPS, Array, PrecisionError

# Means are right to this fraction of their sd, and variances to this fraction of themselves.
ACCURACY = 1e-6
# Above this estimated error, another frame is worth a second pass over the data.
_TRY_ANOTHER = 1e-8


class Distance(NamedTuple):
    """(w − m₀)ᵀS₀⁻¹(w − m₀), as a function of w."""

    prior: Gaussian


@dataclass(frozen=True)
class SquaredError:
    """‖y − Φw‖², as a function of w. Multiply it by a number, and add a `Distance`."""

    data: Design
    weight: float = 1.0

    def __rmul__(self, number: float) -> SquaredError:
        return SquaredError(self.data, number * self.weight)

    def __add__(self, distance: Distance) -> Energy:
        return Energy(self.data, self.weight, distance.prior)


class Energy(NamedTuple):
    data: Design
    beta: float
    prior: Gaussian


@dataclass(frozen=True, eq=False)
class Minimum:
    """A sum of squares with its square completed: E(w) = E(m) + (w − m)ᵀS⁻¹(w − m).

    Attributes
    ----------
    weights
        N(m, S).
    value : (K,)
        E(m) for each output.
    log_shrinkage
        ½ ln(|S₀| / |S|).
    rounding
        The estimated error: of a mean in units of its sd, and of a variance relative to it.
    """

    weights: Gaussian
    value: Array
    log_shrinkage: float
    rounding: float


def curve(weights: Gaussian, features: Features, rows: Array) -> tuple[Array, Array]:
    """φᵀm and φᵀSφ for each of `rows`, from where N(m, S) has the most digits."""
    basis, inner = weights.frame or features.row_basis, weights.in_frame or weights
    m, root = inner.mean, inner.root
    mean, variance = np.empty((len(rows), *m.shape[1:])), np.empty(len(rows))
    with np.errstate(over="ignore", invalid="ignore"):
        for part in blocks(len(rows), len(m)):
            phi = basis.matrix(rows[part])
            mean[part] = phi @ m
            variance[part] = triangular.row_squares(phi @ root)
    return in_range(mean), shared_by_outputs(variance, mean)


def curve_and_root(weights: Gaussian, features: Features, rows: Array) -> tuple[Array, Array]:
    """Φm, and a square root of ΦSΦᵀ."""
    phi, inner = (weights.frame or features.row_basis).matrix(rows), weights.in_frame or weights
    return phi @ inner.mean, phi @ inner.root


def minimise(energy: Energy) -> Minimum:
    """Solve in whichever frame loses fewer digits, or refuse."""
    data, prior = energy.data, energy.prior
    # A prior that was found in a frame hands it on.
    handed_on = prior.frame if prior.frame and prior.frame.raw == data.features.row_basis else None
    with np.errstate(all="ignore"):  # Overflow ends as an infinite rounding estimate.
        best = _minimise_in(handed_on, energy)
        if best.rounding > _TRY_ANOTHER and (handed_on or data.centred):
            other = _minimise_in(None if handed_on else data.centred, energy)
            best = min(best, other, key=lambda found: found.rounding)
    if best.rounding > ACCURACY:
        raise PrecisionError(
            "float64 cannot deliver this posterior: rounding could move a mean by "
            f"{best.rounding:.0e} of its sd. Centre and scale x (and y, if it is far larger "
            "than its noise), use fewer terms, or strengthen the prior."
        )
    return best


def shared_by_outputs(values: Array, mean: Array) -> Array:
    """Repeat one value per point for each output, where the mean has several."""
    return values if mean.ndim == 1 else np.broadcast_to(values[:, None], mean.shape)


def _prior_rows(prior: Gaussian, frame: Frame | None) -> tuple[Array, Array, Array]:
    """R₀ and R₀m₀ in `frame`, and the size of the terms summed for each entry of R₀."""
    if prior.in_frame and prior.frame is frame:
        return _prior_rows(prior.in_frame, None)
    target = prior.factor @ prior.mean
    if frame is None:
        return prior.factor, target, prior.factor
    to_raw = frame.to_raw()
    return prior.factor @ to_raw, target, np.abs(prior.factor) @ np.abs(to_raw)


def _minimise_in(frame: Frame | None, energy: Energy) -> Minimum:
    data, beta, prior = energy
    size = data.size
    if prior.mean.shape[1:] not in ((), data.y.shape[1:]):
        raise InputError("The prior and y have different numbers of outputs.")
    prior_factor, prior_target, prior_terms = _prior_rows(prior, frame)
    stacked = math.sqrt(beta) * data.reduced(frame)
    squared_lengths = triangular.row_squares(stacked[:, :size].T)
    squared_lengths += triangular.row_squares(prior_terms.T)
    rows = np.empty((size, stacked.shape[1]), order="F")
    rows[:, :size], rows[:, size:] = prior_factor, prior_target.reshape(size, -1)
    stacked = triangular.absorb(stacked, rows)

    factor = stacked[:size, :size]
    mean, root = triangular.solve(factor, stacked[:size, size:]), triangular.invert(factor)
    value = triangular.row_squares(stacked[size:, size:].T)
    return Minimum(
        weights=Gaussian.from_frame(frame, Gaussian(mean=data.per_output(mean), factor=factor)),
        value=value,
        log_shrinkage=triangular.log_det(factor) - triangular.log_det(prior_factor),
        rounding=_rounding(squared_lengths, mean, root, value, frame),
    )


def _rounding(
    squared_lengths: Array, mean: Array, root: Array, value: Array, frame: Frame | None
) -> float:
    """QR is exact for columns that are off by ε times their length. To first order, that moves
    the answer through the weights' spread, through the residual, and through the mean's size."""
    variances = triangular.row_squares(root)
    conditioning, residual = math.sqrt(squared_lengths @ variances), math.sqrt(value.max())
    error = conditioning * (2 + residual) + 2 * math.sqrt((squared_lengths @ mean**2).max())
    if frame:
        to_raw = frame.to_raw()
        terms = np.abs(to_raw) @ (np.abs(mean).max(axis=1) + np.sqrt(variances))
        error += (terms / np.sqrt(triangular.row_squares(to_raw @ root))).max()
    return EPS * error if math.isfinite(error) else math.inf
