"""Lesson 7: the workflow, on the penguins."""

from typing import Any

import numpy as np

from bayescheck.grading.course.catalogue import EXERCISES, in_the_course, require_names
from bayescheck.grading.course.problems import Problem, birds, paired
from bayescheck.inputs import Array

_PRIORS = "Check each prior against the text, and that y is observed."


@in_the_course(birds, "", marks=2, hint=_PRIORS)
def line_model(x: Array, y: Array, spread: float) -> Any:
    import pymc as pm

    with pm.Model(model=None) as model:
        a, b = pm.Normal("a", 17, spread), pm.Normal("b", 0, spread)
        pm.Normal("y", a + b * x, pm.Exponential("sigma", 1), observed=y)
    return require_names(model)


@in_the_course(birds, "", marks=2, hint=f"There are three intercepts. {_PRIORS}")
def species_model(x: Array, species: Array, y: Array, spread: float) -> Any:
    import pymc as pm

    with pm.Model(model=None) as model:
        a, b = pm.Normal("a", 17, spread, shape=3), pm.Normal("b", 0, spread)
        pm.Normal("y", a[species] + b * x, pm.Exponential("sigma", 1), observed=y)
    return require_names(model)


@in_the_course(birds, "", marks=2, hint=f"c is added for males only. {_PRIORS}")
def sex_model(x: Array, species: Array, male: Array, y: Array, spread: float) -> Any:
    import pymc as pm

    with pm.Model(model=None) as model:
        a, b = pm.Normal("a", 17, spread, shape=3), pm.Normal("b", 0, spread)
        mean = a[species] + b * x + pm.Normal("c", 0, spread) * male
        pm.Normal("y", mean, pm.Exponential("sigma", 1), observed=y)
    return require_names(model)


def _one_model(rng: np.random.Generator) -> list[Problem]:
    """Just one, as each takes seconds. The trace is made up, which does for simulating from it."""
    from arviz_base import from_dict

    x = rng.normal(size=30)
    model = line_model(x, rng.normal(20 + 2 * x), rng.uniform(2, 4))
    centres = {"a": rng.uniform(19, 21), "b": rng.uniform(1, 3), "sigma": rng.uniform(1.5, 2)}
    draws = {name: rng.normal(centre, 0.2, (4, 1000)) for name, centre in centres.items()}
    return [{"model": model, "trace": from_dict({"posterior": draws})}]


@in_the_course(_one_model, "", hint="Pass the model, ask for 4,000 draws, and return the result.")
def prior_draws(model: Any) -> Any:
    import pymc as pm

    return pm.sample_prior_predictive(4000, model=model, random_seed=1)


@in_the_course(_one_model, "", hint="Pass the model, ask for four chains, and return the result.")
def posterior_draws(model: Any) -> Any:
    import pymc as pm

    return pm.sample(model=model, chains=4, random_seed=1, quiet=True)


@in_the_course(_one_model, "", hint="Pass the trace and the model, and return the result.")
def replicate_draws(model: Any, trace: Any) -> Any:
    import pymc as pm

    return pm.sample_posterior_predictive(trace, model=model, random_seed=1, progressbar=False)


@in_the_course(
    paired,
    "difference, error",
    wrong={
        "It takes the two totals for independent, but both models score the same points.": (
            lambda a, b: (np.sum(a - b), np.sqrt(len(a) * (a.var(ddof=1) + b.var(ddof=1))))
        ),
        "The variance divides by N, where N − 1 was asked for.": lambda a, b: (
            np.sum(a - b),
            np.sqrt(len(a) * np.var(a - b)),
        ),
    },
    marks=2,
    hint="Subtract point by point first. A sum of N independent terms has N times their variance.",
)
def score_difference(first: Array, second: Array) -> tuple[float, float]:
    return np.sum(first - second), np.sqrt(len(first) * np.var(first - second, ddof=1))


@in_the_course(
    paired,
    "low, high",
    wrong={
        "It adds the ends of two intervals. Combine the draws first.": lambda b, c, extra: np.add(
            EXERCISES["total_gap"](b, 0 * c, extra), EXERCISES["total_gap"](0 * b, c, extra)
        )
    },
    marks=2,
    hint="Work out the gap for each draw, and take its 2.5% and 97.5% quantiles with np.quantile.",
)
def total_gap(b: Array, c: Array, extra_length: float) -> tuple[float, float]:
    low, high = np.quantile(c + b * extra_length, [0.025, 0.975])
    return low, high
