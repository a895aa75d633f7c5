"""A submission's cells: what each one reads and binds, and which of them need to run."""

import ast
import hashlib
import json
import re
import symtable
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from importlib.util import decode_source
from pathlib import Path
from typing import Any

from bayescheck.errors import InputError

# Cell magics whose body is Python that runs in the notebook's namespace.
_AROUND_PYTHON = re.compile(r"\A\s*%%(time|capture|prun)\b.*\n")
_DEFINITION = re.compile(r"^\s*def\s+(\w+)", re.M)
_TEXT_DEFINITION = re.compile(r"\bdef\s+(\w+)\s*\(|\b(\w+)\s*=\s*lambda\b")
_RETURNED_VALUE = re.compile(r"\breturn\b[^\S\n]*(?!\.\.\.)[^\s…#]")
_QUOTED_SIGNATURE = re.compile(r"`def (?:(?!return)[^`\n])*`")


@dataclass(frozen=True)
class Cell:
    """`number` counts the code cells. `count` is its execution count in the student's own run."""

    source: str
    number: int = 1
    count: int | None = None
    handed_out: bool = False

    @cached_property
    def names(self) -> Names:
        return _names(self.source)

    @property
    def definitions(self) -> list[str]:
        """The functions that it seems to define, even if it is not valid Python."""
        return _DEFINITION.findall(self.source)


@dataclass(frozen=True)
class Names:
    """What a cell `reads` from earlier ones, `binds` anew, and `changes` in place.

    `imports` are the names that it binds by importing, and `loads` all its import statements.
    `checks` are the names that it passes to `check` or `checked`.
    """

    reads: frozenset[str] = frozenset()
    binds: frozenset[str] = frozenset()
    changes: frozenset[str] = frozenset()
    imports: frozenset[str] = frozenset()
    loads: tuple[str, ...] = ()
    checks: frozenset[str] = frozenset()


def fingerprint(source: str) -> str:
    """The same whatever an editor does to the ends of lines."""
    lines = [line.rstrip() for line in source.strip().splitlines()]
    return hashlib.sha256("\n".join(lines).encode(errors="replace")).hexdigest()[:12]


def read_notebook(path: Path) -> dict[str, Any]:
    """Its JSON, with each cell's source as one string."""
    try:
        book = json.loads(path.read_bytes())
        for cell in book["cells"]:
            cell["source"], cell["cell_type"] = "".join(cell["source"]), cell["cell_type"]
            cell["metadata"] = dict(cell.get("metadata") or {})
        return book | {"metadata": dict(book.get("metadata") or {})}
    except ValueError, KeyError, TypeError, RecursionError:
        raise InputError(f"{path.name} is not a Jupyter notebook") from None


def read_cells(path: Path) -> list[Cell]:
    """A script is one cell."""
    if path.suffix.lower() == ".py":
        try:
            return [Cell(decode_source(path.read_bytes()))]
        except SyntaxError, UnicodeError, LookupError:
            raise InputError(f"{path.name} is not text in UTF-8") from None
    code = [cell for cell in read_notebook(path)["cells"] if cell["cell_type"] == "code"]
    return [
        Cell(
            cell["source"],
            number,
            count if isinstance(count := cell.get("execution_count"), int) else None,
            cell["metadata"].get("handed_out") == fingerprint(cell["source"]),
        )
        for number, cell in enumerate(code, start=1)
    ]


def find_text_definitions(path: Path, code_cells: Sequence[Cell]) -> set[str]:
    """Return the functions in Markdown and raw cells, except stubs, and those that need them."""
    cells = read_notebook(path)["cells"] if path.suffix.lower() == ".ipynb" else []
    texts = [_QUOTED_SIGNATURE.sub("", c["source"]) for c in cells if c["cell_type"] != "code"]
    names = {
        match[1] or match[2]
        for text in texts
        for match in _TEXT_DEFINITION.finditer(text)
        if match[2] or _RETURNED_VALUE.search(text, match.end())
    }
    unbound = names.difference(*(cell.names.binds for cell in code_cells))
    for cell in code_cells:
        if cell.names.reads & unbound:
            unbound.update(cell.definitions)
    return names | unbound


def needed(cells: Sequence[Cell], wanted: Iterable[str]) -> list[Cell]:
    """All but the handed-out cells on which neither a `wanted` name nor another cell depends."""
    modules = {name for cell in cells for name in cell.names.imports}
    chosen = [not cell.handed_out for cell in cells]
    while True:
        read = {"*", *wanted}.union(
            *(c.names.reads for c, on in zip(cells, chosen, strict=True) if on)
        )
        wider = [
            on or bool(read & (cell.names.binds | (cell.names.changes - modules)))
            for cell, on in zip(cells, chosen, strict=True)
        ]
        if wider == chosen:
            return [cell for cell, on in zip(cells, chosen, strict=True) if on]
        chosen = wider


def as_python(source: str) -> str:
    """Magics, shell lines and pasted prompts, as IPython turns them into Python."""
    from IPython.core.inputtransformer2 import TransformerManager

    return TransformerManager().transform_cell(_AROUND_PYTHON.sub("", source))


def names_in(statement: ast.stmt) -> Names:
    try:
        table = symtable.symtable(ast.unparse(statement).replace("await ", ""), "", "exec")
    except SyntaxError:  # Such as a stray `nonlocal`. Running it will say so.
        return Names()
    symbols, tables = table.get_symbols(), list(table.get_children())
    reads = {each.get_name() for each in symbols if each.is_referenced()}
    while tables:
        inner = tables.pop()
        reads |= {s.get_name() for s in inner.get_symbols() if s.is_global() and s.is_referenced()}
        tables += inner.get_children()
    if isinstance(statement, ast.AugAssign):
        reads.add(_root(statement.target))
    parts = (
        [] if isinstance(statement, ast.FunctionDef | ast.ClassDef) else list(ast.walk(statement))
    )
    changed = [
        p
        for p in parts
        if isinstance(p, ast.Attribute | ast.Subscript) and isinstance(p.ctx, ast.Store)
    ]
    called = [
        p.value.func for p in parts if isinstance(p, ast.Expr) and isinstance(p.value, ast.Call)
    ]
    imports = {each.get_name() for each in symbols if each.is_imported()}
    imports |= {"*" for part in parts if isinstance(part, ast.alias) and part.name == "*"}
    return Names(
        frozenset(reads),
        frozenset(imports | {each.get_name() for each in symbols if each.is_assigned()}),
        frozenset(_root(p) for p in [*changed, *called] if not isinstance(p, ast.Name)),
        frozenset(imports),
        tuple(
            ast.unparse(p)
            for p in ast.walk(statement)
            if isinstance(p, ast.Import | ast.ImportFrom)
        ),
        frozenset(
            _root(part.args[0])
            for part in parts
            if isinstance(part, ast.Call)
            and part.args
            and getattr(part.func, "attr", getattr(part.func, "id", "")) in ("check", "checked")
        ),
    )


@lru_cache(maxsize=4096)  # A class shares most of its cells.
def _names(source: str) -> Names:
    found = Names()
    try:
        with warnings.catch_warnings(action="ignore"):
            statements = list(map(names_in, ast.parse(as_python(source)).body))
    except Exception:  # IPython will say what is wrong with it.
        return found
    for each in statements:
        found = Names(
            found.reads | (each.reads - found.binds),
            found.binds | each.binds,
            found.changes | each.changes,
            found.imports | each.imports,
            found.loads + each.loads,
            found.checks | each.checks,
        )
    return found


def _root(node: ast.AST) -> str:
    """The a of a.b[c].d."""
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""
