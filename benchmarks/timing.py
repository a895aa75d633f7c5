"""Timing two things side by side, and the table that reports it."""

import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

PROGRAM = shutil.which("bayescheck", path=Path(sys.executable).parent)


def timed(work):
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def race(*works, seconds=1.5, least=3):
    """The median time and the last result of each, run in turns after one warm-up."""
    results, times = [work() for work in works], [[] for _ in works]
    while len(times[0]) < least or sum(map(sum, times)) < seconds:
        for k, work in enumerate(works):
            elapsed, results[k] = timed(work)
            times[k].append(elapsed)
    return [float(np.median(each)) for each in times], results


def output(*words):
    return subprocess.run(list(map(str, words)), capture_output=True, check=True).stdout


def bayescheck(*words):
    return json.loads(output(PROGRAM, *words, "--json"))


def duration(seconds):
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1e3:.3g} ms"


def heading(title, *columns):
    print(f"\n### {title}\n\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}", flush=True)


def row(*cells, met=True):
    print(f"| {' | '.join(cells)}{'' if met else ' **missed**'} |", flush=True)


def compared(work, peer, ours, theirs, target):
    """A row for two times, in seconds."""
    ratio = theirs / ours
    goal = "none" if target is None else f"{target:.2g}"
    cells = work, duration(ours), f"{duration(theirs)} ({peer})", f"{ratio:.1f}", goal
    row(*cells, met=ratio >= (target or 0))
