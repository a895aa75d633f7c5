import datetime
import unicodedata

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

import bayescheck as bc

NFC, NFD = (unicodedata.normalize(form, "café") for form in ("NFC", "NFD"))
Y = [1.0, 1.4, 3.1, 2.9, 0.8, 3.3]
MIXED_LEVELS = [NFC, NFD, "bar", "bar", NFD, "bar"]
DURATIONS = [datetime.timedelta(hours=hours) for hours in (30, 30, 50, 70, 50, 2)]


@pytest.mark.parametrize("convert", [list, np.array, pd.Series, pd.Categorical, pl.Series])
def test_unicode_normal_forms_are_one_level(convert):
    actual = bc.least_squares("y ~ g", {"g": convert(MIXED_LEVELS), "y": Y})
    assert actual.names == ["1", f"g[T.{NFC}]"]
    assert_allclose(actual.predict({"g": convert([NFD, NFC])}), [3.2 / 3] * 2)


@pytest.mark.parametrize("formula_name", [NFC, NFD])
@pytest.mark.parametrize("column_name", [NFC, NFD])
def test_formula_matches_names_and_levels_in_either_normal_form(formula_name, column_name):
    table = {column_name: MIXED_LEVELS, "y": Y}
    actual = bc.least_squares(f"y ~ C({formula_name}, Treatment('{formula_name}'))", table)
    assert_allclose(actual.weights[0], 3.2 / 3)
    assert_allclose(actual.predict({column_name: ["bar"]}), 3.1)


def test_unicode_normal_forms_are_one_level_in_files(command, tmp_path):
    rows = "".join(f"{level},{y}\n" for level, y in zip(MIXED_LEVELS, Y, strict=True))
    (tmp_path / "data.csv").write_text(f"g,y\n{rows}", encoding="utf-8")
    (tmp_path / "new.csv").write_text(f"g\n{NFD}\n{NFC}\n", encoding="utf-8")
    assert command("fit", "data.csv", "--predict", "new.csv", "--out", "out").status == 0
    predictions = pd.read_csv(tmp_path / "out/predictions.csv")
    assert predictions["mean"][0] == predictions["mean"][1]


@pytest.mark.parametrize("level", ["clay.", "ｃｌａｙ", "clay\0", "cl\u200bay"])
def test_near_duplicate_level_is_refused_unless_declared(level):
    table = pd.DataFrame({"g": ["clay", level, "sand", "sand", "clay", "sand"], "y": Y})
    with pytest.raises(ValueError, match=r"'g' has both 'clay' and .* write C\(g\)"):
        bc.fit("y ~ g", table)
    assert len(bc.fit("y ~ C(g)", table).names) == 3


def test_levels_that_differ_in_a_sign_are_distinct():
    assert len(bc.fit("y ~ g", {"g": ["A+", "A-", "A"] * 2, "y": Y}).names) == 3


@pytest.mark.parametrize(
    "column",
    [
        DURATIONS,
        np.array(DURATIONS, dtype="timedelta64[ns]"),
        pd.Series(DURATIONS),
        pd.Series(DURATIONS).astype(str),
        pd.Series(DURATIONS).convert_dtypes(dtype_backend="pyarrow"),
        pl.Series(DURATIONS),
    ],
)
def test_duration_column_is_named(column):
    table = {"wait": column, "y": Y}
    for call in [
        lambda: bc.fit("y ~ wait", table),
        lambda: bc.fit("wait ~ y", table),
        lambda: bc.fit({"wait": column}, Y, bc.Columns()),
    ]:
        with pytest.raises(ValueError, match=r"^The column 'wait' holds durations.*total_seconds"):
            call()


def test_duration_output_and_new_input_are_named():
    table = pd.DataFrame({"wait": DURATIONS, "y": Y})
    with pytest.raises(ValueError, match=r"^The column 'wait' holds durations"):
        bc.fit(table[["y"]], table["wait"], bc.Columns())
    with pytest.raises(ValueError, match=r"^The column 'wait' holds durations"):
        bc.fit("y ~ wait", table.assign(wait=range(6))).predict(table)


def test_duration_column_of_a_workbook_is_named(command, tmp_path):
    book = openpyxl.Workbook()
    for row in [("wait", "y"), *zip(DURATIONS, Y, strict=True)]:
        book.active.append(row)
    book.save(tmp_path / "data.xlsx")
    result = command("fit", "data.xlsx")
    assert result.status == 2
    assert "'wait' holds durations" in result.err
