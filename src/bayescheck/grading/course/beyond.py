"""Lesson 11: models with no closed form."""

from typing import Any

import numpy as np
from scipy.special import expit

from bayescheck.grading.course.catalogue import EXERCISES, in_the_course, require_names
from bayescheck.grading.course.problems import classes, positives, schools
from bayescheck.inputs import Array


@in_the_course(
    positives("residual", "sigma", "nu"),
    "pull",
    wrong={"It is the Gaussian's pull.": lambda residual, sigma, nu: residual / sigma**2},
    marks=2,
    hint="As ν grows it must become the Gaussian's pull, and as r grows it must fade.",
)
def pull(residual: float, sigma: float, nu: float) -> float:
    return (nu + 1) * residual / (nu * sigma**2 + residual**2)


@in_the_course(classes, "", marks=2, hint="α is a precision, σ is a scale, and y must be observed.")
def robust_model(Phi: Array, y: Array, alpha: float, sigma: float, nu: float) -> Any:
    import pymc as pm

    with pm.Model(model=None) as model:
        w = pm.Normal("w", 0, tau=alpha, shape=Phi.shape[1])
        pm.StudentT("y", nu=nu, mu=Phi @ w, sigma=sigma, observed=y)
    return require_names(model)


@in_the_course(classes, "", marks=2, hint="Φw is the log of the odds, not the probability.")
def logistic_model(Phi: Array, t: Array, alpha: float) -> Any:
    import pymc as pm

    with pm.Model(model=None) as model:
        w = pm.Normal("w", 0, tau=alpha, shape=Phi.shape[1])
        pm.Bernoulli("t", logit_p=Phi @ w, observed=t)
    return require_names(model)


@in_the_course(
    classes,
    "matrix",
    wrong={
        "The prior's curvature is missing.": lambda w, Phi, alpha: EXERCISES["curvature"](w, Phi, 0)
    },
    marks=2,
    hint="It is lesson 5's S⁻¹, with a β of its own for each row.",
)
def curvature(w: Array, Phi: Array, alpha: float) -> Array:
    p = expit(Phi @ w)
    return alpha * np.eye(len(w)) + Phi.T * (p * (1 - p)) @ Phi


def _centred(y: Array, error: Array, spread: float) -> Any:
    import pymc as pm

    with pm.Model(model=None) as model:
        mu, tau = pm.Normal("mu", 0, spread), pm.HalfNormal("tau", spread)
        pm.Normal("y", pm.Normal("theta", mu, tau, shape=len(y)), error, observed=y)
    return model


@in_the_course(
    schools,
    "",
    wrong={"It is still the model with the funnel.": _centred},
    marks=2,
    hint="The prior on z must not depend on μ or τ, and θ must keep its distribution.",
)
def without_funnel(y: Array, error: Array, spread: float) -> Any:
    import pymc as pm

    with pm.Model(model=None) as model:
        mu, tau = pm.Normal("mu", 0, spread), pm.HalfNormal("tau", spread)
        theta = pm.Deterministic("theta", mu + tau * pm.Normal("z", 0, 1, shape=len(y)))
        pm.Normal("y", theta, error, observed=y)
    return require_names(model)
