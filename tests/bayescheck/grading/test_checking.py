import subprocess
import sys

import answers
import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, Ridge

import bayescheck as bc
from bayescheck.grading.course import EXERCISES
from bayescheck.grading.paper import set_paper
from bayescheck.grading.planting import planted
from bayescheck.grading.readings import gap
from bayescheck.notebooks.exercises import expect


def check(name, source):
    return bc.check(answers.function(name, source), name, seed=0)


@pytest.mark.parametrize(("name", "source"), answers.RIGHT, ids=lambda value: value[:14].strip())
def test_right_formulas_pass_however_they_are_written(name, source):
    result = check(name, source)
    assert (result.verdict, result.mistake) == ("agree", None)


@pytest.mark.parametrize(
    ("name", "source", "words"), answers.WRONG, ids=lambda value: str(value)[:14].strip()
)
def test_wrong_formulas_fail_and_are_named_or_left_unnamed(name, source, words):
    result = check(name, source)
    assert result.verdict == "disagree"
    assert "For example" in str(result)
    if words:
        assert words.lower() in result.mistake.lower()
    else:
        assert result.mistake is None
        assert "not a mistake I know" in result.feedback


@pytest.mark.parametrize("name", answers.TEXTBOOK)
def test_the_formulas_without_slips_are_right(name):
    for formula in EXERCISES[name].textbook:
        for case in set_paper(EXERCISES[name], 0).cases:
            assert (
                max(map(gap, planted((formula, ()), case), case.right.outputs, strict=True)) < 1e-12
            )


def test_it_says_which_output_is_wrong():
    result = check("posterior", answers.TEXTBOOK["posterior"].replace("m = beta *", "m ="))
    assert result.finding == "Your mean is wrong; your cov is right."


def test_it_does_not_guess():
    for name, source in answers.TEXTBOOK.items():
        right = answers.function(name, source)

        def skewed(first, *rest, right=right, factor=1.234):
            if right.__name__ == "noise_precision":  # It does not mind the scale of Φ.
                return factor * right(first, *rest)
            return right(first * factor, *rest)

        assert (bc.check(skewed, name).verdict, bc.check(skewed, name).mistake) == (
            "disagree",
            None,
        )


@pytest.mark.parametrize("name", answers.TEXTBOOK)
def test_the_other_convention_is_not_called_wrong_algebra(name):
    names = [p for p in EXERCISES[name].parameters if p in ("Phi", "Phi_new", "K_cross")]
    flips = "".join(f"    {p} = {p}.T\n" for p in names)
    result = check(name, answers.TEXTBOOK[name].replace("):\n", f"):\n{flips}", 1))
    assert result.status == "other convention"
    assert result.mistake.startswith("Your algebra is right")


def test_the_courses_own_slip_in_its_own_convention():
    def predictive(Phi, y, Phi_new, alpha, beta):
        inner = np.linalg.inv(alpha / beta * np.eye(len(Phi)) + Phi @ Phi.T)
        return Phi_new.T @ inner @ Phi.T @ y, (1 + np.diag(Phi_new.T @ inner @ Phi_new)) / beta

    assert "transposed" in bc.check(predictive).mistake


def test_directions_that_the_data_never_touch():
    def posterior(Phi, y, alpha, beta):
        _, s, Vt = np.linalg.svd(Phi, full_matrices=False)
        cov = Vt.T / (alpha + beta * s**2) @ Vt
        return beta * cov @ Phi.T @ y, cov

    assert "more weights than rows" in bc.check(posterior).mistake


def test_lost_digits_are_advice():
    assert "ill-conditioned" in check("least_squares", answers.TEXTBOOK["least_squares"]).feedback
    assert not bc.check(lambda Phi, y: np.linalg.lstsq(Phi, y)[0], "least_squares").advice


@pytest.mark.parametrize(
    ("body", "verdict", "words"),
    [
        ("raise NotImplementedError", "inconclusive", "still open"),
        ("pass", "inconclusive", "returns nothing"),
        ("return 1 / 0", "disagree", "ZeroDivisionError at line"),
        ("raise SystemExit", "disagree", "SystemExit"),
        ("return 'done'", "disagree", "as numbers"),
        ("return np.nan * Phi[0], np.nan * Phi.T @ Phi", "disagree", "are wrong"),
    ],
)
def test_functions_that_give_no_answer(body, verdict, words):
    result = check("posterior", f"def posterior(Phi, y, alpha, beta): {body}")
    assert result.verdict == verdict
    assert words in str(result)


def test_bad_calls():
    assert "signature must be ridge(Phi, y, alpha, beta)" in bc.check(lambda a: a, "ridge").mistake
    with pytest.raises(ValueError, match="nearest are: posterior,"):
        bc.check(print, "posteriour")


def test_pymc_is_not_imported():
    code = "import sys, bayescheck as bc;"
    code += "bc.check(lambda P, y: y, 'least_squares'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "bayescheck.grading.diagnosis" in modules
    assert not {"pymc", "arviz", "matplotlib"} & set(modules)


@pytest.mark.parametrize(
    ("name", "old", "new"), [("posterior", "m = beta *", "m ="), ("predictive", "1 / beta + ", "")]
)
def test_a_claim_is_drawn_over_the_samples(name, old, new):
    source = answers.TEXTBOOK[name]
    assert check(name, source).plot().get_suptitle().endswith(": agree")
    assert check(name, source.replace(old, new)).plot().get_suptitle().endswith(": disagree")


def test_an_output_of_the_wrong_size_is_spelt_out():
    fitted_values = bc.check(lambda Phi, y: Phi @ np.linalg.lstsq(Phi, y)[0], "least_squares")
    assert fitted_values.mistake == "Your w holds N numbers, but should hold D numbers."


def test_a_notebooks_own_variable_in_place_of_an_argument():
    y = np.arange(30.0)

    def least_squares(Phi, t):
        return np.linalg.lstsq(Phi, y)[0]

    assert "ignores the argument y" in bc.check(least_squares).mistake


def test_slips_of_python_and_not_of_algebra_are_named():
    def ridge(Phi, y, alpha, beta):
        return np.linalg.solve(Phi.T @ Phi + alpha / beta * np.eye(10), Phi.T @ y)

    def posterior(Phi, y, alpha, beta):
        return np.linalg.solve(Phi.T @ Phi + alpha / beta * np.eye(Phi.shape[1]), Phi.T @ y)

    def cost(w, Phi, y):
        np.sum((Phi @ w - y) ** 2)

    def gradient(w, Phi, y):
        np.dot(Phi.T, Phi @ w - y)
        raise NotImplementedError

    sign = answers.function(
        "log_evidence", answers.TEXTBOOK["log_evidence"].replace("(A)[1]", "(A)[0]")
    )
    for function, name, words in [
        (ridge, None, "The size 10 is written into it"),
        (posterior, None, "Return both"),
        (sign, None, "slogdet"),
        (np.linalg.lstsq, "least_squares", "whole tuple"),
        (lambda Phi, y: LinearRegression().fit(Phi, y).coef_, "least_squares", "intercept"),
        (lambda Phi, y, a, b: Ridge(a / b).fit(Phi, y).coef_, "ridge", "intercept"),
        (cost, None, "It returns nothing. Return your result."),
        (gradient, None, "delete it"),
        (lambda fraction: int(1 / fraction**2), "draws_needed", "your number is 399"),
    ]:
        assert words in " ".join(str(bc.check(function, name, seed=0)).split()), words


def test_the_checks_in_older_lessons_say_what_happened(capsys):
    expect("cost", lambda: None, 13, "Hint.")
    expect("draws", lambda: [int(1 / 0.05**2)], [400], "Hint.")
    assert "is the `return` missing?\ndraws: wrong. It gives [399]" in capsys.readouterr().out


def test_no_two_counts_of_the_rows_coincide_on_every_problem():
    def divided_by(count):
        return lambda Phi, y: np.linalg.lstsq(Phi, y)[1] / count(*Phi.shape)

    for seed in range(10):
        found = bc.check(divided_by(lambda N, D: N - D - 1), "unbiased_variance", seed=seed)
        assert "intercept on top" in found.mistake
        found = bc.check(divided_by(lambda N, D: D), "unbiased_variance", seed=seed)
        assert "number of weights" in found.mistake
