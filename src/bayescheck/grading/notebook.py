"""Run a submission's cells through IPython, and note what did not run. This runs students' code."""

import ast
import builtins
import re
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from IPython.core.error import UsageError
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from bayescheck.grading.calling import SURROUNDINGS, describe
from bayescheck.grading.cells import Cell, Names, names_in
from bayescheck.grading.rebinding import AnswerHistory, list_globals

_SKIPPED_MAGICS = "pip conda mamba micromamba uv sx sc system timeit debug edit load gui".split()  # noqa: SIM905
_GUARD = "__bayescheck_guard__"


class OutOfTime(BaseException):
    """Not an Exception, so that a student's `except Exception` does not swallow it."""


class Skipped(OSError):
    """A shell command, an installation or a timing, which the grader never runs."""


class _Shell(InteractiveShell):
    def system(self, *args: Any, **kwargs: Any) -> None:
        _skip()

    getoutput = system

    def enable_matplotlib(self, gui: str | None = None) -> tuple[None, str]:
        return None, "agg"

    def showtraceback(self, *args: Any, **kwargs: Any) -> None:
        """Nobody reads it, and it is slow to make."""


class Notebook(ast.NodeTransformer):
    """A statement that fails costs only itself: the rest of its cell still runs.

    Attributes
    ----------
    lost
        Names whose values may differ from the student's own run, each with the cause.
    failed
        Names that the student's own errors left unset, each with the error.
    stopped
        The last error that ended a cell.
    history
        The last definition of each of `answer_names`.
    """

    def __init__(self, path: Path, lost: dict[str, str], answer_names: Sequence[str]) -> None:
        config = Config({"HistoryManager": {"enabled": False}})
        self.shell = _Shell.instance(config=config, ipython_dir=str(path.parent.parent))
        self.lost, self.failed, self.stopped = dict(lost), dict[str, str](), ""
        self.history = AnswerHistory(self.shell.user_ns)
        self._answer_values: dict[str, Any] = dict.fromkeys(answer_names)
        self._folder, self._cell = path.parent, Cell("")
        self._statements = list[tuple[ast.stmt, Names]]()
        self._script = path.suffix.lower() == ".py"
        if self._script:  # What stands under `if __name__ == "__main__"` is not for the grader.
            self.shell.user_ns.update(__name__="submission", __file__=str(path))
            sys.modules["submission"] = self.shell.user_module
        for name in [*_SKIPPED_MAGICS, *self.shell.magics_manager.lsmagic()["cell"]]:
            if name not in ("time", "capture", "prun", "writefile", "file"):
                self.shell.register_magic_function(_skip, "cell", name)
            if name in _SKIPPED_MAGICS:
                self.shell.register_magic_function(_skip, "line", name)
        self.shell.ast_transformers.append(self)
        setattr(builtins, _GUARD, self._guard)
        sys.addaudithook(_no_installing)

    def run(self, cell: Cell) -> None:
        self._cell = cell
        result = self.shell.run_cell(cell.source, store_history=False, silent=True)
        if isinstance(error := result.error_before_exec, SyntaxError):
            where = "at" if self._script else f"in code cell {cell.number},"
            self.stopped = f"SyntaxError {where} line {error.lineno}: {error.msg}"
            self.failed |= dict.fromkeys(cell.definitions, self.stopped)
            self.history.mark_superseded(cell.definitions)
        elif error := error or result.error_in_exec:
            self.stopped = _described(error)

    def answer(self, name: str) -> Any:
        """The student's own function: `from scipy.optimize import least_squares` is no answer."""
        value = self.shell.user_ns.get(name)
        home = sys.modules.get(getattr(value, "__module__", None) or "")
        place = Path(getattr(home, "__file__", None) or self._folder).resolve()
        borrowed = getattr(home, name, None) is value and not place.is_relative_to(
            self._folder.resolve()
        )
        return value if callable(value) and not borrowed else None

    def doubt_about(self, name: str) -> str:
        """Why this name, or something that it uses, may not be as the student had it."""
        pending, seen = [name], set[str]()
        while pending:
            if (used := pending.pop()) in self.lost:
                what = "It" if used == name else f"It uses {used}, which"
                return f"{what} comes from a statement that did not run here: {self.lost[used]}."
            if used not in seen:
                seen.add(used)
                pending += list_globals(self.shell.user_ns.get(used), self.shell.user_ns)
        return ""

    def visit_Module(self, module: ast.Module) -> ast.Module:
        """IPython calls this with each cell."""
        for place, statement in enumerate(module.body):
            # A bare `raise` is meant to end the cell.
            if isinstance(statement, ast.Raise) or getattr(statement, "module", "") == "__future__":
                continue
            guarded: Any = ast.parse(f"with {_GUARD}({len(self._statements)}): pass").body[0]
            for part in ast.walk(guarded):
                ast.copy_location(part, statement)
            self._statements.append((statement, names_in(statement)))
            guarded.body, module.body[place] = [statement], guarded
        return module

    @contextmanager
    def _guard(self, number: int) -> Iterator[None]:
        (statement, names), cell = self._statements[number], self._cell
        self.history.record_checks(names.checks)
        # A function looks its names up only when it is called.
        inherited = (self.lost[name] for name in names.reads if name in self.lost)
        cause = None if names.binds & set(cell.definitions) else next(inherited, None)
        try:
            yield
        except SystemExit:
            raise
        except BaseException as error:
            elsewhere = isinstance(
                error, (*SURROUNDINGS, OutOfTime, EOFError, MemoryError, UsageError)
            )
            bound = set(names.binds - (names.imports & self.shell.user_ns.keys()))
            if re.match(r"\s*%%(?!time\b|capture|writefile|file)", cell.source):
                bound |= set(cell.definitions)
            if cause or elsewhere:
                self.lost |= dict.fromkeys(bound, cause or _described(error))
            else:
                self.failed |= dict.fromkeys(bound, _described(error))
        else:
            for name in names.binds:
                self.lost.pop(name, None)
                self.failed.pop(name, None)
            self.lost |= dict.fromkeys(names.binds, cause) if cause else {}
        finally:
            self._record_answers(statement, names)

    def _record_answers(self, statement: ast.stmt, names: Names) -> None:
        """Update `history` after `statement` has run."""
        for name, previous in self._answer_values.items():
            value = self._answer_values[name] = self.shell.user_ns.get(name)
            if value is previous and name not in names.binds:
                continue
            if value is not previous and self.answer(name) is not None:
                self.history.record_definition(name, value, self.doubt_about(name))
            elif _is_plain_rebinding(statement, name):
                self.history.record_rebinding(name, self._cell.number)
            else:
                self.history.mark_superseded([name])
        self.history.record_globals()


def _is_plain_rebinding(statement: ast.stmt, name: str) -> bool:
    """Return True if `statement` binds `name` once, and so cannot hide a definition of it."""
    nodes = list(ast.walk(statement))
    if any(isinstance(node, ast.FunctionDef) and node.name == name for node in nodes):
        return False
    targets = [n.id for n in nodes if isinstance(n, ast.Name) and not isinstance(n.ctx, ast.Load)]
    targets += [n.asname or n.name for n in nodes if isinstance(n, ast.alias)]
    return targets.count(name) == 1


def _described(error: BaseException) -> str:
    """With its line in the cell."""
    frames = traceback.extract_tb(error.__traceback__)
    return describe(error, next((each.filename for each in frames if each.name == "<module>"), ""))


def _skip(*args: Any) -> None:
    raise Skipped("the grader runs no shell commands, installations or timings")


def _no_installing(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "os.system" or (
        event == "subprocess.Popen" and re.search(r"\binstall\b", str(arguments[1]))
    ):
        _skip()
