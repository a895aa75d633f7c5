"""The default prior: invariance, real data beside least squares, and coverage with groups."""

import sys
from argparse import Namespace
from importlib import import_module

import numpy as np
import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf

import bayescheck as bc
from bayescheck.cli.basis import basis_from

# Every statsmodels data set that has a quantity to predict. The first take the model that comes
# with them; china_smoking, a table of counts, is the only one left out.
AS_PUBLISHED = [
    *("cancer", "ccard", "committee", "copper", "cpunish", "engel", "fair", "heart", "longley"),
    *("randhie", "scotland", "stackloss", "star98", "statecrime", "strikes"),
]
# These come with no model, with a category as the outcome, or with under four rows a weight.
CHOSEN = {
    "anes96": ("selfLR", ["logpopul", "TVnews", "age", "educ", "income"]),
    "co2": ("co2", ["year"]),
    "committee": ("BILLS104", ["SIZE", "SUBS", "STAFF", "PRESTIGE"]),
    "cpunish": ("EXECUTIONS", ["INCOME", "PERPOVERTY", "SOUTH"]),
    "danish_data": ("lrm", ["lry", "lpy", "ibo", "ide"]),
    "elec_equip": ("STS.M.I7.W.TOVT.NS0016.4.000", ["year"]),
    "elnino": ("DEC", ["YEAR", "JAN", "JUN", "SEP"]),
    "fertility": ("2011", ["1970", "1990"]),
    "grunfeld": ("invest", ["value", "capital", "year"]),
    "interest_inflation": ("R", ["year", "Dp"]),
    "longley": ("TOTEMP", ["GNP", "UNEMP", "YEAR"]),
    "macrodata": ("realcons", ["realdpi", "tbilrate", "unemp", "year"]),
    "modechoice": ("gc", ["ttme", "invc", "invt", "hinc"]),
    "nile": ("volume", ["year"]),
    "spector": ("GPA", ["TUCE", "PSI"]),
    "sunspots": ("SUNACTIVITY", ["YEAR"]),
}
REAL = sorted([(name, True) for name in AS_PUBLISHED] + [(name, False) for name in CHOSEN])

FORMULAS = [
    "y ~ x + group",
    "y ~ x * group + flag",
    "y ~ x * z + group * flag",
    "y ~ group + group:x",
    "y ~ 0 + group + x",
    "y ~ I(x**2) + x + z",
]
REAL_FORMULAS = [
    ("anes96", "selfLR ~ age * C(vote) + C(educ) + income"),
    ("ccard", "AVGEXP ~ INCOME * C(OWNRENT) + AGE"),
    ("fair", "yrs_married ~ age * C(religious) + C(occupation)"),
    ("grunfeld", "invest ~ value + capital + firm"),
    ("grunfeld", "invest ~ year * firm"),
    ("macrodata", "realcons ~ year * C(quarter) + realdpi"),
    ("modechoice", "gc ~ invt * C(mode) + invc"),
    ("spector", "GPA ~ TUCE * C(PSI)"),
]

BASES = {
    "polynomial": {"degree": 3},
    "columns": {},
    "gaussian": {},
    "sigmoid": {},
    "fourier": {},
}


def command_line_basis(kind, x, **options):
    defaults = dict.fromkeys(["degree", "centres", "width", "period"])
    arguments = Namespace(basis=kind, no_intercept=False, file="data", **defaults | options)
    return basis_from(arguments, x)[0]


def invariance_error(kind, seed):
    """How far predictions move, in their sds, beyond a change of units and origins."""
    rng = np.random.default_rng(seed)
    rows, columns = (
        rng.choice([8, 30, 200]),
        1 if kind in ("gaussian", "sigmoid") else rng.integers(1, 4),
    )
    x = rng.uniform(0, 1, (rows + 10, columns))
    y = np.sin(4 * x[:rows]).sum(axis=1) + rng.normal(0, 0.2, rows)
    units = 10 ** rng.uniform(-8, 8, columns + 1) * rng.choice([-1, 1], columns + 1)
    origins = units * 10 ** rng.uniform(0, 5, columns + 1)

    def predict(x, y):
        basis = command_line_basis(kind, x[:rows], **BASES[kind])
        return bc.fit(x[:rows], y, basis).predict(x)

    plain, moved = predict(x, y), predict(x * units[1:] + origins[1:], y * units[0] + origins[0])
    return _moved_by(plain, moved, units[0], origins[0])


def survey(rng, rows):
    """Two quantities, a category in which each level occurs, a truth value and a dose."""
    table = pd.DataFrame({"x": rng.uniform(0, 3, rows), "z": rng.normal(size=rows)})
    table["group"] = np.r_[list("abc") * 4, rng.choice(list("abc"), rows - 12, p=[0.6, 0.3, 0.1])]
    table["flag"] = np.r_[[True, False] * 6, rng.random(rows - 12) < 0.4]
    table["dose"] = rng.choice([1, 5, 10], rows)
    y = 2 * table["x"] * (table["group"] == "b") + table["z"] - 3 * table["flag"]
    return table.assign(y=y + rng.normal(size=rows))


def formula_invariance_error(formula, seed):
    """Likewise with categories, whose levels change their order too. None is `--x x z group`."""
    rng = np.random.default_rng(seed)
    table = survey(rng, rng.choice([20, 60, 300]))
    units = 10 ** rng.uniform(-8, 8, 3) * rng.choice([-1, 1], 3)
    origins = units * 10 ** rng.uniform(0, 3, 3)
    moved = table.assign(group=table["group"].replace({"a": "zz"}), flag=~table["flag"])
    moved[["y", "x", "z"]] = table[["y", "x", "z"]] * units + origins

    def predict(rows):
        given = (
            (formula, rows) if formula else (rows[["x", "z", "group"]], rows["y"], bc.Polynomial(2))
        )
        return bc.fit(*given).predict(rows)

    return _moved_by(predict(table), predict(moved), units[0], origins[0])


def _moved_by(plain, moved, unit, origin):
    shift = np.abs((moved.mean - origin) / unit - plain.mean) / np.sqrt(plain.curve_var)
    ratios = [moved.var / plain.var, moved.curve_var / plain.curve_var]
    return max(shift.max(), np.abs(np.sqrt(ratios) / abs(unit) - 1).max())


def formula_beside_least_squares(name, formula):
    table = import_module(f"statsmodels.datasets.{name}").load_pandas().data
    ours, theirs = bc.fit(formula, table), smf.ols(formula, table).fit(method="qr")
    # The two libraries order their terms differently, and spell numeric levels differently.
    spelled = {name.replace(".0]", "]"): name for name in theirs.params.index}
    names = [spelled[name] for name in ours.names[1:]]
    ratios = ours.sd[1:] / theirs.bse[names]
    gaps = np.abs(ours.mean[1:] - theirs.params[names]) / theirs.bse[names]
    return len(table), len(names), gaps.max(), ratios.min(), ratios.max()


def formula_coverage(rows, slope, datasets, seed=0):
    """For every weight but the intercept in y ~ year * group, with groups of unequal size."""
    rng, inside = np.random.default_rng([seed, rows]), []
    for _ in range(datasets):
        group, year = survey(rng, rows)["group"].to_numpy(), 2000 + rng.permutation(rows)
        levels = group[:, None] == np.array(["b", "c"])
        shifts, slopes = slope * rng.choice([-1, 1], 2), slope * rng.choice([-1, 1], 3) / year.std()
        truth = np.r_[slopes[0], shifts - year.mean() * slopes[1:], slopes[1:]]
        y = 500 + np.c_[year, levels, year[:, None] * levels] @ truth + rng.normal(size=rows)
        low, high = bc.fit("y ~ year * group", {"y": y, "year": year, "group": group}).interval()
        inside.append((low[1:] < truth) & (truth < high[1:]))
    return np.mean(inside)


def real(name, as_published=False):
    loaded = import_module(f"statsmodels.datasets.{name}").load_pandas()
    if as_published:
        return pd.DataFrame(loaded.exog), loaded.endog.iloc[
            :, 0
        ] if loaded.endog.ndim > 1 else loaded.endog
    table, (target, inputs) = loaded.data, CHOSEN[name]
    if hasattr(table.index, "year"):
        table = table.assign(year=table.index.year + table.index.day_of_year / 366)
    table = table[[*inputs, target]].dropna()
    return table[inputs], table[target]


def beside_least_squares(x, y):
    """The slopes' greatest gap in standard errors, and the range of the ratio of their sds."""
    ours, theirs = bc.fit(x, y, bc.Columns()), sm.OLS(y, sm.add_constant(x)).fit(method="qr")
    ratios = ours.sd[1:] / theirs.bse.values[1:]
    gaps = np.abs(ours.mean[1:] - theirs.params.values[1:]) / theirs.bse.values[1:]
    return gaps.max(), ratios.min(), ratios.max()


def main(datasets=1000):
    for kind in BASES:
        worst = max(invariance_error(kind, seed) for seed in range(200))
        print(f"Invariance, --basis {kind}: at most {worst:.0e} sd in 200 changes of units")
    for formula in [*FORMULAS, None]:
        worst = max(formula_invariance_error(formula, seed) for seed in range(200))
        print(f"Invariance, {formula or '--x x z group --degree 2'}: at most {worst:.0e} sd")
    print("\n| Data | Rows | Slopes | Greatest gap, in standard errors | sd over standard error |")
    print("|---|---|---|---|---|")
    for name, published in REAL:
        x, y = real(name, published)
        gap, low, high = beside_least_squares(x, y)
        label = f"{name}, as published" if published else name
        print(f"| {label} | {len(y):,} | {x.shape[1]} | {gap:.2f} | {low:.2f} to {high:.2f} |")
    for name, formula in REAL_FORMULAS:
        rows, count, gap, low, high = formula_beside_least_squares(name, formula)
        print(f"| {name}, `{formula}` | {rows:,} | {count} | {gap:.2f} | {low:.2f} to {high:.2f} |")
    slopes = [0, 0.1, 1, 10, 1000]
    print(
        f"\n| Rows | Columns | {' | '.join(f'slope {s}' for s in slopes)} |\n|---|---|{'---|' * 5}"
    )
    for rows in (30, 100, 1000):
        shares = [formula_coverage(rows, s, datasets, seed) for seed, s in enumerate(slopes)]
        print(f"| {rows:,} | `year * group` | {' | '.join(f'{share:.1%}' for share in shares)} |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
