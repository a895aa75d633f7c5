"""Read columns from a user's table, or say exactly what stands in the way."""

from array import array
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, field
from itertools import batched, chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from bayescheck.analytic import formula
from bayescheck.errors import InputError
from bayescheck.files.cells import SEPARATORS, Cells, Row, split
from bayescheck.files.layout import Layout, decimal_mark, lay_out
from bayescheck.files.parser import Parser, Texts, check_width
from bayescheck.files.totals import validate_no_summary_row
from bayescheck.inputs import Array
from bayescheck.tables import columns as any_columns
from bayescheck.tables.columns import Category, Kind
from bayescheck.tables.encoding import Labelled
from bayescheck.tables.words import is_missing, like_a_number, mostly_numbers

# The header and the decimal mark are judged from this many rows.
_TOP_ROWS = 1000
_CHUNK_ROWS = 500


@dataclass(frozen=True)
class Options:
    """Overrides of the reading rules. `header` is a row number, or 0 for none.

    `suggests_options` is False for a file to which --header, --sheet and the like do not apply.
    """

    header: int | None = None
    decimal: str | None = None
    separator: str | None = None
    sheet: str | None = None
    drop_missing: bool = False
    encoding: str | None = None
    suggests_options: bool = True


@dataclass(frozen=True, eq=False)
class Table:
    """The columns that were asked for, and an account of how the file was read.

    A column of categories or dates has `texts`, and its values are places among them.
    """

    values: Array
    names: list[str]
    dropped: int
    account: str
    texts: dict[int, list[str]] = field(default_factory=dict)

    def part(self, columns: slice) -> Any:
        """Some columns, as the closed forms take them."""
        chosen = range(len(self.names))[columns]
        if self.texts.keys().isdisjoint(chosen):
            return Labelled(self.values[:, columns], self.names[columns])
        if len(set(self.names[columns])) < len(chosen):
            raise InputError(f"Two of the columns {self.names[columns]} have the same name.")
        return {self.names[j]: self._column(j) for j in chosen}

    def cells(self, row: int) -> list[str | float]:
        values = enumerate(self.values[row].tolist())
        return [self.texts[j][int(value)] if j in self.texts else value for j, value in values]

    def _column(self, j: int) -> Any:
        values = self.values[:, j]
        return any_columns.Cells(self.texts[j], values.astype(int)) if j in self.texts else values


@dataclass(frozen=True)
class _Wanted:
    """The `columns` to read, and their names.

    Attributes
    ----------
    inputs
        Those that are read as text if they mostly hold something else than numbers.
    categories
        Those that are read as text unless they hold only numbers.
    texts
        Those that are read as text in any case.
    """

    columns: list[int]
    names: list[str]
    inputs: Container[int] = ()
    categories: Container[int] = ()
    texts: Container[int] = ()


def read_data(
    path: Path,
    x: Sequence[str],
    y: str | None,
    options: Options,
    progress: Callable[[str], None],
    noise: str | None = None,
) -> Table:
    """The x columns, then y, then the `noise` if there is one.

    If there are just two other columns, neither need be named.
    """

    def choose(layout: Layout) -> _Wanted:
        inputs = [layout.find(name) for entry in x for name in _names(entry, layout)]
        target, last = ([layout.find(name)] if name else [] for name in (y, noise))
        spare = [j for j in layout.filled if j not in inputs + target + last]
        if not (inputs and target) and len(spare) != (not inputs) + (not target):
            if len(layout.filled) == 1:
                raise InputError(f"only one column was found; try --separator. {layout.listing()}")
            raise InputError(f"say which columns to use with --x and --y. {layout.listing()}")
        inputs = inputs or spare[:1]
        chosen = inputs + (target or spare[-1:]) + last
        return _Wanted(chosen, list(map(layout.label, chosen)), inputs)

    return _read(path, choose, 2, options, progress)


def read_for_formula(
    path: Path, text: str, options: Options, progress: Callable[[str], None], noise: str | None
) -> Table:
    """The columns that a formula names, then the `noise` if there is one."""

    def choose(layout: Layout) -> _Wanted:
        last = [layout.find(noise)] if noise else []
        offered = [name for j, name in enumerate(layout.names) if name and j not in last]
        parsed = formula.parse(text, offered)
        names = parsed.inputs + parsed.outputs
        return _Wanted(
            [*map(layout.find, names), *last],
            [*names, *map(layout.label, last)],
            list(map(layout.find, parsed.inputs)),
            [layout.find(name) for name in parsed.inputs if name in parsed.categories],
        )

    return _read(path, choose, 2, options, progress)


def read_inputs(
    path: Path,
    names: Sequence[str],
    options: Options,
    kinds: Sequence[Kind] = (),
    noise: str | None = None,
) -> Table:
    """New values of x: the columns with these names or, if it has no others, in this order.

    After them comes the `noise`, if the file has that column.
    """

    def choose(layout: Layout) -> _Wanted:
        last = [layout.find(noise)] if noise and layout.has(noise) else []
        others = [j for j in layout.filled if j not in last]
        try:
            chosen = [layout.find(name) for name in names]
        except InputError:
            # With several columns, names that differ could mean another order.
            if len(others) != len(names) or (len(names) > 1 and layout.header):
                raise
            chosen = others
        found = dict(zip(chosen, kinds, strict=False))
        texts = [j for j, kind in found.items() if isinstance(kind, Category) and not kind.numeric]
        inputs = [j for j, kind in found.items() if kind]
        return _Wanted(chosen + last, [*names, *map(layout.label, last)], inputs, (), texts)

    if not names:
        raise InputError("The formula has no inputs, so there is nothing to --predict at.")
    return _read(path, choose, min(2, len(names)), options, lambda message: None, names)


def _names(entry: str, layout: Layout) -> list[str]:
    return [entry] if entry in layout.names else entry.split(",")


def _read(
    path: Path,
    choose: Callable[[Layout], _Wanted],
    needed: int,
    options: Options,
    progress: Callable[[str], None],
    expected: Sequence[str] = (),
) -> Table:
    sheet_hint = ""
    try:
        cells = split(path, options.separator, options.sheet, options.decimal, options.encoding)
        if cells.other_sheets and not options.sheet:
            remedy = (
                "choose one with --sheet" if options.suggests_options else "move one to the front"
            )
            sheet_hint = (
                f" That is the first sheet, {cells.sheet!r}. The workbook also has "
                f"{', '.join(map(repr, cells.other_sheets))}: {remedy}."
            )
        top = list(islice(cells.rows, _TOP_ROWS + (options.header or 0)))
        layout = lay_out(top, options.header, needed, expected, cells.has_row_names)
        body = top[layout.skipped :]
        # Before the columns are chosen: a short header would make any choice wrong.
        for number, row in enumerate(body, layout.skipped + 1):
            check_width(row, number, layout)
        wanted = choose(layout)
        columns = wanted.columns
        if len(set(columns)) < len(columns):
            raise InputError(f"a column is given twice. {layout.listing()}")
        texts = {j: Texts() for j in columns if _holds_text(body, j, wanted, layout)}
        sample = [cell for j in columns if j not in texts for cell in _column(body, j)]
        mark = options.decimal or ("." if cells.sheet else decimal_mark(sample, cells.separator))
        is_spaced = cells.separator == " "
        parser = Parser(
            layout, columns, texts, mark, is_spaced, options.drop_missing, options.suggests_options
        )

        # An array grows in place, where joining chunks would hold the data twice.
        store, number = array("d"), layout.skipped + 1
        for count, chunk in enumerate(
            batched(chain(body, cells.rows), _CHUNK_ROWS, strict=False), start=1
        ):
            store.frombytes(parser.parse(chunk, number).T.astype(float, copy=False).tobytes())
            number += len(chunk)
            if count % 200 == 0:
                progress(f"Reading: {count * _CHUNK_ROWS:,} rows")
        values = np.frombuffer(store).reshape(-1, len(columns))
        if not len(values):
            raise InputError("no row has a number in each of the columns used.")
        validate_no_summary_row(parser, values, body)
    except InputError as error:
        raise InputError(f"Cannot read {path}: {error}{sheet_hint}") from None
    kept = {}
    for j, found in texts.items():  # A text may have stood only in rows that were dropped.
        place, seen = columns.index(j), list(found)
        used, values[:, place] = np.unique(values[:, place], return_inverse=True)
        kept[place] = [seen[int(code)] for code in used]
    return Table(values, wanted.names, parser.dropped, _account(path, cells, parser), kept)


def _column(body: Sequence[Row], j: int) -> list[str]:
    return [cell.strip() for row in body for cell in row[j : j + 1]]


def _holds_text(body: Sequence[Row], j: int, wanted: _Wanted, layout: Layout) -> bool:
    cells = [cell for cell in _column(body, j) if not is_missing(cell)]
    if j in wanted.texts or j in wanted.categories:
        return j in wanted.texts or not all(map(like_a_number, cells))
    if mostly_numbers(cells):
        return False
    if j not in wanted.inputs and len(cells) > 1:  # It has no missing values to drop.
        word = next(cell for cell in cells if not like_a_number(cell))
        raise InputError(
            f"the column {layout.label(j)!r} must be a quantity, but holds words, such as "
            f"{word[:40]!r}."
        )
    return j in wanted.inputs


def _account(path: Path, cells: Cells, parser: Parser) -> str:
    header = parser.layout.header
    kinds = {character: name for name, character in SEPARATORS.items()}
    facts = [
        f"sheet {cells.sheet!r}" if cells.sheet else f"{kinds[cells.separator or ',']}-separated",
        f"header in row {header}" if header else "no header",
    ]
    if parser.mark == ",":
        facts.append("decimal comma")
    dropped = f" Rows dropped for a missing or non-numeric value: {parser.dropped:,}."
    return f"{path} ({', '.join(facts)}).{dropped if parser.drop_missing else ''}"
