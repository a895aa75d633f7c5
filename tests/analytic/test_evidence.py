import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import BayesianRidge

import bayescheck as bc

GRID = np.logspace(-5, 6, 140)


def on_grid(phi, y, alphas=GRID, betas=GRID):
    """The highest ln N(y | 0, ΦΦᵀ/α + I/β) on a dense grid."""
    values, vectors = np.linalg.eigh(phi @ phi.T)
    variances = np.maximum(values, 0) / np.reshape(alphas, (-1, 1, 1)) + 1 / np.reshape(
        betas, (-1, 1)
    )
    return -0.5 * (np.log(2 * np.pi * variances) + (y @ vectors) ** 2 / variances).sum(-1).min()


def test_the_course_example_has_two_peaks(course):
    best = bc.maximize_evidence(*course)
    found = [(peak.alpha, peak.beta, peak.log_evidence) for peak in best.peaks]
    assert_allclose(found, [(14.92, 2.331, -11.016), (0.00819, 55.9, -12.984)], rtol=1e-3)
    assert best.boundary is None
    assert "another, lower peak" in str(best)


@pytest.mark.parametrize("unit", [1e-30, 1e-6, 1, 1e6, 1e30])
def test_the_units_of_y_do_not_matter(unit):
    best = bc.maximize_evidence(
        range(5), unit * np.array([1.1, 1.9, 3.2, 3.9, 5.1]), bc.Polynomial(1)
    )
    assert_allclose(best.mean / unit, [1.030402, 1.002432], rtol=1e-6)
    assert_allclose(np.array([best.alpha, best.beta]) * unit**2, [0.960105, 41.7874], rtol=2e-6)


def test_it_does_not_stop_at_a_lower_peak():
    x = np.linspace(0, 1, 21)
    best = bc.maximize_evidence(x, np.sin(2 * np.pi * x).round(1), bc.Polynomial(3))
    assert_allclose([best.alpha, best.beta, best.log_evidence], [0.00229, 120.9, 0.2489], rtol=3e-3)


def test_an_optimum_at_infinite_alpha_is_reported(reference):
    x, y = np.loadtxt(reference / "prml/curvefitting.csv", delimiter=",", skiprows=1).T
    best = bc.maximize_evidence(x, y, bc.Polynomial(3))
    assert best.boundary == "alpha"
    assert "α → ∞" in str(best)
    assert_allclose([peak.log_evidence for peak in best.peaks], [-9.757, -13.789], atol=1e-3)


@pytest.mark.parametrize("x", [np.arange(6.0), np.linspace(1990, 2020, 5000)])
def test_data_without_noise_drive_beta_to_infinity(x):
    best = bc.maximize_evidence(x, 0.1 + 0.3 * x, bc.Polynomial(1))
    assert best.boundary == "beta"
    assert "β → ∞" in str(best)
    assert_allclose(best.mean, [0.1, 0.3], rtol=1e-5)


def test_no_point_of_a_dense_grid_is_higher(problem):
    phi, y, alpha, beta = problem
    y = y + phi @ np.arange(phi.shape[1])
    best = bc.maximize_evidence(phi, y)
    assert on_grid(phi, y) - 1e-7 <= best.log_evidence < on_grid(phi, y) + 0.05
    held = bc.maximize_evidence(phi, y, alpha=alpha)
    assert held.alpha == alpha
    assert held.log_evidence >= on_grid(phi, y, alphas=alpha) - 1e-7
    held = bc.maximize_evidence(phi, y, beta=beta)
    assert held.beta == beta
    assert held.log_evidence >= on_grid(phi, y, betas=beta) - 1e-7


def test_scikit_learn_converges_to_the_same_point():
    arm, flat = bc.robot_arm(), dict.fromkeys(["alpha_1", "alpha_2", "lambda_1", "lambda_2"], 0)
    peer = BayesianRidge(fit_intercept=False, tol=1e-12, **flat).fit(arm.features, arm.torque)
    best = bc.maximize_evidence(arm.features, arm.torque)
    assert_allclose([best.alpha, best.beta], [peer.lambda_, peer.alpha_])


@pytest.mark.parametrize("degree", [1, 3, 5])
def test_raw_years_reach_a_true_maximum(olympics, degree):
    data = *olympics, bc.Polynomial(degree)
    best = bc.maximize_evidence(*data)
    assert best.peaks[0].log_evidence == pytest.approx(best.log_evidence, abs=1e-5)
    for alpha in [*np.logspace(-8, 36, 45), 0.99 * best.alpha, 1.01 * best.alpha]:
        assert bc.posterior(*data, alpha=alpha, beta=best.beta).log_evidence < best.log_evidence


@pytest.mark.parametrize(("x", "y"), [([], []), ([1, 2], [0, 0]), ([1], [2]), ([0, 0], [1, 2])])
def test_data_that_cannot_decide_are_refused(x, y):
    with pytest.raises(ValueError, match="cannot choose"):
        bc.maximize_evidence(x, y)
