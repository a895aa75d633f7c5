"""The PyMC side derives the default prior's columns, and the map to the raw weights, itself."""

import numpy as np
import pytest

import bayescheck as bc
from bayescheck.analytic.numerics import frames, term_frames


def generate_table(rng, row_count):
    table = {
        "year": 1990 + rng.uniform(0, 30, row_count),
        "z": rng.normal(5, 0.1, row_count),
        "group": list(rng.permutation(np.resize(list("abc"), row_count))),
        "site": list(rng.permutation(np.resize(list("uv"), row_count))),
        "constant": np.full(row_count, 4.0),
    }
    table["twice"] = 2 * table["z"]
    return table | {"y": 0.3 * table["year"] + table["z"] + rng.normal(0, 0.5, row_count)}


MODELS = [
    (["year"], bc.Polynomial(5)),
    (["year", "z"], bc.Polynomial(3)),
    (["year", "constant"], bc.Polynomial(2)),
    (["z"], bc.Polynomial(2, intercept=False)),
    (["year", "z"], bc.FourierBasis(2, (7.0, 0.5))),
    (["z"], bc.GaussianBasis([4.9, 5, 5.1], 0.1)),
    (["year", "constant", "z", "twice"], None),
    (["year", "group", "site"], bc.Polynomial(2)),
    (["year", "group"], bc.Columns(intercept=False)),
    (["group"], bc.Columns()),
    "y ~ year * z * group",
    "y ~ 0 + group * site",
    "y ~ 0 + year + z",
    "y ~ z + twice + z:twice + constant",
    "y ~ year + I(year**2) + I(year**3)",
    "y ~ bs(year, df=5) + group:z",
]


@pytest.mark.parametrize("row_count", [7, 60])
@pytest.mark.parametrize("model", MODELS, ids=str)
def test_independent_centering_agrees_with_the_closed_form(model, row_count):
    table = generate_table(np.random.default_rng(row_count), row_count)
    arguments = model, table
    if not isinstance(model, str):
        arguments = {name: table[name] for name in model[0]}, table["y"], model[1]
    result = bc.verify(*arguments, draws=0, seed=0)
    assert result.verdict == "agree", result.reason


def test_sign_error_in_the_map_to_raw_weights_disagrees(monkeypatch):
    def compute_wrong_map(frame):
        return frames._substitution(frame.centre / frame.scale, 1 / frame.scale, frame.raw.degree)

    monkeypatch.setattr(frames.CentredPowers, "to_raw", compute_wrong_map)
    x, y = bc.noisy_sine(20, seed=0)
    assert bc.verify(x + 10, y, bc.Polynomial(1), draws=0, seed=0).verdict == "disagree"


def test_missing_orthogonalization_of_terms_disagrees(monkeypatch):
    monkeypatch.setattr(term_frames, "_gram_schmidt", lambda _, inputs: np.eye(len(inputs)))
    # With two rows for each weight, the prior would not depend on it.
    table = generate_table(np.random.default_rng(0), 10)
    assert bc.verify("y ~ z * group", table, draws=0, seed=0).verdict == "disagree"


@pytest.mark.parametrize("seed", range(6))
def test_rank_deficient_interactions_do_not_depend_on_the_origin(seed):
    table = generate_table(np.random.default_rng(seed), 7 + seed)
    shifted = table | {"year": table["year"] - 2000, "z": table["z"] - 5}
    actual, expected = (bc.fit("y ~ year * z * group", t).predict(t) for t in (table, shifted))
    np.testing.assert_allclose(actual.mean, expected.mean, rtol=1e-7)
    np.testing.assert_allclose(actual.var, expected.var, rtol=1e-5)


def test_round_off_error_of_an_ill_conditioned_prior_is_not_a_disagreement():
    x, y = bc.noisy_sine(14, seed=3)
    columns, basis = np.c_[2000 + 20 * x, np.cos(9 * x)], bc.Polynomial(2)
    prior = bc.fit(columns, y, basis, beta=7.0)
    result = bc.verify(columns, y[::-1], basis, prior=prior, beta=7.0, draws=0, seed=0)
    assert result.verdict != "disagree"
