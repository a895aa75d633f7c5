"""From files, folders and zips to students, each with their files."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count, islice
from pathlib import Path

from bayescheck.errors import InputError
from bayescheck.grading.archives import MAX_DEPTH, Allowance

_CODE = (".py", ".ipynb")
_DOCUMENTS = (".pdf", ".doc", ".docx", ".odt")
# The default group of a team assignment has no ID.
_MOODLE = re.compile(r"(?P<name>.*?)(_(?P<id>\d+))?_assignsubmission_[a-z]+(_(?P<file>.*))?")
_CANVAS = [
    re.compile(r"(?P<late>LATE_)?(?P<name>anon)_(?P<id>[^\W_]+)_\d+_(?P<file>.+)"),
    re.compile(
        r"(?P<name>.*?)(?P<late>_LATE)?_(?P<id>\d+)_"
        r"((?P<file_id>\d+)_(?P<file>.+)|(text|link)\.html)"
    ),
]
_MOST_BESIDE, _LARGEST_BESIDE = 200, 200 * 10**6


@dataclass
class Submission:
    """`files` holds each file with the name that the student gave it.

    `troubles` says what could not be opened. `identities` holds each (name, ID) that the platform's
    file name can mean. `is_standalone` is True for a file that was the only path given.
    """

    student: str
    id: str = ""
    platform: str = ""
    late: bool = False
    files: dict[Path, Path] = field(default_factory=dict)
    troubles: list[str] = field(default_factory=list)
    identities: tuple[tuple[str, str], ...] = ()
    is_standalone: bool = False

    @property
    def label(self) -> str:
        return f"{self.student} ({self.id})" if self.id else self.student

    @property
    def code(self) -> list[Path]:
        """The notebooks and scripts, less any script that another of them imports or runs."""
        paths = [path for path in self.files if path.suffix.lower() in _CODE]
        texts = {path: _text(path) for path in paths} if paths[1:] else {}

        def is_a_module(path: Path) -> bool:
            used = re.compile(rf"(import|from|%run) +{re.escape(self.files[path].stem)}\b")
            return path.suffix == ".py" and any(used.search(texts[p]) for p in texts if p != path)

        return [path for path in paths if not is_a_module(path)] or paths

    def beside(self, path: Path) -> dict[Path, Path]:
        """What to copy along with one file, each by its place relative to it."""
        if (self.is_standalone or not self.platform) and len(self.files) == 1:
            return named_in(path, path.parent)
        folder = self.files[path].parent
        near = {name: each for each, name in self.files.items() if name.is_relative_to(folder)}
        return {name.relative_to(folder): each for name, each in near.items()}


def collect(
    paths: Sequence[Path], scratch: Path, not_work: Sequence[Path] = ()
) -> list[Submission]:
    """A platform's names say who the students are. Without them, each path is one student, except
    that a lone folder or zip is a class. Zips are unpacked into `scratch`."""
    opener = _Opener(scratch)
    found: dict[tuple[str, str, str], Submission] = {}
    entries = [(path, str(path)) for path in dict.fromkeys(paths)]
    for path, _ in entries[:]:
        if _holds_files(path) and not _on_a_platform([path]):
            inside = opener.listing(path, may_fail=len(paths) > 1)
            if inside and (len(paths) == 1 or _on_a_platform(inside)):
                entries.remove((path, str(path)))
                entries += [(each, each.name) for each in inside]
    # A document is a student's whole submission, unless it is an export of another entry.
    code_stems = {path.with_suffix("") for path, _ in entries if path.name and _may_be_work(path)}
    entries = [
        (path, label)
        for path, label in entries
        if path in paths
        or _may_be_work(path)
        or (path.suffix.lower() in _DOCUMENTS and path.with_suffix("") not in code_stems)
    ]
    left_out = {path.resolve() for path in not_work}  # Such as the lecturer's own solutions.
    entries = [
        (path, label)
        for path, label in entries
        if path.resolve() not in left_out or len(paths) == len(entries) == 1
    ]
    named = _on_a_platform([path for path, _ in entries])
    for path, label in entries:
        platform, match = _match(path) if named else ("", None)
        own = _create_submission(platform, match) if match else Submission(label)
        own.is_standalone = list(paths) == [path] and not _holds_files(path)
        own = found.setdefault((platform, own.student if match else str(path), own.id), own)
        opener.add(own, path, Path(match["file"] or "") if match else Path(path.name))
    if not found:
        raise InputError(f"{paths[0]} holds no notebook or .py file.")
    return list(found.values())


def named_in(path: Path, folder: Path) -> dict[Path, Path]:
    """The files of a folder whose names a script or notebook mentions, such as data or a module."""
    found, texts = dict[Path, Path](), [_text(path)]
    others = [each for each in _entries(folder) if each != path]
    while texts and len(found) < _MOST_BESIDE:
        text = texts.pop()
        for each in list(others):
            module = each.suffix == ".py" or each.is_dir()
            quoted = rf"[\"'/ ]{re.escape(each.name)}[\"'/\\\s]"
            imported = rf"|(import|from) +{re.escape(each.stem)}\b" if module else ""
            if each.stem in text and re.search(quoted + imported, text):
                others.remove(each)
                for file in islice(_files_in(each), _MOST_BESIDE):
                    if file.stat().st_size <= _LARGEST_BESIDE:
                        found[file.relative_to(folder)] = file
                        texts += [_text(file)] if file.suffix == ".py" else []
    return found


class _Opener:
    def __init__(self, scratch: Path) -> None:
        self._places = (scratch / str(number) for number in count())
        self._allowance, self._opened = Allowance(), dict[Path, Path]()

    def listing(self, path: Path, may_fail: bool) -> list[Path]:
        """What a folder or a zip holds, past any folder that only wraps the rest."""
        try:
            inside = _entries(self._folder(path))
        except ValueError as error:
            if may_fail:  # It is one student's, and `add` will say so.
                return []
            raise InputError(f"{error}.") from None
        if len(inside) == 1 and inside[0].is_dir() and not _on_a_platform(inside):
            return self.listing(inside[0], may_fail)
        return inside

    def add(self, submission: Submission, path: Path, name: Path, depth: int = 0) -> None:
        """Take in a file or all that it holds, under the `name` that the student gave it."""
        if not _holds_files(path):
            submission.files[path] = name if name.name else Path(path.name)
        elif depth >= MAX_DEPTH and path.is_file():
            submission.troubles.append(f"{path.name} lies inside {MAX_DEPTH} other zips")
        else:
            try:
                for each in _entries(self._folder(path)):
                    self.add(submission, each, name / each.name, depth + path.is_file())
            except ValueError as error:
                submission.troubles.append(str(error))

    def _folder(self, path: Path) -> Path:
        if path.is_file() and path not in self._opened:
            self._allowance.unpack(path, place := next(self._places))
            self._opened[path] = place
        return self._opened.get(path, path)


def _match(path: Path) -> tuple[str, re.Match[str] | None]:
    if match := _MOODLE.fullmatch(path.name):
        return "Moodle", match
    match = next(filter(None, (pattern.fullmatch(path.name) for pattern in _CANVAS)), None)
    return ("Canvas", match) if match and path.is_file() else ("", None)


def _create_submission(platform: str, match: re.Match[str]) -> Submission:
    fields = match.groupdict(default="")
    name, student_id, is_late = fields["name"], fields["id"], bool(fields.get("late"))
    identities = [(name, student_id)]
    # In Canvas's team_1_11_501_a.py, the name is either "team" or "team_1".
    if fields.get("file_id") and not is_late and re.match(r"\d+_", fields["file"]):
        identities.append((f"{name}_{student_id}", fields["file_id"]))
    return Submission(name, student_id, platform, is_late, identities=tuple(identities))


def _on_a_platform(paths: Sequence[Path]) -> bool:
    """One file could have a name like Canvas's by chance, but not most of them."""
    platforms = [_match(path)[0] for path in paths if _may_be_work(path)]
    return "Moodle" in platforms or 2 * platforms.count("Canvas") > len(platforms)


def _may_be_work(path: Path) -> bool:
    return _holds_files(path) or path.suffix.lower() in _CODE or bool(_match(path)[0])


def _holds_files(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() == ".zip"


def _entries(folder: Path) -> list[Path]:
    """Less what editors and systems leave behind, and links, which could lead anywhere."""
    litter = ("__MACOSX", "__pycache__", "venv", "site-packages")
    return sorted(
        each
        for each in folder.iterdir()
        if not (each.name.startswith(".") or each.name in litter or each.is_symlink())
    )


def _files_in(path: Path) -> Iterator[Path]:
    if path.is_dir():
        for each in _entries(path):
            yield from _files_in(each)
    elif path.is_file():
        yield path


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace")
