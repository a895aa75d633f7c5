"""The posterior with σ integrated out: updates, scores, predictions and extrapolation."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import bayescheck as bc
from bayescheck.analytic.mixture import GaussianMixture
from bayescheck.analytic.mixture_scores import compute_loo_scores

LINE = bc.Polynomial(1)


def generate_line(row_count, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.uniform(2000, 2020, row_count)
    return x, rng.normal(0.3 * x)


def test_updates_in_any_grouping_give_one_posterior():
    x, y = generate_line(60)
    first = bc.fit(x[:20], y[:20], LINE)
    once = first.update(x[20:], y[20:])
    twice = first.update(x[45:], y[45:]).update(x[20:45], y[20:45])
    assert_allclose(twice.interval(), once.interval(), rtol=1e-9)
    assert twice.log_evidence == pytest.approx(once.log_evidence)
    line = stats.linregress(x, y)
    expected = stats.t.interval(0.95, 58, line.slope, line.stderr)
    assert_allclose(np.array(once.interval())[:, 1], expected, rtol=1e-3)
    assert once.rows == 60


def test_rows_of_known_noise_inform_the_weights_as_their_noise_allows():
    x, y = generate_line(40)
    first = bc.fit(x[:20], y[:20], LINE)
    vague, sharp = (first.update(x[20:], 0.3 * x[20:], beta=beta) for beta in (1e-12, 1e8))
    assert_allclose(vague.interval(), first.interval(), rtol=1e-6)
    assert sharp.mean[1] == pytest.approx(0.3, abs=1e-5)


def test_it_serves_as_a_gaussian_prior_with_its_mean_and_covariance():
    x, y = generate_line(12)
    first = bc.fit(x, y, LINE)
    later = bc.posterior(x, y, LINE, prior=first, beta=1e-12)
    assert_allclose([later.mean, later.sd], [first.mean, first.sd], rtol=1e-6)


@pytest.mark.parametrize("row_count", [6, 31, 40, 3000, 100_000])
@pytest.mark.parametrize("outlier", [0, 40])
def test_leave_one_out_is_that_of_the_t_predictive(row_count, outlier):
    x, y = generate_line(row_count)
    y = (
        y + 30 * (x - 2010) + outlier * (np.arange(row_count) == 0)
    )  # A steep line weakens the prior.
    fitted = bc.fit(x, y, LINE)
    scores = compute_loo_scores(fitted.data, fitted)
    for row in range(4):
        rest_x, rest_y = np.delete(x, row), np.delete(y, row)
        line, count = stats.linregress(rest_x, rest_y), row_count - 1
        leverage = (1 + (x[row] - rest_x.mean()) ** 2 / rest_x.var()) / count
        scale = line.stderr * np.sqrt(count * rest_x.var() * (1 + leverage))
        expected = stats.t.logpdf(y[row], count - 2, line.intercept + line.slope * x[row], scale)
        assert scores[row] == pytest.approx(expected, abs=0.005)


def test_r_squared_is_that_of_pymcs_draws():
    x, y = generate_line(15)
    result = bc.verify(x, y, LINE, seed=0)
    assert result.verdict == "agree"
    draws = result.trace.posterior
    explained = draws["w"].values[..., 1] ** 2 * x.var(ddof=1)
    expected = np.quantile(
        explained / (explained + draws["sigma"].values ** 2), [0.5, 0.025, 0.975]
    )
    assert_allclose(result.regression.r_squared, expected, atol=0.03)
    assert result.exact.r_squared == pytest.approx(expected[0], abs=0.01)


@pytest.mark.parametrize("row_count", [2, 3, 5, 40, 5000])
def test_predictive_methods_describe_one_distribution(row_count):
    fitted = bc.fit(*generate_line(row_count), LINE)
    prediction = fitted.predict([2005, 2030])
    low, high = prediction.interval(0.8)
    assert_allclose(
        prediction.whiten(np.array([low, high])), stats.norm.ppf([[0.1] * 2, [0.9] * 2])
    )
    grid = np.linspace(low, high, 2001)
    assert_allclose(np.trapezoid(np.exp(prediction.logpdf(grid)), grid, axis=0), 0.8, rtol=1e-5)
    assert fitted.predict([2005]).logpdf(grid[:5, 0]).shape == (5,)
    assert fitted.predict([2005, 2030], beta=[1e12, 1e12]).var == pytest.approx(
        prediction.curve_var
    )


@pytest.mark.parametrize(
    "fit",
    [
        lambda x, y: bc.fit(x, y, LINE),
        lambda x, y: bc.fit(x, y, LINE, beta=1),
        lambda x, y: bc.fit(x, y, bc.RBF()),
        lambda x, y: bc.fit(x[:70], y[:70], LINE).update(x[70:], y[70:]),
        lambda x, y: bc.posterior(x[:70], y[:70], alpha=1, beta=1).update(x[70:], y[70:]),
        lambda x, y: bc.unknown_noise(x, y, penalty=1, a0=1, b0=1),
    ],
)
def test_rows_outside_the_fitted_inputs_are_marked(fit):
    rng = np.random.default_rng(0)
    x = np.vstack([rng.uniform(0.1, 0.9, (130, 2)), [[0, 0], [1, 1]]])
    prediction = fit(x, rng.normal(size=132)).predict([[0, 1], [0.5, 1.01], [-0.01, 0.5]])
    assert prediction.is_extrapolated.tolist() == [False, True, True]
    assert "Extrapolated: 2 of 3" in str(prediction)


def test_fit_and_verify_drop_missing_rows():
    x, y = generate_line(12)
    table = {"x": np.r_[x, np.nan, 2001], "y": np.r_[y, 600, np.nan]}
    fitted = bc.fit("y ~ x", table, drop_missing=True)
    assert_allclose(fitted.mean, bc.fit(x, y, LINE).mean)
    assert "missing value: 2" in str(fitted)
    assert bc.verify("y ~ x", table, drop_missing=True, draws=0).verdict == "agree"
    assert len(bc.fit(*table.values(), bc.RBF(), drop_missing=True).x) == 12


@pytest.mark.parametrize("seed", range(5))
def test_quantiles_converge_for_components_of_very_different_widths(seed):
    rng = np.random.default_rng(seed)
    means, sds = rng.normal(size=(200, 6)), 10 ** rng.uniform(-5, 5, (200, 6))
    probabilities = rng.dirichlet(np.ones(6))
    ends = GaussianMixture(probabilities, means, sds**2).compute_interval(0.8)
    for end, expected in zip(ends, (0.1, 0.9), strict=True):
        assert_allclose(
            stats.norm.cdf(end[:, None], means, sds) @ probabilities, expected, rtol=1e-8
        )
