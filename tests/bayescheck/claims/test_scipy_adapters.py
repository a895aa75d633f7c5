"""Distributions are recognised by their type and by the model, not by probing or by shapes."""

import numpy as np
import pymc as pm
import pytensor
import pytest
from scipy import stats

import bayescheck as bc


def test_von_mises_marginal_away_from_zero():
    with pm.Model() as model:
        pm.VonMises("a", 2, 2)
    verdicts = [
        bc.verify_claim(model, bc.Marginal("a", stats.vonmises(2, loc=loc)), seed=0).verdict
        for loc in (2, 2 - 2 * np.pi, 2.1)
    ]
    assert verdicts == ["agree", "agree", "disagree"]


@pytest.mark.parametrize("size", [2, 3, 4])
def test_labels_whose_count_equals_the_number_of_categories(size):
    with pm.Model() as model:
        pm.Categorical("z", [0.2, 0.3, 0.5], shape=size)
    right, wrong = (
        bc.verify_claim(model, {"z": stats.multinomial(1, p)}, draws=0, seed=0)
        for p in ([0.2, 0.3, 0.5], [0.3, 0.2, 0.5])
    )
    assert (right.verdict, wrong.verdict) == ("agree", "disagree")


def test_one_hot_vector_is_not_taken_for_labels():
    with pm.Model() as model:
        pm.Multinomial("z", 1, [0.2, 0.3, 0.5], shape=(3, 3))
    claim = {"z": stats.multinomial(1, [0.2, 0.3, 0.5])}
    assert bc.verify_claim(model, claim, draws=0, seed=0).verdict == "agree"


@pytest.mark.parametrize(("offset", "expected"), [(0, "agree"), (0.05, "disagree")])
def test_dirichlet_multinomial_model_in_float32(offset, expected):
    counts = np.array([3, 5, 12])
    with pytensor.config.change_flags(floatX="float32"), pm.Model() as model:
        pm.Multinomial("counts", 20, pm.Dirichlet("p", np.ones(3)), observed=counts)
    result = bc.verify_claim(model, {"p": stats.dirichlet(counts + 1 + offset)}, seed=0)
    assert result.verdict == expected, result.reason


@pytest.mark.parametrize(
    ("add_prior", "distribution"),
    [
        (lambda s: pm.HalfNormal("x", s), stats.truncate(stats.Normal(), lb=0)),
        (lambda s: pm.LogNormal("x", 0, s), stats.exp(stats.Normal())),
        (
            lambda s: pm.InverseGamma("x", 3, 2 * s),
            2 / stats.make_distribution(stats.gamma)(a=3),
        ),
        (
            lambda s: pm.Beta("x", 2 * s, 4),
            stats.order_statistic(stats.Uniform(a=0, b=1), r=2, n=5),
        ),
        (lambda s: pm.Binomial("x", 3, 0.3 * s), stats.poisson_binom([0.3] * 3)),
        (lambda s: pm.Binomial("x", 3, 0.3 * s), stats.Binomial(n=3, p=0.3)),
    ],
    ids=["truncate", "exp", "reciprocal", "order statistic", "poisson_binom", "Binomial"],
)
@pytest.mark.parametrize(("factor", "expected"), [(1, "agree"), (1.01, "disagree")])
def test_transformed_and_composite_distributions(add_prior, distribution, factor, expected):
    with pm.Model() as model:
        add_prior(factor)
    result = bc.verify_claim(model, {"x": distribution}, draws=0, seed=0)
    assert expected in str(result).lower()
    assert result.verdict == expected


X, X_NEW, Y = np.array([[0.0], [0.7], [1.5]]), np.array([[0.3], [1.1]]), np.array([0.2, 1, 0.4])


def build_gaussian_process(**jitter):
    with pm.Model() as model:
        gp = pm.gp.Marginal(cov_func=pm.gp.cov.ExpQuad(1, 0.8))
        gp.marginal_likelihood("y", X, Y, sigma=0.3, **jitter)
        gp.conditional("f", X_NEW, **jitter)
    return model


def compute_textbook_predictive(noise_variance=0.09):
    kernel = bc.RBF(0.8, 1)
    full = kernel(np.vstack([X, X_NEW]))
    weights = np.linalg.solve(full[:3, :3] + noise_variance * np.eye(3), full[:3, 3:]).T
    return stats.multivariate_normal(weights @ Y, full[3:, 3:] - weights @ full[:3, 3:])


@pytest.mark.parametrize("make_claim", [lambda d: bc.Predictive("f", d), lambda d: {"f": d}])
def test_jitter_of_a_gaussian_process_is_named(make_claim):
    claim = make_claim(compute_textbook_predictive())
    result = bc.verify_claim(build_gaussian_process(), claim, seed=0)
    assert result.verdict == "disagree"
    assert "jitter of 1e-06" in result.mistake
    assert "jitter=0" in result.mistake
    assert bc.verify_claim(build_gaussian_process(jitter=0), claim, seed=0).verdict == "agree"


def test_jitter_is_not_blamed_for_another_error():
    claim = {"f": compute_textbook_predictive(noise_variance=0.3)}
    mistake = bc.verify_claim(build_gaussian_process(), claim, seed=0, draws=0).mistake
    assert "jitter" not in mistake
    assert "the mean" in mistake


def test_marginal_whose_inverse_cdf_raises_at_the_bounds():
    with pm.Model() as model:
        pm.Wald("x", mu=2, lam=3)
    claim = bc.Marginal("x", 3 * stats.make_distribution(stats.invgauss)(mu=2 / 3))
    assert bc.verify_claim(model, claim, seed=0, draws=2000).verdict == "agree"


def test_marginal_of_a_batch_of_vectors_is_diagnosed():
    with pm.Model() as model:
        pm.MvNormal("x", [1.0, 2], np.eye(2), shape=(3, 2))
    claim = bc.Marginal("x", stats.multivariate_normal([1.0, 3]))
    assert "the mean" in bc.verify_claim(model, claim, seed=0, draws=1000).mistake


@pytest.mark.parametrize(("factor", "expected"), [(1, "agree"), (1.01, "disagree")])
def test_narrow_singular_gaussian(factor, expected):
    with pm.Model() as model:
        pm.ZeroSumNormal("x", sigma=1e-4 * factor, shape=3)
    claim = stats.multivariate_normal(cov=1e-8 * (np.eye(3) - 1 / 3), allow_singular=True)
    assert bc.verify_claim(model, {"x": claim}, draws=0, seed=0).verdict == expected
