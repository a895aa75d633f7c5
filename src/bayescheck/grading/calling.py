"""Call an answer on a problem, and keep what comes of it. This runs in the student's process."""

import ast
import copy
import inspect
import os
import pickle
import sys
import textwrap
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from bayescheck.grading.cells import names_in
from bayescheck.grading.kinds import read
from bayescheck.grading.readings import Kind, Reading

# An answer that calls into these packages has not done the work itself.
SOLUTION_PACKAGES = tuple(
    f"bayescheck.{name}" for name in ("analytic", "models", "regression", "grading.course")
)
# Errors that may be the fault of this machine, and not of the answer.
SURROUNDINGS = (ImportError, OSError, pickle.UnpicklingError)  # The last is a corrupt cache.


@dataclass(frozen=True, eq=False)
class Question:
    """A problem, and how to read the answer. It holds nothing of the right one.

    `lines` limits how many lines of Python the answer may run.
    """

    inputs: dict[str, Any]
    kind: Kind
    outputs: tuple[str, ...]
    probes: Any = None
    lines: int | None = None


@dataclass(frozen=True, eq=False)
class Reply(Reading):
    """A reading, and what was seen during the call.

    Attributes
    ----------
    unwritten
        It returned nothing, or raised NotImplementedError.
    exception_name
        The class of the exception that it raised, if any.
    library
        The function of bayescheck's own that it called, if it did.
    """

    unwritten: bool = False
    exception_name: str = ""
    changed_arguments: bool = False
    library: str = ""


@dataclass(frozen=True)
class Outline:
    """What shows without calling a function.

    Attributes
    ----------
    unused
        The positions of the arguments that its code never mentions.
    numbers
        The whole numbers that are written into it.
    shadowed
        The arguments in whose place it reads a variable of the notebook with the same name.
    """

    fits: bool = True
    unused: tuple[int, ...] = ()
    numbers: tuple[int, ...] = ()
    has_code: bool = False
    shadowed: tuple[str, ...] = ()


def outline(function: Callable[..., Any], parameters: tuple[str, ...]) -> Outline:
    try:
        bound = _bind_arguments(function, {name: i for i, name in enumerate(parameters)})
    except TypeError:
        return Outline(fits=False)
    try:
        (node,) = ast.parse(textwrap.dedent(inspect.getsource(function))).body
    except OSError, TypeError, SyntaxError, ValueError:
        return Outline()
    if not isinstance(node, ast.FunctionDef) or not bound or hasattr(function, "__wrapped__"):
        return Outline()
    parts = list(ast.walk(node))
    used = {
        part.id for part in parts if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Load)
    }
    used |= {ast.unparse(part.target) for part in parts if isinstance(part, ast.AugAssign)}
    unused = sorted(
        index
        for name, indices in bound.arguments.items()
        if used.isdisjoint({name, "locals", "vars", "eval"})
        for index in (indices if isinstance(indices, tuple) else [indices])
    )
    numbers = {
        part.value for part in parts if isinstance(part, ast.Constant) and type(part.value) is int
    }
    idle = [
        isinstance(s, ast.Raise | ast.Pass) or isinstance(getattr(s, "value", 0), ast.Constant)
        for s in node.body
    ]
    shadowed = tuple(name for name in parameters if name in names_in(node).reads)
    return Outline(True, tuple(unused), tuple(sorted(numbers)), not all(idle), shadowed)


def answer(function: Callable[..., Any], question: Question) -> Reply:
    inputs, called = copy.deepcopy(question.inputs), list[str]()
    try:
        with _quietly():
            call = bind_call(function, inputs)
            with (
                _noting_solutions(called),
                _at_most(question.lines) if question.lines else nullcontext(),
            ):
                result = call()
            if result is None or result is Ellipsis:
                return Reply(error="returns nothing", unwritten=True)
            found = read(result, question.kind, question.outputs, question.probes)
    except (Exception, SystemExit) as error:
        elsewhere = isinstance(error, SURROUNDINGS) and not isinstance(error, TimeoutError)
        return Reply(
            error=f"raises {describe(error, function)}",
            doubt="It needs a package or a file that is not here." if elsewhere else "",
            unwritten=isinstance(error, NotImplementedError),
            exception_name=type(error).__name__,
        )
    changed = any(
        isinstance(before, np.ndarray)
        and not np.array_equal(before, inputs[name], equal_nan=before.dtype.kind == "f")
        for name, before in question.inputs.items()
    )
    return Reply(**vars(found), changed_arguments=changed, library=next(iter(called), ""))


def describe(error: BaseException, source: Any = None) -> str:
    """An exception in one line, with its place in `source`: a function's file, or a file name."""
    name = getattr(getattr(source, "__code__", None), "co_filename", source)
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename == name]
    message = "it asks for input" if isinstance(error, EOFError) else " ".join(str(error).split())
    place = f" at line {lines[-1]}" if lines else ""
    return f"{type(error).__name__}{place}: {message[:200]}".removesuffix(": ")


def bind_call(function: Callable[..., Any], inputs: dict[str, Any]) -> Callable[[], Any]:
    """Return the call of an answer on `inputs`, which are in the order of its exercise."""
    bound = _bind_arguments(function, inputs)
    if bound is None:
        return partial(function, *inputs.values())
    return partial(function, *bound.args, **bound.kwargs)


def _bind_arguments(
    function: Callable[..., Any], inputs: dict[str, Any]
) -> inspect.BoundArguments | None:
    """Bind `inputs` by name where the names match, and otherwise by position."""
    try:
        signature = inspect.signature(function)
    except ValueError:  # A built-in that shows no signature.
        return None
    kinds = {name: parameter.kind for name, parameter in signature.parameters.items()}
    keyword_only = {name for name in inputs if kinds.get(name) is inspect.Parameter.KEYWORD_ONLY}
    expected = [name for name in inputs if name not in keyword_only]
    if all(kinds.get(name) is inspect.Parameter.POSITIONAL_OR_KEYWORD for name in expected):
        return signature.bind(**inputs)
    # Only names that exchange positions among themselves are moved. In rms_error(y, t) for
    # rms_error(predicted, y), the student's y is the prediction.
    moves = {old: new for old, new in zip(expected, kinds, strict=False) if new in expected}
    while unpaired := moves.keys() - moves.values():
        moves = {old: new for old, new in moves.items() if old not in unpaired}
    positional = [inputs[moves.get(name, name)] for name in expected]
    return signature.bind(*positional, **{name: inputs[name] for name in keyword_only})


@contextmanager
def _quietly() -> Iterator[None]:
    with (
        open(os.devnull, "w", encoding="utf-8") as nowhere,
        redirect_stdout(nowhere),
        redirect_stderr(nowhere),
        warnings.catch_warnings(action="ignore"),
    ):
        yield


@contextmanager
def _noting_solutions(called: list[str]) -> Iterator[None]:
    watch = sys.monitoring
    tool = next(number for number in (4, 3, 5) if watch.get_tool(number) is None)

    def started(code: Any, offset: int) -> Any:
        if not sys._getframe(1).f_globals.get("__name__", "").startswith(SOLUTION_PACKAGES):
            return watch.DISABLE  # For this code alone, which then runs at its full speed.
        if not called and not code.co_name.startswith("<") and code.co_flags & inspect.CO_NEWLOCALS:
            called.append(code.co_qualname.partition(".")[0])
        return None

    watch.use_tool_id(tool, "bayescheck")
    watch.register_callback(tool, watch.events.PY_START, started)
    watch.set_events(tool, watch.events.PY_START)
    try:
        yield
    finally:
        watch.set_events(tool, 0)
        watch.free_tool_id(tool)


@contextmanager
def _at_most(lines: int) -> Iterator[None]:
    def count(frame: Any, event: str, value: Any) -> Any:
        nonlocal lines
        lines -= 1
        if lines == 0:
            raise TimeoutError
        return count

    previous = sys.gettrace()
    sys.settrace(count)
    try:
        yield
    finally:
        sys.settrace(previous)
