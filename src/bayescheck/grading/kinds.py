"""The four kinds of answer.

Numbers are read as they are. A claim or a PyMC model is read through its log density at some
*probes*, which are points chosen for the reference solution. What reads those is slow to import.
Draws are read through their distribution at such points.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from bayescheck.grading.draw_readings import draw_probes, read_draws, variables
from bayescheck.grading.readings import Kind, Reading, as_numbers, read_numbers

_POINTS = 12


def kind_of(answer: Any) -> Kind:
    first = answer[0] if isinstance(answer, list | tuple) and answer else answer
    if hasattr(answer, "free_RVs"):
        return "model"
    if hasattr(answer, "children"):
        return "draws"
    if isinstance(first, Mapping):
        numbers = all(as_numbers(value) is not None for value in first.values())
        return "numbers" if numbers else "claim"
    return (
        "claim"
        if any(hasattr(first, name) for name in ("tests", "logpdf", "logpmf"))
        else "numbers"
    )


def names_for(answer: Any, kind: Kind) -> tuple[str, ...]:
    """What the outputs of a reference solution are called."""
    if kind == "model":
        return ("model", *(variable.name for variable in answer.deterministics))
    if kind == "draws":
        return tuple(variables(answer))
    if kind == "claim":
        from bayescheck.grading.claim_readings import pieces

        return tuple(pieces(answer))
    if isinstance(answer, Mapping) or hasattr(answer, "_fields"):
        return tuple(getattr(answer, "_fields", answer))
    if isinstance(answer, tuple) and len(answer) > 1:
        return tuple(f"result {k + 1}" for k in range(len(answer)))
    return ("result",)


def probes_for(answer: Any, kind: Kind, model: Any, rng: np.random.Generator) -> Any:
    if kind == "claim":
        from bayescheck.grading.claim_readings import claim_probes

        return claim_probes(answer, model, _POINTS, rng)
    if kind == "model":
        from bayescheck.grading.model_readings import model_probes

        return model_probes(answer, _POINTS // 2, rng)
    return draw_probes(answer) if kind == "draws" else None


def read(answer: Any, kind: Kind, names: Sequence[str], probes: Any) -> Reading:
    if kind == "claim":
        from bayescheck.grading.claim_readings import read_claim

        return read_claim(answer, names, probes)
    if kind == "model":
        from bayescheck.grading.model_readings import read_model

        return read_model(answer, names[1:], probes)
    return read_draws(answer, probes) if kind == "draws" else read_numbers(answer, names)
