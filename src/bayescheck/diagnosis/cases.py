"""A case is one distribution that was claimed, and the means to find what it should have been."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import optimize, stats

from bayescheck.diagnosis.families import Family, Parameters
from bayescheck.inputs import Array

_MOST_NUMBERS = 120
_FAR = 1e30  # The residual of a parameter out of its range.
_SIMPLE_CHANGES: list[Callable[[Array], Array]] = [
    np.reciprocal,
    np.sqrt,
    np.square,
    np.negative,
    partial(np.subtract, 1),
    *(partial(np.add, step) for step in (1, -1, 2, -2)),
    *(partial(np.multiply, ratio) for ratio in (2, 0.5, 10, 0.1)),
]


@dataclass(frozen=True)
class Fit:
    """The right values of some parameters, and how far off each may be."""

    values: Parameters
    errors: Parameters


@dataclass(frozen=True, eq=False, kw_only=True)
class Case(ABC):
    """`subject` names what was claimed, and is the same for its cases on every problem.

    Attributes
    ----------
    where
        The values of other unknowns that it is conditional on, in words.
    blocks
        If it is wrong, the cases after it cannot be judged.
    """

    subject: str
    family: Family
    where: str = ""
    blocks: bool = False
    exact: bool = True

    @abstractmethod
    def fit(self, names: tuple[str, ...]) -> Fit | None:
        """Values of these parameters that make the claim right while the others stay, if any do."""

    def rules_out_the_family(self) -> bool:
        return False


@dataclass(frozen=True, eq=False, kw_only=True)
class Known(Case):
    """The right values are at hand, to within `errors`."""

    right: Parameters
    errors: Parameters

    def fit(self, names: tuple[str, ...]) -> Fit | None:
        for name, claimed in self.family.parameters.items():
            if name not in names and (np.abs(claimed - self.right[name]) > self.errors[name]).any():
                return None
        return Fit({n: self.right[n] for n in names}, {n: self.errors[n] for n in names})


@dataclass(frozen=True, eq=False, kw_only=True)
class Fitted(Case):
    """`residuals` takes a distribution, and lies within ±1 if that is right."""

    residuals: Callable[[Any], Array]

    def fit(self, names: tuple[str, ...]) -> Fit | None:
        if not names:
            return Fit({}, {}) if np.abs(self._at({})).max() <= 1 else None
        found = self._search(names)
        return found[0] if found and np.abs(found[1]).max() <= 1 else None

    def rules_out_the_family(self) -> bool:
        """Only if the search came to rest, and from the draws only if it got near."""
        found = self._search(tuple(self.family.parameters))
        return bool(found and found[2] and np.abs(found[1]).max() < (_FAR if self.exact else 30))

    def _at(self, changed: Parameters) -> Array:
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            try:
                residuals = self.residuals(self.family.at(changed))
            except ValueError:
                residuals = np.nan * self.residuals(self.family.at({}))
        return np.nan_to_num(residuals, nan=_FAR, posinf=_FAR, neginf=-_FAR).clip(-_FAR, _FAR)

    def _starts(self, names: tuple[str, ...]) -> Iterator[Parameters]:
        claimed = {name: self.family.parameters[name] for name in names}
        yield claimed
        for name, value in claimed.items():
            for change in (
                [np.linalg.inv] if self.family.is_matrix(name) and value.ndim else _SIMPLE_CHANGES
            ):
                with np.errstate(all="ignore"):
                    yield claimed | {name: np.asarray(change(value))}
        # From a parameter on its bound, such as p = 0, the residuals have no gradient.
        for name, value in claimed.items():
            if not self.family.is_matrix(name):
                yield claimed | {name: self.family.from_free(name, np.zeros(value.size))}
        if len(names) == 2 and claimed[names[0]].shape == claimed[names[1]].shape:
            yield dict(zip(names, reversed(claimed.values()), strict=True))

    def _search(self, names: tuple[str, ...]) -> tuple[Fit, Array, bool] | None:
        """The best fit, its residuals, and whether the search came to rest."""
        starts = list(self._starts(names))
        best = min(starts, key=lambda each: float((self._at(each) ** 2).sum()))
        found = self._descend(best, "lm")
        # Bold steps can overshoot onto a plateau, so careful ones have the last word.
        for start in [starts[0], best, starts[-1]]:
            if found and np.abs(found[1]).max() > 1 and (other := self._descend(start, "trf")):
                found = min(found, other, key=lambda each: float(each[1] @ each[1]))
        return found

    @np.errstate(all="ignore")
    def _descend(self, start: Parameters, method: str) -> tuple[Fit, Array, bool] | None:
        family, names = self.family, list(start)
        parts = [family.to_free(name, start[name]) for name in names]
        first, edges = np.concatenate(parts), np.cumsum([len(each) for each in parts])[:-1]
        if (
            len(first) > min(_MOST_NUMBERS, len(self._at(start)) - 1)
            or not np.isfinite(first).all()
        ):
            return None

        def values(free: Array) -> Parameters:
            pieces = zip(names, np.split(free, edges), strict=True)
            return {name: family.from_free(name, piece) for name, piece in pieces}

        found = optimize.least_squares(
            lambda free: self._at(values(free)),
            first,
            method=method,
            x_scale="jac" if method == "lm" else 1.0,
            max_nfev=60 * (len(first) + 1) if method == "lm" else 60,
        )
        if np.abs(found.jac).max() >= _FAR:  # A parameter that must be whole cannot be nudged.
            return Fit(start, {name: 0 * start[name] for name in names}), self._at(start), False
        # Each column is a step that moves the residuals by a length of one.
        _, strengths, directions = np.linalg.svd(found.jac, full_matrices=False)
        steps = directions / np.maximum(strengths, 1e-30)[:, None]
        best, moved = (
            values(found.x),
            [values(found.x + 1e-3 * step.clip(-1e3, 1e3)) for step in steps],
        )
        errors = {n: 1e3 * np.linalg.norm([m[n] - best[n] for m in moved], axis=0) for n in names}
        has_converged = found.status > 0 and found.jac.any() and np.abs(found.x - first).max() < 12
        return Fit(best, errors), found.fun, bool(has_converged)


def gaussian_case(
    subject: str, mean: Array, cov: Array, right_mean: Array, right_cov: Array, *errors: float
) -> Known:
    """`errors` are those of the right mean, in sds, and of the right covariance, relative to it."""
    sd = np.sqrt(right_cov.diagonal())
    return Known(
        subject=subject,
        family=Family("multivariate_normal", {"mean": mean, "cov": cov}, stats.multivariate_normal),
        right={"mean": right_mean, "cov": right_cov},
        errors={"mean": errors[0] * sd, "cov": errors[1] * np.outer(sd, sd)},
    )
