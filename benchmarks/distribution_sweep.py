"""Every distribution of the catalogue as a prior-only model: `distribution_sweep.py [NAME...]`.

Each is tried scalar, batched and near a bound, with both kinds of SciPy distribution, in each kind
of claim that applies. The right claim should agree, and one with a perturbed parameter disagree.
"""

import sys
import warnings
from collections import Counter
from itertools import product

import numpy as np
import pymc as pm
from distribution_catalog import CATALOG, convert_to_modern
from scipy import optimize

import bayescheck as bc
from bayescheck.engine.findings import decide

SAMPLED_KINDS = "marginal", "predictive", "evidence", "draws"
KINDS = (*SAMPLED_KINDS, "joint", "conditional", "mean field", "Laplace")
# These have a smooth mode inside their support.
LAPLACE_NAMES = {"Cauchy", "ExGaussian", "Gamma", "Gumbel", "InverseGamma", "Logistic", "LogNormal"}
LAPLACE_NAMES |= {"Moyal", "Normal", "Rice", "SkewStudentT", "StudentT", "Wald"}
VARIANTS = "scalar", "batched", "near a bound"
# The wrong claims' parameter is the right one times this.
EXACT_FACTOR, SAMPLED_FACTOR = 1.01, 1.5


def get_parameter_and_shape(entry, variant):
    """A batch has three members, as a draw of each multivariate distribution has three elements."""
    if variant == "batched":
        factors = 1.0 if entry.event_shape else np.array([1, 0.5, 1.25])
        return np.asarray(entry.ordinary * factors), (3, *entry.event_shape)
    value = entry.ordinary if variant == "scalar" else entry.extreme
    return np.asarray(value, dtype=float), entry.event_shape


def list_styles(entry, t):
    """Return a function from the parameter to a distribution for each kind that SciPy has."""
    styles = {"classic": entry.classic} if entry.classic else {}
    modern = entry.modern or (lambda value: convert_to_modern(entry.classic(value)))
    try:
        modern(t)
    except AttributeError, NotImplementedError, ValueError:
        return styles
    return styles | {"modern": modern}


def draw_chains(distribution, shape):
    """Independent draws of a SciPy distribution, shaped (chain, draw, *shape)."""
    rng, size = np.random.default_rng(0), (4, 2000, *shape)
    return distribution.rvs(size=size, random_state=rng)


def compute_laplace_approximation(distribution, shape):
    """Return the mode and the covariance, from SciPy's log density alone."""
    low, middle, high = (np.broadcast_to(distribution.ppf(q), shape) for q in (0.001, 0.5, 0.9))
    step = 1e-3 * (high - middle)

    def compute_differences(x):
        left, center, right = (distribution.logpdf(x + k * step) for k in (-1, 0, 1))
        return (right - left) / (2 * step), (right - 2 * center + left) / step**2

    grid = np.linspace(low, high, 2001)
    start = np.take_along_axis(grid, distribution.logpdf(grid).argmax(axis=0, keepdims=True), 0)[0]
    mode = optimize.newton(
        lambda x: compute_differences(x)[0], start, lambda x: compute_differences(x)[1], tol=1e-7
    )
    return np.ravel(mode), np.diag(np.ravel(-1 / compute_differences(mode)[1]))


def build_claim(kind, distribution, is_right, shape):
    match kind:
        case "joint":
            return {"x": distribution}
        case "conditional":
            return bc.Conditional("x", lambda _: distribution)
        case "mean field":
            return bc.MeanField({"x": distribution})
        case "marginal":
            return bc.Marginal("x", distribution)
        case "predictive":
            return bc.Predictive("x", distribution)
        case "Laplace":
            return bc.Laplace("x", *compute_laplace_approximation(distribution, shape))
        case "evidence":
            return bc.Evidence(0.0 if is_right else 0.3)
    return bc.Draws({"x": draw_chains(distribution, shape)})


def is_applicable(kind, style, name, variant):
    """The kinds that hold no distribution are tried once. The draws here are elementwise."""
    if kind in ("evidence", "draws", "Laplace") and style != "classic":
        return False
    if (kind, name) == ("mean field", "ZeroSumNormal"):  # Point by point, it takes minutes.
        return False
    if kind == "Laplace":
        return name in LAPLACE_NAMES and variant != "near a bound"
    return kind != "draws" or not (CATALOG[name].event_shape or name == "Categorical")


def run_claims(model, claims, **options):
    """Return each claim's verdict and reason. Several share one run, each at the default level."""
    try:
        level = bc.Options().level * len(claims)
        result = bc.verify_claim(model, claims, seed=0, level=level, progress=False, **options)
        str(result)  # It runs the diagnosis and the tables.
    except Exception as error:
        if len(claims) > 1:
            return [each for claim in claims for each in run_claims(model, [claim], **options)]
        return [("refused" if isinstance(error, bc.InputError) else "internal error", repr(error))]
    groups = [result.findings] if len(claims) == 1 else [[each] for each in result.findings]
    verdicts = [(decide(group), group[0]) for group in groups]
    return [
        (verdict, f"{' '.join(reasons)} Resolution: {first.resolution} {first.resolution_unit}")
        for (verdict, reasons), first in verdicts
    ]


def sweep_distribution(name, variant, kinds=KINDS, **options):
    """Return, by (kind, style, whether the claim is right), the verdict and its reason."""
    entry = CATALOG[name]
    t, shape = get_parameter_and_shape(entry, variant)
    with pm.Model() as model:
        entry.add("x", t, shape=shape)
    claims, styles = {}, list_styles(entry, t)
    for kind, style, is_right in product(kinds, styles, [True, False]):
        if is_applicable(kind, style, name, variant):
            factor = 1 if is_right else SAMPLED_FACTOR if kind in SAMPLED_KINDS else EXACT_FACTOR
            distribution = styles[style](t * factor)
            claims[kind, style, is_right] = build_claim(kind, distribution, is_right, shape)
    sampled = [case for case in claims if case[0] in SAMPLED_KINDS]
    results = {}
    for cases in filter(None, [sampled, *([case] for case in claims if case not in sampled)]):
        verdicts = run_claims(model, [claims[case] for case in cases], **options)
        results |= zip(cases, verdicts, strict=True)
    return results


def main(*names):
    counts = Counter()
    for name, variant in product(names or CATALOG, VARIANTS):
        print(f"Sweeping {name}, {variant}", file=sys.stderr, flush=True)
        with warnings.catch_warnings(action="ignore"):
            results = sweep_distribution(name, variant)
        for (kind, style, is_right), (verdict, reason) in results.items():
            counts[kind, is_right, verdict] += 1
            if verdict != ("agree" if is_right else "disagree"):
                case = f"{name}, {variant}, {style} {kind}, {'right' if is_right else 'wrong'}"
                print(f"{case}: {verdict}. {reason}", flush=True)
    verdicts = ["agree", "disagree", "inconclusive", "refused", "internal error"]
    print(f"| Claim | | {' | '.join(verdicts)} |\n|---|---|{'---|' * len(verdicts)}")
    for kind, is_right in product(KINDS, [True, False]):
        cells = " | ".join(str(counts[kind, is_right, verdict]) for verdict in verdicts)
        print(f"| {kind} | {'right' if is_right else 'wrong'} | {cells} |")
    return any(verdict == "internal error" for _, _, verdict in counts)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
