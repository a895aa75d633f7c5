"""`bayescheck fit` and `bayescheck verify`."""

import json
from argparse import Namespace
from dataclasses import replace
from functools import partial
from typing import Any

# From deep inside other imports it takes 60 ms longer, as Python's stack then keeps being resized.
import scipy.linalg  # noqa: F401

from bayescheck import summary
from bayescheck.analytic.default_prior import default_posterior
from bayescheck.analytic.known_noise import given
from bayescheck.analytic.mixture_posterior import infer_noise_given_alpha
from bayescheck.cli.problem import Problem, load
from bayescheck.cli.record import as_record
from bayescheck.cli.terminal import STATUS, OutputError, progress
from bayescheck.regression import wording
from bayescheck.regression.model_fit import Regression


def fit(arguments: Namespace) -> int:
    problem = _prepare(arguments)
    data, exact = problem.data, _compute_closed_form(problem)
    regression = wording.described(data, exact)
    sections = [wording.model(regression), *wording.estimates(exact), wording.fit(regression)]
    _present(arguments, problem, regression, None, [problem.section, *sections])
    return 0


def verify(arguments: Namespace) -> int:
    problem = _prepare(arguments)
    progress("Loading PyMC")
    from bayescheck.regression import (
        check,
        default_prior,
        gaussian_process,
        integrated_noise,
        known_noise,
    )
    from bayescheck.regression.given import GivenNoise

    asked = {name: getattr(arguments, name) for name in ("seed", "draws", "chains", "level")}
    options: dict[str, Any] = {name: value for name, value in asked.items() if value is not None}
    options["progress"] = progress
    data, alpha, beta = problem.data, problem.alpha, problem.beta
    noise = GivenNoise(beta if problem.row_beta is None else problem.row_beta)
    if alpha is None:
        pair = partial(default_prior.pair, data, noise if beta else None)
    elif beta is None:
        pair = partial(integrated_noise.pair_given_alpha, data, alpha)
    else:
        pair = partial(known_noise.pair, data, alpha, noise, claim=problem.tuned, whose="exact")
    result: check.RegressionResult
    if arguments.kernel:
        result = gaussian_process.check_tuned(data, problem.tuned, noise, options)
    else:
        result = check.check(data, options, pair)

    sections = result.sections()
    if problem.predictor:
        line = (
            "The process at that maximum is verified. --predict averages over its hyperparameters."
        )
        problem = replace(problem, lines=[*problem.lines, line])
    if not result.regression:  # The closed form was refused, but what was read is always said.
        sections.append(summary.Section("Model", "", [wording.rows_and_columns(data)], key="model"))
    sections.insert([each.key for each in sections].index("model"), problem.section)
    _present(arguments, problem, result.regression, result, sections)
    return STATUS[result.verdict]


def _compute_closed_form(problem: Problem) -> Any:
    if problem.tuned:
        return problem.predictor or problem.tuned
    if problem.alpha is None:
        return default_posterior(problem.data, problem.beta)
    if problem.beta is None:
        return infer_noise_given_alpha(problem.data, problem.alpha)
    return given(problem.data, problem.alpha, problem.beta)


def _prepare(arguments: Namespace) -> Problem:
    if arguments.out:
        from bayescheck.cli import results

        results.check_folder(arguments.out, predicting=bool(arguments.predict))
    return load(arguments)


def _present(
    arguments: Namespace,
    problem: Problem,
    regression: Regression | None,
    result: Any,
    sections: list[summary.Section],
) -> None:
    """Write the files, then print, even if writing failed. `result` is None for a fit."""
    record = as_record(arguments, problem, regression, result)
    if problem.new and regression:
        x, noise = problem.new_rows()
        if warning := regression.exact.predict(x, **noise).describe_extrapolation():
            sections = [
                *sections,
                summary.Section("Predictions", lines=[warning], key="predictions"),
            ]
    closing = "For a report with figures, add --out DIR."
    if arguments.out or (not arguments.json and (result or arguments.predict)):
        progress("Writing the report")
        from bayescheck.cli import results

        try:
            folder, names = results.write(
                arguments.out, problem, regression, result, sections, record
            )
        except Exception as error:
            progress.clear()
            if not arguments.json:
                print(summary.as_text(sections))
            raise OutputError(record) from error
        closing = f"Report: {folder / 'report.html'}\nBeside it: {', '.join(names)}"
    progress.clear()
    if arguments.json:
        print(json.dumps(record, allow_nan=False))
    else:
        print(f"{summary.as_text(sections)}\n\n{closing}")
