"""A PyMC model as numbers: its log density and Deterministics at points drawn for the reference."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from bayescheck.grading.readings import Reading
from bayescheck.sampling import prior
from bayescheck.sampling.density import Density
from bayescheck.sampling.graphs import in_float64

_UNKNOWN, _DETERMINISTIC = "an unknown", "a Deterministic"


@in_float64()
def model_probes(model: Any, count: int, rng: np.random.Generator) -> dict[str, Any]:
    """Return "points" from the prior and from all around, the highest first, and "required" names.

    Each required name maps to the role of its variable in `model`.
    """
    density = Density(model)
    points = np.vstack([draw(density, count, rng) for draw in (prior.points, prior.scattered)])
    heights = np.nan_to_num(density(points), nan=-np.inf)
    return {
        "points": density.layout.split(points[np.argsort(-heights)]),
        "required": {name: _get_role(model, name) for name in getattr(model, "required_names", ())},
    }


@in_float64()
def read_model(
    model: Any, deterministic_names: Sequence[str], probes: Mapping[str, Any]
) -> Reading:
    """A constant in the log density does not change the posterior, and so does not count."""
    required: Mapping[str, str] = {}
    if isinstance(probes.get("points"), Mapping):  # Older hand-outs store the bare points.
        probes, required = probes["points"], probes["required"]
    if not hasattr(model, "free_RVs"):
        return Reading(error=f"returns a {type(model).__name__}, not a PyMC model")
    if len(model.free_RVs) > len(probes) and not (model.observed_RVs or model.potentials):
        return Reading(error="gives a model in which nothing is observed", lacks_observations=True)
    if not model.free_RVs:
        return Reading(error="gives a model with no unknowns")
    if invalid_names := _validate_names(model, required):
        return invalid_names
    density, doubt = Density(model), ""
    shapes = density.layout.shapes
    if set(shapes) != set(probes):
        if required.keys() <= model.named_vars.keys():
            doubt = f"Its unknowns are {', '.join(shapes)}, and not {', '.join(probes)}."
        theirs, ours = (
            [n for n in shapes if n not in probes],
            [n for n in probes if n not in shapes],
        )
        if len(theirs) != len(ours):
            return Reading(error="has other unknowns than were asked for", doubt=doubt)
        # Those with other names are taken in their order.
        probes = {**probes, **{new: probes[old] for new, old in zip(theirs, ours, strict=True)}}
    for name, shape in shapes.items():
        if probes[name][0].size != np.prod(shape):
            asked = probes[name].shape[1:]
            return Reading(error=f"gives {name} the shape {shape}, where {asked} is needed")
    if missing := [name for name in deterministic_names if name not in model.named_vars]:
        return Reading(
            error=f"has no variable named {' or '.join(map(repr, missing))}",
            doubt="The solution has such a Deterministic, but the exercise may not ask for it.",
        )
    points = density.layout.join(probes, len(next(iter(probes.values()))))
    heights = density(points)
    values = [
        density.function([model[name]])(points)[0].reshape(len(points), -1).astype(float)
        for name in deterministic_names
    ]
    with np.errstate(invalid="ignore"):
        # Otherwise one far-off point would outweigh all the others.
        return Reading(tuple(map(np.arcsinh, [heights - heights[0], *values])), doubt=doubt)


def _validate_names(model: Any, required: Mapping[str, str]) -> Reading | None:
    """Return the failure if `model` lacks one of the `required` names, or gives it another role."""
    roles = {name: _get_role(model, name) for name in required}
    # A model that samples a Deterministic has other unknowns, and its density shows the mistake.
    if any((required[name], role) == (_DETERMINISTIC, _UNKNOWN) for name, role in roles.items()):
        return None
    if missing := [repr(name) for name, role in roles.items() if role is None]:
        return Reading(error=f"has no variable named {' or '.join(missing)}")
    for name, role in roles.items():
        if role != required[name]:
            return Reading(
                error=f"has {name!r} as {role}, and not as {required[name]}",
                doubt="It may be the same model in another form.",
            )
    return None


def _get_role(model: Any, name: str) -> str | None:
    if name not in model.named_vars:
        return None
    variables_by_role = {
        _UNKNOWN: model.free_RVs,
        "an observed variable": model.observed_RVs,
        _DETERMINISTIC: model.deterministics,
    }
    roles = (r for r, variables in variables_by_role.items() if name in [v.name for v in variables])
    return next(roles, "data or a potential")
