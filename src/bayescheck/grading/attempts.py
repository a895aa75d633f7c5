"""An answer's replies to all the problems of a paper."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from bayescheck.grading.calling import Question, Reply
from bayescheck.grading.paper import Case, Paper
from bayescheck.grading.readings import Outputs, gap

type Ask = Callable[[Question], Reply]


@dataclass(frozen=True)
class Style:
    """How arguments are passed: vectors as columns, and Φ stored D × N."""

    columns: bool = False
    transposed: bool = False

    def of(self, question: Question) -> Question:
        def styled(name: str, value: Any) -> Any:
            if self.columns and np.ndim(value) == 1:
                return value[:, None]
            return value.T if self.transposed and name in ("Phi", "Phi_new", "K_cross") else value

        return replace(question, inputs={n: styled(n, v) for n, v in question.inputs.items()})


@dataclass(frozen=True, eq=False)
class Attempt:
    """The reply to the paper's case number `index`."""

    paper: Paper
    index: int
    reply: Reply

    @property
    def case(self) -> Case:
        return self.paper.cases[self.index]

    @property
    def inputs(self) -> dict[str, Any]:
        return self.case.question.inputs

    @property
    def outputs(self) -> Outputs:
        """Empty if the call failed."""
        return self.reply.outputs or ()

    @property
    def right(self) -> Outputs:
        return self.case.right.outputs or ()

    @cached_property
    def gaps(self) -> list[float]:
        return list(map(gap, self.outputs, self.right, strict=False)) or [np.inf] * len(self.right)

    @property
    def wrong(self) -> list[int]:
        """The numbers of the outputs that are not right."""
        return [k for k, each in enumerate(self.gaps) if not each <= self.paper.tolerance]

    def matches(self, other: Outputs | None, outputs: Any = None) -> bool:
        chosen = range(len(self.right)) if outputs is None else outputs
        if not (self.outputs and other):
            return False
        return all(gap(self.outputs[k], other[k]) <= self.paper.tolerance for k in chosen)


def attempts_at(paper: Paper, ask: Ask, style: Style) -> list[Attempt]:
    return [Attempt(paper, i, ask(style.of(case.question))) for i, case in enumerate(paper.cases)]
