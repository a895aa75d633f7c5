"""Gaussian process regression against a model on `pm.gp`."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pymc as pm
from numpy.typing import ArrayLike

from bayescheck import text
from bayescheck.analytic.gaussian import Gaussian
from bayescheck.analytic.gaussian_process import GaussianProcess, gaussian_process, read_for
from bayescheck.analytic.kernel_search import TunedProcess
from bayescheck.analytic.kernels import Kernel
from bayescheck.analytic.numerics.design import Design
from bayescheck.analytic.prediction import Prediction
from bayescheck.engine.claim import Claim
from bayescheck.errors import InputError
from bayescheck.inputs import EPS, Array, finite, number, whole
from bayescheck.models import gaussian_process as gp_model
from bayescheck.regression import rounding, wording
from bayescheck.regression.check import (
    Pairing,
    RegressionResult,
    check,
    inputs_to_test,
    read,
    read_noise,
)
from bayescheck.regression.closed_form import ClosedForm, gaussian_clues
from bayescheck.regression.given import MAX_JOINT_ROWS, GivenNoise, GivenPrior
from bayescheck.regression.implied import Readout
from bayescheck.regression.kernel_peak import KernelPeak
from bayescheck.regression.pymc_kernels import in_pymc, inputs_for
from bayescheck.regression.reported import Predictions, Summaries
from bayescheck.sampling.coordinates import Coordinates
from bayescheck.sampling.density import Density

type Curve = Callable[[Array], tuple[ArrayLike, ArrayLike]]

_AT_DATA = 5
_MOST_POINTS = 20 + 3 * _AT_DATA


def verify_gp(
    x: Any,
    y: ArrayLike,
    kernel: Kernel,
    *,
    beta: ArrayLike,
    mean: float = 0.0,
    claim: Curve | GaussianProcess | None = None,
    **options: Any,
) -> RegressionResult:
    """Check `gaussian_process` against `pm.gp`: the evidence, and the curve at up to 35 points.

    Parameters
    ----------
    claim
        To check in place of the built-in one: a function from new inputs to the mean and the
        covariance of the curve there. Or a result of `maximize_evidence`, whose peak is then
        checked too.

    Examples
    --------
    >>> from bayescheck import RBF, noisy_sine
    >>> verify_gp(*noisy_sine(20), RBF(0.2), beta=25, draws=0).verdict
    'agree'
    """
    read_for(kernel, x, y)
    data, noise = read_noise(read(x, y, None), x, y, beta, None)
    paired = partial(pair, data, kernel, noise, number(mean, "mean"), claim)
    return check(data, options, paired, _MOST_POINTS)


def check_tuned(
    data: Design, tuned: TunedProcess, noise: GivenNoise, options: dict[str, Any]
) -> RegressionResult:
    """Both sides take the settings that the evidence chose, and PyMC's evidence must peak there."""
    paired = partial(pair, data, tuned.kernel, noise, tuned.prior_mean, tuned, "exact")
    return check(data, options, paired, _MOST_POINTS)


def pair(
    data: Design, kernel: Kernel, noise: GivenNoise, mean: float, claim: Any, whose: str = ""
) -> Pairing:
    rows = whole(len(data.y), "To verify a Gaussian process, the number of rows", 1, MAX_JOINT_ROWS)
    exact = gaussian_process(data.as_given[0], data.y, kernel, beta=noise.beta, mean=mean)
    x = inputs_to_test(data)
    points, where = np.unique(np.vstack([x, _near_the_data(data.x)]), axis=0, return_inverse=True)

    covariance = in_pymc(kernel, data.x)
    inputs = inputs_for(kernel, np.vstack([points, data.x]))
    scale = float(covariance(inputs, diag=True).max().eval(mode="FAST_COMPILE"))
    variance, beta = noise.sd**2, float(np.max(noise.beta))
    # A user's formula may invert C, which costs its condition number.
    lost = scale * (max(1.0, rows * scale * beta / 32) if callable(claim) else 1)
    jitter = float(np.clip(3e8 * EPS * lost, 1e-3 * variance, variance / 2))
    at_points, at_data = np.split(inputs, [len(points)])
    model = gp_model.model(at_points, at_data, data.y, covariance, noise.beta, mean, jitter)

    def with_jitter(centre: Array, cov: Array) -> Gaussian:
        return Gaussian.from_cov(centre, cov + jitter * np.eye(len(points)))

    tested = claim if isinstance(claim, GaussianProcess) else exact
    own = partial(data.features.on_inputs(exact.curve), points)
    curve = with_jitter(
        *_claimed(claim, points)
        if callable(claim)
        else tested.curve(data.features.as_given(points))
    )

    def predict(x: Array) -> Prediction:
        """The jitter counts as part of the curve, and so not as noise."""
        if callable(claim):
            centre, cov = _claimed(claim, x)
            return Prediction(centre, cov.diagonal() + jitter, variance - jitter)
        found = tested.predict(data.features.as_given(x))
        return Prediction(found.mean, found.curve_spread + jitter, found.noise_spread - jitter)

    misfit = rows + float(exact.whitened @ exact.whitened)
    joint = ClosedForm(
        curve,
        _labels(points),
        partial(rounding.gaussian_process, curve, misfit=misfit, beta=beta, scale=lost),
        None if callable(claim) else tested.log_evidence,
        whose or ("exact" if claim is None else "claimed"),
        diagnose=None if claim is None else lambda: gaussian_clues(curve, with_jitter(*own())),
        are_weights=False,
    )
    each = np.eye(len(points))
    at_x = Readout(each[where.ravel()[: len(x)]])
    predictions = Predictions(curve, x, at_x, predict, noise=(variance - jitter) ** 0.5)
    claims: list[Claim] = [joint]
    if not callable(claim):
        claims += [Summaries(curve, curve, Readout(each)), predictions]
    if isinstance(claim, TunedProcess):
        claims.append(KernelPeak(data.x, data.y, kernel, noise.beta, mean, claim.chosen))
    regression = wording.described(data, replace(exact, notes=tested.notes))
    return Pairing(
        model, claims, regression, partial(_accelerated, model, data.y), drawn=predictions
    )


def _near_the_data(x: Array) -> Array:
    """Some rows, and points on the way to their nearest neighbours, where covariances are large."""
    rows = x[np.linspace(0, len(x) - 1, _AT_DATA).astype(int)]
    distances = np.linalg.norm(rows[:, None] - x, axis=-1)
    nearest = x[np.where(distances > 0, distances, np.inf).argmin(axis=1)]
    return np.vstack([rows + share * (nearest - rows) for share in (0, 0.3, -1)])


def _labels(points: Array) -> list[str]:
    """With enough digits to tell timestamps apart."""
    for digits in (6, 9, 12, 17):
        labels = [f"f({', '.join(text.numbers(point, digits))})" for point in points]
        if len(set(labels)) == len(labels):
            break
    return labels


def _claimed(claim: Curve, x: Array) -> tuple[Array, Array]:
    mean, cov = (
        finite(part, "The claim") for part in claim(x[:, 0].copy() if x.shape[1] == 1 else x.copy())
    )
    if mean.size != len(x) or cov.shape != (len(x), len(x)):
        raise InputError(
            f"For {len(x)} inputs, the claim must return a mean shaped ({len(x)},) and a "
            f"covariance shaped ({len(x)}, {len(x)}), not {mean.shape} and {cov.shape}."
        )
    return mean.ravel(), cov


def _accelerated(model: pm.Model, y: Array) -> Coordinates:
    """In the model, y is linear in f with correlated noise: a regression, which is read off it."""
    density, (f, observed) = Density(model), (model[name].owner for name in ("f", "y"))
    start = np.zeros((1, density.layout.size))
    (m0,), (prior_cov,) = density.function(f.op.dist_params(f))(start)
    prior = GivenPrior.of(None, (m0, prior_cov), [])
    means, covs = density.function(observed.op.dist_params(observed))(
        m0 + np.vstack([start, prior.root.T])
    )
    phi = np.linalg.solve(prior.root.T, means[1:] - means[0]).T
    return prior.accelerated(phi, y - means[0] + phi @ m0, GivenNoise(None, covs[0]))
