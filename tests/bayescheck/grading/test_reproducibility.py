"""No mark depends on the seed, and no shown value earns one."""

import numpy as np
import pytest
from scipy import stats

import bayescheck as bc
from bayescheck.errors import InputError

SEEDS = range(12)


def draw_regression(rng):
    x = rng.uniform(-2, 2, rng.integers(5, 15))
    return {"x": x, "y": np.sin(x) + rng.normal(0, 0.4, len(x)), "noise": rng.uniform(0.1, 0.5)}


def compute_log_evidence(x, y, noise, jitter=0.0):
    covariance = np.exp(-((x - x[:, None]) ** 2) / 2) + (noise + jitter) * np.eye(len(x))
    return stats.multivariate_normal(cov=covariance).logpdf(y)


@bc.exercise(draw_regression)
def log_evidence(x, y, noise):
    return compute_log_evidence(x, y, noise)


def collect_statuses(answer, exercise):
    return {bc.check(answer, exercise, seed=seed).status for seed in SEEDS}


@pytest.mark.parametrize("jitter", [1e-5, 1e-4])
def test_jitter_needs_review_for_every_seed(jitter):
    statuses = collect_statuses(lambda *inputs: compute_log_evidence(*inputs, jitter), log_evidence)
    assert statuses == {"needs review"}


@pytest.mark.parametrize("scale", [1e-3, 0.3, 1e3])
def test_four_decimals_need_review_at_any_scale(scale):
    exercise = bc.exercise(draw_regression)(lambda y, noise: scale * (noise + y @ y))

    def answer(y, noise):
        return round(exercise(y, noise), 4)

    assert collect_statuses(answer, exercise) == {"needs review"}
    assert "rounded to 4 decimals" in bc.check(answer, exercise, seed=0).feedback


def test_rounded_distribution_parameters_need_review():
    exercise = bc.exercise(draw_regression)(lambda y, noise: stats.norm(y.mean(), noise / 50))

    def answer(y, noise):
        return stats.norm(round(y.mean(), 4), round(noise / 50, 4))

    assert collect_statuses(answer, exercise) == {"needs review"}


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        (lambda x, y, noise: compute_log_evidence(x, y, noise, 1e-9), "right"),
        (lambda x, y, noise: round(compute_log_evidence(x, y, noise), 8), "right"),
        (lambda x, y, noise: compute_log_evidence(x, y, noise**2), "wrong"),
        (lambda x, y, noise: compute_log_evidence(x, y, noise) + np.log(2 * np.pi) / 2, "wrong"),
    ],
)
def test_exact_and_incorrect_answers_need_no_review(answer, status):
    assert collect_statuses(answer, log_evidence) == {status}


@pytest.mark.parametrize("threshold", [0.4, 0.45, 0.48])
def test_an_error_on_few_problems_is_never_both_right_and_wrong(threshold):
    def answer(x, y, noise):
        return compute_log_evidence(x, y, noise) + (noise > threshold)

    statuses = collect_statuses(answer, log_evidence)
    assert statuses != {"right"}
    assert not {"right", "wrong"} <= statuses


def test_an_exact_answer_is_right_when_the_reference_is_inexact():
    exercise = bc.exercise(lambda rng: {"n": rng.integers(1, 999)})(lambda n: n / 100 + 1e-9)
    assert collect_statuses(lambda n: n / 100, exercise) == {"right"}


def test_a_redefined_helper_takes_effect():
    factor = 2
    exercise = bc.exercise(draw_regression)(lambda noise: factor * noise)
    assert bc.check(lambda noise: 2 * noise, exercise).status == "right"
    factor = 3
    assert bc.check(lambda noise: 3 * noise, exercise).status == "right"


def test_a_small_error_that_the_lecturer_listed_is_wrong():
    exercise = bc.exercise(
        lambda rng: {"y": rng.normal(size=rng.integers(2000, 4000))},
        wrong={"It divides by N.": lambda y: y.var()},
    )(lambda y: y.var(ddof=1))
    outcome = bc.check(lambda y: y.var(), exercise, seed=0)
    assert (outcome.status, outcome.mistake) == ("wrong", "It divides by N.")


@pytest.mark.parametrize(
    "problems",
    [
        lambda rng: [{"n": 7}],
        lambda rng: {"n": 7},
        lambda rng: [{"n": 7}, {"n": 9}, {"n": 12}],
        lambda rng: {"n": int(rng.integers(3, 8))},
        lambda rng: [{"n": int(rng.integers(3, 8))}],
    ],
)
def test_check_shows_no_value_of_a_recurring_problem(problems):
    exercise = bc.exercise(problems)(lambda n: 1000.5 + n)
    outcome = bc.check(lambda n: (1000.5 + n) / 2, exercise, seed=1)
    assert outcome.status == "wrong"
    assert "n = " in outcome.example
    assert " is " not in outcome.example


@pytest.mark.parametrize(
    "problems",
    [
        lambda rng: {"n": int(rng.integers(3, 60))},
        lambda rng: [{"n": 7}, {"n": int(rng.integers(10, 9000))}],
    ],
)
def test_an_answer_built_from_the_examples_is_never_right(problems):
    exercise, table = bc.exercise(problems)(lambda n: 1000.5 + n), {}
    for seed in [*SEEDS] * 8:
        outcome = bc.check(lambda n: table.get(n, 0), exercise, seed=seed)
        assert outcome.status != "right"
        if "should be" in outcome.example:
            words = outcome.example.split()
            table[int(words[words.index("=") + 1])] = float(words[-1])
    assert 0 < len(table) <= 6


@pytest.mark.parametrize(
    "reference",
    [
        lambda y: y.mean() + np.random.default_rng().normal(size=10_000).mean(),
        lambda y: stats.norm(y.mean()).rvs(),
        lambda y: float(np.random.default_rng().random() < 0.5),
        lambda y: stats.norm(np.random.default_rng().choice(y, 50).mean()),
    ],
)
def test_a_random_reference_is_refused_when_the_exercise_is_made(reference):
    with pytest.raises(InputError, match="draws random numbers"):
        bc.exercise(draw_regression)(reference)


def test_a_random_helper_that_is_defined_later_is_refused_at_first_use():
    exercise = bc.exercise(draw_regression)(lambda y: resample(y).mean())

    def resample(y):
        return np.random.default_rng().choice(y, 50)

    with pytest.raises(InputError, match="draws random numbers"):
        bc.check(np.mean, exercise)


def test_a_reference_may_draw_from_a_seed_argument():
    def simulate(seed):
        return np.random.default_rng(seed).normal(size=3)

    exercise = bc.exercise(lambda rng: {"seed": int(rng.integers(10**6))})(simulate)
    assert bc.check(simulate, exercise, seed=0).status == "right"
