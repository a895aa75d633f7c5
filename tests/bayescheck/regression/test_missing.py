import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

import bayescheck as bc
from bayescheck.errors import InputError
from bayescheck.regression.missing import drop_missing_rows

FORMULA = "y ~ center(x) + group + day"
ROW_COUNT = 20


@pytest.fixture
def complete_table():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "x": rng.integers(50, size=ROW_COUNT).astype(float),
            "group": ["a", "NA"] * (ROW_COUNT // 2),
            "day": pd.date_range("2024-01-01", periods=ROW_COUNT),
            "y": rng.normal(size=ROW_COUNT),
            "unused": np.nan,
        }
    )


@pytest.fixture
def table(complete_table):
    """Rows 1, 4, 7 and 9 each lack one value."""
    table = complete_table.copy()
    for row, column in [(1, "x"), (4, "group"), (7, "day"), (9, "y")]:
        table.loc[row, column] = None
    return table


def fit_complete_rows(x, y, basis=None, beta=None, noise_cov=None):
    x, y, beta, noise_cov, dropped_count = drop_missing_rows(x, y, beta, noise_cov)
    return bc.fit(x, y, basis, beta=beta, noise_cov=noise_cov).mean, dropped_count


TABLE_CONVERTERS = {
    "pandas": lambda table: table,
    "nullable dtypes": lambda table: table.convert_dtypes(),
    "Arrow dtypes": lambda table: table.convert_dtypes(dtype_backend="pyarrow"),
    "objects": lambda table: table.astype(object),
    "category": lambda table: table.astype({"group": "category"}),
    "duplicate index": lambda table: table.set_axis([0] * ROW_COUNT),
    "Polars nulls": pl.from_pandas,
    "Polars NaN": lambda table: pl.from_pandas(table, nan_to_null=False),
    "Polars text": lambda table: pl.from_pandas(table).with_columns(
        pl.col("x", "day").cast(str).fill_null("NA"), pl.col("group").fill_null(" ")
    ),
    "dict of lists": lambda table: table.to_dict("list") | {"unused": 3},
    "dict of series": lambda table: table.to_dict("series"),
}


@pytest.mark.parametrize("table_type", TABLE_CONVERTERS)
def test_formula_drops_rows_missing_in_used_columns(table, complete_table, table_type):
    actual, dropped_count = fit_complete_rows(FORMULA, TABLE_CONVERTERS[table_type](table))
    assert dropped_count == 4
    assert_allclose(actual, bc.fit(FORMULA, complete_table.drop([1, 4, 7, 9])).mean)


@pytest.mark.parametrize(
    "x",
    [
        [0, None, 2, 3, 5, 9],
        (0, np.nan, 2, 3, 5, 9),
        [[0], [None], [2], [3], [5], [9]],
        np.array([0, np.nan, 2, 3, 5, 9], dtype=np.float32),
        np.ma.masked_equal([0, -1, 2, 3, 5, 9], -1),
        np.ma.masked_equal([[0], [-1], [2], [3], [5], [9]], -1),
        pd.Series([0, None, 2, 3, 5, 9], dtype="Int64"),
        pl.Series([0, None, 2, 3, 5, 9]),
        {"x": [0, None, 2, 3, 5, 9]},
        [datetime.date(2024, 1, day) if day else None for day in [1, 0, 3, 4, 6, 10]],
    ],
)
def test_x_and_y_lose_the_same_rows(x):
    actual, dropped_count = fit_complete_rows(x, [1, 2, 4, None, 7, 8], bc.Polynomial(1))
    assert dropped_count == 2
    assert_allclose(actual, bc.fit([0, 2, 5, 9], [1, 4, 7, 8], bc.Polynomial(1)).mean)


def test_pandas_arguments_are_aligned_before_rows_are_dropped(table, complete_table):
    beta = pd.Series(np.arange(1.0, ROW_COUNT + 1)).replace(13, np.nan)
    actual, dropped_count = fit_complete_rows(
        table[["x"]], table["y"].sort_values(), bc.Columns(), beta=beta[::-1]
    )
    rows = complete_table.drop([1, 9, 12])
    assert dropped_count == 3
    assert_allclose(
        actual, bc.fit(rows[["x"]], rows["y"], bc.Columns(), beta=beta[rows.index]).mean
    )


@pytest.mark.parametrize(
    "convert", [np.array, np.ndarray.tolist, lambda cov: pd.DataFrame(cov).iloc[::-1, ::-1]]
)
def test_noise_cov_loses_rows_and_columns(table, convert):
    noise_cov = np.diag(np.arange(1.0, ROW_COUNT + 1)) + 0.5
    noise_cov[3] = noise_cov[:, 3] = np.nan
    actual, dropped_count = fit_complete_rows("y ~ x", table, noise_cov=convert(noise_cov))
    rows = table.drop([1, 3, 9])
    expected = bc.fit("y ~ x", rows, noise_cov=noise_cov[np.ix_(rows.index, rows.index)])
    assert dropped_count == 3
    assert_allclose(actual, expected.mean)


def test_one_missing_output_drops_the_row_and_scalar_beta_is_kept():
    y = np.array([[1, 2], [3, np.nan], [5, 6]])
    x, y, *rest = drop_missing_rows(range(3), y, 25, None)
    assert (x, y.tolist(), rest) == ([0, 2], [[1, 2], [5, 6]], [25, None, 1])


def test_complete_data_are_not_copied(complete_table):
    _, actual, _, _, dropped_count = drop_missing_rows(FORMULA, complete_table, None, None)
    assert actual is complete_table
    assert dropped_count == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([1, None, 3], [1, 2], None, None), "x has 3 rows, but y has 2"),
        (([1, None, 3], [1, 2, 3], [1, 2], None), "x has 3 rows, but beta has 2"),
        (([1, None, 3], [1, 2, 3], None, np.ones((3, 2))), "noise_cov must be a square matrix"),
        (("y ~ .", {"y": [1, 2], "a": [None, None]}, None, None), "no rows: column 'a'.* 2 of 2"),
        (("y ~ b", {"y": [1, 2]}, None, None), "no column called 'b'"),
        (("y ~ b", [1, 2], None, None), "After a formula comes a table"),
        (([1, 2, np.inf], [1, None, 3], None, None), "x has an infinity"),
    ],
)
def test_invalid_arguments_are_named(arguments, message):
    x, y, beta, noise_cov = arguments
    with pytest.raises(InputError, match=message):
        fit_complete_rows(x, y, beta=beta, noise_cov=noise_cov)
