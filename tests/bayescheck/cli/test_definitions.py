"""The grader finds the definition that a student meant, and stops one that never returns."""

import csv
import json
from pathlib import Path

import psutil
import pytest

from bayescheck.grading.cells import fingerprint

HEADER = "def draws_needed(fraction):\n    "
RIGHT, WRONG = HEADER + "return 1 / fraction**2\n", HEADER + "return 1 / fraction\n"
STUB = HEADER + "raise NotImplementedError\n"
REBIND = "draws_needed = draws_needed(0.1)\n"
CHECK = "bc.check(draws_needed)\n"
USES_MODULE = "import math as stats\n" + HEADER + "return stats.pow(fraction, -2)\n"
USES_CONSTANT = HEADER + "return fraction**-POWER\n"
USES_HELPER = HEADER + "return 1 / square(fraction)\n"
RIGHT_HELPER, WRONG_HELPER = "def square(x): return x * x\n", "def square(x): return 2 * x\n"


def create_cell(source, cell_type="code", **fields):
    return {"cell_type": cell_type, "source": source, **fields}


def grade_notebooks(command, notebooks, *options):
    """Return the status of each notebook, which is a list of sources or cells."""
    Path("class").mkdir()
    for name, cells in notebooks.items():
        book = {"cells": [create_cell(cell) if isinstance(cell, str) else cell for cell in cells]}
        Path("class", f"{name}.ipynb").write_text(json.dumps(book))
    run = command("check", "class", "--exercises", "draws_needed", "--csv", "out.csv", *options)
    assert run.status in (0, 1, 3), run.err
    with open("out.csv", encoding="utf-8-sig", newline="") as file:
        return {Path(row["file"]).stem: row["status"] for row in csv.DictReader(file)}


def assert_statuses(command, cases):
    actual = grade_notebooks(command, {name: cells for name, (cells, _) in cases.items()})
    assert actual == {name: status for name, (_, status) in cases.items()}


def test_right_definition_survives_accidental_rebinding(command):
    handed_out_check = create_cell(CHECK, metadata={"handed_out": fingerprint(CHECK)})
    notebooks = {
        "result": [RIGHT, REBIND],
        "result twice": [RIGHT, REBIND, REBIND],
        "timed": [RIGHT, "%%time\n" + REBIND, "x = 1"],
        "same cell": [RIGHT + REBIND],
        "corrected": [WRONG, REBIND, RIGHT, REBIND],
        "deleted": [RIGHT, "del draws_needed"],
        "import": [RIGHT, "import math as draws_needed"],
        "module": [USES_MODULE, "stats = {}"],
        "module before check": [USES_MODULE, "stats = {}", CHECK],
        "both": [USES_MODULE, REBIND, "stats = {}"],
        "builtin": [HEADER + "return pow(fraction, -2)", "pow = 0.8"],
        "late helper": [USES_HELPER, RIGHT_HELPER, "square = square(3)"],
        "decorated": [
            "import functools\n" + USES_MODULE.replace("def", "@functools.cache\ndef"),
            "stats = 1",
        ],
        "constant": ["POWER = 1", USES_CONSTANT, "POWER = 2", CHECK, "POWER = 3"],
        "handed-out check": ["POWER = 2", USES_CONSTANT, handed_out_check, "POWER = 3"],
        "run again": [
            create_cell(RIGHT, execution_count=9),
            create_cell(REBIND, execution_count=5),
        ],
    }
    assert grade_notebooks(command, notebooks) == dict.fromkeys(notebooks, "right")


def test_rebinding_never_earns_a_mark_for_a_superseded_definition(command):
    nested = "if True:\n    draws_needed = lambda f: 1 / f\n    " + REBIND
    callable_object = "class A:\n    def __call__(self, f): return f\ndraws_needed = A()"
    counts = [(WRONG, 9), (RIGHT, 2), (REBIND, 10)]
    cases = {
        "wrong": ([WRONG, REBIND], "wrong"),
        "redefined": ([RIGHT, WRONG, REBIND], "wrong"),
        "redefined later": ([RIGHT, REBIND, WRONG], "wrong"),
        "checked": ([RIGHT, CHECK, WRONG + REBIND], "wrong"),
        "lambda": ([RIGHT, "draws_needed = lambda f: 1 / f", REBIND], "wrong"),
        "timed": ([RIGHT, "%%time\n" + WRONG + REBIND], "wrong"),
        "stub": ([RIGHT, STUB, "draws_needed = 1"], "open"),
        "nested": ([RIGHT, nested], "needs review"),
        "exec": ([RIGHT, f"exec({WRONG + REBIND!r})"], "needs review"),
        "failed": ([RIGHT, REBIND, WRONG.replace("n)", "n=undefined)")], "needs review"),
        "imported helper": (
            [RIGHT_HELPER, USES_HELPER, CHECK, "from math import sqrt as square"],
            "needs review",
        ),
        "syntax": ([RIGHT, REBIND, WRONG.replace(":", "")], "needs review"),
        "object": ([RIGHT, callable_object], "needs review"),
        "object rebound": ([RIGHT, callable_object, REBIND], "needs review"),
        "helper": ([RIGHT_HELPER, USES_HELPER, CHECK, WRONG_HELPER], "needs review"),
        "helper rebound": ([RIGHT_HELPER, USES_HELPER, WRONG_HELPER, "square = 1"], "needs review"),
        "helper corrected": (
            [WRONG_HELPER, USES_HELPER, RIGHT_HELPER, "square = 1"],
            "needs review",
        ),
        "helper checked": ([RIGHT_HELPER, USES_HELPER, WRONG_HELPER, CHECK], "wrong"),
        "constant": (["POWER = 2", USES_CONSTANT, "POWER = 1"], "needs review"),
        "constant checked": (["POWER = 2", USES_CONSTANT, "POWER = 1", CHECK], "wrong"),
        "order": ([create_cell(s, execution_count=n) for s, n in counts], "needs review"),
    }
    assert_statuses(command, cases)


def test_answer_in_a_text_cell_needs_review(command):
    fenced = create_cell(f"My answer:\n```python\n{RIGHT}```", "markdown")
    prose = "Write `def draws_needed(fraction):` and\nreturn the number."
    cases = {
        "markdown": ([create_cell(RIGHT, "markdown")], "needs review"),
        "raw": ([create_cell(RIGHT, "raw")], "needs review"),
        "lambda": ([create_cell("`draws_needed = lambda f: f**-2`", "markdown")], "needs review"),
        "inline": (
            [create_cell("So: def draws_needed(f): return f**-2", "markdown")],
            "needs review",
        ),
        "helper": ([create_cell(RIGHT_HELPER, "markdown"), USES_HELPER], "needs review"),
        "beside a stub": ([STUB, fenced], "needs review"),
        "beside a wrong answer": ([WRONG, fenced], "needs review"),
        "beside a right answer": ([fenced, RIGHT], "right"),
        "template": ([create_cell(HEADER + "return ...", "markdown"), STUB], "open"),
        "prose": ([create_cell(prose, "markdown"), WRONG], "wrong"),
    }
    assert_statuses(command, cases)


@pytest.mark.parametrize("platform_signal", ["interrupts", "is ignored"])
def test_sleeping_answer_is_stopped_when_status_is_always_running(
    command, monkeypatch, platform_signal
):
    monkeypatch.setattr(psutil.Process, "status", lambda self: psutil.STATUS_RUNNING)
    if platform_signal == "is ignored":
        monkeypatch.setattr(psutil.Process, "send_signal", lambda self, signal: None)
    # It sleeps once, and is right if nothing stops it.
    source = "import time\ndelays = [45]\n" + RIGHT.replace(
        "return", "time.sleep(delays.pop() if delays else 0); return"
    )
    assert grade_notebooks(command, {"a": [source]}, "--time-limit", 0.6) == {"a": "error"}


def test_invalid_execution_count_is_ignored(command):
    cells = [create_cell(WRONG, execution_count="*"), create_cell(RIGHT, execution_count=2)]
    assert grade_notebooks(command, {"a": cells}) == {"a": "right"}
