"""Leaves: unobserved variables on which nothing depends, such as a future observation.

A leaf can be left out of the model only if its density integrates to one. A transform that
censors it, an unnormalised `logp`, or a correlation with observed elements all inform its parents.
"""

from typing import Any

import numpy as np
import pymc as pm
from pymc.distributions.continuous import FlatRV, HalfFlatRV, PositiveContinuous, UnitContinuous
from pymc.distributions.distribution import PartialObservedRV
from pymc.distributions.multivariate import ICARRV, SimplexContinuous
from pymc.logprob.abstract import MeasurableOp
from pymc.logprob.transforms import IntervalTransform
from pymc.util import UNSET
from pymc.variational.minibatch_rv import MinibatchRandomVariable
from pytensor.graph.traversal import ancestors
from pytensor.xtensor.vectorization import XRV
from scipy import integrate

from bayescheck.inputs import Array
from bayescheck.sampling.density import Density, is_discrete
from bayescheck.sampling.graphs import batched
from bayescheck.sampling.options import Options
from bayescheck.sampling.target import Target
from bayescheck.sampling.user_code import calls_user_code, walk_graph

_UNNORMALIZED = FlatRV, HalfFlatRV, ICARRV, MinibatchRandomVariable
_BOUND_TRANSFORMS = "log", "logodds", "interval", "log_exp_m1"
_DIMS_DEFAULTS = [
    (PositiveContinuous, "log"),
    (UnitContinuous, "logodds"),
    (SimplexContinuous, "simplex"),
]
_POINT_COUNT, _MAX_ELEMENTS = 8, 200
_TOLERANCE = 1e-7
# Offsets from the mode are 1e-8 sinh(u), which covers every scale up to 1e18.
_SMALLEST_SCALE, _U_LIMIT = 1e-8, 60.0


def find_childless_variables(model: pm.Model) -> list[Any]:
    """Return the free variables on which no random variable or potential depends."""
    inputs = [each for variable in model.basic_RVs for each in variable.owner.inputs]
    parents = set(ancestors([*inputs, *model.potentials]))
    return [each for each in model.free_RVs if each not in parents]


def find_leaves(model: pm.Model) -> list[Any]:
    """Return the childless variables that depend on another free variable."""
    free, childless = set(model.free_RVs), find_childless_variables(model)
    return [each for each in childless if not free.isdisjoint(ancestors(each.owner.inputs))]


def is_normalized(model: pm.Model, leaf: Any) -> bool:
    """Return True if the leaf's density is shown to integrate to one, whatever its parents are."""
    if is_normalized_by_construction(model, leaf):
        return True
    transform = model.rvs_to_transforms[leaf]
    is_elementwise = transform is None or getattr(transform, "name", "") in _BOUND_TRANSFORMS
    is_partial = isinstance(leaf.owner.op, PartialObservedRV)
    return is_elementwise and not is_partial and _integrates_to_one(model, leaf)


def is_normalized_by_construction(model: pm.Model, variable: Any) -> bool:
    """Return True for one of PyMC's proper distributions on its whole support."""
    if isinstance(variable.owner.op, PartialObservedRV) and variable.owner.op.ndim_supp:
        return False
    parents = [each for each in model.basic_RVs if each is not variable]
    graph = walk_graph([variable], parents)
    operations = [each.owner.op for each in graph if each.owner and each not in parents]
    return not (has_own_transform(model, variable) or any(map(_has_unknown_mass, operations)))


def has_own_transform(model: pm.Model, variable: Any) -> bool:
    """Return True if its transform is not the default one, and so may restrict its support."""
    if (transform := model.rvs_to_transforms[variable]) is None:
        return False
    operation = variable.owner.op
    if isinstance(operation, XRV):  # `pymc.dims` has its own transforms, under the same names.
        defaults = [name for kind, name in _DIMS_DEFAULTS if isinstance(operation.core_op, kind)]
        return transform.name not in defaults
    with pm.Model(model=None) as reference:
        reference.create_value_var(variable, default_transform=UNSET, transform=UNSET)
    default = reference.rvs_to_transforms[variable]
    if isinstance(transform, IntervalTransform) and isinstance(default, IntervalTransform):
        return getattr(transform.args_fn, "__code__", None) is not default.args_fn.__code__
    return type(transform) is not type(default) or repr(vars(transform)) != repr(vars(default))


def _has_unknown_mass(operation: Any) -> bool:
    # A CustomDist that is given only `dist=` gets its density from PyMC's own distributions.
    is_custom = calls_user_code(operation) and not getattr(operation, "inline_logprob", False)
    is_random = isinstance(operation, MeasurableOp)
    return isinstance(operation, _UNNORMALIZED) or (is_random and is_custom)


@np.errstate(all="ignore")
def _integrates_to_one(model: pm.Model, leaf: Any) -> bool:
    """Integrate each element's density at values of the other unknowns from all over the prior."""
    leaves = find_leaves(model)
    others = [each.name for each in model.free_RVs if each not in leaves]
    joint = Density(model, [*others, leaf.name])
    try:
        # In unconstrained space, so that the integral covers only what the transform allows.
        (term,) = joint.frozen(model.logp([leaf], sum=False))
    except NotImplementedError:  # It can only be simulated, so it is no part of the density.
        return True
    size = joint.layout.mask([leaf.name]).sum()
    if term.ndim != leaf.ndim or size > _MAX_ELEMENTS:
        return False
    parents = Density(model, others)
    points = Target(parents, Options(seed=0, draws=0)).prior_points
    points = points[: len(points) // 2 : len(points) // (2 * _POINT_COUNT) + 1]
    if not len(points):
        return False
    points, evaluate_term = (
        parents.to_free(points),
        batched([term], joint.free_values, joint.free_layout),
    )

    def evaluate_log_density(values: Array) -> Array:
        """For values shaped (n, point, element)."""
        rows = np.hstack([np.tile(points, (len(values), 1)), values.reshape(-1, size)])
        result = evaluate_term(rows)[0].reshape(values.shape)
        return np.where(np.isfinite(result), result, -np.inf)

    mode = np.zeros((1, len(points), size))
    for _ in range(10):
        grid = mode + _SMALLEST_SCALE * np.sinh(np.linspace(-45, 45, 301))[:, None, None]
        grid = grid.round() if is_discrete(leaf) else grid
        mode = np.take_along_axis(grid, evaluate_log_density(grid).argmax(0, keepdims=True), 0)
    if is_discrete(leaf):
        mass = np.exp(evaluate_log_density(mode + np.arange(-2000, 2001)[:, None, None])).sum(0)
        return bool((np.abs(mass - 1) < _TOLERANCE).all())

    def evaluate_integrand(u: Array) -> Array:
        offsets, widths = (_SMALLEST_SCALE * f(u[:, None]) for f in (np.sinh, np.cosh))
        return np.exp(evaluate_log_density(mode + offsets)) * widths

    splits = list(np.arange(-_U_LIMIT + 2, _U_LIMIT, 2)[:, None])
    mass = integrate.cubature(
        evaluate_integrand, [-_U_LIMIT], [_U_LIMIT], points=splits, max_subdivisions=300
    ).estimate
    return bool((np.abs(mass - 1) < _TOLERANCE).all())
