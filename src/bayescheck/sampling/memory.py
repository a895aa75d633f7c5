"""The draws of the last model that was checked, so that a second claim need not wait for new ones.

They are reused only for the very same model object, with the same variables and the same numbers.
"""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pymc as pm
from pytensor.compile import SharedVariable
from pytensor.graph.basic import Constant
from pytensor.tensor.random.type import RandomType
from scipy import sparse

from bayescheck.progress import Progress
from bayescheck.sampling.density import Density
from bayescheck.sampling.options import Options
from bayescheck.sampling.target import Target
from bayescheck.sampling.user_code import calls_user_code, walk_graph


@dataclass(frozen=True)
class State:
    """Two are equal only if nothing has changed. PyTensor's variables compare by identity."""

    parts: tuple[Any, ...]
    numbers: bytes


_last: dict[State, Target] = {}


@contextmanager
def target_for(
    model: pm.Model, unknowns: Sequence[str], options: Options, progress: Progress, any_seed: bool
) -> Iterator[Target]:
    """A target with all that still holds of the last one. It is kept in its turn."""
    state = state_of(model, unknowns)
    last = _last.get(state) if state else None
    target = Target(last.density if last else Density(model, unknowns), options, progress)
    if last and _worth_keeping(last):
        ran, seed = last.options, last.options.seed if any_seed else options.seed
        if (seed, options.draws, options.chains) == (ran.seed, ran.draws, ran.chains):
            target.options = replace(options, seed=seed)
            target.earlier = last.earlier or (last.prior_points, last.chains)
    yield target
    if _worth_keeping(target) or not last:
        _last.clear()
        _last.update({state: target} if state else {})


def _worth_keeping(target: Target) -> bool:
    """After trouble, which samplers are tried depends on the claim."""
    return bool(target.earlier or (target.was_sampled and target.chains.first_try))


def state_of(model: pm.Model, unknowns: Sequence[str]) -> State | None:
    """None if a change might not show."""
    named, transforms = model.named_vars, list(model.rvs_to_transforms.values())
    variables = list(walk_graph([*named.values(), *model.rvs_to_values.values()]))
    operations = [each.owner.op for each in variables if each.owner]
    if any(map(calls_user_code, [*operations, *filter(None, transforms)])):
        return None
    values = [each.data for each in variables if isinstance(each, Constant)]
    values += [
        each.get_value(borrow=True)
        for each in variables
        if isinstance(each, SharedVariable) and not isinstance(each.type, RandomType)
    ]
    roles = (tuple(each) for each in (model.free_RVs, model.observed_RVs, model.potentials))
    parts = model, model.check_bounds, *unknowns, *named, *roles, *transforms, *variables
    return State(parts, _hash_values(values))


def _hash_values(values: Sequence[Any]) -> bytes:
    """Hash the contents, shape and dtype of each value."""
    digest = hashlib.sha256()
    for value in values:
        digest.update(repr(getattr(value, "shape", None)).encode())
        parts = sparse.find(value) if sparse.issparse(value) else [value]
        for array in map(np.asarray, parts):
            digest.update(array.dtype.str.encode())
            digest.update(repr(value).encode() if array.dtype == object else array.tobytes())
    return digest.digest()
