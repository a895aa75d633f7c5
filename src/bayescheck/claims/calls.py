"""Call the functions in a user's claim, and say plainly what went wrong in one."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from bayescheck.errors import InputError


def as_value(value: Any, discrete: bool) -> Any:
    """What a user's function gets: a number or an array of its own, whole if it is discrete."""
    return np.array(value, dtype=int if discrete else float)[()]


class NotGiven(InputError):
    """A user's function asked for the value of a variable that it does not get."""

    def __init__(self, name: str, message: str) -> None:
        super().__init__(message)
        self.name = name


def call(function: Callable[[dict[str, Any]], Any], name: str, values: dict[str, Any]) -> Any:
    """Call a user's function, and say at which values it raised."""
    try:
        with np.errstate(all="ignore"):
            return function(values)
    except Exception as error:
        if isinstance(error, KeyError) and error.args and error.args[0] not in values:
            raise NotGiven(
                error.args[0],
                f"The function for {name} asks for {error.args[0]!r}, but it gets only: "
                f"{', '.join(values) or 'nothing, as it comes first'}.",
            ) from None
        shown = ", ".join(
            f"{n} = {np.array2string(np.array(v), threshold=6)}" for n, v in values.items()
        )
        raise InputError(
            f"The function for {name} raised {type(error).__name__} at {shown}: {error}"
        ) from error


def or_nan(function: Callable[[Any], Any], argument: Any) -> float:
    """A right formula may well raise at a point far outside its support."""
    try:
        with np.errstate(all="ignore"):
            return float(np.sum(function(argument)))
    except ValueError, ArithmeticError:
        return math.nan
