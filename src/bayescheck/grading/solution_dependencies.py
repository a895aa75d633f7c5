"""Remove the code on which the solutions depend, unless it is marked as given."""

import ast
import copy
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

from bayescheck.errors import InputError
from bayescheck.grading.cells import Cell
from bayescheck.grading.handout_cells import HandoutCell, locate_errors
from bayescheck.grading.solution_markers import strip_regions
from bayescheck.grading.statements import (
    Statement,
    find_identifiers,
    find_reads,
    get_call_name,
    parse_statements,
)
from bayescheck.grading.stubs import get_exercise_node

HOW_TO_GIVE = "put the comment # GIVEN on the line above it, or tag its cell `given`"
_DEFINITION = re.compile(r"\b(def|class|lambda)\b|\A\s*%%(writefile|file)\b")


@dataclass
class Dependencies:
    """The global names and the modules that some code needs."""

    names: set[str] = field(default_factory=set)
    modules: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class Removal:
    """What was removed.

    Attributes
    ----------
    names
        The helpers and constants.
    statements
        The first line of each statement that only displayed or tested them.
    modules
        The local modules that the solutions import, other than by a given statement.
    """

    names: list[str]
    statements: list[str]
    modules: set[str]


def remove_dependencies(
    cells: Sequence[HandoutCell], exercises: Collection[str], local_modules: Collection[str]
) -> Removal:
    """Edit `cells`, which already hold stubs. Raise InputError if other code needs a helper."""
    code_cells = [cell for cell in cells if cell.is_code]
    parsed = {cell: parse_statements(cell.source) for cell in code_cells}
    owners = {statement: cell for cell in code_cells for statement in parsed[cell] or []}
    candidates = [
        statement
        for statement, cell in owners.items()
        if not (cell.is_given or statement.is_marked_given or statement.has_placeholder)
        and not (
            statement.binds_only_imports and statement.imported_modules.isdisjoint(local_modules)
        )
    ]
    # Any name may come from `from module import *`.
    solution, generator = Dependencies({"*"}), Dependencies()
    for cell in code_cells:
        _collect_roots(cell, exercises, solution, generator)

    # A generator's functions may simulate the model that is asked for. Its data are only inputs.
    generator_statements = _expand(generator, candidates)
    definitions = [each for each in generator_statements if _has_definition(each)]
    private = {each for each in candidates if _is_grading_code(each, exercises)}
    for statement in private:
        solution.names |= statement.reads
    private |= {*_expand(solution, candidates), *definitions}
    private_names = {name for statement in private for name in statement.binds} - set(exercises)
    imports = {name for s in owners if s.is_import and s not in private for name in s.binds}
    private_names -= imports

    users = [each for each in owners if each not in private and each.reads & private_names]
    for statement in users:
        if statement not in candidates or not _is_display(statement, private_names):
            _reject_use(owners[statement], min(statement.reads & private_names))
    for statement in (each for each in candidates if each not in private):
        if mutated := statement.mutates & (solution.names - imports):
            with locate_errors(owners[statement]):
                raise InputError(
                    f"A statement changes {min(mutated)}, which a solution uses. To hand out the "
                    f"statement, {HOW_TO_GIVE}."
                )
    opaque_cells = [cell for cell in code_cells if parsed[cell] is None]
    for cell in opaque_cells:
        _validate_opaque_cell(cell, private_names, solution.names - {"*"})

    removed = private | set(users)
    unused = [each for each in generator_statements if each not in removed]
    text = "\n".join(cell.source for cell in cells)
    needed = Dependencies(set(re.findall(r"`(\w+)", text)))
    needed.names.update(*(each.reads for each in owners if each not in {*removed, *unused}))
    needed.names.update(*(find_identifiers(cell.source) for cell in opaque_cells))
    removed |= set(unused) - set(_expand(needed, unused))
    for cell in code_cells:
        _delete_statements(cell, [each for each in parsed[cell] or [] if each in removed])
    return Removal(
        sorted({name for each in removed for name in each.binds} - {"*", *exercises}),
        [each.text.partition("\n")[0] for each in owners if each in removed and not each.binds],
        (solution.modules | generator.modules) & set(local_modules),
    )


def _collect_roots(
    cell: HandoutCell, exercises: Collection[str], solution: Dependencies, generator: Dependencies
) -> None:
    """Add what the code that was removed from `cell` needs."""
    lines, statements = cell.original.split("\n"), parse_statements(cell.original)
    if statements is None:
        solution.names |= find_identifiers(" ".join(lines[i] for i in cell.removed_lines))
    for statement in statements or []:
        removed_lines = set(statement.span) & cell.removed_lines
        reads = statement.reads
        if node := get_exercise_node(statement, exercises):
            decorators = copy.deepcopy(node.decorator_list)
            generator.names |= find_reads(map(ast.Expr, _pop_generators(decorators)))
            solution.names |= find_reads(map(ast.Expr, decorators))
            reads = find_reads([copy.replace(node, decorator_list=[])])
            if not _has_scaffold(cell, node.name):
                removed_lines = set(statement.span)
        identifiers = find_identifiers(" ".join(lines[index] for index in removed_lines))
        solution.names |= reads & identifiers
        solution.modules |= statement.imported_modules & identifiers


def _has_scaffold(cell: HandoutCell, name: str) -> bool:
    """Return True if markers narrow the solution of the exercise `name` to part of its body."""
    stripped = strip_regions(cell.original, is_code=True).text
    return any(
        get_exercise_node(statement, [name]) and statement.has_placeholder
        for statement in parse_statements(stripped) or []
    )


def _pop_generators(decorators: Iterable[ast.expr]) -> list[ast.expr]:
    """Remove and return the `problems` argument of each call of `exercise`."""
    generators = list[ast.expr]()
    for call in decorators:
        if isinstance(call, ast.Call) and get_call_name(call) == "exercise":
            generators += [*call.args, *(k.value for k in call.keywords if k.arg == "problems")]
            call.args, call.keywords = [], [k for k in call.keywords if k.arg != "problems"]
    return generators


def _expand(dependencies: Dependencies, statements: Sequence[Statement]) -> list[Statement]:
    """Return the statements that `dependencies` need, and add what those need in turn."""
    selected = list[Statement]()
    while added := [s for s in statements if s not in selected and s.binds & dependencies.names]:
        selected += added
        dependencies.names.update(*(statement.reads for statement in added))
        dependencies.modules.update(*(statement.imported_modules for statement in added))
    return selected


def _has_definition(statement: Statement) -> bool:
    definitions = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef | ast.Lambda
    return statement.binds_only_imports or any(
        isinstance(part, definitions) for part in statement.parts
    )


def _is_grading_code(statement: Statement, exercises: Collection[str]) -> bool:
    """Return True if it makes an exercise, or is or tries another answer to one."""
    if not statement.binds.isdisjoint(exercises) and _has_definition(statement):
        return True
    for call in (part for part in statement.parts if isinstance(part, ast.Call)):
        if get_call_name(call) == "exercise":
            return True
        arguments = [*call.args, *(keyword.value for keyword in call.keywords)]
        names = [ast.unparse(argument).strip("'") for argument in arguments[:2]]
        is_check = get_call_name(call) == "check" and len(names) == 2
        if is_check and names[1] in exercises and names[0] != names[1]:
            return True
    return False


def _is_display(statement: Statement, private_names: Collection[str]) -> bool:
    """Return True if it only prints, tests or calls a helper, so that nothing else needs it."""

    def is_display(node: ast.stmt) -> bool:
        if not isinstance(node, ast.Expr):
            return isinstance(node, ast.Assert)
        if not isinstance(node.value, ast.Call):
            return True
        return get_call_name(node.value) in ("print", "display", "run_line_magic", *private_names)

    return not statement.binds and all(map(is_display, statement.nodes))


def _reject_use(cell: HandoutCell, name: str) -> None:
    with locate_errors(cell):
        raise InputError(
            f"It uses {name}, which a solution or its problems also use. To hand out the "
            f"definition of {name}, {HOW_TO_GIVE}. Otherwise tag this cell `solution`."
        )


def _validate_opaque_cell(
    cell: HandoutCell, private_names: set[str], solution_names: set[str]
) -> None:
    if used := find_identifiers(cell.source) & private_names:
        _reject_use(cell, min(used))
    names = Cell(cell.source).names
    binds_a_dependency = (names.binds - names.imports) & solution_names
    if (binds_a_dependency or _DEFINITION.search(cell.source)) and not cell.is_given:
        with locate_errors(cell):
            raise InputError(
                "It defines code, but is not plain Python, so its use by a solution cannot be "
                "ruled out. Tag it `solution` to remove it, or `given` to hand it out."
            )


def _delete_statements(cell: HandoutCell, statements: Sequence[Statement]) -> None:
    if not statements:
        return
    lines = cell.source.split("\n")
    for statement in reversed(statements):
        del lines[statement.comment_start : statement.span.stop]
    source = re.sub(r"\n{4,}", "\n\n\n", "\n".join(lines)).strip("\n")
    # Comments that are left alone in a cell were about what is gone.
    cell.source = source if parse_statements(source) else ""
