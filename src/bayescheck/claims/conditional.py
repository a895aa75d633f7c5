"""A claim about one variable given all the others: a step of a Gibbs sampler."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar

import numpy as np

from bayescheck.claims.calls import NotGiven, as_value, call
from bayescheck.claims.clues import density_case, places_for, varied
from bayescheck.claims.joint import density_finding, describe
from bayescheck.claims.parts import Part, is_function
from bayescheck.claims.stated import adapt_claim
from bayescheck.diagnosis.explanation import Clues
from bayescheck.engine.claim import Claim
from bayescheck.engine.density_test import Densities, density_test
from bayescheck.engine.findings import Finding, Outcome
from bayescheck.engine.search import extremes, made_valid, neighbours, rays, some
from bayescheck.engine.views import View, slices
from bayescheck.errors import InputError
from bayescheck.inputs import Array
from bayescheck.sampling.density import Density
from bayescheck.sampling.leaves import find_leaves, has_own_transform, is_normalized
from bayescheck.sampling.target import NO_VALID_POINT, THOROUGH, Target

_SETTINGS, _QUICK_SETTINGS, _OWN_DRAWS = 32, 3, 24


@dataclass(frozen=True, eq=False)
class Conditional(Claim):
    """The distribution of one unknown, as a function of a dict that holds every other unknown.

    Its test is the density test in that one variable, at many values of the others. It needs no
    sampler, so it serves discrete unknowns too.

    Examples
    --------
    >>> from scipy import stats
    >>> step = Conditional("mu", lambda v: stats.norm(1.5, (4 * v["tau"]) ** -0.5))
    """

    name: str
    distribution: Any
    share: ClassVar[float] = 0

    @property
    def names(self) -> list[str]:
        return [self.name]

    @property
    def subject(self) -> str:
        return f"the conditional of {self.name}"

    def tests(self, target: Target, level: float, earlier: Sequence[Finding]) -> list[Finding]:
        try:
            return [self._account_for_leaves(self._test(target), target)]
        except NotGiven as asked:
            # A variable on which nothing depends is integrated out, unless the claim reads it.
            model, names = target.density.model, list(target.density.unknowns)
            if asked.name in names or asked.name not in [each.name for each in model.free_RVs]:
                raise
            wider = replace(target, density=Density(model, [*names, asked.name]), earlier=None)
        return self.tests(wider, level, earlier)

    def _account_for_leaves(self, finding: Finding, target: Target) -> Finding:
        """A claim that ignores missing values may be right with them integrated out."""
        if finding.outcome != "failed":
            return finding
        density, model = target.density, target.density.model
        names = [
            leaf.name
            for leaf in find_leaves(model)
            if leaf.name in density.unknowns.keys() - {self.name}
            and not (has_own_transform(model, leaf) or is_normalized(model, leaf))
        ]
        if not names or self._reads_any(names, target):
            return finding
        reason = (
            f"It is not the conditional of {self.name} given {', '.join(names)}, which it does "
            "not read and which cannot be integrated out exactly. Condition on every other "
            "unknown, or use `Marginal`."
        )
        return replace(finding, outcome="undecided", reason=reason)

    def _reads_any(self, names: Sequence[str], target: Target) -> bool:
        try:
            self._part(target.prior_points[0], target, hidden=names)
        except NotGiven:
            return True
        return False

    def _test(self, target: Target) -> Finding:
        density, rng = target.density, target.rng(f"conditional {self.name}")
        if self.name not in density.unknowns:
            raise InputError(
                f"The claim names {self.name!r}, which is not an unknown. The model's unknowns "
                f"are: {', '.join(density.unknowns)}."
            )
        settings, findings = _settings(target), []
        if not len(settings):
            reason = f"There is no point to test at: {NO_VALID_POINT}."
            return Finding(self.subject, "density test", "undecided", reason)
        for point in settings:
            findings.append(self._at(point, target, rng))
            if findings[-1].outcome == "failed":
                settings = np.vstack([point, settings[:2]])
                break
        outcomes = [each.outcome for each in findings]
        # Rounding may well hide the answer at the prior's wildest values, but not at most of them.
        decided = outcomes.count("passed") > len(outcomes) / 2
        wanted: Outcome = "failed" if "failed" in outcomes else "passed" if decided else "undecided"
        found = findings[outcomes.index(wanted)]
        measured = f"{found.measured} It was tried at {len(findings)} values of the others."
        clues = partial(self._clues, settings[:3], target)
        return replace(found, measured=measured, diagnose=clues)

    def _part(self, point: Array, target: Target, hidden: Sequence[str] = ()) -> Part:
        density, given = target.density, self.distribution
        if is_function(given):
            values = density.layout.split(point).items()
            others = {
                n: as_value(v, n in density.discrete_names)
                for n, v in values
                if n not in (self.name, *hidden)
            }
            given = call(given, self.name, others)
        shape = density.layout.shapes[self.name]
        return adapt_claim(density.model, self.name, given, shape)

    def _at(self, point: Array, target: Target, rng: np.random.Generator) -> Finding:
        density, claimed = target.density, self._part(point, target)
        columns = density.layout.mask([self.name])
        discrete = density.discrete[columns]

        def log_model(places: Array) -> Array:
            return density(varied(point, columns, places))

        def log_claim(places: Array) -> Array:
            return claimed.logpdf(places.reshape(-1, *claimed.shape))

        cloud = claimed.sample(8 * _OWN_DRAWS, rng).reshape(8 * _OWN_DRAWS, -1)
        prior = target.prior_points[:, columns]
        far = [
            made_valid(rays(cloud, _OWN_DRAWS), discrete, density.angles[columns]),
            some(prior, _OWN_DRAWS),
            extremes(prior, 8),
            neighbours(cloud[0], discrete, 64),
        ]
        densities = Densities(log_model, log_claim, discrete, in_float32=density.in_float32)
        test, where = density_test(densities, cloud[:_OWN_DRAWS], np.vstack(far))

        labels = density.layout.labels
        at = (
            None
            if where is None
            else describe(labels, columns, varied(point, columns, where[None])[0])
        )
        own = [label for label, inside in zip(labels, columns, strict=True) if inside]
        view = View(labels=own, slices=partial(slices, own, cloud, discrete, log_model, log_claim))
        return replace(density_finding(self.subject, test, at), view=view)

    def _clues(self, settings: Array, target: Target) -> Clues:
        density, rng, clues = target.density, target.rng("diagnosis"), []
        columns = density.layout.mask([self.name])
        for point in settings:
            claimed = self._part(point, target)
            places = places_for(claimed, rng)
            others = describe(density.layout.labels, ~columns, point)
            heights = density(varied(point, columns, places))
            clues += density_case(
                self.subject, claimed, places, heights, where=others and f"at {others}"
            )
        return clues


def _settings(target: Target) -> Array:
    """Values of the unknowns from all over the prior, but for those too wild to compute with."""
    points = target.prior_points
    tame = ((points == 0) | (np.abs(np.log10(np.abs(points) + 1e-300)) < 7)).all(axis=1)
    points = points[tame] if tame.sum() >= _QUICK_SETTINGS else points
    count = min(_SETTINGS, target.search_size) if target.effort == THOROUGH else _QUICK_SETTINGS
    return some(points[: len(points) * 9 // 10 + 1], count)
