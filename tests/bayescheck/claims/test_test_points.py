"""Test points come from the model as well as the claim, and an empty test never passes."""

import math

import numpy as np
import pymc as pm
import pytest
from scipy import stats

import bayescheck as bc


def build_coin(head_count, toss_count=100):
    with pm.Model() as model:
        theta = pm.Beta("theta", 1, 1)
        pm.Binomial("heads", toss_count, theta, observed=head_count)
        pm.Bernoulli("next", theta)
    return model


@pytest.mark.parametrize(
    ("head_count", "wrong_p"), [(0, 101 / 102), (50, 0.99), (100, 1.0), (0, 0.0), (100, 0.995)]
)
def test_bernoulli_predictive_is_tested_where_the_model_has_mass(head_count, wrong_p):
    model = build_coin(head_count)
    right, wrong = (
        bc.verify_claim(model, bc.Predictive("next", stats.bernoulli(p)), seed=0)
        for p in [(head_count + 1) / 102, wrong_p]
    )
    assert (right.verdict, wrong.verdict) == ("agree", "disagree")
    assert right.findings[0].resolution < abs(wrong_p - (head_count + 1) / 102)


@pytest.mark.parametrize(("head_count", "wrong_p"), [(0, 0.0), (100, 1.0), (50, 0.0)])
def test_parameter_on_its_bound_is_diagnosed(head_count, wrong_p):
    claim = bc.Predictive("next", stats.bernoulli(wrong_p))
    mistake = bc.verify_claim(build_coin(head_count), claim, seed=0).mistake
    assert "p is wrong" in mistake
    suggested = float(mistake.rstrip(".").rpartition("about ")[2])
    assert suggested == pytest.approx((head_count + 1) / 102, abs=0.006 if head_count else 0.001)


def test_categorical_predictive_is_tested_at_every_label():
    counts = np.array([30, 30, 3, 9, 30, 30, 30, 30])
    with pm.Model() as model:
        p = pm.Dirichlet("p", np.ones(8))
        pm.Multinomial("counts", counts.sum(), p, observed=counts)
        pm.Categorical("next", p)
    expected = (counts + 1) / (counts + 1).sum()
    verdicts = [
        bc.verify_claim(model, bc.Predictive("next", stats.multinomial(1, p)), seed=0).verdict
        for p in [expected, expected[[0, 1, 3, 2, 4, 5, 6, 7]]]
    ]
    assert verdicts == ["agree", "disagree"]


def test_mean_field_factor_is_tested_at_labels_that_it_neglects():
    p = np.array([0.5, 0, 0, 0.5])
    with pm.Model() as model:
        pm.Categorical("z", p)
    verdicts = [
        bc.verify_claim(model, bc.MeanField({"z": stats.multinomial(1, q)}), seed=0).verdict
        for q in [p, [1.0, 0, 0, 0]]
    ]
    assert verdicts == ["agree", "disagree"]


@pytest.mark.parametrize("resolution", [math.inf, math.nan])
def test_finding_that_could_detect_nothing_is_undecided(resolution):
    finding = bc.Finding("the claim", "sample test", "passed", resolution=resolution)
    assert finding.outcome == "undecided"


def test_every_kind_of_claim_states_its_resolution():
    with pm.Model() as model:
        mu = pm.Normal("mu")
        pm.Normal("y", mu, observed=1.0)
        pm.Normal("next", mu)
    posterior, evidence = stats.norm(0.5, 0.5**0.5), stats.norm.logpdf(1, 0, 2**0.5)
    claims = [
        bc.Marginal("mu", posterior),
        bc.Conditional("mu", posterior),
        bc.Predictive("next", stats.norm(0.5, 1.5**0.5)),
        bc.Evidence(evidence),
        bc.Laplace("mu", [0.5], [[0.5]]),
        bc.MeanField({"mu": posterior}),
        bc.Draws({"mu": posterior.rvs((4, 2000), random_state=0)}),
    ]
    x, y = bc.noisy_sine(20, seed=0)
    results = [
        bc.verify_claim(model, claims, seed=0),
        bc.verify_claim(model, {"mu": posterior}, log_evidence=evidence, seed=0),
        bc.verify(x, y, bc.Polynomial(2), seed=0),
        bc.verify(x, y, bc.RBF(), seed=0, draws=0),
        bc.verify_lasso(x, y, bc.Polynomial(2), penalty=0.1, beta=9, seed=0, draws=0),
        bc.calibrate(x, bc.Polynomial(1), alpha=1, beta=9, seed=0),
    ]
    for finding in (each for result in results for each in result.findings):
        assert finding.outcome == "passed", finding
        assert 0 < finding.resolution < 0.3, finding
        assert finding.resolution_unit
    assert "Smallest detectable error" in str(results[0])


@pytest.mark.parametrize("scale", [1, 1.01])
def test_probit_step_is_tested_from_a_feasible_initial_point(scale):
    rng = np.random.default_rng(0)
    x = np.c_[np.ones(25), rng.normal(size=25)]
    signs = rng.choice([-1.0, 1.0], 25)
    with pm.Model() as model:
        z = pm.Normal("z", x @ pm.Normal("w", 0, 1, shape=2), 1, initval=signs)
        pm.Potential("y", pm.math.switch(z * signs > 0, 0, -np.inf))
    cov = np.linalg.inv(np.eye(2) + x.T @ x)

    def compute_latent_step(values):
        mean = x @ values["w"]
        low, high = np.where(signs > 0, -mean, -np.inf), np.where(signs > 0, np.inf, -mean)
        return stats.truncnorm(low, high, loc=mean)

    # This error vanishes at the initial point, so that point alone cannot show it.
    def compute_weight_step(values):
        z = signs + scale * (values["z"] - signs)
        return stats.multivariate_normal(cov @ x.T @ z, cov)

    claims = [bc.Conditional("z", compute_latent_step), bc.Conditional("w", compute_weight_step)]
    result = bc.verify_claim(model, claims, seed=0)
    assert result.verdict == ("agree" if scale == 1 else "disagree"), result.reason


def test_one_hot_predictive_is_tested_at_its_rare_values():
    with pm.Model() as model:
        p = pm.Dirichlet("p", np.ones(3))
        pm.Multinomial("counts", 50, p, observed=[0, 0, 50])
        pm.Multinomial("next", 1, p)
    claims = [stats.multinomial(1, np.divide(p, 53)) for p in ([1, 1, 51], [2, 0, 51])]
    verdicts = [bc.verify_claim(model, bc.Predictive("next", q), seed=0).verdict for q in claims]
    assert verdicts == ["agree", "disagree"]


def test_array_predictive_whose_cdf_takes_only_a_scalar():
    with pm.Model() as model:
        pm.Normal("y", pm.Normal("mu"), observed=1.0)
        pm.BetaBinomial("next", n=10, alpha=2 + 0 * model["mu"], beta=3, shape=2)
    claims = [bc.Predictive("next", stats.betabinom(10, a, 3)) for a in (2, [2, 2.1])]
    verdicts = [bc.verify_claim(model, claim, draws=1000, seed=0).verdict for claim in claims]
    assert verdicts == ["agree", "disagree"]


@pytest.mark.parametrize("make_claim", [lambda d: {"x": d}, lambda d: bc.Conditional("x", d)])
def test_count_vector_is_tested_in_a_category_that_no_draw_reaches(make_claim):
    def make_probabilities(rare):
        return [rare, 0.4 * (1 - rare), 0.6 * (1 - rare)]

    with pm.Model() as model:
        pm.Multinomial("x", 6, make_probabilities(1e-7))
    claims = [make_claim(stats.multinomial(6, make_probabilities(p))) for p in (1e-7, 1.1e-7)]
    verdicts = [bc.verify_claim(model, claim, draws=0, seed=0).verdict for claim in claims]
    assert verdicts == ["agree", "disagree"]
