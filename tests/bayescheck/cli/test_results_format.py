"""The current output beside a results directory that commit ded897a wrote, without its figures."""

import json
import shutil
from pathlib import Path

import pytest

STORED_DIRECTORY = Path(__file__).parent / "format_1/results"
DATA_FILE = Path(__file__).resolve().parents[3] / "docs/examples/measurements.csv"


def collect_key_paths(value, path=()):
    """Return the path of keys to each scalar, with its type. List indices are left out."""
    if isinstance(value, dict):
        return set().union(*(collect_key_paths(item, (*path, key)) for key, item in value.items()))
    if isinstance(value, list):
        return set().union(*(collect_key_paths(item, path) for item in value))
    return {(path, type(value))}


def test_a_new_run_replaces_format_1_results_and_keeps_every_key(command):
    shutil.copytree(STORED_DIRECTORY, "results")
    result_file = Path("results/result.json")
    stored = json.loads(result_file.read_text(encoding="utf-8"))

    assert command("verify", DATA_FILE, "--alpha", "auto", "--out", "results").status == 0
    current = json.loads(result_file.read_text(encoding="utf-8"))
    assert (stored["format"], current["format"]) == (1, 2)
    assert collect_key_paths(stored) <= collect_key_paths(current)
    for key in ("alpha", "beta", "mean", "sd", "log_evidence"):
        assert current[key] == pytest.approx(stored[key], rel=1e-6)
