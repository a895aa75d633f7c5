"""Simple ways in which a wrong value can follow from the right one."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from bayescheck.derivation.problems import Inputs
from bayescheck.grading.readings import gap
from bayescheck.inputs import Array

_FUNCTIONS: dict[str, Callable[[Array], Any]] = {
    "has the wrong sign": lambda v: -v,
    "is one over the right value": lambda v: 1 / v,
    "is the matrix inverse of the right value": np.linalg.inv,
    "is the square root of the right value": np.sqrt,
    "is the square of the right value": lambda v: v**2,
    "is one over the square root of the right value": lambda v: v**-0.5,
    "is one minus the right value": lambda v: 1 - v,
    "is the logarithm of the right value": np.log,
    "lacks a logarithm": np.exp,
    "is transposed": np.transpose,
    "is in reverse order": lambda v: v[..., ::-1],
}


def relation(
    found: Sequence[Array], right: Sequence[Array], problems: Sequence[Inputs], tolerance: float
) -> str | None:
    """How a value is wrong on all these problems, as the end of a sentence about it."""

    def holds(function: Callable[..., Any], *more: Sequence[Any]) -> bool:
        try:
            expected = [np.asarray(each) for each in map(function, right, *more, strict=False)]
        except ValueError, IndexError:
            return False
        return max(map(gap, found, expected, strict=False)) <= tolerance

    for said, function in _FUNCTIONS.items():
        if holds(function):
            return said
    factors = list(map(_factors, problems))
    for name in factors[0]:
        for said, scale in [("multiplied", np.multiply), ("divided", np.divide)]:
            if holds(scale, [each.get(name, np.nan) for each in factors]):
                return f"is the right value {said} by {name}"
    if all(each.shape == () for each in [*found, *right]):
        errors = np.subtract(found, right)
        if not np.any(np.mod(found, 1)) and np.abs(errors).max() < 1 + 1e-9 and not errors.all():
            return "is one off on some problems, as when `int` cuts 399.999… to 399"
        if len(set(map(float, right))) > 2 and holds(lambda value: value + errors[0]):
            return "is off by the same amount on every problem"
    return None


def _factors(inputs: Inputs) -> dict[str, float]:
    factors = {"2": 2, "4": 4, "√2": 2**0.5}
    for name, value in inputs.items():
        if isinstance(value, int | float | np.number):
            factors[name] = float(value)
        elif isinstance(value, list) or np.ndim(value):
            factors |= {f"len({name})": len(value), f"√len({name})": len(value) ** 0.5}
    return factors
