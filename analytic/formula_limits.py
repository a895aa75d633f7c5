"""Limit the size of a formula's design matrix, before formulaic expands or allocates it."""

import math
from collections.abc import Callable, Iterable, Mapping, Sized
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from formulaic.parser import DefaultFormulaParser, DefaultOperatorResolver
from formulaic.parser.types import Operator, OrderedSet, Term
from formulaic.transforms import TRANSFORMS
from formulaic.utils.layered_mapping import LayeredMapping
from formulaic.utils.stateful_transforms import stateful_eval

from bayescheck.analytic.bases import MAX_WEIGHTS
from bayescheck.analytic.polynomial import MAX_DEGREE
from bayescheck.errors import InputError

type TermSet = OrderedSet[Term]

# Operands that share factors can give few distinct terms from millions of products.
_MAX_PRODUCTS = 40 * MAX_WEIGHTS


def _interact_terms(left: TermSet, right: TermSet) -> TermSet:
    terms: dict[Term, None] = {}
    for left_term, right_term in product(left, right):
        terms[left_term * right_term] = None
        if len(terms) > MAX_WEIGHTS or len(left) * len(right) > _MAX_PRODUCTS:
            raise InputError(
                f"its interactions expand to too many terms; the limit is {MAX_WEIGHTS:,}"
            )
    return OrderedSet(terms)


def _cross_terms(left: TermSet, right: TermSet) -> TermSet:
    return OrderedSet([*left, *right, *_interact_terms(left, right)])


def _exponentiate_terms(base: TermSet, exponent: TermSet) -> TermSet:
    """Remove duplicates after each factor. formulaic enumerates all len(base)**exponent tuples."""
    digits = "+".join(map(str, exponent))
    if not digits.isdecimal():
        raise InputError("the exponent after ** or ^ must be a positive integer")
    terms = base
    for _ in range(min(int(digits), len(base)) - 1):
        terms = _interact_terms(terms, base)
    return terms


class _BoundedOperatorResolver(DefaultOperatorResolver):
    """formulaic's grammar, with products that stop at MAX_WEIGHTS terms."""

    @property
    def operators(self) -> list[Operator]:
        expansions: dict[str, Callable[[TermSet, TermSet], TermSet]] = {
            ":": _interact_terms,
            "*": _cross_terms,
            "**": _exponentiate_terms,
            "^": _exponentiate_terms,
        }
        return [
            Operator(
                operator.symbol,
                arity=operator.arity,
                precedence=operator.precedence,
                associativity=operator.associativity,
                to_terms=expansions[operator.symbol],
            )
            if operator.symbol in expansions
            else operator
            for operator in super().operators
        ]


BOUNDED_PARSER = DefaultFormulaParser(operator_resolver=_BoundedOperatorResolver())


class _FactorSize(NamedTuple):
    """A categorical factor's `column_count` is its number of levels."""

    column_count: int
    is_categorical: bool = False


def _measure_spline(x: Any, df: Any = None, knots: Any = None, *_: Any, **__: Any) -> _FactorSize:
    return _FactorSize(df or len(knots) + 2)


def _measure_b_spline(
    x: Any, df: Any = None, knots: Any = None, degree: int = 3, *_: Any, **__: Any
) -> _FactorSize:
    _validate_degree(degree)
    return _FactorSize(df or degree + (len(knots) if isinstance(knots, Sized) else 0))


def _measure_polynomial(x: Any, degree: int = 1, *_: Any, **__: Any) -> _FactorSize:
    _validate_degree(degree)
    return _FactorSize(degree)


def _measure_category(data: Any, *_: Any, levels: Any = None, **__: Any) -> _FactorSize:
    return _FactorSize(len(pd.unique(data) if levels is None else levels), is_categorical=True)


def _measure_hashed(data: Any, levels: int, *_: Any, **__: Any) -> _FactorSize:
    return _FactorSize(levels)


def _validate_degree(degree: int) -> None:
    if degree > MAX_DEGREE:
        raise InputError(f"a degree of {degree:,} is past the limit of {MAX_DEGREE}")


_STUBS: dict[str, Callable[..., _FactorSize]] = {
    "bs": _measure_b_spline,
    **dict.fromkeys(["cr", "cs", "cc"], _measure_spline),
    "poly": _measure_polynomial,
    "C": _measure_category,
    "hashed": _measure_hashed,
}


def _measure_factor(factor: Any, variables: Mapping[str, Any]) -> _FactorSize:
    """Evaluate `factor` with stubs in place of the transforms that make many columns."""
    sizes = []

    def record_size(stub: Callable[..., _FactorSize]) -> Callable[..., Any]:
        def transform(*args: Any, **kwargs: Any) -> None:
            sizes.append(stub(*args, **kwargs))

        return transform

    if factor.eval_method.value == "lookup":
        values = variables[factor.expr]
    else:
        stubs = {name: record_size(stub) for name, stub in _STUBS.items()}
        values = None
        try:
            context = LayeredMapping(variables, stubs, TRANSFORMS)
            values = stateful_eval(factor.expr, context, None, None, None)
        except InputError:
            raise
        except Exception:  # The real evaluation reports an error in the user's code.
            pass
    if sizes:
        return max(sizes)
    if np.ndim(values) == 1 and not pd.api.types.is_numeric_dtype(values):
        return _measure_category(pd.Series(values))
    return _FactorSize(np.shape(values)[1] if np.ndim(values) == 2 else 1)


def validate_weight_count(terms: Iterable[Term], frame: Any, functions: Mapping[str, Any]) -> None:
    """Raise InputError if `terms` would make more than MAX_WEIGHTS columns from `frame`.

    A frame that is wider than that may have a weight for each column, which `ridge` can fit.
    """
    limit = max(MAX_WEIGHTS, frame.shape[1] + 1)
    variables = LayeredMapping(frame, functions)
    sizes: dict[Any, _FactorSize] = {}
    # A term spans a block for each subset of its categories, and shared blocks count once.
    blocks: set[frozenset[Any]] = set()
    weight_count = 0
    for term in terms:
        factors = [factor for factor in term.factors if factor.eval_method.value != "literal"]
        sizes |= {f: _measure_factor(f, variables) for f in factors if f not in sizes}
        if (count := math.prod(sizes[factor].column_count for factor in factors)) > limit:
            raise InputError(f"{term} makes {count:,.0f} weights; the limit is {MAX_WEIGHTS:,}")
        numeric = [factor for factor in factors if not sizes[factor].is_categorical]
        categorical = [f for f in factors if f not in numeric and sizes[f].column_count > 1]
        for order in range(len(categorical) + 1):
            for subset in combinations(categorical, order):
                if (block := frozenset([*numeric, *subset])) not in blocks:
                    blocks.add(block)
                    weight_count += math.prod(
                        sizes[factor].column_count - (factor in subset) for factor in block
                    )
        if weight_count > limit:
            raise InputError(
                f"its terms up to {term} make {weight_count:,} weights; the limit is "
                f"{MAX_WEIGHTS:,}"
            )
