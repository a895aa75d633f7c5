"""One column as numbers, with what they stand for."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from numbers import Number
from typing import Any

import numpy as np

from bayescheck.errors import InputError
from bayescheck.inputs import (
    DURATION_TYPES,
    MISSING_ROWS_HINT,
    Array,
    Indices,
    Mask,
    finite,
    make_duration_error,
)
from bayescheck.tables import words
from bayescheck.tables.dates import Dates, read_dates

_TRUTHS = {"true": True, "false": False}
_SAMPLE = 1000
_FEW_LEVELS = 10


@dataclass(frozen=True)
class Category:
    """Each row is the position of its level. `numeric` levels may also be computed with."""

    levels: tuple[Any, ...]
    numeric: bool = False

    def describe(self, name: str) -> str:
        return f"{name} is a category with the levels {self.listed}."

    @property
    def listed(self) -> str:
        more = len(self.levels) - _FEW_LEVELS
        shown = ", ".join(str(level)[:40] for level in self.levels[:_FEW_LEVELS])
        return f"{shown} and {more:,} more" if more > 0 else shown


type Kind = Category | Dates | None  # None is a plain quantity.


@dataclass(frozen=True, eq=False)
class Cells:
    """A column of anything, as its `distinct` values and each row's position among them."""

    distinct: Sequence[Any]
    codes: Indices

    @staticmethod
    def of(column: Any) -> Cells:
        if isinstance(column, Cells):
            return column
        if hasattr(column, "factorize"):  # pandas does the same ten times as fast.
            codes, distinct = column.factorize(use_na_sentinel=False)
            return Cells(distinct.tolist(), codes)
        values = column.to_list() if hasattr(column, "to_list") else np.asarray(column).tolist()
        places = {value: j for j, value in enumerate(dict.fromkeys(values))}
        return Cells(list(places), np.fromiter(map(places.__getitem__, values), np.intp))

    def cleaned(self, name: str) -> list[Any]:
        """The distinct values without stray spaces, and with True and False however spelled."""
        values = []
        for j, value in enumerate(self.distinct):
            if _is_null(value):
                raise _missing(name, self.codes == j)
            if isinstance(value, str):
                value = words.normalize_text(value)
                value = _TRUTHS.get(value.lower(), value)
            values.append(int(value) if isinstance(value, float) and value % 1 == 0 else value)
        return values


def encode(column: Any, name: str, as_category: bool = False) -> tuple[Array, Kind]:
    """Work out what a column holds."""
    declared = _type_of(column).startswith(("categor", "enum"))
    if declared or as_category or _type_of(column).startswith("bool"):
        return _category(column, name, declared)
    _validate_not_duration(column, name)
    if _holds_moments(column):
        return _dates(_moments(column, name))
    if not _type_of(column).startswith(("object", "str", "cells")):
        return finite(column, f"The column {name!r}", MISSING_ROWS_HINT), None
    cells = Cells.of(column)
    values = cells.cleaned(name)
    sample = _sample_cells(values, cells.codes)
    if words.mostly_numbers(sample):
        return _numbers(values, name)[cells.codes], None
    if any(isinstance(value, timedelta) or words.is_duration(str(value)) for value in values):
        raise make_duration_error(name)
    if _is_mostly_dates(sample):
        return _dates(_moments(cells, name))
    _refuse_doubtful_levels(values, len(cells.codes), name)
    return _category(cells, name, declared)


def encode_as(kind: Kind, column: Any, name: str) -> Array:
    """New rows, encoded as the earlier ones were. For dates, numbers in their unit serve too."""
    if isinstance(kind, Category):
        cells = Cells.of(column)
        places = {str(level): j for j, level in enumerate(kind.levels)}
        values = [str(value) for value in cells.cleaned(name)]
        if unseen := [value for value in values if value not in places]:
            raise InputError(
                f"The column {name!r} has the level {unseen[0][:40]!r}, which the model has not "
                f"seen. It knows {kind.listed}."
            )
        return np.array([places[value] for value in values], float)[cells.codes]
    if _type_of(column).startswith(("float", "int", "uint", "bool")):
        numbers = finite(column, f"The column {name!r}")
        if kind:
            kind.validate_not_serial(numbers, name)
        return numbers
    _validate_not_duration(column, name)
    if kind:
        return kind.numbers(_moments(column, name))
    cells = Cells.of(column)
    return _numbers(cells.cleaned(name), name)[cells.codes]


def find_missing_cells(column: Any) -> Mask:
    """Return a mask of the cells that are null, NaN, NaT, masked or blank.

    In text that is otherwise numbers or dates, markers such as "NA" count too. In a category they
    are levels.
    """
    if np.ma.isMaskedArray(column):
        return np.ma.getmaskarray(column) | find_missing_cells(column.data)
    if _type_of(column).startswith(("float", "int", "uint")):
        return np.isnan(np.asarray(column, dtype=float))
    cells = Cells.of(column)
    is_missing = np.array([_is_null(value) for value in cells.distinct], dtype=bool)
    if _type_of(column).startswith(("object", "str")):
        texts = [str(value).strip() for value in cells.distinct]
        is_marker = is_missing | np.array([words.is_missing(text) for text in texts], dtype=bool)
        sample = _sample_cells(texts, cells.codes[~is_marker[cells.codes]])
        if words.mostly_numbers(sample) or _is_mostly_dates(sample):
            is_missing = is_marker
    return is_missing[cells.codes]


def _is_null(value: Any) -> bool:
    return value is None or str(value).strip() in ("", "nan", "NaT", "<NA>")


def _sample_cells(values: Sequence[Any], codes: Indices) -> list[str]:
    """Return evenly spaced cells as text: a sorted column can start with all its atypical ones."""
    return [str(values[code]) for code in codes[:: len(codes) // _SAMPLE + 1]]


def _is_mostly_dates(sample: Sequence[str]) -> bool:
    return 2 * sum(map(words.like_a_date, sample)) >= len(sample)


def _type_of(column: Any) -> str:
    if isinstance(column, np.ndarray):
        return "str" if column.dtype.kind in "UT" else str(column.dtype)
    return "cells" if isinstance(column, Cells) else str(column.dtype).lower()


def _category(column: Any, name: str, declared: bool) -> tuple[Array, Category]:
    """The levels that occur: in the order of the column's type if it has one, or else sorted."""
    cells = Cells.of(column)
    values = set(cells.cleaned(name))
    numeric = all(isinstance(value, Number) for value in values)
    levels = sorted(values, key=None if numeric else str)
    if declared and not _type_of(column).startswith("categorical"):  # That of Polars has no order.
        order = Cells(list(column.dtype.categories), cells.codes).cleaned(name)
        levels.sort(key={level: j for j, level in enumerate(order)}.__getitem__)
    kind = Category(tuple(levels), numeric and not declared)
    return encode_as(kind, cells, name), kind


def _refuse_doubtful_levels(values: list[Any], rows: int, name: str) -> None:
    levels, seen = list(dict.fromkeys(map(str, values))), dict[str, str]()
    anyway = f"If that is meant, write C({name}) in a formula."
    if len(levels) > max(_FEW_LEVELS, 0.6 * rows):
        raise InputError(
            f"The column {name!r} holds {len(levels):,} different texts in {rows:,} rows, such as "
            f"{levels[0][:40]!r}, so it is neither numbers nor a category. {anyway}"
        )
    for level in levels:
        if (other := seen.setdefault(words.fold_level(level), level)) != level:
            raise InputError(
                f"The column {name!r} has both {other[:40]!r} and {level[:40]!r}, which differ "
                "only in letter case, character width, final punctuation or invisible characters. "
                f"{anyway}"
            )


def _numbers(values: list[Any], name: str) -> Array:
    numbers = []
    for value in values:
        try:
            numbers.append(float(value))
        except TypeError, ValueError:
            raise InputError(
                f"The column {name!r} should hold real numbers, but has {str(value)[:40]!r}. "
                f"Correct it or, for a category, write C({name}) in a formula."
            ) from None
    return finite(numbers, f"The column {name!r}")


def _validate_not_duration(column: Any, name: str) -> None:
    if _type_of(column).startswith(DURATION_TYPES):
        raise make_duration_error(name)


def _holds_moments(column: Any) -> bool:
    return _type_of(column).startswith(("date", "timestamp", "period"))


def _moments(column: Any, name: str) -> Any:
    """Times with a zone come out in UTC."""
    if not _holds_moments(column):
        cells = Cells.of(column)
        return read_dates(list(map(str, cells.cleaned(name))), name)[cells.codes]
    if _type_of(column).startswith("period"):
        column = column.array.to_timestamp()
    moments = np.asarray(column, dtype="datetime64[us]")
    if np.isnat(moments).any():
        raise _missing(name, np.isnat(moments))
    return moments


def _dates(moments: Any) -> tuple[Array, Dates]:
    kind = Dates.suiting(moments)
    return kind.numbers(moments), kind


def _missing(name: str, where: Any) -> InputError:
    return InputError(
        f"The column {name!r} has a missing value at index {np.argmax(where)}.{MISSING_ROWS_HINT}"
    )
