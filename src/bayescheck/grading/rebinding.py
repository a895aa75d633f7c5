"""Keep each answer's last definition and its globals, in case later statements rebind them."""

import builtins
import dis
import inspect
from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, partial
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

_UNBOUND = object()


@dataclass(frozen=True)
class Rebinding:
    """What later statements changed about one answer.

    Attributes
    ----------
    names
        The answer's name, or the globals that it reads, whose values differ from its snapshot.
    is_accidental
        True if no change can be a revision of the answer, so that the snapshot may earn the mark.
    is_definition_lost
        A definition came after the snapshot and was rebound too, so that it cannot be judged.
    cell_numbers
        The cells that bound the answer's name to something other than a definition.
    """

    names: tuple[str, ...] = ()
    is_accidental: bool = False
    is_definition_lost: bool = False
    cell_numbers: frozenset[int] = frozenset()


@dataclass
class Snapshot:
    """An answer and the globals that it reads, as of its last definition or self-check.

    `superseded` holds the names in `values` that may have a later definition.
    """

    values: dict[str, Any]
    review_reason: str = ""
    is_checked: bool = False
    superseded: set[str] = field(default_factory=set)
    rebinding_cells: set[int] = field(default_factory=set)


class AnswerHistory:
    """The snapshots of the answers in `namespace`, by the names of their exercises."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self.snapshots: dict[str, Snapshot] = {}
        self._namespace, self._scope = namespace, ChainMap(namespace, vars(builtins))

    def record_definition(self, name: str, value: Any, review_reason: str) -> None:
        """Start a new snapshot, if the callable `value` is certainly a definition of `name`."""
        # A callable object, such as a fitted interpolator, may be a result and not an answer.
        is_function = inspect.isroutine(value) or isinstance(value, partial | np.vectorize)
        if is_function or name not in self.snapshots:
            self.snapshots[name] = Snapshot({name: value}, review_reason)
        else:
            self.mark_superseded([name])

    def record_rebinding(self, name: str, cell_number: int) -> None:
        if snapshot := self.snapshots.get(name):
            snapshot.rebinding_cells.add(cell_number)

    def record_globals(self) -> None:
        """Add each global on its first binding, which may follow the definition that reads it."""
        for name, snapshot in self.snapshots.items():
            snapshot.values = self._collect_values(name, ChainMap(snapshot.values, self._scope))
            snapshot.superseded.update(
                key
                for key in self._list_changes(snapshot)
                if key != name and self._is_redefinition(snapshot.values[key], self._scope.get(key))
            )

    def record_checks(self, names: Iterable[str]) -> None:
        """Update the snapshots of `names` to the values that the student's self-check saw."""
        for name in self.snapshots.keys() & names:
            snapshot = self.snapshots[name]
            retained = {
                key: value
                for key, value in snapshot.values.items()
                if key == name or _is_shadowed(value, self._scope.get(key))
            }
            snapshot.values = self._collect_values(name, ChainMap(retained, self._scope))
            snapshot.superseded &= retained.keys()
            snapshot.is_checked = True

    def mark_superseded(self, names: Iterable[str]) -> None:
        for name in self.snapshots.keys() & names:
            self.snapshots[name].superseded.add(name)

    def find_rebinding(self, name: str) -> Rebinding:
        """Compare the snapshot of `name` with the namespace."""
        if not (snapshot := self.snapshots.get(name)):
            return Rebinding()
        changes = self._list_changes(snapshot)
        shadowed = {k for k in changes if _is_shadowed(snapshot.values[k], self._scope.get(k))}
        # Without a self-check, nothing says which of a constant's values the student meant.
        is_unambiguous = snapshot.is_checked or set(changes) <= {name, *shadowed}
        return Rebinding(
            tuple(changes),
            is_accidental=is_unambiguous and not snapshot.superseded,
            is_definition_lost=bool(shadowed and snapshot.superseded),
            cell_numbers=frozenset(snapshot.rebinding_cells),
        )

    @contextmanager
    def restore_snapshot(self, name: str) -> Iterator[None]:
        """Bind the values of one snapshot, and undo that on exit."""
        values = self.snapshots[name].values
        current = {key: self._namespace[key] for key in values if key in self._namespace}
        self._namespace.update(values)
        try:
            yield
        finally:
            for key in values:
                self._namespace.pop(key, None)
            self._namespace.update(current)

    def _list_changes(self, snapshot: Snapshot) -> list[str]:
        return [
            k for k, value in snapshot.values.items() if self._scope.get(k, _UNBOUND) is not value
        ]

    def _is_redefinition(self, previous: Any, current: Any) -> bool:
        """Return True if a callable replaces, or is, one that the student defined."""
        modules = [getattr(v, "__module__", "") for v in (previous, current) if callable(v)]
        return callable(current) and self._namespace["__name__"] in modules

    def _collect_values(self, name: str, scope: Mapping[str, Any]) -> dict[str, Any]:
        """Return the values in `scope` of `name` and of every global that it reads, recursively."""
        values, pending = dict[str, Any](), [name]
        while pending:
            if (key := pending.pop()) in scope and key not in values:
                values[key] = scope[key]
                pending += list_globals(values[key], self._namespace)
        return values


def list_globals(value: Any, namespace: dict[str, Any]) -> Iterator[str]:
    """Yield the names in `namespace` that a function, or a class's methods, look up."""
    if isinstance(value, ModuleType):  # Asking PyMC for a name that it lacks loads ArviZ.
        return
    members = list(vars(value).values()) if isinstance(value, type) else [value]
    if isinstance(value, partial):
        members.append(value.func)
    elif inspect.getattr_static(value, "__wrapped__", None):  # It runs no student's __getattr__.
        members.append(inspect.unwrap(value))
    codes = [
        member.__code__
        for member in members
        if isinstance(member, FunctionType | MethodType)
        and getattr(member, "__globals__", None) is namespace
    ]
    while codes:
        code = codes.pop()
        codes += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
        yield from _list_global_loads(code)


@cache
def _list_global_loads(code: CodeType) -> list[str]:
    return [step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL"]


def _is_shadowed(previous: Any, current: Any) -> bool:
    """Return True if a module or a callable has been replaced by data, or deleted."""
    was_code, is_code = (callable(v) or isinstance(v, ModuleType) for v in (previous, current))
    return was_code and not is_code
