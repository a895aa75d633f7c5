"""`bc.fit` with a kernel carries the uncertainty of its hyperparameters."""

import numpy as np
import pytest
from kernel_coverage import measure_predictions
from mutation_oracles import compute_expected_integrated_predictions, compute_integrated_predictions
from numpy.testing import assert_allclose

import bayescheck as bc


def test_predictions_match_a_sum_over_a_grid_of_hyperparameters():
    pairs = zip(
        compute_integrated_predictions(), compute_expected_integrated_predictions(), strict=True
    )
    for actual, expected in pairs:
        assert_allclose(actual, expected, atol=0.1 * np.abs(expected).max())


def test_intervals_cover_on_ten_rows():
    (coverage, score), (_, score_at_maximum) = measure_predictions("sine", 10, 30)
    assert coverage > 0.9
    assert score > score_at_maximum


@pytest.mark.parametrize("row_count", [15, 150])
@pytest.mark.parametrize(
    ("kernel", "noise"),
    [
        (bc.RBF(), {}),
        (bc.Matern(), {"beta": 25}),
        (bc.RBF(0.2, fixed=("length_scale", "variance")), {"beta": 25}),
        (bc.RBF(0.2, fixed="variance"), {}),
        (bc.RBF() + bc.Periodic(period=1), {}),
        (bc.FeatureKernel(bc.Polynomial(3), 1), {}),
    ],
    ids=str,
)
def test_curve_and_predict_describe_one_mixture(kernel, noise, row_count):
    x, y = bc.noisy_sine(row_count, seed=1)
    fitted, grid = bc.fit(x, y, kernel, **noise), np.linspace(0.1, 0.9, 7)
    prediction, (mean, cov) = fitted.predict(grid), fitted.curve(grid)
    assert_allclose([mean, cov.diagonal()], [prediction.mean, prediction.curve_var], atol=1e-9)
    assert np.abs(prediction.whiten(np.sin(2 * np.pi * grid))).max() < 2
    assert fitted.beta == bc.maximize_evidence(x, y, kernel, **noise).beta


def test_units_and_origins_change_nothing_else():
    x, y = bc.noisy_sine(12, seed=2)
    plain = bc.fit(x, y, bc.RBF()).predict(x)
    moved = bc.fit(2000 + 30 * x, 5 + y / 1000, bc.RBF()).predict(2000 + 30 * x)
    assert_allclose(1000 * (np.array(moved.interval()) - 5), plain.interval(), atol=0.01)
