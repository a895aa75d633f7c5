"""Dates as numbers."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np

from bayescheck.errors import InputError
from bayescheck.inputs import Array

# A year is the Gregorian calendar's average one.
_SECONDS = {"year": 31_556_952, "day": 86_400, "hour": 3_600, "second": 1}
_DAYS = [
    *("%Y/%m/%d", "%Y.%m.%d", "%Y-%m-%d", "%Y-%m", "%Y/%m", "%m/%Y", "%m-%Y"),
    *(order.replace("/", mark) for mark in "/.-" for order in ("%d/%m/%Y", "%m/%d/%Y")),
    *(
        order.replace("%b", month)
        for month in ("%b", "%B")
        for order in ("%d %b %Y", "%d-%b-%Y", "%b %d, %Y", "%b %d %Y", "%b %Y", "%b-%Y")
    ),
]
_TIMES = ["", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"]
_ISO = "ISO"
# A spreadsheet stores a date as the days since this one. The range is from 1954 to 2119.
_SERIAL_ORIGIN = np.datetime64("1899-12-30")
_SERIAL_RANGE = (20_000, 80_000)


@dataclass(frozen=True)
class Dates:
    """Dates, counted in a `unit` from an `origin`. Years keep the calendar's own numbers."""

    unit: str
    origin: np.datetime64

    @staticmethod
    def suiting(moments: Any) -> Dates:
        """The longest unit of which these moments span two."""
        span = np.ptp(moments) / np.timedelta64(1, "s")
        unit = next((name for name, length in _SECONDS.items() if span >= 2 * length), "second")
        if unit == "year":
            return Dates(unit, np.datetime64("1970-01-01"))
        return Dates(unit, moments.min().astype("datetime64[D]"))

    def numbers(self, moments: Any) -> Array:
        elapsed = (moments - self.origin) / np.timedelta64(_SECONDS[self.unit], "s")
        return elapsed + 1970 if self.unit == "year" else elapsed

    def validate_not_serial(self, numbers: Array, name: str) -> None:
        """Raise InputError if `numbers`, given in place of dates, are a spreadsheet's serials."""
        minimum, maximum = _SERIAL_RANGE
        if self.unit == "second":  # That range is also one of ordinary times of day.
            minimum = int((self.origin - _SERIAL_ORIGIN) / np.timedelta64(1, "D"))
            maximum = minimum + 2
        if numbers.size and minimum <= numbers.min() and numbers.max() <= maximum:
            raise InputError(
                f"The column {name!r} has {numbers.flat[0]:g}, which looks like a spreadsheet's "
                f"serial date, but a number here means {self.scale}. Write dates as 2024-12-31."
            )

    @property
    def scale(self) -> str:
        return "years" if self.unit == "year" else f"{self.unit}s since {self.origin}"

    def describe(self, name: str) -> str:
        return f"{name} is counted in {self.scale}, so a slope is per {self.unit}."


def read_dates(texts: Sequence[str], name: str) -> Any:
    """The moments that these texts name. One format must fit them all, and only one."""
    formats = [_ISO, *(day + time for day in _DAYS for time in _TIMES)]
    readings, furthest = [], 0
    for form in formats:
        moments = _leading(texts, form)
        furthest = max(furthest, len(moments))
        if len(moments) == len(texts):
            readings.append(moments)
            if form == _ISO:
                break
    if not readings:
        raise InputError(
            f"The column {name!r} holds dates, but {texts[furthest][:40]!r} is not a whole date, "
            "or is not written like the others. Write dates as 2024-12-31."
        )
    for text, first, last in zip(texts, readings[0], readings[-1], strict=True):
        if first != last:
            raise InputError(
                f"In the column {name!r}, {text!r} may be {first:%d %B} or {last:%d %B}, and no "
                "other date shows which. Write dates as 2024-12-31."
            )
    zoned = {moment.tzinfo is not None for moment in readings[0]}
    if len(zoned) > 1:
        raise InputError(f"In the column {name!r}, only some of the times have a time zone.")
    if True in zoned:
        # In NumPy, because datetime overflows if the UTC time is outside the years 1 to 9999.
        local_times = [moment.replace(tzinfo=None) for moment in readings[0]]
        offsets = np.array([moment.utcoffset() for moment in readings[0]], dtype="timedelta64[us]")
        return np.array(local_times, dtype="datetime64[us]") - offsets
    return np.array(readings[0], dtype="datetime64[us]")


def _leading(texts: Sequence[str], form: str) -> list[datetime]:
    """The texts in this format, up to the first that is not."""
    moments = []
    with suppress(ValueError):
        for text in texts:
            iso = form == _ISO
            moments.append(datetime.fromisoformat(text) if iso else datetime.strptime(text, form))
    return moments
