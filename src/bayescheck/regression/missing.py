"""Listwise deletion: drop each row that has a missing value in a column that the model uses."""

from collections.abc import Mapping
from itertools import compress
from typing import Any

import numpy as np

from bayescheck.analytic import formula
from bayescheck.errors import InputError
from bayescheck.inputs import Mask, in_order_of
from bayescheck.tables.columns import find_missing_cells
from bayescheck.tables.encoding import picked, split_columns


def drop_missing_rows(x: Any, y: Any, beta: Any, noise_cov: Any) -> tuple[Any, Any, Any, Any, int]:
    """Return x, y, beta and noise_cov without their incomplete rows, and the number dropped.

    If x is a formula, y is its table, and only the columns that the formula uses count. A missing
    per-row beta, or a missing variance in noise_cov, drops its row too. pandas objects are paired
    by index. The arguments are not modified.
    """
    is_formula = isinstance(x, str)
    if is_formula:
        parsed = formula.parse_for_table(x, y)
        used_columns = picked(y, parsed.outputs + parsed.inputs)
        y = used_columns if isinstance(y, Mapping) else y
        index_source, tables = y, {"the table": used_columns}
    else:
        y = in_order_of(x, y)
        index_source, tables = x, {"x": x, "y": y}
    has_row_beta = np.ndim(beta) > 0
    if has_row_beta:
        beta = tables["beta"] = in_order_of(index_source, beta)
    if noise_cov is not None:
        if hasattr(noise_cov, "iloc"):
            noise_cov = in_order_of(index_source, in_order_of(index_source, noise_cov).T).T
        tables["noise_cov"] = _get_variances(noise_cov)

    is_complete = _find_complete_rows(tables)
    dropped_count = int(np.count_nonzero(~is_complete))
    if not dropped_count:
        return x, y, beta, noise_cov, 0
    x, y = x if is_formula else _select_rows(x, is_complete), _select_rows(y, is_complete)
    if has_row_beta:
        beta = _select_rows(beta, is_complete)
    if noise_cov is not None:
        noise_cov = np.asanyarray(noise_cov)[np.ix_(is_complete, is_complete)]
    return x, y, beta, noise_cov, dropped_count


def _get_variances(noise_cov: Any) -> Any:
    shape = np.shape(noise_cov)
    if len(shape) != 2 or shape[0] != shape[1]:
        raise InputError(f"noise_cov must be a square matrix; got shape {shape}.")
    return np.asanyarray(noise_cov).diagonal()


def _find_complete_rows(tables: Mapping[str, Any]) -> Mask:
    """Return a mask of the rows that have no missing value in any of the named `tables`."""
    masks = [
        (f"column {name!r} of {argument}" if name else argument, find_missing_cells(column))
        for argument, table in tables.items()
        for name, column in zip(*split_columns(table), strict=True)
    ]
    first_label, first_mask = masks[0]
    is_complete = np.ones(len(first_mask), dtype=bool)
    for label, mask in masks:
        if len(mask) != len(first_mask):
            raise InputError(
                f"Lengths must match: {first_label} has {len(first_mask):,} rows, but {label} has "
                f"{len(mask):,}."
            )
        is_complete &= ~mask
    if len(is_complete) and not is_complete.any():
        label, mask = max(masks, key=lambda labelled_mask: labelled_mask[1].sum())
        raise InputError(
            f"drop_missing=True leaves no rows: {label} is missing in {mask.sum():,} of "
            f"{len(mask):,}."
        )
    return is_complete


def _select_rows(table: Any, mask: Mask) -> Any:
    if isinstance(table, Mapping):
        return {name: _select_rows(column, mask) for name, column in table.items()}
    if hasattr(table, "iloc"):
        return table.iloc[mask]
    if hasattr(table, "filter"):  # Polars
        return table.filter(mask)
    return table[mask] if hasattr(table, "dtype") else list(compress(table, mask))
