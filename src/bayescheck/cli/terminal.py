"""Exit statuses, and the commands' progress."""

from typing import Any

from bayescheck.progress import OnStandardError

STATUS = {"agree": 0, "disagree": 1, "inconclusive": 3}
BAD_INPUT, INTERNAL_ERROR, INTERRUPTED = 2, 4, 130

progress = OnStandardError()


class OutputError(Exception):
    """The result in `record` was computed, but its files were not written. See `__cause__`."""

    def __init__(self, record: dict[str, Any]) -> None:
        super().__init__()
        self.record = record
