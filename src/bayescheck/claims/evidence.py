"""A claim about ln p(data)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

import numpy as np
from scipy import special

from bayescheck.claims.bridge import bridge
from bayescheck.claims.joint import Normalised, joint_density
from bayescheck.claims.variables import healthy_run
from bayescheck.diagnosis.cases import Known
from bayescheck.diagnosis.explanation import Clues
from bayescheck.diagnosis.families import Family
from bayescheck.engine import sample_test
from bayescheck.engine.claim import Claim
from bayescheck.engine.findings import Finding, without_draws
from bayescheck.engine.views import Slice, View
from bayescheck.errors import InputError
from bayescheck.inputs import finite
from bayescheck.sampling.target import Target

EVIDENCE = "the evidence"
# With a larger standard error the bridge has too little to stand on, its own error included.
_MAX_ERROR = 0.05
_FLOOR = 1e-5
_UNIT = "in the log evidence"
_UNCHECKED_CONSTANT = (
    "The evidence is right if your density integrates to one, but bridge sampling is too noisy "
    "here to show that it does."
)


@dataclass(frozen=True)
class Evidence(Claim):
    """The log evidence, ln p(data).

    Beside a joint claim its test is exact. Alone, it is held against bridge sampling.

    Examples
    --------
    >>> claim = Evidence(-12.3)
    """

    value: float
    needs_draws: ClassVar[bool] = True

    def tests(self, target: Target, level: float, earlier: Sequence[Finding]) -> list[Finding]:
        claimed = finite(self.value, "The log evidence")
        if claimed.size != 1:
            raise InputError(
                f"The log evidence is one number, not an array shaped {claimed.shape}."
            )
        value, joint = claimed.item(), joint_density(earlier)
        exact = beside_a_joint(value, earlier)
        if exact and joint and joint.view:
            if isinstance(joint.detail, Normalised) or exact[0].outcome != "passed":
                return exact
            # The user's own density may lack a constant, and the claimed evidence the same one.
            own = joint.view.own[None]
            alone = _by_bridge(value, *bridge(target, own, own.shape[1]), level)
            if alone.outcome == "undecided":
                alone = replace(alone, reason=_UNCHECKED_CONSTANT)
            return exact if alone.outcome == "passed" else [*exact, alone]
        if isinstance(found := healthy_run(target, earlier), str):
            return [without_draws(EVIDENCE, found)]
        return [_by_bridge(value, *bridge(target, found[0].points, found[1]), level)]


class EvidenceBesideAJoint(Evidence):
    """The density test settles it, so it is not worth a second sampler."""

    needs_draws: ClassVar[bool] = False


def beside_a_joint(claimed: float, earlier: Sequence[Finding]) -> list[Finding]:
    """Where the joint claim is right, the density test's constant is the log evidence."""
    joint = joint_density(earlier)
    if not joint or joint.outcome != "passed":
        return []
    test = replace(joint.detail, claimed_evidence=claimed)
    both = _both(claimed, test.constant, test.tolerance if test.passed else test.evidence_error)
    measured = f"The claim is {both}; rounding allows a gap of {test.tolerance:.1e}."
    clues = partial(_clues, claimed, test.constant, test.tolerance, True)
    found = partial(
        Finding,
        EVIDENCE,
        "density test",
        measured=measured,
        detail=test,
        diagnose=clues,
        resolution=test.tolerance,
        resolution_unit=_UNIT,
    )
    if not test.passed:
        return [found("failed", f"The claimed log evidence is {both}.")]
    if test.exhausted:
        return [found("undecided", f"Rounding could explain the gap: the log evidence is {both}.")]
    return [found("passed", "The evidence matches too.")]


def _by_bridge(claimed: float, estimate: float, error: float, level: float) -> Finding:
    if not error <= _MAX_ERROR:
        reason = "Bridge sampling is too noisy here. Claim the posterior beside the evidence."
        return Finding(EVIDENCE, "bridge sampling", "undecided", reason)
    error = math.hypot(error, _FLOOR)
    # The error is itself estimated, from at least this many batches.
    score = -special.ndtri(max(special.stdtr(15, -abs(claimed - estimate) / error), 1e-300))
    (family,) = sample_test.families({"log evidence": np.array([score])}, level)
    reach = -special.stdtrit(15, special.ndtr(-family.limit)) * error
    caught = reach + 1.645 * error
    both = f"{_both(claimed, estimate, error)} ± {error:.1g}"
    found = partial(
        Finding,
        EVIDENCE,
        "bridge sampling",
        measured=f"The claim is {both}.",
        detail=sample_test.SampleTest([family]),
        view=View(labels=["ln p(data)"], slices=partial(_picture, claimed, estimate, error)),
        diagnose=partial(_clues, claimed, estimate, reach, False),
        resolution=caught,
        resolution_unit=_UNIT,
    )
    if not family.passed:
        return found("failed", f"The claimed log evidence is {both}.")
    return found(
        "passed",
        f"The evidence matches bridge sampling, which would have caught an error of {caught:.1g}.",
    )


def _both(claimed: float, found: float, gap: float) -> str:
    digits = min(max(6, 3 + int(math.log10(1 + abs(claimed) / gap))), 10)
    return f"{claimed:.{digits}g}, and the PyMC model's is {found:.{digits}g}"


def _clues(claimed: float, right: float, error: float, exact: bool) -> Clues:
    family = Family("number", {"the value": np.array(claimed)}, dict)
    known = {"right": {"the value": np.array(right)}, "errors": {"the value": np.array(error)}}
    return [Known(subject="the log evidence", family=family, exact=exact, **known)]  # type: ignore[arg-type]


def _picture(claimed: float, estimate: float, error: float) -> list[Slice]:
    """The estimate with its Monte Carlo error, and the claim as a spike."""
    margin = 4 * error + abs(claimed - estimate) / 10
    span = np.linspace(min(claimed, estimate) - margin, max(claimed, estimate) + margin, 200)
    place = np.sort(np.r_[span, estimate + error * np.linspace(-4, 4, 81), [claimed] * 3])
    spike = np.zeros(len(place))
    spike[np.flatnonzero(place == claimed)[1]] = 1
    return [Slice("ln p(data)", place, spike, np.exp(-(((place - estimate) / error) ** 2) / 2))]
