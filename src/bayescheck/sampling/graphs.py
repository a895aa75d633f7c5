"""Turn PyMC's symbolic expressions into NumPy functions of many points at once."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
import pytensor.xtensor as px
from pymc.logprob.utils import CheckParameterValue
from pytensor.compile import SharedVariable
from pytensor.compile.mode import Mode
from pytensor.graph import rewrite_graph
from pytensor.graph.basic import Constant
from pytensor.graph.replace import graph_replace, vectorize_graph
from pytensor.graph.rewriting.db import RewriteDatabaseQuery
from pytensor.graph.traversal import ancestors
from pytensor.tensor.random.type import RandomType
from pytensor.tensor.shape import Shape, Shape_i
from pytensor.xtensor.type import XTensorType

from bayescheck.errors import InputError
from bayescheck.inputs import Array

# These functions run a few times on large arrays, so compiling would take longer than they do.
AS_WRITTEN = Mode("py", RewriteDatabaseQuery(include=[]))
# The same for random variables, which `pymc.dims` can draw only as plain tensors.
FOR_DRAWS = Mode("py", RewriteDatabaseQuery(include=["lower_xtensor"]))
# Without the stabilising rewrites, ln(1 − sigmoid(x)) is −∞ from x = 37 on. The last one is PyMC's,
# and makes a parameter out of its range −∞, not an error.
_REWRITES = ["canonicalize", "stabilize", "local_check_parameter_to_ninf_switch"]
_OUT_OF_RANGE = ValueError, IndexError, ArithmeticError
_BATCH_ENTRIES = 4_000_000


@contextmanager
def in_float64() -> Iterator[None]:
    """Whatever the user's PyTensor settings are. It also serves as a decorator."""
    with pytensor.config.change_flags(floatX="float64"):
        yield


@dataclass(frozen=True)
class Layout:
    """A *point* is the values of some variables, flattened and joined in this order."""

    shapes: dict[str, tuple[int, ...]]

    @property
    def size(self) -> int:
        return sum(map(math.prod, self.shapes.values()))

    @property
    def labels(self) -> list[str]:
        places = [(name, i) for name, shape in self.shapes.items() for i in np.ndindex(shape)]
        return [f"{name}{list(i)}" if i else name for name, i in places]

    def split(self, points: Any) -> dict[str, Any]:
        """Each variable's part of points shaped (..., K), as arrays or as symbols."""
        parts, start = {}, 0
        for name, shape in self.shapes.items():
            stop = start + math.prod(shape)
            parts[name] = points[..., start:stop].reshape((*points.shape[:-1], *shape))
            start = stop
        return parts

    def join(self, values: Mapping[str, Any], *leading: int) -> Array:
        """Points shaped (*leading, K)."""
        parts = [np.reshape(values[n], (*leading, math.prod(s))) for n, s in self.shapes.items()]
        return np.concatenate(parts, axis=-1, dtype=float)

    def mask(self, names: Sequence[str]) -> Any:
        """Which coordinates belong to these variables."""
        return self.join({n: np.full(s, n in names) for n, s in self.shapes.items()}) > 0


def plain(expression: Any) -> Any:
    """An expression without the named dimensions of `pymc.dims`."""
    return pt.as_tensor(expression, allow_xtensor_conversion=True)


def substituted(expressions: Sequence[Any], values: Mapping[Any, Any]) -> list[Any]:
    """The expressions, with a plain tensor in place of each of these variables."""
    swaps, named = {}, False
    for variable, value in values.items():
        value = value.astype(variable.dtype)
        if isinstance(variable.type, XTensorType):
            value, named = px.as_xtensor(value, dims=variable.type.dims), True
        swaps[variable] = value
    outputs = graph_replace([plain(each) for each in expressions], swaps, strict=False)
    return rewrite_graph(outputs, include=["lower_xtensor"]) if named else outputs


def data_as_they_are(expressions: Sequence[Any]) -> dict[Any, Any]:
    """For each `pm.Data` or other shared variable in them, a constant with a copy of its value."""
    return {
        each: each.type.make_constant(each.get_value())
        for each in ancestors(expressions)
        if isinstance(each, SharedVariable) and not isinstance(each.type, RandomType)
    }


def find_parameter_conditions(variable: Any) -> list[Any]:
    """Return the conditions, such as σ > 0, under which a random variable has a density."""
    value = variable.type()
    try:
        log_density = pm.logp(variable, value, warn_rvs=False)
    except NotImplementedError:
        return []
    nodes = [each.owner for each in ancestors([log_density]) if each.owner]
    checks = [node for node in nodes if isinstance(node.op, CheckParameterValue)]
    conditions = [condition for node in checks for condition in node.inputs[1:]]
    return [each for each in conditions if value not in set(ancestors([each]))]


def longest_axis(expressions: Sequence[Any]) -> int:
    """The length of the longest data in these expressions, as a measure of their cost."""
    data = [each.data for each in ancestors(expressions) if isinstance(each, Constant)]
    return max([1, *(length for each in data for length in np.shape(each))])


def batched(
    expressions: Sequence[Any], variables: Mapping[str, Any], layout: Layout
) -> Callable[[Array], list[Array]]:
    """The expressions as a function of points shaped (n, K). Where one raises, it is NaN."""
    one = {name: pt.tensor(shape=shape, dtype="float64") for name, shape in layout.shapes.items()}
    many = {one[n]: pt.tensor(shape=(None, *s), dtype="float64") for n, s in layout.shapes.items()}
    single = substituted(expressions, {variables[name]: one[name] for name in one})
    # Rewritten for one point, or a parameter out of range at one point would spoil all the others.
    single = rewrite_graph(single, include=_REWRITES)
    _refuse_chance(single)
    compiled = partial(pytensor.function, mode=AS_WRITTEN, on_unused_input="ignore")
    for_many = compiled(list(many.values()), vectorize_graph(single, many))
    for_one = cache(lambda: compiled(list(one.values()), single))
    step = max(1, _BATCH_ENTRIES // longest_axis(single))

    def at(point: Array) -> list[Array]:
        try:
            return [result[np.newaxis] for result in for_one()(*layout.split(point).values())]
        except _OUT_OF_RANGE:
            return [np.full((1, *(n or 1 for n in each.type.shape)), np.nan) for each in single]

    def on_batch(points: Array) -> list[Array]:
        try:
            results = for_many(*layout.split(points).values())
        except _OUT_OF_RANGE:  # One bad point, or an operation that PyTensor cannot vectorise.
            return _stacked(
                [at(point) for point in points] or [[r[:0] for r in at(np.ones(layout.size))]]
            )
        return [  # An expression that depends on no variable has no axis for the points.
            np.broadcast_to(result, (len(points), *result.shape[result.ndim - each.ndim :]))
            for result, each in zip(results, single, strict=True)
        ]

    def evaluate(points: Array) -> list[Array]:
        with np.errstate(all="ignore"):  # Outside the support, NaN and −∞ are expected.
            starts = range(0, max(len(points), 1), step)
            return _stacked([on_batch(points[start : start + step]) for start in starts])

    return evaluate


def _refuse_chance(expressions: Sequence[Any]) -> None:
    """A random draw in them would be made once, and then pass for a constant."""
    shapes = [
        each
        for each in ancestors(expressions)
        if each.owner and isinstance(each.owner.op, Shape | Shape_i)
    ]
    for each in ancestors(expressions, blockers=shapes):
        if isinstance(each.type, RandomType):
            raise InputError(
                "The model holds a random draw that is not one of its named variables, as from "
                "`.dist()`, `pm.Minibatch` or `pm.Simulator`, so it cannot be worked out exactly. "
                "Give each random quantity a name, and use all of the data."
            )


def _stacked(parts: list[list[Array]]) -> list[Array]:
    return [np.concatenate(each) for each in zip(*parts, strict=True)]
