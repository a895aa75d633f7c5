"""A regression's draws as an ArviZ DataTree, with the groups for checking the model."""

from typing import Any

import numpy as np
from arviz_base import from_dict

from bayescheck.sampling import prior
from bayescheck.sampling.graphs import Layout, batched
from bayescheck.sampling.samplers import Run
from bayescheck.sampling.target import Target

# Past this many rows × draws, the groups for model checks are left out.
_MAX_POINTWISE = 16_000_000
_PRIOR_DRAWS = 500
_REPORTED = {"v": "w", "log_sigma": "sigma"}  # `Target.reported` converts these unknowns.


def as_trace(target: Target, run: Run, labels: list[str]) -> Any:
    density, model = target.density, target.density.model
    layout = Layout({_REPORTED.get(n, n): shape for n, shape in density.layout.shapes.items()})
    weights, (size,) = next(iter(layout.shapes.items()))
    y = model.rvs_to_values[model["y"]].data
    groups: dict[str, Any] = {
        "posterior": layout.split(target.reported(run.points)),
        "sample_stats": run.stats,
        "observed_data": {"y": y},
    }
    log_prior = None
    # Rows that are observed together have no likelihood each.
    if 0 < len(run.flat) * len(y) <= _MAX_POINTWISE and density.terms["y"].ndim:
        terms = [density.terms["y"], *(density.terms[name].sum() for name in density.unknowns)]
        terms[-1] += sum(density.terms[each.name].sum() for each in model.potentials)
        logs = batched(terms, density.values, density.layout)(run.flat)
        rows, *priors = (each.reshape(*run.points.shape[:2], *each.shape[1:]) for each in logs)
        log_prior = dict(zip(layout.shapes, priors, strict=True))
        groups |= {"log_likelihood": {"y": rows}} | _simulated(target, run, layout)
    trace = from_dict(
        groups, dims={weights: ["term"], "y": ["row"]}, coords={"term": labels[:size]}
    )
    if log_prior:  # One value for all the weights, so without their dimension.
        trace["log_prior"] = from_dict({"log_prior": log_prior})["log_prior"]
    return trace


def _simulated(target: Target, run: Run, layout: Layout) -> dict[str, Any]:
    density, rng = target.density, target.rng("trace")
    y = density.model["y"]
    mean, sd = density.function(y.owner.op.dist_params(y.owner))(run.flat)
    groups = {
        "posterior_predictive": {"y": rng.normal(mean, sd).reshape(*run.points.shape[:2], -1)}
    }
    # Draws of the prior would ignore a potential.
    if density.model.potentials:
        return groups
    if drawn := prior.draws([*density.unknowns.values(), y], _PRIOR_DRAWS, rng):
        points = density.layout.join(dict(zip(density.unknowns, drawn, strict=False)), _PRIOR_DRAWS)
        groups["prior"] = layout.split(target.reported(points[np.newaxis]))
        groups["prior_predictive"] = {"y": drawn[-1][np.newaxis]}
    return groups
