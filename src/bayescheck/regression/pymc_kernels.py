"""The user's kernel as PyMC's own covariance function. Only its settings are read."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pymc as pm

from bayescheck.analytic.kernels import Constant, FeatureKernel, Kernel, Product, Sum
from bayescheck.analytic.stationary import RBF, Matern, Periodic, Stationary
from bayescheck.errors import InputError
from bayescheck.inputs import Array
from bayescheck.models import kernels

# From a setting's name, its value and whether it is fixed, to the value that PyMC is to use.
type Change = Callable[[str, Array, bool], Any]


def inputs_for(kernel: Kernel, x: Array) -> Array:
    """x, followed by the features of each `FeatureKernel`."""
    parts = [each.features(x) for each in _parts(kernel) if isinstance(each, FeatureKernel)]
    return np.hstack([x, *parts])


def in_pymc(kernel: Kernel, x: Array, change: Change = lambda name, value, fixed: value) -> Any:
    """For inputs from `inputs_for`. `change` is applied to each setting, from left to right."""
    width, own, taken = inputs_for(kernel, x[:2]).shape[1], range(x.shape[1]), x.shape[1]

    def translate(part: Kernel) -> Any:
        nonlocal taken

        def values(*names: str) -> list[Any]:
            fixed = part.fixed if isinstance(part, Stationary) else ()
            return [change(n, np.array(getattr(part, n), dtype=float), n in fixed) for n in names]

        if isinstance(part, Sum):
            return translate(part.left) + translate(part.right)
        if isinstance(part, Product):
            return translate(part.left) * translate(part.right)
        if isinstance(part, FeatureKernel):
            columns = range(taken, taken := taken + part.features(x[:2]).shape[1])
            return kernels.linear(width, columns, *values("alpha"))
        if isinstance(part, Constant):
            return pm.gp.cov.Constant(*values("variance"))
        if isinstance(part, Periodic):
            return kernels.periodic(width, own, *values("length_scale", "variance", "period"))
        if isinstance(part, RBF):
            return kernels.rbf(width, own, *values("length_scale", "variance"))
        if isinstance(part, Matern):
            length_scale, variance = values("length_scale", "variance")
            return kernels.matern(width, own, length_scale, variance, part.nu)
        raise InputError(
            "PyMC has a counterpart only for RBF, Matern, Periodic, Constant and FeatureKernel, "
            f"and their sums and products, not for {part!r}."
        )

    return translate(kernel)


def _parts(kernel: Kernel) -> Iterator[Kernel]:
    if isinstance(kernel, Sum | Product):
        yield from _parts(kernel.left)
        yield from _parts(kernel.right)
    else:
        yield kernel
