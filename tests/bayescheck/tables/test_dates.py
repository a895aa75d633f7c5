import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

import bayescheck as bc
from bayescheck.tables.dates import read_dates

DAYS = pd.date_range("2021-03-01", periods=40, freq="3D")
Y = 0.5 * np.arange(0, 120, 3) + np.random.default_rng(0).normal(size=40)
LINE = bc.Polynomial(1)


@pytest.mark.parametrize(
    "x",
    [
        DAYS,
        DAYS.values,
        DAYS.to_period("D"),
        DAYS.tz_localize("UTC").tz_convert("Asia/Tokyo"),
        pd.DataFrame({"day": DAYS.as_unit("s")}),
        pl.Series("day", DAYS.values),
        pl.Series("day", DAYS.values).dt.replace_time_zone("UTC").dt.convert_time_zone("EST"),
        pl.DataFrame({"day": list(DAYS.date)}),
        list(DAYS.to_pydatetime()),
        *(
            list(DAYS.strftime(form))
            for form in [
                *("%Y-%m-%d", "%Y-%m-%dT02:00:00+02:00", "%d/%m/%Y", "%m/%d/%Y"),
                *("%d.%m.%Y %H:%M", "%d %b %Y", "%B %d, %Y"),
            ]
        ),
    ],
)
def test_dates_give_the_fit_of_the_same_numbers(x):
    found, expected = bc.fit(x, Y, LINE), bc.fit(np.arange(0, 120, 3), Y, LINE)
    assert_allclose([found.mean, found.sd], [expected.mean, expected.sd])
    assert "days since 2021-03-01, so a slope is per day" in " ".join(str(found).split())
    assert_allclose(found.predict(["2021-03-11"]).mean, expected.predict([10]).mean)


@pytest.mark.parametrize(
    ("step", "unit", "length"),
    [("30D", "year", 30 / 365.2425), ("30min", "hour", 0.5), ("2s", "second", 2)],
)
def test_the_unit_suits_the_span(step, unit, length):
    x = pd.date_range("2021-03-01", periods=40, freq=step)
    found = bc.posterior(x, Y, LINE, alpha=0, beta=1)
    assert f"per {unit}" in str(found)
    assert found.mean[1] == pytest.approx(np.polyfit(length * np.arange(40), Y, 1)[0])


def test_a_later_batch_keeps_the_unit_and_origin():
    first = bc.posterior(DAYS[:20], Y[:20], LINE, alpha=1, beta=1)
    whole = bc.posterior(DAYS, Y, LINE, alpha=1, beta=1)
    assert_allclose(first.update(DAYS[20:], Y[20:]).mean, whole.mean)
    assert_allclose(bc.posterior(DAYS[20:], Y[20:], LINE, prior=first, beta=1).mean, whole.mean)


@pytest.mark.parametrize(
    ("x", "message"),
    [
        (["01/02/2020", "01/03/2020", "01/04/2020"], "may be 01 February or 02 January"),
        (["13/02/2020", "02/14/2020", "15/02/2020"], "'02/14/2020' is not"),
        (["2020-01-01", "2020-02-30", "2020-03-01"], "'2020-02-30' is not a whole date"),
        (["2020-01-01", "soon", "2020-03-01"], "'soon'"),
        (["13/02/20", "14/02/20", "15/02/20"], "Write dates as"),
        (["09:30", "10:30", "11:30"], "not a whole date"),
        (["2020-01-01T00:00Z", "2020-01-02T00:00", "2020-01-03"], "time zone"),
        (pd.to_datetime(["2020-01-01", None, "2020-01-03"]), "missing value at index 1"),
        (pd.Series(pd.to_timedelta([1, 2, 3], "D"), name="wait"), "'wait'"),
    ],
)
def test_doubtful_dates_are_refused(x, message):
    with pytest.raises(ValueError, match=message):
        bc.fit(x, [1, 2, 4], LINE)


@pytest.mark.parametrize("frequency", ["YS", "D", "h", "min"])
def test_serial_date_is_refused_when_predicting(frequency):
    table = {"day": pd.date_range("2024-03-01", periods=5, freq=frequency), "y": [1, 2, 4, 4, 6]}
    fitted = bc.least_squares("y ~ day", table)
    with pytest.raises(ValueError, match=r"'day' has 45352.5, .* spreadsheet's serial date"):
        fitted.predict({"day": [45352.5]})
    assert fitted.predict({"day": [2030]}) == pytest.approx(fitted.weights @ [1, 2030])


def test_zoned_time_may_pass_the_year_9999_in_utc():
    actual = read_dates(["9999-12-31T23:00-05:00"], "day")
    assert actual[0] == np.datetime64("10000-01-01T04:00")
