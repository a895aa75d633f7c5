"""Unpack a zip, and the zips in it, within limits."""

import lzma
import shutil
import zipfile
import zlib
from compression import zstd
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from bayescheck.errors import InputError

MAX_FILES, MAX_BYTES, MAX_DEPTH = 50_000, 2 * 10**9, 3


@dataclass
class Allowance:
    """What all the zips of one run may still unpack to."""

    files: int = MAX_FILES
    size: int = MAX_BYTES

    def unpack(self, archive: Path, folder: Path) -> None:
        """Nothing is written unless the whole of it is acceptable."""
        try:
            with zipfile.ZipFile(archive) as zipped:
                entries = [entry for entry in zipped.infolist() if not entry.is_dir()]
                self._take(entries)
                folder.mkdir(parents=True, exist_ok=True)
                for entry in entries:
                    target = folder.joinpath(*PureWindowsPath(entry.filename).parts)
                    target.parent.mkdir(parents=True, exist_ok=True)
                    # zipfile reads no more than the size that the entry states.
                    with zipped.open(entry) as source, target.open("xb") as copy:
                        shutil.copyfileobj(source, copy)
        except (
            zipfile.BadZipFile,
            zlib.error,
            lzma.LZMAError,
            zstd.ZstdError,
            OverflowError,
            RuntimeError,
            OSError,
            EOFError,
            ValueError,
        ) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            raise InputError(f"{archive.name} cannot be unpacked: {cause}") from None

    def _take(self, entries: list[zipfile.ZipInfo]) -> None:
        for entry in entries:
            # Windows paths take either kind of slash, and a drive too.
            path = PureWindowsPath(entry.filename)
            if path.anchor or ".." in path.parts:
                raise InputError(f"the path {entry.filename!r} leaves its folder")
        size = sum(entry.file_size for entry in entries)
        if len(entries) > self.files or size > self.size:
            raise InputError(f"the limit is {MAX_FILES:,} files and {MAX_BYTES / 1e9:g} GB in all")
        self.files, self.size = self.files - len(entries), self.size - size
