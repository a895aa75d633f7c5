"""The one factorisation, R with RᵀR = AᵀA, and what follows from it. AᵀA is never inverted."""

import numpy as np
from scipy.linalg import lapack

from bayescheck.analytic.numerics.threads import one_thread
from bayescheck.errors import InputError
from bayescheck.inputs import Array


def absorb(factor: Array, rows: Array) -> Array:
    """The triangular factor of `factor` with `rows` stacked under it. Both are overwritten.

    Householder QR that leaves the triangle's zeros alone, so any number of rows goes through
    in constant memory. With K > 1 outputs, `factor` is (D + 1) × (D + K): its last row holds the
    length of each output's residual, and how the residuals correlate is not kept.
    """
    height = len(factor)
    # Measured from 10 to 1,000 columns. Wider panels wake SciPy's threads, which fight NumPy's.
    panel = 4 if height < 40 else 8 if height < 256 else 32
    if factor.shape[1] == height:
        return lapack.dtpqrt(0, min(panel, height), factor, rows, overwrite_a=1, overwrite_b=1)[0]
    size = height - 1
    top, *reflectors, _ = lapack.dtpqrt(0, min(panel, size), factor[:size, :size], rows[:, :size])
    with one_thread(when=_is_thin(factor)):
        outputs = factor[:size, size:], rows[:, size:]
        along, rest, _ = lapack.dtpmqrt(0, *reflectors, *outputs, trans="T", overwrite_b=1)
    factor[:size, :size], factor[:size, size:] = top, along
    factor[size, size:] = np.sqrt(factor[size, size:] ** 2 + row_squares(rest.T))
    return factor


def of(matrix: Array) -> Array:
    """The triangular factor of a square matrix, which is itself if it is triangular."""
    return np.linalg.qr(matrix, mode="r") if np.tril(matrix, -1).any() else matrix


def cholesky(cov: Array, name: str) -> Array:
    """R with RᵀR = cov, for a covariance that a user gave."""
    scale = np.sqrt(np.abs(cov.diagonal()))
    # A covariance that came from `inv` is symmetric only to its rounding.
    if (np.abs(cov - cov.T) > 1e-5 * np.outer(scale, scale)).any():
        raise InputError(f"{name} is not symmetric.")
    try:
        return np.linalg.cholesky((cov + cov.T) / 2).T
    except np.linalg.LinAlgError:
        raise InputError(f"{name} is not positive definite, at least in float64.") from None


def solve(factor: Array, right: Array, *, transposed: bool = False) -> Array:
    """R⁻¹b, or R⁻ᵀb."""
    with one_thread(when=_is_thin(right)):
        solution, zero_at = lapack.dtrtrs(factor, right, trans=transposed)
    return np.full_like(solution, np.nan) if zero_at else solution


def invert(factor: Array) -> Array:
    """R⁻¹, a square root of (RᵀR)⁻¹."""
    inverse, zero_at = lapack.dtrtri(factor)
    return np.full_like(inverse, np.nan) if zero_at else inverse


def log_det(factor: Array) -> float:
    """ln |det R|."""
    return float(np.log(np.abs(factor.diagonal())).sum())


def row_squares(matrix: Array) -> Array:
    """The squared length of each row."""
    return np.vecdot(matrix, matrix)


def condition(factor: Array, inverse: Array) -> float:
    """The condition number of R with its columns scaled to length one: units do not count."""
    return float(np.sqrt(row_squares(factor.T) @ row_squares(inverse)))


def estimated_condition(factor: Array) -> float:
    """LAPACK's estimate of the same, which needs no inverse."""
    return 1 / lapack.dtrcon(factor / np.sqrt(row_squares(factor.T)))[0]


def singular(factor: Array) -> tuple[Array, Array, Array]:
    """U, s and V with R = U diag(s) Vᵀ.

    Jacobi's method keeps the small singular values of columns that differ in scale, as powers
    of a year do; the usual SVD loses all below ε times the largest.
    """
    values, left, right, scaling, _, _ = lapack.dgejsv(factor, joba=0, jobr=0, jobp=0)
    return left, values * (scaling[0] / scaling[1]), right


def _is_thin(matrix: Array) -> bool:
    """Few weights and many outputs."""
    return len(matrix) < 40 < matrix.shape[-1] // 4
