import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

import bayescheck as bc

GOOD = {"x": [0, 1, 2], "y": [1, 2, 4], "basis": bc.Polynomial(1), "alpha": 1, "beta": 1}


@pytest.mark.parametrize("function", ["posterior", "verify", "leave_one_out"])
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"x": [0, np.nan, 2]}, "x has NaN at index 1"),
        ({"y": [1, 2, -np.inf]}, "y has an infinity at index 2"),
        ({"y": [1, None, 2]}, "y has NaN"),
        ({"y": pd.Series([1, pd.NA, 2], dtype="Int64")}, "y "),
        ({"y": np.ma.masked_equal([1, 2, 4], 2)}, "masked"),
        ({"y": [1, 2]}, "3 rows but y has 2"),
        ({"x": ["1", "2", "3o"]}, "should hold real numbers, but has '3o'"),
        ({"x": [1j, 2, 3]}, "real numbers"),
        ({"y": np.arange(3).astype("datetime64[D]")}, "datetime"),
        ({"x": np.zeros((3, 1, 1))}, "shaped"),
        ({"alpha": -1}, "alpha must be a zero or positive"),
        ({"alpha": np.nan}, "alpha must be a zero or positive"),
        ({"alpha": [1, 2, 3]}, "one for each of the 2 weights"),
        ({"alpha": [1, -2]}, "Each alpha"),
        ({"alpha": {"1": 0, "z": 1}}, "the weights are"),
        ({"beta": [1, 2]}, "one for each of the 3 rows"),
        ({"beta": [1, 0, 2]}, "Each beta"),
        ({"noise_cov": np.eye(3)}, "either beta or noise_cov"),
        ({"beta": None, "noise_cov": np.eye(2)}, "must be shaped"),
        ({"beta": None, "noise_cov": np.ones((3, 3))}, "noise_cov is not positive definite"),
        ({"beta": None, "noise_cov": np.tri(3)}, "noise_cov is not symmetric"),
        ({"beta": -1}, "beta must be a positive"),
        ({"beta": np.inf}, "beta must be a positive"),
        ({"prior": ([0, 0], np.eye(2))}, "either alpha or prior"),
        ({"alpha": None, "prior": ([0], [[1]])}, "over 1 weights"),
        ({"alpha": None, "prior": ([0, 0], [[1, 2], [2, 1]])}, "not positive definite"),
        ({"alpha": None, "prior": ([0, 0], [[1, 0.5], [0, 1]])}, "not symmetric"),
        ({"basis": 3}, "basis must be"),
        ({"basis": lambda x: np.vstack([x, x])}, "one row per observation"),
    ],
)
def test_bad_input_names_its_cause(function, change, message):
    with pytest.raises(ValueError, match=message):
        getattr(bc, function)(**GOOD | change)


@pytest.mark.parametrize(
    "call",
    [
        lambda: bc.Polynomial(101),
        lambda: bc.Polynomial(2.5),
        lambda: bc.FourierBasis(10**9),
        lambda: bc.least_squares(np.ones((3, 50)), [1, 2, 3], bc.Polynomial(50)),
        lambda: bc.posterior(np.ones((1, 200_000)), [1], alpha=1, beta=1),
        lambda: bc.gaussian_process(np.zeros(10**6), np.zeros(10**6), bc.RBF(), beta=1),
        lambda: bc.verify(**GOOD, draws=10**9),
        lambda: bc.verify(np.ones((1, 501)), [1], alpha=1, beta=1),
    ],
)
def test_limits_are_refused_before_any_work(call):
    with pytest.raises(ValueError, match=r"limit|whole number from"):
        call()


def test_overflow_advises_centring():
    with pytest.raises(bc.PrecisionError, match="Centre"):
        bc.posterior([1e9, 2e9], [1, 2], bc.Polynomial(40), alpha=1, beta=1)


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(20, 2)), columns=["a", "b"])
    return table.assign(y=2 * table["a"] - table["b"] + rng.normal(0, 0.1, 20))


PRECISIONS = {"alpha": 1, "beta": 100}


def test_pandas_rows_are_matched_by_index(frame):
    x, y = frame[["a", "b"]], frame["y"]
    right = bc.posterior(x, y, **PRECISIONS)
    assert_allclose(bc.posterior(x, y.sort_values(), **PRECISIONS).mean, right.mean)
    in_steps = bc.posterior(x[:9], y[:9], **PRECISIONS).update(x[9:], y[9:][::-1])
    assert_allclose(in_steps.mean, right.mean)
    with pytest.raises(ValueError, match="different pandas indexes"):
        bc.fit(x.drop(3), y.drop(4))


def test_columns_are_matched_by_name(frame):
    first = bc.posterior(frame[["a", "b"]][:9], frame["y"][:9], **PRECISIONS)
    whole = first.update(frame[["a", "b"]][9:], frame["y"][9:])
    later = frame[["b", "a"]][9:], frame["y"][9:]
    second = bc.posterior(*later, prior=first, beta=100)
    assert second.names == ["a", "b"]
    assert_allclose(second.mean, whole.mean)
    assert_allclose(
        bc.prior_predictive(later[0], prior=first, beta=100).mean, first.predict(later[0]).mean
    )
    assert_allclose(whole.predict(pd.Series({"b": 1.0, "a": 0.0})).mean, whole.mean[1])
    assert bc.verify(*later, prior=first, beta=100, claim=whole, draws=0).verdict == "agree"
    with pytest.raises(ValueError, match="has the columns"):
        bc.posterior(later[0].rename(columns={"a": "c"}), later[1], prior=first, beta=100)


@pytest.mark.parametrize(
    "x",
    [
        pd.DataFrame({"kind": pd.Categorical([1, 5, 1])}),
        pd.Series([1, 5, 1], dtype="category", name="kind"),
        pl.DataFrame({"kind": pl.Series(["1", "5", "1"], dtype=pl.Categorical)}),
    ],
)
def test_a_category_of_numbers_is_never_taken_as_numbers(x):
    assert bc.fit(x, [1, 2, 4], bc.Columns()).names == ["1", "kind[T.5]"]
    with pytest.raises(ValueError, match="'kind' is a category"):
        bc.fit(x, [1, 2, 4])


def test_a_kernel_is_no_basis():
    with pytest.raises(ValueError, match="is a kernel, not a basis"):
        bc.least_squares(*bc.course_example(), bc.RBF(0.2, 1))


@pytest.mark.parametrize(
    "column",
    [
        [1, np.nan, 2],
        [1, None, 2],
        ["a", None, "b"],
        np.ma.masked_equal([1, 0, 2], 0),
        pd.Series([1, None, 2], dtype="Int64"),
        pd.Series([True, None, False], dtype="boolean"),
        pd.to_datetime(pd.Series(["2024-01-01", None, "2024-01-05"])),
        pl.Series([1, None, 2]),
    ],
)
def test_missing_value_error_mentions_drop_missing(column):
    for arguments in [(column, [1, 2, 4], bc.Columns()), ("y ~ x", {"x": column, "y": [1, 2, 4]})]:
        with pytest.raises(ValueError, match=r"`fit` and `verify` .* drop_missing=True"):
            bc.fit(*arguments)


@pytest.mark.parametrize("y", [[1, np.nan, 2], pd.Series([1, pd.NA, 2], dtype=object)])
def test_missing_output_error_mentions_drop_missing(y):
    with pytest.raises(ValueError, match="drop_missing=True"):
        bc.fit([1, 2, 4], y)
