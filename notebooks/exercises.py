"""What a lesson uses beside `bc.check`, so that no answer can stop it or mislead it."""

import logging
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Thread
from typing import Any

import numpy as np
from IPython.display import display

from bayescheck import progress
from bayescheck.grading.calling import bind_call
from bayescheck.grading.checking import check
from bayescheck.grading.course import EXERCISES
from bayescheck.grading.kinds import kind_of
from bayescheck.grading.readings import as_numbers, gap, read_numbers


def checked(function: Callable[..., Any], name: str) -> Callable[..., Any]:
    """Show the check of an exercise. Return the student's function if it is right, or else ours."""
    with waiting(f"Checking {name}"):
        outcome = check(function, name)
    display(outcome)
    if outcome.status != "right":
        print("Until it is right, the lesson goes on with our own.")
        return EXERCISES[name]
    return _in_our_form(function, name)


def _in_our_form(function: Callable[..., Any], name: str) -> Callable[..., Any]:
    """A right answer may still use other names or containers than the later cells expect."""
    exercise = EXERCISES[name]

    def call(*arguments: Any) -> Any:
        try:  # On copies, since an answer may change its arguments.
            copies = (a.copy() if isinstance(a, np.ndarray) else a for a in arguments)
            theirs = bind_call(function, dict(zip(exercise.parameters, copies, strict=True)))()
        except Exception as error:
            print(f"Here your {name} raises {type(error).__name__}, so the lesson uses ours.")
            return exercise(*arguments)
        if (kind := kind_of(theirs)) == "draws":
            return theirs
        ours = exercise(*arguments)
        if kind == "numbers":
            found, right = (read_numbers(each, exercise.returns).outputs for each in (theirs, ours))
            if found and right and max(map(gap, found, right, strict=True)) < 1e-3:
                return found if len(found) > 1 else found[0]
            print(f"Here your {name} gives other numbers, so the lesson uses ours.")
            return ours
        if kind == "model" and (lacking := ours.named_vars.keys() - theirs.named_vars.keys()):
            print(f"The lesson needs the names {', '.join(sorted(lacking))}, so it uses our model.")
            return ours
        return theirs if type(theirs) is type(ours) else ours

    return call


@contextmanager
def attempt() -> Iterator[None]:
    """Around code that calls an unchecked answer: an error is reported, and the lesson goes on."""
    try:
        yield
    except Exception as error:
        is_open = isinstance(error.__cause__ or error, NotImplementedError)
        print("The exercise is still open." if is_open else f"That did not run. {error}")


@contextmanager
def waiting(stage: str) -> Iterator[None]:
    """Count the seconds under a cell. An interrupt ends it, though `pm.sample` swallows one."""
    done, interrupted, start = Event(), Event(), time.monotonic()

    def interrupt(*_: Any) -> None:
        interrupted.set()
        raise KeyboardInterrupt

    def count() -> None:
        while not done.wait(1):
            report(f"{stage}: {time.monotonic() - start:.0f} s")

    with progress.shown(None) as report:
        report(stage)
        clock, before = Thread(target=count, daemon=True), signal.signal(signal.SIGINT, interrupt)
        silenced = logging.root.manager.disable
        logging.disable(max(silenced, logging.INFO))  # PyMC's notes would show in red, like errors.
        clock.start()
        try:
            yield
        finally:
            done.set()
            clock.join()
            logging.disable(silenced)
            signal.signal(signal.SIGINT, before)
    if interrupted.is_set():
        raise KeyboardInterrupt("The run is incomplete. Run the cell again.")


# Copies of the lessons that students already have import the two below.


def expect(name: str, answer: Callable[[], Any], right: Any, hint: str) -> None:
    """Say whether `answer()` gives `right`. An open or broken exercise never stops a notebook."""
    try:
        found = answer()
    except NotImplementedError:
        print(f"{name}: still open. Once your code is in, delete `raise NotImplementedError`.")
        return
    except Exception as error:
        print(f"{name}: wrong. It raises {type(error).__name__}: {error}")
        return
    numbers = as_numbers(found)
    if found is None or (isinstance(found, list) and any(each is None for each in found)):
        print(f"{name}: still open. It returns nothing: is the `return` missing?")
    elif (
        numbers is not None
        and np.shape(found) == np.shape(right)
        and np.allclose(numbers, right, rtol=1e-6, atol=1e-9)
    ):
        print(f"{name}: right.")
    else:
        print(f"{name}: wrong. It gives {found}, but should give {right}. {hint}")


def yours_or[T](answer: Callable[[], T], stand_in: Callable[[], T]) -> T:
    """The student's answer, or a stand-in while the exercise is open."""
    try:
        return answer()
    except NotImplementedError:
        print("Your exercise is still open, so the lesson goes on with a stand-in.")
        return stand_in()
