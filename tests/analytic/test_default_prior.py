import default_prior as study
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from interval_coverage import measure_coverage
from numpy.testing import assert_allclose
from scipy import special, stats

import bayescheck as bc


def standardize_columns(phi):
    """The definition, for a Φ that starts with ones."""
    centered = phi[:, 1:] - phi[:, 1:].mean(axis=0)
    if len(phi) >= 2 * phi.shape[1]:
        centered = np.linalg.svd(centered, full_matrices=False).U
    return np.c_[np.ones(len(phi)), centered / centered.std(axis=0)]


def compute_conditional(phi, y, sigma):
    """Return m, S, ln p(y | σ) and N − γ by the textbook's formulas, for the weights of Φ."""
    z = 2.5 * y.std() * standardize_columns(phi)
    cov = np.linalg.inv(np.eye(z.shape[1]) + z.T @ z / sigma**2)
    mean, back = cov @ z.T @ (y - y.mean()) / sigma**2, np.linalg.lstsq(phi, z)[0]
    evidence = stats.multivariate_normal.logpdf(
        y - y.mean(), cov=z @ z.T + sigma**2 * np.eye(len(y))
    )
    gamma = z.shape[1] - cov.trace()
    return (
        back @ mean + y.mean() * np.eye(len(cov))[0],
        back @ cov @ back.T,
        evidence,
        len(y) - gamma,
    )


BASES = [bc.Polynomial(3), bc.Columns(), bc.FourierBasis(2, 5)]


@pytest.mark.parametrize("row_count", [7, 25])
@pytest.mark.parametrize("basis", BASES, ids=repr)
def test_known_noise_gives_the_gaussian_of_the_stated_prior(basis, row_count):
    x, y = bc.noisy_sine(row_count, seed=row_count)
    x, y = 4 * x + 1, 30 * y + 7
    fitted, centered = bc.fit(x, y, basis, beta=0.02), basis(x - x.mean())
    mean, cov, evidence, _ = compute_conditional(centered, y, 0.02**-0.5)
    to_raw = np.linalg.lstsq(basis(x), centered)[0]
    assert_allclose(fitted.mean, to_raw @ mean, rtol=1e-7)
    assert_allclose(fitted.cov, to_raw @ cov @ to_raw.T, rtol=1e-6, atol=1e-9)
    assert fitted.log_evidence == pytest.approx(evidence)
    assert_allclose(fitted.interval(), stats.norm.interval(0.95, fitted.mean, fitted.sd))


@pytest.mark.parametrize("row_count", [7, 25])
@pytest.mark.parametrize("basis", BASES, ids=repr)
def test_unknown_noise_gives_the_mixture_of_those_gaussians(basis, row_count):
    x, y = bc.noisy_sine(row_count, seed=row_count)
    x, y = 4 * x + 1, 30 * y + 7
    fitted, centered = bc.fit(x, y, basis), basis(x - x.mean())
    sigmas, to_raw = y.std() * np.geomspace(1e-3, 100, 1500), np.linalg.lstsq(basis(x), centered)[0]
    parts = [compute_conditional(centered, y, sigma) for sigma in sigmas]
    means, covs, evidences, residual_dofs = map(np.array, zip(*parts, strict=True))
    means, covs = means @ to_raw.T, to_raw @ covs @ to_raw.T
    p = special.softmax(evidences + np.log(residual_dofs))
    mean = p @ means
    assert_allclose(fitted.mean, mean, rtol=1e-6)
    cov = np.tensordot(p, covs, 1) + (p * (means - mean).T) @ (means - mean)
    assert_allclose(fitted.cov, cov, rtol=1e-5, atol=1e-8)
    sds = np.sqrt(covs.diagonal(axis1=1, axis2=2))
    for end, probability in zip(fitted.interval(), (0.025, 0.975), strict=True):
        assert_allclose(p @ stats.norm.cdf(end, means, sds), probability, rtol=1e-5)
    cdf = np.interp([fitted.sigma, *fitted.sigma_interval()], sigmas, np.cumsum(p) - p / 2)
    assert_allclose(cdf, [0.5, 0.025, 0.975], atol=2e-4)

    phi = basis([2.2, 6.0])
    sds = np.sqrt(np.einsum("ij,gjk,ik->gi", phi, covs, phi) + sigmas[:, None] ** 2)
    high = fitted.predict([2.2, 6.0]).interval()[1]
    assert_allclose(p @ stats.norm.cdf(high, means @ phi.T, sds), 0.975, rtol=1e-6)
    densities = [
        stats.multivariate_normal.pdf(mean, m, c, True) for m, c in zip(means, covs, strict=True)
    ]
    assert fitted.logpdf(mean) == pytest.approx(np.log(p @ densities), abs=1e-4)


def test_small_sample_gives_nearly_the_t_interval(reference):
    table = pd.read_csv(reference / "real/BOD.csv")
    low, high = np.array(bc.fit("demand ~ Time", table).interval())[:, 1]
    assert low < 0
    assert (low, high) == pytest.approx((-0.05, 3.49), abs=0.15)


def test_basis_and_formula_give_one_answer(reference):
    table = pd.read_csv(reference / "real/animals.csv")
    by_basis = bc.fit(table["body"], table["brain"], bc.Polynomial(3))
    by_formula = bc.fit("brain ~ body + I(body**2) + I(body**3)", table)
    assert by_basis.mean[1] == pytest.approx(1.90, abs=0.005)
    assert_allclose(by_basis.interval(), by_formula.interval(), rtol=1e-8)


def test_noise_far_below_the_spread_of_y_is_measured():
    t = np.linspace(0, 30 * 86400, 2000)
    y = np.random.default_rng(0).normal(1.000002 * t, 0.001)
    assert bc.fit(t, y, bc.Polynomial(1)).beta ** -0.5 == pytest.approx(0.001, rel=0.05)


@pytest.mark.parametrize("kind", study.BASES)
def test_units_and_origins_change_nothing_else(kind):
    assert max(study.invariance_error(kind, seed) for seed in range(20)) < 1e-6


@pytest.mark.parametrize("origin", [0, 2010, 1.7e9])
def test_a_yearly_trend_is_that_of_least_squares(origin):
    x = np.arange(15.0)
    y = 100 + 3 * x + np.random.default_rng(0).normal(0, 12, 15)
    fitted, line = bc.fit(x + origin, y + origin, bc.Polynomial(1)), stats.linregress(x, y)
    assert fitted.mean[1] == pytest.approx(line.slope, abs=0.1 * line.stderr)
    assert fitted.sd[1] == pytest.approx(stats.t.std(13, scale=line.stderr), rel=0.01)


@pytest.mark.parametrize(("name", "published"), study.REAL)
def test_real_data_give_nearly_least_squares(name, published):
    gap, low, high = study.beside_least_squares(*study.real(name, published))
    assert gap < 0.5
    assert 0.8 < low <= high < 1.2


def test_where_the_prior_does_pull_real_data_it_says_so():
    x, y = study.real("star98", as_published=True)
    fitted = bc.fit(x[:40], y[:40], bc.Columns())  # Fewer than two rows for each weight.
    assert any("decides" in problem for problem in fitted.problems)
    assert "regularises" in str(fitted)


def test_longley_and_stackloss():
    longley, stackloss = (
        each.load_pandas().data for each in (sm.datasets.longley, sm.datasets.stackloss)
    )
    fitted = bc.fit(longley[["GNP", "UNEMP", "ARMED", "YEAR"]], longley["TOTEMP"], bc.Columns())
    # Least squares gives 1887.4, with a standard error of 382.8 on 11 degrees of freedom.
    expected = 1887.4, stats.t.std(11, scale=382.8)
    assert (fitted.mean[4], fitted.sd[4]) == pytest.approx(expected, rel=0.01)
    assert fitted.mean[1] < 0
    fitted = bc.fit(stackloss.iloc[:, 1:], stackloss["STACKLOSS"], bc.Columns())
    assert (fitted.mean[3], fitted.sd[3]) == pytest.approx((-0.15, 0.16), abs=0.01)


@pytest.mark.parametrize("size", [(8, 7), (20, 16), (100, 4)], ids=str)
def test_intervals_cover_the_truth(size):
    for coverage in measure_coverage(*size, slope=1, correlation=0, dataset_count=600):
        assert 0.93 < coverage < 0.97


@pytest.mark.parametrize(
    "basis",
    [bc.Polynomial(9), bc.Polynomial(15), bc.GaussianBasis(np.linspace(0, 1, 30), 0.1)],
    ids=["9", "15", "bumps"],
)
def test_ten_points_and_many_weights_give_an_honest_curve(basis):
    x, y = bc.course_example()
    fitted, grid = bc.fit(x, y, basis), np.linspace(x.min(), x.max(), 50)
    low, high = fitted.predict(grid).interval()
    assert ((low < np.sin(2 * np.pi * grid)) & (np.sin(2 * np.pi * grid) < high)).mean() > 0.9
    assert np.abs(fitted.predict(x).mean - y).max() < 0.4
    assert np.abs(fitted.predict(grid).mean).max() < 2.5


def test_the_same_columns_give_the_same_fit_however_they_come():
    rng = np.random.default_rng(0)
    x, y = rng.normal([2000, 0], [9, 1e-3], (30, 2)), rng.normal(50, 3, 30)
    plain = bc.fit(x, y, bc.Columns())
    ready = bc.fit(np.c_[x, np.full(30, 2.0)], y)
    function = bc.fit(x, y, lambda x: np.c_[x[:, 0], np.ones(len(x)), x[:, 1]])
    assert_allclose(ready.mean, plain.mean[[1, 2, 0]] / [1, 1, 2])
    assert_allclose(function.sd, plain.sd[[1, 0, 2]])
    assert_allclose(function.predict(x[:3]).var, plain.predict(x[:3]).var)
    assert_allclose(ready.logpdf(ready.mean), plain.logpdf(plain.mean) + np.log(2))


def test_it_can_learn_from_more_rows():
    x, y = bc.noisy_sine(40)
    first = bc.fit(2000 + x[:20], y[:20], bc.Polynomial(3), beta=20)
    whole = bc.posterior(2000 + x, y, bc.Polynomial(3), prior=first.prior, beta=first.beta)
    assert_allclose(
        first.update(2000 + x[20:], y[20:]).predict([2000.5]).mean, whole.predict([2000.5]).mean
    )


def test_noise_that_cannot_be_measured_is_said_to_be():
    exact = bc.fit([1, 2, 3, 4], [3, 5, 7, 9], bc.Polynomial(1))
    assert_allclose(exact.mean, [1, 2])
    assert "stands for zero" in exact.notes[0]
    rng = np.random.default_rng(0)
    wide = bc.fit(rng.normal(size=(10, 40)), y := rng.normal(size=10), bc.Columns())
    assert "rests on the prior" in wide.notes[0]
    assert wide.sigma_interval()[1] > y.std()


@pytest.mark.parametrize("y", [[2], [3, 3, 3]])
def test_a_y_that_does_not_vary_has_no_scale(y):
    with pytest.raises(ValueError, match="y does not vary"):
        bc.fit(np.arange(len(y)), y, bc.Polynomial(1))
