"""The process in which one file runs. It is sent cells and questions, and never a right answer."""

import os
import signal
import sys
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

import psutil

from bayescheck.grading.calling import Question, Reply, answer, outline
from bayescheck.grading.notebook import Notebook, OutOfTime


def serve(
    connection: Any,
    path: Path,
    lost: dict[str, str],
    loads: list[str],
    answer_names: list[str],
    megabytes: int,
) -> None:
    _set_apart(path, loads, megabytes)
    notebook, busy = Notebook(path, lost, answer_names), False
    history = notebook.history

    def ring(*_: Any) -> None:
        if busy:
            raise OutOfTime("it ran past the time limit")

    def describe(
        name: str, parameters: tuple[str, ...], use_snapshot: bool
    ) -> tuple[Any, str, str]:
        with history.restore_snapshot(name) if use_snapshot else nullcontext():
            function = notebook.answer(name)
            shape = None if function is None else outline(function, parameters)
            review_reason = notebook.doubt_about(name)
        if use_snapshot:
            review_reason = review_reason or history.snapshots[name].review_reason
        return shape, notebook.failed.get(name, ""), review_reason

    def call_answer(name: str, question: Question, use_snapshot: bool) -> Reply:
        with history.restore_snapshot(name) if use_snapshot else nullcontext():
            return answer(notebook.answer(name), question)

    jobs: dict[str, Any] = {
        "run": notebook.run,
        "stopped": lambda: notebook.stopped,
        "record_checks": history.record_checks,
        "find_rebinding": history.find_rebinding,
        "describe": describe,
        "ask": call_answer,
    }
    if sys.platform != "win32":
        signal.signal(signal.SIGUSR1, ring)
    connection.send(None)
    try:
        while True:
            job, *arguments = connection.recv()
            try:
                busy = True
                result = jobs[job](*arguments)
                busy = False
            except OutOfTime:
                busy, result = False, TimeoutError()
            connection.send(result)
    finally:
        os._exit(0)  # A thread that the student started must not keep the process alive.


def _set_apart(path: Path, loads: list[str], megabytes: int) -> None:
    if sys.platform != "win32":
        os.setsid()  # So that whatever it starts can be ended with it.
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(nowhere, stream)
    os.chdir(path.parent)
    sys.argv[:] = [path.name]
    # Before any limit: how long a library takes to load is the machine's affair.
    for statement in loads:
        with suppress(Exception, SystemExit):
            exec(statement, {})
    sys.path.append(str(path.parent))  # Last, so that a student's random.py shadows nothing.
    if sys.platform == "linux":
        import resource

        limit = psutil.Process().memory_info().data + megabytes * 10**6
        resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))
