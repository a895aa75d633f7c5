"""Split a file into rows of text cells."""

import csv
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from bayescheck.errors import InputError
from bayescheck.files.r_table import is_r_table

type Row = list[str]

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "space": " ", "bar": "|"}
_SAMPLE = 65_536
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
_LONGEST_CELL = 2**31 - 1


@dataclass(frozen=True)
class Cells:
    """A text file has a `separator`; a workbook has a `sheet`, and may have `other_sheets`.

    With `has_row_names`, the first cell of each row is R's row name and not a column.
    """

    rows: Iterator[Row]
    separator: str | None = None
    sheet: str | None = None
    other_sheets: tuple[str, ...] = ()
    has_row_names: bool = False


def split(
    path: Path, separator: str | None, sheet: str | None, decimal: str | None, encoding: str | None
) -> Cells:
    if not path.is_file():
        raise InputError("there is no such file.")
    if path.suffix.lower() in (".xlsx", ".xlsm", ".xls", ".ods"):
        return _workbook(path, sheet, decimal or ".")
    return _text(path, separator, encoding or _encoding(path))


def _workbook(path: Path, sheet: str | None, decimal: str) -> Cells:
    from python_calamine import (
        CalamineError,
        CalamineWorkbook,
        CellError,
        SheetTypeEnum,
        SheetVisibleEnum,
    )

    def as_text(cell: object) -> str:
        if isinstance(cell, float):
            return repr(cell).removesuffix(".0").replace(".", decimal)
        return cell.value if isinstance(cell, CellError) else str(cell)

    try:
        with CalamineWorkbook.from_path(path) as book:
            wanted = SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible
            visible = [s.name for s in book.sheets_metadata if (s.typ, s.visible) == wanted]
            if not (sheet or visible):
                raise InputError(f"it has no visible worksheet. Give --sheet: {book.sheet_names}.")
            sheet = sheet or visible[0]
            if sheet not in book.sheet_names:
                raise InputError(f"there is no sheet {sheet!r}, only {book.sheet_names}.")
            rows = book.get_sheet_by_name(sheet, load_merged_cells=False).to_python(
                skip_empty_area=False, preserve_errors=True
            )
    except CalamineError as error:
        raise InputError(f"it is not a readable workbook ({error}).") from None
    other_sheets = tuple(name for name in visible if name != sheet)
    return Cells((list(map(as_text, row)) for row in rows), sheet=sheet, other_sheets=other_sheets)


def _encoding(path: Path) -> str:
    import chardet

    with path.open("rb") as file:
        encoding = chardet.detect(file.read(_SAMPLE), include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise InputError(
            "it is not a text file, or is full of control codes. Save it as CSV or .xlsx."
        )
    return "utf-8" if encoding == "ascii" else encoding  # Only the start was looked at.


@contextmanager
def _open_text(path: Path, encoding: str) -> Iterator[TextIO]:
    """Decode strictly: replacement characters would make different levels equal."""
    try:
        with path.open(encoding=encoding, newline="") as file:
            yield file
    except UnicodeDecodeError as error:
        context = error.object[max(0, error.start - 12) : error.end + 12]
        raise InputError(
            f"the bytes {repr(context)[1:]} are not valid {encoding}. Give --encoding, such as "
            "cp1252 for Windows-1252, or save the file as UTF-8."
        ) from None


def _text(path: Path, separator: str | None, encoding: str) -> Cells:
    from clevercsv import Detector

    try:
        "".encode(encoding)
    except LookupError, UnicodeError:
        raise InputError(f"there is no text encoding {encoding!r}.") from None
    with _open_text(path, encoding) as file:
        sample = file.read(_SAMPLE)
    for candidate in separator or SEPARATORS.values():
        if is_r_table(sample, candidate, is_truncated=len(sample) == _SAMPLE):
            return Cells(_read_r_table(path, encoding, candidate), candidate, has_row_names=True)
    if separator is None:
        sample = sample.replace("\0", "")
        sample = re.sub(r"\w{200,}", "word", sample)  # CleverCSV takes seconds over a long one.
        dialect = Detector().detect(sample, delimiters=list(SEPARATORS.values()))
        if dialect is None:
            raise InputError("it is not clear what separates its columns. Give --separator.")
        separator = dialect.delimiter or ","
    return Cells(_rows(path, encoding, separator), separator)


def _read_r_table(path: Path, encoding: str, separator: str) -> Iterator[Row]:
    """Yield the rows, with an empty name in the header above the row names."""
    rows = _rows(path, encoding, separator, has_escaped_quotes=True)
    for row in rows:
        if row:
            yield ["", *row]
            break
        yield row
    yield from rows


def _rows(
    path: Path, encoding: str, separator: str, has_escaped_quotes: bool = False
) -> Iterator[Row]:
    with _open_text(path, encoding) as file:
        csv.field_size_limit(_LONGEST_CELL)
        # R does not escape a backslash itself, so csv's escapechar would delete those.
        lines = (line.replace('\\"', '""') for line in file) if has_escaped_quotes else file
        # Strict, or a quote that is never closed would swallow the rows after it.
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            yield from reader
        except csv.Error as error:
            raise InputError(
                f"a quotation mark at or before line {reader.line_num} is misplaced ({error})."
            ) from None
