"""Read a lecturer's cells, and remove from each what is marked as not for students."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote

from bayescheck.errors import InputError
from bayescheck.grading.solution_markers import (
    PLACEHOLDER,
    VISIBLE_REGIONS,
    Boundary,
    parse_boundary,
    strip_regions,
    update_regions,
    validate_no_markers,
)

_REMOVING_TAGS = {"solution", "solutions", "remove-cell"}
_ALLOWED_TAGS = {
    *("given", "exercise", "question", "hint", "setup", "parameters"),
    *("raises-exception", "skip-execution", "full-width", "margin"),
    *("hide-output", "remove-output", "remove-stderr", "scroll-output", "output-scroll"),
}
_SLIDE_TYPES = ("slide", "subslide", "fragment", "skip", "-")
_RAW_FORMATS = ("text/latex", "text/html", "text/markdown", "text/restructuredtext")
_OTTER_FENCE = re.compile(r"\A\s*```otter\n(.*?)\n```\s*\Z", re.S)
_OTTER_REMOVED_CELL = re.compile(
    r"\s*#+ *(HIDDEN( TEST)?|IGNORE|ASSIGNMENT CONFIG) *#* *(\n|\Z)", re.I
)
_HTML_COMMENT = re.compile(r"<!--.*?(-->|\Z)", re.S)
_SOLUTION_KEY = re.compile(r"solution|soln|answer|instructor|teacher", re.I)


@dataclass(eq=False)
class HandoutCell:
    """A cell of the lecturer's notebook, on its way into the hand-out.

    Attributes
    ----------
    number
        Its position among all cells, from 1.
    source
        What is left for students.
    removed_lines
        Indices into `original`.
    is_solution
        It is a solution as a whole, in whose place students get a stub.
    exercises
        The names of the exercises whose stubs it holds.
    """

    number: int
    cell_type: str
    original: str
    source: str = ""
    removed_lines: frozenset[int] = frozenset()
    is_given: bool = False
    is_solution: bool = False
    metadata: dict[str, Any] = field(default_factory=dict)
    attachments: dict[str, Any] = field(default_factory=dict)
    exercises: list[str] = field(default_factory=list)

    @property
    def is_code(self) -> bool:
        return self.cell_type == "code"


@contextmanager
def locate_errors(cell: HandoutCell) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"Cell {cell.number}: {error} Nothing was handed out.") from None


def strip_cells(stored_cells: Sequence[Mapping[str, Any]]) -> list[HandoutCell]:
    """Return a HandoutCell for each stored cell. One that is removed has an empty source."""
    cells, regions = list[HandoutCell](), list[str]()
    for number, stored in enumerate(stored_cells, start=1):
        original = re.sub(r"\r\n?", "\n", stored["source"])
        cell = HandoutCell(number, stored["cell_type"], original)
        cell.removed_lines = frozenset(range(original.count("\n") + 1))
        cells.append(cell)
        with locate_errors(cell):
            if boundary := _parse_boundary_cell(cell):
                if boundary.region not in VISIBLE_REGIONS:
                    update_regions(regions, boundary)
            elif set(regions) <= {"SOLUTION"}:
                _strip_cell(cell, stored, is_in_solution=bool(regions))
    if regions:
        raise InputError(f"A cell with BEGIN {regions[-1]} has no cell with END {regions[-1]}.")
    return cells


def _parse_boundary_cell(cell: HandoutCell) -> Boundary | None:
    """A marker alone in a cell encloses cells. In otter-grader's, YAML may follow it."""
    unfenced = _OTTER_FENCE.sub(r"\1", cell.original)
    first, *others = unfenced.strip().split("\n")
    is_otter_cell = cell.cell_type == "raw" or unfenced != cell.original
    if others and not (is_otter_cell and not any(map(parse_boundary, others))):
        return None
    return parse_boundary(first)


def _strip_cell(cell: HandoutCell, stored: Mapping[str, Any], *, is_in_solution: bool) -> None:
    metadata = stored["metadata"]
    tags = _read_tags(metadata)
    if tags & _REMOVING_TAGS or _OTTER_REMOVED_CELL.match(_OTTER_FENCE.sub(r"\1", cell.original)):
        return
    if cell.cell_type not in ("code", "markdown", "raw"):
        raise InputError(f"The cell type {cell.cell_type!r} is not understood.")
    cell.is_given, cell.metadata = "given" in tags, _filter_metadata(metadata, tags)
    stripped = strip_regions(cell.original, is_code=cell.is_code)
    is_solution = is_in_solution or _get_section(metadata, "nbgrader").get("solution")
    # As in nbgrader, a region narrows the solution to part of its cell. Text between two boundary
    # cells is solution throughout.
    is_narrowed = PLACEHOLDER in stripped.text and (cell.is_code or not is_in_solution)
    if is_solution and not is_narrowed:
        cell.is_solution, cell.source = True, stripped.text if cell.is_code else PLACEHOLDER
        return
    if not cell.is_given:
        _validate_metadata(metadata, tags)
    cell.source, cell.removed_lines = stripped.text, stripped.removed_lines
    if not cell.is_code:
        validate_no_markers(cell.source, is_code=False, is_given=cell.is_given)
        # The lecturer does not see these in the rendered notebook, but students can read them.
        cell.source = _HTML_COMMENT.sub("", cell.source)
        cell.attachments = _filter_attachments(_get_section(stored, "attachments"), cell.source)


def _read_tags(metadata: Mapping[str, Any]) -> set[str]:
    tags = metadata.get("tags") or []
    if not (isinstance(tags, list) and all(isinstance(tag, str) for tag in tags)):
        raise InputError(f"Its tags must be a list of strings; got {tags!r}.")
    return {re.sub(r"[ _]", "-", tag.strip().lower()) for tag in tags}


def _get_section(mapping: Mapping[str, Any], key: str) -> Mapping[str, Any]:
    section = mapping.get(key) or {}
    if not isinstance(section, Mapping):
        raise InputError(f"Its {key!r} must be a JSON object; got {section!r}.")
    return section


def _validate_metadata(metadata: Mapping[str, Any], tags: set[str]) -> None:
    markers = [f"tag {tag!r}" for tag in sorted(tags - _ALLOWED_TAGS)]
    others = {key: value for key, value in metadata.items() if key != "nbgrader"}
    markers += [f"metadata key {key!r}" for key in _find_solution_flags(others)]
    if _get_section(metadata, "slideshow").get("slide_type") == "notes":
        markers.append("slide type 'notes'")
    if markers:
        raise InputError(
            f"The {markers[0]} is not understood, and may mark a solution. Tag the cell `solution` "
            "to remove it, or `given` to hand it out."
        )


def _find_solution_flags(metadata: Mapping[str, Any]) -> Iterator[str]:
    for key, value in metadata.items():
        if isinstance(value, Mapping):
            yield from _find_solution_flags(value)
        elif _SOLUTION_KEY.search(key) and value in (True, "true", "hidden", "shown"):
            yield key


def _filter_metadata(metadata: Mapping[str, Any], tags: set[str]) -> dict[str, Any]:
    """Return only flags and values from fixed lists: any free text could be a solution."""
    kept: dict[str, Any] = {k: False for k in ("editable", "deletable") if metadata.get(k) is False}
    if allowed_tags := sorted(tags & _ALLOWED_TAGS):
        kept["tags"] = allowed_tags
    if _get_section(metadata, "jupyter").get("source_hidden") is True:
        kept["jupyter"] = {"source_hidden": True}
    if (slide_type := _get_section(metadata, "slideshow").get("slide_type")) in _SLIDE_TYPES:
        kept["slideshow"] = {"slide_type": slide_type}
    kept |= {k: metadata[k] for k in ("format", "raw_mimetype") if metadata.get(k) in _RAW_FORMATS}
    return kept


def _filter_attachments(attachments: Mapping[str, Any], source: str) -> dict[str, Any]:
    """Return the images that `source` shows."""
    text = unquote(source)
    return {
        name: {
            mime_type: content
            for mime_type, content in _get_section(attachments, name).items()
            if mime_type.startswith("image/")
        }
        for name in attachments
        if re.search(rf"""attachment:{re.escape(unquote(name))}([)"'>]|\s+["']|\s*$)""", text, re.M)
    }
