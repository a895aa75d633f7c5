"""Module paths that the grader holds as text, which no type checker follows when a module moves."""

from importlib.util import find_spec
from itertools import chain

import pytest

import bayescheck as bc
from bayescheck.grading.calling import SOLUTION_PACKAGES
from bayescheck.grading.classroom import PRELOADED_MODULES
from bayescheck.grading.course import EXERCISES
from bayescheck.models import known_noise

CLOSED_FORMS = [
    *(bc.posterior, bc.fit, bc.least_squares, bc.ridge, bc.lasso, bc.unknown_noise),
    *(bc.maximize_evidence, bc.gaussian_process, bc.leave_one_out, bc.prior_predictive),
]


@pytest.mark.parametrize("name", [*SOLUTION_PACKAGES, *chain(*PRELOADED_MODULES.values())])
def test_named_module_exists(name):
    assert find_spec(name)


def test_every_solution_is_in_a_package_whose_calls_are_detected():
    references = [exercise.reference for exercise in EXERCISES.values()]
    modules = {function.__module__ for function in [*CLOSED_FORMS, known_noise.model, *references]}
    assert [name for name in modules if not name.startswith(SOLUTION_PACKAGES)] == []
