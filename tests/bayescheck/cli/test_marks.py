"""From a platform's zip to marks in its gradebook."""

import csv
import io
import json
import shutil
import zipfile
from pathlib import Path

import answers
import grading
import nbformat
import pytest
from nbclient import NotebookClient

from bayescheck.grading.archives import Allowance

COURSE = Path(__file__).resolve().parents[3] / "docs/examples/course"
RIGHT = answers.PREAMBLE + answers.TEXTBOOK["ridge"] + answers.TEXTBOOK["posterior"]
HALF = RIGHT.replace("alpha / beta", "beta / alpha")


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def cells(path, separator=","):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, delimiter=separator))


def mark(command, files, *options):
    Path("class.zip").write_bytes(zipped(files))
    run = command("check", "class.zip", "--out", "out", *options)
    return run, {
        row[1] or row[0]: row for row in cells("out/marks.csv")
    } if run.status != 2 else None


def test_moodle_in_german(command):
    header = [
        "ID",
        "Vollständiger Name",
        "Bewertung",
        "Bestwertung",
        "Bewertung kann geändert werden",
        "Feedback",
    ]
    export = [
        header,
        *(
            [f"Teilnehmer/in{n}", name, "", "10,00", "Ja", '=a, "b"\nc']
            for n, name in enumerate(["Ä b_c", "=B", "C", "<i>", "E", "F", "H"], start=1)
        ),
    ]
    with open("export.csv", "w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows(export)
    run, marks = mark(
        command,
        {
            "Ä b_c_1_assignsubmission_file/hw.py": RIGHT,
            "Ä b_c_1_assignsubmission_file/.ipynb_checkpoints/hw.py": HALF,
            "=B_2_assignsubmission_file_my hw.py": HALF,
            "Teilnehmerin_3_assignsubmission_file_/all.zip": zipped(
                {"a/hw.py": "from tools import *", "a/tools.py": RIGHT}
            ),
            "<i>_4_assignsubmission_file/old.py": HALF,
            "<i>_4_assignsubmission_file/new.py": RIGHT,
            "E_5_assignsubmission_file/hw.zip": zipped({"../hw.py": RIGHT}),
            "F_6_assignsubmission_onlinetext/onlinetext.html": "<p>",
            "G_9_assignsubmission_file/hw.py": RIGHT,
        },
        *("--gradebook", "export.csv", "--seed", 5),
    )
    assert marks["id"] == ["student", "id", "ridge", "posterior", "total", "needs_review"]
    assert marks["1"] == ["Ä b_c", "1", "1", "1", "2", ""]
    assert marks["2"] == ["'=B", "2", "0", "1", "1", ""]
    assert marks["3"][2:] == ["1", "1", "2", ""]
    assert marks["4"][2:] == ["", "1", "1", "ridge"]
    assert marks["5"][-1] == marks["6"][-1] == "ridge posterior"
    for row, grade in zip(export[1:], ["10,00", "5,00", "10,00"], strict=False):
        row[2] = grade
    assert cells("out/gradebook.csv") == export
    assert "Not in the gradebook: G (9)" in run.out
    assert "No submission: Teilnehmer/in7" in run.out
    summary = Path("out/summary.html").read_text(encoding="utf-8")
    assert "1 × α and β are swapped." in summary
    assert "--seed 5" in summary
    pages = [page.read_text(encoding="utf-8") for page in Path("out").glob("*.html")]
    assert len(pages) == 8
    assert not any("<i>" in page for page in pages)


@pytest.mark.parametrize("separator", ",;")
def test_canvas(command, separator):
    export = [
        ["Student", "ID", "SIS User ID", "Section", "Quiz (11)", "Homework (12)", "Final Score"],
        ["", "", "", "", "Manual Posting", "", ""],
        ["    Points Possible", "", "", "", "5.00", "20.00", "(read only)"],
        *(
            [f"S, {'ABC'[n - 1]}", str(n), "007", "A", "3.00", old, "60"]
            for n, old in [(1, ""), (2, "4"), (3, "EX")]
        ),
    ]
    with open("export.csv", "w", newline="") as file:
        csv.writer(file, delimiter=separator).writerows(export)
    files = {
        "sa_1_501_hw.py": RIGHT,
        "sa_1_502_hw-1.py": RIGHT + "# Again.",
        "sb_LATE_2_503_hw_1_2_final.py": HALF,
        "sc_3_504_hw.py": RIGHT,
        "LATE_anon_a1B2c_505_hw.py": RIGHT,
    }
    assert "give --column" in mark(command, files, "--gradebook", "export.csv")[0].err
    run, marks = mark(
        command, files, "--gradebook", "export.csv", "--column", "Homework", "--replace-grades"
    )
    assert [marks[id][-2] for id in ("1", "2", "a1B2c")] == ["2", "1", "2"]
    export[3][5], export[4][5] = "20.00", "10.00"
    assert cells("out/gradebook.csv", separator) == export
    assert "Not in the gradebook: anon (a1B2c)" in run.out


def test_a_plain_folder_and_the_exercises_that_were_set(command):
    files = {
        "all/ann/a.py": RIGHT,
        "all/bob.zip": zipped({"b.py": HALF}),
        "all/hw_1_2_x.py": "",
        "all/notes.txt": "",
    }
    _, marks = mark(command, files, "--exercises", "ridge", "cost")
    assert [row[0::4] for row in marks.values()] == [
        ["student", "total"],
        ["ann", "1"],
        ["bob.zip", "0"],
        ["hw_1_2_x.py", "0"],
    ]
    Path("out/marks.csv").write_text("edited")
    assert "has been edited" in command("check", "class.zip", "--out", "out").err


@pytest.mark.parametrize("name", ["../a.py", "/tmp/a.py", "a/../../a.py", "..\\a.py", "C:/a.py"])
def test_a_zip_with_a_path_that_leaves_its_folder_is_refused(command, name):
    run, _ = mark(command, {"fine.py": RIGHT, name: RIGHT})
    assert (run.status, "leaves its folder" in run.err) == (2, True)
    assert not Path("out").exists()


def test_a_zip_past_the_limits_is_refused_before_it_is_unpacked(tmp_path):
    (tmp_path / "a.zip").write_bytes(zipped({"a": "0" * 10**6, "b": ""}))
    for allowance in (Allowance(files=1), Allowance(size=10**5)):
        with pytest.raises(ValueError, match="the limit is"):
            allowance.unpack(tmp_path / "a.zip", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def write_notebook(path, *sources):
    new = nbformat.v4.new_code_cell
    book = nbformat.v4.new_notebook(cells=[new(s) if isinstance(s, str) else s for s in sources])
    nbformat.write(book, path)


def test_the_students_copy_holds_nothing_of_the_solutions(command):
    write_notebook(
        "own.ipynb",
        nbformat.v4.new_markdown_cell("Use `given`.\n### BEGIN SOLUTION\nsecret\n### END SOLUTION"),
        "%matplotlib inline\nimport bayescheck as bc\nSECRET = 3\n"
        "def secret(x): return SECRET * x\ndef given(x): return x  # GIVEN",
        "def draw(rng): return {'x': rng.normal(size=rng.integers(3, 9)), 'k': 2.0}\n"
        "def secret_slip(x, k): return k * x",
        "@bc.exercise(\n    draw, wrong={'No.': secret_slip}\n)\n"
        "def triple(x, k):  # secret\n    'Three times.'\n"
        "    return k * secret(given(x))\n    # secret\n\nbc.check(triple)",
        "@bc.exercise(draw)\ndef half(x, k):\n    y = k * x\n"
        "    ### BEGIN SOLUTION\n    return y / 2  # secret\n    ### END SOLUTION",
        nbformat.v4.new_code_cell(
            "print(1)", outputs=[nbformat.v4.new_output("stream", text="secret")]
        ),
        nbformat.v4.new_code_cell("'secret'", metadata={"tags": ["solution"]}),
        "open('demo.txt', 'w')\nwhile True: pass",
    )
    run = command("lessons", "out", "--from", "own.ipynb")
    assert "The input k never varies" in run.out, run.err
    book = nbformat.read("out/own.ipynb", 4)
    nbformat.validate(book)
    text = nbformat.writes(book)
    assert "secret" not in text.lower()
    assert all(kept in text for kept in ["Three times.", "def given", "y = k * x"])

    code = [cell for cell in book.cells if cell.cell_type == "code"]
    namespace = {}
    exec(code[0].source, namespace)

    def triple(x, k):
        return k * x

    assert namespace["bc"].check(triple, namespace["CHECKS"]).mistake == "No."
    assert [cell.source.count("CHECKS)") for cell in code[2:5]] == [1, 0, 1]
    code[2].source = "def triple(x, k): return 3 * k * given(x)"
    nbformat.write(book, "mine.ipynb")
    assert "give --exercises" in command("check", "mine.ipynb").err
    assert (
        "1 right, 1 open"
        in command("check", "mine.ipynb", "--exercises", "own.ipynb", "--time-limit", 9999).out
    )
    assert "is there already" in command("lessons", "out", "--from", "own.ipynb").err


def test_a_solution_that_its_model_refutes_is_never_handed_out(command):
    Path("own.ipynb").write_text(
        (COURSE / "homework.ipynb").read_text().replace("scale=1 / (", "scale=(")
    )
    run = command("lessons", "out", "--from", "own.ipynb")
    assert (run.status, "posterior does not fit its model" in run.err) == (2, True)


@pytest.mark.slow
def test_the_lecturers_walk_through(command):
    assert command("lessons", "handout", "--from", COURSE / "homework.ipynb").status == 0
    said = {}
    for folder in (COURSE / "submissions").iterdir():
        book = nbformat.read("handout/homework.ipynb", 4)
        for cell in book.cells:
            if cell.cell_type == "code" and "NotImplementedError" in cell.source:
                cell.source = (folder / "homework.py").read_text()
        Path("class", folder.name).mkdir(parents=True)
        nbformat.write(NotebookClient(book).execute(), Path("class", folder.name, "mine.ipynb"))
        said[folder.name[8]] = " ".join(json.dumps(book.cells).replace(r"\n", " ").split())
    assert said["A"].count(": right.") == 3
    assert "It uses 1/b where b belongs." in said["B"]
    assert "The parameter scale of your gamma" in said["B"]
    shutil.make_archive("class", "zip", "class")
    command(
        "check",
        "class.zip",
        "--exercises",
        COURSE / "homework.ipynb",
        "--gradebook",
        COURSE / "worksheet.csv",
        "--out",
        "out",
    )
    assert [row[3] for row in cells("out/gradebook.csv")] == ["Grade", "100.00", "16.67", ""]


@pytest.mark.slow
def test_a_whole_class_in_many_styles():
    found = list(grading.outcomes(grading.HERE / "classes/first.txt", seed=0))
    assert len(found) == 184
    assert [each for each in found if each[2].partition(":")[0] != each[3]] == []
