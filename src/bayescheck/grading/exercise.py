"""An exercise: a reference solution, and a source of problems for it."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

import numpy as np

from bayescheck.derivation.problems import Inputs, arrays_in, size
from bayescheck.errors import InputError
from bayescheck.grading.determinism import RandomReferenceError, validate_deterministic
from bayescheck.inputs import positive

_PROBLEMS, _DRAWN = 6, 120


@dataclass(frozen=True, eq=False, repr=False)
class Exercise:
    """Calling it calls the `reference`. See `exercise` for the rest.

    `textbook` holds the course's own formulas for it, in which slips can be planted.
    """

    reference: Callable[..., Any]
    problems: Callable[[np.random.Generator], Any]
    marks: float = 1
    returns: tuple[str, ...] = ()
    wrong: Mapping[str, Callable[..., Any]] = field(default_factory=dict)
    hint: str = ""
    model: Callable[..., Any] | None = None
    tolerance: float | None = None
    library: bool = False
    textbook: tuple[Callable[..., Any], ...] = ()

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.reference(*args, **kwargs)

    @property
    def name(self) -> str:
        return self.reference.__name__

    @property
    def parameters(self) -> tuple[str, ...]:
        return tuple(inspect.signature(self.reference).parameters)

    @property
    def is_builtin(self) -> bool:
        """Whether it is one of the course's, whose solutions are installed with the package."""
        return (getattr(self.reference, "__module__", None) or "").startswith("bayescheck.")

    def draw(
        self, rng: np.random.Generator, exclude: Callable[[Inputs], bool] = lambda problem: False
    ) -> list[Inputs]:
        """A few problems, the smallest first, in which as little as possible coincides.

        `exclude` filters the candidates. A list from `problems` is returned whole.
        """
        first = self.problems(rng)
        if isinstance(first, list):
            if not first:
                raise InputError(f"The problems function of {self.name} returns an empty list.")
            return list(map(self.select_arguments, first))
        candidates = map(self.select_arguments, [first, *map(self.problems, [rng] * _DRAWN)])
        if not (drawn := [problem for problem in candidates if not exclude(problem)]):
            return []
        alike = list(map(_coincidences, drawn))
        always = set.intersection(*alike)  # Such as the lengths of x and y.
        best = sorted(range(len(drawn)), key=lambda i: len(alike[i] - always))[:_PROBLEMS]
        return sorted((drawn[i] for i in best), key=size)

    def select_arguments(self, problem: Any) -> Inputs:
        if not isinstance(problem, Mapping) or not set(self.parameters) <= set(problem):
            raise InputError(
                f"The problems for {self.name} must be dicts with the keys "
                f"{', '.join(self.parameters)}."
            )
        return {name: problem[name] for name in self.parameters}

    def __repr__(self) -> str:
        return f"Exercise {self.name}({', '.join(self.parameters)}), marks: {self.marks:g}"


def exercise(
    problems: Callable[[np.random.Generator], Inputs],
    *,
    marks: float = 1,
    returns: str = "",
    wrong: Mapping[str, Callable[..., Any]] | None = None,
    hint: str = "",
    model: Callable[..., Any] | None = None,
    tolerance: float | None = None,
    library: bool = False,
) -> Callable[[Callable[..., Any]], Exercise]:
    """Turn a reference solution into an exercise.

    The solution returns numbers, a SciPy distribution, a claim as for `verify_claim`, a PyMC
    model, or what one of PyMC's `sample…` functions returns. Except in the last case, a solution
    that returns different results for the same arguments is refused.

    Parameters
    ----------
    problems
        A function from a NumPy generator to a dict of the solution's arguments.
    returns
        Names for the numbers that it returns, such as "mean, cov".
    wrong
        Wrong solutions, each under the sentence that names its mistake.
    hint
        What to say when a mistake cannot be named.
    model
        For a claim: a function from the same arguments to its PyMC model. The solution is checked
        against it. A `Conditional` needs one.
    tolerance
        How far an answer may be off, as a share of its largest entry. By default 1e-5.
    library
        Whether an answer may call bayescheck's own closed forms.

    Examples
    --------
    >>> from bayescheck import check
    >>> def problems(rng):
    ...     return {"y": rng.poisson(3, rng.integers(3, 9)), "a": rng.uniform(1, 5)}
    >>> @exercise(problems, marks=2)
    ... def shape(y, a):
    ...     return a + y.sum()
    >>> check(lambda y, a: 1 / a + y.sum(), shape).mistake
    'It uses 1/a where a belongs.'
    """
    if not callable(problems):
        raise InputError("problems must be a function from a NumPy generator to a dict.")

    def decorate(reference: Callable[..., Any]) -> Exercise:
        created = Exercise(
            reference,
            problems,
            positive(marks, "marks", or_zero=True),
            tuple(returns.replace(",", " ").split()),
            dict(wrong or {}),
            hint,
            model,
            None if tolerance is None else positive(tolerance, "tolerance"),
            library,
        )
        _reject_random_reference(created)
        return created

    return decorate


def _reject_random_reference(created: Exercise) -> None:
    if created.is_builtin:  # Calling these would import PyMC.
        return
    try:
        problems = created.draw(np.random.default_rng(0))
        validate_deterministic(created.reference, created.model, problems)
    except RandomReferenceError:
        raise
    except Exception:  # It may call a function that is defined later. First use validates again.
        return


def _coincidences(problem: Inputs) -> set[tuple[Any, Any]]:
    """The pairs of sizes and numbers that are equal. Confusing such a pair would not show."""
    values: dict[Any, Any] = {number: number for number in (0, 1, 2)}
    for name, value in problem.items():
        for k, array in enumerate(arrays_in(value)[:3]):
            values |= {(name, k, axis): length for axis, length in enumerate(array.shape)}
            if array.ndim == 0 and array.dtype.kind in "iuf":
                values[name, k] = array.item()
    return {(a, b) for a, b in combinations(values, 2) if values[a] == values[b]}
