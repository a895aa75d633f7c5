"""A whole table as numbers: a pandas or Polars frame or series, a dict of columns, or an array."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayescheck.errors import InputError
from bayescheck.inputs import Array, labels_of, labels_of_row
from bayescheck.tables.columns import Cells, Kind, encode, encode_as
from bayescheck.tables.words import normalize_unicode

_NUMBERS = ("float", "double", "int", "uint", "bool", "decimal")


@dataclass(frozen=True, eq=False)
class Labelled:
    """Columns of numbers with their names and kinds. The closed forms take it in place of x."""

    values: Array
    columns: list[str]
    kinds: tuple[Kind, ...] = ()

    def __array__(self, dtype: Any = None, copy: Any = None) -> Array:
        return self.values


def needs_encoding(x: Any) -> bool:
    """False for numbers, and for what is best refused as not being numbers."""
    if isinstance(x, Labelled | Mapping):
        return isinstance(x, Mapping)
    if hasattr(x, "dtype") and not hasattr(x, "columns") and not isinstance(x, np.ndarray):
        return not str(x.dtype).lower().startswith(_NUMBERS)
    if hasattr(x, "columns") and hasattr(x, "dtypes"):
        return not all(str(kind).lower().startswith(_NUMBERS) for kind in x.dtypes)
    try:
        array = np.asarray(x)
    except ValueError:
        return False
    return array.dtype.kind in "OUTM" and array.ndim in (1, 2)


def encoded(x: Any, as_categories: Container[str] = ()) -> Labelled:
    """Columns without names stay so."""
    names, columns = split_columns(x)
    if not columns:
        raise InputError("x has no columns.")
    values, kinds = zip(
        *(
            encode(column, name or f"x{j + 1}", name in as_categories)
            for j, (name, column) in enumerate(zip(names, columns, strict=True))
        ),
        strict=True,
    )
    return Labelled(_side_by_side(values), names, kinds)


def encoded_like(x: Any, names: Sequence[str], kinds: Sequence[Kind], by_name: bool) -> Array:
    """New rows of the columns `names`. A table with names may hold other columns too."""
    if isinstance(x, Labelled) and x.kinds == tuple(kinds) and x.values.shape[1] == len(kinds):
        return x.values
    if len(names) > 1 and not isinstance(x, Mapping) and np.ndim(x) == 1:  # One row.
        labels = labels_of_row(x)
        x = dict(zip(labels, x, strict=True)) if labels else [list(x)]
    given = column_names(x)
    if not names:  # A formula with no inputs.
        return np.empty((len(encoded(picked(x, given[:1])).values), 0))
    if by_name and given and (len(names) > 1 or len(given) > 1):
        x = picked(x, names)
    columns = split_columns(x)[1]
    if len(columns) != len(names):
        raise InputError(f"x_new has {len(columns)} columns, but the model has {len(names)}.")
    return _side_by_side(list(map(encode_as, kinds, columns, names, strict=True)))


def column_names(table: Any) -> list[str]:
    """The names that are text."""
    names = table if isinstance(table, Mapping) else getattr(table, "columns", [])
    return [name for name in names if isinstance(name, str)]


def picked(table: Any, names: Sequence[str]) -> dict[str, Any]:
    """Return the columns with these names, whichever Unicode normal form either side uses."""
    known = column_names(table)
    normalized = list(map(normalize_unicode, known))
    columns = {}
    for name in names:
        if (count := normalized.count(key := normalize_unicode(name))) != 1:
            how_many = "several columns" if count else "no column"
            raise InputError(f"The table has {how_many} called {name!r}. Its columns are {known}.")
        index = normalized.index(key)
        columns[name] = (
            table.values[:, index] if isinstance(table, Labelled) else table[known[index]]
        )
    return columns


def split_columns(x: Any) -> tuple[list[str], list[Any]]:
    """Return the column names, which are empty if x has none, and the columns."""
    if isinstance(x, Mapping):
        return list(map(str, x)), list(map(_as_column, x.values()))
    if hasattr(x, "dtypes") and hasattr(x, "columns"):
        columns = [each for _, each in x.items()] if hasattr(x, "iloc") else x.get_columns()
    elif np.ndim(x) == 2:
        rows = np.asanyarray(x, dtype=object if isinstance(x, list | tuple) else None)
        columns = list(rows.T)
    else:
        columns = [_as_column(x)]
    return list(labels_of(x) or [""] * len(columns)), columns


def _as_column(values: Any) -> Any:
    if isinstance(values, Cells) or (hasattr(values, "dtype") and np.ndim(values) == 1):
        return values
    column = np.atleast_1d(values)
    if column.ndim > 1:
        raise InputError(f"A column must be flat, not shaped {column.shape}.")
    return column


def _side_by_side(columns: Sequence[Array]) -> Array:
    if len(lengths := sorted({len(column) for column in columns})) > 1:
        raise InputError(f"The columns have different lengths: {lengths}.")
    return np.array(columns).T
