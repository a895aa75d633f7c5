"""Choose what a hand-out's self-check holds: no expected value that could earn marks."""

from dataclasses import dataclass, replace

from bayescheck.grading.exercise import Exercise
from bayescheck.grading.paper import Paper, build_baseline, build_paper, is_public
from bayescheck.grading.problem_sets import survey_problems


@dataclass(frozen=True)
class SignatureCheck:
    """The self-check of an exercise that has no public problem."""

    name: str
    parameters: tuple[str, ...]


def build_self_check(exercise: Exercise) -> Paper | SignatureCheck:
    baseline = build_baseline(exercise)
    cases = [case for case in baseline.cases if is_public(exercise, case)]
    if not cases:
        return SignatureCheck(exercise.name, exercise.parameters)
    paper = build_paper(exercise, cases)
    if survey_problems(exercise).has_repeats:
        # With discrete inputs, an altered input such as 2n or n + 1 can be a graded input.
        paper = replace(paper, altered={}, nudged={})
    return paper
