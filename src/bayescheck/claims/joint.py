"""A claim about the whole posterior: first the density test, then the sample test."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from bayescheck.claims.clues import joint_clues
from bayescheck.claims.own_draws import check_own_draws
from bayescheck.claims.stated import ByMethods, ByName, Stated, draws_of
from bayescheck.diagnosis.explanation import Clues
from bayescheck.engine import sample_test
from bayescheck.engine.claim import Claim
from bayescheck.engine.density_test import Densities, DensityTest, density_test
from bayescheck.engine.findings import Finding, Role, without_draws
from bayescheck.engine.search import wide_search
from bayescheck.engine.two_samples import two_samples
from bayescheck.engine.views import View, slices
from bayescheck.inputs import Array
from bayescheck.sampling.target import THOROUGH, Target

POSTERIOR = "the posterior"
# The claim's own draws outnumber the sampler's by this much, and so add little error.
_REFERENCE_RATIO = 4
_SLOW_REFERENCE = 3000  # Where each draw may be a call of the user's function.
_MANY_DRAWS = 20_000
_SMALL = 3e-4


class Normalised(DensityTest):
    """The claim's density is known to integrate to one, so `constant` is the log evidence."""


@dataclass(frozen=True, eq=False)
class Joint(Claim):
    """`claim` is a dict of distributions by name, or an object with `logpdf` and `rvs`."""

    claim: Any

    @property
    def names(self) -> list[str]:
        if isinstance(self.claim, Mapping):
            return list(self.claim)
        return list(draws_of(self.claim, 2, np.random.default_rng(0)))

    def tests(self, target: Target, level: float, earlier: Sequence[Finding]) -> list[Finding]:
        density = target.density
        if not isinstance(self.claim, Mapping):
            return joint_tests(ByMethods(self.claim, density.layout), target, level)
        stated = ByName(self.claim, density.layout, density.model)
        clues = partial(joint_clues, stated, target, partial(describe, density.layout.labels))
        return joint_tests(stated, target, level, clues)


def joint_tests(
    stated: Stated, target: Target, level: float, diagnose: Callable[[], Clues] | None = None
) -> list[Finding]:
    rng, density, count = target.rng("claim"), target.density, target.search_size
    many = target.effort == THOROUGH and stated.draws_quickly
    own = stated.sample(_MANY_DRAWS if many else count, rng)
    own = density.snapped(own[np.isfinite(own).all(axis=1)])
    chains = target.chains
    target.progress("Testing the claim")
    densities = Densities(
        density, stated.logpdf, density.discrete, stated.rounding, density.in_float32
    )
    test, where = density_test(
        densities, *wide_search(target, own, stated.logpdf, partial(stated.redrawn, rng=rng))
    )
    test = Normalised(**vars(test)) if stated.trusted else test
    if not stated.trusted and target.effort == THOROUGH:
        check_own_draws(stated, density.discrete, rng)

    view = stated.view(target.reported(chains.run.points) if chains.run else None)
    if not target.accelerator:
        lines = partial(slices, view.labels, own, density.discrete, density, stated.logpdf, where)
        view = replace(view, slices=lines)
    at = None if where is None else describe(density.layout.labels, slice(None), where)
    diagnose = diagnose or partial(_small_gap, test)
    by_density = replace(
        density_finding(POSTERIOR, test, at), view=view, diagnose=diagnose, role=Role.JOINT_DENSITY
    )
    if not target.options.draws or by_density.outcome == "undecided":
        return [by_density]
    by_draws = _sample_finding(stated, target, level, view)
    if by_density.outcome == "failed":
        seen = {
            "failed": "The draws show it too.",
            "passed": "The error is too small for the draws to show.",
        }
        reason = f"{by_density.reason} {seen.get(by_draws.outcome, '')}".strip()
        return [replace(by_density, reason=reason), replace(by_draws, reason="")]
    return [by_density, by_draws]


def _small_gap(test: DensityTest) -> Clues:
    """All that can be said of a claim whose parameters cannot be read."""
    hint = "The gap is the size that rounding to float32, or to a few decimals, would leave."
    return [hint] if test.spread < _SMALL else []


def density_finding(claim: str, test: DensityTest, at: str | None) -> Finding:
    """`at` describes the point at which the test failed."""
    measured = (
        "PyMC's log joint minus the claimed log density must be constant. It varies by "
        f"{test.spread:.1e}; rounding allows {test.tolerance:.1e}."
    )
    found = partial(
        Finding,
        claim,
        "density test",
        measured=measured,
        detail=test,
        resolution=test.tolerance,
        resolution_unit="in the log density",
    )
    if math.isinf(test.spread) and not test.passed:
        return found("failed", f"The claim and the model do not allow the same values: try {at}.")
    if not test.passed:
        return found(
            "failed",
            f"The density claimed for {claim} is not proportional to prior × likelihood: try {at}.",
        )
    if test.exhausted:
        return found(
            "undecided",
            f"Rounding could move the log density by {test.tolerance:.0e}, which is too much to "
            "judge by. Centre and scale the data, or use fewer terms.",
        )
    return found(
        "passed", f"The density of {claim} matches the PyMC model's wherever it was tried."
    )


def joint_density(findings: Sequence[Finding]) -> Finding | None:
    """The density test of the joint claim among these findings, if there is one."""
    return next((f for f in findings if f.role is Role.JOINT_DENSITY), None)


def sampler_trouble(target: Target, earlier: Sequence[Finding]) -> str | None:
    """Why the draws cannot be trusted, by their own diagnostics or by a right joint claim."""
    is_incomplete = any(f.role is Role.INCOMPLETE_DRAWS for f in earlier)
    missed = "the chains miss part of the posterior" if is_incomplete else None
    return target.chains.trouble or missed


def describe(labels: list[str], columns: Any, point: Array) -> str:
    """Some coordinates of a point, in words."""
    pairs = [f"{labels[j]} = {point[j]:.4g}" for j in np.arange(len(point))[columns]]
    return ", ".join(pairs if len(pairs) <= 4 else [*pairs[:3], "and so on"])


def _sample_finding(stated: Stated, target: Target, level: float, view: View) -> Finding:
    chains = target.chains
    if not (chains.run and chains.health):
        return without_draws(POSTERIOR, chains.trouble or "", view)
    if chains.trouble:
        return _set_aside(chains.trouble, view)
    points, ess = chains.run.points, chains.health.ess
    if stated.whiten:
        return sample_test.standard_normal(stated.whiten(points), ess, level).finding(
            POSTERIOR, view
        )
    own = stated.sample(
        count_reference_draws(stated, len(chains.run.flat)), target.rng("reference")
    )
    test = two_samples(target.smoothed(points), target.smoothed(own)[None], ess, level)
    if not test.passed and (missed := _beyond(own, chains.run.flat)) * ess > 12:
        return _set_aside(f"the chains never reach {missed:.1%} of the claim's mass", view)
    return test.finding(POSTERIOR, view)


def count_reference_draws(stated: Stated, draw_count: int) -> int:
    """Return how many draws of the claim to compare with `draw_count` draws of the sampler."""
    return _REFERENCE_RATIO * draw_count if stated.draws_quickly else _SLOW_REFERENCE


def _set_aside(trouble: str, view: View) -> Finding:
    reason = f"The verdict rests on that alone, as the sampler failed: {trouble}."
    return Finding(
        POSTERIOR,
        "sample test",
        "set aside",
        reason,
        f"{trouble}.",
        view=view,
        role=Role.INCOMPLETE_DRAWS,
    )


def _beyond(own: Array, draws: Array) -> float:
    """The greatest share of the claim's draws that lies past all of the sampler's, on one side."""
    sides = own < draws.min(axis=0), own > draws.max(axis=0)
    return float(np.max([side.mean(axis=0) for side in sides]))
