"""The grader's end of a worker process: its start, its time limits and its end."""

import multiprocessing
import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event, Lock
from typing import Any

import cloudpickle
import psutil

from bayescheck.grading import worker

# Files run side by side, and the problems are tiny. The folder that the lecturer is in may hold a
# student's numpy.py.
_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "MPLBACKEND": "Agg",
    "PYTHONSAFEPATH": "1",
}
_CONTEXT: Any = multiprocessing.get_context("spawn" if sys.platform == "win32" else "forkserver")
_GRACE = 0.5  # Seconds for each statement that follows a slow one in its cell.
_INTERRUPTIONS = 5
_WALL_CLOCK_FACTOR = 10  # The wall-clock ceiling, as a multiple of each time limit.
_TO_LOAD = 120  # Seconds for the libraries that a file imports.


class Ended(Exception):
    """The process has gone, for the reason given."""


@dataclass(frozen=True)
class Room:
    """What all sessions share. `turn` is held while grading, and let go while a worker works."""

    seconds: float
    megabytes: int
    turn: Lock = field(default_factory=Lock)
    abandoned: Event = field(default_factory=Event)


@contextmanager
def ready_to_start(modules: list[str]) -> Iterator[None]:
    """Workers are copies of one fresh process, which imports these modules just once."""
    before = dict(os.environ)
    os.environ.update(_ENVIRONMENT)
    if sys.platform != "win32":
        _CONTEXT.set_forkserver_preload([worker.__name__, *modules])
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)


class Session:
    def __init__(
        self,
        room: Room,
        path: Path,
        lost: dict[str, str],
        loads: list[str],
        answer_names: list[str],
    ) -> None:
        self.room, self._computed, self._asleep = room, 0.0, 0.0
        self._connection, theirs = _CONTEXT.Pipe()
        self._process = _CONTEXT.Process(
            target=worker.serve, args=(theirs, path, lost, loads, answer_names, room.megabytes)
        )
        self._process.start()
        theirs.close()
        self._watched = psutil.Process(self._process.pid)

    def wait_until_ready(self) -> None:
        self._receive(_TO_LOAD)

    @property
    def clock(self) -> float:
        """The seconds that it has computed or slept. Waiting for a processor counts a tenth."""
        with suppress(psutil.Error):
            self._computed = sum(self._watched.cpu_times()[:2])
        return self._computed + self._asleep

    def request(self, seconds: float, *job: Any) -> Any:
        """Raises TimeoutError if the job had to be interrupted."""
        try:
            self._connection.send_bytes(cloudpickle.dumps(job))  # A problem may hold a model.
        except OSError:
            raise Ended("its process ended early") from None
        if isinstance(result := self._receive(seconds), TimeoutError):
            raise result
        return result

    def close(self) -> None:
        if sys.platform != "win32":
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.kill()
        self._process.join()
        self._connection.close()

    def _receive(self, seconds: float) -> Any:
        limit, interruptions = self.clock + seconds, 0
        self.room.turn.release()
        try:
            while not self._poll():
                if self.room.abandoned.is_set():
                    raise KeyboardInterrupt
                if self.clock > limit:
                    if (
                        interruptions := interruptions + 1
                    ) > _INTERRUPTIONS or sys.platform == "win32":
                        raise Ended("it ran past the time limit")
                    self._watched.send_signal(signal.SIGUSR1)
                    limit = self.clock + _GRACE
            return self._connection.recv()
        except EOFError, OSError, psutil.Error:
            raise Ended("its process ended early") from None
        finally:
            self.room.turn.acquire()

    def _poll(self) -> bool:
        start, start_clock = time.monotonic(), self.clock
        if self._connection.poll(0.05):
            return True
        elapsed = min(time.monotonic() - start, 0.06)
        if self._watched.status() not in (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP):
            self._asleep += elapsed
        else:  # On Windows, psutil reports a sleeping process as running.
            self._asleep += max(elapsed / _WALL_CLOCK_FACTOR - (self.clock - start_clock), 0)
        return False
