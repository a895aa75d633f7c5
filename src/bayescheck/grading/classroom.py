"""Grade a class. Each file runs in a process of its own, which is no sandbox."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from bayescheck.errors import InputError
from bayescheck.grading import course, lessons
from bayescheck.grading.cells import Cell, find_text_definitions, read_cells
from bayescheck.grading.exercise import Exercise
from bayescheck.grading.marking import Marked, mark
from bayescheck.grading.outcome import REVIEW, Check
from bayescheck.grading.paper import set_paper
from bayescheck.grading.session import Room, ready_to_start
from bayescheck.grading.submissions import Submission, named_in

# What to import once for all, if this much is mentioned by more than one file.
PRELOADED_MODULES = {
    "scipy": ["scipy.stats"],
    "matplotlib|plots": ["matplotlib.pyplot"],
    "bayescheck.plots": ["bayescheck.plots.estimates", "bayescheck.plots.posteriors"],
    "bayescheck.notebooks": ["bayescheck.notebooks.exercises"],
    "pandas": ["pandas"],
    "sklearn": ["sklearn.linear_model", "sklearn.datasets"],
    "pymc|arviz": ["bayescheck.verification", "arviz"],
}


@dataclass(frozen=True)
class Graded:
    """`checks` has each exercise that was set for this student, and `marks` what each is worth."""

    submission: Submission
    checks: dict[str, Check]
    marks: dict[str, float]
    stopped: str = ""
    has_code: bool = True

    @property
    def is_marked(self) -> bool:
        """False if no exercise is decided, so that `total` means nothing."""
        return bool(self.earned)

    @property
    def is_final(self) -> bool:
        return self.is_marked and not self.to_review

    @property
    def to_review(self) -> list[str]:
        """Right algebra in another convention is for the lecturer to weigh too."""
        return [n for n, each in self.checks.items() if each.status in (REVIEW, "other convention")]

    @property
    def earned(self) -> dict[str, float]:
        """For all but the exercises `to_review`."""
        decided = [name for name in self.checks if name not in self.to_review]
        return {name: self.marks[name] * (self.checks[name].status == "right") for name in decided}

    @property
    def total(self) -> float:
        return sum(self.earned.values())

    @property
    def out_of(self) -> float:
        return sum(self.marks.values())


@dataclass(frozen=True, eq=False)
class _Work:
    """One student's files as cells, and the exercises of any lessons that are among them.

    `text_definitions` maps each function in a Markdown or raw cell to the name of its notebook.
    """

    submission: Submission
    files: dict[Path, list[Cell]]
    troubles: list[str]
    exercises: list[str]
    text_definitions: dict[str, Path]


def grade(
    submissions: Sequence[Submission],
    exercises: Mapping[str, Exercise] | None,
    room: Room,
    seed: int,
    progress: Callable[[str], None],
    sources: Sequence[Path] = (),
) -> list[Graded]:
    """Without `exercises`, a lesson is marked on its own, and another file on those of the class.

    Data files that lie beside the `sources` of the exercises are there for the students' code too.
    """
    works = [_read(each, must_be_a_lesson=exercises is None) for each in submissions]
    offered = exercises or course.EXERCISES
    in_lessons = {name for work in works for name in work.exercises}
    usual = exercises or [
        name
        for name, each in offered.items()
        if (name in in_lessons if in_lessons else each.textbook)
    ]
    paper = cache(lambda name: set_paper(offered[name], seed))

    def one(work: _Work) -> tuple[list[str], list[tuple[Path, Marked]]]:
        names = list(usual if exercises or not work.exercises else work.exercises)
        with room.turn:
            papers, marked = list(map(paper, names)), []
            for path, cells in work.files.items():
                beside = _shared(path, sources) | work.submission.beside(path)
                marked.append((path, mark(path, cells, beside, papers, room)))
        return names, marked

    results = []
    with ready_to_start(_modules(works)), ThreadPoolExecutor(_cores()) as pool:
        try:
            for result in pool.map(one, works):
                results.append(result)
                progress(f"Checking: {len(results)} of {len(works)}")
        finally:
            room.abandoned.set()
    # Where nothing says what was set, it is whatever anyone in the class attempted.
    attempted = {name for _, marked in results for _, each in marked for name in each.checks}
    attempted |= {name for work in works for name in work.text_definitions}
    graded = []
    for work, (names, marked) in zip(works, results, strict=True):
        names = names if exercises or in_lessons else [n for n in names if n in attempted]
        stopped = "; ".join(work.troubles or [each.stopped for _, each in marked if each.stopped])
        checks = {
            name: _review_text_definition(_together(name, work, marked, stopped), work)
            for name in names
        }
        marks = {name: offered[name].marks for name in names}
        graded.append(Graded(work.submission, checks, marks, stopped, has_code=bool(work.files)))
    return graded


def _read(submission: Submission, must_be_a_lesson: bool) -> _Work:
    files, troubles, exercises = {}, list(submission.troubles), []
    text_definitions = dict[str, Path]()
    for path in submission.code:
        try:
            cells = read_cells(path)
        except InputError as error:
            troubles.append(str(error))
            continue
        files[path], own = lessons.recognise(cells)
        exercises += own
        text_definitions |= dict.fromkeys(
            find_text_definitions(path, cells), submission.files[path]
        )
        if must_be_a_lesson and not own and any(cell.handed_out for cell in cells):
            raise InputError(
                f"{path.name} was handed out with exercises of its own: give --exercises."
            )
    if not (files or troubles):
        troubles.append("there is no .py or .ipynb file")
    return _Work(submission, files, troubles, list(dict.fromkeys(exercises)), text_definitions)


def _together(name: str, work: _Work, marked: list[tuple[Path, Marked]], stopped: str) -> Check:
    """One outcome from all of a student's files. An untouched stub yields to an attempt."""
    found = {path: each.checks[name] for path, each in marked if name in each.checks}
    tried = {path: each for path, each in found.items() if each.status != "open"}
    first = next(iter((tried or found).values()), None)
    if len({each.status for each in tried.values()}) > 1:
        where = " and ".join(
            f"{each.status} in {work.submission.files[path]}" for path, each in tried.items()
        )
        return Check(name, REVIEW, f"It is {where}.")
    if work.troubles and not tried:
        return Check(name, REVIEW, f"Not everything could be read: {stopped}.")
    if first:
        return first
    if stopped:
        return Check(name, "error", f"The file stopped: {stopped}.")
    return Check(name, "missing", "The file does not define it.")


def _review_text_definition(check: Check, work: _Work) -> Check:
    """An answer in a cell that never runs may be the one that the student meant."""
    if check.status in ("right", REVIEW) or check.name not in work.text_definitions:
        return check
    return Check(
        check.name,
        REVIEW,
        f"A Markdown or raw cell of {work.text_definitions[check.name]} defines it, or a function "
        f"that it uses, and such cells do not run. In the code cells it is: {check.status}.",
    )


def _shared(path: Path, sources: Sequence[Path]) -> dict[Path, Path]:
    found = {place: file for each in sources for place, file in named_in(path, each.parent).items()}
    solutions = {each.resolve() for each in sources}
    return {p: f for p, f in found.items() if f.resolve() not in solutions and f.suffix != ".ipynb"}


def _modules(works: Sequence[_Work]) -> list[str]:
    texts = ["\n".join(c.source for c in cells) for work in works for cells in work.files.values()]
    return [
        module
        for words, modules in PRELOADED_MODULES.items()
        if sum(bool(re.search(words, text)) for text in texts) > 1
        for module in modules
    ]


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
