"""The default model against its PyMC model."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pymc as pm

from bayescheck.analytic.bases import AS_GIVEN
from bayescheck.analytic.features import Features
from bayescheck.analytic.numerics.design import Design, in_range
from bayescheck.inputs import Array
from bayescheck.models import default_prior, integrated_noise
from bayescheck.models.default_prior import PRIOR_SD
from bayescheck.regression import rounding, wording
from bayescheck.regression.check import Pairing, inputs_to_test
from bayescheck.regression.closed_form import ClosedForm
from bayescheck.regression.fitting import fit
from bayescheck.regression.given import GivenNoise, with_known_noise
from bayescheck.regression.implied import Readout
from bayescheck.regression.integrated_noise import build_pairing
from bayescheck.regression.model_columns import center_columns
from bayescheck.regression.reported import Predictions, Summaries
from bayescheck.sampling.noise_scaled import build_noise_scaled_coordinates


def pair(data: Design, noise: GivenNoise | None) -> Pairing:
    """`noise` is None if σ is to be integrated out."""
    given: dict[str, Any] = {"beta": noise.beta, "noise_cov": noise.cov} if noise else {}
    exact, features = fit(*data.as_given, **given), data.features

    # Both sides share only the raw basis. The centring and the scales are the model's own.
    centered = center_columns(features.row_basis, data.rows)
    phi, y = in_range(centered.evaluate_matrix(data.rows)), data.y
    to_weights, offset = default_prior.units(phi, y, centered.has_intercept)
    columns, deviations = phi @ to_weights, y - phi @ offset
    model = default_prior.model(phi, y, intercept=centered.has_intercept, **given)
    pm.Deterministic("w", centered.to_raw @ model["w_centred"], model=model)

    def read_through(matrix: Array) -> Readout:
        return Readout(matrix @ to_weights, matrix @ offset)

    def read_curve(x: Array) -> Readout:
        return read_through(centered.evaluate_matrix(features.rows(features.as_given(x))))

    # Each side mixes the base columns for itself, so the terms that cancel there count as rounding.
    base = centered.evaluate_base(data.rows)
    base_data = replace(data, rows=base, features=Features(AS_GIVEN, tuple(exact.names)))
    base_weights = read_through(np.eye(data.size) if centered.mixing is None else centered.mixing)

    def bound_likelihood(v: Array, beta: Array | float) -> Array:
        return rounding.likelihood(base_data, base_weights(v), beta)

    weights, standardised = read_through(centered.to_raw), exact.standardised
    if noise is None:
        bounds = integrated_noise.choose_noise_bounds(phi, y, offset[0])
        return build_pairing(
            data,
            model,
            exact,
            standardised,
            weights=weights,
            read_curve=read_curve,
            bound_likelihood=bound_likelihood,
            accelerator=partial(
                build_noise_scaled_coordinates, columns, deviations, PRIOR_SD, bounds
            ),
        )

    def bound_rounding(v: Array) -> Array:
        return rounding.gaussian(standardised, v) + bound_likelihood(v, noise.sd**-2)

    x, predict = inputs_to_test(data), features.on_inputs(exact.predict)
    claims = [
        ClosedForm(standardised, exact.names, bound_rounding, exact.log_evidence, shown=exact),
        Summaries(standardised, exact, weights),
        Predictions(
            standardised, x, read_curve(x), predict, noise=None if noise.even else noise.sd
        ),
    ]
    accelerator = partial(with_known_noise, *noise.evened(columns, deviations), PRIOR_SD)
    return Pairing(model, claims, wording.described(data, exact), accelerator, weights)
