"""The closed forms whose PyMC models sample the noise too."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bayescheck.analytic.bases import BasisLike
from bayescheck.analytic.gaussian import GaussianLike
from bayescheck.analytic.known_noise import features_of
from bayescheck.analytic.least_squares import flat_posterior, least_squares
from bayescheck.analytic.numerics.design import Design
from bayescheck.analytic.prediction import Prediction
from bayescheck.analytic.unknown_noise import unknown_noise
from bayescheck.errors import InputError
from bayescheck.models import least_squares as flat_model
from bayescheck.models import unknown_noise as noise_model
from bayescheck.regression import rounding, wording
from bayescheck.regression.check import Pairing, RegressionResult, check, everything_about, read
from bayescheck.regression.given import mean_and_root, with_unknown_noise
from bayescheck.regression.model_fit import Regression
from bayescheck.sampling.accelerator import accelerated


def verify_unknown_noise(
    x: Any,
    y: Any,
    basis: BasisLike = None,
    *,
    penalty: float | None = None,
    prior: GaussianLike | None = None,
    g: float | None = None,
    a0: float,
    b0: float,
    **options: Any,
) -> RegressionResult:
    """Check `unknown_noise`, with the same arguments, against a PyMC model that samples σ².

    Examples
    --------
    >>> from bayescheck import Polynomial, noisy_sine
    >>> x, y = noisy_sine(20)
    >>> verify_unknown_noise(x, y, Polynomial(3), penalty=0.01, a0=2, b0=1, draws=0).verdict
    'agree'
    """
    data = read(x, y, basis, like=features_of(prior))
    return check(data, options, partial(pair, data, penalty, a0, b0, prior, g))


def pair(
    data: Design, penalty: Any, a0: float, b0: float, prior: Any = None, g: Any = None
) -> Pairing:
    exact = unknown_noise(*data.as_given, penalty=penalty, prior=prior, g=g, a0=a0, b0=b0)
    unit = exact.given_noise.prior.scaled(exact.given_noise.beta)
    claims = everything_about(exact, data, partial(rounding.unknown_noise, data, exact, unit))

    phi, y = data.matrix(), data.y
    build: Any = noise_model.model_with_prior
    given: dict[str, Any] = {"a0": float(a0), "b0": float(b0)}
    if penalty is not None:
        build, given["penalty"] = noise_model.model, float(penalty)
    elif prior is not None:
        given["m0"], given["L0"] = mean_and_root(prior)
    else:
        given["m0"], given["L0"] = np.zeros(data.size), noise_model.zellner(phi, float(g))
    root = given["L0"] if penalty is None else given["penalty"] ** -0.5
    accelerator = partial(with_unknown_noise, phi, y, float(a0), float(b0), root, given.get("m0"))
    return Pairing(build(phi, y, **given), claims, wording.described(data, exact), accelerator)


def verify_least_squares(
    x: ArrayLike, y: ArrayLike, basis: BasisLike = None, **options: Any
) -> RegressionResult:
    """Check `least_squares` against a PyMC model with flat priors on w and ln σ.

    There the weights are Student-t around ŵ, with the standard errors as their scales, and σ² is
    InverseGamma((N − D)/2, N/2β_ML).

    Examples
    --------
    >>> from bayescheck import Polynomial, noisy_sine
    >>> verify_least_squares(*noisy_sine(20), Polynomial(3), draws=0).verdict
    'agree'
    """
    data = read(x, y, basis)
    return check(data, options, partial(_pair_flat, data))


def _pair_flat(data: Design) -> Pairing:
    fitted = least_squares(*data.as_given)
    if not math.isfinite(fitted.noise_precision):
        raise InputError("The fit is exact, so a flat prior has no posterior. Use fewer terms.")
    exact = flat_posterior(fitted, data)

    def predict(x: Any) -> Prediction:
        return replace(exact.predict(x), mean=fitted.predict(x))

    joint, summaries, predictions = everything_about(
        exact, data, partial(rounding.unknown_noise, data, exact, None)
    )
    claims = [
        joint,
        replace(summaries, stderr=fitted.stderr),
        replace(predictions, predict=data.features.on_inputs(predict)),
    ]

    phi, y = data.matrix(), data.y
    units: dict[str, Any] = {"prior_root": None, "variance": float(y @ y) / len(y)}
    accelerator = partial(accelerated, flat_model.model, phi, y, {}, **units)
    regression = Regression(data, exact, "flat", "N(0, σ²) with a flat prior on ln σ")
    return Pairing(flat_model.model(phi, y), claims, regression, accelerator)
