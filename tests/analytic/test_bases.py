import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import bayescheck as bc

E = np.e


@pytest.mark.parametrize(
    ("basis", "x", "matrix", "names"),
    [
        (bc.Polynomial(0), [5], [[1]], ["1"]),
        (bc.Polynomial(3), [2, -1], [[1, 2, 4, 8], [1, -1, 1, -1]], ["1", "x", "x^2", "x^3"]),
        (bc.Polynomial(2, intercept=False), [3], [[3, 9]], ["x", "x^2"]),
        (
            bc.Polynomial(2),
            [[2, 3]],
            [[1, 2, 3, 4, 6, 9]],
            ["1", "x1", "x2", "x1^2", "x1*x2", "x2^2"],
        ),
        (bc.Columns(), [[2, 3]], [[1, 2, 3]], ["1", "x1", "x2"]),
        (bc.GaussianBasis([1, 5], 2), [1], [[1, 1, E**-2]], ["1", "bump(1)", "bump(5)"]),
        (bc.GaussianBasis([[0, 0]], 5, False), [[3, 4]], [[E**-0.5]], ["bump(0, 0)"]),
        (
            bc.SigmoidBasis([1], 2),
            [1, 3, -1e6],
            [[1, 0.5], [1, E / (1 + E)], [1, 0]],
            ["1", "step(x > 1)"],
        ),
        (
            bc.FourierBasis(2, 8),
            [2 + 8e12],
            [[1, 1, 0, 0, -1]],
            ["1", "sin1(x)", "cos1(x)", "sin2(x)", "cos2(x)"],
        ),
    ],
)
def test_literal_values_and_names(basis, x, matrix, names):
    assert_allclose(basis(x), matrix, atol=1e-15)
    assert bc.posterior(x, np.ones(len(x)), basis, alpha=1, beta=1).names == names


def test_integer_years_do_not_overflow():
    years = np.arange(1990, 2020)
    assert_array_equal(bc.Polynomial(6)(years), bc.Polynomial(6)(years.astype(float)))
    assert bc.Polynomial(6)(years)[0, -1] == pytest.approx(1990**6)


def test_a_callable_sees_all_of_x_at_once():
    x = np.linspace(0, 1, 50_000)

    def centring(x):
        return np.column_stack([np.ones_like(x), x - x.mean()])

    fitted = bc.least_squares(x, 3 * x, centring)
    assert_allclose(fitted.weights, [1.5, 3])
    assert_allclose(fitted.predict(x), 3 * x, atol=1e-12)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_frames_keep_their_names_and_are_matched_by_them(frame):
    data = frame({"age": [1, 2, 4, 3], "dose": [0.0, 5.0, 1.0, 2.0], "gain": [1, 2, 3, 5]})
    fitted = bc.posterior(data[["age", "dose"]], data["gain"], bc.Columns(), alpha=1, beta=2)
    assert fitted.names == ["1", "age", "dose"]
    swapped = fitted.predict(data[["dose", "age"]])
    assert_array_equal(swapped.mean, fitted.predict(data[["age", "dose"]].to_numpy()).mean)
    with pytest.raises(ValueError, match="gain"):
        fitted.predict(data[["gain", "age"]])
    assert bc.least_squares(data["age"], data["gain"], bc.Polynomial(2)).names[2] == "age^2"


def test_the_robot_arm_is_seeded_and_its_constants_can_be_recovered():
    arm = bc.robot_arm(400, seed=3)
    assert_array_equal(arm.torque, bc.robot_arm(400, seed=3).torque)
    fitted = bc.least_squares(arm.features, arm.torque)
    assert (np.abs(fitted.weights - [0.5, -0.3, 4.9]) < 4 * fitted.stderr).all()
    angle, speed, acceleration = arm.state.T
    assert_allclose(np.gradient(angle, 10 / 399)[1:-1], speed[1:-1], atol=0.01)
    assert_allclose(np.gradient(speed, 10 / 399)[1:-1], acceleration[1:-1], atol=0.01)
