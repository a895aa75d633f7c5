"""Read Moodle's grading worksheet or Canvas's gradebook export, and identify its columns."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import chardet

from bayescheck.errors import InputError

_NUMBER = re.compile(r"\d+([.,]\d+)?")
_MOODLE_ID = re.compile(r"(?P<prefix>\D+?)(?P<id>\d+)")  # "Participant 123", in any language.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]

type Rows = dict[int, list[str]]  # The non-blank rows by index, with their cells stripped.


@dataclass(frozen=True)
class Student:
    """One row of a gradebook. `names` holds each name that a submission may use for it."""

    id: str
    label: str
    names: tuple[str, ...]
    row_index: int
    cells: tuple[str, ...]


@dataclass(frozen=True)
class Roster:
    """The students and columns of a gradebook.

    Attributes
    ----------
    maximum_grades
        For the index of each column that can take a grade, its maximum as the file writes it.
    team_columns
        The indices of the columns that may hold the name of each student's team.
    """

    platform: str
    students: list[Student]
    maximum_grades: dict[int, str]
    team_columns: list[int]


@dataclass(frozen=True)
class Gradebook:
    """A roster, the column to fill in, and what is needed to write the file in its own format."""

    roster: Roster
    grade_column: int
    header: list[str]
    rows: list[list[str]]
    encoding: str
    separator: str
    line_ending: str

    @property
    def maximum_grade(self) -> str:
        return self.roster.maximum_grades[self.grade_column]


def read_gradebook(path: Path, column: str | None) -> Gradebook:
    """Read the export at `path`. `column` is the title of the grade column, if it has several."""
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    content = path.read_bytes()
    try:
        encoding = chardet.detect(content, include_encodings=_ENCODINGS)["encoding"]
        if encoding is None:
            raise InputError("it is not a text file. Export the gradebook as CSV.")
        text = content.decode(encoding, "surrogateescape")  # Unknown bytes are written back.
        rows, separator = _split_rows(text)
        header, body = _split_header(rows)
        headings = [heading.casefold() for heading in header]
        if "id" in headings and not {"student", "lastname"}.isdisjoint(headings):
            roster = _read_canvas_roster(headings, body)
        else:
            roster = _read_moodle_roster(header, body)
        for student_id, count in Counter(student.id for student in roster.students).items():
            if count > 1:
                raise InputError(f"the ID {student_id} is in {count} rows.")
        grade_column = _select_grade_column(header, roster.maximum_grades, column)
    except (InputError, UnicodeError) as error:
        raise InputError(f"Cannot fill in {path}: {error}") from None
    line_ending = "\r\n" if "\r\n" in text else "\n"
    return Gradebook(roster, grade_column, header, rows, encoding, separator, line_ending)


def parse_grade(cell: str) -> float | None:
    """Return the number in `cell`, with either decimal mark, or None if it holds other text."""
    return float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else None


def _split_rows(text: str) -> tuple[list[list[str]], str]:
    first_line = re.split(r"[\r\n]", text.lstrip(), maxsplit=1)[0]
    separator = max(",;\t", key=re.sub(r'"[^"]*"', "", first_line).count)
    reader = csv.reader(
        io.StringIO(text, newline=""),
        delimiter=separator,
        # Not always, because Canvas indents "Points Possible".
        skipinitialspace=first_line.count(separator) == first_line.count(f"{separator} "),
        strict=True,  # Otherwise an unclosed quotation mark merges the rows after it.
    )
    try:
        return list(reader), separator
    except csv.Error as error:
        raise InputError(f"line {reader.line_num} is not valid CSV: {error}.") from None


def _split_header(rows: list[list[str]]) -> tuple[list[str], Rows]:
    stripped_rows = enumerate([cell.strip() for cell in row] for row in rows)
    body = {index: row for index, row in stripped_rows if any(row)}
    if len(body) < 2:
        raise InputError("it has no rows of students.")
    header = body.pop(min(body))
    if sum(map(bool, header)) < 2:
        raise InputError(
            f"its first row must hold the headings, separated by commas, semicolons or tabs; got "
            f"{''.join(header)[:60]!r}."
        )
    for index, row in body.items():
        if len(row) != len(header):
            raise InputError(
                f"row {index + 1} has {len(row)} cells, and the header has {len(header)}."
            )
    return header, body


def _read_canvas_roster(headings: list[str], body: Rows) -> Roster:
    """`headings` are in lower case."""
    id_column = headings.index("id")
    name_columns = [
        headings.index(h) for h in ("student", "lastname", "firstname") if h in headings
    ]
    students = []
    for index, row in body.items():
        name = ", ".join(row[column] for column in name_columns)
        if (student_id := row[id_column]).isdecimal():
            students.append(Student(student_id, f"{name} {student_id}", (name,), index, tuple(row)))
        elif student_id:
            raise InputError(f"the ID in row {index + 1} must be an integer; got {student_id!r}.")
    points = next((row for row in body.values() if "Points Possible" in row), None)
    if points is None:
        raise InputError("it lacks the row 'Points Possible' of Canvas's export.")
    maximum_grades = {index: cell for index, cell in enumerate(points) if _NUMBER.fullmatch(cell)}
    # Canvas exports no groups, but it does export custom columns, after "Section".
    section_column = headings.index("section") if "section" in headings else len(headings)
    custom_columns = range(section_column + 1, min(maximum_grades, default=0))
    return Roster("Canvas", students, maximum_grades, list(custom_columns))


def _read_moodle_roster(header: list[str], body: Rows) -> Roster:
    """English headings identify the columns. In other languages, Moodle's column order does."""
    headings = {heading.casefold(): index for index, heading in enumerate(header)}
    is_english = {"identifier", "grade", "maximum grade"} <= headings.keys()
    id_column = headings["identifier"] if is_english else 0
    name_column = headings.get("full name") if is_english else 1
    students = []
    for index, row in body.items():
        if not (match := _MOODLE_ID.fullmatch(row[id_column])):
            raise InputError(
                "it is neither Canvas's gradebook export nor Moodle's grading worksheet: row "
                f"{index + 1} has {row[id_column]!r} under {header[id_column]!r}, where Moodle has "
                "an identifier such as 'Participant 7'. Keep the columns in the exported order."
            )
        full_names = [] if name_column is None else [row[name_column]]
        # Under anonymous marking, every submission is named "Participant".
        names, label = (*full_names, match["prefix"]), " ".join([row[id_column], *full_names])
        students.append(Student(match["id"], label, names, index, tuple(row)))

    columns = list(zip(*body.values(), strict=True))
    if is_english:
        grade_column, maximum_column = headings["grade"], headings["maximum grade"]
        # A grade may be any text, because an existing one is kept and listed.
        maximum_grades = {grade_column: columns[maximum_column][0]}
        for index, row in body.items():
            cell = row[maximum_column]
            if not _NUMBER.fullmatch(cell) or cell != maximum_grades[grade_column]:
                raise InputError(
                    f"{header[maximum_column]!r} must be the same number in every row; row "
                    f"{index + 1} has {cell!r}."
                )
        team_columns = [headings["group"]] if "group" in headings else []
    else:
        maximum_grades = _find_maximum_grades(columns)
        # The order is: identifier, name, ..., status, group, [marker], grade, maximum grade.
        grade_column = max(maximum_grades, default=0)
        team_columns = list(range(max(grade_column - 2, 2), grade_column))
    return Roster("Moodle", students, maximum_grades, team_columns)


def _find_maximum_grades(columns: list[tuple[str, ...]]) -> dict[int, str]:
    """Return the columns of numbers or blanks that are followed by one constant number."""
    maximum_grades = {
        index: maxima[0]
        for index, (grades, maxima) in enumerate(pairwise(columns))
        if len(set(maxima)) == 1
        and _NUMBER.fullmatch(maxima[0])
        and all(not cell or _NUMBER.fullmatch(cell) for cell in grades)
    }
    # If every student has the same grade, that column looks like a maximum too.
    return {
        index: cell for index, cell in maximum_grades.items() if index + 1 not in maximum_grades
    }


def _select_grade_column(header: list[str], choices: dict[int, str], column: str | None) -> int:
    """Canvas puts an assignment's number after its title, which need not be typed."""
    if not choices:
        raise InputError(
            "it has no column of grades in points with one maximum grade. Each grade must be a "
            "number or empty, and the columns must be in the exported order."
        )
    titles = {j: (header[j], re.sub(r" \(\d+\)$", "", header[j])) for j in choices}
    matches = [j for j in choices if column is None or column in titles[j]]
    if len(matches) != 1:
        raise InputError(f"give --column, as one of {[header[j] for j in choices]}.")
    if not parse_grade(choices[matches[0]]):
        raise InputError(f"the column {header[matches[0]]!r} is worth no points.")
    return matches[0]
