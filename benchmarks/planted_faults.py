"""Mutate each closed form, and run its own check: `planted_faults.py [MODULE...]`.

A mutant counts if it changes a result by more than 1e-4 of that result's size. Of the closed forms
that it changes, two are checked: the first, and the one that it changes least. It survives if
either check says "agree".
"""

import pkgutil
import signal
import sys
import warnings
from collections import Counter
from functools import partial
from importlib import import_module

import numpy as np
from mutation import mutants
from mutation_oracles import CUBIC, SCENARIOS, THRESHOLDS, X, Y
from scipy import stats

import bayescheck as bc
from bayescheck import analytic
from bayescheck.analytic.least_squares import flat_posterior
from bayescheck.analytic.leave_one_out import held_out_with_noise
from bayescheck.analytic.mixture_posterior import infer_noise_given_alpha
from bayescheck.analytic.numerics.design import design
from bayescheck.models import known_noise, unknown_noise
from bayescheck.regression import check
from bayescheck.regression.integrated_noise import pair_given_alpha

# Both sides share these, so only the functions listed are mutated. All else in analytic/ is.
RAW_BASES = {name: [] for name in ("bases", "categories", "formula", "formula_limits")}
RAW_BASES["polynomial"] = ["extended_powers"]
MODULES = [
    module.name.removeprefix("bayescheck.analytic.")
    for module in pkgutil.walk_packages(analytic.__path__, "bayescheck.analytic.")
    if not module.ispkg
]
YEARS, GRID = 2000 + 10 * X, np.linspace(X.min(), X.max(), 5)
BUMPS = bc.GaussianBasis(np.linspace(0.3, 2.3, 20), 0.1)
PRIOR = np.array([0.5, -1, 2, 0.3]), 0.7 + np.diag([1.0, 2, 3, 4])
NOISE_PRIOR = {"penalty": 0.3, "a0": 2.5, "b0": 0.7}
BETA = 3 + 4 * X
COV = np.exp(-np.abs(X[:, None] - X) / 0.2) / np.sqrt(np.outer(BETA, BETA))
TABLE = {"y": Y, "x": X, "group": list("abcab" * 3)[:14]}
# Enough rows that the evidence of each fitted kernel has one clear peak.
WAVE_X = np.linspace(0.3, 9, 36) + np.sin(np.arange(36)) / 9
WAVE = np.random.default_rng(0).normal(3 + 2 * np.sin(WAVE_X / 1.5), 0.2)
WAVES = bc.FourierBasis(3, 10)
SEASON = WAVE + np.exp(np.sin(2 * np.pi * WAVE_X / 1.3))
MANY_X = np.random.default_rng(1).normal(size=(21_000, 2))
MANY_Y = np.random.default_rng(2).normal(0.5 + MANY_X @ [1, -2])


def predictions(predicted):
    ends = [*predicted.interval(), *predicted.interval(curve=True)]
    return [predicted.mean, predicted.var, predicted.curve_var, *ends, predicted.logpdf(ends[0])]


def everything(exact, x=GRID):
    """What users read from a posterior. Draws count by their spread."""
    spread = exact.sample(2000, 0).std(axis=0)[: len(exact.mean)] / exact.sd
    summaries = [
        exact.mean,
        exact.sd,
        exact.cov,
        *exact.interval(),
        np.nan_to_num(exact.log_evidence, nan=1),
    ]
    return [*summaries, np.abs(spread - 1) < 0.2, *predictions(exact.predict(x))]


def scenarios():
    """For each closed form on each kind of problem: its results, and its own check."""
    found = {}

    def add(name, results, verify, *args, **kwargs):
        found[name] = partial(results, *args, **kwargs), partial(verify, *args, **kwargs)

    def of(closed_form, read=everything):
        return lambda *args, **kwargs: read(closed_form(*args, **kwargs))

    in_years = partial(everything, x=2000 + 10 * GRID)
    add("posterior", of(bc.posterior), bc.verify, X, Y, CUBIC, alpha=0.4, beta=7.0)
    add("a full prior", of(bc.posterior), bc.verify, X, Y, CUBIC, prior=PRIOR, beta=7.0)
    add("years", of(bc.posterior, in_years), bc.verify, YEARS, Y, CUBIC, alpha=1e-9, beta=7.0)
    add("default", of(bc.fit), bc.verify, X, Y, CUBIC)
    add("default, β given", of(bc.fit, in_years), bc.verify, YEARS, Y, CUBIC, beta=7.0)
    add("default, no intercept", of(bc.fit), bc.verify, X, Y, bc.Polynomial(2, intercept=False))
    add("default, wide", of(bc.fit), bc.verify, X, Y, BUMPS)
    add("default, exact fit", of(bc.fit), bc.verify, X, 1 + 2 * X, bc.Polynomial(1))
    add("unknown noise", of(bc.unknown_noise), bc.verify_unknown_noise, X, Y, CUBIC, **NOISE_PRIOR)

    for name, prior in [("g-prior", {"g": 9.0}), ("unknown noise, full", {"prior": PRIOR})]:
        add(
            name,
            of(bc.unknown_noise),
            bc.verify_unknown_noise,
            X,
            Y,
            CUBIC,
            **prior,
            a0=2.5,
            b0=0.7,
        )
    for name, noise in [("row noise", {"beta": BETA}), ("noise covariance", {"noise_cov": COV})]:
        add(name, of(bc.posterior), bc.verify, X, Y, CUBIC, alpha=[3, 0.4, 2, 0.1], **noise)
        add(
            f"{name}, flat", of(bc.posterior), bc.verify, X, Y, CUBIC, alpha=[0, 0.4, 0, 2], **noise
        )
        add(f"{name}, default", of(bc.fit), bc.verify, X, Y, CUBIC, **noise)
    add("formula", of(bc.fit, partial(everything, x=TABLE)), bc.verify, "y ~ x * group", TABLE)

    # Each reparameterisation of the default prior, and the way back from it in an update.
    table = TABLE | {"year": YEARS, "z": np.cos(5 * X), "site": list("uv" * 7), "twice": 2 * X}
    for name, x, basis in [
        ("two columns", {"x": X, "z": np.cos(5 * X)}, bc.Polynomial(2)),
        ("Fourier", X, bc.FourierBasis(2, 3.0)),
        ("constant column", np.c_[X, np.full(14, 3.0), np.cos(X)], None),
        ("categories", {"x": X, "group": TABLE["group"]}, bc.Polynomial(2)),
        ("only categories", {"x": X, "group": TABLE["group"]}, bc.Columns(intercept=False)),
    ]:
        add(f"default, {name}", of(bc.fit, partial(everything, x=x)), bc.verify, x, Y, basis)
        update = partial(update_default, x, basis)
        results = of(update, partial(everything, x=x))
        add(f"default, {name}, updated", results, partial(verify_default_update, x, basis))
    for formula in ["y ~ 0 + group * z", "y ~ year * z * site", "y ~ x + twice + I(x**2)"]:
        add(formula, of(bc.fit, partial(everything, x=table)), bc.verify, formula, table)
    many = of(bc.posterior, partial(everything, x=MANY_X[:5]))
    add("many rows", many, bc.verify, MANY_X, MANY_Y, bc.Columns(), alpha=0.4, beta=1.1)

    def several(exact):
        return [exact.mean, exact.cov, exact.log_evidence, *predictions(exact.predict(GRID))]

    add(
        "outputs",
        of(bc.posterior, several),
        bc.verify,
        X,
        np.c_[Y, X - Y],
        CUBIC,
        alpha=0.4,
        beta=BETA,
    )

    def estimates(fit, x=GRID):
        return [fit.weights, fit.stderr, fit.noise_precision, fit.predict(x)]

    add("least squares", of(bc.least_squares, estimates), bc.verify_least_squares, X, Y, CUBIC)
    in_raw_years = of(bc.least_squares, partial(estimates, x=YEARS))
    close_fit = 1 + X + X**2 + Y / 1000  # Its residuals are small enough to need refinement.
    for name, y in [("years", Y), ("refined", close_fit)]:
        add(
            f"least squares, {name}",
            in_raw_years,
            bc.verify_least_squares,
            YEARS,
            y,
            bc.Polynomial(2),
        )
    for name, basis in [("ridge", CUBIC), ("ridge", BUMPS), ("lasso", CUBIC), ("lasso", BUMPS)]:
        mode = of(getattr(bc, name), lambda fit: [fit.weights, fit.predict(GRID)])
        verify = partial(getattr(bc, f"verify_{name}"), beta=7.0)
        add(f"{name}, {type(basis).__name__}", mode, verify, X, Y, basis, penalty=0.3)

    def curves(gp):
        return [gp.log_evidence, *predictions(gp.predict(GRID)), *gp.curve(GRID)]

    process = of(bc.gaussian_process, curves)
    kernels = [bc.RBF(0.6, 1.9), *(bc.Matern(0.6, 1.9, nu) for nu in (0.5, 1.5, 2.5))]
    for kernel in [*kernels, bc.FeatureKernel(CUBIC, 0.4)]:
        add(repr(kernel), process, bc.verify_gp, X, Y, kernel, beta=7.0)
    seasons = 0.7 + bc.Matern([0.6, 2], 1.9) * bc.Periodic([0.8, 1.4], 0.6, 1.3)
    on_rows = of(bc.gaussian_process, lambda gp: [gp.log_evidence, *predictions(gp.predict(gp.x))])
    add("seasons", on_rows, bc.verify_gp, np.c_[X, X**2], Y, seasons, beta=BETA, mean=0.8)

    # A search is changed if it ends at another height: on a level top, any place is as good.
    def height(*args, **kwargs):
        return [1 + bc.maximize_evidence(*args, **kwargs).log_evidence / 100]

    for kernel in [bc.RBF(), *(bc.Matern(nu=nu) for nu in (0.5, 1.5, 2.5))]:
        add(f"fitted {kernel}", height, bc.verify, WAVE_X, WAVE, kernel)
    add("fitted, β given", height, bc.verify, WAVE_X, WAVE, bc.RBF(), beta=20 + WAVE_X)
    add(
        "fitted features",
        height,
        bc.verify,
        WAVE_X,
        WAVE,
        bc.RBF() + bc.FeatureKernel(bc.Columns(), 1),
    )
    surface = np.c_[WAVE_X, np.cos(3 * WAVE_X)]
    add(
        "fitted length scales",
        height,
        bc.verify,
        surface,
        WAVE + surface[:, 1] ** 2,
        bc.RBF([1, 1]),
    )
    add("fitted season", height, bc.verify, WAVE_X, SEASON, bc.RBF(3) + 2 * bc.Periodic(period=1.3))
    for name, noise in [("relevance", {}), ("relevance, β given", {"beta": 7.0})]:
        tuned = partial(bc.maximize_evidence, WAVE_X, WAVE, WAVES, per_weight=True, **noise)
        add(
            name,
            partial(height, WAVE_X, WAVE, WAVES, per_weight=True, **noise),
            partial(verify_tuned, tuned, noise, (WAVE_X, WAVE, WAVES)),
        )

    def updated(**later):
        return bc.posterior(X[:6], Y[:6], CUBIC, alpha=0.4, beta=7.0).update(X[6:], Y[6:], **later)

    def verify_updated(beta=7.0, **options):
        whole, claim = np.r_[[7.0] * 6, beta * np.ones(8)], updated(beta=beta)
        return bc.verify(X, Y, CUBIC, alpha=0.4, beta=whole, claim=claim, **options)

    add(
        "update",
        of(updated),
        lambda **o: bc.verify(X, Y, CUBIC, alpha=0.4, beta=7.0, claim=updated(), **o),
    )
    add("update, uneven", of(updated), verify_updated, beta=BETA[6:])
    for name, held in {
        "": {},
        "α": {"alpha": 0.4},
        "β": {"beta": 7.0},
        "each β": {"beta": BETA},
    }.items():
        tuned = partial(bc.maximize_evidence, X, Y, CUBIC, **held)
        add(f"evidence {name}", of(tuned), partial(verify_tuned, tuned, held, (X, Y, CUBIC)))

    noiseless = X, 1 + 2 * X, bc.Polynomial(1)
    tuned = partial(bc.maximize_evidence, *noiseless)
    add(
        "evidence, no noise",
        of(tuned, lambda fit: [fit.mean, fit.alpha]),
        partial(verify_tuned, tuned, {}, noiseless),
    )

    point = np.array([[0.5, 2, -3, 1, 0.4]])  # The weights, and then σ².
    log_density = of(bc.posterior, lambda fit: [fit.logpdf(point[:, :4])])
    add("log density", log_density, bc.verify, X, Y, CUBIC, alpha=0.4, beta=7.0)
    log_density = of(bc.unknown_noise, lambda fit: [fit.logpdf(point)])
    add(
        "log density, unknown noise",
        log_density,
        bc.verify_unknown_noise,
        X,
        Y,
        CUBIC,
        **NOISE_PRIOR,
    )
    flat = of(
        bc.least_squares, lambda fit: [flat_posterior(fit, design(X, Y, CUBIC)).logpdf(point)]
    )
    add("flat posterior", flat, bc.verify_least_squares, X, Y, CUBIC)

    def infer_given_alpha():
        return infer_noise_given_alpha(design(X, Y, CUBIC), 0.4)

    def verify_given_alpha(**options):
        data = design(X, Y, CUBIC)
        return check.check(data, options, partial(pair_given_alpha, data, 0.4))

    add("α given, σ integrated out", of(infer_given_alpha), verify_given_alpha)
    noise_summary = of(
        bc.fit, lambda fit: [fit.sigma, fit.sigma_interval(), fit.beta, fit.logpdf(fit.mean)]
    )
    add("default, σ", noise_summary, bc.verify, X, Y, CUBIC)
    add("default, few rows", of(bc.fit), bc.verify, X[::2], Y[::2], CUBIC)
    add(
        "default, many rows",
        of(bc.fit, partial(everything, x=MANY_X[:5])),
        bc.verify,
        MANY_X[:3000],
        MANY_Y[:3000],
        bc.Columns(),
    )
    for noise in ("known", "uneven", "correlated", "unknown"):
        add(
            f"leave-one-out, {noise} noise", lambda noise: [first_score(noise)], verify_score, noise
        )
    return found | SCENARIOS


def update_default(x, basis):
    return bc.fit(x, Y, basis, beta=7.0).update(x, Y[::-1])


def verify_default_update(x, basis, **options):
    """The first posterior is the second model's prior, so it is verified too."""
    first = bc.verify(x, Y, basis, beta=7.0, **options)
    if first.verdict != "agree":
        return first
    claim = update_default(x, basis)
    return bc.verify(x, Y[::-1], basis, prior=first.exact, beta=7.0, claim=claim, **options)


def verify_tuned(tuned, held, data, **options):
    best = tuned()
    precisions = {"alpha": best.alpha, "beta": best.beta} | held
    return bc.verify(*data, **precisions, claim=best, **options)


def known(noise, rows=slice(None)):
    kinds = {"known": {"beta": 7.0}, "uneven": {"beta": BETA[rows]}}
    return kinds.get(noise, {"beta": None, "noise_cov": COV[rows, rows]})


def first_score(noise):
    if noise != "unknown":
        return bc.leave_one_out(X, Y, CUBIC, alpha=0.4, **known(noise)).pointwise[0]
    fitted = bc.unknown_noise(X, Y, CUBIC, **NOISE_PRIOR)
    return held_out_with_noise(design(X, Y, CUBIC), fitted).pointwise[0]


def verify_score(noise, **options):
    """Leave-one-out has no check of its own, but ln p(y) = ln p(the other rows) + a row's score."""
    if noise != "unknown":
        fit = partial(bc.posterior, alpha=0.4, **known(noise, slice(1, None)))
        model = known_noise.model_with_prior(
            CUBIC(X), Y, np.zeros(4), np.eye(4) / 0.4**0.5, **known(noise)
        )
        exact = bc.posterior(X, Y, CUBIC, alpha=0.4, **known(noise))
        claim = {"w": stats.multivariate_normal(exact.mean, exact.cov)}
    else:
        fit = partial(bc.unknown_noise, **NOISE_PRIOR)
        model = unknown_noise.model(CUBIC(X), Y, **NOISE_PRIOR)
        exact = fit(X, Y, CUBIC)
        claim = {
            "variance": stats.invgamma(exact.a, scale=exact.b),
            "w": lambda v: stats.multivariate_normal(exact.mean, v["variance"] * exact.unit.cov),
        }
    evidence = fit(X[1:], Y[1:], CUBIC).log_evidence + first_score(noise)
    return bc.verify_claim(model, claim, log_evidence=evidence, **options)


def change(now, before):
    """The greatest change in any result, relative to its size."""

    def gap(a, b):
        a, b = np.asarray(a, float), np.asarray(b, float)
        return np.abs(a - b).max() / np.abs(b).max() if a.shape == b.shape else np.inf

    return np.nan_to_num([gap(*pair) for pair in zip(now, before, strict=True)], nan=np.inf).max()


def fate(mutant, cases, expected):
    """What becomes of it, and on which problems it survives."""
    changes, raised = {}, False
    with mutant.planted(), warnings.catch_warnings(action="ignore"):
        for name, (results, _) in cases.items():
            try:
                signal.setitimer(signal.ITIMER_VIRTUAL, 0.5)  # A mutant may loop for ever.
                changes[name] = change(results(), expected[name])
            except Exception:
                raised = True
            finally:
                signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        changed = [name for name in changes if changes[name] > THRESHOLDS.get(name, 1e-4)]
        chosen = {*changed[:1], *sorted(changed, key=changes.get)[:1]}
        verdicts = {name: _verdict(cases[name][1]) for name in chosen}
    survived = [name for name, verdict in verdicts.items() if verdict == "agree"]
    if not verdicts:
        return "only raises" if raised else "changes nothing", []
    return next(
        w for w in ("agree", "disagree", "inconclusive", "error") if w in verdicts.values()
    ), survived


def _verdict(verify):
    """The default settings run every test that `draws=0` does, so only "agree" needs them."""
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, 60)
        verdict = verify(seed=0, draws=0, progress=False).verdict
        return verify(seed=0, progress=False).verdict if verdict == "agree" else verdict
    except Exception:
        return "error"
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def _too_slow(*_):
    raise TimeoutError


def study(modules, cases):
    expected = {name: results() for name, (results, _) in cases.items()}
    signal.signal(signal.SIGVTALRM, _too_slow)
    for name in modules:
        for mutant in mutants(import_module(f"bayescheck.analytic.{name}")):
            if name not in RAW_BASES or mutant.function in RAW_BASES[name]:
                yield name, mutant, *fate(mutant, cases, expected)


def main(*modules):
    cases, fates = scenarios(), {name: Counter() for name in modules or MODULES}
    for name, (_, verify) in cases.items():
        assert verify(seed=0, draws=0).verdict == "agree", name
    for name, mutant, outcome, survived in study(fates, cases):
        if not fates[name]:
            print(f"Mutating {name}", file=sys.stderr, flush=True)
        fates[name][outcome] += 1
        if survived:
            print(f"Survived {survived}: {mutant}", flush=True)
    columns = ["disagree", "inconclusive", "error", "agree", "only raises", "changes nothing"]
    print(f"| Module | {' | '.join(columns)} |\n|---|{'---|' * len(columns)}")
    for name, counts in [*fates.items(), ("all", sum(fates.values(), Counter()))]:
        print(f"| {name} | {' | '.join(str(counts[each]) for each in columns)} |")
    return any(counts["agree"] for counts in fates.values())


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
