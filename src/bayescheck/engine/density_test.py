"""The density test: ln p(y, θ) − ln q(θ) is one constant, ln p(y), only if q is the posterior.

It has no Monte Carlo error. All that stands between a right claim and a gap of zero is rounding.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayescheck.inputs import EPS, Array

type LogDensity = Callable[[Array], Array]

# With a looser tolerance than this, passing would prove too little.
MAX_TOLERANCE = 1e-4
# Where rounding cannot be bounded, a log density need only be right to about seven digits.
_RELATIVE = 2 * float(np.finfo(np.float32).eps)
# So this gap passes for any model, however loose the bound on its rounding.
_SMALL_GAP = 20 * _RELATIVE
# This far below the typical log density, a formula may round badly though it is right.
_DEEP = 20.0
# This far below, ten sds out for a Gaussian, no difference can matter to any result.
_BOTTOM = 50.0
# This far below, log densities may be all rounding.
_ASTRAY = 1e6
_EXAMINED = 48
_NUDGE = 1e-4


@dataclass(frozen=True)
class DensityTest:
    """`spread` is how far the difference strays from `constant`, and `tolerance` how far it may."""

    spread: float
    constant: float
    claimed_evidence: float | None
    tolerance: float

    @property
    def evidence_error(self) -> float:
        return 0.0 if self.claimed_evidence is None else abs(self.constant - self.claimed_evidence)

    @property
    def passed(self) -> bool:
        return self.spread <= self.tolerance and self.evidence_error <= self.tolerance

    @property
    def exhausted(self) -> bool:
        gap = max(self.spread, self.evidence_error)
        return not (self.tolerance <= MAX_TOLERANCE or gap <= _SMALL_GAP)


@dataclass(frozen=True, eq=False)
class Densities:
    """The model's and the claim's log densities, for points shaped (n, K).

    Attributes
    ----------
    discrete : (K,)
        Which coordinates take whole values.
    bound
        How far rounding can move their difference at each point, where that is known.
    """

    model: LogDensity
    claim: LogDensity
    discrete: Any
    bound: Callable[[Array], Array] | None = None
    in_float32: bool = False

    def at(self, points: Array) -> tuple[Array, Array]:
        return self.model(points), self.claim(points)

    def between(self, start: Array, end: Array, share: Array | float) -> Array:
        points = start + np.reshape(share, (-1, 1)) * (end - start)
        points[:, self.discrete] = points[:, self.discrete].round()
        return points


@dataclass(frozen=True, eq=False)
class _Gaps:
    """The difference of log densities, measured from its value at typical points."""

    densities: Densities
    constant: float
    level: float
    at_typical: float = 0.0

    def of(self, p: Array, q: Array) -> Array:
        """It is infinite where one of the two rules out what the other allows."""
        gaps = np.where(np.isfinite(p) & np.isfinite(q), p - q - self.constant, np.inf)
        # A point that rounded onto the edge of the support says nothing.
        silent = ~(np.isfinite(p) | np.isfinite(q)) | (p == np.inf) | (q == np.inf)
        return np.where(silent, 0.0, gaps)

    def depth(self, p: Array, q: Array) -> Array:
        return self.level - np.fmax(p, q + self.constant)

    def allowed(self, points: Array, p: Array) -> Array:
        """The constant is itself rounded, by `at_typical`."""
        size = np.where(np.isfinite(p), np.abs(p - self.level), 0)
        below = np.where(p < self.level, size, 0)
        if self.densities.bound:
            return np.nan_to_num(self.densities.bound(points), posinf=1e300) + self.at_typical
        rounded: Any = (4 * _RELATIVE if self.densities.in_float32 else 8 * EPS) * abs(self.level)
        if self.densities.discrete.any():  # A probability near 0 is often 1 minus one near 1.
            rounded += 8 * EPS * np.exp(np.where(below < 33, below, np.inf))
        return _RELATIVE * (10 + size) + rounded + self.at_typical

    def nudged(self, points: Array, towards: Array) -> Array:
        """The gaps at a few tiny steps from each point, shaped (step, n)."""
        steps = [self.densities.between(points, towards, k * _NUDGE) for k in range(1, 7)]
        return self.of(*self.densities.at(np.vstack(steps))).reshape(len(steps), -1)

    def rounding(self, nudged: Array) -> Array:
        """Over such steps a true gap is straight, so its second difference is all rounding."""
        bends = np.abs(np.diff(nudged, 2, axis=0))
        return 16 * np.where(np.isfinite(bends), bends, 0).max(axis=0)


@np.errstate(all="ignore")  # Outside a support, infinities are expected.
def density_test(
    densities: Densities, typical: Array, far: Array
) -> tuple[DensityTest, Array | None]:
    """Compare the densities at draws of the claim or the posterior, and at points `far` from them.

    Returns the test, and a point at which it fails if there is one.
    """
    points = np.vstack([typical, far])
    p, q = densities.at(points)
    is_typical = np.arange(len(points)) < len(typical)
    shared = is_typical & np.isfinite(p) & np.isfinite(q)
    if shared.sum() < 2:
        apart = np.isinf(_Gaps(densities, 0, 0).of(p, q)) & is_typical & ~np.isnan(p)
        if apart.any():
            return DensityTest(math.inf, math.nan, None, 0.0), points[apart][0]
        return DensityTest(math.inf, math.nan, None, math.inf), None

    gaps = _Gaps(densities, float(np.median((p - q)[shared])), float(np.median(p[shared])))
    at_typical = float(np.median(gaps.allowed(points[shared], p[shared])))
    gaps = _Gaps(densities, gaps.constant, gaps.level, at_typical)
    gap, allowed, depth = np.abs(gaps.of(p, q)), gaps.allowed(points, p), gaps.depth(p, q)
    partners = np.resize(points[shared][::-1], points.shape)

    if (gap > allowed)[shared].any():
        some = np.flatnonzero(shared)[:_EXAMINED]
        noise = float(
            np.median(gaps.rounding(gaps.nudged(points[some], np.roll(points[some], 1, 0))))
        )
        allowed = allowed + noise
    deep = ~is_typical & (depth > _DEEP)
    near = np.flatnonzero((gap > allowed) & ~deep)
    near = near[np.argsort(-gap[near])]
    # The largest gaps first, and a spread of the others in case those are all rounding.
    near = np.r_[near[:_EXAMINED], near[_EXAMINED :: len(near) // _EXAMINED + 1]]
    wrong = near[_are_real(gaps, points[near], partners[near], gap[near], allowed[near])]
    if not len(wrong):
        # A formula that gives NaN this far out has most likely overflowed.
        below = np.flatnonzero((gap > allowed) & deep & ~np.isnan(p + q))
        below = below[np.argsort(depth[below])][:_EXAMINED]
        below = below[_are_real(gaps, points[below], partners[below], gap[below], allowed[below])]
        wrong = below[_open_cleanly(gaps, points[below], partners[below], depth[below])]
    if len(wrong):
        worst = wrong[gap[wrong].argmax()]
        # Where typical points differ too, their gap says more than one from far out.
        usual = wrong[is_typical[wrong]]
        worst = usual[gap[usual].argmax()] if len(usual) and math.isfinite(gap[worst]) else worst
        found = DensityTest(float(gap[worst]), gaps.constant, None, float(allowed[worst]))
        return found, points[worst]
    # Two densities that are too large to show a gap have not been shown to have none.
    spread = max(float(np.ptp((p - q)[shared])) / 2, EPS * abs(gaps.level))
    return DensityTest(
        spread,
        gaps.constant,
        None,
        max(float(np.quantile(allowed[shared], 0.9, method="lower")), spread),
    ), None


def _are_real(gaps: _Gaps, points: Array, towards: Array, gap: Array, allowed: Array) -> Any:
    """Which gaps are more than rounding, and more than a point on the very edge of a support."""
    if not len(points):
        return np.zeros(0, bool)
    # A shorter step than a few units in the last place would leave a point on its edge.
    step = np.fmax.reduce(8 * EPS * np.abs(points / (towards - points)), axis=1, initial=0)
    moved = gaps.densities.between(points, towards, step.clip(1e-13, 1e-9))
    just_inside = gaps.of(*gaps.densities.at(moved))
    nudged = gaps.nudged(points, towards)
    # At an all but singular matrix a density is all rounding, and one step away it is sound.
    lasts = (gap > allowed + gaps.rounding(nudged)) & (np.abs(nudged[0]) > allowed / 2)
    return np.where(np.isinf(gap), np.isinf(just_inside), lasts)


def _open_cleanly(gaps: _Gaps, points: Array, inside: Array, depth: Array) -> Any:
    """Which gaps, at points of negligible density, are real.

    Each is traced back towards a typical point, to where it opens. A formula that is about to
    underflow has lost digits just before; at a forgotten bound or mode, nothing was amiss.
    """
    if not len(points):
        return np.zeros(0, bool)
    densities = gaps.densities
    fine, wrong = np.zeros(len(points)), np.ones(len(points))
    for _ in range(40):
        share = (fine + wrong) / 2
        middle = densities.between(inside, points, share)
        p, q = densities.at(middle)
        differs = np.abs(gaps.of(p, q)) > gaps.allowed(middle, p)
        fine, wrong = np.where(differs, fine, share), np.where(differs, share, wrong)
    edge = densities.between(inside, points, fine)
    p, q = densities.at(edge)
    clean = gaps.rounding(gaps.nudged(edge, inside)) < gaps.allowed(edge, p) / 2
    opening = gaps.depth(*densities.at(densities.between(inside, points, wrong)))
    # Where the density climbs again beyond the opening, there is another mode.
    another_mode = depth < np.minimum(np.minimum(opening, gaps.depth(p, q)) / 2, _ASTRAY)
    return (clean & (opening < _BOTTOM)) | another_mode
