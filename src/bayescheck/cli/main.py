"""Parse the command line, run the command, and turn what happens into an exit status."""

import gc
import io
import json
import os
import signal
import sys
import traceback
import warnings
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import Any, TextIO

from bayescheck import surroundings
from bayescheck.cli.arguments import parser
from bayescheck.cli.terminal import BAD_INPUT, INTERNAL_ERROR, INTERRUPTED, OutputError, progress
from bayescheck.errors import InputError


def main(words: Sequence[str]) -> int:
    """Run one command and return its exit status."""
    try:
        arguments = parser().parse_args(words)
        arguments.words = list(words)
        # Each command imports only what it needs.
        module, _, function = arguments.handler.partition(":")
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing from font")
            return getattr(import_module(f"bayescheck.cli.{module}"), function)(arguments)
    except KeyboardInterrupt:
        return _fail("Interrupted. Earlier results are as they were.", INTERRUPTED, words)
    except BrokenPipeError:
        raise
    except OutputError as error:
        return _report_error(error.__cause__ or error, words, error.record)
    except Exception as error:
        return _report_error(error, words)
    finally:
        progress.clear()


def run() -> None:
    """The entry point of the `bayescheck` program."""
    # Importing and compiling make millions of objects that stay; collecting so often is wasted.
    gc.set_threshold(200_000)
    os.environ["MPLBACKEND"] = "Agg"
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # A stream that the shell has closed is None.
    sys.stdout, sys.stderr = (stream or _nowhere() for stream in (sys.stdout, sys.stderr))
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # A redirected stream may lack α and β.
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        status = main(sys.argv[1:])
        sys.stdout.flush()
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        status = 141
    except OSError as error:  # A full disk, say. Python's own status for it would mean "disagree".
        status = BAD_INPUT
        with suppress(OSError):
            print(f"bayescheck: cannot write the output: {error}", file=sys.stderr)
    with suppress(OSError):
        sys.stderr.flush()
    surroundings.clear_up()
    # Every file is closed by now, and unloading PyMC and LLVM takes half a second.
    os._exit(status)


def _nowhere() -> TextIO:
    return open(os.devnull, "w", encoding="utf-8")


def _report_error(
    error: BaseException, words: Sequence[str], record: dict[str, Any] | None = None
) -> int:
    """`record` is the result whose files could not be written, if that is what failed."""
    context = "The report was not written: " if record else ""
    if isinstance(error, InputError | OSError):
        return _fail(f"{context}{error}", BAD_INPUT, words, record)
    progress.clear()
    traceback.print_exception(error)
    message = f"{context}Internal error, a fault in bayescheck: {error!r}"
    return _fail(message, INTERNAL_ERROR, words, record)


def _fail(
    message: str, status: int, words: Sequence[str], record: dict[str, Any] | None = None
) -> int:
    from bayescheck.text import printable  # It loads NumPy, which --help does without.

    progress.clear()
    print(f"bayescheck: {printable(message)}", file=sys.stderr)
    if "--json" in words:
        print(json.dumps({**(record or {}), "error": message}))
    return status
