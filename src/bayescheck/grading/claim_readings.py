"""A claim as numbers: its log density at points that were drawn from the reference's claim."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from bayescheck.claims.parts import Part, is_distribution, is_function, part
from bayescheck.diagnosis.families import given_parameters, is_classic
from bayescheck.errors import InputError
from bayescheck.grading.readings import Auxiliary, ParameterKey, Reading
from bayescheck.inputs import Array

_BARE_LABEL = "distribution"


def pieces(answer: Any) -> dict[str, Any]:
    """Return each claim under its label: as a dict of distributions, or as numbers.

    Hand-outs store the labels, so they are part of the format that `sealed` reads.
    """
    claims = answer if isinstance(answer, list | tuple) else [answer]
    found: dict[str, Any] = {}
    for k, claim in enumerate(claims):
        if isinstance(claim, Mapping):
            found["posterior"] = claim
        elif is_distribution(claim):
            name = _BARE_LABEL if len(claims) == 1 else f"{_BARE_LABEL} {k + 1}"
            found[name] = {name: claim}
        else:
            found |= _split_claim(claim)
    return found


def _split_claim(claim: Any) -> dict[str, Any]:
    # These load PyMC, which an answer of SciPy distributions alone does not need.
    from bayescheck.claims.conditional import Conditional
    from bayescheck.claims.evidence import Evidence
    from bayescheck.claims.laplace import Laplace
    from bayescheck.claims.marginal import Marginal
    from bayescheck.claims.mean_field import MeanField
    from bayescheck.claims.predictive import Predictive

    match claim:
        case Marginal():
            return {f"marginal of {claim.name}": {claim.name: claim.distribution}}
        case Predictive():
            return {f"predictive of {claim.name}": {claim.name: claim.distribution}}
        case Conditional():
            return {f"conditional of {claim.name}": {claim.name: claim.distribution}}
        case MeanField():
            return {"mean field": claim.factors}
        case Evidence():
            return {"evidence": np.array(claim.value, float)}
        case Laplace():
            return {"mode": np.squeeze(claim.mean), "covariance": np.squeeze(claim.cov)}
    raise InputError(
        f"a {type(claim).__name__} is not a SciPy distribution or a claim that can be marked"
    )


def claim_probes(answer: Any, model: Any, count: int, rng: np.random.Generator) -> dict[str, Any]:
    """For each piece, points as dicts. What a conditional is given comes from the model's prior."""
    probes: dict[str, Any] = {}
    for label, piece in pieces(answer).items():
        if not isinstance(piece, Mapping):
            continue
        points: list[dict[str, Any]] = [{} for _ in range(count)]
        if label.startswith("conditional"):
            if model is None:
                raise InputError("a Conditional needs the exercise's model=")
            import pymc as pm

            names = [each.name for each in model.free_RVs]
            draws = pm.draw(model.free_RVs, count, random_seed=rng, mode="FAST_COMPILE")
            points = [dict(zip(names, values, strict=True)) for values in zip(*draws, strict=True)]
        for point in points:
            for name, entry in piece.items():
                given = _at(entry, {n: v for n, v in point.items() if n != name})
                drawn = (
                    given.rvs(random_state=rng) if hasattr(given, "rvs") else given.sample(rng=rng)
                )
                point[name] = np.squeeze(drawn)[()]
        probes[label] = {"names": list(piece), "points": points}
    return probes


def read_claim(answer: Any, names: Sequence[str], probes: Mapping[str, Any]) -> Reading:
    outputs = []
    others: Auxiliary = {}
    try:
        found = pieces(answer)
        if len(found) == len(names) == 1:  # A lone distribution may come bare, or under any name.
            found = dict(zip(names, found.values(), strict=True))
        for label in names:
            if label not in found or isinstance(found[label], Mapping) != (label in probes):
                raise InputError(f"it has no {label}")
            if label in probes:
                outputs.append(_log_densities(found[label], **probes[label], parameters=others))
            else:
                outputs.append(np.array(found[label], float))
    except ValueError as error:
        return Reading(
            error=f"does not return the claim that was asked for: {str(error).rstrip('.')}"
        )
    return Reading(tuple(outputs), others=others)


def _log_densities(
    piece: Mapping[str, Any],
    names: list[str],
    points: list[dict[str, Any]],
    parameters: Auxiliary,
) -> Array:
    if len(piece) == len(names) == 1:
        piece = dict(zip(names, piece.values(), strict=True))
    if set(piece) != set(names):
        raise InputError(f"it is about {', '.join(piece)}, and not {', '.join(names)}")
    total = np.zeros(len(points))
    for i, point in enumerate(points):
        # An entry is given those before it, so either order of a joint distribution is right.
        known = {name: value for name, value in point.items() if name not in piece}
        for name, entry in piece.items():
            given, known[name] = _at(entry, dict(known)), point[name]
            value = np.array(point[name], float)
            total[i] += _as_part(name, given, value.shape).logpdf(value[None])[0]
            if i == 0:
                parameters |= _parameters(name, given)
    return np.arcsinh(total)


def _at(entry: Any, values: dict[str, Any]) -> Any:
    return entry(values) if is_function(entry) else entry


def _as_part(name: str, given: Any, shape: tuple[int, ...]) -> Part:
    try:
        return part(name, given, shape, discrete=False)
    except ValueError:
        return part(name, given, shape, discrete=True)


def _parameters(name: str, given: Any) -> Auxiliary:
    """Return the parameters of `given`, if it is one of SciPy's classic distributions."""
    if not is_classic(given):
        return {}
    values = {"loc": 0, "scale": 1} | given_parameters(given)
    variable = "" if name.startswith(_BARE_LABEL) else name
    return {
        ParameterKey(key, given.dist.name, variable): np.squeeze(np.array(value, float))
        for key, value in values.items()
    }
