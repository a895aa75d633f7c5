"""Replace each exercise's reference solution with a stub."""

import ast
import textwrap
from collections.abc import Collection, Sequence

from bayescheck.errors import InputError
from bayescheck.grading.handout_cells import HandoutCell, locate_errors
from bayescheck.grading.solution_markers import CODE_STUB
from bayescheck.grading.statements import Statement, parse_statements


def get_exercise_node(statement: Statement, exercises: Collection[str]) -> ast.FunctionDef | None:
    node = statement.nodes[0]
    return node if isinstance(node, ast.FunctionDef) and node.name in exercises else None


def insert_stubs(cells: Sequence[HandoutCell], exercises: Collection[str]) -> None:
    code_cells = [cell for cell in cells if cell.is_code and cell.source.strip()]
    for cell in code_cells:
        with locate_errors(cell):
            _stub_cell(cell, exercises)
    missing = set(exercises).difference(*(cell.exercises for cell in cells))
    for cell in code_cells:
        # A region that encloses a whole definition leaves students without its signature.
        statements = parse_statements(cell.original) or []
        nodes = list(filter(None, (get_exercise_node(each, missing) for each in statements)))
        before, stub, after = f"\n{cell.source}".partition(f"\n{CODE_STUB}")
        if nodes and stub:
            stubs = "\n\n\n".join(_format_stub(node, has_docstring=False) for node in nodes)
            cell.source = f"{before}\n{stubs}{after}".lstrip("\n")
            cell.exercises += [node.name for node in nodes]
            missing -= set(cell.exercises)
    if missing:
        raise InputError(
            f"The solution of {min(missing)} cannot be found. Write it in this notebook, as a "
            "function under @bc.exercise(problems), in a cell that is plain Python and is not "
            "tagged `solution`."
        )


def _stub_cell(cell: HandoutCell, exercises: Collection[str]) -> None:
    statements = parse_statements(cell.source)
    if statements is None and cell.source != cell.original and not cell.is_solution:
        raise InputError(
            "It is not valid Python once its solutions are removed. Put whole statements between "
            "### BEGIN SOLUTION and ### END SOLUTION."
        )
    lines, stubs = cell.source.split("\n"), list[str]()
    for statement in reversed(statements or []):
        if node := get_exercise_node(statement, exercises):
            stubs.insert(0, _format_stub(node, has_docstring=True))
            cell.exercises.insert(0, node.name)
            if statement.has_placeholder:  # The rest of its body is meant for students.
                del lines[statement.span.start : node.lineno - 1]
            else:
                lines[statement.span.start : statement.span.stop] = stubs[0].split("\n")
    cell.source = "\n".join(lines)
    if cell.is_solution:
        imports = [
            ast.unparse(n) for each in statements or [] if each.is_import for n in each.nodes
        ]
        cell.source = "\n\n\n".join(filter(None, ["\n".join(imports), *(stubs or [CODE_STUB])]))


def _format_stub(node: ast.FunctionDef, *, has_docstring: bool) -> str:
    """It is written anew, so that no comment of the solution stays."""
    header = f"def {node.name}({ast.unparse(node.args)}):\n"
    if has_docstring and (docstring := ast.get_docstring(node, clean=False)):
        if '"""' in docstring or docstring.endswith(('"', "\\")):
            header += f"    {docstring!r}\n"
        else:
            header += f'    {"r" if "\\" in docstring else ""}"""{docstring}"""\n'
    return header + textwrap.indent(CODE_STUB, "    ")
