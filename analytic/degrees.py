"""The comparison of polynomial degrees."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from bayescheck import text
from bayescheck.analytic.evidence import given_or_tuned
from bayescheck.analytic.known_noise import Posterior
from bayescheck.analytic.leave_one_out import held_out, stderr_of_sum
from bayescheck.analytic.numerics.design import design
from bayescheck.analytic.polynomial import Polynomial
from bayescheck.errors import InputError
from bayescheck.inputs import Array


@dataclass(frozen=True, eq=False, repr=False)
class DegreeComparison:
    """A posterior and a leave-one-out score for each of the `degrees`.

    `elpd_stderr` is each score's own standard error. To compare two degrees, use
    `difference_stderr`, that of each score minus the best: all are taken on the same rows.
    """

    degrees: list[int]
    posteriors: list[Posterior]
    elpd: Array
    elpd_stderr: Array
    difference_stderr: Array

    @property
    def log_evidence(self) -> Array:
        return np.array([fitted.log_evidence for fitted in self.posteriors])

    @property
    def best_by_evidence(self) -> int:
        return self.degrees[self.log_evidence.argmax()]

    @property
    def best_by_loo(self) -> int:
        return self.degrees[self.elpd.argmax()]

    @text.for_any_output
    def __repr__(self) -> str:
        columns = {
            "degree": text.numbers(self.degrees),
            "α": [f"{fitted.alpha:.3g}" for fitted in self.posteriors],
            "β": [f"{fitted.beta:.3g}" for fitted in self.posteriors],
            "log evidence": [f"{value:.2f}" for value in self.log_evidence],
            "leave-one-out": [f"{value:.2f}" for value in self.elpd],
            "minus the best": [f"{value:.2f}" for value in self.elpd - self.elpd.max()],
            "±": [f"{value:.2f}" for value in self.difference_stderr],
        }
        return (
            f"{text.table(columns)}\nThe evidence prefers degree {self.best_by_evidence}.\n"
            f"Leave-one-out prefers degree {self.best_by_loo}."
        )


def compare_degrees(
    x: ArrayLike,
    y: ArrayLike,
    degrees: Iterable[int],
    *,
    alpha: float | None = None,
    beta: float | None = None,
) -> DegreeComparison:
    """Score polynomials by evidence and by leave-one-out.

    An α or β that is not given is chosen by evidence for each degree, once, from all the rows.

    Examples
    --------
    >>> from bayescheck import noisy_sine
    >>> compare_degrees(*noisy_sine(50), [1, 2, 3]).best_by_loo
    3
    """
    degrees = list(degrees)
    if not degrees:
        raise InputError("degrees is empty.")
    posteriors, scores = [], []
    for degree in degrees:
        data = design(x, y, Polynomial(degree))
        fitted = given_or_tuned(data, alpha, beta)
        posteriors.append(fitted)
        scores.append(held_out(data, fitted))
    elpd, stderr = np.transpose([(score.elpd, score.stderr) for score in scores])
    gaps = [(score.pointwise - scores[elpd.argmax()].pointwise).ravel() for score in scores]
    return DegreeComparison(
        degrees, posteriors, elpd, stderr, np.array(list(map(stderr_of_sum, gaps)))
    )
