"""A result as plain data, for --json and result.json.

Every key is written out here, so that renaming a field cannot change the stored format.
"""

import math
import platform
import shlex
from argparse import Namespace
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

import numpy as np

from bayescheck.analytic.evidence import Peak, TunedPosterior
from bayescheck.analytic.relevance import SparsePosterior
from bayescheck.cli.problem import Problem
from bayescheck.regression.model_fit import Fit, Regression

if TYPE_CHECKING:  # `fit` must not load the sampling libraries.
    from bayescheck.engine.density_test import DensityTest
    from bayescheck.engine.findings import Finding
    from bayescheck.engine.sample_test import SampleTest
    from bayescheck.sampling.health import Health

FORMAT = 2


def as_record(
    arguments: Namespace, problem: Problem, regression: Regression | None, result: Any
) -> dict[str, Any]:
    """`regression` is None if the closed form was refused, and `result` if nothing was sampled."""
    data = problem.data
    exact: Any = regression and regression.exact
    known = regression.weights if regression else None
    has_weights = exact and not arguments.kernel
    peaks = problem.tuned.peaks if isinstance(problem.tuned, TunedPosterior) else ()
    record = {
        "format": FORMAT,
        "file": arguments.file and str(arguments.file),
        "x": data.features.columns,
        "y": data.target,
        "rows": len(data.y),
        "dropped_rows": problem.table.dropped,
        "formula": arguments.formula,
        "encoding": data.features.notes,
        "names": [] if arguments.kernel else data.features.names,
        "alpha": problem.alpha,
        "beta": None if data.noise else known.beta if known else problem.beta,
        "noise_sd": problem.table.names[-1] if data.noise else None,
        "prior": regression and regression.prior_text,
        "evidence_peaks": list(map(_serialize_peak, peaks)),
        "notes": problem.tuned.notes if problem.tuned else known.notes if known else (),
        "noise": "unknown" if problem.beta is None else "known",
        "mean": exact.mean if has_weights else None,
        "sd": exact.sd if has_weights else None,
        "cov": exact.cov if has_weights else None,
        "log_evidence": regression and regression.log_evidence,
        "interval": known and dict(zip(("low", "high"), exact.interval(0.95), strict=True)),
        "fit": regression and _serialize_fit(regression.fit),
    }
    if regression and regression.mixture and regression.r_squared:
        sigma = exact.sigma, *exact.sigma_interval()
        for key, values in {"sigma": sigma, "r_squared": regression.r_squared}.items():
            record[key] = dict(zip(("median", "low", "high"), values, strict=True))
    if isinstance(problem.tuned, SparsePosterior):
        record["relevant"] = problem.tuned.relevant
    if arguments.kernel:
        record |= {"kernel": str(problem.tuned.kernel), "prior_mean": problem.tuned.prior_mean}
    if problem.new and exact and arguments.json:
        record["predictions"] = predictions(problem, problem.predictor or exact)
    packages = ["bayescheck", "numpy", "scipy"]
    if result:
        packages += ["pymc", "nutpie", "arviz"]
        record |= {
            "verdict": result.verdict,
            "reason": result.reason,
            "seed": result.seed,
            "findings": list(map(_serialize_finding, result.findings)),
            "sampled": result.sampled,
            "health": result.health and _serialize_health(result.health),
            "density": result.density and _serialize_density_test(result.density),
            "draws": result.draws and _serialize_sample_test(result.draws),
        }
    record["command"] = shlex.join(["bayescheck", *arguments.words])
    record["versions"] = {"python": platform.python_version()} | {p: version(p) for p in packages}
    return _plain(record)


def predictions(problem: Problem, exact: Any) -> dict[str, Any]:
    """The mean and both 95% intervals at the rows of --predict."""
    x, noise = problem.new_rows()
    predicted = exact.predict(x, **noise)
    columns = {"mean": predicted.mean}
    for name, curve in [("curve", True), ("observation", False)]:
        columns[f"{name}_low"], columns[f"{name}_high"] = predicted.interval(curve=curve)
    if problem.data.noise:
        columns["assumed_noise_sd"] = np.sqrt(predicted.noise_spread) * np.ones(len(predicted.mean))
    return columns | {"is_extrapolated": predicted.is_extrapolated}


def _serialize_peak(peak: Peak) -> dict[str, Any]:
    return {
        "alpha": peak.alpha,
        "beta": peak.beta,
        "log_evidence": peak.log_evidence,
        "boundary": peak.boundary,
    }


def _serialize_fit(fit: Fit) -> dict[str, Any]:
    return {
        "inside": fit.inside,
        "values": fit.values,
        "elpd": fit.elpd,
        "elpd_stderr": fit.elpd_stderr,
        "problems": fit.problems,
    }


def _serialize_finding(finding: Finding) -> dict[str, Any]:
    return {
        "claim": finding.claim,
        "test": finding.test,
        "outcome": finding.outcome,
        "measured": finding.measured,
        "resolution": finding.resolution,
        "resolution_unit": finding.resolution_unit,
    }


def _serialize_health(health: Health) -> dict[str, Any]:
    return {
        "rhat": health.rhat,
        "ess_bulk": health.ess_bulk,
        "ess_tail": health.ess_tail,
        "ess_squares": health.ess_squares,
        "divergences": health.divergences,
        "saturated": health.saturated,
        "missed_a_mode": health.missed_a_mode,
    }


def _serialize_density_test(test: DensityTest) -> dict[str, Any]:
    return {
        "spread": test.spread,
        "constant": test.constant,
        "claimed_evidence": test.claimed_evidence,
        "tolerance": test.tolerance,
    }


def _serialize_sample_test(test: SampleTest) -> dict[str, Any]:
    return {
        "families": [
            {"name": family.name, "scores": family.scores, "limit": family.limit}
            for family in test.families
        ],
        "mean_resolution": test.mean_resolution,
        "variance_resolution": test.variance_resolution,
    }


def _plain(value: Any) -> Any:
    """JSON has no arrays, NaN or infinity: they become lists and null."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value
