"""Formulas, uneven noise, an α for each weight, several outputs and kernels, against PyMC."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from default_prior import survey
from numpy.testing import assert_allclose

import bayescheck as bc
from bayescheck.analytic import evidence
from bayescheck.analytic.known_noise import given

X, Y = bc.noisy_sine(30)
TABLE = survey(np.random.default_rng(0), 50).assign(day=pd.date_range("2020-01-01", periods=50))
CUBIC, BETA = bc.Polynomial(3), 25 * (0.3 + X)
COV = 0.04 * np.exp(-np.abs(X[:, None] - X) / 0.05) * np.sqrt(np.outer(0.3 + X, 0.3 + X))
PRIOR = [0.5, -1, 2, 0.3], 7 + np.diag([10.0, 20, 30, 40])
OUTPUTS = np.c_[Y, 3 * X - Y]
SEASONS = bc.RBF(2) + bc.Matern(3, 0.5) * bc.Periodic(0.9, period=0.4)
NOISE_PRIOR = {"a0": 2, "b0": 0.1}

CHECKS = {
    "formula": (bc.verify, "y ~ x * group + bs(z, df=4) + day", TABLE, None, {}),
    "formula, alpha": (bc.verify, "y ~ group", TABLE, None, {"alpha": 1, "beta": 1}),
    "no inputs": (bc.verify, "y ~ 1", TABLE, None, {}),
    "cell means": (bc.verify_least_squares, "y ~ 0 + group", TABLE, None, {}),
    "lasso": (bc.verify_lasso, "y ~ x + group", TABLE, None, {"penalty": 3, "beta": 1}),
    "category and date": (bc.verify, TABLE[["day", "group"]], TABLE["y"], CUBIC, {}),
    "row noise": (bc.verify, X, Y, CUBIC, {"alpha": 0.1, "beta": BETA}),
    "row noise, default": (bc.verify, X, Y, CUBIC, {"beta": BETA}),
    "covariance": (bc.verify, X, Y, CUBIC, {"prior": PRIOR, "noise_cov": COV}),
    "covariance, default": (bc.verify, X, Y, CUBIC, {"noise_cov": COV}),
    "each alpha": (bc.verify, X, Y, CUBIC, {"alpha": [3, 0.1, 0.01, 2], "beta": 25}),
    "flat": (bc.verify, X, Y, CUBIC, {"alpha": [0, 0.1, 0, 2], "noise_cov": COV}),
    "g-prior": (bc.verify_unknown_noise, X, Y, CUBIC, {"g": 30, **NOISE_PRIOR}),
    "any prior": (bc.verify_unknown_noise, X, Y, CUBIC, {"prior": PRIOR, **NOISE_PRIOR}),
    "outputs": (bc.verify, X, OUTPUTS, CUBIC, {"prior": PRIOR, "beta": BETA}),
    "seasons": (bc.verify_gp, X, Y + 9, SEASONS, {"beta": BETA, "mean": 9}),
    "columns": (
        bc.verify_gp,
        np.c_[X, Y],
        Y,
        2 * bc.RBF([1, 3]) + bc.FeatureKernel(CUBIC, 5),
        {"beta": 9},
    ),
    "fitted kernel": (bc.verify, X, Y, bc.Matern(), {}),
}


@pytest.mark.parametrize("draws", [0, pytest.param(8000, marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", CHECKS)
def test_each_model_agrees(name, draws):
    verify, x, y, basis, given = CHECKS[name]
    result = verify(x, y, basis, **given, seed=0, draws=draws)
    assert result.verdict == "agree", str(result)
    assert {finding.outcome for finding in result.findings} == {"passed"}
    assert "Verdict: agree" in str(result)
    if draws:
        assert result.trace.posterior.sizes["draw"] == draws


@pytest.mark.parametrize(
    ("given", "mistaken"),
    [
        ({"beta": BETA}, {"beta": BETA.mean()}),
        ({"beta": BETA}, {"beta": BETA[::-1]}),
        ({"noise_cov": COV}, {"beta": 1 / COV.diagonal()}),
        ({"alpha": [0, 1, 1, 1], "beta": 25}, {"alpha": [0.01, 1, 1, 1], "beta": 25}),
    ],
)
def test_the_posterior_for_other_noise_or_another_prior_disagrees(given, mistaken):
    wrong = bc.posterior(X, Y, CUBIC, **{"alpha": 1} | mistaken)
    result = bc.verify(X, Y, CUBIC, **{"alpha": 1} | given, claim=(wrong.mean, wrong.cov), draws=0)
    assert result.verdict == "disagree"


def test_the_peak_of_relevance_determination_is_checked():
    best = bc.maximize_evidence(X, Y, bc.Polynomial(5), per_weight=True)

    def verdict(alpha, beta):
        moved = vars(bc.posterior(X, Y, bc.Polynomial(5), alpha=alpha, beta=beta))
        claim = replace(best, **moved)
        return bc.verify(
            X, Y, bc.Polynomial(5), alpha=alpha, beta=beta, claim=claim, draws=0
        ).verdict

    assert verdict(best.alpha, best.beta) == "agree"
    assert (
        verdict(best.alpha * 1.2, best.beta) == verdict(best.alpha, best.beta * 1.05) == "disagree"
    )


def test_several_outputs_are_each_output_at_a_time():
    given = {"alpha": 0.1, "beta": 25, "draws": 0}
    both = bc.verify(X, OUTPUTS, CUBIC, **given)
    each = [bc.verify(X, y, CUBIC, **given) for y in OUTPUTS.T]
    assert both.density.constant == pytest.approx(sum(one.density.constant for one in each))
    mean, cov = np.transpose([one.exact.mean for one in each]), each[0].exact.cov
    assert_allclose(both.exact.mean, mean)
    assert bc.verify(X, OUTPUTS, CUBIC, **given, claim=(mean, cov)).verdict == "agree"
    for wrong in [(mean[:, ::-1], cov), (mean, cov / 2), (mean + np.array([0, 1e-3]), cov)]:
        assert bc.verify(X, OUTPUTS, CUBIC, **given, claim=wrong).verdict == "disagree"


def by_hand(x_new, noise=1 / 25, mean=2.0, more=0.0, only_variances=False):
    k, inverse = SEASONS(x_new, X), np.linalg.inv(SEASONS(X) + noise * np.eye(30))
    cov = SEASONS(x_new) - k @ inverse @ k.T + more * np.eye(len(x_new))
    return mean + k @ inverse @ (Y - mean), np.diag(cov.diagonal()) if only_variances else cov


@pytest.mark.parametrize(
    "slip",
    [
        {},
        {"noise": 25},
        {"noise": 1.001 / 25},
        {"mean": 0},
        {"more": 1 / 25},
        {"only_variances": True},
    ],
    ids=str,
)
def test_a_claim_about_a_gaussian_process(slip):
    result = bc.verify_gp(
        X, Y, SEASONS, beta=25, mean=2, claim=lambda x: by_hand(x, **slip), draws=0
    )
    assert result.verdict == ("disagree" if slip else "agree")


def test_settings_off_the_peak_of_the_evidence_disagree():
    best = bc.maximize_evidence(X, Y, bc.RBF())
    for kernel, beta, mean in [
        (
            replace(best.kernel, length_scale=1.05 * best.kernel.length_scale),
            best.beta,
            best.prior_mean,
        ),
        (best.kernel, 1.1 * best.beta, best.prior_mean),
        (best.kernel, best.beta, best.prior_mean + 0.3),
    ]:
        claim = replace(best, **vars(bc.gaussian_process(X, Y, kernel, beta=beta, mean=mean)))
        result = bc.verify_gp(X, Y, kernel, beta=beta, mean=mean, claim=claim, draws=0)
        assert (result.verdict, "peak" in result.reason) == ("disagree", True)


def test_each_level_is_drawn_with_its_own_line():
    fitted = bc.fit("y ~ group * x", TABLE)
    (axes,) = fitted.plot("groups").axes
    x, y = axes.lines[3].get_data()
    assert_allclose(y, fitted.predict({"group": ["b"] * len(x), "x": x}).mean)
    labels = bc.fit("y ~ group", TABLE).plot("groups").axes[0].get_xticklabels()
    assert [label.get_text() for label in labels] == ["a", "b", "c"]


def test_calibration_takes_categories():
    found = bc.calibrate(TABLE[["x", "group"]], bc.Columns(), alpha=1, beta=1, seed=0, level=1e-5)
    assert (found.verdict, found.names[-2]) == ("agree", "group[T.c]")


@pytest.mark.parametrize("degree", [1, 4, 9, 16])
@pytest.mark.parametrize("origin", [0, 2000])
def test_evidence_without_a_maximum_in_beta_is_never_a_disagreement(degree, origin):
    x = origin + np.linspace(0.3, 2.3, 12)
    data = x, 1 + 2 * (x - origin), bc.Polynomial(min(degree, 4) if origin else degree)
    best = bc.maximize_evidence(*data)
    result = bc.verify(*data, alpha=best.alpha, beta=best.beta, claim=best, draws=0, seed=0)
    assert result.verdict != "disagree", result.reason


@pytest.mark.parametrize(("alpha_factor", "beta_factor"), [(1.2, 1), (1, 1e-12)])
def test_wrong_precision_for_noiseless_data_disagrees(monkeypatch, alpha_factor, beta_factor):
    def compute_wrong_posterior(data, profile, beta):
        right = compute_posterior(data, profile, beta)
        return given(data, alpha_factor * right.alpha, beta_factor * right.beta)

    compute_posterior = evidence._without_noise
    monkeypatch.setattr(evidence, "_without_noise", compute_wrong_posterior)
    x = np.linspace(0.3, 2.3, 12)
    data = x, 1 + 2 * x, bc.Polynomial(1)
    best = bc.maximize_evidence(*data)
    result = bc.verify(*data, alpha=best.alpha, beta=best.beta, claim=best, draws=0, seed=0)
    assert result.verdict == "disagree"
