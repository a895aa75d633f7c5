"""A PyMC model's log density and gradient as machine code, in the form that nutpie calls.

`nutpie.compile_pymc_model` would do, but it fixes the number of unknowns, compiles a second
function to copy the draws, and keeps neither on disk. That is seconds for each model and process.
"""

import hashlib
import warnings
from collections.abc import Callable
from functools import cache, cached_property
from typing import Any

import numba
import numpy as np
import nutpie
import pymc as pm
import pytensor
import pytensor.tensor as pt
import scipy
from numba.core.types import CPointer, double, int64, uint64, voidptr
from nutpie.compile_pymc import CompiledPyMCModel
from pytensor.graph import rewrite_graph
from pytensor.link.numba.cache import CACHED_SRC_FUNCTIONS, compile_numba_function_src

from bayescheck.inputs import Array

_VECTOR = CPointer(double)
# To nutpie, a positive status is a divergence. The data start with their own length. These two are
# text because that is how PyTensor's cache takes a function.
_DENSITY = """
def density(size, theta, gradient, height, data):
    try:
        length = int(carray(data, 1, np.float64)[0])
        value, slope = graph(carray(theta, size), carray(data, 1 + length, np.float64)[1:])
    except Exception:
        return 1
    height[0] = total = value.item()
    for j in range(size):
        gradient[j] = slope[j]
        total += 0 * slope[j]
    return 0 if np.isfinite(total) else 1
"""
_COPY = """
def copy(size, stored, theta, draw, data):
    for j in range(size):
        draw[j] = theta[j]
    return 0
"""


class Program:
    """`log_density` makes an expression of two vectors, θ and the data. Both may be of any size."""

    def __init__(self, log_density: Callable[[Any, Any], Any]) -> None:
        self._log_density = log_density

    def as_model(self, size: int, data: Array) -> pm.Model:
        """For PyMC's own sampler: a model whose one unknown is "theta"."""
        with pm.Model(model=None) as model:
            pm.Potential(
                "density", self._log_density(pm.Flat("theta", shape=size), pt.constant(data))
            )
        return model

    def for_nutpie(self, starts: Array, data: Array) -> CompiledPyMCModel:
        size = starts.shape[1]
        return CompiledPyMCModel(
            compiled_logp_func=self.compiled,
            compiled_expand_func=_copy(),
            initial_point_func=lambda seed: starts[seed % len(starts)].copy(),
            user_data=np.append(float(len(data)), data),
            n_expanded=size,
            shape_info=(["theta"], [slice(0, size)], [(size,)]),
            _n_dim=size,
            _shapes={"theta": (size,)},
            _coords={},
            dims={},
            reparameterized_names=[],
            shared_data={},
            shared_var_keys={},
            logp_func=None,
            expand_func=None,
        )

    @cached_property
    def compiled(self) -> Any:
        theta, data = pt.dvector("theta"), pt.dvector("data")
        height = self._log_density(theta, data).astype("float64")
        height = rewrite_graph(height, include=["canonicalize", "stabilize"])
        outputs = height, pytensor.grad(height, theta, disconnected_inputs="ignore")
        graph = pm.compile([theta, data], outputs, mode="NUMBA", on_unused_input="ignore").vm.jit_fn
        # PyTensor's key covers every operation and constant. Without one, nothing is kept.
        key = CACHED_SRC_FUNCTIONS.get(graph.py_func)
        signature = int64(uint64, _VECTOR, _VECTOR, _VECTOR, voidptr)
        return _in_c(_DENSITY, "density", signature, key, graph=graph)


@cache
def _copy() -> Any:
    return _in_c(_COPY, "copy", int64(uint64, uint64, _VECTOR, _VECTOR, voidptr), "")


def _compute_cache_key(source: str, graph_key: str | None) -> str:
    """PyTensor's key stays the same when a new release changes the code for an operation."""
    versions = [library.__version__ for library in (np, scipy, numba, pytensor, pm, nutpie)]
    return hashlib.sha256(repr([source, graph_key, versions]).encode()).hexdigest()


def _in_c(source: str, name: str, signature: Any, key: str | None, **needed: Any) -> Any:
    kept = key is not None and pytensor.config.numba__cache
    function = compile_numba_function_src(
        source,
        name,
        {"__name__": __name__, "np": np, "carray": numba.carray, **needed},
        cache_key=_compute_cache_key(source, key) if kept else None,
    )
    with warnings.catch_warnings():  # Large data cannot be kept on disk, which does no harm.
        warnings.filterwarnings("ignore", "Cannot cache compiled function")
        return numba.cfunc(signature, cache=kept)(function)
