"""Where the density is tried, which decides what the density test can catch."""

from collections.abc import Callable
from typing import Any

import numpy as np

from bayescheck.engine.density_test import LogDensity
from bayescheck.inputs import Array, Indices
from bayescheck.sampling.prior import far_apart
from bayescheck.sampling.target import THOROUGH, Target

# Lengths of the rays, in units of about 1.75 sd.
_REACH = np.array([2.0, 3.5, 6, 10, 16, 60, 5000])
_NEIGHBOURS = 64  # A gap between draws is measured against this many around it.


def wide_search(
    target: Target, own: Array, log_claim: LogDensity, redraw: Callable[[Array], Array]
) -> tuple[Array, Array]:
    """Typical points and far ones, given draws of the claim.

    The typical ones are draws of the claim and of healthy chains. The far ones are the most
    extreme draws, draws of the prior, and points along rays in each direction. `redraw` gives
    such points again, with the unknowns that depend on others drawn anew.
    """
    density, count, chains = target.density, target.search_size, target.chains
    typical, far = [own[:count]], [extremes(own, count)]
    if chains.run:
        (far if chains.trouble else typical).append(some(chains.run.flat, count))
        far.append(extremes(chains.run.flat, count))
    if chains.scouted is not None:
        far.append(chains.scouted[:, -2:].reshape(-1, own.shape[1]))
    prior = target.prior_points
    far += [prior[: count // 4], some(prior, count // 2), extremes(prior, count // 2)]
    far.append(far_apart(prior, count // 2))

    lines = rays(own, 2 * count)
    if target.effort == THOROUGH:
        lines = np.vstack([lines, redraw(lines), _in_the_gaps(own), _at_the_bounds(own, log_claim)])
        # In free coordinates, a ray creeps up to each of the model's bounds.
        free = density.to_free(own[: 4 * count])
        free = free[np.isfinite(free).all(axis=1)]
        lines = np.vstack([lines, density.from_free(rays(free, count))]) if len(free) else lines
    lines = made_valid(lines, density.discrete, density.angles)
    points = np.vstack([*far, lines, neighbours(own[0], density.discrete, count)])
    return np.vstack(typical), points[np.isfinite(points).all(axis=1)]


@np.errstate(all="ignore")
def _in_the_gaps(own: Array) -> Array:
    """The middles of the widest gaps between the claim's draws, where it may leave mass out."""
    middles = [own[:0]]
    for j in _evenly(own.shape[1], 8) if len(own) > 4 * _NEIGHBOURS else []:
        order = own[:, j].argsort()
        gaps = np.diff(own[order, j])
        usual = np.convolve(gaps, np.ones(_NEIGHBOURS), "same")
        widest = np.argsort(-gaps / usual)[:8]
        middles.append((own[order[widest]] + own[order[widest + 1]]) / 2)
    return np.vstack(middles)


def _at_the_bounds(own: Array, log_claim: LogDensity) -> Array:
    """Points on both sides of where the claim's support ends, beyond its most extreme draws."""
    start = extremes(own, 16)
    step = start - own.mean(axis=0)
    ended = ~(log_claim(start + step) > -np.inf)
    start, step = start[ended], step[ended]
    if not len(start):
        return start
    inside, width = np.zeros((len(start), 1)), 1.0
    for _ in range(20):
        width /= 2
        inside += width * (log_claim(start + (inside + width) * step) > -np.inf)[:, None]
    return np.vstack([start + (inside + k * width) * step for k in (-2, 3)])


@np.errstate(invalid="ignore")
def made_valid(points: Array, discrete: Any, angles: Any) -> Array:
    """The points, with their discrete coordinates whole and their angles between −π and π."""
    points = np.where(angles, (points + np.pi) % (2 * np.pi) - np.pi, points)
    return np.where(discrete, points.round(), points)


def neighbours(point: Array, discrete: Any, most: int) -> Array:
    """The point, with each discrete coordinate in turn one higher or lower, or a count moved."""
    steps = some(np.eye(len(point))[discrete], 8 * most)
    if discrete.sum() < 2:
        return point + np.vstack([steps, -steps])
    # Counts with a fixed total can only move from one coordinate to another.
    largest = np.eye(len(point))[np.where(discrete, point, -np.inf).argmax()]
    donors = [largest, np.roll(steps, 1, axis=1) * discrete, np.roll(steps, -1, axis=1) * discrete]
    return point + np.vstack([steps, -steps, *(steps - donor for donor in donors)])


def extremes(cloud: Array, most: int) -> Array:
    """The points with the least and the greatest value of each coordinate."""
    if not len(cloud):
        return cloud
    return some(cloud[np.unique([cloud.argmin(axis=0), cloud.argmax(axis=0)])], most)


@np.errstate(all="ignore")
def rays(cloud: Array, most: int) -> Array:
    """Points far out, towards the top and the bottom tenth of each coordinate.

    They are sums of the draws, so they keep to a simplex, or to symmetric matrices.
    """
    centre, tenth = cloud.mean(axis=0), max(1, len(cloud) // 10)
    coordinates = _evenly(cloud.shape[1], max(1, most // (2 * len(_REACH))))
    orders = [cloud[:, j].argsort() for j in coordinates]
    ends = [
        cloud[part].mean(axis=0) for order in orders for part in (order[:tenth], order[-tenth:])
    ]
    return centre + np.multiply.outer(_REACH, ends - centre).reshape(-1, len(centre))


def some(cloud: Array, most: int) -> Array:
    """At most this many of the points, evenly spaced from the first to the last."""
    return cloud[_evenly(len(cloud), most)]


def _evenly(total: int, most: int) -> Indices:
    return np.linspace(0, total - 1, min(most, total)).astype(int)
