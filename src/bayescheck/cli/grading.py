"""`bayescheck check`."""

import glob
import secrets
import tempfile
import textwrap
from argparse import Namespace
from collections import Counter
from multiprocessing.util import get_temp_dir
from pathlib import Path

from bayescheck import surroundings
from bayescheck.cli.terminal import STATUS, progress
from bayescheck.errors import InputError
from bayescheck.files import folder as folders
from bayescheck.files import marks
from bayescheck.files.gradebook import Gradebook, read_gradebook
from bayescheck.files.gradebook_writer import write_gradebook
from bayescheck.files.spreadsheet import write_csv
from bayescheck.grading import course
from bayescheck.grading.classroom import Graded, grade
from bayescheck.grading.loading import doubts_about, is_a_file, load_exercises
from bayescheck.grading.outcome import REVIEW, Check
from bayescheck.grading.session import Room
from bayescheck.grading.submissions import collect
from bayescheck.inputs import positive, whole
from bayescheck.text import printable

_GRADEBOOK = "gradebook.csv"


def check(arguments: Namespace) -> int:
    paths = [match for pattern in arguments.files for match in _expand(pattern)]
    _refuse_bad_places(arguments)
    gradebook = arguments.gradebook and read_gradebook(arguments.gradebook, arguments.column)
    seconds = positive(arguments.time_limit, "--time-limit")
    room = Room(seconds, int(positive(arguments.memory_limit, "--memory-limit")))
    seed = secrets.randbelow(10**9) if arguments.seed is None else arguments.seed
    whole(seed, "--seed", 0, 2**63 - 1)
    exercises = load_exercises(arguments.exercises) or None
    own = [each for each in (exercises or {}).values() if each not in course.EXERCISES.values()]
    notes = [note for each in own for note in doubts_about(each)]

    surroundings.remove_at_the_end(get_temp_dir())  # The workers are started through it.
    sources = [Path(word) for word in arguments.exercises if is_a_file(word)]
    not_work = [*sources, *filter(None, [arguments.out])]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        submissions = collect(paths, Path(scratch), not_work)
        if arguments.plot and len(submissions) > 1:
            raise InputError("--plot takes one file at a time.")
        graded = grade(submissions, exercises, room, seed, progress, sources)
    progress.clear()
    if not any(each.checks or each.stopped for each in graded):
        names = ", ".join(name for name, each in course.EXERCISES.items() if each.textbook)
        raise InputError(f"No exercise is defined. Give --exercises, or define one of: {names}.")

    for each in graded:
        _print(each, brief=bool(arguments.csv or arguments.out))
    outcomes = [(each, outcome) for each in graded for outcome in _outcomes(each)]
    if arguments.csv:
        _write_grades(arguments.csv, outcomes)
    if arguments.out:
        notes = _write_marks(arguments, graded, gradebook, seed, notes)
    print(*map(printable, notes), f"The problems were drawn with --seed {seed}.", sep="\n")
    if arguments.plot:
        _plot(graded[0], arguments.plot)
    verdicts = {outcome.verdict for _, outcome in outcomes if outcome.status != "missing"}
    words = ("disagree", "inconclusive", "agree")
    return STATUS[next((word for word in words if word in verdicts), "inconclusive")]


def _refuse_bad_places(arguments: Namespace) -> None:
    """Before any work."""
    if arguments.csv and arguments.csv.suffix.lower() != ".csv":
        raise InputError(f"--csv would overwrite {arguments.csv}: its name must end in .csv.")
    if arguments.csv and not arguments.csv.parent.is_dir():
        raise InputError(f"There is no folder {arguments.csv.parent} for the grades.")
    if arguments.gradebook and not arguments.out:
        raise InputError("--gradebook needs --out DIR, where its filled-in copy goes.")
    if (
        arguments.gradebook
        and arguments.csv
        and arguments.csv.resolve() == arguments.gradebook.resolve()
    ):
        raise InputError("--csv would overwrite the gradebook.")
    if arguments.column and not arguments.gradebook:
        raise InputError("--column goes with --gradebook.")
    if arguments.replace_grades and not arguments.gradebook:
        raise InputError("--replace-grades goes with --gradebook.")
    if arguments.out:
        names = [*marks.FILES, _GRADEBOOK] if arguments.gradebook else marks.FILES
        folders.check_free(arguments.out, "marks", names)


def _outcomes(graded: Graded) -> list[Check]:
    """With no exercise known, a file that did not run still gets a row."""
    if graded.checks or not graded.stopped:
        return list(graded.checks.values())
    return [
        Check("all", "error" if graded.has_code else REVIEW, f"The file stopped: {graded.stopped}.")
    ]


def _write_grades(path: Path, outcomes: list[tuple[Graded, Check]]) -> None:
    table = [
        [each.submission.label, c.name, c.verdict, c.status, c.feedback] for each, c in outcomes
    ]
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        draft = Path(scratch) / "grades.csv"
        write_csv(draft, [["file", "exercise", "verdict", "status", "feedback"], *table])
        draft.replace(path)
    print(f"Grades: {path}")


def _write_marks(
    arguments: Namespace,
    graded: list[Graded],
    gradebook: Gradebook | None,
    seed: int,
    notes: list[str],
) -> list[str]:
    folder = arguments.out
    with folders.replacing(folder, "marks") as staging:
        if gradebook:
            more = write_gradebook(
                staging / _GRADEBOOK, gradebook, graded, replace_grades=arguments.replace_grades
            )
            notes = [*notes, f"Gradebook: {folder / _GRADEBOOK}", *more]
        marks.write_marks(staging, graded, seed, notes)
    return [
        f"Marks: {folder / 'marks.csv'}",
        f"Summary and feedback: {folder / 'summary.html'}",
        *notes,
    ]


def _expand(pattern: Path) -> list[Path]:
    """Windows shells leave wildcards to the program."""
    matches = [pattern] if pattern.exists() else sorted(map(Path, glob.glob(str(pattern))))
    if not matches:
        raise InputError(f"There is no file {pattern}.")
    return matches


def _print(graded: Graded, *, brief: bool) -> None:
    counts = Counter(outcome.status for outcome in graded.checks.values())
    tally = ", ".join(f"{count} {status}" for status, count in counts.items())
    stopped = f" (the file stopped: {graded.stopped})" if graded.stopped else ""
    print(printable(f"{graded.submission.label}: {tally or 'nothing to check'}{stopped}"))
    for outcome in [] if brief else graded.checks.values():
        if outcome.status != "missing":
            print(textwrap.indent("\n".join(map(printable, repr(outcome).splitlines())), "  "))


def _plot(graded: Graded, folder: Path) -> None:
    from bayescheck.plots.style import save

    figures = {}
    for name in ("posterior", "predictive"):
        if name in graded.checks and graded.checks[name].status != "missing":
            progress("Sampling")
            try:
                figures[f"your-{name}.png"] = graded.checks[name].plot()
            except ValueError as error:
                progress.clear()
                print(f"Your {name} cannot be drawn: {error}")
    progress.clear()
    if not figures:
        print("There is no posterior or predictive to draw.")
        return
    with folders.replacing(folder, "check") as staging:
        for name, figure in figures.items():
            save(figure, staging / name)
    print(f"Figures: {', '.join(str(folder / name) for name in figures)}")
