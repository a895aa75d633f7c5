from dataclasses import replace

import arviz as az
import false_alarms
import numpy as np
import planted_faults
import power
import pymc as pm
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import bayescheck as bc
from bayescheck.regression import default_prior, gaussian_process, model_fit, unknown_noise

MODEL = {"alpha": 0.01, "beta": 1000, "seed": 0}
CUBIC = *bc.course_example(), bc.Polynomial(3)


def plant(monkeypatch, name, change):
    """Make one of the closed forms that `unknown_noise` checks return something wrong."""
    right = getattr(unknown_noise, name)
    monkeypatch.setattr(unknown_noise, name, lambda *args, **kwargs: change(right(*args, **kwargs)))


def test_the_course_example_agrees(verified):
    assert verified.verdict == "agree"
    assert verified.health.rhat < 1.01
    assert verified.health.divergences == 0
    assert verified.density.spread < 1e-11
    assert verified.density.constant == pytest.approx(-41.2521565)
    assert verified.regression.fit.inside == 5
    assert "too sure" in verified.regression.fit.problems[0]
    assert str(verified).startswith("Verdict: agree")
    for words in ("x^9", "MC error", "R-hat", "5 of 10", "would have caught", "Verdict: agree"):
        assert words in str(verified)


def test_the_seed_fixes_the_result(course, verified):
    again = bc.verify(*course, **MODEL)
    assert_array_equal(again.samples, verified.samples)
    assert str(again) == str(verified)
    unseeded = bc.verify(*course, alpha=1, beta=1, draws=500)
    assert_array_equal(
        unseeded.samples, bc.verify(*course, alpha=1, beta=1, draws=500, seed=unseeded.seed).samples
    )
    assert (bc.verify(*course, **MODEL | {"seed": 1}).samples != verified.samples).all()


@pytest.mark.filterwarnings("ignore:Estimated shape parameter", "ignore:DataTree.ds")
def test_arviz_takes_the_trace(verified):
    table = az.summary(verified.trace, round_to="none")
    assert list(table.index[:2]) == ["w[1]", "w[x]"]
    assert_allclose(table["mcse_mean"], verified.sampled["mcse"])
    assert_allclose(table["ess_bulk"], verified.sampled["ess"])
    assert az.diagnose(verified.trace, show_diagnostics=False) is False
    prior, posterior = verified.trace.prior["w"], verified.trace.posterior["w"]
    assert prior.std() == pytest.approx(10, rel=0.05)
    assert_allclose(verified.trace.log_prior["w"], stats.norm.logpdf(posterior, 0, 10).sum(-1))
    # Importance sampling is far too kind here: the exact score is -70.6.
    assert az.loo(verified.trace).elpd > verified.regression.fit.elpd + 10


def test_varied_problems_agree():
    verdicts = [result.verdict for result in false_alarms.study(range(30), sizes=(2, 4, 10))]
    assert verdicts.count("agree") == 30


@pytest.mark.parametrize("seed", range(3))
def test_the_draws_alone_catch_each_planted_error(seed):
    caught = power.caught(seed)
    assert not caught.pop("nothing (a false alarm)")
    assert all(caught.values()), caught


@pytest.mark.parametrize("as_pair", [False, True])
def test_the_density_catches_alpha_off_by_a_thousandth(course, as_pair):
    wrong = bc.posterior(*course, alpha=0.01 * 1.001, beta=1000)
    result = bc.verify(*course, **MODEL, claim=(wrong.mean, wrong.cov) if as_pair else wrong)
    assert (result.verdict, result.draws.passed, result.density.passed) == ("disagree", True, False)


def test_a_claim_from_the_textbook_inverse_agrees(course):
    x, y, basis = course
    cov = np.linalg.inv(0.01 * np.eye(10) + 1000 * basis(x).T @ basis(x))
    assert bc.verify(*course, **MODEL, claim=(1000 * cov @ basis(x).T @ y, cov)).verdict == "agree"


def test_a_wrong_evidence_or_predictive_disagrees(course, verified):
    exact = verified.exact
    shifted = replace(exact, log_evidence=exact.log_evidence + 1e-6)
    assert "log evidence" in bc.verify(*course, **MODEL, claim=shifted).reason

    def noiseless(phi):
        return phi @ exact.mean, ((phi @ exact.root) ** 2).sum(axis=1)

    assert "predictive variances" in bc.verify(*course, **MODEL, predictive=noiseless).reason


@pytest.mark.parametrize("degree", [1, 2, 3])
@pytest.mark.parametrize(("alpha", "beta"), [(1e-6, 25), (0.01, 1000)])
def test_raw_years_agree(olympics, degree, alpha, beta):
    assert (
        bc.verify(*olympics, bc.Polynomial(degree), alpha=alpha, beta=beta, seed=0).verdict
        == "agree"
    )


@pytest.mark.parametrize(
    ("x", "y", "unit"),
    [
        ([], [], 1),
        ([1], [3], 1),
        ([0, 1, 2], [[1], [2], [4]], 1),
        ([1, 1], [0, 0], 1),
        ([0, 1, 2], [1, 2, 4], 1e-20),
        ([0, 1, 2], [1, 2, 4], 1e20),
    ],
)
def test_small_cases_and_extreme_units_agree(x, y, unit):
    precision = unit**-2
    result = bc.verify(
        x, unit * np.array(y), bc.Polynomial(1), alpha=precision, beta=precision, seed=0
    )
    assert result.verdict == "agree"
    assert "Verdict" in str(result)
    assert result.trace.posterior["w"].shape == (4, 8000, 2)


@pytest.mark.parametrize("offset", [1e7, 1e13])
def test_exhausted_precision_is_inconclusive(offset):
    x = np.linspace(0, 1, 50)
    y = offset + 10 * np.sin(9 * x)
    result = bc.verify(x, y, bc.Polynomial(1), alpha=1e-30, beta=1000, seed=0)
    assert result.verdict == "inconclusive"
    assert "Centre" in str(result)


def test_a_gaussian_prior_and_sequential_updating():
    x, y, basis = CUBIC
    prior = np.arange(4.0), 30 + 100 * np.eye(4)
    in_steps = bc.posterior(x[:4], y[:4], basis, prior=prior, beta=50).update(x[4:], y[4:])
    assert bc.verify(*CUBIC, prior=prior, beta=50, claim=in_steps, seed=0).verdict == "agree"
    assert bc.verify(*CUBIC, prior=in_steps, beta=50, seed=0).verdict == "agree"
    centred = bc.posterior(*CUBIC, prior=(np.zeros(4), prior[1]), beta=50)
    assert bc.verify(*CUBIC, prior=prior, beta=50, claim=centred, seed=0).verdict == "disagree"


def test_the_evidence_optimum_agrees(course):
    best = bc.maximize_evidence(*course)
    assert (
        bc.verify(*course, alpha=best.alpha, beta=best.beta, claim=best, seed=0).verdict == "agree"
    )


def test_unknown_noise(monkeypatch):
    model = {"penalty": 1e-3, "a0": 2, "b0": 0.1, "seed": 0}
    assert bc.verify_unknown_noise(*CUBIC, **model).verdict == "agree"
    plant(monkeypatch, "unknown_noise", lambda exact: replace(exact, a=exact.a + 0.5))
    result = bc.verify_unknown_noise(*CUBIC, **model)
    assert (result.verdict, result.draws.passed, result.density.passed) == (
        "disagree",
        False,
        False,
    )


@pytest.mark.parametrize(
    ("field", "factor"),
    [("weights", 1), ("weights", 1.001), ("stderr", 1.001), ("noise_precision", 1.001)],
)
def test_least_squares(monkeypatch, field, factor):
    plant(
        monkeypatch,
        "least_squares",
        lambda fit: replace(fit, **{field: getattr(fit, field) * factor}),
    )
    result = bc.verify_least_squares(*bc.noisy_sine(30), bc.Polynomial(3), seed=0)
    assert result.verdict == ("agree" if factor == 1 else "disagree")


@pytest.mark.parametrize(
    "kernel",
    [bc.RBF(0.2), bc.Matern(0.3, 2.1, 0.5), bc.FeatureKernel(bc.Polynomial(9), 0.01)],
    ids=type,
)
def test_gaussian_processes(kernel):
    assert bc.verify_gp(*bc.course_example(), kernel, beta=100, seed=0).verdict == "agree"


def test_a_gaussian_process_with_a_wrong_kernel_disagrees(monkeypatch):
    right = bc.Matern.matrix
    monkeypatch.setattr(bc.Matern, "matrix", lambda self, *x: right(replace(self, nu=1.5), *x))
    result = bc.verify_gp(*bc.course_example(), bc.Matern(0.3), beta=100, seed=0)
    assert (result.verdict, result.draws.passed, result.density.passed) == (
        "disagree",
        False,
        False,
    )


def test_the_models_fit_is_the_same_in_parts(course, verified, monkeypatch):
    monkeypatch.setattr(model_fit, "_ROWS_AT_ONCE", 3)
    fit, whole = replace(verified.regression).fit, bc.leave_one_out(*course, alpha=0.01, beta=1000)
    assert_allclose([fit.inside, fit.elpd, fit.elpd_stderr], [5, whole.elpd, whole.stderr])


def test_a_model_stays_out_of_the_users_own_model():
    with pm.Model() as model:
        assert bc.verify(np.eye(7), np.ones(7), **MODEL).verdict == "agree"
    assert not model.named_vars


def test_a_result_does_not_change_with_the_users_arrays(verified):
    x, y = bc.course_example()
    result = bc.verify(x, y, bc.Polynomial(9), **MODEL)
    x[:], y[:] = 0, 0
    assert str(result) == str(verified)


@pytest.mark.parametrize("fault", ["none", "plug-in", "minus", "least squares"])
def test_a_predictive_is_judged_on_the_curves_own_scale(fault):
    rng = np.random.default_rng(0)
    phi = bc.Polynomial(2)(rng.uniform(-1, 1, 1000))
    y = phi.sum(axis=1) + rng.normal(0, 0.2, 1000)
    cov = np.linalg.inv(np.eye(3) + 25 * phi.T @ phi)
    mean = np.linalg.lstsq(phi, y)[0] if fault == "least squares" else 25 * cov @ phi.T @ y
    sign = {"plug-in": 0, "minus": -1}.get(fault, 1)

    def predictive(new):
        return new @ mean, 1 / 25 + sign * np.sum(new @ cov * new, axis=1)

    result = bc.verify(phi, y, alpha=1, beta=25, predictive=predictive, seed=0)
    assert result.verdict == ("agree" if fault == "none" else "disagree")
    failed = {each.test for each in result.findings if each.outcome == "failed"}
    # Least squares is 0.01 sd of the curve from the posterior mean, which only the exact test sees.
    expected = {"none": set(), "least squares": {"exact test"}}
    assert failed == expected.get(fault, {"exact test", "sample test"})


def test_an_update_is_right_for_its_own_batch():
    x, y, basis = CUBIC
    first = bc.posterior(x[:4], y[:4], basis, alpha=0.1, beta=11)
    both, later = first.update(x[4:], y[4:]), {"prior": first, "beta": 11, "draws": 0}
    assert bc.verify(x[4:], y[4:], basis, claim=both, **later).verdict == "agree"
    wrong = replace(both, log_evidence=both.log_evidence + 40.5)
    reason = bc.verify(x[4:], y[4:], basis, claim=wrong, **later).reason
    assert f"{wrong.log_evidence - first.log_evidence:.6g}" in reason
    assert "draws" not in reason


def test_only_what_was_claimed_is_tested():
    exact = bc.posterior(*CUBIC, alpha=0.01, beta=1000)
    result = bc.verify(*CUBIC, **MODEL, claim=(exact.mean + 3 * exact.sd, exact.cov))
    assert {finding.claim for finding in result.findings} == {"the posterior"}
    assert "claimed mean" in str(result)
    assert "exact mean" not in str(result)
    assert "the mean is wrong" in result.mistake


@pytest.mark.parametrize(
    ("shorten", "words"), [(np.float32, "float32"), (lambda v: v.round(6), "6 decimals")]
)
def test_a_rounded_claim_is_said_to_be(shorten, words):
    exact = bc.posterior(*CUBIC, alpha=0.01, beta=1000)
    result = bc.verify(*CUBIC, **MODEL, claim=(shorten(exact.mean), shorten(exact.cov)), draws=0)
    assert result.verdict == "disagree"
    assert f"the size of rounding to {words}" in result.mistake


def test_no_value_reaches_a_model_through_its_closed_form(monkeypatch):
    def faulty(module, name, change):
        right = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *data, **given: right(*data, **change(given)))

    faulty(gaussian_process, "gaussian_process", lambda given: {"beta": 1 / given["beta"]})
    faulty(unknown_noise, "unknown_noise", lambda v: v | {"a0": v["b0"], "b0": v["a0"]})
    faulty(default_prior, "fit", lambda given: {"beta": 1.001 * given["beta"]})
    assert bc.verify_gp(*CUBIC[:2], bc.RBF(0.2), beta=9, draws=0).verdict == "disagree"
    assert bc.verify_unknown_noise(*CUBIC, penalty=1, a0=2, b0=3, draws=0).verdict == "disagree"
    assert bc.verify(*CUBIC, beta=9, draws=0).verdict == "disagree"


def test_a_point_beside_the_evidences_peak_is_caught():
    best = bc.maximize_evidence(*CUBIC)
    beside = bc.posterior(*CUBIC, alpha=1.01 * best.alpha, beta=best.beta)
    peaks = (replace(best.peaks[0], log_evidence=beside.log_evidence),)
    claim = replace(best, **vars(beside), peaks=peaks)
    result = bc.verify(*CUBIC, alpha=beside.alpha, beta=beside.beta, claim=claim, draws=0)
    assert "slope in alpha" in result.reason


@pytest.mark.parametrize("chosen", [("alpha",), ("alpha", "beta")])
def test_calling_a_point_the_boundary_does_not_excuse_it(chosen):
    best = bc.maximize_evidence(*CUBIC)
    far = bc.posterior(*CUBIC, alpha=1e-6, beta=1e4)
    peak = replace(best.peaks[0], log_evidence=far.log_evidence, boundary="beta")
    claim = replace(best, **vars(far), peaks=(peak,), chosen=chosen)
    result = bc.verify(*CUBIC, alpha=1e-6, beta=1e4, claim=claim, draws=0)
    assert result.verdict == "disagree"
    assert "height" in result.reason


@pytest.mark.parametrize(("level", "variance", "noise"), [(0, 1, 0.001), (300, 1e5, 0.3)])
def test_a_gaussian_process_in_awkward_units(level, variance, noise):
    x, y = bc.noisy_sine(20, noise=noise)
    assert (
        bc.verify_gp(x, level + y, bc.RBF(0.2, variance), beta=noise**-2, seed=0).verdict == "agree"
    )


def test_more_weights_than_rows_and_little_noise_agree_quietly(capfd):
    phi, y, alpha, beta = false_alarms.problem(900227, 20)
    assert bc.verify(phi, y, alpha=alpha, beta=beta, seed=900227).verdict == "agree"
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("seed", [*range(30), 46, 127])
def test_the_default_model_agrees_on_awkward_data(seed):
    x, y, basis = false_alarms.default_problem(seed)
    result = bc.verify(x, y, basis, draws=0, seed=seed)
    assert result.verdict == "agree", result.reason


def test_mechanical_faults_in_the_posterior_never_agree():
    cases = {name: each for name, each in planted_faults.scenarios().items() if name == "posterior"}
    fates = [fate for _, _, fate, _ in planted_faults.study(["known_noise"], cases)]
    assert fates.count("disagree") >= 15
    assert "agree" not in fates


def test_a_prediction_where_the_curve_is_certain_raises_no_alarm():
    phi, y, alpha, beta = false_alarms.problem(2000310, 1)
    result = bc.verify(np.append(phi, [[1e-9]], 0), np.append(y, 0), alpha=alpha, beta=beta, seed=0)
    assert max(family.worst for family in result.draws.families if "pred" in family.name) < 5
