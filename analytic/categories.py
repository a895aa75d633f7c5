"""A basis for the quantities in x, with a shift for each level of each category."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayescheck.analytic.bases import AS_GIVEN, Basis, Columns
from bayescheck.errors import InputError
from bayescheck.inputs import Array
from bayescheck.tables.columns import Category, Kind


@dataclass(frozen=True)
class WithCategories(Basis):
    """The columns of `inner`, and then a column of 0 and 1 for each level but the first.

    If there is no `intercept`, the first category keeps all its levels.
    """

    inner: Basis
    kinds: tuple[Kind, ...]
    intercept: bool

    @property
    def quantities(self) -> list[int]:
        return [j for j, kind in enumerate(self.kinds) if not isinstance(kind, Category)]

    def shifts(self) -> Iterator[tuple[int, Category, range]]:
        """Each category's column in x, and those of its levels that have a weight."""
        first = int(self.intercept)
        for j, kind in enumerate(self.kinds):
            if isinstance(kind, Category):
                yield j, kind, range(first, len(kind.levels))
                first = 1

    def matrix(self, x: Array) -> Array:
        indicators = [x[:, [j]] == np.array(levels) for j, _, levels in self.shifts()]
        return np.hstack([self.inner.matrix(x[:, self.quantities]), *indicators])

    def names(self, columns: Sequence[str]) -> list[str]:
        names = self.inner.names([columns[j] for j in self.quantities])
        for j, kind, levels in self.shifts():
            # As in a formula, "T." marks a difference from the first level.
            mark = "T." if levels.start else ""
            names += [f"{columns[j]}[{mark}{kind.levels[level]}]" for level in levels]
        return names


def with_categories(basis: Any, columns: Sequence[str], kinds: tuple[Kind, ...]) -> Basis:
    """The user's basis, widened if x has categories."""
    found = [name for name, kind in zip(columns, kinds, strict=False) if isinstance(kind, Category)]
    if not found or isinstance(basis, WithCategories):
        return basis
    if basis is AS_GIVEN or not hasattr(basis, "intercept"):
        raise InputError(
            f"The column {found[0]!r} is a category. That needs a formula, or a built-in basis "
            "such as Columns(); a kernel or a function of your own takes only numbers and dates."
        )
    inner = basis if len(found) < len(columns) else Columns(basis.intercept)
    return WithCategories(inner, kinds, basis.intercept)
