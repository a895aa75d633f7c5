"""`bayescheck lessons DIR --from NOTEBOOK` hands out no solution."""

import base64
import json
import re
import sys
import zlib
from contextlib import chdir, suppress
from pathlib import Path
from types import SimpleNamespace

import nbformat
import numpy as np
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_output, new_raw_cell

import bayescheck as bc

FORMAT_1 = Path(__file__).parent / "format_1"
SECRET = "zq7secret"
SETUP = "import numpy as np\nimport bayescheck as bc"
PROBLEMS = "def problems(rng):\n    return {'x': rng.uniform(1, 5)}"
HELPER = f"def helper(x):\n    return 3 * x  # {SECRET}"
NBGRADER_SOLUTION = {"nbgrader": {"solution": True, "grade": False, "grade_id": SECRET}}


def format_exercise(body="return 3 * x", options=""):
    return f"@bc.exercise(problems{options})\ndef triple(x):\n    {body}"


EXERCISE, USES_HELPER = format_exercise(), format_exercise("return helper(x)")


def encode_image(text):
    return {"image/png": base64.b64encode(text.encode()).decode()}


def decode_layers(text):
    """Yield `text`, and whatever base64, zlib and JSON escapes hide in it."""
    yield text
    with suppress(ValueError):
        if isinstance(value := json.loads(text), dict):
            yield from decode_layers(repr(value).replace("\\n", ""))
    for run in re.findall(r"[A-Za-z0-9+/]{12,}=*", text):
        with suppress(ValueError):
            data = base64.b64decode(run)
            with suppress(zlib.error):
                data = zlib.decompress(data)
            yield from decode_layers(data.decode("latin-1"))


def read_output(directory="out"):
    """Return the names and the decoded contents of all files."""
    paths = [path for path in Path(directory).rglob("*") if path.is_file()]
    layers = [layer for path in paths for layer in decode_layers(path.read_text("latin-1"))]
    return "\n".join([*map(str, paths), *layers])


def run_notebook(path):
    namespace = {}
    with chdir(Path(path).parent):
        for cell in nbformat.read(Path(path).name, 4).cells:
            if cell.cell_type == "code":
                exec(cell.source, namespace)
    return namespace


def check_answer(answer, path="out/own.ipynb"):
    answer.__name__ = "triple"
    return bc.check(answer, run_notebook(path)["CHECKS"])


@pytest.fixture
def hand_out(command):
    def run(*cells, files=(), metadata=None, problems=PROBLEMS, directory="out"):
        for name, content in dict(files).items():
            Path("course", name).parent.mkdir(parents=True, exist_ok=True)
            Path("course", name).write_text(content)
        cells = [new_code_cell(c) if isinstance(c, str) else c for c in (SETUP, problems, *cells)]
        notebook = {"cells": cells, "metadata": metadata or {}, "nbformat": 4, "nbformat_minor": 5}
        Path("course").mkdir(exist_ok=True)
        Path("course/own.ipynb").write_text(json.dumps(notebook))
        result = command("lessons", directory, "--from", "course/own.ipynb")
        sys.modules.pop("tools", None)
        if result.status == 0:
            nbformat.validate(nbformat.read(f"{directory}/own.ipynb", 4))
        return SimpleNamespace(**vars(result), text=read_output(directory))

    return run


def test_only_the_attachments_that_students_see_are_kept(hand_out):
    cell = new_markdown_cell(
        "![](attachment:my%20plot.png2)\n### BEGIN SOLUTION\n![](attachment:my%20plot.png)\n"
        "### END SOLUTION"
    )
    cell.attachments = {
        "my plot.png2": encode_image("the question"),
        "my plot.png": encode_image(SECRET),
    }
    result = hand_out(cell, EXERCISE)
    assert "the question" in result.text
    assert SECRET not in result.text


def test_metadata_is_allowlisted(hand_out):
    metadata = {"editable": False, "tags": ["hint"], "colab": {"outputId": SECRET}, "name": SECRET}
    result = hand_out(
        new_code_cell("1 + 1", metadata=metadata),
        EXERCISE,
        metadata={"language_info": {"name": "python", "note": SECRET}, "widgets": {"a": SECRET}},
    )
    assert '"editable": false' in result.text
    assert '"hint"' in result.text
    assert SECRET not in result.text


REMOVED = {
    "backticks": [new_markdown_cell("Do not use `helper`."), HELPER, USES_HELPER],
    "print": [HELPER, USES_HELPER, "print(helper(2))"],
    "print on the same line": [f"K = len('{SECRET}'); print(K)", format_exercise("return K * x")],
    "line magic": [HELPER, USES_HELPER, "%timeit helper(2)"],
    "cell magic": [f"%%time\n{HELPER}", USES_HELPER, "%%capture\nhelper(2)"],
    "transitive constant": [
        f"# {SECRET}\nK = len('{SECRET}')",
        "def helper(x):\n    return K * x",
        USES_HELPER,
        "assert K",
    ],
    "class": [
        f"class Model:\n    note = '{SECRET}'\n    def fit(self): raise NotImplementedError",
        format_exercise("return len(Model.note) * x"),
        "Model()",
    ],
    "global statement": [
        f"def load():\n    global K\n    K = len('{SECRET}')\nload()\n"
        + format_exercise("return K * x")
    ],
    "eval": [f"{HELPER}\n# An exercise follows.", format_exercise("return eval('helper(x)')")],
    "wrong=": [HELPER, format_exercise("return x", ", wrong={'No.': helper}"), "helper(1)"],
    "undecorated": [
        f"def triple(x): return x\nmade = bc.exercise(problems, wrong={{'No.': lambda x: '{SECRET}'}})(triple)"  # noqa: E501
    ],
    "trial answer": [EXERCISE, HELPER, "outcome = bc.check(helper, triple)"],
    "prompt comment": [format_exercise(f"# Your code here.\n    return 3 * x  # {SECRET}")],
    "commented-out draft": [f"{EXERCISE}\n# return '{SECRET}'"],
    "draft as a lambda": [f"triple = lambda x: '{SECRET}'", EXERCISE],
    "normalised name": [f"ϕ = len('{SECRET}')", format_exercise("return ϕ * x")],
    "markers in a docstring": [
        format_exercise(f"'''\n# BEGIN SOLUTION\n# END SOLUTION\n'''\n    return x  # {SECRET}")
    ],
    "helper of a tagged cell": [
        EXERCISE,
        HELPER,
        new_code_cell("helper(1)", metadata={"tags": ["solution"]}),
        "print(helper(2))",
    ],
    "nbgrader code": [EXERCISE, new_code_cell(f"a = '{SECRET}'", metadata=NBGRADER_SOLUTION)],
    "nbgrader text": [EXERCISE, new_markdown_cell(SECRET, metadata=NBGRADER_SOLUTION)],
    "nbgrader exercise": [new_code_cell(f"a = '{SECRET}'\n{EXERCISE}", metadata=NBGRADER_SOLUTION)],
    "mark scheme": [
        EXERCISE,
        new_markdown_cell(f"Plot.\n=== BEGIN MARK SCHEME ===\n{SECRET}\n=== END MARK SCHEME ==="),
    ],
    "HTML markers": [
        EXERCISE,
        new_markdown_cell(f"Why?\n<!-- BEGIN SOLUTION -->\n{SECRET}\n<!-- END SOLUTION -->"),
    ],
    "HTML comment": [EXERCISE, new_markdown_cell(f"Why? <!-- {SECRET} -->")],
    "capitalised tag": [EXERCISE, new_markdown_cell(SECRET, metadata={"tags": ["Solution"]})],
    "enclosed definition": [
        "### BEGIN SOLUTION\n" + format_exercise(f"'{SECRET}'\n    return x") + "\n### END SOLUTION"
    ],
    "CRLF": [EXERCISE, new_markdown_cell(f"<!-- BEGIN SOLUTION -->\r\n{SECRET}\r\n# END SOLUTION")],
    "otter lines": [
        EXERCISE,
        f"a = '{SECRET}' # SOLUTION\nb = '{SECRET}' # SOLUTION NO PROMPT\n'{SECRET}' # IGNORE",
    ],
    "otter blocks": [
        new_raw_cell(f"# ASSIGNMENT CONFIG\nname: {SECRET}"),
        new_raw_cell(f"# BEGIN QUESTION\nname: {SECRET}"),
        new_raw_cell("# BEGIN SOLUTION"),
        new_markdown_cell(SECRET),
        EXERCISE,
        new_raw_cell("# END SOLUTION"),
        new_markdown_cell("```otter\n# BEGIN TESTS\n```"),
        f"'{SECRET}'",
        new_markdown_cell("```otter\n# END TESTS\n```"),
        new_raw_cell("# END QUESTION"),
    ],
    "otter hidden test": [EXERCISE, f"# HIDDEN\n'{SECRET}'"],
}


@pytest.mark.parametrize("case", REMOVED)
def test_solutions_and_their_helpers_are_removed(hand_out, case):
    result = hand_out(*REMOVED[case])
    assert result.status == 0, result.err
    assert "def triple(x):" in result.text
    assert SECRET not in result.text


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["K = [0]  # GIVEN", "K[0] = 3"], "changes K"),
        (["!echo a \\\n  b\nK = [3]"], "not plain Python"),
    ],
)
def test_an_indirect_dependency_stops_the_handout(hand_out, cells, message):
    result = hand_out(*cells, format_exercise("return K[0] * x"))
    assert result.status == 2
    assert message in result.err


def test_the_function_of_model_is_removed(hand_out):
    result = hand_out(
        "import pymc as pm\nfrom scipy import stats",
        f"def build(x):\n    with pm.Model() as model:  # {SECRET}\n"
        "        pm.Normal('y', pm.Normal('mu'), observed=x)\n    return model",
        format_exercise("return {'mu': stats.norm(x / 2, 0.5**0.5)}", ", model=build"),
        new_markdown_cell("Derive the posterior of `build`."),
    )
    assert "The text names `build`" in result.out
    assert SECRET not in result.text


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("y = helper(2)", "It uses helper"),
        ("# GIVEN\ndef show(x):\n    print(helper(x))", "It uses helper"),
        ("%%timeit\nhelper(2)", "It uses helper"),
        ("%%writefile tools.py\nK = 3", "not plain Python"),
        ("### SOLUTION START\na = 1\n### SOLUTION END", "not understood"),
        ("### BEGIN SOLUTOIN\na = 1\n### END SOLUTOIN", "not understood"),
        ("# begin answer\na = 1\n# end answer", "not understood"),
        (new_markdown_cell("### Answer\n\na"), "seems to introduce"),
        ("a = 1  # SOLUTION (2 marks)", "seems to introduce"),
        ("a = 1  # solution", "seems to introduce"),
        ("a = (1 +\n  2)  # SOLUTION", "fits on one line"),
        ("### BEGIN SOLUTION\n### BEGIN SOLUTION\n1\n### END SOLUTION", "no END"),
        (new_markdown_cell("<!-- BEGIN SOLUTION -->a<!-- END SOLUTION -->"), "not understood"),
        (new_markdown_cell("**Solution:** a"), "seems to introduce"),
        (new_markdown_cell("<details><summary>Show answer</summary>a"), "seems to introduce"),
        (new_markdown_cell("```{solution} first\na\n```"), "seems to introduce"),
        (new_markdown_cell("a", metadata={"tags": ["teacher-only"]}), "tag 'teacher-only'"),
        (new_markdown_cell("a", metadata={"solution2": "hidden"}), "key 'solution2'"),
    ],
)
def test_an_ambiguous_cell_stops_the_handout(hand_out, cell, message):
    result = hand_out(HELPER, USES_HELPER, cell)
    assert result.status == 2
    assert "Cell 5" in result.err
    assert message in result.err
    assert not Path("out").exists()


@pytest.mark.parametrize(
    "cell",
    [
        new_markdown_cell("Begin solution of the normal equations by QR."),
        new_markdown_cell("The solution is unique. At the end of the solution, check it."),
        new_markdown_cell("**Answer:**\n\n*Type it here.*"),
        new_markdown_cell("Answer the questions below.\n\n**Answer:**"),
        new_markdown_cell("**Solution:**\n### BEGIN SOLUTION\na\n### END SOLUTION"),
        new_markdown_cell("**Solution:** a worked example", metadata={"tags": ["given"]}),
        new_code_cell("solution = 1\nend_solution = 2\nstart_hidden = [0]  # The solution of Ax=b"),
        new_code_cell("try:\n    import math\nexcept ImportError:\n    pass\nmath.pi"),
    ],
)
def test_ordinary_cells_are_kept(hand_out, cell):
    result = hand_out(cell, format_exercise("return np.pi * x"))
    assert result.status == 0, result.err
    assert cell.source.split("\n")[0] in result.text


@pytest.mark.parametrize(
    "helper",
    [
        "# GIVEN\ndef helper(x):\n    return K * x",
        "def helper(x):  # GIVEN\n    return K * x",
        new_code_cell("def helper(x):\n    return K * x", metadata={"tags": ["given"]}),
    ],
)
def test_given_code_is_kept_and_listed(hand_out, helper):
    result = hand_out("K = 3", helper, USES_HELPER, "y = helper(2)")
    assert all(line in result.out for line in ["K = 3", "return K * x", "y = helper(2)"])
    assert run_notebook("out/own.ipynb")["y"] == 6


@pytest.mark.parametrize(
    ("problem", "body"),
    [
        ("[{'x': 7.0}]", "return 1234.5 * x"),
        ("{'x': 7.0}", "return 1234.5 * x"),
        ("[{'x': 7.0}, {'x': 9.0}]", "return 1234.5 * x"),
        ("{'x': float(rng.integers(6, 9))}", "return 1234.5 * x"),
        ("{'x': rng.uniform(1, 5)}", "return 1234.5 * 7"),
        ("[{'x': 7.0}]", "return __import__('scipy.stats').stats.norm(1234.5 * x)"),
    ],
)
def test_a_recurring_result_is_not_in_the_handout(hand_out, problem, body):
    result = hand_out(format_exercise(body), problems=f"def problems(rng): return {problem}")
    assert "8641.5" not in result.text
    assert "tests only the signature" in result.out
    outcome = check_answer(lambda x: 0.0)
    assert (outcome.status, outcome.verdict) == ("not checked", "inconclusive")
    assert check_answer(lambda: 0.0).status == "wrong"


@pytest.mark.parametrize("value", ["rng.uniform(1, 5)", "int(rng.integers(3, 60))"])
def test_no_graded_value_is_in_the_handout_even_with_seed_0(hand_out, command, value):
    problems = f"def problems(rng): return {{'x': {value}}}"
    result = hand_out(format_exercise("return x + 0.25"), problems=problems)
    stored = set(map(float, re.findall(r'"__array__": \[([\d.]+)\]', result.text)))
    assert stored
    assert check_answer(lambda x: x + 0.25).status == "right"
    public = [
        case.question.inputs["x"]
        for case in run_notebook("out/own.ipynb")["CHECKS"]["triple"].cases
    ]
    # Right on every input but those whose result can be read, other than the self-check's own.
    Path("avoids.py").write_text(
        f"def triple(x): return 0 if x + 0.25 in {stored} and x not in {public} else x + 0.25"
    )
    Path("copies.py").write_text(f"def triple(x): return x + 0.25 if x + 0.25 in {stored} else 0")
    output = command(
        "check", "avoids.py", "copies.py", "--exercises", "course/own.ipynb", "--seed", 0
    ).out
    assert "copies.py: 1 needs review" in output
    assert "avoids.py: 1 right" in output


def test_an_answer_that_the_self_check_accepts_is_never_marked_wrong(hand_out, command):
    hand_out(EXERCISE, problems="def problems(rng): return [{'x': -7.0}, {'x': rng.random()}]")
    assert check_answer(lambda x: 3 * abs(x)).status == "right"
    Path("mine.py").write_text("def triple(x): return 3 * abs(x)")
    assert "1 needs review" in command("check", "mine.py", "--exercises", "course/own.ipynb").out


def test_markers_in_a_hint_stop_the_handout(hand_out):
    result = hand_out(format_exercise(options=", hint='''\n# BEGIN SOLUTION\n# END SOLUTION\n'''"))
    assert (result.status, "not understood" in result.err) == (2, True)


def test_the_self_check_calls_a_near_miss_neither_right_nor_wrong(hand_out):
    hand_out(EXERCISE)
    assert check_answer(lambda x: round(3 * x, 4)).status == "needs review"
    assert check_answer(lambda x: 3 * x + 1e-3).status == "needs review"
    assert "It is not exact" in check_answer(lambda x: 3 * x + 1e-5).feedback


def test_a_random_solution_is_refused_and_a_seeded_one_is_reported(hand_out):
    result = hand_out(format_exercise("return x + np.random.default_rng().normal()"))
    assert result.status == 2
    assert "pass them as an argument" in result.err
    seeded = hand_out(format_exercise("return x + np.random.default_rng(0).normal()"))
    assert "seeded random numbers" in seeded.out


def test_the_handout_runs_with_its_data_file(hand_out):
    hand_out("algae = np.loadtxt('algae.txt')", EXERCISE, files={"algae.txt": "1 2"})
    assert run_notebook("out/own.ipynb")["algae"].tolist() == [1, 2]


def test_data_files_are_copied_unless_only_solutions_use_them(hand_out):
    files = {"algae.txt": "1 2", "data/more.txt": "3", "plot.png": "a", "unused.txt": SECRET}
    files |= {"key.txt": f"3 # {SECRET}", "result.txt": f"3 # {SECRET}", "notes.pdf": SECRET}
    result = hand_out(
        "from pathlib import Path\nDATA = Path('data')\nalgae = np.loadtxt('algae.txt')",
        "more = (DATA / 'more.txt').read_text()",
        new_markdown_cell("![A plot](plot.png) See `notes.pdf`."),
        format_exercise("return np.loadtxt('key.txt') * x"),
        new_code_cell("np.savetxt('result.txt', [3])", metadata={"tags": ["solution"]}),
        "def compare():\n    return np.loadtxt('result.txt'), np.loadtxt('../far.txt')",
        files=files,
    )
    assert Path("out/algae.txt").exists(), result.err
    assert run_notebook("out/own.ipynb")["more"] == "3"
    assert Path("out/plot.png").exists()
    assert SECRET not in result.text
    assert set(re.findall(r"names (\S+), which is not copied", result.out)) == {
        "notes.pdf",
        "result.txt",
        "../far.txt",
    }


def test_a_different_file_in_the_output_directory_stops_the_handout(hand_out):
    Path("out").mkdir()
    Path("out/b.txt").write_text("mine")
    cells = "np.loadtxt('a.txt'), np.loadtxt('b.txt')", EXERCISE
    assert hand_out(*cells, files={"a.txt": "1", "b.txt": "2"}).status == 2
    assert {path.name: path.read_text() for path in Path("out").iterdir()} == {"b.txt": "mine"}
    assert hand_out(*cells, files={"b.txt": "mine"}).status == 0


def test_a_failed_write_leaves_no_partial_handout(hand_out):
    Path("out").mkdir()
    Path("out/z").write_text("a file where a directory is needed")
    files = {"a/a.txt": "1", "z/b.txt": "2"}
    result = hand_out("np.loadtxt('a/a.txt'), np.loadtxt('z/b.txt')", EXERCISE, files=files)
    assert result.status == 2
    assert [path.name for path in Path("out").iterdir()] == ["z"]


@pytest.mark.parametrize(
    ("imports", "status", "is_copied"),
    [
        ("from tools import helper", 0, False),
        ("from tools import *", 0, False),
        ("from tools import helper  # GIVEN", 0, True),
        ("from tools import helper\nfrom tools import plot  # GIVEN", 2, False),
    ],
)
def test_a_local_module_is_copied_only_if_given(hand_out, imports, status, is_copied):
    files = {"tools.py": f"{HELPER}\ndef plot(): pass"}
    result = hand_out(imports, USES_HELPER, files=files)
    assert (result.status, SECRET in result.text) == (status, is_copied)
    assert ("from tools" in result.text) == is_copied


def generate_cells(rng, index):
    """Return cells that hold SECRET in one randomly chosen kind of solution."""
    secret = f"{SECRET}{rng.choice(['', 'β', ' é'])}"
    region = rng.choice(["SOLUTION", "HIDDEN TESTS", "MARK SCHEME", "IGNORE", "solution"])
    text_marker = rng.choice(["### {}", "#{}", "<!-- {} -->", "=== {} ===", "**{}**"])
    code_marker = rng.choice(["### {}", "# {}", "## {} ##"])

    def enclose(marker, content):
        return "\n".join(
            [marker.format(f"BEGIN {region}"), content, marker.format(f"END {region}")]
        )

    name, helper = f"answer_{index}", f"helper_{index}"
    definition = rng.choice(
        [
            f"def {helper}(x):\n    '{secret}'\n    return x",
            f"{helper} = lambda x: x * len('{secret}')",
            f"class {helper}(float):\n    note = '{secret}'",
            f"def _{helper}(x): return x  # {secret}\n\ndef {helper}(x): return _{helper}(x)",
        ]
    )
    mention = rng.choice(
        [f"print({helper}(1))", f"{helper}(1)", f"%time {helper}(1)", f"# `{helper}`"]
    )
    image = new_markdown_cell("Draw it.\n" + enclose(text_marker, "![](attachment:a.png)"))
    image.attachments = {"a.png": encode_image(secret), "b.png": encode_image(secret)}
    key = str(
        rng.choice(["name", "title", "execution", "colab", "jupyter", "nbgrader", "slideshow"])
    )
    with_metadata = new_code_cell("1")
    with_metadata.metadata[key] = {"note": secret}
    output = new_output("display_data", {"text/plain": secret, **encode_image(secret)})
    tag = str(rng.choice(["solution", "Solution", "SOLUTIONS", "remove_cell"]))
    kinds = [
        [f"@bc.exercise(problems)\ndef {name}(x):  # {secret}\n    return x * len('{secret}')"],
        [
            str(definition),
            f"@bc.exercise(problems)\ndef {name}(x): return {helper}(x)",
            str(mention),
        ],
        ["a = 1\n" + enclose(code_marker, f"a = '{secret}'")],
        [new_markdown_cell("Why?\n" + enclose(text_marker, secret))],
        [new_raw_cell(line) for line in enclose(code_marker, secret).split("\n")],
        [new_markdown_cell(secret, metadata={"tags": [tag]})],
        [new_code_cell(f"'{secret}'", metadata=NBGRADER_SOLUTION)],
        [new_code_cell("1", outputs=[output])],
        [image],
        [with_metadata],
    ]
    return kinds[rng.integers(len(kinds))]


@pytest.mark.parametrize("seed", range(25))
def test_a_marker_string_never_reaches_students(hand_out, seed):
    rng = np.random.default_rng(seed)
    cells = [cell for index in range(6) for cell in generate_cells(rng, index)]
    key = str(rng.choice(["widgets", "kernelspec", "language_info", "authors"]))
    result = hand_out(*cells, EXERCISE, metadata={key: {"name": SECRET, "display_name": SECRET}})
    assert result.status == 0, result.err
    assert SECRET not in result.text


def test_the_decoder_finds_text_in_the_sealed_checks(hand_out):
    result = hand_out(format_exercise(options=f", hint='{SECRET}'"))
    assert SECRET not in Path("out/own.ipynb").read_text()
    assert SECRET in result.text


def test_a_handout_in_format_1_still_checks_and_grades(command):
    stored = (FORMAT_1 / "handout.json").read_text()
    Path("mine.ipynb").write_text(stored.replace("raise NotImplementedError", "return x + 2 * x"))
    assert check_answer(lambda x: 3 * x, "mine.ipynb").status == "right"
    assert check_answer(lambda x: 2 * x, "mine.ipynb").mistake == "It doubles x."
    assert (
        "1 right" in command("check", "mine.ipynb", "--exercises", FORMAT_1 / "lecturer.ipynb").out
    )
