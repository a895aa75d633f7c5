"""Every Python example and every `bayescheck` command in the manual runs, and its links hold."""

import contextlib
import doctest
import inspect
import io
import re
import shlex
import shutil
from pathlib import Path

import pytest

import bayescheck as bc

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", ROOT / "notebooks/README.md", *sorted(ROOT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


@each_page
def test_the_examples_run(page, command):
    shutil.copytree(ROOT / "docs/examples", ".", dirs_exist_ok=True)
    namespace = {}
    for language, block in re.findall(r"```(\w+)\n(.*?)```", page.read_text("utf-8"), re.S):
        if language == "python":
            exec(block, namespace)
        for line in re.findall(r"^bayescheck (.*)", block, re.M):
            run = command(*shlex.split(line, comments=True))
            assert run.status == ("exits with 1" in line), run.err


@each_page
def test_the_links_hold(page):
    for target in re.findall(r'(?:\]\(|src=")(?!http)([^)"#]+)', page.read_text("utf-8")):
        assert (page.parent / target).exists(), target


def test_the_reference_lists_every_public_name():
    reference = (ROOT / "docs/reference.md").read_text("utf-8")
    spans = re.findall(r"`([^`]+)`", re.sub(r"```.*?```", "", reference, flags=re.S))
    documented = {name for span in spans for name in re.findall(r"^(?:bc\.|@)?(\w+)", span)}
    assert sorted(set(bc.__all__) - documented) == []


def test_every_public_function_has_an_example():
    functions = filter(inspect.isfunction, (getattr(bc, name) for name in bc.__all__))
    assert [each.__name__ for each in functions if ">>>" not in each.__doc__] == []


def test_the_readme_shows_what_its_example_prints():
    readme, namespace = (ROOT / "README.md").read_text("utf-8"), {}
    example, shown = re.search(r"```python\n(.*?)```\s*```text\n(.*?)```", readme, re.S).groups()
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(example, namespace)
    assert printed.getvalue().split() == shown.split()


def test_the_examples_in_docstrings_run():
    modules = {inspect.getmodule(getattr(bc, name)) for name in bc.__all__}
    results = [doctest.testmod(module) for module in modules]
    assert sum(each.attempted for each in results) > 20
    assert not any(each.failed for each in results)
