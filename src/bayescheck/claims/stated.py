"""A claimed distribution over flat points, from the forms in which users state one."""

import math
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayescheck.claims.calls import as_value, call, or_nan
from bayescheck.claims.parts import Elementwise, Part, is_function, part
from bayescheck.diagnosis.families import get_family_name
from bayescheck.engine.views import View
from bayescheck.errors import InputError
from bayescheck.inputs import Array
from bayescheck.sampling import prior
from bayescheck.sampling.density import is_circular, is_discrete
from bayescheck.sampling.graphs import Layout

_CONFIRMED = 8


class Stated(ABC):
    """Points are shaped (n, K).

    Attributes
    ----------
    whiten
        A map under which the distribution is exactly N(0, I), if one is known.
    rounding
        How far rounding can move the difference of log densities at each point, if that is known.
    trusted
        Its density is known to integrate to one, and its draws to follow that density.
    draws_quickly
        False if each of its draws may cost a call of a user's function.
    """

    whiten: Callable[[Array], Array] | None = None
    rounding: Callable[[Array], Array] | None = None
    trusted: bool = True

    @property
    def draws_quickly(self) -> bool:
        return True

    @abstractmethod
    def sample(self, count: int, rng: np.random.Generator) -> Array: ...

    @abstractmethod
    def logpdf(self, points: Array) -> Array:
        """NaN where it cannot be worked out."""

    @abstractmethod
    def view(self, samples: Array | None) -> View: ...

    def redrawn(self, points: Array, rng: np.random.Generator) -> Array:
        """The points, with what depends on other unknowns drawn anew. None, if nothing does."""
        return points[:0]


@dataclass(frozen=True, eq=False)
class ByName(Stated):
    """A dict of distributions. An entry may be a function of the values named before it."""

    entries: Mapping[str, Any]
    layout: Layout
    model: Any

    def __post_init__(self) -> None:
        check_names(self.entries, self.layout.shapes)

    def depends(self, name: str) -> bool:
        return is_function(self.entries[name])

    @property
    def draws_quickly(self) -> bool:
        return not any(map(self.depends, self.entries))

    def part(self, name: str, values: Mapping[str, Any]) -> Part:
        """The distribution of one variable, at one value of each of those before it."""
        entry = self.entries[name]
        if self.depends(name):
            earlier = list(self.entries)[: list(self.entries).index(name)]
            known = {n: as_value(values[n], is_discrete(self.model[n])) for n in earlier}
            entry = call(entry, name, known)
        return adapt_claim(self.model, name, entry, self.layout.shapes[name])

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        draws: dict[str, Array] = {}
        for name in self.entries:
            if not self.depends(name):
                draws[name] = self.part(name, {}).sample(count, rng)
            elif count > 8 * _CONFIRMED and (drawn := self._at_once(name, draws, rng)) is not None:
                draws[name] = drawn
            else:
                rows = ({n: each[i] for n, each in draws.items()} for i in range(count))
                draws[name] = np.concatenate([self.part(name, row).sample(1, rng) for row in rows])
        return self.layout.join(draws, count)

    def _at_once(self, name: str, given: dict[str, Array], rng: np.random.Generator) -> Any:
        """A draw for each row of `given` from one call of the function, or None if it cannot.

        SciPy takes a millisecond to make a distribution. The claim's density never comes this way.
        """
        if not given or any(each.ndim > 1 for each in given.values()):
            return None
        count, shape = len(next(iter(given.values()))), self.layout.shapes[name]
        columns = {n: each.reshape(count, *[1] * len(shape)) for n, each in given.items()}
        try:
            with warnings.catch_warnings(action="ignore"):
                known = {
                    n: as_value(each, is_discrete(self.model[n])) for n, each in columns.items()
                }
                found = adapt_claim(self.model, name, self.entries[name](known), (count, *shape))
                (drawn,) = found.sample(1, rng)
        except Exception:  # It was written for one value at a time, as it may be.
            return None
        if not isinstance(found, Elementwise):
            return None
        ends = [end(each) for each in given.values() for end in (np.argmin, np.argmax)]
        rows = [*range(_CONFIRMED), *ends]
        singly = self.term(name, {n: each[rows] for n, each in (given | {name: drawn}).items()})
        together = found.each_logpdf(drawn).reshape(count, -1).sum(axis=1)[rows]
        return drawn if np.allclose(together, singly, rtol=1e-10, atol=1e-10) else None

    def logpdf(self, points: Array) -> Array:
        values, total = self.layout.split(points), np.zeros(len(points))
        for name in self.entries:
            # A function never sees values that the claim has already ruled out.
            possible = total > -np.inf
            if possible.any():
                with np.errstate(invalid="ignore"):
                    total[possible] += self.term(name, {n: v[possible] for n, v in values.items()})
        return total

    def redrawn(self, points: Array, rng: np.random.Generator) -> Array:
        found = []
        for point in [] if self.draws_quickly else points.copy():
            values = self.layout.split(point)
            with suppress(ValueError):  # It may be far outside what the functions can take.
                for name in filter(self.depends, self.entries):
                    values[name][...] = self.part(name, values).sample(1, rng)[0]
                found.append(point)
        return np.reshape(found, (-1, self.layout.size))

    def term(self, name: str, values: Mapping[str, Array]) -> Array:
        """One variable's share of the log density."""
        if not self.depends(name):
            return self.part(name, {}).logpdf(values[name])

        def one(i: int) -> float:
            row = {n: each[i] for n, each in values.items()}
            return self.part(name, row).logpdf(values[name][[i]])[0]

        return np.array([or_nan(one, i) for i in range(len(values[name]))])

    def view(self, samples: Array | None) -> View:
        def own() -> Array:
            return self.sample(100_000 if self.draws_quickly else 3000, np.random.default_rng(0))

        def moments() -> tuple[Array, Array]:
            """Exact where SciPy gives them, and otherwise from the claim's draws."""
            mean, sd = view.own.mean(axis=0), view.own.std(axis=0)
            for name in self.entries:
                if not self.depends(name) and (known := self.part(name, {}).moments()):
                    self.layout.split(mean)[name][...], self.layout.split(sd)[name][...] = known
            return mean, sd

        def marginal(j: int) -> Any:
            name = next(n for n in self.entries if self.layout.mask([n])[j])
            found = None if self.depends(name) else self.part(name, {})
            index = int(self.layout.mask([name])[:j].sum())
            return found.element(index) if isinstance(found, Elementwise) else None

        view = View(
            labels=self.layout.labels,
            samples=samples,
            own_draws=own,
            moments=moments,
            marginal=marginal,
        )
        return view


@dataclass(frozen=True, eq=False)
class ByMethods(Stated):
    """The user's own object, with `logpdf(values)` and `rvs(size, random_state)`."""

    claim: Any
    layout: Layout
    trusted: bool = False

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        draws = draws_of(self.claim, count, rng)
        check_names(draws, self.layout.shapes)
        for name, shape in self.layout.shapes.items():
            if np.size(draws[name]) != count * math.prod(shape) or len(draws[name]) != count:
                raise InputError(
                    f"The claim's draws of {name} are shaped {np.shape(draws[name])}, "
                    f"but the model needs {(count, *shape)}."
                )
            if not np.isfinite(draws[name]).all():
                raise InputError(f"The claim's draws of {name} are not all finite.")
        points = self.layout.join(draws, count)
        call(self.claim.logpdf, "logpdf", self.layout.split(points[0].copy()))
        return points

    def logpdf(self, points: Array) -> Array:
        return np.array([or_nan(self.claim.logpdf, self.layout.split(p)) for p in points.copy()])

    def view(self, samples: Array | None) -> View:
        return View(
            labels=self.layout.labels,
            samples=samples,
            own_draws=lambda: self.sample(40_000, np.random.default_rng(0)),
        )


def adapt_claim(model: Any, name: str, given: Any, shape: tuple[int, ...]) -> Part:
    """Return the adapter of the distribution `given` for the variable `name` of `model`."""
    is_label = _is_label(model[name]) if get_family_name(given) == "multinomial" else None
    is_angle = is_circular(model.rvs_to_transforms.get(model[name]))
    return part(name, given, shape, is_discrete(model[name]), is_label=is_label, is_angle=is_angle)


def _is_label(variable: Any) -> bool | None:
    """Return True for category labels, False for a vector of counts, and None if it is unknown."""
    if (support_ndim := getattr(variable.owner.op, "ndim_supp", None)) is not None:
        return support_ndim == 0
    # A Deterministic has no distribution of its own, but its values show what it is.
    draws = prior.draws([variable], 200, np.random.default_rng(0))
    return None if draws is None else not (variable.ndim and (draws[0].sum(axis=-1) == 1).all())


def draws_of(claim: Any, count: int, rng: np.random.Generator) -> Mapping[str, Any]:
    draws = claim.rvs(size=count, random_state=rng)
    if not isinstance(draws, Mapping):
        raise InputError("The claim's rvs must return a dict of draws by variable name.")
    return draws


def check_names(given: Mapping[str, Any], unknowns: Mapping[str, Any]) -> None:
    listed = f"The model's unknowns are: {', '.join(unknowns)}."
    if extra := [str(name) for name in given if name not in unknowns]:
        raise InputError(f"The claim names {', '.join(extra)}, which is not an unknown. {listed}")
    if missing := [name for name in unknowns if name not in given]:
        raise InputError(
            f"The claim leaves out {', '.join(missing)}. {listed} To claim only some of them, "
            "use `Marginal`."
        )
