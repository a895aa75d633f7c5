"""Detect a final row of totals or means, which has numbers but is no observation."""

import math
import re
from collections.abc import Sequence

import numpy as np

from bayescheck.errors import InputError
from bayescheck.files.cells import Row
from bayescheck.files.layout import is_value
from bayescheck.files.parser import Parser
from bayescheck.inputs import Array

_SUMMARY_LABEL = re.compile(r"((grand )?totals?|sum|mean|average):?", re.I)
_SAMPLE_ROWS = 1000
_MAX_DECIMALS = 9
# A row is a summary if an observation would match as closely with less than this probability.
_THRESHOLD_LABELLED_SUMS = 0.03
_THRESHOLD_LABELLED = 1e-3
_THRESHOLD_UNLABELLED = 1e-5


def validate_no_summary_row(parser: Parser, values: Array, top_rows: Sequence[Row]) -> None:
    """Raise InputError if one of the last rows that `parser` kept summarises those above it.

    `values` are all the rows that it kept, and `top_rows` the first rows below the header.
    """
    numeric = {j: values[:, k] for k, j in enumerate(parser.columns) if j not in parser.texts}
    if not numeric:
        return
    if label := _find_summary_label(parser, values):
        raise InputError(
            f"its last row is labelled {label!r}, so it seems to sum up the others. "
            "Delete the row, or change the label if it is an observation."
        )
    dropped_sums = [parser.dropped_sums.get(j, 0.0) for j in numeric]
    for end, (number, row) in enumerate(parser.tail, len(values) - len(parser.tail) + 1):
        labels = _find_labels(row, top_rows)
        columns = [column[:end] for column in numeric.values()]
        if _is_summary_row(columns, dropped_sums, has_label=bool(labels)):
            description = f", labelled {labels[0][:40]!r}," if labels else ""
            raise InputError(
                f"row {number}{description} holds the total or the mean of the rows above it. "
                "Delete the row or, if it is an observation, move it to the top."
            )


def _find_summary_label(parser: Parser, values: Array) -> str | None:
    """Return a cell of the last row such as "Total", which needs no arithmetic to confirm it."""
    # "Average" may be a level, and then other rows have it too.
    level_columns = {
        j
        for j, codes in zip(parser.columns, values.T, strict=True)
        if j in parser.texts and np.count_nonzero(codes == codes[-1]) > 1
    }
    _, last_row = parser.tail[-1]
    cells = (cell.strip() for j, cell in enumerate(last_row) if j not in level_columns)
    return next(filter(_SUMMARY_LABEL.fullmatch, cells), None)


def _find_labels(row: Row, top_rows: Sequence[Row]) -> list[str]:
    """Return the words in `row` that no other row has in the same column. Those would be levels."""
    return [
        cell.strip()
        for j, cell in enumerate(row)
        if cell.strip()
        and not is_value(cell)
        and not any(other[j : j + 1] == [cell] for other in top_rows if other is not row)
    ]


def _is_summary_row(
    columns: Sequence[Array], dropped_sums: Sequence[float], has_label: bool
) -> bool:
    """Return True if the last value of each column is the sum of the others and `dropped_sums`.

    With `has_label`, means count too, and so do sums in only some columns: a total row may hold a
    rate or an average beside them.
    """
    if len(columns[0]) < (3 if has_label else 5):
        return False
    with np.errstate(over="ignore", invalid="ignore"):
        # A total may or may not include the rows that were dropped.
        sums = [
            min(_estimate_sum_coincidence(column, offset) for offset in {0.0, dropped_sum})
            for column, dropped_sum in zip(columns, dropped_sums, strict=True)
        ]
        if not has_label:
            return max(sums) < 1 and math.prod(sums) < _THRESHOLD_UNLABELLED
        if math.prod(sums) < (_THRESHOLD_LABELLED_SUMS if max(sums) < 1 else _THRESHOLD_LABELLED):
            return True
        matches = list(map(min, sums, map(_estimate_mean_coincidence, columns), strict=True))
    return max(matches) < 1 and math.prod(matches) < _THRESHOLD_LABELLED


def _estimate_sum_coincidence(column: Array, offset: float) -> float:
    """Return the rough probability that the last value is this near the others' sum, or 1."""
    others, last = column[:-1], float(column[-1])
    error = abs(last - float(others.sum()) - offset)
    if not error < 0.01 * abs(last):
        return 1.0
    magnitudes = np.abs(others)
    if np.count_nonzero(magnitudes > 1e-6 * magnitudes.max()) < 2:  # A repeated value is no sum.
        return 1.0
    unit, step = _measure_resolution(column)
    # A spreadsheet adds the unrounded values, and saves the rounded ones.
    rounding = max(unit * math.sqrt(len(column)), _measure_resolution(column[-1:])[0] / 2)
    if error > rounding + 1e-9 * abs(last):
        return 1.0
    # A sum of values of one sign must also be the most extreme of them.
    rank_count = len(column) if abs(last) > magnitudes.max() else 1
    return min(1.0, (step + 2 * error) / (max(abs(last), float(np.ptp(others))) * rank_count))


def _estimate_mean_coincidence(column: Array) -> float:
    """Return the rough probability that the last value is this near the others' mean, or 1."""
    others = column[:-1]
    error = abs(float(column[-1] - others.mean()))
    unit, step = _measure_resolution(column)
    spread = float(others[-_SAMPLE_ROWS:].std())
    if not (spread > 0 and error <= unit + 1e-9 * spread):
        return 1.0
    return min(1.0, (step + 2 * error) / (2.5 * spread))


def _measure_resolution(column: Array) -> tuple[float, float]:
    """Return the unit of the values' last decimal digit, and their greatest common divisor."""
    sample = column[-_SAMPLE_ROWS:]
    largest = float(np.abs(sample).max())
    for decimals in range(_MAX_DECIMALS + 1):
        unit = 10.0**-decimals
        # The tolerance is for computed cells such as 0.0999999999999996.
        is_rounded = np.allclose(sample.round(decimals), sample, rtol=0, atol=1e-12 * largest)
        if is_rounded and largest < 2**53 * unit:
            return unit, unit * int(np.gcd.reduce(np.rint(sample / unit).astype(np.int64)))
    unit = 10.0**-_MAX_DECIMALS * largest
    return unit, unit
