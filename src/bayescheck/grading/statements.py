"""A code cell as top-level statements, each with its lines and the names that it uses."""

import ast
import re
import unicodedata
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from bayescheck.grading.cells import as_python, names_in
from bayescheck.grading.solution_markers import PLACEHOLDER

_PYTHON_CELL_MAGIC = re.compile(r"\A\s*%%(time|capture|prun)\b.*")
_GIVEN = re.compile(r"#+ *GIVEN\s*$")
# Functions through which code reaches a name that is written in a string.
_DYNAMIC_LOOKUPS = {"get_ipython", "eval", "exec", "globals"}
_MUTATORS = {"append", "extend", "insert", "add", "update", "setdefault", "register"}


@dataclass(frozen=True, eq=False)
class Statement:
    """One statement, or several that share a line.

    `span` indexes `cell_lines`, from the first decorator to the comments that trail it.
    """

    nodes: tuple[ast.stmt, ...]
    span: range
    cell_lines: tuple[str, ...]

    @property
    def text(self) -> str:
        return "\n".join(self.cell_lines[self.span.start : self.span.stop])

    @cached_property
    def parts(self) -> list[ast.AST]:
        return [part for node in self.nodes for part in ast.walk(node)]

    @cached_property
    def reads(self) -> frozenset[str]:
        return find_reads(self.nodes)

    @cached_property
    def binds(self) -> frozenset[str]:
        declared = [part.names for part in self.parts if isinstance(part, ast.Global)]
        return frozenset[str]().union(*(names_in(node).binds for node in self.nodes), *declared)

    @property
    def mutates(self) -> set[str]:
        """The global names whose items or attributes it sets."""
        targets = [
            part
            for part in self.parts
            if get_call_name(part) in _MUTATORS
            or (isinstance(part, ast.Attribute | ast.Subscript) and isinstance(part.ctx, ast.Store))
        ]
        roots = {re.split(r"[.\[(]", ast.unparse(target))[0] for target in targets}
        return roots & self.reads

    @property
    def has_placeholder(self) -> bool:
        """Whether markers enclosed some of its code. Markers inside a string do not count."""
        constants = [str(part.value) for part in self.parts if isinstance(part, ast.Constant)]
        return self.text.count(PLACEHOLDER) > "".join(constants).count(PLACEHOLDER)

    @property
    def is_import(self) -> bool:
        return all(isinstance(node, ast.Import | ast.ImportFrom) for node in self.nodes)

    @property
    def binds_only_imports(self) -> bool:
        """Also true of imports under `try` or `if`."""
        imports = frozenset[str]().union(*(names_in(node).imports for node in self.nodes))
        return bool(imports) and self.binds <= imports

    @property
    def imported_modules(self) -> set[str]:
        """The top-level packages that it imports, even inside a function."""
        names = [a.name for part in self.parts if isinstance(part, ast.Import) for a in part.names]
        names += [part.module or "" for part in self.parts if isinstance(part, ast.ImportFrom)]
        return {name.partition(".")[0] for name in names}

    @property
    def comment_start(self) -> int:
        """The index of the first of the comment lines directly above it."""
        start = self.span.start
        while start and self.cell_lines[start - 1].startswith("#"):
            start -= 1
        return start

    @property
    def is_marked_given(self) -> bool:
        header = self.cell_lines[self.comment_start : self.nodes[0].lineno]
        return any(map(_GIVEN.search, header))


def parse_statements(source: str) -> list[Statement] | None:
    """Return None unless `source` is Python, with magics that leave each line where it is."""
    lines = tuple(source.split("\n"))
    body = _PYTHON_CELL_MAGIC.sub(lambda match: "\n" * match[0].count("\n"), source)
    if body.lstrip().startswith("%%"):
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            # IPython drops leading blank lines, which a comment keeps in place.
            python = as_python(f"#\n{body}").removeprefix("#\n")
            nodes = ast.parse(python).body
    except SyntaxError, ValueError:
        return None
    if python.rstrip().count("\n") != body.rstrip().count("\n"):
        return None
    statements = list[Statement]()
    for node in nodes:
        start = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])]) - 1
        group: tuple[ast.stmt, ...] = (node,)
        if statements and start < statements[-1].span.stop:
            previous = statements.pop()
            start, group = previous.span.start, (*previous.nodes, node)
        statements.append(Statement(group, range(start, _find_end(node, lines)), lines))
    return statements


def find_reads(nodes: Iterable[ast.stmt]) -> frozenset[str]:
    """Return the global names that `nodes` read."""
    reads = set[str]()
    for node in nodes:
        reads |= (names := names_in(node).reads)
        if names & _DYNAMIC_LOOKUPS:
            strings = [part.value for part in ast.walk(node) if isinstance(part, ast.Constant)]
            reads |= find_identifiers(" ".join(s for s in strings if isinstance(s, str)))
    return frozenset(reads)


def find_identifiers(text: str) -> set[str]:
    # Python normalises names, so that ϕ and φ are one variable.
    return set(re.findall(r"[^\W\d]\w*", unicodedata.normalize("NFKC", text)))


def get_call_name(node: ast.AST) -> str:
    """Return the `c` of the call `a.b.c()`, or "" if `node` is not such a call."""
    function = node.func if isinstance(node, ast.Call) else None
    return getattr(function, "attr", None) or getattr(function, "id", "")


def _find_end(node: ast.stmt, lines: tuple[str, ...]) -> int:
    end = node.end_lineno or node.lineno
    for index in range(end, len(lines)):
        if lines[index].strip():
            if not re.match(r"\s+#", lines[index]):
                break
            end = index + 1
    # Comments that touch a definition, and no later statement, are often a commented-out draft.
    block = list(takewhile(str.strip, lines[end:]))
    if isinstance(node, ast.FunctionDef) and all(line.startswith("#") for line in block):
        end += len(block)
    return end
