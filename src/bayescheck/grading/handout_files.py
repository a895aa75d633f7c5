"""Choose which files beside the lecturer's notebook go into the hand-out."""

import ast
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from bayescheck.errors import InputError
from bayescheck.grading.handout_cells import HandoutCell
from bayescheck.grading.solution_dependencies import HOW_TO_GIVE
from bayescheck.grading.statements import Statement, get_call_name, parse_statements

_READER = re.compile(r"(read|load)\w*|genfromtxt|fromfile|imread|from_netcdf|open_data\w+")
_WRITER = re.compile(r"(save|write|dump|to_|imsave|tofile)\w*")
_IMAGE = re.compile(r"""!\[[^\]]*\]\(<?([^)>"]+?)>?(?:\s+"[^"]*")?\)|<img[^>]*\bsrc=["']([^"']+)""")
_CODE_SUFFIXES = (".py", ".pyc", ".ipynb")
_SOLUTION_IN_MODULE = re.compile(rb"(?i)BEGIN[ _-]*SOLUTION|# ?SOLUTION|\bexercise\(")


@dataclass
class SupportFiles:
    """`paths` are relative to the notebook's directory. `warnings` name what is not copied."""

    paths: list[Path] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def list_local_modules(directory: Path) -> set[str]:
    return {
        entry.stem
        for entry in directory.iterdir()
        if entry.suffix == ".py" or (entry.is_dir() and any(entry.glob("*.py")))
    }


def select_files(
    cells: Sequence[HandoutCell], directory: Path, solution_modules: set[str]
) -> SupportFiles:
    """Return the files that the students' cells read, and that the notebook does not write."""
    kept = {s: c for c in cells if c.is_code for s in parse_statements(c.source) or []}
    original = [s for c in cells if c.is_code for s in parse_statements(c.original) or []]
    constants = _collect_constants(original)
    written = set(_find_paths(original, constants, is_written=True))
    read = set(_find_paths(list(kept), constants, is_written=False))
    for cell in (cell for cell in cells if not cell.is_code):
        links = [unquote("".join(groups)) for groups in _IMAGE.findall(cell.source)]
        read |= {os.path.normpath(link) for link in links if not re.match(r"\w\w+:", link)}

    files = SupportFiles()
    _select_modules(files, kept, directory, solution_modules)
    text = "\n".join(cell.source for cell in cells)
    words = re.findall(r"[\w./-]*\w\.\w+", text) + re.findall(
        r"""["'`]([\w./ -]*\w)/?["'`]""", text
    )
    mentioned = {os.path.normpath(word) for word in words if os.path.exists(directory / word)}
    for name in sorted((read | mentioned) - set(map(str, files.paths))):
        path = Path(name)
        if name in written:
            reason = "the notebook writes it, so it may hold a solution's result"
        elif path.anchor or ".." in path.parts:
            reason = "it lies outside the notebook's directory"
        elif not os.path.exists(directory / path):
            reason = "there is no such file"
        elif name in read and (directory / path).is_file() and path.suffix not in _CODE_SUFFIXES:
            files.paths.append(path)
            continue
        else:
            reason = "it is not a data file that their code is seen to read"
        if not any(Path(other).is_relative_to(path) for other in read - {name}):
            files.warnings.append(
                f"The students' copy names {name}, which is not copied: {reason}."
            )
    return files


def _select_modules(
    files: SupportFiles,
    kept: dict[Statement, HandoutCell],
    directory: Path,
    solution_modules: set[str],
) -> None:
    local_modules = list_local_modules(directory)
    for module in sorted(local_modules & {m for each in kept for m in each.imported_modules}):
        path = Path(f"{module}.py")
        importers = [each for each in kept if module in each.imported_modules]
        if not (directory / path).is_file():
            files.warnings.append(f"The students' copy imports {module}/, which is not copied.")
        elif not any(each.is_marked_given or kept[each].is_given for each in importers):
            files.warnings.append(
                f"The students' copy imports {path}, which is not copied. To hand out the whole "
                f"file, find the import and {HOW_TO_GIVE}."
            )
        elif module in solution_modules or _SOLUTION_IN_MODULE.search(
            content := (directory / path).read_bytes()
        ):
            raise InputError(
                f"{path} is marked as given, but it also holds a solution, or a helper that is not "
                "marked as given. Move what students get into a file of its own."
            )
        else:
            files.paths.append(path)
            imported = re.findall(r"^\s*(?:import|from) +(\w+)", content.decode("latin-1"), re.M)
            files.warnings += [
                f"{path} imports the local module {name}, which students need too."
                for name in sorted(local_modules & set(imported))
            ]


def _collect_constants(statements: Sequence[Statement]) -> dict[str, str]:
    """Return the variables that are set to a constant path."""
    constants = dict[str, str]()
    for node in (part for statement in statements for part in statement.parts):
        if isinstance(node, ast.Assign) and (path := _evaluate_path(node.value, constants)):
            constants[ast.unparse(node.targets[0])] = path
    return constants


def _find_paths(
    statements: Sequence[Statement], constants: dict[str, str], *, is_written: bool
) -> Iterator[str]:
    for call in (p for each in statements for p in each.parts if isinstance(p, ast.Call)):
        name = get_call_name(call)
        arguments = [*call.args, *(keyword.value for keyword in call.keywords)]
        candidates = [getattr(call.func, "value", None), *arguments[:1]]
        if name == "open":
            modes = [each.value for each in arguments if isinstance(each, ast.Constant)]
            is_match = is_written == any(re.fullmatch("r?[bt]?[wax+][bt+]*", str(m)) for m in modes)
        elif is_written:
            is_match, candidates = bool(_WRITER.fullmatch(name)), [*candidates, *arguments]
        else:
            is_match = bool(_READER.fullmatch(name))
        for path in (_evaluate_path(node, constants) for node in candidates if is_match):
            if path and re.fullmatch(r"(?!\w\w+://)[^\n\0]+", path):
                if is_written or "." in path:
                    yield os.path.normpath(path)
                if name.startswith("save"):  # NumPy and Matplotlib add the suffix.
                    yield from (os.path.normpath(path + s) for s in (".npy", ".npz", ".png"))


def _evaluate_path(node: ast.AST | None, constants: dict[str, str]) -> str | None:
    match node:
        case ast.Constant(value=str(value)):
            return value
        case ast.Name(id=name):
            return constants.get(name)
        case ast.BinOp(left, ast.Div(), right):
            operands = [left, right]
        case ast.Call(args=[_, *_] as operands) if get_call_name(node) in ("Path", "join"):
            pass
        case _:
            return None
    segments = [_evaluate_path(operand, constants) or "" for operand in operands]
    return os.path.join(*segments) if all(segments) else None
