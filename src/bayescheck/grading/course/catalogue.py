"""All the course's exercises by name.

Their solutions import PyMC and `scipy.stats` only when called, as most checks need neither.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from bayescheck.grading.exercise import Exercise, exercise

EXERCISES: dict[str, Exercise] = {}


def require_names(model: Any) -> Any:
    """Return a reference's PyMC `model`, marked so that an answer must have all of its names."""
    model.required_names = tuple(model.named_vars)
    return model


def in_the_course(
    problems: Any, returns: str, *textbook: Any, **options: Any
) -> Callable[..., Exercise]:
    """Like `exercise`. `textbook` holds formulas for it, in which slips can be planted."""

    def add(reference: Callable[..., Any]) -> Exercise:
        made = exercise(problems, returns=returns, **options)(reference)
        EXERCISES[made.name] = replace(made, textbook=textbook)
        return EXERCISES[made.name]

    return add
