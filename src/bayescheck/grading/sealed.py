"""Self-checks for students: a paper's problems and numbers as text, without any of its code."""

import base64
import json
import math
import re
import textwrap
import zlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from bayescheck.errors import InputError
from bayescheck.grading.calling import Question
from bayescheck.grading.paper import Case, Paper, Version
from bayescheck.grading.readings import Outputs, ParameterKey, Reading
from bayescheck.grading.self_check import SignatureCheck

# Format 2 adds records with `parameters` in place of `cases`.
FORMAT = 2


def seal(papers: Sequence[Paper | SignatureCheck]) -> str:
    """Return `papers` as text. It is compressed, not encrypted: students can read it."""
    packed = zlib.compress(
        json.dumps({"format": FORMAT, "papers": list(map(_write_check, papers))}).encode(), 9
    )
    return textwrap.fill(base64.b64encode(packed).decode(), 88)


def unseal(text: str) -> dict[str, Paper | SignatureCheck]:
    """The checks that `bayescheck lessons --from` wrote into a notebook, for `check`."""
    try:
        stored = json.loads(zlib.decompress(base64.b64decode(text)), object_hook=_restored)
    except ValueError, zlib.error:
        raise InputError(
            "These checks are damaged. Copy their cell from the hand-out again."
        ) from None
    if stored["format"] > FORMAT:
        raise InputError("These checks need a newer bayescheck.")
    return {record["name"]: _read_check(record) for record in stored["papers"]}


# The next functions are the schema. Their keys and key texts are stored in students' notebooks, so
# they stay the same when a field is renamed or a message is reworded.


def _write_check(paper: Paper | SignatureCheck) -> Any:
    if isinstance(paper, SignatureCheck):
        return {"name": paper.name, "parameters": paper.parameters}

    def tabulate_versions(versions: Mapping[str, Version]) -> dict[str, list[Outputs | None]]:
        return {
            key: [_short(version(index), paper.tolerance) for index in range(len(paper.cases))]
            for key, version in versions.items()
        }

    record = {
        "name": paper.name,
        "tolerance": paper.tolerance,
        "hint": paper.hint,
        "library": paper.library,
        "cases": list(map(_write_case, paper.cases)),
        "known": tabulate_versions(paper.known),
        "altered": tabulate_versions(paper.altered),
        "nudged": tabulate_versions(paper.nudged),
    }
    try:
        return _plain(record)
    except TypeError as error:
        raise InputError(
            f"The problems for {paper.name} hold a {error}. To be handed out, they may hold only "
            "numbers, text, arrays, and lists, tuples and dicts of those."
        ) from None


def _read_check(record: dict[str, Any]) -> Paper | SignatureCheck:
    if "cases" not in record:
        return SignatureCheck(record["name"], tuple(record["parameters"]))

    def read_versions(key: str) -> dict[str, Version]:
        return {name: outputs.__getitem__ for name, outputs in record[key].items()}

    return Paper(
        name=record["name"],
        cases=[_read_case(*case) for case in record["cases"]],
        tolerance=record["tolerance"],
        hint=record["hint"],
        library=record["library"],
        known=read_versions("known"),
        altered=read_versions("altered"),
        nudged=read_versions("nudged"),
    )


def _write_case(case: Case) -> list[dict[str, Any]]:
    question, expected = case.question, case.right
    others = {_write_key(key): value for key, value in expected.others.items()}
    return [
        {
            "inputs": question.inputs,
            "kind": question.kind,
            "outputs": question.outputs,
            "probes": question.probes,
        },
        {"outputs": expected.outputs, "others": others, "doubt": expected.doubt},
    ]


def _read_case(question: dict[str, Any], expected: dict[str, Any]) -> Case:
    others = {_read_key(key): value for key, value in expected["others"].items()}
    return Case(
        Question(question["inputs"], question["kind"], question["outputs"], question["probes"]),
        Reading(outputs=expected["outputs"], others=others, doubt=expected["doubt"]),
    )


def _write_key(key: str | ParameterKey) -> str:
    if isinstance(key, str):
        return key
    suffix = f" for {key.variable}" if key.variable else ""
    return f"the parameter {key.parameter} of your {key.family} distribution{suffix}"


def _read_key(text: str) -> str | ParameterKey:
    match = re.fullmatch(r"the parameter (\S+) of your (.+?) distribution(?: for (.+))?", text)
    return ParameterKey(*match.groups("")) if match else text


def _short(outputs: Outputs | None, tolerance: float) -> Outputs | None:
    """Most of the text is wrong answers, which need few digits."""
    digits = 2 + math.ceil(-math.log10(tolerance))
    rounded = np.vectorize(lambda value: float(f"{value:.{max(digits, 2)}g}"), otypes=[float])
    return outputs and tuple(map(rounded, outputs))


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biufU":
        described = {"dtype": value.dtype.str, "shape": value.shape, "scalar": np.isscalar(value)}
        return {"__array__": value.ravel().tolist(), **described}
    if isinstance(value, Mapping) and all(isinstance(key, str) for key in value):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        items = list(map(_plain, value))
        return items if isinstance(value, list) else {"__tuple__": items}
    if value is None or isinstance(value, str | int | float):
        return value
    raise TypeError(type(value).__name__)


def _restored(stored: dict[str, Any]) -> Any:
    if "__array__" in stored:
        array = np.array(stored["__array__"], stored["dtype"]).reshape(stored["shape"])
        return array[()] if stored["scalar"] else array
    return tuple(stored["__tuple__"]) if "__tuple__" in stored else stored
