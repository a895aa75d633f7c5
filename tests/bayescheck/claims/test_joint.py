from dataclasses import dataclass

import numpy as np
import pymc as pm
import pytest
from scipy import stats

import bayescheck as bc
from bayescheck.claims.stated import ByName
from bayescheck.sampling.graphs import Layout

Y = np.array([2.1, 3.4, 1.7, 2.9, 4.2, 2.5, 3.1, 1.2])


@dataclass
class NormalGamma:
    """The posterior for μ | σ² ~ N(0, σ²) and σ² ~ InverseGamma(3, 2)."""

    slip: int

    @property
    def variance(self):
        scale = 2 + (Y @ Y - Y.sum() ** 2 / 9) / 2
        return stats.invgamma(3 + len(Y) / 2 + self.slip, scale=scale)

    def mu(self, variance):
        return stats.norm(Y.sum() / 9, np.sqrt(variance / 9))

    def logpdf(self, values):
        variance = values["variance"]
        return self.variance.logpdf(variance) + self.mu(variance).logpdf(values["mu"])

    def rvs(self, size, random_state):
        variance = self.variance.rvs(size, random_state=random_state)
        return {"variance": variance, "mu": self.mu(variance).rvs(random_state=random_state)}


def beta_binomial():
    pm.Binomial("k", n=10, p=pm.Beta("theta", 1, 1), observed=7)
    return lambda slip: {"theta": stats.beta(8 - slip, 4)}


def gamma_poisson():
    pm.Poisson("k", mu=pm.Gamma("rate", 2, 0.5, shape=2), observed=[[4, 0], [7, 1], [5, 0]])
    return lambda slip: {"rate": stats.gamma([18, 3 + slip], scale=1 / 3.5)}


def dirichlet_multinomial():
    pm.Multinomial("k", n=12, p=pm.Dirichlet("p", np.array([1.0, 2, 1])), observed=[7, 1, 4])
    return lambda slip: {"p": stats.dirichlet([8, 3, 5 + slip])}


def normal_with_unknown_mean_and_variance():
    variance = pm.InverseGamma("variance", 3, 2)
    mu = pm.Normal("mu", 0, sigma=variance**0.5)
    pm.Normal("y", mu, sigma=variance**0.5, observed=Y)
    return NormalGamma


def no_mean_or_variance():
    pm.Normal("y", 0, sigma=pm.InverseGamma("variance", 0.25, 1) ** 0.5, observed=[2.0])
    return lambda slip: {"variance": stats.invgamma(0.75 + slip, scale=3)}


@pytest.mark.parametrize(
    "build",
    [
        beta_binomial,
        gamma_poisson,
        dirichlet_multinomial,
        normal_with_unknown_mean_and_variance,
        no_mean_or_variance,
    ],
)
def test_the_right_claim_agrees_and_each_test_sees_one_off_by_one(build):
    with pm.Model() as model:
        claim = build()
    right = bc.verify_claim(model, claim(0), seed=0)
    assert right.verdict == "agree", right
    assert set(right.trace.posterior) == {variable.name for variable in model.free_RVs}
    assert right.plot().axes
    wrong = bc.verify_claim(model, claim(1), seed=0)
    assert (wrong.verdict, wrong.density.passed, wrong.draws.passed) == ("disagree", False, False)


def test_the_evidence_and_the_support_are_checked():
    with pm.Model() as model:
        claim = beta_binomial()(0)
    assert bc.verify_claim(model, claim, log_evidence=-np.log(11), seed=0).verdict == "agree"
    assert "log evidence" in bc.verify_claim(model, claim, log_evidence=-2.3, seed=0).reason
    assert "same values" in bc.verify_claim(model, {"theta": stats.norm(5, 1)}, seed=0).reason


@pytest.mark.parametrize(
    ("claim", "message"),
    [
        ({"a": stats.norm()}, "leaves out b"),
        (
            {"a": stats.norm(), "b": stats.norm(), "c": stats.norm()},
            "names c, which is not an unknown",
        ),
        ({"a": stats.norm, "b": stats.norm()}, "frozen"),
        ({"a": stats.poisson(2), "b": stats.norm()}, "continuous"),
        ({"a": stats.norm([0, 1]), "b": stats.norm()}, "shaped"),
        ({"a": stats.dirichlet([1, 1]), "b": stats.norm()}, "shaped"),
        ({"a": stats.norm(0, -1), "b": stats.norm()}, "claim for a"),
        (stats.norm(), "must be a dict"),
    ],
)
def test_a_claim_that_does_not_fit_the_model(claim, message):
    with pm.Model() as model:
        pm.Normal("a")
        pm.Normal("b")
    with pytest.raises(ValueError, match=message):
        bc.verify_claim(model, claim)


def test_rounding_inside_a_users_density_is_not_a_disagreement():
    # SciPy's gamma density cancels terms of 1e11 here.
    with pm.Model() as model:
        pm.Poisson("k", 1e5 * pm.Gamma("rate", 1, 1), observed=10**10)
    claim = {"rate": stats.gamma(10**10 + 1, scale=1 / (1e5 + 1))}
    result = bc.verify_claim(model, claim, seed=0, draws=1000)
    assert result.density.spread > 1e-5
    assert result.verdict == "inconclusive"
    assert "Rounding could move" in result.reason


@pytest.mark.parametrize(
    "spread",
    [
        lambda v: v["s"],
        lambda v: np.mean(v["s"]),
        lambda v: max(v["s"], 0),
        lambda v: np.sum([v["s"], 0]),
        lambda v: np.max(v["s"]),
    ],
    ids=["elementwise", "mean", "max", "sum", "np.max"],
)
@pytest.mark.parametrize("shape", [(), (3,)])
def test_dependent_draws_are_right_whether_or_not_the_function_takes_arrays(spread, shape):
    entries = {"s": stats.lognorm(1), "x": lambda v: stats.norm(0, spread(v))}
    with pm.Model() as model:
        pm.Normal("x", pm.Normal("s"), shape=shape)
    stated = ByName(entries, Layout({"s": (), "x": shape}), model)
    s, *x = stated.sample(300, np.random.default_rng(0)).T
    assert stats.kstest(np.ravel(x / s), "norm").pvalue > 1e-4
