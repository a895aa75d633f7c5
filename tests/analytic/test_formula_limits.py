import formulaic
import numpy as np
import pandas as pd
import pytest

import bayescheck as bc

ROW_COUNT = 200


def join_columns(operator, count):
    return f" {operator} ".join(f"a{index}" for index in range(count))


@pytest.fixture(scope="module")
def table():
    rng, rows = np.random.default_rng(0), np.arange(ROW_COUNT)
    numbers = pd.DataFrame(rng.normal(size=(ROW_COUNT, 110))).add_prefix("a")
    return numbers.assign(
        x=rng.normal(size=ROW_COUNT),
        y=rng.normal(size=ROW_COUNT),
        g=[f"g{row % 60}" for row in rows],
        h=[f"h{row % 7}" for row in rows],
        k=rows % 3,
    )


@pytest.mark.parametrize(
    "formula",
    [
        f"y ~ ({join_columns('+', 30)})**5",
        f"y ~ ({join_columns('+', 30)})^1000000000",
        f"y ~ {join_columns('*', 20)}",
        f"y ~ {join_columns('*', 13)}",
        f"y ~ ({join_columns('*', 12)}):({join_columns('*', 12)})",
        "y ~ .**4",
        "y ~ . * . * . * .",
        "y ~ bs(x, df=100000)",
        "y ~ bs(x, 10**7)",
        "y ~ bs(x, knots=np.linspace(-1, 1, 100000))",
        "y ~ bs(x, degree=4000)",
        "y ~ scale(bs(x, df=100000))",
        "y ~ cr(x, df=100000)",
        "y ~ cc(x, df=100000)",
        "y ~ poly(x, 10**7)",
        "y ~ hashed(g, levels=10**7)",
        "y ~ C(k, levels=range(10**6))",
        "y ~ bs(x, df=200):bs(a0, df=200):bs(a1, df=200)",
        "y ~ C(x * 2):C(a0 * 2):C(a1 * 2)",
        "y ~ x.astype(str):a0.astype(str):a1.astype(str)",
        f"y ~ g:({join_columns('+', 100)})",
        "bs(y, df=100000) ~ x",
    ],
    ids=lambda formula: formula[-40:],
)
def test_oversized_formula_is_refused_before_the_matrix_is_built(table, formula, monkeypatch):
    monkeypatch.setattr(
        "formulaic.materializers.PandasMaterializer.get_model_matrix",
        lambda *args, **kwargs: pytest.fail("The design matrix was built."),
    )
    with pytest.raises(ValueError, match=r"Cannot use the formula.*limit (is 5,000|of 100)"):
        bc.fit(formula, table)


@pytest.mark.parametrize(
    "right_side",
    [
        "(a0 + a1 + a2 + a3)**3 - a0:a1",
        "(a2 + a0:h + a1)^2 * x",
        "(a0 + a1):(a1 + a2) + h / x",
        "0 + g:h + 2:x",
        "g * h * C(k) + x",
        "h:C(k) + h:x + C(k):x",
        "bs(x, df=5) * h + poly(a0, 3):cr(a1, df=4)",
        "bs(x, knots=[0, 0.5], degree=2) + cr(a0, knots=[0, 1]) + I(x > 0) + I(h == 'h1')",
    ],
)
def test_columns_and_their_count_match_formulaic(table, right_side, monkeypatch):
    expected = formulaic.model_matrix(right_side, table).rename(columns={"Intercept": "1"})
    formula, limit = f"y ~ {right_side}", "bayescheck.analytic.formula_limits.MAX_WEIGHTS"
    monkeypatch.setattr(limit, expected.shape[1])
    assert bc.posterior(formula, table, alpha=1, beta=1).names == list(expected.columns)
    monkeypatch.setattr(limit, expected.shape[1] - 1)
    with pytest.raises(ValueError, match="the limit is"):
        bc.posterior(formula, table, alpha=1, beta=1)


def test_high_power_of_few_terms_is_expanded(table):
    assert len(bc.fit("y ~ (a0 + a1 + a2)**40", table).names) == 8


def test_ridge_takes_a_table_with_more_columns_than_the_limit(table, monkeypatch):
    monkeypatch.setattr("bayescheck.analytic.formula_limits.MAX_WEIGHTS", 50)
    assert len(bc.ridge("y ~ .", table.drop(columns=["g", "h"]), penalty=1).weights) == 113


@pytest.mark.parametrize("exponent", ["0", "1.5", "x", "-2"])
def test_invalid_exponent_is_refused(table, exponent):
    with pytest.raises(ValueError, match="Cannot use the formula"):
        bc.fit(f"y ~ (a0 + a1)**{exponent}", table)
