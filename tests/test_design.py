"""Rules about the source as a whole."""

import ast
import graphlib
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import grimp
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).resolve().parents[1]
PACKAGE = ["src", "analytic", "models", "notebooks/exercises.py"]
# nutpie has no public constructor for a compiled model. Read these again when its bound is raised.
KNOWN_PRIVATE_USES = {("program.py", name) for name in ("_n_dim", "_shapes", "_coords")}
STANDARD_NAMES = {"_exit", "_fields", "_getframe"}  # Documented parts of the standard library.


def list_files(*places):
    paths = [ROOT / place for place in places]
    return [each for p in paths for each in (p.rglob("*.py") if p.is_dir() else [p])]


def imports(*places):
    """Each imported module, with the names taken from it."""
    for file in list_files(*places):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((alias.name, []) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield node.module, [alias.name for alias in node.names]


def test_no_module_imports_itself_by_any_route():
    graph = grimp.build_graph("bayescheck", cache_dir=None)
    needs = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(graphlib.TopologicalSorter(needs).static_order())) > 100


def test_every_package_that_is_imported_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    needed = (
        project["project"]["dependencies"] + project["project"]["optional-dependencies"]["course"]
    )
    groups = project["dependency-groups"]
    everything = [*PACKAGE, "tests", "benchmarks", "notebooks/source", "docs/examples"]
    providers = packages_distributions()
    own = {"bayescheck", "build", *(path.stem for path in ROOT.glob("benchmarks/*.py"))}
    for places, declared in [
        (PACKAGE, needed),
        (everything, needed + groups["dev"] + groups["studies"]),
    ]:
        tops = {module.partition(".")[0] for module, _ in imports(*places)}
        # The studies' own packages are not installed for the tests.
        used = {providers.get(top, [top])[0] for top in tops - sys.stdlib_module_names - own}
        names = {canonicalize_name(Requirement(each).name) for each in declared}
        assert set(map(canonicalize_name, used)) <= names


def list_private_names(path):
    """Yield (name, is_definition) for each name in a file that starts with one underscore."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        match node:
            case ast.FunctionDef(name) | ast.ClassDef(name) | ast.Name(name, ast.Store()):
                names, is_definition = [name], True
            case ast.Attribute(ast.Name("self"), name, ast.Store()):
                names, is_definition = [name], True
            case ast.Attribute(attr=name) | ast.keyword(str(name)):
                names, is_definition = [name], False
            case ast.alias(name) | ast.ImportFrom(str(name)):
                names, is_definition = name.split("."), False
            case ast.Call(ast.Name("getattr" | "hasattr"), [_, ast.Constant(str(name)), *_]):
                names, is_definition = [name], False
            case _:
                continue
        yield from ((name, is_definition) for name in names if re.match("_[a-zA-Z]", name))


def test_private_names_of_dependencies_are_confined_to_the_known_uses():
    names = {path: list(list_private_names(path)) for path in list_files(*PACKAGE)}
    defined = {name for each in names.values() for name, is_definition in each if is_definition}
    used = {
        (path.name, name) for path, each in names.items() for name, _ in each if name not in defined
    }
    assert {each for each in used if each[1] not in STANDARD_NAMES} == KNOWN_PRIVATE_USES
