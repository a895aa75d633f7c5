"""An answer as numbers, so that two answers can be compared."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from bayescheck.inputs import Array

_MOST_NUMBERS = 2_000_000  # A runaway answer must not fill the memory of the grader itself.

type Kind = Literal["numbers", "claim", "model", "draws"]
type Outputs = tuple[Array, ...]


class ParameterKey(NamedTuple):
    """A parameter of a claimed SciPy distribution. `variable` is empty for a bare distribution."""

    parameter: str
    family: str
    variable: str


type Auxiliary = dict[str | ParameterKey, Array]


@dataclass(frozen=True, eq=False)
class Reading:
    """`outputs` decide. The rest only explains.

    Attributes
    ----------
    error
        Why there are no outputs, as the end of a sentence that starts with "It".
    others
        Other numbers in the answer, by what they are: "whole", "first", or a claim's parameters.
    doubt
        Why outputs that differ may not mean that the answer is wrong.
    lacks_observations
        The answer is a PyMC model with no observed variable.
    """

    outputs: Outputs | None = None
    error: str = ""
    others: Auxiliary = field(default_factory=dict)
    doubt: str = ""
    lacks_observations: bool = False


def as_numbers(value: Any) -> Array | None:
    """Rows, columns, lists and 1 × 1 matrices all count as what they hold."""
    try:
        with warnings.catch_warnings(action="error"):
            numbers = np.squeeze(np.array(np.real_if_close(value), dtype=float))
    except TypeError, ValueError, OverflowError, Warning:
        return None
    return numbers if numbers.size <= _MOST_NUMBERS else None


def gap(found: Array, right: Array) -> float:
    """Return the largest difference, relative to the largest finite entry of `right`.

    An infinite entry must be equal. Where `right` is NaN, any non-finite value matches.
    Nothing matches a `right` without a finite entry, since two overflows are no evidence.
    """
    if found.shape != right.shape or not np.isfinite(right).any():
        return np.inf
    finite, infinite = np.isfinite(right), np.isinf(right)
    if (np.isfinite(found) != finite).any() or (found[infinite] != right[infinite]).any():
        return np.inf
    scale = np.abs(right[finite]).max() or 1
    return float(np.abs(found[finite] - right[finite]).max() / scale)


def read_numbers(answer: Any, names: Sequence[str]) -> Reading:
    parts = [answer]
    if isinstance(answer, Mapping):
        by_name = set(names) <= set(answer)
        parts = [answer[name] for name in names] if by_name else list(answer.values())
    elif len(names) > 1 and np.iterable(answer):
        parts = list(answer)
    first = answer[0] if isinstance(answer, tuple) and answer else "none"
    found = {"whole": as_numbers(answer), "first": as_numbers(first)}
    others: Auxiliary = {name: value for name, value in found.items() if value is not None}
    outputs = tuple(value for value in map(as_numbers, parts) if value is not None)
    if not len(outputs) == len(parts) == len(names):
        return Reading(error=f"does not return {' and '.join(names)} as numbers", others=others)
    return Reading(outputs, others=others)
