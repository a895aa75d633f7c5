import model_fit as study
import numpy as np
import pytest
from numpy.testing import assert_allclose

import bayescheck as bc
from bayescheck.analytic.numerics.design import design
from bayescheck.regression import wording

LINE = bc.Polynomial(1)


def problems_of(exact, x, y):
    return " ".join(wording.described(design(x, y, LINE), exact).fit.problems)


def test_it_seldom_objects_to_a_right_model():
    assert sum(bool(study.from_the_model(seed, 100)) for seed in range(500)) <= 10


@pytest.mark.parametrize("defect", study.DEFECTS)
def test_a_plain_defect_is_found_and_named(defect):
    objects, names = np.mean([study.with_defect(defect, seed) for seed in range(200)], axis=0)
    assert objects >= 0.95
    assert names >= 0.9


def test_the_residuals_are_those_of_leaving_each_row_out():
    x, y = bc.noisy_sine(30)
    fitted = bc.fit(x, y, bc.Polynomial(3), beta=20)
    for row in (0, 17):
        rest = np.delete(x, row), np.delete(y, row), bc.Polynomial(3)
        predicted = bc.posterior(*rest, prior=fitted.prior, beta=fitted.beta).predict(x[[row]])
        assert_allclose(fitted.regression.residuals.scores[row], predicted.whiten(y[row]))


def test_a_missed_interaction_is_named():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(100, 3))
    (problem, *_) = bc.fit(x, x[:, 0] * x[:, 2] + rng.normal(size=100), bc.Columns()).problems
    assert "the product of x1 and x3" in problem


def test_among_many_rows_one_slip_is_found_and_a_trifle_is_not():
    rng = np.random.default_rng(0)
    x = rng.random(300_000)
    y = x + 0.3 * x**2 + rng.normal(size=len(x))
    assert bc.fit(x, y, LINE).problems == []
    y[250_000] += 30
    assert bc.fit(x, y, LINE).problems[0].startswith("Row 250,001 ")


def test_a_prior_that_shrinks_the_intercept_is_blamed():
    x = np.arange(2010.0, 2025)
    y = 100 + 3 * (x - 2010) + np.random.default_rng(0).normal(0, 12, 15)
    assert "decides the weights of '1', 'x'" in problems_of(bc.maximize_evidence(x, y, LINE), x, y)
    assert bc.fit(x, y, LINE).problems == []


@pytest.mark.parametrize(("beta", "words"), [(9, "too sure"), (0.1, "too wide")])
def test_a_wrong_noise_level_is_named(beta, words):
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(2, 100))
    assert words in problems_of(bc.posterior(x, y, LINE, alpha=1, beta=beta), x, y)


def test_too_few_rows_get_no_clean_bill():
    assert "Cannot tell." in str(bc.fit([1, 2, 3, 4], [1.1, 1.8, 3.3, 3.9], LINE))
