"""Tell an inexact answer, such as one with a jitter or rounding, from an algebraic error."""

import math
from collections.abc import Sequence

import numpy as np

from bayescheck.grading.attempts import Attempt
from bayescheck.grading.readings import gap
from bayescheck.inputs import Array

_MAXIMUM_DECIMALS = 12
# In tolerances, a tenth of a small algebraic error. That is 1e-2 in numbers, but 1e-3 in a claim's
# log density, as when the degrees of freedom are off by one.
_MARGINS = {"numbers": 100, "claim": 10, "model": 100, "draws": 1}


def is_near_miss(attempts: Sequence[Attempt]) -> bool:
    """Return True if the errors are small enough to be numerical, or rounding explains them."""
    paper = attempts[0].paper
    if not all(np.isfinite(attempt.gaps).all() for attempt in attempts) or _is_count(attempts):
        return False
    # A loose tolerance gets a narrower margin, or the margin would cover algebraic errors.
    margin = _MARGINS[paper.kind]
    limit = min(margin * paper.tolerance, max(margin * 1e-5, 3 * paper.tolerance))
    errors = np.array([attempt.gaps for attempt in attempts])
    scales = np.array([list(map(_compute_scale, attempt.right)) for attempt in attempts])
    # Cancellation can leave one expected value near zero, which inflates its relative error.
    errors *= scales / np.maximum(scales, np.median(scales, axis=0))
    is_small = np.median(errors, axis=0).max() <= limit and errors.max() <= 10 * limit
    return bool(is_small) or count_decimals(attempts) is not None


def is_borderline(attempts: Sequence[Attempt]) -> bool:
    """Return True if an answer that passes might exceed the tolerance on other problems."""
    return compute_largest_error(attempts) > attempts[0].paper.tolerance / 100


def is_coarsely_rounded(attempts: Sequence[Attempt]) -> bool:
    """Return True if it keeps fewer decimals than the tolerance, which only large values hide."""
    decimals = count_decimals(attempts)
    return decimals is not None and decimals < round(-math.log10(attempts[0].paper.tolerance))


def compute_largest_error(attempts: Sequence[Attempt]) -> float:
    return max(max(attempt.gaps) for attempt in attempts)


def count_decimals(attempts: Sequence[Attempt]) -> int | None:
    """Return the number of decimals to which the inexact outputs are rounded, or None."""
    pairs = [pair for attempt in attempts for pair in _pair_values(attempt) if gap(*pair) > 1e-12]
    if any(gap(*pair) == np.inf for pair in pairs) or not any(actual.any() for actual, _ in pairs):
        return None
    pairs = [
        (actual[np.isfinite(actual)], expected[np.isfinite(actual)]) for actual, expected in pairs
    ]
    for decimals in range(1, _MAXIMUM_DECIMALS + 1):
        if all(_is_rounded(actual, expected, decimals) for actual, expected in pairs):
            # Otherwise the answer is a short decimal, and it is the reference that is inexact.
            largest = max(np.abs(actual - expected).max() for actual, expected in pairs)
            return decimals if largest > 0.01 * 10.0**-decimals else None
    return None


def _pair_values(attempt: Attempt) -> list[tuple[Array, Array]]:
    """Return the actual and expected outputs, or for a claim its distributions' parameters."""
    if attempt.paper.kind == "numbers":
        return list(zip(attempt.outputs, attempt.right, strict=False))
    actual, expected = attempt.reply.others, attempt.case.right.others
    return [(actual[key], expected[key]) for key in expected if actual.keys() == expected.keys()]


def _is_count(attempts: Sequence[Attempt]) -> bool:
    """Return True if all values are integers, between which no difference is numerical."""
    values = [value for attempt in attempts for value in (*attempt.outputs, *attempt.right)]
    return all(np.allclose(value, value.round(), rtol=1e-12, atol=0) for value in values)


def _is_rounded(actual: Array, expected: Array, decimals: int) -> bool:
    # A tie may be rounded either way.
    is_nearest = np.abs(actual - expected) <= 0.5001 * 10.0**-decimals
    return bool(np.all(is_nearest & np.isclose(actual, actual.round(decimals), rtol=1e-15, atol=0)))


def _compute_scale(expected: Array) -> float:
    return float(np.abs(expected[np.isfinite(expected)]).max(initial=0)) or 1.0
