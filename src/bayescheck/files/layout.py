"""The rules that give a table's cells their meaning: the header, the columns, the decimal mark."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from bayescheck.errors import InputError
from bayescheck.files.cells import Row
from bayescheck.tables.words import normalize_text

# Anything that stands where a number would, readable or not: 1,234.5, 12%, a date, NA.
_VALUE = re.compile(
    r"[^\w=@#]*\d[\d\W]*(e\W?\d+)?|\W*(n/?a|nan|null|none|inf|infinity)|[-–?.]+|#[A-Z/0_]+[!?]",
    re.I,
)
_SEPARATOR_LINE = re.compile(r"sep=.?")  # Excel's directive, which is not a header.
_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")
_NUMBER = re.compile(r"[-+−]?\d*[.,]\d*(e[-+]?\d+)?", re.I)


@dataclass(frozen=True)
class Layout:
    """`header` is the header's row number, or 0. The data follow row number `skipped`.

    `first_column` is the index of the column at position 1. Any before it holds row names.
    """

    header: int
    skipped: int
    names: list[str]
    filled: list[int]
    first_column: int = 0

    def label(self, column: int) -> str:
        return self.names[column] or f"column {column + 1}"

    def listing(self) -> str:
        columns = ", ".join(
            f"{j + 1 - self.first_column} {self.names[j]!r}".removesuffix(" ''")
            for j in self.filled
        )
        source = f"from row {self.header}" if self.header else "with no header"
        hint = " If the names are in another row, give --header." if self.header > 1 else ""
        return f"The columns, {source}, are: {columns}.{hint}"

    def has(self, wanted: str) -> bool:
        return _folded(wanted) in map(_folded, self.names)

    def find(self, wanted: str) -> int:
        """A column by its exact name, by its name whatever the case and spaces, or by position."""
        for form in (str, _folded):
            matches = [
                j for j, name in enumerate(self.names) if name and form(name) == form(wanted)
            ]
            if len(matches) > 1:
                raise InputError(
                    f"several columns are called {wanted!r}: give a position. {self.listing()}"
                )
            if matches:
                return matches[0]
        if wanted.isdecimal() and 1 <= int(wanted) <= len(self.names) - self.first_column:
            return int(wanted) - 1 + self.first_column
        raise InputError(f"there is no column {wanted!r}. {self.listing()}")


def lay_out(
    top: Sequence[Row],
    header: int | None,
    needed: int,
    expected: Sequence[str] = (),
    has_row_names: bool = False,
) -> Layout:
    """Find the header among the `top` rows, unless it is given (0 for none).

    Rows of categories may have no value at all. Then the header is the row with an `expected` name.
    """
    if has_row_names and header is None:
        header = next(number for number, row in enumerate(top, 1) if row)
    sought = set(map(_folded, expected))
    named = (i for i, row in enumerate(top, 1) if sought & set(map(_folded, row)))
    skipped = header or _last_row_of_words(top, needed, next(named, 0) if expected else 0)
    if header is None:
        is_directive = skipped == 1 and _SEPARATOR_LINE.fullmatch("".join(top[0]))
        header = 0 if is_directive else skipped
    body = [row for row in top[skipped:] if used_width(row)]
    if not body:
        raise InputError(f"it has no data below row {header}.")

    if header:
        names = list(map(normalize_text, top[header - 1]))
        if names and names[0].startswith("#") and len(names) > 1:  # As numpy.savetxt writes it.
            names[0] = names[0][1:].strip()
            names = names[1:] if not names[0] and len(names) > len(body[0]) else names
    else:
        names = [""] * Counter(map(len, body)).most_common(1)[0][0]
    filled = [
        j
        for j, name in enumerate(names)
        if name or any("".join(row[j : j + 1]).strip() for row in body)
    ]
    first_column = int(has_row_names)
    return Layout(header, skipped, names, [j for j in filled if j >= first_column], first_column)


def _last_row_of_words(top: Sequence[Row], needed: int, named: int) -> int:
    """The number of the last row with no value in it above the first row with `needed` values."""
    values = [sum(map(is_value, row)) for row in top]
    if not any(values):
        if not named:
            raise InputError("it has no rows of numbers.")
        return named
    start = next(i for i, count in enumerate(values) if count >= min(needed, max(values)))
    # A row of levels whose numbers are missing is data, and its levels come again below.
    below = {
        pair for row, count in zip(top, values, strict=True) if count for pair in enumerate(row)
    }
    words = [
        i + 1
        for i, row in enumerate(top[:start])
        if not values[i]
        and any(cell.strip() and (j, cell) not in below for j, cell in enumerate(row))
    ]
    return named if named in words else max(words, default=0)


def decimal_mark(cells: Sequence[str], separator: str | None) -> str:
    """The mark that the numbers in `cells` use.

    A comma is expected between semicolons, and a point elsewhere. The other mark is believed only
    if some number shows that it does not group thousands.
    """
    expected, other = (",", ".") if separator == ";" else (".", ",")
    numbers = [cell for cell in map(str.strip, cells) if _NUMBER.fullmatch(cell) and len(cell) > 1]
    if not numbers or any(expected in cell for cell in numbers):
        return expected
    if all(map(_THOUSANDS.fullmatch, numbers)):
        raise InputError(
            f"in {numbers[0]!r}, {other!r} may be a decimal mark or may group thousands. "
            f"Give --decimal '{other}', or save the numbers without grouping."
        )
    return other


def is_value(cell: str) -> bool:
    return len(cell) < 1000 and bool(_VALUE.fullmatch(cell.strip()))


def used_width(row: Row) -> int:
    """The number of cells up to the last that is not blank."""
    width = len(row)
    while width and not row[width - 1].strip():
        width -= 1
    return width


def _folded(name: str) -> str:
    return "".join(unicodedata.normalize("NFKC", name).casefold().split())
