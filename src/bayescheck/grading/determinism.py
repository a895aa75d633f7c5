"""Detect a reference solution whose result depends on random numbers."""

import copy
import inspect
import warnings
from collections.abc import Callable, Sequence
from types import CodeType
from typing import Any

import numpy as np

from bayescheck.derivation.problems import Inputs
from bayescheck.errors import InputError
from bayescheck.grading.kinds import kind_of, names_for, probes_for, read
from bayescheck.grading.readings import gap

# Several repeats, because a discrete result can recur by chance.
_REPEAT_COUNT = 3
# Above the round-off of threaded BLAS and of eigensolvers with a random start vector.
_MAXIMUM_DIFFERENCE = 1e-9
_RANDOM_NAMES = {"default_rng", "RandomState", "random", "rvs"}


class RandomReferenceError(InputError):
    """A reference solution returns different results for the same arguments."""


def validate_deterministic(
    reference: Callable[..., Any], model: Callable[..., Any] | None, problems: Sequence[Inputs]
) -> None:
    """Raise RandomReferenceError if repeated calls differ. PyMC's draws are exempt."""
    for inputs in problems:
        with warnings.catch_warnings(action="ignore"):
            answer = reference(**copy.deepcopy(inputs))
            if (kind := kind_of(answer)) == "draws":
                return
            names = names_for(answer, kind)
            built_model = model(**copy.deepcopy(inputs)) if model else None
            probes = probes_for(answer, kind, built_model, np.random.default_rng(0))
            expected = read(answer, kind, names, probes).outputs or ()
            for _ in range(1 if kind == "model" else _REPEAT_COUNT):
                actual = read(reference(**copy.deepcopy(inputs)), kind, names, probes).outputs
                if not all(map(_is_repeated, actual or (), expected, strict=False)):
                    raise RandomReferenceError(
                        f"The reference solution of {reference.__name__} returns different results "
                        "for the same arguments, so no answer could match it. If it draws random "
                        "numbers, draw them in the problems function and pass them as an argument."
                    )
        if kind == "model":  # Each further problem would cost two compilations.
            return


def mentions_random_numbers(reference: Callable[..., Any]) -> bool:
    """Return True if the code of `reference` names a random number generator."""
    code = getattr(inspect.unwrap(reference), "__code__", None)
    pending = [code] if code else []
    while pending:
        code = pending.pop()
        if _RANDOM_NAMES & set(code.co_names):
            return True
        pending += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    return False


def _is_repeated(actual: np.ndarray, expected: np.ndarray) -> bool:
    return (
        np.array_equal(actual, expected, equal_nan=True)
        or gap(actual, expected) <= _MAXIMUM_DIFFERENCE
    )
