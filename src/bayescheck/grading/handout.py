"""The students' copy of a notebook: no solutions, and checks that work without them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bayescheck.grading.cells import fingerprint, read_notebook
from bayescheck.grading.exercise import Exercise
from bayescheck.grading.handout_cells import HandoutCell, locate_errors, strip_cells
from bayescheck.grading.handout_files import list_local_modules, select_files
from bayescheck.grading.sealed import seal
from bayescheck.grading.self_check import SignatureCheck, build_self_check
from bayescheck.grading.solution_dependencies import HOW_TO_GIVE, Removal, remove_dependencies
from bayescheck.grading.solution_markers import (
    fill_placeholders,
    parse_boundary,
    strip_regions,
    validate_no_markers,
)
from bayescheck.grading.stubs import insert_stubs

_CHECKS = '''# The checks for this notebook's exercises. Run this cell first.
import bayescheck as bc
from bayescheck.grading.sealed import unseal

CHECKS = unseal("""
{}
""")'''
# The lecturer's own metadata can hold widget state, and any other text.
_METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}


@dataclass(frozen=True)
class Handout:
    """What to write, and what to tell the lecturer.

    Attributes
    ----------
    files
        The files to copy, relative to the lecturer's notebook.
    kept_code
        The code that students get, by the number of its cell in the lecturer's notebook.
    """

    notebook: dict[str, Any]
    files: list[Path]
    kept_code: dict[int, str]
    notes: list[str]


def without_solutions(source: str) -> str:
    """Return code with a stub for each region between ### BEGIN SOLUTION and ### END SOLUTION."""
    return fill_placeholders(strip_regions(source, is_code=True).text)


def with_solutions(source: str) -> str:
    return "\n".join(line for line in source.split("\n") if not parse_boundary(line))


def build_handout(path: Path, exercises: Mapping[str, Exercise]) -> Handout:
    """Raise InputError if any part of the notebook might be a solution, and is not marked."""
    cells = strip_cells(read_notebook(path)["cells"])
    insert_stubs(cells, exercises)
    removal = remove_dependencies(cells, exercises, list_local_modules(path.parent))
    for cell in (cell for cell in cells if cell.is_code):
        with locate_errors(cell):
            validate_no_markers(cell.source, is_code=True, is_given=cell.is_given)
    for exercise in exercises.values():  # These texts are stored in the self-check.
        feedback = "\n".join([exercise.hint, *exercise.wrong])
        validate_no_markers(feedback, is_code=False, is_given=True)
    files = select_files(cells, path.parent, removal.modules)
    cells = [cell for cell in cells if cell.source.strip()]
    for cell in cells:
        cell.source = fill_placeholders(cell.source).strip("\n")

    checks = list(map(build_self_check, exercises.values()))
    notes = _describe_removal(removal, cells) + files.warnings
    notes += [
        f"{check.name}: the self-check tests only the signature, because its expected values "
        "would earn the marks. For a full self-check, let the problems and their results vary."
        for check in checks
        if isinstance(check, SignatureCheck)
    ]
    kept_code = {cell.number: cell.source for cell in cells if cell.is_code}
    return Handout(_assemble_notebook(cells, seal(checks)), files.paths, kept_code, notes)


def _describe_removal(removal: Removal, cells: Sequence[HandoutCell]) -> list[str]:
    notes = [f"Removed with the solutions: {line}" for line in removal.statements]
    if removal.names:
        notes.append(
            f"Removed, because the solutions or their problems use them: "
            f"{', '.join(removal.names)}. To hand one out, {HOW_TO_GIVE}."
        )
    quoted = set(re.findall(r"`(\w+)", "\n".join(cell.source for cell in cells)))
    return notes + [
        f"The text names `{name}`, which students do not get."
        for name in removal.names
        if name in quoted
    ]


def _assemble_notebook(cells: Sequence[HandoutCell], sealed: str) -> dict[str, Any]:
    names = "|".join(name for cell in cells for name in cell.exercises)
    check_call = re.compile(rf"\bcheck\(\s*({names})\s*(,\s*[\"']?\1[\"']?\s*)?\)")
    checked = {match[1] for c in cells if c.is_code for match in check_call.finditer(c.source)}
    stored = [_create_code_cell(_CHECKS.format(sealed), {"jupyter": {"source_hidden": True}})]
    for cell in cells:
        if cell.is_code:
            source = check_call.sub(r"check(\1, CHECKS)", cell.source)
            stored.append(_create_code_cell(source, cell.metadata))
            unchecked = [name for name in cell.exercises if name not in checked]
            stored += [_create_code_cell(f"bc.check({name}, CHECKS)", {}) for name in unchecked]
        else:
            text_cell = {"cell_type": cell.cell_type, "metadata": cell.metadata}
            attachments = {"attachments": cell.attachments} if cell.attachments else {}
            stored.append({**text_cell, "source": cell.source, **attachments})
    if cells[0].cell_type == "markdown":  # The title stays on top.
        stored[:2] = stored[1::-1]
    stored = [cell | {"id": f"cell-{index}"} for index, cell in enumerate(stored)]
    return {"cells": stored, "metadata": _METADATA, "nbformat": 4, "nbformat_minor": 5}


def _create_code_cell(source: str, metadata: dict[str, Any]) -> dict[str, Any]:
    """The grader skips a cell that still has its fingerprint, unless an answer needs it."""
    return {
        "cell_type": "code",
        "execution_count": None,
        "outputs": [],
        "source": source,
        "metadata": metadata | {"handed_out": fingerprint(source)},
    }
