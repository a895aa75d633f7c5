"""Question 1: is the sampler healthy? Judged from the draws alone, so no claim can affect it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np
from arviz_stats.base import array_stats
from scipy import special

from bayescheck.inputs import EPS, Array

# The thresholds of Vehtari et al. (2021), which are also ArviZ's.
MAX_RHAT = 1.01
MIN_ESS = 400
# Trajectories cut short cost efficiency, not correctness, so a few are harmless.
_MAX_SATURATED = 0.01
_SUSPECTS, _STRETCHES = 16, 32


@dataclass(frozen=True)
class Health:
    """The worst of ArviZ's diagnostics over the unknowns, and the principal axes of their draws.

    `divergences` and `saturated`, the share of draws at the tree depth limit, are None when the
    sampler's statistics are not known. `reported` holds the draws that a table will show, with the
    R-hat and the bulk ESS of each quantity.
    """

    rhat: float
    ess_bulk: float
    ess_tail: float
    ess_squares: float
    divergences: int | None
    saturated: float | None
    missed_a_mode: bool = False
    has_angles: bool = field(default=False, repr=False)
    reported: tuple[Array, ...] = field(default=(), repr=False, compare=False)

    @property
    def ess(self) -> float:
        return float(np.min([self.ess_bulk, self.ess_tail, self.ess_squares]))

    @property
    def problems(self) -> list[str]:
        if not math.isfinite(self.rhat + self.ess):
            return ["the chains are stuck, or too short to move in every direction"]
        # A trajectory that circles an angle never turns back, however well the chain mixes.
        is_saturated = (self.saturated or 0) > _MAX_SATURATED and not self.has_angles
        findings = {
            "the chains miss a mode that other starts find": self.missed_a_mode,
            f"the chains have not mixed (R-hat {self.rhat:.3f})": self.rhat >= MAX_RHAT,
            f"there are only {self.ess:.0f} effective draws": self.ess < MIN_ESS,
            f"{self.divergences} transitions diverged": bool(self.divergences),
            "many draws hit the tree depth limit": is_saturated,
        }
        return [finding for finding, found in findings.items() if found]

    @property
    def healthy(self) -> bool:
        return not self.problems


def diagnose(
    draws: Array,
    stats: Mapping[str, Any] | None = None,
    *,
    dimensions: int | None = None,
    reported: Array | None = None,
) -> Health:
    """Diagnose draws shaped (chain, draw, K).

    Parameters
    ----------
    dimensions
        In how many directions they can move, if constraints make that fewer than K.
    reported : (chain, draw, M)
        The quantities that a table will show, if they are not the draws themselves.
    """
    divergences = saturated = None
    if stats and "diverging" in stats:
        divergences = int(stats["diverging"].sum())
        saturated = float(np.mean(stats.get("reached_max_treedepth", 0)))
    reported = draws if reported is None else reported
    if len(draws) == 1:  # R-hat needs two chains.
        draws, reported = _halves(draws), _halves(reported)
    axes = _principal_axes(draws, dimensions or draws.shape[-1])
    if axes is None or np.isnan(reported).any():
        return Health(math.nan, math.nan, math.nan, math.nan, divergences, saturated)
    if draws.shape[-1] > 1:
        axes = np.concatenate([_suspects(axes), _between_chains(axes)[None]])
    each = np.array(rhat_and_ess(np.ascontiguousarray(np.moveaxis(reported, -1, 0))))
    rhat, ess = np.hstack([rhat_and_ess(axes), each[:, np.ptp(reported, axis=(0, 1)) > 0]])
    with np.errstate(all="ignore"):  # A stuck chain has no variance.
        return Health(
            rhat=float(rhat.max()),
            ess_bulk=float(ess.min()),
            ess_tail=float(array_stats.ess(axes, method="tail", prob=(0.05, 0.95)).min()),
            ess_squares=float(array_stats.ess(axes**2, method="mean").min()),
            divergences=divergences,
            saturated=saturated,
            reported=(reported, *each),
        )


def diagnose_any_shape(
    draws: Array,
    stats: Mapping[str, Any] | None = None,
    dimensions: int | None = None,
    reported: Array | None = None,
) -> Health:
    """The same by ranks, for draws that may be skewed or have no variance."""
    scores = np.moveaxis(normal_scores(np.moveaxis(draws, -1, 0)), 0, -1)
    if dimensions is None:  # A symmetric matrix holds each entry twice.
        flat = scores.reshape(-1, scores.shape[-1])
        dimensions = max(1, int(np.linalg.matrix_rank(flat.T @ flat, hermitian=True, rtol=1e-6)))
    return diagnose(
        scores, stats, dimensions=dimensions, reported=draws if reported is None else reported
    )


def rhat_and_ess(chains: Array) -> tuple[Array, Array]:
    """ArviZ's R-hat and bulk ESS of chains shaped (K, chain, draw), ranked once for both."""
    half = chains.shape[-1] // 2
    chains = np.concatenate([chains[..., :half], chains[..., chains.shape[-1] - half :]], axis=-1)
    bulk = normal_scores(chains)
    folded = normal_scores(np.abs(chains - np.median(chains, axis=(1, 2), keepdims=True)))
    with np.errstate(all="ignore"):
        rhats = [array_stats.rhat(each, method="split") for each in (bulk, folded)]
        return np.fmax(*rhats), array_stats.ess(bulk, method="mean")


def normal_scores(values: Array) -> Array:
    """For each entry of the first axis, the N(0, 1) quantiles that match its values' ranks."""
    rows = values.reshape(len(values), -1)
    table, scores = _quantiles(rows.shape[1]), np.empty(rows.shape)
    for row, out in zip(rows, scores, strict=True):
        order = row.argsort()
        ordered = row[order]
        edges = np.flatnonzero(np.r_[True, ordered[1:] != ordered[:-1], True])
        # Equal values share their mean rank.
        out[order] = np.repeat(table[edges[:-1] + edges[1:]], np.diff(edges))
    return scores.reshape(values.shape)


@lru_cache(maxsize=4)
def _quantiles(count: int) -> Array:
    """Blom's scores, for each whole and half rank."""
    return special.ndtri(((np.arange(2 * count + 1) + 1) / 2 - 3 / 8) / (count + 1 / 4))


def _halves(chain: Array) -> Array:
    return chain[0, : chain.shape[1] // 2 * 2].reshape(2, -1, chain.shape[2])


def _principal_axes(draws: Array, dimensions: int) -> Array | None:
    """The draws whitened by their own covariance, shaped (K, chain, draw). None if singular."""
    chains, length, size = draws.shape
    flat = draws.reshape(-1, size)
    if length < 4 or len(flat) <= size or not np.isfinite(flat).all():
        return None
    flat = flat[:, np.ptp(flat, axis=0) > 0]
    if flat.shape[1] < dimensions:
        return None
    sizes, flat = np.linalg.norm(flat, axis=0), flat - flat.mean(axis=0)
    # From the draws' own factor: their covariance would lose the narrowest directions.
    factor = np.linalg.qr(flat, mode="r")
    lengths = np.linalg.norm(factor, axis=0)
    _, values, directions = np.linalg.svd(factor / lengths)
    values, directions = values[:dimensions], directions[:dimensions]
    if values[-1] < 4 * EPS * np.linalg.norm(sizes / lengths):  # Only rounding moves them there.
        return None
    whitening = directions / lengths / values[:, None] * math.sqrt(len(flat))
    return (whitening @ flat.T).reshape(dimensions, chains, length)


def _suspects(axes: Array) -> Array:
    """Of many axes, those whose place or width differs most between stretches of the chains.

    That is what lowers an effective sample size or raises R-hat, and it costs far less to measure.
    """
    length = axes.shape[-1] // _STRETCHES
    if len(axes) <= 2 * _SUSPECTS or not length:
        return axes
    stretches = axes[..., : length * _STRETCHES].reshape(*axes.shape[:2], _STRETCHES, length)
    sums = stretches.sum(axis=-1), np.einsum("...i,...i", stretches, stretches)
    return axes[np.union1d(*(each.var(axis=(1, 2)).argsort()[-_SUSPECTS:] for each in sums))]


def _between_chains(axes: Array) -> Array:
    """The draws along the direction in which the chains lie furthest apart.

    A gap spread over many axes shows on none of them. Each half of the run is measured along the
    direction found in the other half, so that picking the worst one does not bias R-hat.
    """
    halves = np.array_split(axes, 2, axis=-1)
    first, second = (
        np.linalg.svd(half.mean(axis=-1), full_matrices=False)[0][:, 0] for half in halves
    )
    second *= math.copysign(1, first @ second)
    parts = np.tensordot(second, halves[0], 1), np.tensordot(first, halves[1], 1)
    # With heavy tails the two directions differ in width, which R-hat would take for drift.
    return np.hstack([part / (np.median(np.abs(part)) or 1) for part in parts])
