"""Every peak of the evidence.

For a given ratio λ = α/β the best β is known, so the search is over ln λ alone. It covers every
λ at which the evidence still changes, and so finds every peak, whatever the units.
"""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from bayescheck.analytic.gaussian import LOG_2PI
from bayescheck.analytic.numerics import triangular
from bayescheck.errors import InputError
from bayescheck.inputs import EPS, Array, sum_of_squares

# Each term of the evidence turns over a few units of ln λ, so no peak fits inside one step.
_STEP = 0.25
# This far in ln λ beyond the last turn, the evidence is within 1e-9 a row of its limit.
_MARGIN = 21.0
# A slope smaller than this is a plateau.
_FLAT = 1e-7
# Cutting a step this finely twice, then interpolating, places a peak to 1e-9.
_SECTIONS = np.linspace(0, 1, 49)


@dataclass(frozen=True)
class Peak:
    """A local maximum. `boundary` names the precision that the evidence drives to infinity."""

    alpha: float
    beta: float
    log_evidence: float
    boundary: Literal["alpha", "beta"] | None = None


@dataclass(frozen=True, eq=False)
class Profile:
    """The log evidence over t = ln λ, from Φ's singular values s and y's components c on them.

    With E = rest + Σ c²λ/(λ + s²), it is (N ln(β/2π) − βE − Σ ln(1 + s²/λ)) / 2.
    """

    spectrum: Array  # s²
    components: Array  # c², summed over the outputs
    rest: float
    count: int
    repeats: Array  # the number of outputs, for each singular value
    alpha: float | None
    beta: float | None

    def parts(self, t: Array) -> tuple[Array, Array, Array, Array]:
        """s²/λ, λ/(λ + s²), E, and the β that goes with λ."""
        ratio = np.exp(t)
        odds = self.spectrum / ratio[:, None]
        kept = 1 / (1 + odds)
        misfit = self.rest + kept @ self.components
        if self.beta:
            return odds, kept, misfit, np.full_like(t, self.beta)
        return odds, kept, misfit, self.alpha / ratio if self.alpha else self.count / misfit

    def slope(self, t: Array) -> Array:
        """Twice the derivative in t."""
        odds, kept, misfit, beta = self.parts(t)
        learnt = kept * odds  # 1 − kept, without cancellation
        slope = learnt @ self.repeats - beta * ((kept * learnt) @ self.components)
        return slope + (beta * misfit - self.count) if self.alpha else slope

    def points(self, t: Array) -> list[Peak]:
        _, kept, misfit, beta = self.parts(t)
        fit = self.count * (np.log(beta) - LOG_2PI) - beta * misfit
        values = 0.5 * (fit + np.log(kept) @ self.repeats)
        alpha = np.full_like(t, self.alpha) if self.alpha else beta * np.exp(t)
        return list(map(Peak, alpha.tolist(), beta.tolist(), values.tolist(), strict=True))

    def grid(self) -> Array:
        """Every ln λ at which a term still changes, with a margin."""
        total = self.rest + self.components.sum()
        turns: list[float] = [self.spectrum.min(), self.spectrum.max()]
        if self.rest:  # Below this, the residual that no weights remove outweighs the others.
            turns.append(turns[0] * self.rest / (total * self.count))
        if self.alpha and total:
            turns += [self.alpha * part / self.count for part in (total, self.rest or total)]
        if self.beta and total:
            turns.append(turns[0] / (self.beta * total))
        return np.arange(math.log(min(turns)) - _MARGIN, math.log(max(turns)) + _MARGIN, _STEP)


def profile_of(reduced: Array, count: int, alpha: float | None, beta: float | None) -> Profile:
    """From the triangular factor of [Φ y], and the number of values in y."""
    size = len(reduced) - 1
    factor = reduced[:size, :size]
    left, values, right = triangular.singular(factor)
    # A singular value within the rounding of the columns that make it up is zero.
    real = values > size * EPS * (np.sqrt(triangular.row_squares(factor.T)) @ np.abs(right))
    real[count // (len(reduced.T) - size) :] = False  # There are no more than there are rows.
    if not real.any():
        raise InputError("The evidence cannot choose α and β: Φ has no rows, or is all zero.")
    left = left[:, real]
    along = left.T @ reduced[:size, size:]
    outside = reduced[:, size:].copy()
    outside[:size] -= left @ along
    components, rest = triangular.row_squares(along), sum_of_squares(outside)
    if beta is None and not rest + components.sum():
        raise InputError("The evidence cannot choose α and β: y is all zero.")
    # Noise this far below the signal is the rounding of y or of Φ.
    if rest < 1e-20 * components.sum():
        rest = 0.0
    repeats = np.full(len(along), float(len(along.T)))
    return Profile(values[real] ** 2, components, rest, count, repeats, alpha, beta)


def peaks_of(profile: Profile) -> list[Peak]:
    grid = profile.grid()
    slope = profile.slope(grid)
    # The ends are plateaus, where the sign of the slope is rounding: only real slopes count.
    steep = np.flatnonzero(np.abs(slope) > _FLAT)
    if not len(steep):
        raise InputError(
            "The evidence cannot choose α and β: these data do not tell signal from noise. "
            "Give alpha or beta."
        )
    rising = slope[steep] > 0
    tops = np.flatnonzero(rising[:-1] & ~rising[1:])
    inner = [_top(profile, grid[steep[top]], grid[steep[top + 1]]) for top in tops]
    first, *peaks, last = profile.points(np.array([grid[0], *inner, grid[-1]]))
    if not rising[0]:
        peaks.append(replace(first, boundary="beta"))
    if rising[-1]:
        peaks.append(replace(last, boundary="alpha"))
    return sorted(peaks, key=lambda peak: -peak.log_evidence)


def _top(profile: Profile, low: float, high: float) -> float:
    """Where the slope crosses zero between `low` and `high`."""
    for _ in range(2):
        places = low + (high - low) * _SECTIONS
        slope = profile.slope(places)
        past = int((slope <= 0).argmax())
        low, high = places[past - 1], places[past]
    return low + (high - low) * slope[past - 1] / (slope[past - 1] - slope[past])
