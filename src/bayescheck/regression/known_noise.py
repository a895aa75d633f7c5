"""The Gaussian posterior against its PyMC model."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bayescheck.analytic.bases import BasisLike
from bayescheck.analytic.evidence import TunedPosterior, maximize_evidence
from bayescheck.analytic.gaussian import Gaussian, GaussianLike, as_gaussian
from bayescheck.analytic.kernels import Kernel
from bayescheck.analytic.known_noise import Posterior, features_of, posterior
from bayescheck.analytic.numerics.design import Design
from bayescheck.analytic.numerics.squares import curve
from bayescheck.analytic.prediction import Prediction
from bayescheck.analytic.relevance import SparsePosterior
from bayescheck.engine.claim import Claim
from bayescheck.errors import InputError
from bayescheck.inputs import Array, finite, labels_of
from bayescheck.regression import default_prior, gaussian_process, outputs, rounding, wording
from bayescheck.regression.check import (
    Pairing,
    RegressionResult,
    check,
    inputs_to_test,
    read,
    read_noise,
)
from bayescheck.regression.closed_form import ClosedForm, evidence_of, gaussian_clues
from bayescheck.regression.evidence_peak import EvidencePeak, RelevancePeak
from bayescheck.regression.given import GivenNoise, GivenPrior
from bayescheck.regression.implied import Readout
from bayescheck.regression.missing import drop_missing_rows
from bayescheck.regression.reported import Predictions, Summaries

type Predictive = Callable[[Array], tuple[ArrayLike, ArrayLike]]


def verify(
    x: Any,
    y: Any,
    basis: BasisLike | Kernel = None,
    *,
    alpha: ArrayLike | None = None,
    beta: ArrayLike | None = None,
    noise_cov: ArrayLike | None = None,
    prior: GaussianLike | None = None,
    claim: GaussianLike | None = None,
    predictive: Predictive | None = None,
    drop_missing: bool = False,
    **options: Any,
) -> RegressionResult:
    """Check the exact posterior, predictive and evidence against a PyMC model.

    With `alpha` or `prior`, the model and the arguments are those of `posterior`. With neither,
    they are those of `fit`.

    Parameters
    ----------
    claim
        A posterior to check in place of the built-in one: a Gaussian or a pair (mean, cov).
    predictive
        Likewise: a function from a design matrix to the mean and variance of new observations.
    drop_missing
        Leave out the rows that have a missing value.
    **options
        `seed`, `draws`, `chains`, `level` and `progress`: see `Options`.

    Examples
    --------
    >>> from bayescheck import Polynomial, course_example
    >>> verify(*course_example(), Polynomial(9), alpha=0.01, beta=1000, draws=0).verdict
    'agree'
    """
    if drop_missing:
        x, y, beta, noise_cov, _ = drop_missing_rows(x, y, beta, noise_cov)
    if isinstance(basis, Kernel):
        if any(each is not None for each in (alpha, noise_cov, prior, claim, predictive)):
            raise InputError("With a kernel, only beta can be given. `verify_gp` takes a claim.")
        tuned = maximize_evidence(x, y, basis, beta=beta)
        data, given = read_noise(read(x, y, None), x, y, tuned.beta if beta is None else beta, None)
        return gaussian_process.check_tuned(data, tuned, given, options)
    data, noise = read(x, y, basis, like=features_of(prior) or features_of(claim)), None
    if beta is not None or noise_cov is not None:
        data, noise = read_noise(data, x, y, beta, noise_cov)
    if alpha is None and prior is None:
        if claim is not None or predictive:
            raise InputError("To check a claim of your own, give either alpha or prior, and beta.")
        return check(data, options, partial(default_prior.pair, data, noise))
    if noise is None:
        raise InputError("With alpha or prior, give beta too. `maximize_evidence` can choose it.")
    if data.y.ndim > 1:
        if predictive:
            raise InputError("predictive takes one output: give it one column of y at a time.")
        paired = partial(outputs.pair, data, alpha, noise, prior, claim, labels_of(y))
        return check(data, options, paired, data.size * data.y.shape[1], outputs.OutputsResult)
    return check(data, options, partial(pair, data, alpha, noise, prior, claim, predictive))


def pair(
    data: Design,
    alpha: Any,
    noise: GivenNoise,
    prior: GaussianLike | None = None,
    claim: GaussianLike | None = None,
    predictive: Predictive | None = None,
    whose: str | None = None,
) -> Pairing:
    features = data.features
    exact = posterior(
        *data.as_given, alpha=alpha, beta=noise.beta, noise_cov=noise.cov, prior=prior
    )
    tested = exact if claim is None else as_gaussian(claim, data.size, "claim")
    if (own := features_of(claim)) and own.differ_from(features.columns) and features.labelled:
        raise InputError(f"The claim has the columns {own.columns}, not {features.columns}.")

    phi, given = data.matrix(), GivenPrior.of(alpha, prior, features.names)
    model = given.model(phi, data.y, noise)
    accelerator = partial(given.accelerated, phi, data.y, noise)

    def bound(w: Array) -> Array:
        joint = rounding.likelihood(data, w, noise.sd**-2)
        # PyMC gets any full prior as a Cholesky factor of its covariance.
        joint += rounding.gaussian(exact.prior, w, from_cov=prior is not None)
        return joint + rounding.gaussian(tested, w, from_cov=not isinstance(tested, Posterior))

    whose = whose or ("exact" if claim is None and not predictive else "claimed")
    clues = None if claim is None else partial(gaussian_clues, claim, exact)
    evidence = None if given.root is None else evidence_of(tested, prior, len(data.y))
    claims: list[Claim] = [ClosedForm(tested, exact.names, bound, evidence, whose, diagnose=clues)]
    x = inputs_to_test(data)
    implied = partial(_implied, tested, data, noise.sd**2)
    predictions = Predictions(
        tested,
        x,
        Readout(features.basis.matrix(x)),
        implied,
        noise=None if noise.even else noise.sd,
    )
    if predictive:
        slack = float(rounding.gaussian(tested, tested.mean[None], from_cov=True)[0])
        predict = partial(_predict, predictive, data)
        claims.append(replace(predictions, predict=predict, whole=False, slack=slack))
    if isinstance(tested, Posterior):
        claims.append(Summaries(tested, tested, Readout(np.eye(data.size))))
        if not predictive:
            claims.append(replace(predictions, predict=features.on_inputs(tested.predict)))
    if isinstance(tested, TunedPosterior) and isinstance(given.root, float):
        claims.append(
            EvidencePeak(
                tested, given.arguments["alpha"], *noise.evened(phi, data.y), noise.log_scale
            )
        )
    if isinstance(tested, SparsePosterior) and alpha is not None:
        claims.append(RelevancePeak(tested, given.arguments["alpha"], *noise.evened(phi, data.y)))
    # The posterior that chose α and β is the same one, and has notes on that choice.
    shown = tested if isinstance(tested, Posterior) and whose == "exact" else exact
    return Pairing(model, claims, wording.described(data, shown), accelerator, drawn=predictions)


def _implied(weights: Gaussian, data: Design, noise: float, x: Array) -> Prediction:
    features = data.features
    return Prediction(*curve(weights, features, features.rows(features.as_given(x))), noise)


def _predict(predictive: Predictive, data: Design, x: Array) -> Prediction:
    phi = data.features.basis.matrix(x)
    mean, variance = (finite(part, "The predictive").ravel() for part in predictive(phi.copy()))
    if mean.shape != (len(phi),) or variance.shape != mean.shape or (variance <= 0).any():
        raise InputError("predictive must return a mean and a positive variance for each row.")
    return Prediction(mean, variance, 0.0)
