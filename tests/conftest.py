import json
import os
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pytest
from nist import REFERENCE

import bayescheck as bc
from bayescheck.cli.main import main

matplotlib.use("Agg")

# Another processor draws other numbers from the same seed. At this false-alarm rate, the hundred
# or so sampled checks of right claims fail one run of the tests in a thousand at most.
LEVEL = 1e-5


@pytest.fixture(autouse=True, scope="session")
def rare_false_alarms():
    defaults = bc.Options.__init__.__defaults__
    lowered = tuple(LEVEL if value == bc.Options().level else value for value in defaults)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(bc.Options.__init__, "__defaults__", lowered)
        yield


@pytest.fixture(scope="session")
def reference():
    if not REFERENCE.is_dir():
        pytest.skip("../shared/reference is absent")
    return REFERENCE


@pytest.fixture(scope="session")
def olympics(reference):
    """Raw years, and the winning times of the men's 100 m."""
    return np.loadtxt(reference / "real/male100.csv", delimiter=",").T


@pytest.fixture(scope="session")
def course():
    return *bc.course_example(), bc.Polynomial(9)


@pytest.fixture(params=range(12))
def problem(request):
    """Φ, y, α and β at random: tall, square and wide."""
    rng = np.random.default_rng(request.param)
    rows, size = [(20, 4), (5, 5), (3, 8)][request.param % 3]
    return rng.normal(size=(rows, size)), rng.normal(size=rows), *10 ** rng.uniform(-2, 2, 2)


@pytest.fixture(scope="session")
def verified(course):
    return bc.verify(*course, alpha=0.01, beta=1000, seed=0)


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Run the command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        capsys.readouterr()
        status = main(list(map(str, words)))
        out, err = capsys.readouterr()
        data = json.loads(out) if "--json" in words else None
        return SimpleNamespace(status=status, out=out, err=err, data=data)

    return run


@pytest.fixture(scope="session")
def program():
    """The installed `bayescheck` executable."""
    return shutil.which("bayescheck", path=Path(sys.executable).parent)


@pytest.fixture
def browser():
    from playwright.sync_api import sync_playwright

    chromium = os.environ.get("CHROMIUM") or shutil.which("chromium")
    assert chromium, "Install chromium, or set CHROMIUM to a Chromium-based browser."
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.fixture(autouse=True)
def fail_on_diagnosis_errors(caplog):
    """The product only logs an exception in a diagnosis, which must not hide one from the tests."""
    yield
    records = caplog.get_records("call")
    assert not [each.getMessage() for each in records if each.name.startswith("bayescheck")]
