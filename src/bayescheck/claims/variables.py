"""Find the variables that a claim names, and their draws."""

from collections.abc import Sequence
from typing import Any

from bayescheck.claims.joint import sampler_trouble
from bayescheck.engine.findings import Finding
from bayescheck.errors import InputError
from bayescheck.inputs import Array
from bayescheck.sampling.density import is_discrete, shapes_of
from bayescheck.sampling.samplers import Run
from bayescheck.sampling.target import Target


def look_up(target: Target, name: str) -> tuple[tuple[int, ...], bool]:
    """The shape of an unknown or a Deterministic, and whether it is discrete."""
    model = target.density.model
    known = {each.name: each for each in [*model.free_RVs, *model.deterministics]}
    if name not in known:
        what = (
            "is observed"
            if name in [rv.name for rv in model.observed_RVs]
            else "is not in the model"
        )
        raise InputError(
            f"The claim names {name!r}, which {what}. It may name: {', '.join(known)}."
        )
    variable: Any = known[name]
    return shapes_of({name: variable})[name], is_discrete(variable)


def sampled(target: Target, run: Run, name: str) -> Array:
    """Shaped (chain, draw, *shape)."""
    density = target.density
    if name in density.unknowns:
        return density.layout.split(run.points)[name]
    (values,) = density.function([density.model[name]])(run.flat)
    return values.astype(float).reshape(*run.points.shape[:2], *values.shape[1:])


def flattened(values: Array) -> Array:
    """From (chain, draw, *shape) to (chain, draw, K)."""
    return values.reshape(*values.shape[:2], -1)


def healthy_run(target: Target, earlier: Sequence[Finding]) -> tuple[Run, float] | str:
    """The draws and their least effective sample size, or why they cannot be trusted."""
    chains, trouble = target.chains, sampler_trouble(target, earlier)
    return (
        (chains.run, chains.health.ess)
        if chains.run and chains.health and not trouble
        else trouble or ""
    )
