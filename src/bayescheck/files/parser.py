"""From rows of text cells to numbers, or to the cause why a cell is none."""

import math
import re
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from operator import itemgetter

import numpy as np

from bayescheck.errors import InputError
from bayescheck.files.cells import Row
from bayescheck.files.layout import Layout, used_width
from bayescheck.inputs import Array
from bayescheck.tables.words import is_missing

_FORMATTED = re.compile(r"[-+−]?[.,]?\d[\d.,'\s]*")
# A total may be followed by a mean and a standard deviation.
_TAIL_ROWS = 3


class Texts(dict[str, int]):
    """The different cells of a column of categories or dates, each with its number."""

    def __missing__(self, cell: str) -> int:
        if is_missing(cell.strip()):
            raise InputError
        self[cell] = len(self)
        return self[cell]


def check_width(row: Row, number: int, layout: Layout) -> None:
    width = len(layout.names)
    if used_width(row) > width:
        others = f"the header in row {layout.header} has" if layout.header else "most rows have"
        raise InputError(
            f"row {number} has {used_width(row)} fields, but {others} {width}, so the columns "
            "cannot be matched. Name every column (one of row names too), quote cells that hold "
            "the separator, or give --header (a row number, or none)."
        )


@dataclass
class Parser:
    """Those `columns` that have `texts` are read as the number of each cell's text.

    `tail` holds the last rows that were kept, each with its row number. `dropped_sums` holds each
    numeric column's sum over the rows that were dropped.
    """

    layout: Layout
    columns: list[int]
    texts: dict[int, Texts]
    mark: str
    spaced: bool
    drop_missing: bool
    suggests_options: bool
    dropped: int = 0
    tail: deque[tuple[int, Row]] = field(default_factory=lambda: deque(maxlen=_TAIL_ROWS))
    dropped_sums: dict[int, float] = field(default_factory=dict)

    def parse(self, rows: Sequence[Row], first: int) -> Array:
        """Values shaped (columns, rows). A chunk with anything odd in it goes row by row."""
        if not self.spaced or all(row[-1:] != [""] for row in rows):
            try:
                if set(map(len, rows)) == {len(self.layout.names)}:
                    values = np.array(
                        [self._values(list(map(itemgetter(j), rows)), j) for j in self.columns],
                        float,
                    )
                    last_rows = rows[-_TAIL_ROWS:]
                    self.tail.extend(enumerate(last_rows, first + len(rows) - len(last_rows)))
                    return values
            except ValueError:
                pass
        parsed = (self._row(row, number) for number, row in enumerate(rows, first))
        return np.reshape([values for values in parsed if values], (-1, len(self.columns))).T

    def _values(self, cells: list[str], column: int) -> list[float]:
        if column in self.texts:
            return list(map(self.texts[column].__getitem__, cells))
        text = "\0".join(cells)
        # float() would read 2020_01 as a number, and 1.234 as one whatever the decimal mark.
        if "_" in text or (self.mark == "," and "." in text):
            raise InputError
        plain = text.replace(self.mark, ".").replace("−", "-").split("\0")
        numbers = list(map(float, plain))
        if len(numbers) != len(cells) or not math.isfinite(sum(numbers)):
            raise InputError
        return numbers

    def _row(self, row: Row, number: int) -> list[float]:
        """The row's values, or none if it is empty or dropped."""
        if not (width := used_width(row)):
            return []
        check_width(row, number, self.layout)
        if self.spaced and width < (
            expected := used_width(self.layout.names) or len(self.layout.filled)
        ):
            return self._missing(
                f"row {number} has {width} fields where {expected} are expected, and spaces do not "
                "show which is missing (a name with a space in it needs quotes)"
            )
        values = []
        for j in self.columns:
            cell = row[j].strip() if j < len(row) else ""
            try:
                values += self._values([cell], j)
            except ValueError:
                place = f"row {number}, column {self.layout.names[j] or j + 1!r}"
                if _FORMATTED.fullmatch(cell):
                    # A number in another format is not missing, and is never dropped.
                    raise InputError(
                        f"{place} holds {cell!r}, but the decimal mark is {self.mark!r}. Give "
                        "--decimal, and save numbers without grouping their thousands."
                    ) from None
                lack = "the mark of a missing value" if j in self.texts else "not a finite number"
                what = f"holds {cell[:40]!r}, which is {lack}" if cell else "is empty"
                self._add_to_dropped_sums(row)
                return self._missing(f"{place} {what}")
        self.tail.append((number, row))
        return values

    def _add_to_dropped_sums(self, row: Row) -> None:
        for j in self.columns:
            if j not in self.texts:
                with suppress(ValueError, IndexError):
                    value = self._values([row[j]], j)[0]
                    self.dropped_sums[j] = self.dropped_sums.get(j, 0.0) + value

    def _missing(self, cause: str) -> list[float]:
        if not self.drop_missing:
            options = (
                ", give --drop-missing to leave such rows out, or give --header if the names are "
                "in another row"
            )
            raise InputError(f"{cause}. Correct it{options if self.suggests_options else ''}.")
        self.dropped += 1
        return []
