"""Coordinates in which a linear model with an unknown noise sd σ has no funnel.

As in `accelerator`, rotations make Φ diagonal, with gains g and rotated data z. A weight's spread
then shrinks with σ, which would defeat NUTS, so it is non-centred: u = g z/h² + θσ/h, with
h² = g² + σ². The density that is sampled is still the PyMC model's, with the Jacobian of that map.
"""

from functools import cache
from typing import Any

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
from scipy import special

from bayescheck.inputs import Array
from bayescheck.models.integrated_noise import add_noise_sd
from bayescheck.sampling.coordinates import Coordinates
from bayescheck.sampling.graphs import substituted
from bayescheck.sampling.program import Program
from bayescheck.sampling.rotations import diagonalised, reduce_rows

_START_COUNT = 64


def build_noise_scaled_coordinates(
    phi: Array, y: Array, prior_sd: float, bounds: tuple[float, float]
) -> Coordinates:
    """For weights with the prior N(0, prior_sd² I), followed by ln σ between `bounds`."""
    (row_count, size), (lower, upper) = phi.shape, bounds
    reduced_phi, reduced_y = reduce_rows(phi, y)
    rotation, gains, rotated_y = diagonalised(prior_sd * reduced_phi, reduced_y)

    def convert_to_points(theta: Array) -> Array:
        log_sigma = lower + (upper - lower) * special.expit(theta[:, size:])
        u = _shift_and_scale(theta[:, :size], np.exp(log_sigma), gains, rotated_y[:-1])[0]
        return np.hstack([prior_sd * u @ rotation.T, log_sigma])

    starts = np.random.default_rng(0).uniform(-1, 1, (_START_COUNT, size + 1))
    # Each chain starts with a σ near the root mean square of y, a hundredth of the upper bound.
    starts[:, size] = special.logit(1 + (starts[:, size] - np.log(100)) / (upper - lower))
    eigenvalues = np.sort(gains**2)[::-1][:row_count]
    data = np.concatenate([[lower, upper, row_count], gains, rotated_y, eigenvalues])
    return Coordinates(_build_program(), convert_to_points, starts, data=data, has_heavy_tails=True)


def _shift_and_scale(theta: Any, sigma: Any, gains: Any, rotated_y: Any) -> tuple[Any, Any]:
    """Return u, and its derivative in θ. The arguments may be arrays or symbols."""
    total = gains**2 + sigma**2
    scale = sigma / total**0.5
    return gains * rotated_y / total + scale * theta, scale


@cache
def _build_program() -> Program:
    """The model is built once, on placeholders, and serves all data of all sizes."""
    scalars = [pytensor.shared(np.float64(value)) for value in (0, 1, 2)]
    lower, upper, row_count = scalars
    means, y, eigenvalues, weights = vectors = [pytensor.shared(np.ones(2)) for _ in range(4)]
    with pm.Model(model=None) as model:
        pm.Normal("u", observed=weights)
        sigma = add_noise_sd(eigenvalues, row_count, lower, upper)
        pm.Normal("y", mu=means, sigma=sigma, observed=y)
    prior = model.logp([model["u"], model["log_sigma"], *model.potentials])
    (rows,), (noise_sd,) = model.logp(model["y"], sum=False), model.replace_rvs_by_values([sigma])

    def compute_log_density(theta: Any, data: Any) -> Any:
        size = theta.shape[0] - 1
        gains, rotated_y = data[3 : 3 + size], data[3 + size : 4 + 2 * size]
        swaps = {each: data[k] for k, each in enumerate(scalars)}
        swaps[model.rvs_to_values[model["log_sigma"]]] = theta[-1]
        (sd,) = substituted([noise_sd], swaps)
        u, scale = _shift_and_scale(theta[:-1], sd, gains, rotated_y[:-1])
        # After the D rotated rows come the residual's, and one of the rows that are all zero.
        values = pt.join(0, gains * u, pt.zeros(2)), pt.join(0, rotated_y, pt.zeros(1))
        swaps |= dict(zip(vectors, [*values, data[4 + 2 * size :], u], strict=True))
        log_prior, log_rows = substituted([prior, rows], swaps)
        zero_rows = (data[2] - size - 1) * log_rows[-1]
        return log_prior + log_rows[:-1].sum() + zero_rows + pt.log(scale).sum()

    return Program(compute_log_density)
