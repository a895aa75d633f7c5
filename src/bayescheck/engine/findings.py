"""What a test finds, and the one function that turns findings into a verdict."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, Literal

from bayescheck.diagnosis.explanation import Clues
from bayescheck.engine.quality import Quality
from bayescheck.engine.views import View

type Verdict = Literal["agree", "disagree", "inconclusive"]
type Outcome = Literal["passed", "failed", "undecided", "set aside"]


class Role(Enum):
    """What a finding tells the tests that run after it."""

    JOINT_DENSITY = auto()  # It is the density test of a claim about all the unknowns.
    INCOMPLETE_DRAWS = auto()  # The chains miss part of a posterior that passed that test.


@dataclass(frozen=True, eq=False)
class Finding:
    """One test of one claim.

    Attributes
    ----------
    outcome
        "undecided" stands in the way of agreement. "set aside" does not: the claim's other tests
        decide without this one.
    reason
        What follows from it, in a sentence. It may be empty where there is nothing to add.
    measured
        The numbers behind that, in a sentence, and in `detail` for programs.
    resolution, resolution_unit
        The smallest error that the test would have detected, and what it is an error in. For a
        test by draws, that is with a probability of 95%.
    diagnose
        Gives the clues from which a mistake is worked out.
    appraise
        Says how good an approximation is.
    was_run
        False for a test that needs draws, if `draws=0` left it out.
    """

    claim: str
    test: str
    outcome: Outcome
    reason: str = ""
    measured: str = ""
    detail: Any = field(default=None, repr=False)
    view: View | None = field(default=None, repr=False)
    diagnose: Callable[[], Clues] | None = field(default=None, repr=False)
    appraise: Callable[[], Quality] | None = field(default=None, repr=False)
    resolution: float | None = None
    resolution_unit: str = ""
    role: Role | None = field(default=None, repr=False)
    was_run: bool = field(default=True, repr=False)

    def __post_init__(self) -> None:
        # A test that could not have detected any error has compared nothing.
        if self.outcome == "passed" and not (self.resolution or 0) < math.inf:
            reason = f"The {self.test} of {self.claim} had nothing to compare."
            object.__setattr__(self, "outcome", "undecided")
            object.__setattr__(self, "reason", reason)


def decide(findings: Sequence[Finding]) -> tuple[Verdict, list[str]]:
    """The verdict, and its reasons."""

    def reasons(*outcomes: Outcome) -> list[str]:
        return list(dict.fromkeys(f.reason for f in findings if f.outcome in outcomes and f.reason))

    outcomes = {finding.outcome for finding in findings}
    if "failed" in outcomes:
        return "disagree", reasons("failed")
    if "undecided" in outcomes or "passed" not in outcomes:
        return "inconclusive", reasons("undecided") or ["No test could be run."]
    return "agree", reasons("passed", "set aside")


def without_draws(claim: str, trouble: str, view: View | None = None) -> Finding:
    """Return the finding of a test that needs healthy draws and has none.

    `trouble` says what is wrong with the draws. It is empty if none were requested.
    """
    reason = f"The draws cannot be trusted: {trouble}."
    if not trouble:
        reason = f"Only draws can test {claim}, and none were asked for."
    return Finding(claim, "sample test", "undecided", reason, view=view, was_run=bool(trouble))
