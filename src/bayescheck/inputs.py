"""Turn what users pass into checked float64 arrays, or say what is wrong with it."""

import math
from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bayescheck.errors import InputError

type Array = NDArray[np.float64]
type Indices = NDArray[np.intp]
type Mask = NDArray[np.bool]

EPS = float(np.finfo(np.float64).eps)
# Column types of pandas and Polars that would turn into numbers which mean something else.
_NOT_QUANTITIES = ("categor", "enum", "date", "time", "period", "interval")
DURATION_TYPES = ("timedelta", "duration")
MISSING_ROWS_HINT = " Drop or fill such rows; `fit` and `verify` drop them with drop_missing=True."


class PrecisionError(InputError):
    """The answer exists, but float64 cannot deliver it."""


def finite(values: ArrayLike, name: str, missing_hint: str = "") -> Array:
    """Return `values` as a float64 array, without a copy where they already are one.

    `missing_hint` is appended to the error message for a missing value.
    """
    if np.ma.is_masked(values):
        raise InputError(f"{name} has masked values.{missing_hint}")
    if not isinstance(values, np.ndarray):
        _refuse_other_columns(values, name)
    try:
        array = np.asarray(values)
        if array.dtype.kind in "cmM":
            raise TypeError(f"its type is {array.dtype}")
        array = array.astype(np.float64, copy=False)
    except (TypeError, ValueError) as error:
        hint = missing_hint if _has_missing_value(values) else ""
        raise InputError(f"{name} must be an array of real numbers ({error}).{hint}") from None
    if not math.isfinite(sum_of_squares(array)):
        worst = np.unravel_index(np.argmax(np.abs(array)), array.shape)
        value = array[worst]
        what = "NaN" if np.isnan(value) else "an infinity" if np.isinf(value) else f"{value:.3g}"
        where = f" at index {', '.join(map(str, worst))}" if worst else ""
        hint = missing_hint if np.isnan(value) else ""
        raise InputError(
            f"{name} has {what}{where}: values must be finite, as must their squares.{hint}"
        )
    return array


def _has_missing_value(values: Any) -> bool:
    """Return True if a pandas object holds pd.NA, which cannot be converted to NaN."""
    return hasattr(values, "isna") and bool(np.asarray(values.isna()).any())


def _refuse_other_columns(table: Any, name: str) -> None:
    if hasattr(table, "columns") and hasattr(table, "dtypes"):
        kinds = list(zip(table.columns, table.dtypes, strict=True))
    else:
        kinds = [(getattr(table, "name", None) or None, getattr(table, "dtype", ""))]
    for label, kind in kinds:
        if str(kind).lower().startswith(DURATION_TYPES):
            raise make_duration_error(name if label is None else label)
        if str(kind).lower().startswith(_NOT_QUANTITIES):
            is_named = label is not None and repr(label) not in name
            subject = f"the column {label!r}" if is_named else "it"
            raise InputError(f"{name} must hold real numbers, but {subject} is of type {kind}.")


def make_duration_error(column_name: str) -> InputError:
    return InputError(
        f"The column {column_name!r} holds durations, which have no single unit. "
        "Convert it to a number of seconds, hours or days: in pandas or Polars, with "
        ".dt.total_seconds()."
    )


def sum_of_squares(array: Array) -> float:
    """Needs no temporary the size of the array, and is not finite if any entry is not."""
    if array.flags.forc:
        flat = array.ravel(order="K")
        return float(np.vdot(flat, flat))
    axes = list(range(array.ndim))
    with np.errstate(over="ignore", invalid="ignore"):
        return float(np.einsum(array, axes, array, axes, []))


def number(value: Any, name: str) -> float:
    array = finite(value, name)
    if array.ndim:
        raise InputError(f"{name} must be one number, not shaped {array.shape}.")
    return float(array)


def positive(value: Any, name: str, *, or_zero: bool = False) -> float:
    """Return `value` as a finite float above zero."""
    try:
        number = float(value)
    except TypeError, ValueError:
        number = math.nan
    if not (0 < number < math.inf or (or_zero and number == 0)):
        kind = "zero or positive" if or_zero else "positive"
        raise InputError(f"{name} must be a {kind}, finite number, not {value}.")
    return number


def per_weight(alpha: Any, names: Sequence[str]) -> Array | float:
    """α as one number, or as one for each weight: in order, or by the weights' names."""
    if hasattr(alpha, "keys") and all(isinstance(key, str) for key in alpha.keys()):  # noqa: SIM118
        if sorted(alpha.keys()) != sorted(names):
            raise InputError(f"alpha names {list(alpha.keys())}, but the weights are {names}.")
        alpha = [alpha[name] for name in names]
    if np.ndim(alpha) == 0:
        return positive(alpha, "alpha", or_zero=True)
    values = finite(alpha, "alpha").copy()
    if values.shape != (len(names),):
        raise InputError(
            f"alpha must be one number, or one for each of the {len(names):,} weights, not shaped "
            f"{values.shape}."
        )
    positive(values.min(), "Each alpha", or_zero=True)
    return values


def noise_by_row(x: Any, beta: Any, noise_cov: Any, rows: int) -> tuple[Any, Array | None]:
    """β or the noise's covariance, checked, and with pandas rows in the order of x's."""
    if (beta is None) == (noise_cov is None):
        raise InputError("Give either beta or noise_cov.")
    if noise_cov is not None:
        if hasattr(noise_cov, "iloc"):
            noise_cov = in_order_of(x, in_order_of(x, noise_cov).T)
        cov = finite(noise_cov, "noise_cov")
        if cov.shape != (rows, rows) or not rows:
            raise InputError(f"noise_cov must be shaped ({rows}, {rows}), not {cov.shape}.")
        return None, cov
    if np.ndim(beta) == 0:
        return positive(beta, "beta"), None
    values = as_columns(in_order_of(x, beta), "beta")
    if values.shape != (rows, 1) or not rows:
        raise InputError(
            f"beta must be one number, or one for each of the {rows:,} rows, not shaped "
            f"{np.shape(beta)}."
        )
    positive(values.min(), "Each beta")
    return values[:, 0].copy(), None


def whole(value: Any, name: str, least: int, most: int) -> int:
    """Return `value` as an integer within its stated limits."""
    if not isinstance(value, Integral) or not least <= int(value) <= most:
        raise InputError(f"{name} must be a whole number from {least} to {most:,}, not {value}.")
    return int(value)


def as_columns(x: ArrayLike, name: str = "x") -> Array:
    """Return x shaped (N, P): a flat x is one column."""
    array = finite(x, name, MISSING_ROWS_HINT)
    if array.ndim > 2:
        raise InputError(f"{name} must be shaped (N,) or (N, columns), not {array.shape}.")
    if array.ndim == 2 and array.shape[1] == 0:
        raise InputError(f"{name} has no columns.")
    return array if array.ndim == 2 else array.reshape(-1, 1)


def as_targets(y: ArrayLike, rows: int) -> Array:
    """Return y shaped (N,), or (N, K) for K > 1 outputs. (N, 1) would broadcast to N × N."""
    array = as_columns(y, "y")
    if len(array) != rows:
        raise InputError(f"x has {rows} rows but y has {len(array)}: their lengths must match.")
    return array[:, 0] if array.shape[1] == 1 else array


def in_order_of(x: Any, y: Any) -> Any:
    """y with its rows in the order of x's, where both are pandas objects."""
    if not (hasattr(x, "iloc") and hasattr(y, "iloc")):
        return y
    if len(x) != len(y) or x.index.equals(y.index):
        return y
    if x.index.is_unique and y.index.is_unique and x.index.isin(y.index).all():
        return y.reindex(x.index)
    raise InputError(
        "x and y have different pandas indexes, so it is not clear which rows belong together. "
        "Take both from one table or, to pair them by position, pass y.to_numpy()."
    )


def labels_of(values: object) -> tuple[str, ...] | None:
    """The column names of a pandas or Polars frame or series, if it has any."""
    names = getattr(values, "columns", None)
    return _if_words([getattr(values, "name", None)] if names is None else names)


def labels_of_row(values: Any) -> tuple[str, ...] | None:
    """The column names of one row of a pandas frame."""
    return _if_words(values.index) if hasattr(values, "iloc") else None


def _if_words(names: Any) -> tuple[str, ...] | None:
    return tuple(names) if all(isinstance(name, str) and name for name in names) else None
