"""An error in the diagnosis, a cache or an output file never costs or changes the verdict."""

import json
import os
import resource
import subprocess

import pymc as pm
import pytest
from pymc.distributions.transforms import Interval
from scipy import stats

import bayescheck as bc
from bayescheck.cli import regression
from bayescheck.diagnosis import explanation


@pytest.mark.parametrize("seed", range(6))
def test_complex_number_in_the_diagnosis_does_not_raise(seed):
    def build_model(mean, variance, y):
        with pm.Model() as model:
            pm.Normal("y", pm.Normal("mu", mean, variance**0.5), observed=y)
        return model

    def derive(mean, variance, y):
        return {"mu": stats.norm((mean + y) / 2, (variance / (1 + variance)) ** 0.5)}

    def generate_inputs(rng):
        return {"mean": -rng.uniform(0.1, 0.9), "variance": rng.uniform(1, 3), "y": rng.normal()}

    result = bc.verify_derivation(build_model, derive, generate_inputs, count=3, draws=0, seed=seed)
    assert "disagree" in str(result).lower()
    assert "the mean (loc)" in result.mistake


def test_exception_in_the_diagnosis_is_logged(monkeypatch, caplog):
    monkeypatch.setattr(explanation, "_about", lambda *_: 1 / 0)
    with pm.Model() as model:
        pm.Normal("mu")
    result = bc.verify_claim(model, {"mu": stats.norm(1)}, draws=0)
    assert "disagree" in str(result).lower()
    assert result.mistake is None
    assert "ZeroDivisionError" in caplog.text
    caplog.clear()


def test_transform_that_calls_user_code_is_not_cached():
    bounds = {"lower": 0.0}
    with pm.Model() as model:
        pm.Normal("x", transform=Interval(bounds_fn=lambda *_: (bounds["lower"], None)), initval=2)

    def get_verdicts():
        claims = [{"x": stats.truncnorm(lower, float("inf"))} for lower in (0, 1)]
        return [bc.verify_claim(model, claim, draws=500).verdict for claim in claims]

    assert get_verdicts() == ["agree", "disagree"]
    bounds["lower"] = 1.0
    assert get_verdicts() == ["disagree", "agree"]


def run_verify(program, tmp_path, *arguments, **options):
    environment = os.environ | {"PYTENSOR_FLAGS": f"base_compiledir={tmp_path / 'cache'}"}
    command = [program, "verify", "--seed", "0", "--level", "1e-5", *arguments]
    return subprocess.run(
        command, cwd=tmp_path, env=environment, capture_output=True, text=True, **options
    )


@pytest.mark.slow
def test_truncated_compile_cache_is_rebuilt(program, tmp_path):
    assert run_verify(program, tmp_path, "--json").returncode == 0
    paths = list(tmp_path.glob("cache/numba/*"))
    assert paths
    for path in paths:
        os.truncate(path, path.stat().st_size // 2)
    truncated = {path: path.read_bytes() for path in paths}
    record = json.loads(run_verify(program, tmp_path, "--json").stdout)
    assert record["verdict"] == "agree", record["reason"]
    assert not any(path.exists() and path.read_bytes() == truncated[path] for path in paths)


@pytest.mark.slow
@pytest.mark.parametrize("size_limit", [20_000, 400_000])
def test_failed_write_prints_the_verdict_and_one_line(program, tmp_path, size_limit):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (size_limit, size_limit))

    run = run_verify(program, tmp_path, "--out", "out", preexec_fn=limit_file_size)
    assert run.returncode == 2
    (line,) = (each for each in run.stderr.splitlines() if not each.endswith("…"))
    assert "File too large" in line
    assert "agree" in run.stdout.splitlines()[0].lower()


def test_failed_write_keeps_the_result_in_the_json(command, monkeypatch):
    def fail_to_write(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr("bayescheck.cli.results.write", fail_to_write)
    run = command("verify", "--json", "--out", "out", "--draws", "0")
    assert (run.status, run.data["verdict"]) == (2, "agree")
    assert "No space left" in run.data["error"]


def test_value_error_from_a_bug_is_an_internal_error(command, monkeypatch):
    monkeypatch.setattr(regression, "as_record", lambda *_: int("a bug"))
    run = command("fit")
    assert run.status == 4
    assert "Internal error" in run.err
