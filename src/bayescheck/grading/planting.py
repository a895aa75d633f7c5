"""Name a mistake in one of the course's formulas by reproducing it: plant slips in the textbook
formula until it gives the same wrong numbers on every problem."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import combinations
from types import SimpleNamespace
from typing import Any

import numpy as np

from bayescheck.grading.attempts import Attempt
from bayescheck.grading.paper import Case, Paper
from bayescheck.grading.readings import Outputs
from bayescheck.grading.slips import Parts, Slip

type Candidate = tuple[Callable[..., Any], tuple[Slip, ...]]


def sizes_of(case: Case) -> SimpleNamespace:
    """N and D as `rows` and `size`, with α and β. What a problem lacks is NaN."""
    inputs = case.question.inputs
    rows, size = inputs["Phi"].shape if "Phi" in inputs else (len(inputs["y"]), math.nan)
    alpha, beta = (inputs.get(name, math.nan) for name in ("alpha", "beta"))
    return SimpleNamespace(rows=rows, size=size, alpha=alpha, beta=beta)


def by_slips(answered: Sequence[Attempt], count: int) -> str | None:
    """`count` slips that explain these attempts, in a sentence."""
    paper = answered[0].paper
    every = range(len(paper.outputs))

    def explain(count: int, outputs: Sequence[int]) -> tuple[Slip, ...]:
        for candidate in _candidates(paper, count):
            if all(a.matches(planted(candidate, a.case), outputs) for a in answered):
                return candidate[1]
        return ()

    slips: tuple[Slip, ...] = ()
    if count > 1 and len(every) > 1:  # The outputs may have been worked out apart.
        each = [explain(1, [k]) for k in every if any(k in a.wrong for a in answered)]
        slips = sum(each, ()) if all(each) else ()
    if not (slips := slips or explain(count, every)):
        return None
    sentence = "; and ".join(dict.fromkeys(slip.sentence for slip in slips))
    return f"{sentence[0].upper() if sentence[0].isascii() else sentence[0]}{sentence[1:]}."


@lru_cache(maxsize=100_000)  # A class makes the same mistakes again and again.
def planted(candidate: Candidate, case: Case) -> Outputs | None:
    """What the formula gives with these slips in it, or None if it then fails."""
    formula, slips = candidate
    try:
        result = formula(Parts(sizes_of(case), slips), *case.question.inputs.values())
    except ValueError, TypeError, ZeroDivisionError:
        return None
    return tuple(map(np.squeeze, [result] if len(case.question.outputs) == 1 else result))


def _candidates(paper: Paper, count: int) -> Iterator[Candidate]:
    for formula in paper.textbook:
        parts = Parts(sizes_of(paper.cases[0]))
        formula(parts, *paper.cases[0].question.inputs.values())
        for slips in combinations(parts.possible_slips(), count):
            yield formula, slips
