"""The jitter that PyMC's Gaussian processes add to the diagonal of a covariance."""

from collections.abc import Iterator, Sequence
from typing import Any

import pymc as pm
from pymc.model.fgraph import fgraph_from_model, model_from_fgraph
from pytensor.graph.basic import Constant
from pytensor.graph.traversal import ancestors
from pytensor.tensor.basic import Eye
from pytensor.tensor.elemwise import DimShuffle
from pytensor.tensor.math import mul

_MAX_JITTER = 1e-4  # A larger multiple of the identity is taken for noise.


def find_jitters(model: pm.Model) -> list[Any]:
    """Return each small constant c of a term c·I in the model."""
    return [constant for _, constant in _find_jitter_terms([*model.basic_RVs, *model.potentials])]


def remove_jitters(model: pm.Model) -> pm.Model:
    """Return a copy of the model in which each such term is zero."""
    graph, _ = fgraph_from_model(model)
    for term, _ in list(_find_jitter_terms(graph.outputs)):
        graph.replace(term, 0 * term.owner.inputs[1].astype(term.dtype))
    return model_from_fgraph(graph)


def _find_jitter_terms(outputs: Sequence[Any]) -> Iterator[tuple[Any, Any]]:
    for term in ancestors(outputs):
        if not (term.owner and term.owner.op == mul and len(term.owner.inputs) == 2):
            continue
        factor, matrix = (each.owner for each in term.owner.inputs)
        if factor and matrix and isinstance(factor.op, DimShuffle) and isinstance(matrix.op, Eye):
            (constant,) = factor.inputs
            is_number = isinstance(constant, Constant) and not constant.ndim
            if is_number and 0 < constant.data <= _MAX_JITTER:
                yield term, constant
