"""A variable on which nothing depends is left out only if its density integrates to one."""

import numpy as np
import pymc as pm
import pymc.dims as pmd
import pytest
from pymc.distributions import transforms
from scipy import integrate, stats

import bayescheck as bc

Y = np.array([0.3, 1.2, -0.4, 0.9])
WITHOUT_LEAF = stats.norm(0.4, 0.2**0.5)
pytestmark = pytest.mark.filterwarnings("ignore::pymc.exceptions.ImputationWarning")


def build_model(add_leaf):
    with pm.Model() as model:
        mu = pm.Normal("mu")
        pm.Normal("y", mu, observed=Y)
        add_leaf(mu)
    return model


def add_censored(mu):
    pm.Normal("c", mu, 1, shape=3, transform=transforms.Interval(2, None))


def add_ordered(mu):
    pm.Normal("c", mu * np.array([2, -2]), 1, transform=transforms.ordered, initval=[-1, 1])


def add_unnormalized(mu):
    pm.CustomDist("c", mu, logp=lambda c, mu: -(c**2) / 2 + c * mu)


def add_invalid_for_negative_parent(mu):
    pm.Poisson("c", mu)


def add_positive(mu):
    pm.Normal("c", mu, 1, transform=transforms.log, initval=1.0)


def add_scaled(mu):
    pm.Gamma("c", 2, pm.math.exp(mu), default_transform=transforms.Interval(0, 1), initval=0.5)


@pytest.mark.parametrize(
    "add_leaf",
    [
        add_censored,
        pytest.param(add_ordered, marks=pytest.mark.slow),
        add_unnormalized,
        pytest.param(add_invalid_for_negative_parent, marks=pytest.mark.slow),
        add_positive,
        add_scaled,
    ],
)
def test_claim_that_ignores_an_informative_leaf_disagrees(add_leaf):
    model = build_model(add_leaf)
    options = {"seed": 0, "draws": 2000}
    assert bc.verify_claim(model, {"mu": WITHOUT_LEAF}, **options).verdict == "disagree"
    for claim in [bc.Marginal("mu", WITHOUT_LEAF), bc.Conditional("mu", WITHOUT_LEAF)]:
        assert bc.verify_claim(model, claim, **options).verdict != "agree"
    assert bc.verify_claim(model, {"mu": WITHOUT_LEAF}, draws=0).verdict != "agree"


def test_censored_values_shift_the_posterior_as_quadrature_says():
    grid = np.linspace(-2, 5, 3001)
    density = WITHOUT_LEAF.pdf(grid) * stats.norm.sf(2, grid) ** 3
    expected = stats.rv_histogram((integrate.trapezoid([density[1:], density[:-1]], axis=0), grid))
    result = bc.verify_claim(build_model(add_censored), {"mu": expected()}, seed=0)
    assert result.verdict == "agree", result.reason
    assert result.sampled["mean"][0] == pytest.approx(1.22, abs=0.02)


def test_predictive_of_an_unnormalized_leaf_is_its_marginal():
    model = build_model(add_unnormalized)  # It adds μ²/2 to the log density of μ.
    verdicts = [
        bc.verify_claim(model, bc.Predictive("c", stats.norm(mean, variance**0.5)), seed=0).verdict
        for mean, variance in [(0.5, 1.25), (0.4, 1.2)]
    ]
    assert verdicts == ["agree", "disagree"]


@pytest.mark.parametrize(
    "add_leaf",
    [
        lambda mu: pm.Uniform("c", mu - 1, mu + 1),
        lambda mu: pm.Gamma("c", 2, pm.math.exp(mu)),
        lambda mu: pm.Truncated("c", pm.StudentT.dist(4, mu), lower=2),
        lambda mu: pmd.Gamma("c", 2, pmd.as_xtensor(pm.math.exp(mu), dims=())),
        lambda mu: pm.CustomDist(
            "c",
            mu,
            logp=lambda c, mu: pm.logp(pm.Gamma.dist(2, pm.math.exp(mu)), c),
            default_transform=transforms.log,
        ),
        lambda mu: pm.Dirichlet("c", pm.math.exp(mu) * np.ones(3)),
        lambda mu: pm.CustomDist("c", mu, dist=lambda mu, size: pm.Normal.dist(mu, size=size) * 2),
        lambda mu: pm.CustomDist("c", mu, logp=lambda c, mu: pm.logp(pm.Laplace.dist(mu, 2), c)),
        lambda mu: pm.CustomDist("c", mu, random=lambda mu, rng, size: rng.normal(mu, 1, size)),
        lambda mu: pm.CustomDist(
            "c", mu, logp=lambda c, mu: pm.logp(pm.Poisson.dist(pm.math.exp(mu)), c), dtype="int64"
        ),
    ],
)
def test_normalized_leaf_is_integrated_out_exactly(add_leaf):
    assert bc.verify_claim(build_model(add_leaf), {"mu": WITHOUT_LEAF}, draws=0).verdict == "agree"


COVARIANCE = 0.6 + 0.4 * np.eye(4)
WITH_NAN = np.array([0.3, np.nan, -0.4, 0.9])


def observe_multivariate(mu):
    pm.MvNormal("y", mu * np.ones(4), COVARIANCE, observed=WITH_NAN)
    return np.ones(4), COVARIANCE


def observe_random_walk(mu):
    pm.GaussianRandomWalk("y", mu, 1, init_dist=pm.Normal.dist(0, 1), steps=3, observed=WITH_NAN)
    return np.arange(4.0), 1 + np.minimum.outer(np.arange(4), np.arange(4))


@pytest.mark.parametrize("observe", [observe_multivariate, observe_random_walk])
def test_missing_element_of_a_correlated_observation_is_integrated_out(observe):
    with pm.Model() as model:
        slopes, cov = observe(pm.Normal("mu"))
    seen = ~np.isnan(WITH_NAN)
    weights = np.linalg.solve(cov[np.ix_(seen, seen)], slopes[seen])
    variance = 1 / (1 + weights @ slopes[seen])
    mean, sd = variance * weights @ WITH_NAN[seen], variance**0.5
    right, wrong = (
        bc.verify_claim(model, {"mu": stats.norm(mean + shift * sd, sd)}, seed=0)
        for shift in (0, 0.2)
    )
    assert (right.verdict, wrong.verdict) == ("agree", "disagree")
    assert "y_unobserved" in right.reason
    collapsed = bc.Conditional("mu", stats.norm(mean, sd))
    assert bc.verify_claim(model, collapsed, seed=0).verdict != "disagree"


def test_missing_element_of_a_truncated_observation_is_integrated_out_exactly():
    with pm.Model() as model:
        rate = pm.Gamma("rate", 2, 1)
        pm.Truncated("y", pm.Exponential.dist(rate), lower=1, observed=[1.5, np.nan, 3.0])
    right, wrong = (
        bc.verify_claim(model, {"rate": stats.gamma(shape, scale=1 / 3.5)}, seed=0)
        for shape in (4, 4.001)
    )
    assert (right.verdict, right.draws.passed, wrong.verdict) == ("agree", True, "disagree")


def test_joint_claim_of_several_unknowns_may_omit_a_missing_value():
    with pm.Model() as model:
        pm.MvNormal("y", pm.math.stack([pm.Normal("a"), pm.Normal("b")]), np.eye(2) / 2 + 0.5,
                    observed=[1.0, np.nan])  # fmt: skip
    verdicts = [
        bc.verify_claim(model, {"b": stats.norm(0, sd), "a": stats.norm(0.5, 0.5**0.5)}, seed=0)
        for sd in (1, 0.9)
    ]
    assert [each.verdict for each in verdicts] == ["agree", "disagree"]
