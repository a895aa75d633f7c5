"""Minimise ‖Φw − y‖² to the last digit that the data allow."""

import math

import numpy as np

from bayescheck.analytic.gaussian import Gaussian
from bayescheck.analytic.numerics import extended, triangular
from bayescheck.analytic.numerics.design import Design, blocks
from bayescheck.analytic.numerics.frames import CentredPowers
from bayescheck.analytic.numerics.squares import Minimum
from bayescheck.errors import InputError
from bayescheck.inputs import EPS, Array, PrecisionError

# Refinement gains this factor a step at least, and the standard errors are right to it.
_WORST_ROUNDING = 1e-4
# A fit is refined when rounding could reach this fraction of a weight or of the residual.
# Refining costs ten factorisations, so a large problem, where that is felt, settles for less.
_WANTED, _WANTED_IF_LARGE, _LARGE_ENTRIES = 1e-13, 1e-10, 100_000
_MAX_STEPS = 6


def minimise_unpenalised(data: Design) -> tuple[Array, Array, Minimum]:
    """ŵ shaped (D, K), the root of each diagonal entry of (ΦᵀΦ)⁻¹, and the minimum itself."""
    rows, size = len(data.y), data.size
    if rows < size:
        raise InputError(
            f"{rows} rows cannot determine {size} weights: the columns of Φ are dependent. "
            "Use fewer terms, or add a prior with `posterior` or `ridge`."
        )
    frame, root, rounding = _best_frame(data)
    reduced = data.reduced(frame)
    factor = reduced[:size, :size]
    working = triangular.solve(factor, reduced[:size, size:])
    squares = triangular.row_squares(reduced[size:, size:].T)
    to_raw = frame.to_raw() if frame else None
    weights, raw_root = (working, root) if to_raw is None else (to_raw @ working, to_raw @ root)
    spread = np.sqrt(triangular.row_squares(raw_root))

    lengths = np.sqrt(triangular.row_squares(factor.T))
    terms = np.abs(working * lengths[:, None]).max(axis=0)
    wanted = _WANTED if data.y.size * size <= _LARGE_ENTRIES else _WANTED_IF_LARGE
    # Rounding moves the fitted values by about this, and each weight by `spread` times it.
    moved = EPS * terms + rounding * np.sqrt(squares / rows)
    doubtful = (np.outer(spread, moved) > wanted * np.abs(weights)).any(axis=0)
    for k in (doubtful | (EPS * terms > wanted * np.sqrt(squares))).nonzero()[0].tolist():
        refined, squares[k] = _refine(data, frame, root, working[:, k], k)
        working[:, k] = refined[0]
        weights[:, k] = frame.raw_weights(refined) if frame else refined[0]
    # A residual as small as the rounding of the refinement itself is no residual.
    squares[(squares < (1e-6 * EPS * terms) ** 2) | (rows == size)] = 0
    fitted = Gaussian.from_frame(frame, Gaussian(mean=data.per_output(working), factor=factor))
    return weights, spread, Minimum(fitted, squares, math.inf, rounding)


def _best_frame(data: Design) -> tuple[CentredPowers | None, Array, float]:
    """The basis to solve in, R⁻¹ there, and ε times the condition number.

    Centring helps unless x crowds at one end of its range, so the raw basis is the fallback.
    """
    size = data.size
    for frame in dict.fromkeys([data.centred, None]):
        factor = data.reduced(frame)[:size, :size]
        with np.errstate(all="ignore"):
            root = triangular.invert(factor)
            rounding = EPS * triangular.condition(factor, root)
        if rounding < _WORST_ROUNDING:
            return frame, root, rounding
    raise PrecisionError(
        f"The columns {', '.join(_dependent(data))} are linearly dependent, exactly or but "
        "for rounding, so least squares has no single answer. Drop one, centre x, or "
        "add a prior with `posterior` or `ridge`."
    )


def _dependent(data: Design) -> list[str]:
    """The columns that take part in a combination that is next to zero."""
    factor = data.reduced()[: data.size, : data.size]
    lengths = np.linalg.norm(factor, axis=0)
    _, values, directions = np.linalg.svd(factor / np.where(lengths > 0, lengths, 1))
    null = directions[values <= max(values[-1], EPS / _WORST_ROUNDING)]
    share = np.linalg.norm(null, axis=0)
    return [repr(data.features.names[j]) for j in np.flatnonzero(share > 1e-6)]


def _refine(
    data: Design, frame: CentredPowers | None, root: Array, start: Array, output: int
) -> tuple[extended.Pair, float]:
    """Newton steps w += (RᵀR)⁻¹Φᵀr, with r and Φᵀr in double-double. Returns w and ‖r‖²."""
    weights = start.copy(), np.zeros_like(start)
    for _ in range(_MAX_STEPS):
        gradient, squares = _gradient(data, frame, weights, output)
        projected = root.T @ gradient
        step = root @ projected
        weights = extended.exact_sum(weights[0], weights[1] + step)
        # The part of the residual that the step removed; what is left of the error is far less.
        removed = float(projected @ projected)
        if removed <= 1e-6 * squares and (np.abs(step) <= 1e-12 * np.abs(weights[0]).max()).all():
            break
    return weights, max(squares - removed, 0.0)


def _gradient(
    data: Design, frame: CentredPowers | None, weights: extended.Pair, output: int
) -> tuple[Array, float]:
    """Φᵀr and ‖r‖² for r = y − Φw."""
    basis, y = frame or data.features.row_basis, data.targets[:, output]
    column = weights[0][:, None], weights[1][:, None]
    gradient, lost, squares = np.zeros(data.size), np.zeros(data.size), 0.0
    for part in blocks(len(y), data.size):
        high, low = basis.extended_matrix(data.rows[part])
        fitted = extended.total(extended.multiply((high.T, low.T), column))
        residual, rest = extended.exact_sum(y[part], -fitted[0])
        residual, rest = extended.exact_sum(residual, rest - fitted[1])
        share = extended.total(extended.multiply((high, low), (residual[:, None], rest[:, None])))
        gradient, carry = extended.exact_sum(gradient, share[0])
        lost += carry + share[1]
        squares += float(residual @ residual)
    return gradient + lost, squares
