"""A PyMC model's log density, over its unknowns as the model writes them: σ, not ln σ."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
from pymc.distributions.distribution import PartialObservedRV, support_point
from pymc.logprob.basic import conditional_logp
from pymc.pytensorf import resolve_shapes
from pytensor.graph.replace import graph_replace
from pytensor.graph.traversal import ancestors

from bayescheck.inputs import Array
from bayescheck.sampling.graphs import (
    AS_WRITTEN,
    Layout,
    batched,
    data_as_they_are,
    find_parameter_conditions,
    longest_axis,
    plain,
    substituted,
)


class Density:
    """`names` are the unknowns that make up a point. Any others must be normalised leaves.

    Those are integrated out: each gives a factor of 1, or of 0 where its parameters are invalid.

    Samplers move in *free* coordinates, in which PyMC's transforms have removed all bounds.
    The data are those of the moment it is made: `pm.set_data` does not reach it.
    """

    def __init__(self, model: pm.Model, names: Sequence[str] = ()) -> None:
        self.model = model
        self.unknowns = {name: model[name] for name in names or [v.name for v in model.free_RVs]}
        self.values = {name: variable.type(name) for name, variable in self.unknowns.items()}
        self.layout = Layout(shapes_of(self.unknowns))
        whole = [name for name, each in self.unknowns.items() if is_discrete(each)]
        self.discrete_names, self.discrete = frozenset(whole), self.layout.mask(whole)
        self.program: Any = None  # What a sampler has compiled from it.
        self._data = data_as_they_are([*model.named_vars.values(), *model.rvs_to_values.values()])
        self._functions: dict[tuple[Any, ...], Callable[[Array], list[Array]]] = {}

    def __call__(self, points: Array) -> Array:
        """ln p(data, point) for points shaped (n, K)."""
        log_joint, inside = self._log_joint(points)
        whole = (points[:, self.discrete] % 1 == 0).all(axis=1)
        return np.where((inside != 0) & whole, log_joint, -np.inf)

    def function(self, expressions: Sequence[Any]) -> Callable[[Array], list[Array]]:
        """Any expressions in the model's variables, as a function of points shaped (n, K)."""
        key = tuple(expressions)
        if key not in self._functions:
            self._functions[key] = batched(self.at_values(key), self.values, self.layout)
        return self._functions[key]

    def frozen(self, expressions: list[Any]) -> list[Any]:
        """The expressions, with constants in place of any data that could still change."""
        return graph_replace(expressions, self._data, strict=False) if self._data else expressions

    def at_values(self, expressions: Sequence[Any]) -> list[Any]:
        """Expressions in the model's random variables, with values in their place."""
        return self.frozen(graph_replace(list(expressions), self._known, strict=False))

    def given_the_others(self, name: str) -> Any:
        """One unknown as a random variable, with values in place of those that it depends on."""
        variable = self.unknowns[name]
        others = {each: value for each, value in self._known.items() if each is not variable}
        return graph_replace(variable, others, strict=False)

    @cached_property
    def terms(self) -> dict[str, Any]:
        """Each variable's term of the log joint, and each potential, as an expression."""
        logs = conditional_logp(self._known | self._placeholders, warn_rvs=False)
        own = [plain(logs[value]) for value in self._known.values()]
        own = self.frozen(self._fill_placeholders(own, self._known))
        terms = {variable.name: log for variable, log in zip(self._known, own, strict=True)}
        return terms | {each.name: plain(*self.at_values([each])) for each in self.model.potentials}

    @cached_property
    def log_joint(self) -> Any:
        return pt.add(*(term.sum() for term in self.terms.values()), 0.0, *self._leaf_terms)

    @cached_property
    def cost(self) -> int:
        """About how many numbers one evaluation works through."""
        return longest_axis([self.log_joint])

    @cached_property
    def angle_names(self) -> list[str]:
        """The unknowns that go round a circle."""
        return [n for n, each in self._transforms.items() if is_circular(each)]

    @cached_property
    def angles(self) -> Any:
        return self.layout.mask(self.angle_names)

    @property
    def in_float32(self) -> bool:
        return any(variable.dtype == "float32" for variable in self.unknowns.values())

    @cached_property
    def free_layout(self) -> Layout:
        values = {n: pt.zeros(shape) for n, shape in self.layout.shapes.items()}
        free = substituted(list(self._free.values()), {self.values[n]: values[n] for n in values})
        return Layout(shapes_of(dict(zip(self._free, free, strict=True))))

    def to_free(self, points: Array) -> Array:
        if not self._transforms:
            return points
        values = dict(zip(self.unknowns, self._to_free(points), strict=True))
        return self.free_layout.join(values, len(points))

    def from_free(self, free: Array) -> Array:
        if not self._transforms:
            return free
        values = dict(zip(self.unknowns, self._from_free(free), strict=True))
        return self.layout.join(values, len(free))

    def snapped(self, points: Array) -> Array:
        """Points that miss a constraint by rounding alone, such as a sum of zero, put onto it."""
        if (
            not self._transforms
            or self.free_layout.size == self.layout.size
            or np.isfinite(self(points[:64])).all()
        ):
            return points
        back = self.from_free(self.to_free(points))
        close = np.abs(back - points).max(axis=1) <= 1e-6 * np.abs(points).max(axis=1)
        return np.where(close[:, None], back, points)

    def out_of_bounds(self, name: str, values: Array, point: Array) -> Any:
        """Which values of an unknown break a bound that holds whatever the others are."""
        others = {value for each, value in self.values.items() if each != name}
        fixed = name in self._transforms and others.isdisjoint(ancestors([self._free[name]]))
        if not fixed or self.free_layout.shapes[name] != self.layout.shapes[name]:
            return np.zeros(values.shape, bool)
        points = np.tile(point, (len(values), 1))
        points[:, self.layout.mask([name])] = values.reshape(len(values), -1)
        return np.isnan(self.free_layout.split(self.to_free(points))[name])

    def in_free_coordinates(self, free: Array) -> Array:
        """The log density of points in free coordinates, with the Jacobian."""
        return self._free_log_joint(free)[0]

    @cached_property
    def free_values(self) -> dict[str, Any]:
        return {name: self.model.rvs_to_values[each] for name, each in self.unknowns.items()}

    @cached_property
    def free_log_joint(self) -> Any:
        model = self.model
        included = [*self.unknowns.values(), *model.observed_RVs, *model.potentials]
        if not (self._placeholders or self._leaf_terms):
            return self.frozen([model.logp(included)])[0]
        terms = model.logp([*included, *self._placeholders], sum=False)[: len(included)]
        values = model.replace_rvs_by_values(list(self.unknowns.values()))
        terms = self._fill_placeholders(
            terms, dict(zip(self.unknowns.values(), values, strict=True))
        )
        swaps = dict(zip(self.values.values(), map(plain, values), strict=True))
        terms += substituted(self._leaf_terms, swaps) if self._leaf_terms else []
        return self.frozen([pt.add(*(plain(term).sum() for term in terms))])[0]

    @cached_property
    def _leaves(self) -> list[Any]:
        return [each for each in self.model.free_RVs if each.name not in self.unknowns]

    @cached_property
    def _placeholders(self) -> dict[Any, Any]:
        """Values for missing observations, which PyMC needs beside the observed ones."""
        missing = [each for each in self._leaves if isinstance(each.owner.op, PartialObservedRV)]
        return {each: self.model.rvs_to_values[each] for each in missing}

    def _fill_placeholders(self, terms: list[Any], values: dict[Any, Any]) -> list[Any]:
        """Any valid value will do, as the terms of the observed elements do not depend on it."""
        swaps = {
            placeholder: graph_replace(support_point(variable), values, strict=False)
            for variable, placeholder in self._placeholders.items()
        }
        return substituted(terms, swaps) if swaps else terms

    @cached_property
    def _leaf_terms(self) -> list[Any]:
        """The log of each leaf's integral, where that depends on the unknowns."""
        terms = []
        for leaf in (each for each in self._leaves if each not in self._placeholders):
            for condition in find_parameter_conditions(*self.at_values([leaf])):
                if not set(self.values.values()).isdisjoint(ancestors([condition])):
                    terms.append(pt.switch(plain(condition).all(), 0.0, -np.inf))
        return terms

    @cached_property
    def _known(self) -> dict[Any, Any]:
        observed = {each: self.model.rvs_to_values[each] for each in self.model.observed_RVs}
        return {self.unknowns[name]: value for name, value in self.values.items()} | observed

    @cached_property
    def _transforms(self) -> dict[str, Any]:
        found = {name: self.model.rvs_to_transforms[each] for name, each in self.unknowns.items()}
        return {name: transform for name, transform in found.items() if transform}

    @cached_property
    def _free(self) -> dict[str, Any]:
        """Each unknown's free coordinates, as an expression in the values."""
        free = dict(self.values)
        for name, transform in self._transforms.items():
            forward = transform.forward(self.values[name], *self.unknowns[name].owner.inputs)
            (free[name],) = self.at_values([forward])
        return free

    @cached_property
    def _log_joint(self) -> Callable[[Array], list[Array]]:
        # A transform can rule out what the density allows: disorder, or shares that miss 1.
        inside = pt.constant(True)
        for name, transform in self._transforms.items():
            free, value = self._free[name], plain(self.values[name])
            inside &= ~pt.isnan(plain(free)).any()
            if value.ndim and self.free_layout.shapes[name] != self.layout.shapes[name]:
                back = transform.backward(free, *self.unknowns[name].owner.inputs)
                gap = plain(*self.at_values([back])) - value
                inside &= abs(gap).max() <= 1e-6 * abs(value).max()
        return batched([self.log_joint, inside], self.values, self.layout)

    @cached_property
    def _to_free(self) -> Callable[[Array], list[Array]]:
        return batched(list(self._free.values()), self.values, self.layout)

    @cached_property
    def _from_free(self) -> Callable[[Array], list[Array]]:
        values = self.model.replace_rvs_by_values(list(self.unknowns.values()))
        return batched(self.frozen(values), self.free_values, self.free_layout)

    @cached_property
    def _free_log_joint(self) -> Callable[[Array], list[Array]]:
        return batched([self.free_log_joint], self.free_values, self.free_layout)


def is_circular(transform: Any) -> bool:
    """Return True for an angle's transform. `pymc.dims` has a class of its own for it."""
    return getattr(transform, "name", None) == "circular"


def is_discrete(variable: Any) -> bool:
    return not variable.dtype.startswith("float")


def shapes_of(variables: dict[str, Any]) -> dict[str, tuple[int, ...]]:
    """The shapes of symbolic variables, found without drawing from them."""
    tensors = [plain(each) for each in variables.values()]
    shapes = [each.type.shape for each in tensors]
    if any(None in shape for shape in shapes):
        tensors = pytensor.graph.rewrite_graph(tensors, include=["lower_xtensor"], clone=True)
        symbolic = resolve_shapes([each.shape for each in tensors])
        shapes = pytensor.function([], list(symbolic), mode=AS_WRITTEN)()
    return {name: tuple(map(int, shape)) for name, shape in zip(variables, shapes, strict=True)}
