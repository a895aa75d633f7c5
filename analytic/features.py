"""What a fit remembers of its inputs, so that new rows are read as the first ones were."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from bayescheck.analytic.bases import Basis
from bayescheck.analytic.categories import WithCategories
from bayescheck.analytic.formula import Formula
from bayescheck.errors import InputError
from bayescheck.inputs import Array, as_columns, labels_of, labels_of_row
from bayescheck.tables.columns import Category, Kind
from bayescheck.tables.dates import Dates
from bayescheck.tables.encoding import Labelled, encoded_like


@dataclass(frozen=True)
class Features:
    """A basis and the columns of x that it was fitted on. `kinds` is empty for plain numbers."""

    basis: Basis
    columns: tuple[str, ...]
    labelled: bool = False
    kinds: tuple[Kind, ...] = ()

    def __post_init__(self) -> None:
        # Both sides of a check share Φ, so no check could see level codes used as numbers.
        has_categories = any(isinstance(kind, Category) for kind in self.kinds)
        assert not has_categories or isinstance(self.basis, Formula | WithCategories)

    @cached_property
    def names(self) -> list[str]:
        return self.basis.names(self.columns)

    @property
    def row_basis(self) -> Basis:
        """The basis that makes Φ from `rows`, in blocks of any size."""
        return self.basis.row_basis

    @property
    def notes(self) -> list[str]:
        """What the numbers stand for, in each column that is a category or a date."""
        pairs = zip(self.columns, self.kinds, strict=False)
        return [kind.describe(name) for name, kind in pairs if kind]

    @property
    def axis(self) -> str | None:
        """The label of the one input along which a curve can be drawn, if there is just one."""
        lone = len(self.columns) == 1 and not any(isinstance(kind, Category) for kind in self.kinds)
        return self.label(0) if lone else None

    def label(self, column: int) -> str:
        """An input's name, with the unit of a date."""
        name, kind = self.columns[column], self.kinds[column] if self.kinds else None
        return f"{name} ({kind.scale})" if isinstance(kind, Dates) else name

    def rows(self, x: Any) -> Array:
        """New inputs, or Φ itself for a basis that makes it all at once."""
        return self.compute_rows(self.inputs(x))

    def compute_rows(self, inputs: Array) -> Array:
        """The same, for inputs that are encoded already."""
        return inputs if self.row_basis is self.basis else self.basis.matrix(inputs)

    def inputs(self, x: Any) -> Array:
        """New inputs shaped (M, P). Labelled columns are matched by name."""
        if self.kinds or isinstance(self.basis, Formula):
            return encoded_like(x, self.columns, self.kinds, self.labelled)
        array, labels = as_columns(x, "x_new"), labels_of(x)
        width = len(self.columns)
        if width > 1 and np.ndim(x) == 1 and len(array) == width:
            array, labels = array.T, labels_of_row(x)
        if array.shape[1] != width:
            raise InputError(f"x_new has {array.shape[1]} columns, but the model has {width}.")
        return array[:, self.order(labels)] if self.differ_from(labels) else array

    def as_given(self, inputs: Array) -> Labelled:
        """Inputs that are encoded already, marked so that they are not encoded again."""
        names = list(self.columns) if self.labelled else [""] * len(self.columns)
        return Labelled(inputs, names, self.kinds)

    def on_inputs[T](self, predict: Callable[[Any], T]) -> Callable[[Array], T]:
        """`predict`, for inputs that are encoded already."""
        return lambda inputs: predict(self.as_given(inputs))

    def differ_from(self, labels: tuple[str, ...] | None) -> bool:
        """Whether columns with these names must be matched to ours. A lone column never must."""
        return bool(self.labelled and labels and len(labels) > 1 and labels != self.columns)

    def order(self, labels: tuple[str, ...] | None) -> list[int]:
        """Where each of our columns stands among `labels`."""
        names = labels or ()
        if sorted(names) != sorted(self.columns) or len(set(names)) < len(names):
            raise InputError(f"x has the columns {labels}, but the model has {self.columns}.")
        return [names.index(name) for name in self.columns]
