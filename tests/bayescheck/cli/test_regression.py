import csv
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import arviz as az
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import bayescheck as bc
from bayescheck.cli import regression

POINTS = "x,y\n0,1\n1,2\n2,4\n"

EXAMPLES = Path(__file__).resolve().parents[3] / "docs/examples"


def test_verify_on_the_course_example(command):
    run = command("verify")
    assert run.status == 0
    assert "Verdict: agree" in run.out
    assert "Compiling" in run.err
    folder = Path("bayescheck-results/run-1")
    assert str(folder / "report.html") in run.out
    assert len(list(folder.glob("*.png"))) == 6
    record, trace = (
        json.loads((folder / "result.json").read_text()),
        az.from_netcdf(folder / "trace.nc"),
    )
    assert_allclose(az.summary(trace, round_to="none")["mean"], record["sampled"]["mean"])


@pytest.mark.parametrize("name", ["fit", "verify"])
def test_json_is_one_object_and_writes_nothing(command, name):
    Path("d.csv").write_text(POINTS)
    data = command(
        name,
        "d.csv",
        "--x",
        "x",
        "--y",
        "y",
        "--degree",
        1,
        "--alpha",
        1,
        "--beta",
        1,
        "--seed",
        3,
        "--json",
    ).data
    assert (data["rows"], data["names"], data["alpha"], data["beta"]) == (3, ["1", "x"], 1, 1)
    assert_allclose(
        [*data["mean"], data["cov"][0][1], data["log_evidence"]],
        [4 / 5, 19 / 15, -0.2, -5.477507367],
    )
    assert data.get("verdict") == {"verify": "agree"}.get(name)
    assert [path.name for path in Path().iterdir()] == ["d.csv"]


@pytest.mark.parametrize(
    ("name", "options"),
    [("male100", []), ("co2-annmean-mlo", ["--x", "year", "--y", "mean", "--degree", 2])],
)
def test_real_files_reach_a_report_in_one_command(command, reference, name, options):
    run = command("verify", reference / f"real/{name}.csv", *options, "--out", "out")
    assert run.status == 0
    assert "Prior: the default" in run.out
    assert "Verdict: agree" in Path("out/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("options", "basis"),
    [
        (["--basis", "columns"], bc.Columns()),
        (["--degree", 2, "--no-intercept"], bc.Polynomial(2, intercept=False)),
        (["--basis", "fourier", "--degree", 1], bc.FourierBasis(1, 4)),
        (["--basis", "gaussian", "--centres", 3], bc.GaussianBasis([0, 1, 2], 1)),
        (["--basis", "sigmoid", "--centres", 2, "--width", 0.3], bc.SigmoidBasis([0, 2], 0.3)),
    ],
)
def test_bases(command, options, basis):
    Path("d.csv").write_text(POINTS)
    data = command("fit", "d.csv", *options, "--alpha", "auto", "--beta", 9, "--json").data
    best = bc.maximize_evidence([0, 1, 2], [1, 2, 4], basis, beta=9)
    assert_allclose([data["alpha"], *data["mean"]], [best.alpha, *best.mean])


def test_a_second_peak_is_reported(command):
    run = command("fit", "--alpha", "auto", "--beta", "auto")
    assert "α = 14.9" in run.out
    assert "another, lower peak" in run.out


def test_unknown_noise(command):
    data = command(
        "verify", "--degree", 3, "--beta", 50, "--unknown-noise", "--json", "--out", "out"
    ).data
    x, y = bc.course_example()  # Four weights leave 6 of its 10 degrees of freedom.
    residual_sd = (0.6 * bc.least_squares(x, y, bc.Polynomial(3)).noise_precision) ** -0.5
    assert (data["verdict"], data["noise"], data["alpha"]) == ("agree", "unknown", 0.01)
    assert data["sigma"]["low"] < residual_sd < data["sigma"]["median"]
    assert "--beta is not used" in Path("out/report.html").read_text(encoding="utf-8")


def test_unknown_noise_is_the_default_model(command):
    default, explicit = (
        command("fit", EXAMPLES / "measurements.csv", "--json", *option).data
        for option in ([], ["--unknown-noise"])
    )
    for key in ("interval", "sigma", "r_squared", "noise"):
        assert explicit[key] == default[key]
    run = command("fit", EXAMPLES / "measurements.csv", "--unknown-noise", "--alpha", "auto")
    assert run.status == 2
    assert "too narrow" in run.err


@pytest.mark.parametrize("options", [[], ["--kernel", "RBF"], ["--alpha", 1]], ids=str)
def test_predictions_have_distinct_names_and_mark_extrapolation(command, options):
    Path("data.csv").write_text("mean,y\n" + "".join(f"{i},{i + (-1) ** i}\n" for i in range(9)))
    Path("new.csv").write_text("mean\n-1\n0\n8\n8.5\n")
    run = command("fit", "data.csv", "--predict", "new.csv", "--out", "out", *options)
    assert "Extrapolated: 2 of 4" in run.out
    with open("out/predictions.csv", encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    assert header[:2] == ["input_mean", "mean"]
    assert [row[header.index("is_extrapolated")] for row in rows] == ["1", "0", "0", "1"]
    assert Path("out/predictions.png").exists()


def test_errors_in_the_predict_file_suggest_no_option_of_the_data_file(command):
    Path("new.csv").write_text("time,note\n1,a\nNA,b\n")
    run = command("fit", EXAMPLES / "measurements.csv", "--predict", "new.csv", "--drop-missing")
    assert run.status == 2
    assert "new.csv" in run.err
    assert "--drop-missing" not in run.err


def test_pruned_weight_is_shown_without_an_interval(command):
    arguments = "fit", EXAMPLES / "measurements.csv", "--basis", "fourier", "--degree", 6
    data = command(*arguments, "--alpha", "per-weight", "--json").data
    lines = [line.split() for line in command(*arguments, "--alpha", "per-weight").out.splitlines()]
    pruned = [name for name, kept in zip(data["names"], data["relevant"], strict=True) if not kept]
    assert pruned
    assert all([name, "pruned", "∞"] in lines for name in pruned)


@pytest.mark.parametrize("name", ["fit", "verify"])
def test_hostile_names_stay_text_and_predictions_are_right(command, name):
    names = ["=1+1", "$\\x{$<b>[red]\x1b[2J", "y$^$"]
    arm = bc.robot_arm(30)
    with open("<i>.csv", "w", newline="") as file:
        csv.writer(file).writerows(
            [names, *np.column_stack([arm.features[:, :2], arm.torque]).tolist()]
        )
    Path("new.csv").write_text("2,1\n4,3\n")
    run = command(
        name,
        "<i>.csv",
        "--x",
        1,
        2,
        "--y",
        3,
        "--alpha",
        1,
        "--beta",
        2,
        "--predict",
        "new.csv",
        "--out",
        "out",
    )
    assert run.status == 0, run.err
    assert "<b>[red]" in run.out
    assert "\x1b" not in run.out
    page = Path("out/report.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;[red]" in page
    assert "<b>" not in page
    assert "<i>" not in page
    with open("out/predictions.csv", encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    assert header[0] == "'=1+1"
    exact = bc.posterior(arm.features[:, :2], arm.torque, bc.Polynomial(1), alpha=1, beta=2)
    predicted = exact.predict([[2, 1], [4, 3]])
    expected = [predicted.mean, *predicted.interval(curve=True), *predicted.interval()]
    assert_allclose(np.array(rows, float)[:, 2:-1].T, expected)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["fit", "absent.csv"], "no such file"),
        (["fit", "--alpha", -1], "alpha must be a zero or positive"),
        (["fit", "--beta", "much"], "--beta"),
        (["fit", "--degree", 10**9], "degree must be"),
        (["fit", "--basis", "gaussian", "--degree", 2], "--degree goes with"),
        (["fit", "--x", "a"], "FILE"),
        (["verify", "--draws", 10**9], "draws must be"),
        (["verify", "--seed", -1], "seed must be"),
    ],
)
def test_bad_input(command, words, message):
    run = command(*words, "--json")
    assert run.status == 2
    assert message in run.err
    assert message in run.data["error"]


def test_a_refused_closed_form_is_inconclusive_for_verify(command):
    Path("d.csv").write_text("1990,1\n2000,2\n2010,3\n")
    options = "d.csv", "--degree", 9, "--alpha", 1e-6, "--beta", 25, "--json", "--out", "out"
    assert command("fit", *options).status == 2
    run = command("verify", *options)
    assert (run.status, run.data["verdict"], run.data["mean"]) == (3, "inconclusive", None)
    assert "column 1: 3 rows" in Path("out/report.html").read_text(encoding="utf-8")


def test_an_internal_error_has_its_own_status(command, monkeypatch):
    monkeypatch.setattr(regression, "load", lambda arguments: 1 / 0)
    assert command("fit").status == 4


def test_a_users_report_stops_the_run_before_any_work(command):
    Path("report.html").write_text("mine")
    run = command("verify", "--out", ".")
    assert (run.status, Path("report.html").read_text()) == (2, "mine")
    assert "Sampling" not in run.err


def test_fit_never_imports_pymc(tmp_path):
    code = "import sys; from bayescheck.cli.main import main;"
    code += "main(['fit', '--out', 'o']); print(*sys.modules)"
    modules = subprocess.check_output(
        [sys.executable, "-X", "utf8", "-c", code], encoding="utf-8", cwd=tmp_path
    ).split()
    assert (tmp_path / "o/report.html").exists()
    assert not {"pymc", "pytensor", "arviz"} & set(modules)


def test_two_runs_at_once_leave_one_whole_result(program, tmp_path):
    runs = [subprocess.Popen([program, "fit", "--degree", k, "--out", tmp_path]) for k in "25"]
    assert [run.wait() for run in runs] == [0, 0]
    degree = len(json.loads((tmp_path / "result.json").read_text())["names"]) - 1
    assert f"polynomial of degree {degree}" in (tmp_path / "report.html").read_text(
        encoding="utf-8"
    )


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGINT")
@pytest.mark.parametrize("stage", ["Sampling", "Writing"])
def test_ctrl_c_leaves_earlier_results_whole(program, command, stage):
    command("fit", "--out", "out")
    before = {path: path.read_bytes() for path in Path("out").iterdir()}
    draws = "1000000" if stage == "Sampling" else "8000"
    with subprocess.Popen(
        [program, "verify", "--out", "out", "--draws", draws],
        stderr=subprocess.PIPE,
        encoding="utf-8",
    ) as run:
        next(line for line in run.stderr if line.startswith(stage))
        run.send_signal(signal.SIGINT)
        try:
            said = run.communicate(timeout=60)[1]
        finally:
            run.kill()
    assert run.returncode == 130
    assert "Traceback" not in said
    assert {path: path.read_bytes() for path in Path("out").iterdir()} == before


def write_yearly(bend=0):
    years = np.arange(1975, 2025)
    y = 3 * (years - 1975) + bend * (years - 2000) ** 2 + np.random.default_rng(1).normal(0, 12, 50)
    np.savetxt("d.csv", np.c_[years, 100 + y], delimiter=",", header="year,y", comments="")
    return stats.linregress(years, y)


@pytest.mark.parametrize("name", ["fit", "verify"])
@pytest.mark.parametrize("options", [[], ["--unknown-noise"], ["--beta", 1 / 115]], ids=str)
def test_a_yearly_trend_is_right_by_default(command, name, options):
    line = write_yearly()
    data = command(name, "d.csv", *options, "--json").data
    assert (data["alpha"], data["fit"]["problems"], data.get("verdict", "agree")) == (
        None,
        [],
        "agree",
    )
    assert (data["mean"][1], data["sd"][1]) == pytest.approx((line.slope, line.stderr), rel=0.1)
    assert data["interval"]["low"][1] < 3 < data["interval"]["high"][1]
    assert data["prior"].startswith("the default")


def test_a_pattern_is_named_in_the_output_the_json_and_the_report(command):
    write_yearly(bend=0.1)
    run = command("fit", "d.csv", "--out", "out")
    (problem,) = json.loads(Path("out/result.json").read_text())["fit"]["problems"]
    assert "a curve along year" in problem
    assert problem in " ".join(run.out.split())
    assert problem in Path("out/report.html").read_text(encoding="utf-8")
    assert Path("out/residuals.png").exists()


def test_the_worst_r_hat_is_the_worst_in_the_table(command):
    table = Path(__file__).parents[3] / "docs/examples/measurements.csv"
    data = command("verify", table, "--degree", 2, "--draws", 100, "--json").data
    assert data["health"]["rhat"] >= max(data["sampled"]["rhat"])
    assert data["health"]["ess_bulk"] <= min(data["sampled"]["ess"])


@pytest.mark.skipif(sys.platform != "linux", reason="needs a shell and /dev/full")
@pytest.mark.parametrize(("redirection", "status"), [(">&-", 0), ("2>&-", 0), (">/dev/full", 2)])
def test_a_broken_stream_never_reads_as_disagree(program, redirection, status):
    run = subprocess.run(["sh", "-c", f'"$0" fit {redirection}', program], capture_output=True)
    assert (run.returncode, b"Traceback" in run.stderr) == (status, False)


@pytest.mark.slow
def test_a_locked_down_and_old_fashioned_setting(tmp_path):
    (tmp_path / "home").write_text("A file, in which not even root can make a folder.")
    settings = {
        "HOME": str(tmp_path / "home/user"),
        "TMPDIR": str(tmp_path),
        "PYTENSOR_FLAGS": "floatX=float32",
        "PYTHONIOENCODING": "cp1252",
    }
    code = "import bayescheck as bc; r = bc.verify(*bc.course_example(), bc.Polynomial(2), seed=0);"
    code += "r.trace; print(r); print(bc.posterior([1], [2], alpha=3, beta=4))"
    printed = subprocess.check_output([sys.executable, "-c", code], env=os.environ | settings)
    assert printed.startswith(b"Verdict: agree")
    assert b"alpha = 3, beta = 4" in printed
    assert not list(tmp_path.glob("bayescheck-*"))


def test_verify_without_a_sampler_still_reports(command):
    run = command("verify", "--draws", 0, "--level", 0.01, "--out", "out", "--json")
    assert (run.data["verdict"], run.data["health"], "Sampling" in run.err) == (
        "agree",
        None,
        False,
    )
    assert {path.name for path in Path("out").glob("*.png")} == {"predictive.png", "residuals.png"}
