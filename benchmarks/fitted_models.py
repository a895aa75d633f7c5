"""Formulas, relevance determination and the kernel search, beside statsmodels and scikit-learn."""

from functools import partial

import numpy as np
import searches
import statsmodels.api as sm
import statsmodels.formula.api as smf
from default_prior import survey
from numpy.testing import assert_allclose
from sklearn.gaussian_process import GaussianProcessRegressor, kernels
from timing import compared, heading, race

import bayescheck as bc


def formula_contest(formula, table, label=""):
    def ours():
        fitted = bc.fit(formula, table)
        return fitted, fitted.mean, fitted.sd

    def theirs():
        fitted = smf.ols(formula, table).fit()
        return fitted, fitted.params, fitted.bse

    times, ((found, *_), (peer, *_)) = race(ours, theirs)
    assert_allclose(found.predict(table[:50]).mean, peer.fittedvalues[:50], atol=0.1)
    compared(f"`{formula}`, {label}{len(table):,} rows", "statsmodels", *times, 1)


def formulas(rng):
    for formula in ("y ~ x * group + flag", "y ~ bs(x, df=6) + np.exp(z) * C(dose)"):
        for rows in (50, 10_000, 1_000_000):
            formula_contest(formula, survey(rng, rows))
    sites = [f"site {number}" for number in rng.integers(400, size=20_000)]
    formula_contest("y ~ x + site", survey(rng, 20_000).assign(site=sites), "400 levels, ")


def in_turn(work, problems):
    """A search's time depends on its data, so several problems are timed together."""
    return lambda: [work(*problem) for problem in problems]


def relevance(rng):
    ours = partial(bc.maximize_evidence, per_weight=True)
    for rows, size, columns, count in [
        (100, 10, "loosely related", 10),
        (100, 40, "correlation 0.9", 10),
        (30, 60, "loosely related", 10),
        (2000, 100, "loosely related", 5),
        (2000, 100, "overlapping bumps", 3),
        (1_000_000, 10, "loosely related", 2),
        (50_000, 300, "correlation 0.9", 1),
    ]:
        problems = [searches.sparse_problem(rng, rows, size, columns) for _ in range(count)]
        times, _ = race(in_turn(ours, problems), in_turn(searches.relevance_peer, problems))
        label = f"An α for each weight, {rows:,} × {size}, {columns}"
        compared(label, "ARDRegression", *np.divide(times, count), 2)


def kernel_search(rng):
    for name in ("RBF", "three length scales", "trend + season"):
        search, fit = (
            partial(f, basis=searches.KERNELS[name][0]) for f in (bc.maximize_evidence, bc.fit)
        )
        for rows, count in [(30, 10), (200, 3), (800, 1)]:
            problems = [searches.curve_problem(rng, name, rows) for _ in range(count)]
            theirs = partial(searches.kernel_peer, name)
            runs = (in_turn(each, problems) for each in (search, fit, theirs))
            search_time, fit_time, peer_time = np.divide(race(*runs, least=1)[0], count)
            label = f"{name}, {rows} rows"
            compared(f"Kernel search, {label}", "scikit-learn", search_time, peer_time, 2)
            target = 1 if rows >= 200 else None
            compared(f"Kernel fit, {label}", "scikit-learn", fit_time, peer_time, target)


def mauna_loa():
    """The peer starts from settings of the right size, as in its own example. We do not."""
    co2 = sm.datasets.co2.load_pandas().data.resample("MS").mean().dropna()["co2"]
    x, y = (co2.index.year + (co2.index.month - 1) / 12).to_numpy()[:, None], co2.to_numpy()
    kernel = bc.RBF() + bc.RBF() * bc.Periodic(period=1) + bc.Matern(nu=1.5)
    peer = GaussianProcessRegressor(
        50**2 * kernels.RBF(50)
        + 2**2 * kernels.RBF(100) * kernels.ExpSineSquared(1, 1, periodicity_bounds="fixed")
        + 0.5**2 * kernels.Matern(1, nu=1.5)
        + kernels.WhiteKernel(0.1**2)
    )
    times, (found, _) = race(
        lambda: bc.maximize_evidence(x, y, kernel), lambda: peer.fit(x, y - y.mean()), least=1
    )
    assert found.log_evidence >= peer.log_marginal_likelihood_value_
    compared("Kernel search, Mauna Loa, 521 rows", "scikit-learn", *times, 2)


def against_peers(rng):
    heading("Formulas and searches", "Work", "bayescheck", "Peer", "Times as fast", "Target")
    formulas(rng)
    relevance(rng)
    kernel_search(rng)
    mauna_loa()
