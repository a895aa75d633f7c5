"""The search for the variances v = 1/α and σ² = 1/β in y ~ N(0, σ²I + Φ diag(v) Φᵀ).

It works on the triangular factor of [Φ y], with each column scaled to length one.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter

import numpy as np
from scipy.linalg import lapack

from bayescheck.analytic.numerics import triangular
from bayescheck.analytic.numerics.threads import one_thread
from bayescheck.errors import InputError
from bayescheck.inputs import Array

# Of y's squared length. Below it, float64 cannot deliver the posterior.
_LEAST_NOISE = 1e-15
_TOLERANCE = 1e-7
_MOST_STEPS = 300
# Columns are alike if some mixture of them, with weights of length one, has a square below this.
_ALIKE = 0.15
_HEIGHT = attrgetter("height")


@dataclass(frozen=True, eq=False)
class Components:
    """`columns` is [Φ y] with fewer rows. The `unseen` others are zero.

    `noise` is σ² if it is given, and `lengths` are those that the columns had.
    """

    columns: Array
    unseen: int
    noise: float | None
    lengths: Array

    @staticmethod
    def of(reduced: Array, rows: int, beta: float | None) -> Components:
        lengths = np.sqrt(triangular.row_squares(reduced.T))
        if not lengths[-1]:
            raise InputError("The evidence cannot choose α and β: y is all zero.")
        lengths[lengths == 0] = 1
        columns = reduced / lengths
        if rows < len(columns):  # The factor has a rank of only `rows`.
            _, values, right = np.linalg.svd(columns)
            columns = values[:rows, None] * right[:rows]
        noise = beta and 1 / (beta * lengths[-1] ** 2)
        return Components(np.asfortranarray(columns), rows - len(columns), noise, lengths)

    @property
    def rows(self) -> int:
        return len(self.columns) + self.unseen

    def at(self, variances: Array, noise: float) -> Point:
        """C = UᵀU, by QR, which keeps its digits where the variances dwarf the noise."""
        noise = self.noise or max(noise, _LEAST_NOISE)
        size, kept = len(self.columns), variances.nonzero()[0]
        U = math.sqrt(noise) * np.eye(size, order="F")
        if len(kept):
            U = triangular.absorb(U, (self.columns[:, kept] * np.sqrt(variances[kept])).T)
        inverse = triangular.invert(U)
        white = inverse.T @ self.columns
        z = white[:, -1]
        height = -(float(z @ z) + self.unseen * math.log(noise)) / 2 - triangular.log_det(U)
        return Point(self, variances, noise, height, inverse, white[:, :-1], z)

    def highest_peak(self) -> Point:
        with one_thread(when=len(self.lengths) > 40):
            return self._highest_peak()

    def _highest_peak(self) -> Point:
        """Columns that can stand in for each other make several peaks, and so get more starts."""
        phi = self.columns[:, :-1]
        size = phi.shape[1]
        starts = [1 / size]
        if self.rows < 2 * size:
            starts += [10, 0.03 / size, 10 / size]
        elif lapack.dpotrf(phi.T @ phi - _ALIKE * np.eye(size))[1]:
            starts += [1e14]  # Least squares, in effect.
        places = (self.at(np.full(size, float(start)), 1 / self.rows) for start in starts)
        return max((_climb(_thinned(here)) for here in places), key=_HEIGHT)


@dataclass(frozen=True, eq=False)
class Point:
    """Some variances and their log evidence, but for a constant.

    With C = UᵀU, `inverse` is U⁻¹, `white` is U⁻ᵀΦ and `z` is U⁻ᵀy.
    """

    problem: Components
    variances: Array
    noise: float
    height: float
    inverse: Array
    white: Array
    z: Array

    @cached_property
    def S(self) -> Array:
        """φᵀC⁻¹φ for each column. A column of zeros counts as a short one."""
        return np.maximum(triangular.row_squares(self.white.T), 1e-100)

    @cached_property
    def Q(self) -> Array:
        """φᵀC⁻¹y."""
        return self.z @ self.white

    @property
    def noiseless(self) -> bool:
        return not self.problem.noise and self.noise <= _LEAST_NOISE

    def in_given_units(self) -> tuple[Array, Array, float]:
        """v, S and σ²."""
        squares, y = self.problem.lengths[:-1] ** 2, self.problem.lengths[-1] ** 2
        S = np.where(self.S > 1e-100, self.S, 1 / self.noise)
        return self.variances * y / squares, S * squares / y, float(self.noise * y)


def _thinned(here: Point) -> Point:
    """MacKay's updates, which let the columns compete gently, until little is left to gain."""
    for _ in range(_MOST_STEPS):
        v, a = here.variances, here.inverse @ here.z
        spare = max(here.problem.rows - float(v @ here.S), 1e-3)
        v = v * here.Q**2 / here.S
        there = here.problem.at(v * (v * here.S > 1e-6), here.noise**2 * float(a @ a) / spare)
        if there.height - here.height < 0.1:
            return max(here, there, key=_HEIGHT)
        here = there
    return here


def _climb(here: Point) -> Point:
    """Newton's method on the variances, none of which may go below zero."""
    for _ in range(_MOST_STEPS):
        step, hoped = _newton_step(here)
        if hoped < _TOLERANCE:
            break
        for share in 0.5 ** np.arange(12):
            moved = np.maximum(np.append(here.variances, here.noise) + share * step, 0)
            there = here.problem.at(moved[:-1], max(moved[-1], here.noise / 100))
            if there.height > here.height:
                break
        else:
            break
        here = there
    return here


def _newton_step(here: Point) -> tuple[Array, float]:
    """The change in each variance and then in σ², and about how much it would gain."""
    from scipy.optimize import nnls

    problem, v, S, Q = here.problem, here.variances, here.S, here.Q
    free = np.flatnonzero((v > 0) | (Q**2 > S))
    white, q, count = here.white[:, free], Q[free], len(free)
    # The noise is one more component, whose columns are those of I.
    a, spread = here.inverse @ here.z, here.inverse @ here.inverse.T
    pulls = np.empty((len(a), count + 1))
    pulls[:, :count], pulls[:, count] = white * q, a @ here.inverse
    expected = np.empty((count + 1, count + 1))
    expected[:count, :count] = (white.T @ white) ** 2
    expected[count, :count] = expected[:count, count] = triangular.row_squares(
        white.T @ here.inverse.T
    )
    expected[count, count] = np.vdot(spread, spread) + problem.unseen / here.noise**2
    slope = np.append(q**2 - S[free], a @ a - spread.trace() - problem.unseen / here.noise)
    now = np.append(v[free], here.noise)
    if problem.noise or (here.noiseless and slope[-1] < 0):
        pulls, expected, slope, now = pulls[:, :-1], expected[:-1, :-1], slope[:-1], now[:-1]
    step = np.zeros(len(v) + 1)
    if not len(now):
        return step, 0.0

    units = expected.diagonal() ** -0.5
    for bend in (2 * pulls.T @ pulls - expected, expected):  # The observed one, near a peak.
        bend = units[:, None] * bend * units
        bend.flat[:: len(now) + 1] += 1e-9
        root, failed = lapack.dpotrf(bend)
        if not failed:
            break
    target = root @ (now / units) + triangular.solve(root, slope * units, transposed=True)
    change = nnls(root, target, maxiter=30 * len(now))[0] * units - now
    step[np.append(free, len(v))[: len(now)]] = change
    return step, float(slope @ change / 4)
