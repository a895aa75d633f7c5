"""The sections in which a result prints."""

import math
from collections.abc import Sequence

import numpy as np

from bayescheck import text
from bayescheck.engine.findings import Finding, Verdict
from bayescheck.engine.views import View
from bayescheck.inputs import Array
from bayescheck.sampling.health import MAX_RHAT, MIN_ESS, Health
from bayescheck.sampling.samplers import Run
from bayescheck.summary import Section

_ANSWERS = {
    "agree": ("Yes.", "good"),
    "disagree": ("No.", "bad"),
    "inconclusive": ("Cannot tell.", "open"),
}


def health(found: Health, shape: tuple[int, ...], run: Run | None) -> Section:
    lines = [f"{shape[0]} chains of {shape[1]:,} draws" + (f" by {run.sampler}." if run else ".")]
    if found.divergences is not None:
        lines[0] += (
            f" {found.divergences} divergences; {found.saturated:.1%} at the tree depth limit."
        )
    if math.isfinite(found.rhat + found.ess):
        lines.append(
            f"At worst, R-hat is {found.rhat:.4f} (it must be under {MAX_RHAT}), and the effective "
            f"sample size is {found.ess_bulk:,.0f} in the bulk, {found.ess_tail:,.0f} in the "
            f"tails and {found.ess_squares:,.0f} for squares (each must be {MIN_ESS} or more)."
        )
    if found.missed_a_mode:
        lines.append("Short chains from other starts found a mode that these never reached.")
    answer, tone = ("Yes.", "good") if found.healthy else ("No.", "bad")
    return Section("1. Is the sampler healthy?", answer, lines, key="health", tone=tone)


def tests(findings: Sequence[Finding], verdict: Verdict, *, numbered: bool) -> Section:
    built_in = any(finding.view and finding.view.whose == "exact" for finding in findings)
    title = f"Is the {'closed form' if built_in else 'claim'} right?"
    lines = [
        f"{finding.test.capitalize()} of {finding.claim}, {finding.outcome}: {finding.measured}"
        + _format_resolution(finding)
        for finding in findings
        if finding.measured
    ]
    answer, tone = _ANSWERS[verdict]
    return Section(f"2. {title}" if numbered else title, answer, lines, key="right", tone=tone)


def _format_resolution(finding: Finding) -> str:
    if finding.outcome != "passed" or finding.resolution is None:
        return ""
    return f" Smallest detectable error: {finding.resolution:.2g} {finding.resolution_unit}."


def side_by_side(views: Sequence[View], sampled: dict[str, Array]) -> Section:
    views = [view for view in views if view.samples is not None]
    whose = views[0].whose
    mean, sd = np.hstack([view.mean_and_sd for view in views])
    errors = sampled["mcse"]
    table: dict[str, Sequence[str]] = {
        "": [label for view in views for label in view.labels],
        f"{whose} mean": list(map(_to_error, mean, errors, strict=True)),
        "sampled mean": list(map(_to_error, sampled["mean"], errors, strict=True)),
        "± MC error": text.numbers(errors, 2),
        f"{whose} sd": text.numbers(sd, 4),
        "sampled sd": text.numbers(sampled["sd"], 4),
        "ESS": [f"{value:,.0f}" for value in sampled["ess"]],
        "R-hat": [f"{value:.3f}" for value in sampled["rhat"]],
    }
    return Section(f"{whose.capitalize()} beside sampled", table=table, key="sampled")


def _to_error(value: float, error: float) -> str:
    """`value` down to the second digit of its error."""
    if not (error > 0 and value and math.isfinite(value + error)):
        return f"{value:.6g}"
    digits = math.floor(math.log10(abs(value))) - math.floor(math.log10(error)) + 2
    return f"{value:#.{min(max(digits, 1), 17)}g}".rstrip(".")
