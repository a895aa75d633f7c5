"""The exercises that a lecturer has set. This runs the lecturer's own file."""

import sys
import warnings
from collections.abc import Sequence
from contextlib import chdir, redirect_stdout
from dataclasses import replace
from io import StringIO
from pathlib import Path
from typing import Any
from unittest.mock import MagicMock

import numpy as np

from bayescheck.derivation.problems import blind_spots
from bayescheck.errors import InputError
from bayescheck.grading import course, lessons
from bayescheck.grading.calling import describe
from bayescheck.grading.cells import as_python, needed, read_cells
from bayescheck.grading.determinism import RandomReferenceError, mentions_random_numbers
from bayescheck.grading.exercise import Exercise
from bayescheck.grading.paper import set_paper


def load_exercises(words: Sequence[str]) -> dict[str, Exercise]:
    """Each word is a .py or .ipynb file, one of the course's exercises, or a lesson's number."""
    by_lesson = {each["lesson"].partition("-")[0]: each["exercises"] for each in lessons.editions()}
    found: dict[str, Exercise] = {}
    for word in words:
        if is_a_file(word):
            new = exercises_in(Path(word))
        elif word in course.EXERCISES or word in by_lesson:
            new = {name: course.EXERCISES[name] for name in by_lesson.get(word, [word])}
        else:
            raise InputError(
                f"{word!r} is not a .py or .ipynb file, a lesson's number, or one of the course's "
                f"exercises: {', '.join(sorted(course.EXERCISES))}."
            )
        if twice := [name for name in new if found.get(name, new[name]) is not new[name]]:
            raise InputError(f"Two different exercises are called {twice[0]}.")
        found |= new
    return found


def is_a_file(word: str) -> bool:
    return word.lower().endswith((".py", ".ipynb"))


def exercises_in(path: Path) -> dict[str, Exercise]:
    """Of a notebook, only the cells that the exercises need are run, and no magics."""
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    cells = [replace(cell, handed_out="exercise" not in cell.source) for cell in read_cells(path)]
    namespace: dict[str, Any] = {"__name__": "exercises", "__file__": str(path.resolve())}
    namespace["get_ipython"] = MagicMock()
    sys.path.append(folder := str(path.resolve().parent))
    try:
        with chdir(folder), redirect_stdout(StringIO()):
            for cell in needed(cells, []):
                exec(compile(as_python(cell.source), path.name, "exec"), namespace)
    except RandomReferenceError:
        raise
    except Exception as error:
        where = f"code cell {cell.number} of {path}" if len(cells) > 1 else path
        raise InputError(f"Running {where} fails: {describe(error, path.name)}.") from None
    finally:
        sys.path.remove(folder)  # Or the students' processes could import the solutions.
    found = {each.name: each for each in namespace.values() if isinstance(each, Exercise)}
    if not found:
        raise InputError(f"{path} has no function under @bc.exercise(problems).")
    return found


def doubts_about(exercise: Exercise) -> list[str]:
    """What could let a wrong answer pass. A solution that its own model refutes is an error."""
    try:
        problems = exercise.draw(np.random.default_rng(0))
    except Exception as error:
        raise InputError(f"The problems for {exercise.name} fail: {describe(error)}.") from None
    notes = list(blind_spots(problems))
    if mentions_random_numbers(exercise.reference) and set_paper(exercise, 0).kind != "draws":
        notes.append(
            "The solution seems to draw seeded random numbers. Only an answer that makes the "
            "same draws in the same order will match."
        )
    if exercise.model:
        from bayescheck.derivation.verify import verify_derivation

        with warnings.catch_warnings(action="ignore"):
            result = verify_derivation(
                exercise.model,
                exercise.reference,
                problems,
                seed=0,
                draws=0,
                level=1e-6,
                progress=False,
            )
        if result.verdict == "disagree":
            raise InputError(
                f"The solution of {exercise.name} does not fit its model. {result.reason}"
            )
    return [f"{exercise.name}: {note}" for note in notes]
