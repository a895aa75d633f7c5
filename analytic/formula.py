"""Formulas such as "height ~ weight + sex", by formulaic, which is imported only for one.

A formula is code. The table is not: formulaic sees only the columns that the formula names, and
only as values.
"""

import ast
import builtins
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np

from bayescheck.analytic.bases import Basis, Terms
from bayescheck.errors import InputError
from bayescheck.inputs import Array, finite
from bayescheck.tables.columns import Category, Kind
from bayescheck.tables.encoding import Labelled, column_names, encoded, encoded_like, picked
from bayescheck.tables.words import normalize_unicode

# Beside formulaic's own: np, log, exp, C, I, center, scale, poly, bs, cr and so on.
_NAMES = {"sqrt": np.sqrt, "sin": np.sin, "cos": np.cos, "pi": np.pi}
_REMEMBERING = {*_NAMES, "log", "exp", "C", "I", "center", "scale", "poly", "bs", "cr", "cc"}
_AS_CATEGORY = re.compile(r"C\(\s*(?:`([^`]+)`|(\w+))\s*[,)]")


@dataclass(frozen=True, eq=False)
class Formula(Basis):
    """The right side of a formula, with the levels, means and knots of its first rows."""

    text: str
    spec: Any
    columns: tuple[str, ...]
    kinds: tuple[Kind, ...]
    terms: Terms

    def matrix(self, x: Array) -> Array:
        return _evaluate(self.spec, self.text, Labelled(x, list(self.columns), self.kinds))[0]

    def names(self, columns: Sequence[str]) -> list[str]:
        return ["1" if name == "Intercept" else name for name in self.spec.column_names]

    @property
    def row_basis(self) -> Basis:
        return self.terms


@dataclass(frozen=True, eq=False)
class Parsed:
    """A formula's two sides, and the names of the table's columns."""

    text: str
    left: Any
    right: Any
    available: Sequence[str]

    @property
    def outputs(self) -> list[str]:
        return self.uses(self.left)

    @property
    def inputs(self) -> list[str]:
        return self.uses(self.right)

    @property
    def categories(self) -> set[str]:
        """The columns that are written as C(column)."""
        calls = (_AS_CATEGORY.match(each.expr) for each in _code_in(self.right))
        return {call[1] or call[2] for call in calls if call}

    def uses(self, terms: Any) -> list[str]:
        from formulaic.transforms import TRANSFORMS

        names = []
        for factor in (factor for term in terms for factor in term.factors):
            if factor.eval_method.value == "lookup":
                names.append(factor.expr)
            elif factor.eval_method.value == "python":
                # A column may share its name with a function, such as "scale".
                builtin = {*TRANSFORMS, *_NAMES, *vars(builtins)} - {*self.available}
                names += [name for name in _values_in(factor.expr) if name not in builtin]
        return list(dict.fromkeys(names))


@lru_cache(maxsize=256)
def _nodes(code: str) -> tuple[list[ast.AST], dict[str, str]]:
    """A factor's syntax, and the name in `backticks` for which each stand-in in it stands."""
    from formulaic.utils.code import sanitize_variable_names

    quoted: dict[str, str] = {}
    return list(ast.walk(ast.parse(sanitize_variable_names(code, {}, quoted), mode="eval"))), quoted


def _row_by_row(code: str) -> bool:
    """Whether it is plain that a row's value cannot change with the rows beside it."""
    for node in _nodes(code)[0]:
        match node:
            case ast.Attribute(ast.Name("np"), name) if isinstance(getattr(np, name, 0), np.ufunc):
                continue
            case ast.Call(ast.Name(name)) if name not in _REMEMBERING:
                return False
            case ast.Attribute() | ast.Subscript() | ast.MatMult():
                return False
    return True


def _values_in(code: str) -> Iterator[str]:
    """The names that are not called. formulaic's own list leaves out the x of center(x)."""
    nodes, quoted = _nodes(code)
    called = [node.func for node in nodes if isinstance(node, ast.Call)]
    for node in nodes:
        match node:
            case ast.Call(ast.Name("Q"), [ast.Constant(str(name))]):
                yield name
            case ast.Attribute(ast.Name("np" | "contr") as module):
                called.append(module)
            case ast.Name(name) if node not in called:
                yield quoted.get(name, name)


def parse(text: str, available: Sequence[str]) -> Parsed:
    """`available` are the table's columns, for which "." stands."""
    import formulaic

    from bayescheck.analytic.formula_limits import BOUNDED_PARSER

    # Levels are normalised, so one that the formula quotes must be too.
    text, available = normalize_unicode(text), list(map(normalize_unicode, available))
    with _errors_named(text):
        _validate_operators(text)
        context = {"__formulaic_variables_available__": list(available)}
        sides = formulaic.Formula.from_spec(text, parser=BOUNDED_PARSER, context=context)
        parts = [getattr(sides, side, None) for side in ("lhs", "rhs")]
        if not all(isinstance(part, formulaic.SimpleFormula) and len(part) for part in parts):
            raise InputError("it must have terms on both sides of one ~, as in y ~ x + group")
        parsed = Parsed(text, sides.lhs, sides.rhs, available)
        if both := set(parsed.inputs) & set(parsed.outputs):
            raise InputError(f"{min(both)!r} is on both sides")
        return parsed


def _validate_operators(text: str) -> None:
    """Reject syntax that formulaic would misinterpret, or reject without naming the cause."""
    from formulaic.parser.algos.tokenize import tokenize

    for base, sign in pairwise(tokenize(text)):
        if sign.token in ("^", "**") and base.token not in (")", "."):
            raise InputError(
                f"in a formula, {base.token}{sign.token}2 is just {base.token}. For a power, "
                f"write I({base.token}**2)"
            )
        if sign.kind is sign.Kind.OPERATOR and "|" in sign.token:
            raise InputError(
                "group-specific terms (random effects) such as (1 | group) are not built in. "
                "Bambi (https://bambinos.github.io/bambi/) fits them with this syntax. For an "
                "unpooled intercept for each group, write + C(group)"
            )


def parse_for_table(text: str, table: Any) -> Parsed:
    """Parse `text` against the column names of `table`."""
    if not (available := column_names(table)):
        raise InputError("After a formula comes a table: a data frame, or a dict of columns.")
    return parse(text, available)


def read(text: str, table: Any, like: Basis | None) -> tuple[Labelled, Labelled, Formula, Array]:
    """x, y, the basis and Φ. If `like` is an earlier fit's formula, its encoding is kept."""
    parsed = parse_for_table(text, table)
    outputs = encoded(picked(table, parsed.outputs))
    for name, kind in zip(outputs.columns, outputs.kinds, strict=True):
        if kind:
            raise InputError(f"The output must be a quantity, but {kind.describe(repr(name))}")
    y, names, targets = outputs.values, parsed.inputs, outputs
    if list(map(str, parsed.left)) != outputs.columns:  # It is more than plain columns.
        y, y_spec = _evaluate(parsed.left, text, outputs)
        targets = Labelled(y, list(y_spec.column_names))
    if isinstance(like, Formula) and like.spec.formula == parsed.right:
        columns = picked(table, names or parsed.available)
        values = encoded_like(columns, like.columns, like.kinds, True)
        return Labelled(values, names, like.kinds), targets, like, like.matrix(values)

    x = encoded(picked(table, names), parsed.categories) if names else Labelled(y[:, :0], [])
    phi, spec = _evaluate(parsed.right, text, x)
    made_from = [frozenset(parsed.uses([s.term])) for s in spec.structure for _ in s.columns]
    basis = Formula(text, spec, tuple(names), x.kinds, Terms(tuple(made_from)))
    if not all(_row_by_row(each.expr) for each in _code_in(parsed.right)):
        _refuse_whole_columns(basis, x.values, phi)
    return x, targets, basis, phi


def _evaluate(terms: Any, text: str, table: Labelled) -> tuple[Array, Any]:
    import pandas as pd
    from formulaic import ModelSpec
    from formulaic.materializers import PandasMaterializer

    from bayescheck.analytic.formula_limits import validate_weight_count

    columns: dict[str, Any] = {}
    for name, kind, values in zip(table.columns, table.kinds, table.values.T, strict=True):
        if not isinstance(kind, Category):
            columns[name] = values  # Floats: the powers of integers overflow.
        elif kind.numeric:
            columns[name] = np.array(kind.levels)[values.astype(int)]
        else:
            columns[name] = pd.Categorical.from_codes(values.astype(int), pd.Index(kind.levels))
    frame = pd.DataFrame(columns, index=pd.RangeIndex(len(table.values)), copy=False)
    with _errors_named(text):
        if not isinstance(terms, ModelSpec):  # A fitted spec has been validated.
            validate_weight_count(terms, frame, _NAMES)
        built = PandasMaterializer(frame, _NAMES).get_model_matrix(
            terms, output="numpy", na_action="ignore"
        )
        matrix = np.asarray(built, dtype=float)
        if not np.isfinite(matrix).all():
            row, j = np.argwhere(~np.isfinite(matrix))[0]
            raise InputError(f"{built.model_spec.column_names[j]} is not finite in row {row + 1}")
    return finite(matrix, "The formula's result"), built.model_spec


def _code_in(terms: Any) -> list[Any]:
    return [each for term in terms for each in term.factors if each.eval_method.value == "python"]


def _refuse_whole_columns(basis: Formula, x: Array, phi: Array) -> None:
    """x − x.mean() would take the mean of whichever rows are being predicted."""
    rows = [len(x) // 3, -1]
    gaps = ~np.isclose(basis.matrix(x[rows]), phi[rows], 1e-9, 1e-9 * np.abs(phi[:100]).max(axis=0))
    if gaps.any():
        raise InputError(
            f"In the formula, {basis.spec.column_names[gaps.any(axis=0).argmax()]} depends on the "
            "other rows, so it would change when you predict. Use center(x) or scale(x), "
            "which remember, or add it to the table as a column."
        )


@contextmanager
def _errors_named(text: str) -> Iterator[None]:
    from formulaic.errors import DataMismatchWarning

    try:
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.simplefilter("error", DataMismatchWarning)  # An unseen level.
            yield
    except Exception as error:  # The formula is the user's code, and may raise anything.
        cause = str(error).partition("\n")[0].partition(" They are being")[0].rstrip(".")
        raise InputError(f"Cannot use the formula {text!r}: {cause}.") from None
