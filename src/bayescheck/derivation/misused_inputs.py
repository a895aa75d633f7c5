"""Slips in how a derivation uses its inputs, such as a rate taken for a scale."""

import warnings
from collections.abc import Callable
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np

from bayescheck.derivation.problems import Inputs, arrays_in, call
from bayescheck.derivation.trials import Trial
from bayescheck.engine.claim import run_tests
from bayescheck.engine.findings import decide
from bayescheck.verification import as_claims


def misused_input(trials: list[Trial], derive: Callable[..., Any]) -> str | None:
    """A change to what `derive` is given that would make it right on every problem."""
    if len(trials) < 3 or trials[0].result.run:  # Too few to be sure, or too slow to try.
        return None
    first = trials[0].inputs
    numbers = [
        name
        for name, value in first.items()
        if [a.dtype.kind in "fiu" for a in arrays_in(value)] == [True]
    ]
    changes = {
        f"the inputs {a} and {b} are swapped": partial(_swapped, a, b)
        for a, b in combinations(numbers, 2)
        if np.shape(first[a]) == np.shape(first[b])
    }
    for name in (name for name in numbers if not np.ndim(first[name])):
        for words, power in [("reciprocal", -1.0), ("square", 2.0), ("square root", 0.5)]:
            changes[f"{name} stands where its {words} belongs"] = partial(_raised, name, power)
    for words, change in changes.items():
        if all(_mended(trial, derive, change) for trial in trials):
            return f"In all {len(trials)} problems, {words}."
    return None


def _swapped(a: str, b: str, inputs: Inputs) -> Inputs:
    return inputs | {a: inputs[b], b: inputs[a]}


def _raised(name: str, power: float, inputs: Inputs) -> Inputs:
    return inputs | {name: np.float64(inputs[name]) ** power}


def _mended(trial: Trial, derive: Callable[..., Any], change: Callable[[Inputs], Inputs]) -> bool:
    target: Any = trial.result.target
    try:
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            findings = run_tests(as_claims(call(derive, "derive", change(trial.inputs))), target)
    except Exception:  # The changed inputs may be outside the domain of `derive`.
        return False
    return decide([each for each in findings if each.was_run])[0] == "agree"
