"""Mark one file: run its cells in a scratch copy, and then put each exercise's questions to it."""

import shutil
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from bayescheck.grading.calling import Question, Reply
from bayescheck.grading.cells import Cell, needed
from bayescheck.grading.checking import judge
from bayescheck.grading.outcome import REVIEW, Check
from bayescheck.grading.paper import Paper
from bayescheck.grading.rebinding import Rebinding
from bayescheck.grading.session import Ended, Room, Session

_SHARE = 1 / 3  # Of the file's time, for one cell or one exercise.
_TO_SAMPLE = 4  # Times the file's time, for an exercise that has to compile a model and sample it.
_MOST_RESTARTS = 4


@dataclass(frozen=True)
class Marked:
    """`checks` holds the exercises that the file defines. `stopped` is why a script ended."""

    checks: dict[str, Check]
    stopped: str = ""


def mark(
    path: Path, cells: Sequence[Cell], beside: dict[Path, Path], papers: Sequence[Paper], room: Room
) -> Marked:
    """`beside` holds the files to copy along, each by its place relative to this one."""
    answer_names = [paper.name for paper in papers]
    skipped = set(cells) - set(needed(cells, answer_names))
    lost = {name: "a demonstration" for cell in skipped for name in cell.names.binds}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        # Deep enough that a path which starts with ../ stays inside.
        folder = Path(scratch, "of", "the", "grader", "work")
        for place, source in (beside | {Path(path.name): path}).items():
            (folder / place).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, folder / place)
        runner = _Runner(room, folder / path.name, list(cells), skipped, answer_names, lost)
        try:
            checks = [_check(runner, paper, cells) for paper in papers]
            return Marked({each.name: each for each in checks if each}, runner.stopped)
        finally:
            runner.close()


@dataclass
class _Runner:
    """Keeps a process in which the cells have run. If a cell ends it, the next does without."""

    room: Room
    path: Path
    cells: list[Cell]
    skipped: set[Cell]
    answer_names: list[str]
    lost: dict[str, str]
    stopped: str = ""
    fatal: dict[Cell, str] = field(default_factory=dict)
    _session: Session | None = None

    def session(self) -> Session:
        while self._session is None:
            self._run_cells(self._started())
        return self._session

    def _started(self) -> Session:
        """If an import ends the process, it is left to its own cell, which then takes the blame."""
        cells = [cell for cell in self.cells if cell not in self.skipped]
        statements = dict.fromkeys(line for cell in cells for line in cell.names.loads)
        for loads in (list(statements), []):
            self._session = Session(self.room, self.path, self.lost, loads, self.answer_names)
            try:
                self._session.wait_until_ready()
                return self._session
            except Ended:
                self.close()
        raise RuntimeError("The grader's own process did not start.")

    def close(self) -> None:
        if self._session:
            self._session.close()
        self._session = None

    def _run_cells(self, session: Session) -> None:
        start, script = session.clock, self.path.suffix.lower() == ".py"
        for cell in [] if len(self.fatal) > _MOST_RESTARTS else self.cells:
            seconds = self.room.seconds * _SHARE * (2 if script else 1)
            # After slow cells the time is used up, but a definition still needs next to none.
            seconds /= 10 if session.clock - start > self.room.seconds else 1
            try:
                with suppress(TimeoutError):
                    if cell not in self.skipped:
                        session.request(seconds, "run", cell)
                    elif cell.names.checks:
                        session.request(seconds, "record_checks", cell.names.checks)
                self.stopped = session.request(seconds, "stopped") if script else ""
            except Ended as error:
                self.fatal[cell] = self.stopped = str(error)
                self.cells = [each for each in self.cells if each is not cell]
                self.lost |= dict.fromkeys(cell.names.binds, str(error))
                return self.close()
        return None


def _check(runner: _Runner, paper: Paper, cells: Sequence[Cell]) -> Check | None:
    """Judge the answer as the file leaves it and, if that fails, as it was before any rebinding."""
    name = paper.name
    try:
        rebinding = runner.session().request(runner.room.seconds, "find_rebinding", name)
    except TimeoutError, Ended:
        runner.close()
        rebinding = Rebinding()
    defining = [
        cell
        for cell in cells
        if name in cell.names.binds
        and (name in cell.definitions or cell.number not in rebinding.cell_numbers)
    ]
    final = _judge_answer(runner, paper, defining, use_snapshot=False)
    if not rebinding.names or (final and final.status == "right"):
        return final
    earlier = _judge_answer(runner, paper, defining, use_snapshot=True)
    if rebinding.is_accidental:
        return earlier
    may_be_right = earlier and earlier.status in ("right", "other convention", REVIEW)
    if earlier and (may_be_right or rebinding.is_definition_lost):
        final_status = final.status if final else "missing"
        return Check(
            name,
            REVIEW,
            f"Later code rebinds {', '.join(rebinding.names)}. The status before that is: "
            f"{earlier.status}. At the end of the file it is: {final_status}.",
        )
    return final or earlier


def _judge_answer(
    runner: _Runner, paper: Paper, defining: list[Cell], *, use_snapshot: bool
) -> Check | None:
    """`defining` holds the cells that define the answer. Return None if it is not defined."""
    name, session = paper.name, runner.session()
    seconds = runner.room.seconds * (_TO_SAMPLE if paper.kind == "draws" else _SHARE)
    limit = session.clock + seconds

    def ask(question: Question) -> Reply:
        timeout = max(limit - session.clock, seconds / 20)
        return session.request(timeout, "ask", name, question, use_snapshot)

    try:
        shape, failure, doubt = session.request(
            seconds, "describe", name, paper.parameters, use_snapshot
        )
        outcome = judge(paper, shape, ask) if shape else None
    except TimeoutError:
        return Check(name, "error", f"It did not finish in {seconds:.3g} s.")
    except Ended as error:
        runner.close()
        return Check(name, "error", f"While it was called, {error}.")

    if doubt := doubt or _doubt_about_the_order(name, defining, runner.fatal):
        here = f" Here it is {outcome.status}." if outcome else ""
        return Check(name, REVIEW, doubt + here)
    if failure and (outcome is None or outcome.status == "open"):
        return Check(name, "error", f"{failure}.")
    return outcome


def _doubt_about_the_order(name: str, defining: list[Cell], fatal: dict[Cell, str]) -> str:
    """The last cell that defines a name decides, unless it ran earlier, or not at all."""
    if not defining:
        return ""
    last = defining[-1]
    if last in fatal:
        return f"Its cell did not run here: {fatal[last]}."
    latest = max(defining, key=lambda cell: (cell.count or 0, cell.number))
    if latest.source == last.source or last.count is None:
        return ""
    return (
        f"Code cells {latest.number} and {last.number} both define it, and the student last ran "
        "the upper one."
    )
