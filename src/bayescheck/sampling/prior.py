"""Points from the prior, which owe nothing to a claim. Chains start there, and searches."""

import numpy as np
import pymc as pm
import pytensor

from bayescheck.inputs import Array
from bayescheck.sampling.density import Density
from bayescheck.sampling.graphs import FOR_DRAWS, plain

_SWEEP_COUNT = 4


def draws(variables: list, count: int, rng: np.random.Generator) -> list[Array] | None:
    """`count` draws of each variable, or None if PyMC cannot make them, as for a flat prior."""
    try:
        with np.errstate(all="ignore"):
            return pm.draw(list(map(plain, variables)), max(count, 2), rng, mode=FOR_DRAWS)
    except NotImplementedError, ValueError, OverflowError:
        return None


def points(density: Density, count: int, rng: np.random.Generator) -> Array:
    """Draws of the prior or, where it has none, points spread over many orders of magnitude."""
    drawn = draws(density.frozen(list(density.unknowns.values())), count, rng)
    if drawn is None:
        return scattered(density, count, rng)
    joined = density.layout.join(dict(zip(density.unknowns, drawn, strict=True)), len(drawn[0]))
    return joined[np.isfinite(joined).all(axis=1)]


def scattered(density: Density, count: int, rng: np.random.Generator) -> Array:
    """Points that meet every bound and ordering, which the prior's own draws need not."""
    spread = 10 ** rng.uniform(-0.5, 1.5, (count, 1))
    found = density.from_free(spread * rng.normal(size=(count, density.free_layout.size)))
    found[:, density.discrete] = np.abs(found[:, density.discrete]).round()
    return found[np.isfinite(found).all(axis=1)]


def far_apart(cloud: Array, count: int) -> Array:
    """The first point, then each time the one furthest from those taken: one for every cluster."""
    if len(cloud) <= count:
        return cloud
    low, high = np.quantile(cloud, [0.1, 0.9], axis=0)
    with np.errstate(all="ignore"):  # Without the arcsinh, heavy tails would take every place.
        scaled = np.nan_to_num(
            np.arcsinh((cloud - (low + high) / 2) / (high - low)), posinf=9, neginf=-9
        )
    taken, nearest = [0], np.full(len(cloud), np.inf)
    while len(taken) < count:
        nearest = np.minimum(nearest, ((scaled - scaled[taken[-1]]) ** 2).sum(axis=1))
        taken.append(int(nearest.argmax()))
    return cloud[taken]


def compute_initial_point(density: Density) -> Array:
    """Return the model's own initial point, which honours `initval`, shaped (1, K) or (0, K)."""
    try:
        with pytensor.config.change_flags(mode=FOR_DRAWS):
            values = density.model.initial_point(random_seed=0)
    except NotImplementedError, ValueError, TypeError:  # A CustomDist may not have one.
        return np.empty((0, density.layout.size))
    free = {name: values[variable.name] for name, variable in density.free_values.items()}
    return density.from_free(density.free_layout.join(free, 1))


@np.errstate(all="ignore")
def spread_within_support(
    density: Density, starts: Array, proposals: Array, rng: np.random.Generator
) -> Array:
    """Return a valid point for each of `proposals`, by a random walk from the valid `starts`.

    Constraints that whole draws of the prior almost never meet are often met one coordinate at a
    time. Each step takes that coordinate from a proposal, and is kept if the model allows it.
    """
    current = np.resize(density.to_free(starts), (len(proposals), density.free_layout.size))
    donors = density.to_free(proposals)
    for index in np.tile(np.arange(current.shape[1]), _SWEEP_COUNT):
        candidates = current.copy()
        candidates[:, index] = rng.permutation(donors[:, index])
        is_valid = np.isfinite(density(density.from_free(candidates)))
        current[is_valid] = candidates[is_valid]
    return density.from_free(current)
