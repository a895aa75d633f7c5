"""Keep an error in an explanation from costing the verdict that it explains."""

import logging
from collections.abc import Callable

_LOGGER = logging.getLogger(__name__)


def run_isolated[T](explain: Callable[[], T]) -> T | None:
    """Return `explain()`, or log its exception and return None."""
    try:
        return explain()
    except Exception as error:
        _LOGGER.warning("The diagnosis failed, which does not affect the verdict: %r", error)
        return None
