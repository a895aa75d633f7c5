"""The polynomial basis."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations_with_replacement

import numpy as np

from bayescheck.analytic.bases import MAX_WEIGHTS, Basis, names_with_ones
from bayescheck.analytic.numerics import extended
from bayescheck.errors import InputError
from bayescheck.inputs import Array, whole

MAX_DEGREE = 100


@dataclass(frozen=True)
class Polynomial(Basis):
    """1, x, x², … up to `degree`. With several columns, every product up to that total degree.

    Examples
    --------
    >>> Polynomial(2)([3]).tolist()
    [[1.0, 3.0, 9.0]]
    """

    degree: int
    intercept: bool = True

    def __post_init__(self) -> None:
        whole(self.degree, "degree", 0 if self.intercept else 1, MAX_DEGREE)

    def matrix(self, x: Array) -> Array:
        recipe = _recipe(x.shape[1], self.degree)
        columns = np.ascontiguousarray(x.T)
        powers = np.empty((len(recipe) + 1, len(x)))
        powers[0] = 1
        with np.errstate(over="ignore", invalid="ignore"):  # Reported where Φ is used.
            for j, (parent, column) in enumerate(recipe, start=1):
                np.multiply(powers[parent], columns[column], out=powers[j])
        return powers.T if self.intercept else powers[1:].T

    def names(self, columns: Sequence[str]) -> list[str]:
        return names_with_ones(_labels(tuple(columns), self.degree), self.intercept)

    def extended_matrix(self, x: Array) -> extended.Pair:
        return extended_powers((x, np.zeros_like(x)), self)


@lru_cache(maxsize=64)
def monomials(columns: int, degree: int) -> list[tuple[int, ...]]:
    """Each monomial as the columns that it multiplies, lowest degree first."""
    count = math.comb(columns + degree, degree)
    if count > MAX_WEIGHTS:
        raise InputError(
            f"Degree {degree} in {columns} columns makes {count:,} weights; "
            f"the limit is {MAX_WEIGHTS:,}."
        )
    degrees = range(degree + 1)
    return [term for n in degrees for term in combinations_with_replacement(range(columns), n)]


@lru_cache(maxsize=64)
def _recipe(columns: int, degree: int) -> list[tuple[int, int]]:
    """Each monomial after the constant, as an earlier monomial times a column."""
    terms = monomials(columns, degree)
    position = {term: j for j, term in enumerate(terms)}
    return [(position[term[:-1]], term[-1]) for term in terms[1:]]


@lru_cache(maxsize=64)
def _labels(columns: tuple[str, ...], degree: int) -> list[str]:
    return [
        "*".join(columns[c] + (f"^{n}" if n > 1 else "") for c, n in Counter(term).items())
        for term in monomials(len(columns), degree)[1:]
    ]


def extended_powers(x: extended.Pair, basis: Polynomial) -> extended.Pair:
    recipe = _recipe(x[0].shape[1], basis.degree)
    high, low = np.zeros((2, len(recipe) + 1, len(x[0])))
    high[0] = 1
    for j, (parent, column) in enumerate(recipe, start=1):
        factor = x[0][:, column], x[1][:, column]
        high[j], low[j] = extended.multiply((high[parent], low[parent]), factor)
    first = 0 if basis.intercept else 1
    return high[first:].T, low[first:].T
