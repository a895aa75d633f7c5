"""Recover from a compile cache that is corrupt or cannot be written."""

import pickle
from collections.abc import Callable
from contextlib import suppress

import pytensor
from pytensor.link.numba.cache import NUMBA_CACHE_PATH

# Numba passes on what reading or writing an entry raises, sometimes inside an error of its own.
_CORRUPTION_ERRORS = pickle.UnpicklingError, EOFError


def run_with_cache_recovery[T](compile_and_run: Callable[[], T]) -> T:
    """Return `compile_and_run()`. If it fails, call it once more without the disk cache."""
    try:
        return compile_and_run()
    except Exception as error:
        if not _is_cache_error(error):
            raise
    _remove_corrupt_entries()
    with pytensor.config.change_flags(numba__cache=False):
        return compile_and_run()


def _is_cache_error(error: BaseException | None) -> bool:
    if error is None:
        return False
    is_own = isinstance(error, (*_CORRUPTION_ERRORS, OSError))
    return is_own or _is_cache_error(error.__cause__ or error.__context__)


def _remove_corrupt_entries() -> None:
    """Each index and data file ends with a pickle, whose last opcode is STOP."""
    for path in NUMBA_CACHE_PATH.glob("*.nb[ic]"):
        with suppress(OSError):
            if not path.read_bytes().endswith(pickle.STOP):
                path.unlink()
