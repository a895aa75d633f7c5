"""The problems on which a derivation is tried: each is a dict of inputs."""

import copy
from collections.abc import Callable, Iterator, Mapping
from itertools import combinations
from typing import Any

import numpy as np

from bayescheck.errors import InputError
from bayescheck.inputs import whole

type Inputs = dict[str, Any]


def listed_from(problems: Any, count: int, rng: np.random.Generator) -> list[Inputs]:
    if callable(problems):
        problems = [problems(rng) for _ in range(whole(count, "count", 1, 10_000))]
    listed = [] if isinstance(problems, Mapping) else list(problems)
    if not (listed and all(isinstance(each, Mapping) for each in listed)):
        raise InputError(
            "problems must be a function that takes a NumPy generator and returns a dict of "
            "inputs, or a list of such dicts."
        )
    return [dict(each) for each in listed]


def call(function: Callable[..., Any], name: str, inputs: Inputs) -> Any:
    try:
        return function(**copy.deepcopy(inputs))
    except Exception as error:
        raise InputError(
            f"{name} raised {type(error).__name__}: {error}. The problem was: {in_words(inputs)}."
        ) from error


def size(inputs: Inputs) -> tuple[int, float]:
    """How many numbers it has, and then how large its whole numbers are."""
    arrays = [each for value in inputs.values() for each in arrays_in(value)]
    counts = sum(float(np.abs(each).sum()) for each in arrays if each.dtype.kind in "iu")
    return sum(each.size for each in arrays), counts


def arrays_in(value: Any) -> list[np.ndarray]:
    """An input as one array, or as several if it is a dict, or a list of groups of any sizes."""
    if isinstance(value, Mapping):
        return [each for part in value.values() for each in arrays_in(part)]
    if isinstance(value, list | tuple) and not all(map(np.isscalar, value)):
        return [each for part in value for each in arrays_in(part)]
    return [np.asarray(value)]


def _equal(first: Any, second: Any) -> bool:
    ones, others = arrays_in(first), arrays_in(second)
    return len(ones) == len(others) and all(map(np.array_equal, ones, others, strict=True))


def blind_spots(problems: list[Inputs]) -> Iterator[str]:
    if len(problems) < 2:
        yield "One problem can hide a slip. Give several, with different inputs."
        return
    names = [name for name in problems[0] if all(name in each for each in problems)]
    for name in names:
        if all(_equal(each[name], problems[0][name]) for each in problems):
            yield f"The input {name} never varies, so a slip in its use may not show."
    for a, b in combinations(names, 2):
        if all(_equal(each[a], each[b]) for each in problems):
            yield f"The input {a} always equals {b}, so mixing them up would not show."


def in_words(inputs: Inputs) -> str:
    def short(value: Any) -> str:
        shown = (
            np.array2string(a, precision=4, threshold=8, separator=", ") for a in arrays_in(value)
        )
        return " ".join(" and ".join(shown).split())

    return ", ".join(f"{name} = {short(value)}" for name, value in inputs.items())
