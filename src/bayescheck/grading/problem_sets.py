"""Draw an exercise's problems, and keep those that are graded apart from those that are shown."""

from collections.abc import Callable, Collection, Hashable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from bayescheck.derivation.problems import Inputs
from bayescheck.errors import InputError
from bayescheck.grading.exercise import Exercise

# Hand-outs of every format hold the problems of this seed.
BASELINE_SEED = 0
# These lie outside the range of --seed, so no grading run draws them by accident.
_SUBSTITUTE_SEED, _SURVEY_SEED, _PRECISION_SEED = 2**63, 2**63 + 1, 2**63 + 2
_SURVEY_PROBLEM_COUNT, _SURVEY_LIST_COUNT = 200, 20
_MINIMUM_DISTINCT_COUNT = 24
_MAXIMUM_REDRAW_COUNT = 50


@dataclass(frozen=True)
class ProblemSurvey:
    """What a sample of an exercise's problems shows.

    Attributes
    ----------
    public_keys
        The keys of the baseline problems that may be shown, and that are therefore never graded.
    has_repeats
        Whether any problem occurred twice.
    """

    public_keys: frozenset[Hashable]
    has_repeats: bool


def create_rng(exercise: Exercise, seed: int) -> np.random.Generator:
    return np.random.default_rng([seed, *exercise.name.encode()])


def create_grading_rng(exercise: Exercise, seed: int | None) -> np.random.Generator:
    if seed is None:
        return np.random.default_rng()
    return create_rng(exercise, _SUBSTITUTE_SEED if seed == BASELINE_SEED else seed)


def create_precision_rng(exercise: Exercise) -> np.random.Generator:
    return create_rng(exercise, _PRECISION_SEED)


def compute_key(value: Any) -> Hashable:
    """Return a key that is equal for equal problems. Objects other than data count by type."""
    if isinstance(value, Mapping):
        return tuple((name, compute_key(item)) for name, item in value.items())
    if isinstance(value, list | tuple):
        return tuple(map(compute_key, value))
    if value is None or isinstance(value, str | int | float) or hasattr(value, "__array__"):
        array = np.asarray(value)
        is_numeric = array.dtype.kind in "biuf"
        return array.shape, array.astype(float).tobytes() if is_numeric else str(array.tolist())
    return type(value).__name__


@lru_cache(maxsize=256)
def survey_problems(exercise: Exercise) -> ProblemSurvey:
    """Find the baseline problems that grading can do without."""
    baseline = set(map(compute_key, exercise.draw(create_rng(exercise, BASELINE_SEED))))
    rng = create_rng(exercise, _SURVEY_SEED)
    if isinstance(exercise.problems(rng), list):
        # A list is graded whole, so an entry that recurs cannot be left out of grading.
        sample = [problem for _ in range(_SURVEY_LIST_COUNT) for problem in exercise.draw(rng)]
        keys = list(map(compute_key, sample))
        public_keys = baseline - set(keys)
    else:
        sample = [exercise.problems(rng) for _ in range(_SURVEY_PROBLEM_COUNT)]
        keys = [compute_key(exercise.select_arguments(problem)) for problem in sample]
        public_keys = baseline if len(set(keys)) >= _MINIMUM_DISTINCT_COUNT else set()
    return ProblemSurvey(frozenset(public_keys), len(set(keys)) < len(keys))


def draw_graded_problems(exercise: Exercise, rng: np.random.Generator) -> list[Inputs]:
    """Return problems of which none is public."""
    if exercise.is_builtin:  # Its solution is public anyway.
        return exercise.draw(rng)
    is_public = _match_keys(survey_problems(exercise).public_keys)
    for _ in range(_MAXIMUM_REDRAW_COUNT):
        problems = exercise.draw(rng, exclude=is_public)
        if problems and not any(map(is_public, problems)):
            return problems
    raise InputError(
        f"The problems for {exercise.name} keep repeating those of the self-check. "
        "Draw them from the rng argument, with more possible values."
    )


def _match_keys(keys: Collection[Hashable]) -> Callable[[Inputs], bool]:
    return lambda problem: compute_key(problem) in keys
