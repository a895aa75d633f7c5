"""Find the parts of a model that call the user's Python, of which nothing can be assumed."""

from collections.abc import Iterator, Sequence
from typing import Any

from pymc.logprob.transforms import Transform
from pytensor.compile.ops import FromFunctionOp
from pytensor.graph.op import HasInnerGraph
from pytensor.graph.traversal import ancestors
from pytensor.tensor.blockwise import Blockwise
from pytensor.tensor.elemwise import Elemwise

# Library modules whose operations wrap a function of the user's.
_WRAPPER_MODULES = (
    "pymc.distributions.custom",
    "pymc.dims.distributions.custom",
    "pymc.distributions.simulator",
    "pymc.ode",
    "pytensor.link.jax.ops",
)


def walk_graph(outputs: Sequence[Any], blockers: Sequence[Any] = ()) -> Iterator[Any]:
    """Yield the ancestors of `outputs` up to `blockers`, with those in inner graphs."""
    for variable in ancestors(outputs, blockers):
        yield variable
        if variable.owner and isinstance(variable.owner.op, HasInnerGraph):
            yield from walk_graph(variable.owner.op.inner_outputs)


def calls_user_code(part: Any) -> bool:
    """Return True if an operation or a transform runs code that is not PyMC's or PyTensor's."""
    if isinstance(part, Blockwise | Elemwise):  # These apply another operation many times over.
        return calls_user_code(part.core_op if isinstance(part, Blockwise) else part.scalar_op)
    if isinstance(part, FromFunctionOp) or not _is_library_module(type(part).__module__):
        return True
    return isinstance(part, Transform) and any(map(_holds_user_code, vars(part).values()))


def _holds_user_code(attribute: Any) -> bool:
    """For a transform's attribute, such as an interval's `args_fn` or a chain's members."""
    if isinstance(attribute, list | tuple):
        return any(map(_holds_user_code, attribute))
    if isinstance(attribute, Transform):
        return calls_user_code(attribute)
    return callable(attribute) and not _is_library_module(getattr(attribute, "__module__", ""))


def _is_library_module(name: str) -> bool:
    return name.startswith(("pytensor.", "pymc.")) and not name.startswith(_WRAPPER_MODULES)
