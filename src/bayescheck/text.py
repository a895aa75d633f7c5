"""Plain-text tables, in which results print."""

import math
import sys
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import wraps

from bayescheck.inputs import Array

_SPELLED = {"−": "-", "₀": "0", "→": "->", "∞": "infinity", "√": "sqrt ", "ᵀ": "'", "…": "..."}


def for_any_output[T](describe: Callable[[T], str]) -> Callable[[T], str]:
    """For a `__repr__`: signs that standard output cannot encode are spelled out, α as alpha."""

    @wraps(describe)
    def spelled(self: T) -> str:
        encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
        return "".join(s if s.encode(encoding, "ignore") else _spell(s) for s in describe(self))

    return spelled


def _spell(sign: str) -> str:
    words = unicodedata.name(sign, "").lower().split()
    return _SPELLED.get(sign) or (words[-1] if "greek" in words else "?")


def printable(text: str) -> str:
    """Keep users' text on one line and free of terminal control codes."""
    return "".join(character if character.isprintable() else " " for character in text)


def numbers(values: Iterable[float], digits: int = 6) -> list[str]:
    return [f"{value:z.{digits}g}" for value in values]


def digits_to_show(value: float, width: float) -> int:
    """Six significant digits, or more if a range of this `width` around `value` needs them."""
    ratio = abs(value) / width if width > 0 else 0
    return min(17, max(6, 3 + math.ceil(math.log10(ratio)))) if 1 < ratio < math.inf else 6


def table(columns: Mapping[str, Sequence[str]]) -> str:
    """Align the first column to the left and the others to the right."""
    cells = [[printable(cell) for cell in (head, *body)] for head, body in columns.items()]
    widths = [max(map(len, column)) for column in cells]
    lines = [
        "  ".join([first.ljust(widths[0]), *map(str.rjust, others, widths[1:], strict=True)])
        for first, *others in zip(*cells, strict=True)
    ]
    return "\n".join(lines)


def per_output(title: str, values: Array, digits: int = 6) -> dict[str, Sequence[str]]:
    """One table column for values shaped (D,), and one for each output for (D, K)."""
    if values.ndim == 1:
        return {title: numbers(values, digits)}
    return {f"{title} {k + 1}": numbers(column, digits) for k, column in enumerate(values.T)}
