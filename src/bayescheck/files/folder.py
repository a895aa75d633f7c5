"""Put a set of results into a folder: all of them or none, and never over someone else's file."""

import hashlib
import json
import re
import shutil
import signal
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from uuid import uuid4

from filelock import FileLock, Timeout

from bayescheck.errors import InputError

# The hashes of the files written here, for each kind of result, so that a gallery never replaces a
# report. A file that no longer matches its hash is the user's.
_MANIFEST = ".bayescheck-{}.json"
_LOCK = ".bayescheck.lock"
_STAGING = re.compile(r"\.bayescheck-[0-9a-f]{32}")


def new_run_folder(parent: Path) -> Path:
    """Create the first of run-1, run-2, … that does not exist, even beside another run."""
    for number in count(1):
        try:
            (parent / f"run-{number}").mkdir(parents=True)
        except FileExistsError:
            continue
        break
    return parent / f"run-{number}"


def check_free(folder: Path, kind: str, names: Iterable[str]) -> None:
    """Refuse, before any work, a folder in which these names are taken."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, not a folder.")
    if folder.is_dir():
        with FileLock(folder / _LOCK):
            _refuse_taken(folder, names, _ours(folder / _MANIFEST.format(kind)))


@contextmanager
def replacing(folder: Path, kind: str) -> Iterator[Path]:
    """Yield a place to write in. If all goes well, its files replace the earlier results."""
    folder.mkdir(parents=True, exist_ok=True)
    # Named before it is made, so that Ctrl-C cannot fall between making it and guarding it.
    staging, manifest = folder / f".bayescheck-{uuid4().hex}", folder / _MANIFEST.format(kind)
    in_use = FileLock(staging / _LOCK)
    try:
        with FileLock(folder / _LOCK):
            _clear_abandoned(folder)
            staging.mkdir()
            in_use.acquire()
        yield staging
        new = {path.name: [_digest(path)] for path in written(staging)}
        with FileLock(folder / _LOCK), _uninterrupted():
            old = _ours(manifest)
            _refuse_taken(folder, new, old)
            # Both versions are on record while files move, so a crash leaves none disowned.
            _record(
                staging,
                manifest,
                {name: old.get(name, []) + new.get(name, []) for name in old | new},
            )
            for name in new:
                (staging / name).replace(folder / name)
            for name in old.keys() - new.keys():
                (folder / name).unlink()
            _record(staging, manifest, new)
    finally:
        in_use.release()
        shutil.rmtree(staging, ignore_errors=True)


def written(staging: Path) -> list[Path]:
    """The results in a staging folder."""
    return sorted(path for path in staging.iterdir() if path.name != _LOCK)


def _clear_abandoned(folder: Path) -> None:
    """Remove the staging folders of runs that were killed. A live run holds the lock in its own."""
    for path in folder.iterdir():
        if _STAGING.fullmatch(path.name) and path.is_dir() and not path.is_symlink():
            with suppress(Timeout, OSError):
                with FileLock(path / _LOCK, timeout=0):
                    pass
                shutil.rmtree(path)


def _recorded(manifest: Path) -> dict[str, list[str]]:
    try:
        recorded = json.loads(manifest.read_text(encoding="utf-8")) if manifest.exists() else {}
    except ValueError:
        recorded = None
    if isinstance(recorded, dict) and all(isinstance(each, list) for each in recorded.values()):
        return recorded
    raise InputError(
        f"{manifest}, the list of the files that bayescheck wrote there, is damaged. Delete it "
        "along with the earlier results, or choose another folder."
    )


def _ours(manifest: Path) -> dict[str, list[str]]:
    recorded = _recorded(manifest)
    files = [path for path in manifest.parent.iterdir() if path.name in recorded and path.is_file()]
    digests = {path.name: _digest(path) for path in files if not path.is_symlink()}
    return {name: [digest] for name, digest in digests.items() if digest in recorded[name]}


def _refuse_taken(folder: Path, names: Iterable[str], ours: dict[str, list[str]]) -> None:
    for name in names:
        if (folder / name).exists(follow_symlinks=False) and name not in ours:
            raise InputError(
                f"{folder / name} was not written by bayescheck, or has been edited since. "
                "Move it, or choose another folder."
            )


def _record(staging: Path, manifest: Path, digests: dict[str, list[str]]) -> None:
    (staging / manifest.name).write_text(json.dumps(digests, indent=1) + "\n", encoding="utf-8")
    (staging / manifest.name).replace(manifest)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Ignore Ctrl-C for the moment that the renames take."""
    handlers = {
        sign: signal.signal(sign, signal.SIG_IGN) for sign in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield
    finally:
        for sign, handler in handlers.items():
            signal.signal(sign, handler)
