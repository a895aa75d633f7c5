import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Lasso, Ridge

import bayescheck as bc


def assert_optimal(phi, y, penalty, weights):
    slopes = 2 * phi.T @ (y - phi @ weights)
    rounding = 1e-14 * np.abs(phi.T) @ (np.abs(y) + np.abs(phi) @ np.abs(weights))
    gap = np.where(
        weights == 0, np.abs(slopes) - penalty, np.abs(slopes - penalty * np.sign(weights))
    )
    assert (gap <= 1e-8 * penalty + rounding).all()


def test_the_penalty_is_not_scaled_by_n():
    assert_allclose(bc.lasso([1, 2, 3], [2, 4, 6], penalty=4).weights, [13 / 7])
    assert_allclose(bc.ridge([1, 2, 3], [2, 4, 6], penalty=4).weights, [14 / 9])


@pytest.mark.parametrize("solver", ["auto", "direct", "dual", "iterative"])
def test_every_ridge_solver_finds_the_posterior_mean(problem, solver):
    phi, y, alpha, beta = problem
    weights = bc.ridge(phi, y, penalty=alpha / beta, solver=solver).weights
    assert_allclose(weights, Ridge(alpha / beta, fit_intercept=False).fit(phi, y).coef_)
    assert_allclose(weights, bc.posterior(phi, y, alpha=alpha, beta=beta).mean)


def test_the_dual_form_takes_more_weights_than_the_direct_one():
    rng = np.random.default_rng(0)
    phi, y = rng.normal(size=(20, 30_000)), rng.normal(size=20)
    weights = bc.ridge(phi, y, penalty=3).weights
    assert_allclose(phi.T @ (y - phi @ weights), 3 * weights, atol=1e-11)


def test_ill_conditioning_is_refused_or_solved_directly(course):
    with pytest.raises(bc.PrecisionError, match="did not converge"):
        bc.ridge(*course, penalty=1e-16, solver="iterative")
    phi, y = np.random.default_rng(0).normal(size=(3, 5)) * [1e9, 1, 1, 1, 1], [1, 2, 3]
    exact = bc.posterior(phi, y, alpha=1, beta=1)
    assert_allclose(bc.ridge(phi, y, penalty=1).weights, exact.mean, rtol=1e-10)


def test_lasso_matches_coordinate_descent(problem):
    phi, y, _, _ = problem
    peer = Lasso(0.8 / (2 * len(y)), fit_intercept=False, tol=1e-14, max_iter=10**6).fit(phi, y)
    assert_allclose(bc.lasso(phi, y, penalty=0.8).weights, peer.coef_, atol=1e-9)


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_the_lasso_path_is_optimal_on_the_course_example(course, unit):
    x, y, basis = course
    path = bc.lasso_path(x, unit * y, basis, penalties=unit * np.logspace(-8, 2, 31))
    for penalty, weights in zip(path.penalties, path.weights, strict=True):
        assert_optimal(basis(x), unit * y, penalty, weights)
    assert not path.weights[-1].any()


@pytest.mark.parametrize("seed", range(30))
def test_lasso_is_optimal_on_awkward_columns(seed):
    rng = np.random.default_rng(seed)
    phi, y = rng.normal(size=(rng.integers(2, 20), 7)), None
    phi = [phi * 10 ** rng.uniform(-4, 6, 7), phi[:, [0, 0, 1, 2, 2]], phi.round()][seed % 3]
    y, penalty = rng.normal(size=len(phi)), 10 ** rng.uniform(-3, 0)
    assert_optimal(phi, y, penalty, bc.lasso(phi, y, penalty=penalty).weights)


def test_the_ridge_path_runs_from_least_squares_to_zero():
    arm = bc.robot_arm()
    path = bc.ridge_path(arm.features, arm.torque, penalties=[0, 1, 100, 1e12])
    assert_allclose(path.weights[0], np.linalg.lstsq(arm.features, arm.torque)[0])
    assert (np.diff(np.linalg.norm(path.weights, axis=1)) < 0).all()
    assert_allclose(path.weights[-1], 0, atol=1e-8)
