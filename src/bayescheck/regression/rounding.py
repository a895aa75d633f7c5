"""Bounds on the rounding of log densities: the density test's tolerances."""

import numpy as np

from bayescheck.analytic.gaussian import Gaussian
from bayescheck.analytic.integrated_noise import LEAST_SINGULAR_VALUE, JointPosterior
from bayescheck.analytic.numerics import triangular
from bayescheck.analytic.numerics.design import Design
from bayescheck.analytic.unknown_noise import NormalInverseGamma
from bayescheck.inputs import EPS, Array

# The sums below add up the sizes of the terms that are rounded. See docs/verdict.md for how much
# of this margin right formulas use.
_MARGIN = 32 * EPS
_QUADRATURE_ERROR = 1e-9  # Of a log evidence.


def likelihood(data: Design, weights: Array, beta: Array | float) -> Array:
    """For ln N(y | Φw, I/β): each residual is off by ε times the terms that cancel in it."""
    extended = np.column_stack([weights, -np.ones(len(weights))])
    residual = np.linalg.norm(extended @ data.reduced().T, axis=1)
    terms = _in_quadrature(extended, data.reduced())
    logs = len(data.y) * (1 + np.abs(np.log(beta)))
    if data.noise:  # Each side factorises a covariance for itself.
        logs += np.abs(np.log(data.noise.variances)).sum()
        logs += data.noise.conditioning * (len(data.y) + beta * residual**2) / 32
        terms = terms * data.noise.conditioning**0.5
    return _MARGIN * (beta * residual * terms + logs)


def gaussian(
    normal: Gaussian, weights: Array, variance: Array | float = 1.0, *, from_cov: bool = False
) -> Array:
    """For ln N(w | m, variance · S).

    A Gaussian that came as a covariance, perhaps from `inv`, has been through its condition
    number twice more.
    """
    distance = 1 + np.linalg.norm(normal.whiten(weights), axis=1) / np.sqrt(variance)
    sizes = np.maximum(np.abs(weights), np.abs(normal.mean))
    terms = _in_quadrature(sizes, normal.factor) / np.sqrt(variance)
    if from_cov:
        conditioning = triangular.condition(normal.factor, normal.root)
        fit = np.linalg.norm(normal.factor @ normal.mean)
        terms = terms + conditioning**2 * (distance + fit)
    diagonal = normal.factor.diagonal()
    logs = np.abs(np.log(np.abs(diagonal[diagonal != 0]))).sum()  # Zero is a flat prior.
    return _MARGIN * (
        distance * terms + 2 * logs + len(normal.mean) * (1 + np.abs(np.log(variance)))
    )


def noise_posterior(claim: NormalInverseGamma, points: Array) -> Array:
    """For the claim's own density when σ² is the last coordinate."""
    weights, variance = points[:, :-1], points[:, -1]
    logs = 1 + np.abs(np.log(variance)) + abs(np.log(claim.b)) + abs(np.log(claim.a))
    return gaussian(claim.unit, weights, variance) + _MARGIN * (claim.a * logs + claim.b / variance)


def unknown_noise(
    data: Design, claim: NormalInverseGamma, prior: Gaussian | None, points: Array
) -> Array:
    """For the joint and the claim together. `prior` is N(m₀, V₀), or None if it is flat."""
    weights, variance = points[:, :-1], points[:, -1]
    bound = likelihood(data, weights, 1 / variance) + noise_posterior(claim, points)
    return bound + gaussian(prior, weights, variance) if prior else bound


def bound_mixture(claim: JointPosterior, points: Array) -> Array:
    """For the claim's own density when ln σ is the last coordinate."""
    noise, log_sigma = claim.noise, points[:, -1]
    means, sds = noise.compute_conditional(log_sigma)
    u = claim.prior.whiten(points[:, :-1]) @ claim.V
    distance = 1 + np.linalg.norm((u - means) / sds, axis=1)
    terms = (np.linalg.norm(u, axis=1) + np.linalg.norm(means, axis=1)) / sds.min(axis=1)
    logs = np.abs(noise.compute_log_joint(log_sigma)) + np.abs(np.log(sds)).sum(axis=1)
    # The PyMC side's singular values are each off by ε times the largest.
    least = LEAST_SINGULAR_VALUE * np.exp(noise.bounds[1])
    logs += (noise.s.max() / np.hypot(noise.s[: noise.N], least)).sum() / 32
    return _MARGIN * (distance * terms + logs + abs(claim.log_evidence)) + _QUADRATURE_ERROR


def gaussian_process(
    claim: Gaussian, values: Array, misfit: float, beta: float, scale: float
) -> Array:
    """Both sides factorise the covariance J of f and y, whose entries are off by ε times `scale`.

    That moves the log density by about as much times ‖J⁻¹(f, y)‖² + tr J⁻¹. The part for f is the
    slope of the log posterior. That for y is at most β times the squared lengths of the whitened f
    and y; `misfit` is the latter, plus the number of rows.
    """
    white = claim.whiten(values)
    of_f = triangular.row_squares(white @ claim.factor) + triangular.row_squares(claim.factor).sum()
    of_y = beta * (triangular.row_squares(white) + misfit)
    logs = misfit * (1 + abs(np.log(beta)))
    return _MARGIN * (scale * (of_f + of_y) + logs) + gaussian(claim, values)


def total(value: float, terms: int) -> float:
    """For a log density that is a plain sum of `terms` logarithms and squares."""
    return _MARGIN * (abs(value) + 50 * terms)


def _in_quadrature(weights: Array, matrix: Array) -> Array:
    """The size of the terms in `matrix @ w`. Each column rounds on its own, so squares add."""
    return np.sqrt(weights**2 @ triangular.row_squares(matrix.T))
