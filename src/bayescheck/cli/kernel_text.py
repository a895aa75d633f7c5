"""A kernel as it is typed after --kernel. The text is parsed, and never run."""

import ast
import operator
from typing import Any

from bayescheck.analytic.kernels import Constant, Kernel
from bayescheck.analytic.stationary import RBF, Matern, Periodic
from bayescheck.errors import InputError

_KERNELS = {kind.__name__.lower(): kind for kind in (RBF, Matern, Periodic, Constant)}
_SIGNS = {ast.Add: operator.add, ast.Mult: operator.mul, ast.Div: operator.truediv}
_RULE = "Use RBF, Matern, Periodic and Constant with + and *, as in RBF + RBF * Periodic(period=1)."


def parse_kernel(text: str) -> Kernel:
    try:
        kernel = _value(ast.parse(text.strip(), mode="eval").body)
    except (SyntaxError, TypeError, ValueError, ArithmeticError, RecursionError) as error:
        cause = str(getattr(error, "msg", error)).rstrip(".")
        raise InputError(f"Cannot use the kernel {text!r}: {cause}. {_RULE}") from None
    if not isinstance(kernel, Kernel):
        raise InputError(f"{text!r} is not a kernel. {_RULE}")
    return kernel


def _value(node: ast.expr) -> Any:
    match node:
        case ast.BinOp(left, sign, right) if type(sign) in _SIGNS:
            sides = _value(left), _value(right)
            if all(isinstance(side, Kernel | int | float) for side in sides):
                return _SIGNS[type(sign)](*sides)
        case ast.Name(name) if name.lower() in _KERNELS:
            return _KERNELS[name.lower()]()
        case ast.Call(ast.Name(name), given, named) if name.lower() in _KERNELS:
            settings = {str(each.arg): _value(each.value) for each in named}
            return _KERNELS[name.lower()](*map(_value, given), **settings)
        case ast.List(items) | ast.Tuple(items):
            return tuple(map(_value, items))
        case ast.Constant(value):
            return value
    raise InputError(f"{ast.unparse(node)} is not understood")
