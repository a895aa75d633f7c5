"""What a cell of text looks like: a number, a date, a missing value, or a word."""

import re
import unicodedata
from collections.abc import Iterable

_MISSING = re.compile(r"|n/?a|<na>|nan|nat|null|[-–?.]+|#[A-Z/0_]+[!?]|#N/A", re.I)
# Readable or not: 1,234.5, 12%, $5, <0.1.
_NUMBER = re.compile(r"[-+−<>~$€£ ]*([\d.,'\s]*\d[.,]?(e[-+−]?\d+)?|inf|infinity) ?[%€]?", re.I)
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = re.compile(
    r"(\d{1,4}[-/]\d\d?[-/]\d{1,4}|\d\d?\.\d\d?\.\d{4}|\d{4}\.\d\d\.\d\d|\d\d?:\d\d)(\D.*)?"
    r"|\d\d\.\d\d\.\d\d|\d{4}[-/]\d\d?|\d\d?[-/]\d{4}"
    rf"|(\d\d?\W+)?{_MONTH}\W+\d.*|\d\d?\W+{_MONTH}",
    re.I,
)
# As Python and pandas print a timedelta.
_DURATION = re.compile(r"-?\d+ days?,? \+?\d\d?:\d\d:\d\d(\.\d+)?")
_LONGEST = 60


def normalize_unicode(text: str) -> str:
    """Return the NFC form. macOS and some exports write é as e and a combining accent."""
    return unicodedata.normalize("NFC", text)


def normalize_text(text: str) -> str:
    """Return the NFC form, with whitespace stripped and collapsed."""
    return " ".join(normalize_unicode(text).split())


def fold_level(level: str) -> str:
    """Return a key that is equal for levels that are probably one level, typed in two ways."""
    folded = unicodedata.normalize("NFKC", level).casefold()
    return "".join(filter(str.isprintable, folded)).rstrip(".,; ")


def is_missing(cell: str) -> bool:
    """The word None is not: it is a common level of a category."""
    return len(cell) < _LONGEST and bool(_MISSING.fullmatch(cell))


def like_a_date(cell: str) -> bool:
    return len(cell) < _LONGEST and bool(_DATE.fullmatch(cell))


def is_duration(cell: str) -> bool:
    return bool(_DURATION.fullmatch(cell))


def like_a_number(cell: str) -> bool:
    return len(cell) < _LONGEST and bool(_NUMBER.fullmatch(cell)) and not like_a_date(cell)


def mostly_numbers(cells: Iterable[str]) -> bool:
    """Whether a column is one of numbers, in which anything else is a slip."""
    filled = [cell for cell in cells if not is_missing(cell)]
    numbers = list(filter(like_a_number, filled))
    # One word, such as "n.d.", may stand for most of the rows.
    varied = len(set(numbers)) > max(2, len(set(filled)) / 2)
    return varied or 2 * len(numbers) >= len(filled)
