"""A posterior with σ integrated out, against a PyMC model that samples σ."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pymc as pm

from bayescheck.analytic.integrated_noise import JointPosterior
from bayescheck.analytic.mixture_posterior import MixturePosterior, infer_noise_given_alpha
from bayescheck.analytic.numerics.design import Design
from bayescheck.inputs import Array
from bayescheck.models import integrated_noise
from bayescheck.regression import rounding, wording
from bayescheck.regression.check import Pairing, inputs_to_test
from bayescheck.regression.implied import Readout
from bayescheck.regression.mixture_claims import (
    MixtureClosedForm,
    MixturePredictions,
    MixtureReference,
    MixtureSummaries,
)
from bayescheck.sampling.coordinates import Coordinates
from bayescheck.sampling.noise_scaled import build_noise_scaled_coordinates


def pair_given_alpha(data: Design, alpha: float) -> Pairing:
    """For the prior w ~ N(0, I/α)."""
    exact, phi = infer_noise_given_alpha(data, alpha), data.matrix()
    bounds = integrated_noise.choose_noise_bounds(phi, data.y, 0.0)
    return build_pairing(
        data,
        integrated_noise.model(phi, data.y, alpha, bounds),
        exact,
        exact.joint,
        weights=Readout(np.eye(data.size)),
        read_curve=lambda x: Readout(data.features.basis.matrix(x)),
        bound_likelihood=partial(rounding.likelihood, data),
        accelerator=partial(build_noise_scaled_coordinates, phi, data.y, alpha**-0.5, bounds),
    )


def build_pairing(
    data: Design,
    model: pm.Model,
    exact: MixturePosterior,
    joint: JointPosterior,
    *,
    weights: Readout,
    read_curve: Callable[[Array], Readout],
    bound_likelihood: Callable[[Array, Array], Array],
    accelerator: Callable[[], Coordinates],
) -> Pairing:
    """`joint` is `exact` over the model's unknowns, from which `weights` reads the user's.

    `bound_likelihood(unknowns, beta)` bounds the round-off error of the log likelihood.
    """

    def bound_rounding(points: Array) -> Array:
        beta = np.exp(-2 * points[:, -1])
        return bound_likelihood(points[:, :-1], beta) + rounding.bound_mixture(joint, points)

    x, reference = inputs_to_test(data), MixtureReference(joint)
    predict = data.features.on_inputs(exact.predict)
    claims = [
        MixtureClosedForm(joint, exact.names, bound_rounding, exact.log_evidence, posterior=exact),
        MixtureSummaries(reference, exact, weights),
        MixturePredictions(joint, x, read_curve(x), predict, reference=reference),
    ]
    return Pairing(model, claims, wording.described(data, exact), accelerator, weights)
