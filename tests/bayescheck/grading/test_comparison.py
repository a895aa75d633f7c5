"""How arguments reach an answer, and which of its outputs are compared."""

from pathlib import Path

import numpy as np
import pymc as pm
import pytest

import bayescheck as bc
from bayescheck.grading.sealed import unseal
from bayescheck.notebooks.exercises import checked


def solve_ridge(Phi, y, alpha, beta):
    return np.linalg.solve(Phi.T @ Phi + alpha / beta * np.eye(Phi.shape[1]), Phi.T @ y)


@pytest.mark.parametrize(
    "answer",
    [
        lambda Phi, y, beta, alpha: solve_ridge(Phi, y, alpha, beta),
        lambda y, Phi, beta, alpha, /: solve_ridge(Phi, y, alpha, beta),
        lambda X, t, beta, alpha: solve_ridge(X, t, alpha, beta),
        lambda Phi, y, verbose=False, beta=1, alpha=1: solve_ridge(Phi, y, alpha, beta),
        lambda y, Phi, *, beta, alpha: solve_ridge(Phi, y, alpha, beta),
    ],
)
def test_arguments_are_matched_by_name(answer, capsys):
    assert bc.check(answer, "ridge", seed=0).status == "right"
    weights = checked(answer, "ridge")(np.eye(2), np.array([4.0, 8]), 3.0, 1.0)
    assert weights == pytest.approx([1, 2])
    assert "uses ours" not in capsys.readouterr().out


def test_body_that_contradicts_its_argument_names_is_wrong():
    outcome = bc.check(lambda Phi, y, beta, alpha: solve_ridge(Phi, y, beta, alpha), "ridge")
    assert outcome.mistake == "α and β are swapped."


def test_name_reused_for_another_argument_is_matched_by_position():
    exercise = bc.exercise(lambda rng: {"predicted": rng.normal(), "y": rng.normal()})(
        lambda predicted, y: predicted - y
    )
    assert bc.check(lambda y, t: y - t, exercise).status == "right"


def test_unused_argument_is_named_after_reordering():
    def ridge(Phi, y, beta, alpha):
        return Phi[alpha], y

    assert "ignores the argument beta." in bc.check(ridge).mistake


@pytest.mark.parametrize(
    ("expected", "actual", "status"),
    [
        (-np.inf, -np.inf, "right"),
        (-np.inf, np.inf, "wrong"),
        (-np.inf, np.nan, "wrong"),
        (np.inf, -np.inf, "wrong"),
        (np.nan, -np.inf, "right"),
    ],
)
def test_infinite_log_density_must_be_equal(expected, actual, status):
    @bc.exercise(lambda rng: {"x": rng.uniform(1, 2, 4) * [1, -1, 1, -1]})
    def log_density(x):
        return np.where(x > 0, -x, expected)

    assert bc.check(lambda x: np.where(x > 0, -x, actual), log_density).status == status


def test_infinite_result_is_not_diagnosed_as_ignoring_its_arguments():
    exercise = bc.exercise(lambda rng: {"x": rng.uniform(1, 2)})(lambda x: x)
    outcome = bc.check(lambda x: x * np.inf, exercise, seed=0)
    assert (outcome.status, outcome.mistake) == ("wrong", None)


def create_schools_answer(variant):
    def without_funnel(y, error, spread):
        with pm.Model() as model:
            mu, tau = pm.Normal("mu", 0, spread), pm.HalfNormal("tau", spread)
            if variant == "centred":
                pm.Normal("y", pm.Normal("theta", mu, tau, shape=len(y)), error, observed=y)
                return model
            z = pm.Normal("theta" if variant == "z as theta" else "z", 0, 1, shape=len(y))
            if variant in ("right", "no mu"):
                pm.Deterministic("theta", z * tau + (mu if variant == "right" else 0))
            pm.Deterministic("extra", 2 * mu)
            pm.Normal("y", mu + tau * z, error, observed=y)
        return model

    return without_funnel


@pytest.mark.parametrize(
    ("variant", "status", "feedback"),
    [
        ("right", "right", ""),
        ("no mu", "wrong", "Your theta is wrong; your model is right."),
        ("no theta", "wrong", "no variable named 'theta'"),
        ("z as theta", "wrong", "Your theta is wrong"),
        ("centred", "wrong", "still the model with the funnel"),
    ],
)
def test_deterministics_are_compared(variant, status, feedback):
    outcome = bc.check(create_schools_answer(variant), seed=0)
    assert (outcome.status, feedback in outcome.feedback) == (status, True), outcome


@pytest.mark.parametrize(
    ("intercept_name", "observed_name", "feedback"),
    [("intercept", "y", "no variable named 'a'"), ("a", "depth", "no variable named 'y'")],
)
def test_required_names_are_compared(intercept_name, observed_name, feedback):
    def line_model(x, y, spread):
        with pm.Model() as model:
            a, b = pm.Normal(intercept_name, 17, spread), pm.Normal("b", 0, spread)
            pm.Normal(observed_name, a + b * x, pm.Exponential("sigma", 1), observed=y)
        return model

    outcome = bc.check(line_model, seed=0)
    assert (outcome.status, feedback in outcome.feedback) == ("wrong", True), outcome


def build_counts_model(y, scale=1, mean_factor=1):
    with pm.Model() as model:
        log_rate = pm.Normal("log_rate", 0, scale)
        if mean_factor:
            pm.Deterministic("mean", mean_factor * pm.math.exp(log_rate))
        pm.Poisson("y", pm.math.exp(log_rate), observed=y)
    return model


@pytest.mark.parametrize(
    ("mean_factor", "status"), [(1, "right"), (2, "wrong"), (None, "needs review")]
)
def test_deterministics_of_a_lecturers_model_are_compared(mean_factor, status):
    @bc.exercise(lambda rng: [{"y": rng.poisson(3, 5)}])
    def counts(y):
        return build_counts_model(y)

    answer = bc.check(lambda y: build_counts_model(y, mean_factor=mean_factor), counts, seed=0)
    assert answer.status == status


def test_model_checks_handed_out_without_deterministics_still_open():
    checks = unseal(Path(__file__).with_name("counts_checks_format_1.txt").read_text())

    def counts(y, scale=1):
        return build_counts_model(y, scale)

    assert bc.check(counts, checks).status == "right"
    counts.__defaults__ = (2,)
    assert bc.check(counts, checks).status == "wrong"
