import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.formula.api as smf
from default_prior import FORMULAS, formula_invariance_error, survey
from numpy.testing import assert_allclose

import bayescheck as bc


@pytest.fixture(scope="module")
def table():
    return survey(np.random.default_rng(0), 120)


@pytest.mark.parametrize(
    "formula",
    [
        *FORMULAS,
        "y ~ 1",
        "np.log(size) ~ x + np.sqrt(size2)",
        "y ~ C(dose) + flag",
        "y ~ C(dose, Sum) + dose:x",
        "y ~ bs(x, df=5) + group",
        "y ~ center(x) + C(group, Treatment('c'))",
    ],
)
def test_a_flat_prior_gives_the_fit_of_statsmodels(table, formula):
    table = table.assign(size2=table["z"] ** 2, size=np.exp(table["y"] / 9))
    theirs, new = smf.ols(formula, table).fit(), table.iloc[[3, 50, 7]]
    ours = bc.posterior(formula, table, alpha=0, beta=1 / theirs.scale)
    assert len(ours.names) == len(theirs.params)
    found, expected = ours.predict(new), theirs.get_prediction(new)
    assert_allclose(found.mean, expected.predicted_mean)
    assert_allclose(found.curve_var, expected.var_pred_mean)
    assert_allclose(bc.least_squares(formula, table).predict(new), found.mean)


def test_weights_have_the_names_and_values_of_statsmodels(table):
    ours, theirs = bc.least_squares("y ~ x * group", table), smf.ols("y ~ x * group", table).fit()
    names = ["Intercept", *ours.names[1:]]
    assert_allclose([ours.weights, ours.stderr], [theirs.params[names], theirs.bse[names]])


@pytest.mark.parametrize("formula", [*FORMULAS, None])
def test_the_default_prior_ignores_units_origins_and_the_first_level(formula):
    assert max(formula_invariance_error(formula, seed) for seed in range(3)) < 1e-6


@pytest.mark.parametrize("formula", FORMULAS)
def test_the_default_prior_is_close_to_least_squares(table, formula):
    table = table.assign(x=2000 + 10 * table["x"])
    ours, theirs = bc.fit(formula, table), bc.least_squares(formula, table)
    assert np.abs((ours.mean - theirs.weights) / theirs.stderr).max() < 0.1
    assert_allclose(ours.sd, theirs.stderr, rtol=0.05)


def test_every_kind_of_table_gives_the_same_fit(table):
    formula, expected = "y ~ x * group + flag", bc.fit("y ~ x * group + flag", table)
    for other in [
        pl.from_pandas(table),
        pl.from_pandas(table).with_columns(pl.col("group").cast(pl.Categorical)),
        table.to_dict("list"),
        table.astype({"group": "category", "x": str, "flag": str}),
        table.astype({"group": "string[python]", "flag": "boolean"}).sample(frac=1, random_state=0),
    ]:
        found = bc.fit(formula, other)
        assert found.names == expected.names
        assert_allclose(found.mean, expected.mean)


def test_one_new_row_is_encoded_as_the_training_rows_were(table):
    fitted = bc.fit("y ~ scale(x) + bs(z, df=4) + group + C(dose)", table)
    for row in (table.iloc[[5]], table.iloc[5], table.iloc[5].to_dict()):
        assert_allclose(fitted.predict(row).mean, fitted.predict(table).mean[5])


@pytest.mark.parametrize(
    ("formula", "change", "message"),
    [
        ("y ~ group", {"group": "zebra"}, "'group' has the level 'zebra'.*knows a, b, c"),
        ("y ~ group", {"group": 1}, "'group' has the level '1'"),
        ("y ~ C(dose)", {"dose": 3}, "'dose' has the level '3'"),
        ("y ~ C(np.floor(x))", {"x": 99}, "outside of the nominated levels.*99"),
        ("y ~ bs(x, df=4)", {"x": 99}, "bs.*bound"),
    ],
)
def test_new_rows_outside_the_model_are_refused_by_name(table, formula, change, message):
    with pytest.raises(ValueError, match=message):
        bc.fit(formula, table).predict(table.head(2).assign(**change))


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("x + z", "both sides of one ~"),
        ("~ x", "both sides of one ~"),
        ("y ~ (x", "Cannot use the formula"),
        ("y ~ x + x^2", r"write I\(x\*\*2\)"),
        ("y ~ x + y", "'y' is on both sides"),
        ("y ~ height", "no column called 'height'"),
        ("y ~ nonsense(x)", "nonsense"),
        ("y ~ log(x - 5)", "not finite in row 1"),
        ("y ~ I(x - x.mean())", "depends on the other rows"),
        ("group ~ x", "must be a quantity"),
        ("y ~ typo", "'typo' should hold real numbers, but has '1.o'"),
        ("y ~ gap", "'gap' has a missing value at index 0"),
        ("y ~ name", "120 different texts"),
        ("y ~ C(name):C(typo)", "limit is 5,000"),
        ("y ~ case", "differ only in letter case"),
    ],
)
def test_a_bad_formula_or_column_names_its_cause(table, formula, message):
    odd = {
        "typo": ["1.o", *map(str, table["x"][1:])],
        "gap": [None, *table["group"][1:]],
        "name": [f"p{i}" for i in range(120)],
        "case": ["A", *table["group"][1:]],
    }
    with pytest.raises(ValueError, match=message):
        bc.fit(formula, table.assign(**odd))


def test_names_and_cells_in_a_table_are_never_run(table, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code = "open('ran', 'w').close()"
    names = [code, f"`+{code}+`", f"{{{code}}}", "log", "np", "C"]
    hostile = pd.DataFrame(np.random.default_rng(0).normal(size=(120, 6)), columns=names)
    hostile = hostile.assign(y=table["y"], group=table["group"].replace("b", f"{{{code}}}"))
    assert len(bc.fit("y ~ .", hostile).names) == 9
    fitted = bc.fit(
        "y ~ np.exp(x) + C(group) + log(z**2)".replace("np.", ""),
        hostile.assign(x=table["x"], z=table["z"]),
    )
    assert len(fitted.predict(hostile.assign(x=0.0, z=1.0)).mean) == 120
    assert not list(tmp_path.iterdir())


def test_a_column_may_have_the_name_of_a_function_or_hold_spaces(table):
    odd = table.rename(columns={"x": "scale", "z": "my z"})
    expected = bc.fit("y ~ x + I(x**2) + exp(z)", table).mean
    assert_allclose(bc.fit("y ~ scale + I(scale**2) + exp(`my z`)", odd).mean, expected)


def test_batches_keep_the_first_ones_encoding(table):
    formula, given = "y ~ scale(x) + group", {"alpha": 0.5, "beta": 2}
    first, later = table[:60], table[60:].query("group != 'a'")
    start = bc.posterior(formula, first, **given)
    scaled = pd.concat([first, later]).assign(x=lambda t: (t.x - first.x.mean()) / first.x.std())
    whole = bc.posterior("y ~ x + group", scaled, **given)
    for found in [
        start.update(formula, later),
        start.update(later, later["y"]),
        bc.posterior(formula, later, prior=start, beta=2),
    ]:
        assert_allclose(found.mean, whole.mean)


def test_an_empty_cell_of_an_interaction_is_left_to_the_prior(table):
    fitted = bc.fit("y ~ group * flag", table.query("not (group == 'c' and flag)"))
    assert "prior, more than the data" in " ".join(fitted.problems)
    means = fitted.predict({"group": ["a", "c"], "flag": [True, False]}).mean
    expected = table.groupby(["group", "flag"])["y"].mean()[[("a", True), ("c", False)]]
    assert_allclose(means, expected, atol=0.02)


@pytest.mark.parametrize(
    ("basis", "formula"),
    [
        (bc.Polynomial(2), "y ~ x + I(x**2) + group + C(dose)"),
        (bc.Columns(intercept=False), "y ~ 0 + x + group + C(dose)"),
    ],
)
def test_a_basis_gains_a_shift_for_each_level(table, basis, formula):
    x = table[["x", "group", "dose"]].astype({"dose": "category"})
    ours, theirs = bc.least_squares(x, table["y"], basis), smf.ols(formula, table).fit()
    assert_allclose(ours.predict(x.iloc[:, ::-1]), theirs.fittedvalues)
    assert ours.names[-1] == "dose[T.10]"
    assert_allclose(bc.fit(x, table["y"], basis).predict(x).mean, theirs.fittedvalues, atol=0.05)


def test_a_declared_order_sets_the_first_level(table):
    ordered = pd.Categorical(table["group"], ["c", "unused", "a", "b"])
    names = ["1", "group[T.a]", "group[T.b]"]
    assert bc.fit("y ~ group", table.assign(group=ordered)).names == names
    enum = pl.Series("group", table["group"].tolist(), pl.Enum(["c", "a", "b"]))
    assert bc.fit(enum, table["y"], bc.Columns()).names == names


@pytest.mark.parametrize(
    "term",
    ["(1 | group)", "(1|group)", "(0 + x | group)", "(x || group)", "(1|group/dose)", "1 | z"],
)
def test_group_specific_term_error_points_to_bambi(table, term):
    with pytest.raises(ValueError, match=r"group-specific terms .* not built in\. Bambi"):
        bc.fit(f"y ~ x + {term}", table)


def test_bar_in_python_code_or_a_column_name_is_not_a_group_specific_term(table):
    table = table.assign(**{"a|b": table["z"]})
    assert len(bc.fit("y ~ `a|b` + I((x > 1) | (z > 1))", table).names) == 3
