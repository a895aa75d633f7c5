"""The default prior's centred columns, computed for the PyMC side from the raw basis alone.

`analytic.numerics` computes the same columns for the closed form. The two share no code, so an
error in either reparameterisation shows as a disagreement.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import linalg, special

from bayescheck.analytic.bases import Basis, FourierBasis, LocalBasis, Terms
from bayescheck.analytic.categories import WithCategories
from bayescheck.analytic.polynomial import Polynomial, monomials
from bayescheck.inputs import Array

# The inputs that a column is a function of: empty for the intercept, None to leave it unchanged.
type InputSet = frozenset[Any] | None

_INTERCEPT: InputSet = frozenset()
_RANK_TOLERANCE = 1e-14  # Relative to the terms that cancel in a column's residual.


@dataclass(frozen=True, eq=False)
class CenteredColumns:
    """The columns `evaluate_base(x) @ mixing`, which equal the raw Φ times `to_raw`."""

    evaluate_base: Callable[[Array], Array]
    to_raw: Array
    has_intercept: bool
    mixing: Array | None = None

    def evaluate_matrix(self, x: Array) -> Array:
        base = self.evaluate_base(x)
        return base if self.mixing is None else base @ self.mixing


def center_columns(basis: Basis, x: Array) -> CenteredColumns:
    """Return columns that span the curves of `basis` and do not depend on the units of `x`."""
    if isinstance(basis, Terms):
        raw = CenteredColumns(basis.matrix, np.eye(len(basis.inputs)), False)
        return _orthonormalize_terms(raw, x, basis.inputs)
    if isinstance(basis, WithCategories):
        return _center_with_categories(basis, x)
    if isinstance(basis, Polynomial) and basis.intercept:
        return _center_polynomial(basis, x)
    if isinstance(basis, FourierBasis) and basis.intercept:
        return _center_fourier(basis, x)
    if isinstance(basis, FourierBasis | LocalBasis):
        return CenteredColumns(basis.matrix, np.eye(basis.matrix(x[:1]).size), basis.intercept)
    return _center_each_column(basis, x)


def _center_polynomial(basis: Polynomial, x: Array) -> CenteredColumns:
    """By the binomial theorem, ((x − μ)/s)ᵏ = Σⱼ C(k, j) (−μ/s)ᵏ⁻ʲ s⁻ʲ xʲ for each input."""
    means, scales = x.mean(axis=0), _replace_zeros(np.ptp(x, axis=0))
    terms = monomials(x.shape[1], basis.degree)
    to_raw = np.ones((len(terms), len(terms)))
    for index, (mean, scale) in enumerate(zip(means, scales, strict=True)):
        k = np.array([term.count(index) for term in terms])
        j = k[:, None]
        to_raw *= special.comb(k, j) * (-mean / scale) ** np.maximum(k - j, 0) / scale**j
    return CenteredColumns(lambda rows: basis.matrix((rows - means) / scales), to_raw, True)


def _center_fourier(basis: FourierBasis, x: Array) -> CenteredColumns:
    """The map to the raw weights is solved for on points that cover a whole period."""
    means, periods = x.mean(axis=0), np.asarray(basis.period)
    point_count = 8 * basis.matrix(x[:1]).size
    points = periods * np.random.default_rng(0).random((point_count, x.shape[1]))
    shifted = basis.matrix(points - np.fmod(means, periods))
    to_raw = np.linalg.lstsq(basis.matrix(points), shifted)[0]
    return CenteredColumns(lambda rows: basis.matrix(rows - means), to_raw, True)


def _center_each_column(basis: Basis, x: Array) -> CenteredColumns:
    """The first constant, non-zero column is the intercept. Without one, nothing is centred."""
    phi = basis.matrix(x)
    ranges = np.ptp(phi, axis=0)
    is_constant = (ranges == 0) & (phi[0] != 0)
    if not is_constant.any():
        sizes = _replace_zeros(np.abs(phi).max(axis=0))
        return CenteredColumns(lambda rows: basis.matrix(rows) / sizes, np.diag(1 / sizes), False)
    first = int(is_constant.argmax())
    centers, scales = np.where(ranges > 0, phi.mean(axis=0), phi[0]), _replace_zeros(ranges)
    centers[first], scales[first] = 0, phi[0, first]
    order = (first + np.arange(len(scales))) % len(scales)

    def transform_columns(raw: Array) -> Array:
        return ((raw - np.outer(raw[:, first] / scales[first], centers)) / scales)[:, order]

    to_raw = transform_columns(np.eye(len(scales)))
    return CenteredColumns(lambda rows: transform_columns(basis.matrix(rows)), to_raw, True)


def _center_with_categories(basis: WithCategories, x: Array) -> CenteredColumns:
    numeric = center_columns(basis.inner, x[:, basis.quantities])
    numeric_count = len(numeric.to_raw)
    dummies = [frozenset([index]) for index, _, levels in basis.shifts() for _ in levels]
    input_sets = [_INTERCEPT if basis.intercept and not j else None for j in range(numeric_count)]

    def evaluate_base(rows: Array) -> Array:
        centered = numeric.evaluate_matrix(rows[:, basis.quantities])
        return np.hstack([centered, basis.matrix(rows)[:, numeric_count:]])

    to_raw = linalg.block_diag(numeric.to_raw, np.eye(len(dummies)))
    base = CenteredColumns(evaluate_base, to_raw, False)
    return _orthonormalize_terms(base, x, input_sets + dummies)


def _orthonormalize_terms(
    base: CenteredColumns, x: Array, input_sets: Sequence[InputSet]
) -> CenteredColumns:
    """Remove from each term its projection on the terms of fewer inputs, then orthonormalise it."""
    phi = base.evaluate_base(x)
    mixing, input_sets = _sort_terms(phi, input_sets)
    reduced = np.linalg.qr(phi, mode="r") / np.sqrt(len(phi))
    columns = reduced @ mixing
    base_lengths, lengths = np.linalg.norm(reduced, axis=0), np.linalg.norm(columns, axis=0)
    independent: dict[frozenset[Any], list[int]] = {}
    for inputs in dict.fromkeys(each for each in input_sets if each is not None):
        previous = [j for other, indices in independent.items() if other < inputs for j in indices]
        error = _RANK_TOLERANCE * (base_lengths @ np.abs(mixing[:, previous])).max(initial=0)
        projector = np.linalg.pinv(columns[:, previous], rtol=max(error, 1e-10))
        independent[inputs] = []
        for j in (j for j, each in enumerate(input_sets) if each == inputs):
            for _ in range(2):  # The second pass removes the round-off error of the first.
                coefficients = projector @ columns[:, j]
                for matrix in (columns, mixing):
                    matrix[:, j] -= matrix[:, previous] @ coefficients
            length, term_size = np.linalg.norm(columns[:, j]), base_lengths @ np.abs(mixing[:, j])
            if length <= _RANK_TOLERANCE * term_size:
                mixing[:, j] /= max(lengths[j], 1e-3 * term_size) or 1
                continue
            for matrix in (columns, mixing):
                matrix[:, j] /= length
            projector = np.vstack([projector, columns[:, j]])
            previous.append(j)
            independent[inputs].append(j)
    has_intercept = input_sets[0] == _INTERCEPT
    return replace(base, to_raw=base.to_raw @ mixing, has_intercept=has_intercept, mixing=mixing)


def _sort_terms(phi: Array, input_sets: Sequence[InputSet]) -> tuple[Array, list[InputSet]]:
    """Order the columns by their number of inputs. Dummies that sum to one become the intercept."""
    mixing, input_sets = np.eye(phi.shape[1]), list(input_sets)
    for inputs in [] if _INTERCEPT in input_sets else dict.fromkeys(filter(None, input_sets)):
        members = np.array([each == inputs for each in input_sets])
        if np.abs(phi @ members - 1).max() < 1e-10:
            mixing[:, members.argmax()], input_sets[members.argmax()] = members, _INTERCEPT
            break
    order = np.argsort([np.inf if each is None else len(each) for each in input_sets], stable=True)
    return mixing[:, order], [input_sets[j] for j in order]


def _replace_zeros(scales: Array) -> Array:
    return np.where(scales > 0, scales, 1.0)
