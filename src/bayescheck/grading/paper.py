"""A paper: an exercise with its problems drawn, and their right and wrong answers worked out."""

import copy
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache, partial
from itertools import combinations
from typing import Any

import numpy as np

from bayescheck.derivation.problems import Inputs, in_words
from bayescheck.errors import InputError
from bayescheck.grading.calling import Question
from bayescheck.grading.determinism import validate_deterministic
from bayescheck.grading.exercise import Exercise
from bayescheck.grading.kinds import kind_of, names_for, probes_for, read
from bayescheck.grading.problem_sets import (
    BASELINE_SEED,
    compute_key,
    create_grading_rng,
    create_precision_rng,
    create_rng,
    draw_graded_problems,
    survey_problems,
)
from bayescheck.grading.readings import Kind, Outputs, Reading, gap

# Right formulas agree to 1e-13 on such problems and slips differ by 1e-2 or more. This leaves room
# for a small jitter or an iterative solver. Two ways to write one model need none. For draws it is
# five Monte Carlo errors of a comparison with 1,000 effective draws.
_TOLERANCES = {"numbers": 1e-5, "claim": 1e-5, "model": 1e-8, "draws": 0.07}
_PRECISION_CASE_COUNT = 48

_CHANGES: dict[str, Callable[[Any], Any]] = {
    "1/{}": lambda v: 1 / v,
    "the square of {}": lambda v: v**2,
    "the square root of {}": np.sqrt,
    "1/{}²": lambda v: 1 / v**2,
    "1/√{}": lambda v: 1 / np.sqrt(v),
    "−{}": lambda v: -v,
    "twice {}": lambda v: 2 * v,
    "half of {}": lambda v: v / 2,
}

type Version = Callable[[int], Outputs | None]  # What it gives on each case, if it runs.


@dataclass(frozen=True, eq=False)
class Case:
    question: Question
    right: Reading


@dataclass(frozen=True, eq=False)
class Paper:
    """It needs no reference solution, and so can be handed to students.

    Attributes
    ----------
    known, altered
        Wrong versions under the sentences that name them: the lecturer's, and the reference's with
        one argument altered.
    nudged
        For each argument, what the reference gives when that one is `nudge`d.
    """

    name: str
    cases: Sequence[Case]
    tolerance: float
    hint: str = ""
    library: bool = False
    known: Mapping[str, Version] = field(default_factory=dict)
    altered: Mapping[str, Version] = field(default_factory=dict)
    nudged: Mapping[str, Version] = field(default_factory=dict)
    exercise: Exercise | None = None

    @property
    def parameters(self) -> tuple[str, ...]:
        return tuple(self.cases[0].question.inputs)

    @property
    def kind(self) -> Kind:
        return self.cases[0].question.kind

    @property
    def outputs(self) -> tuple[str, ...]:
        return self.cases[0].question.outputs

    @property
    def textbook(self) -> tuple[Callable[..., Any], ...]:
        return self.exercise.textbook if self.exercise else ()

    @property
    def signature(self) -> str:
        return f"{self.name}({', '.join(self.parameters)}) -> {', '.join(self.outputs)}"


def set_paper(exercise: Exercise, seed: int | None) -> Paper:
    """Return the problems on which `seed` grades. No hand-out or example shows their values."""
    rng = create_grading_rng(exercise, seed)
    cases = [case_for(exercise, inputs, rng) for inputs in draw_graded_problems(exercise, rng)]
    if not exercise.is_builtin and cases[0].question.kind != "draws":
        _validate_reference(exercise.reference, exercise.problems, exercise.model)
    return build_paper(exercise, cases)


@lru_cache(maxsize=256)
def build_baseline(exercise: Exercise) -> Paper:
    """Return the problems that are the same for every seed. A hand-out holds the public ones."""
    rng = create_rng(exercise, BASELINE_SEED)
    return build_paper(exercise, [case_for(exercise, each, rng) for each in exercise.draw(rng)])


@lru_cache(maxsize=256)
def build_precision_paper(exercise: Exercise) -> Paper:
    """Return many problems, the same for every seed, for an answer near the tolerance."""
    rng, problems = create_precision_rng(exercise), list[Inputs]()
    while len(problems) < _PRECISION_CASE_COUNT:
        problems += draw_graded_problems(exercise, rng)
    distinct = {compute_key(inputs): inputs for inputs in problems}
    return build_paper(exercise, [case_for(exercise, each, rng) for each in distinct.values()])


def is_public(exercise: Exercise, case: Case) -> bool:
    """Return True if showing the expected value of `case` cannot earn marks."""
    return exercise.is_builtin or (
        compute_key(case.question.inputs) in survey_problems(exercise).public_keys
        and not _has_constant_result(exercise)
    )


@lru_cache(maxsize=256)
def _has_constant_result(exercise: Exercise) -> bool:
    baseline = build_baseline(exercise)
    first, *others = baseline.cases

    def has_same_result(inputs: Inputs) -> bool:
        outputs = _outputs_of(exercise.reference, lambda _: copy.deepcopy(inputs), first.question)
        errors = map(gap, outputs or (), first.right.outputs or (), strict=False)
        return max(errors, default=np.inf) <= baseline.tolerance

    graded = draw_graded_problems(exercise, create_precision_rng(exercise))
    return all(map(has_same_result, [*graded, *(case.question.inputs for case in others)]))


@lru_cache(maxsize=256)
def _validate_reference(
    reference: Callable[..., Any], problems: Callable[..., Any], model: Callable[..., Any] | None
) -> None:
    """It takes the functions, so that copies of an exercise share the cached result."""
    cases = build_baseline(Exercise(reference, problems, model=model)).cases
    validate_deterministic(reference, model, [case.question.inputs for case in cases])


def build_paper(exercise: Exercise, cases: Sequence[Case]) -> Paper:
    def version(function: Callable[..., Any], change: Callable[[Inputs], Inputs] = dict) -> Version:
        return cache(lambda index: _outputs_of(function, change, cases[index].question))

    first, reference = cases[0].question, exercise.reference
    numeric = [name for name, value in first.inputs.items() if _is_numeric(value)]
    return Paper(
        exercise.name,
        cases,
        exercise.tolerance or _TOLERANCES[first.kind],
        exercise.hint,
        exercise.library,
        {sentence: version(wrong) for sentence, wrong in exercise.wrong.items()},
        {said: version(reference, how) for said, how in _alterations(first.inputs, numeric)},
        {name: version(reference, partial(nudge, name=name)) for name in numeric},
        exercise,
    )


def case_for(exercise: Exercise, inputs: Inputs, rng: np.random.Generator) -> Case:
    try:
        answer = exercise.reference(**copy.deepcopy(inputs))
        kind = kind_of(answer)
        outputs = (
            exercise.returns if kind == "numbers" and exercise.returns else names_for(answer, kind)
        )
        model = exercise.model(**copy.deepcopy(inputs)) if exercise.model else None
        probes = probes_for(answer, kind, model, rng)
        right = read(answer, kind, outputs, probes)
        if right.outputs is None or not all(np.isfinite(each).any() for each in right.outputs):
            raise InputError(f"it {right.error or 'returns nothing finite'}")
    except Exception as error:
        raise InputError(
            f"The reference solution of {exercise.name} fails: {type(error).__name__}: {error}. "
            f"The problem was: {in_words(inputs)}."
        ) from error
    return Case(Question(inputs, kind, outputs, probes), right)


def nudge(inputs: Inputs, name: str) -> Inputs:
    """One argument is changed, but keeps its shape, signs, symmetry and kind of number."""
    value = inputs[name]
    if np.asarray(value).dtype.kind != "f":
        return inputs | {
            name: value + (np.arange(value.size) % 3 + 1).reshape(value.shape)
            if np.ndim(value)
            else value + 1
        }
    uneven = sum(np.cos(index) for index in np.indices(np.shape(value)))
    return inputs | {name: value * 0.83 * np.exp(uneven / 9)}


def _outputs_of(
    function: Callable[..., Any], change: Callable[[Inputs], Inputs], question: Question
) -> Outputs | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            answer = function(*change(copy.deepcopy(question.inputs)).values())
            return read(answer, question.kind, question.outputs, question.probes).outputs
    except Exception:  # A wrong version may well raise.
        return None


def _is_numeric(value: Any) -> bool:
    return (
        isinstance(value, int | float | np.number | np.ndarray)
        and np.asarray(value).dtype.kind in "iuf"
    )


def _alterations(
    inputs: Inputs, names: list[str]
) -> Iterator[tuple[str, Callable[[Inputs], Inputs]]]:
    def alter(chosen: list[str], change: Callable[[Any], Any]) -> Callable[[Inputs], Inputs]:
        return lambda given: given | {name: change(given[name]) for name in chosen}

    def swap(a: str, b: str) -> Callable[[Inputs], Inputs]:
        return lambda given: given | {a: given[b], b: given[a]}

    for a, b in combinations(names, 2):
        if np.ndim(inputs[a]) == np.ndim(inputs[b]):
            yield f"It has {a} and {b} swapped.", swap(a, b)
    for name in names:
        if np.ndim(inputs[name]) == 2:
            yield (
                f"It uses the inverse of {name} where {name} belongs.",
                alter([name], np.linalg.inv),
            )
            yield (
                f"It uses the transpose of {name} where {name} belongs.",
                alter([name], np.transpose),
            )
        for said, change in _CHANGES.items():
            yield f"It uses {said.format(name)} where {name} belongs.", alter([name], change)
    scalars = [
        name
        for name in names
        if np.asarray(inputs[name]).dtype.kind == "f" and not np.ndim(inputs[name])
    ]
    if len(scalars) > 1:  # A precision that is taken for an sd is usually so taken throughout.
        for said, change in list(_CHANGES.items())[:5]:
            each = " and ".join(f"{said.format(name)} where {name} belongs" for name in scalars)
            yield f"It uses {each}.", alter(scalars, change)
