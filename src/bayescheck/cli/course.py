"""`bayescheck lessons` and `bayescheck figures`."""

import json
from argparse import Namespace
from contextlib import ExitStack, chdir
from importlib.resources import files
from pathlib import Path

from bayescheck.cli.terminal import progress
from bayescheck.errors import InputError


def lessons(arguments: Namespace) -> int:
    folder = arguments.folder
    if arguments.source:
        return _hand_out(arguments.source, folder)
    folder.mkdir(parents=True, exist_ok=True)
    shipped = [
        entry for entry in files("bayescheck.notebooks").iterdir() if entry.name.endswith(".ipynb")
    ]
    for notebook in sorted(shipped, key=lambda entry: entry.name.partition("-")[0].zfill(2)):
        try:
            with (folder / notebook.name).open("xb") as copy:
                copy.write(notebook.read_bytes())
            print(f"Copied {folder / notebook.name}")
        except FileExistsError:
            print(f"Kept your {folder / notebook.name}")
    print("Open them in JupyterLab, which comes with the `course` extra.")
    return 0


def _hand_out(source: Path, output_directory: Path) -> int:
    from bayescheck.grading.handout import build_handout
    from bayescheck.grading.loading import doubts_about, exercises_in
    from bayescheck.text import printable

    target = output_directory / source.name
    if source.suffix.lower() != ".ipynb":
        raise InputError(f"--from takes a notebook, not {source}.")
    _validate_absent(target)
    exercises = exercises_in(source)
    with chdir(source.parent):  # A solution may read a file when it is called.
        notes = [note for exercise in exercises.values() for note in doubts_about(exercise)]
        handout = build_handout(Path(source.name), exercises)
    contents = {
        output_directory / path: (source.parent / path).read_bytes() for path in handout.files
    }
    text = json.dumps(handout.notebook, indent=1, ensure_ascii=False) + "\n"
    _write_new_files(contents | {target: text.encode(errors="backslashreplace")})

    lines = ["Students get this code:"]
    for number, code in handout.kept_code.items():
        lines += [f"  Cell {number}", *(f"    {line}".rstrip() for line in code.split("\n"))]
    lines += ["", f"Wrote {target}, with {', '.join(exercises)} to solve."]
    lines += [f"Copied {path}" for path in contents]
    print(*map(printable, [*lines, *handout.notes, *notes]), sep="\n")
    return 0


def _validate_absent(path: Path) -> None:
    if path.exists(follow_symlinks=False):
        raise InputError(f"{path} is there already. Move it, or choose another directory.")


def _write_new_files(contents: dict[Path, bytes]) -> None:
    """Write all the files or none. One that already has its content is left alone."""
    contents = {
        p: data for p, data in contents.items() if not p.is_file() or p.read_bytes() != data
    }
    for path in contents:
        _validate_absent(path)
    with ExitStack() as rollback:
        for path, content in contents.items():
            for directory in reversed(path.parents):
                if not directory.exists():
                    directory.mkdir()
                    rollback.callback(directory.rmdir)
            file = path.open("xb")
            rollback.callback(path.unlink)
            with file:
                file.write(content)
        rollback.pop_all()


def figures(arguments: Namespace) -> int:
    from bayescheck.files import folder

    folder.check_free(arguments.folder, "gallery", ["README.md"])
    progress("Drawing the gallery")
    from bayescheck import gallery

    with folder.replacing(arguments.folder, "gallery") as staging:
        gallery.write(staging)
    progress.clear()
    print(f"Gallery: {arguments.folder / 'README.md'}")
    return 0
