"""Each grade reaches the right row of the gradebook, or is listed."""

import csv
import io
import re
import zipfile
from pathlib import Path

import pytest

RIGHT = "def draws_needed(fraction):\n    return 1 / fraction**2\n"
WRONG = RIGHT.replace("**2", "")
ENGLISH = ["Identifier", "Full name", "Status", "Group", "Grade", "Maximum Grade"]
GERMAN = ["ID", "Vollständiger Name", "Status", "Gruppe", "Bewertung", "Bestwertung"]


def create_worksheet(teams, header=ENGLISH):
    rows = [
        [f"Participant {number}", f"Student {letter}", "Submitted", team, "", "100.00"]
        for number, (letter, team) in enumerate(zip("ABCDEFGH", teams, strict=False), start=1)
    ]
    return [list(header), *rows]


def create_individual_worksheet(grades):
    rows = [row[:3] + row[4:] for row in create_worksheet([""] * len(grades))]
    for row, grade in zip(rows[1:], grades, strict=True):
        row[3] = grade
    return rows


def create_canvas_export(students):
    """`students` holds (name, ID, custom column, grade)."""
    return [
        ["Student", "ID", "Section", "Notes", "Homework (12)"],
        ["    Points Possible", "", "", "", "20.00"],
        *([name, str(number), "1", notes, grade] for name, number, notes, grade in students),
    ]


def format_csv(rows, separator=","):
    csv.writer(text := io.StringIO(), delimiter=separator).writerows(rows)
    return text.getvalue()


def read_column(path, title, separator=",", encoding="utf-8-sig"):
    with open(path, encoding=encoding, newline="") as file:
        rows = csv.DictReader(file, delimiter=separator)
        return [row[title] for row in rows if row[title] is not None]


@pytest.fixture
def run_grader(command):
    def run(files, export=None, *options):
        with zipfile.ZipFile("class.zip", "w") as archive:
            for name, source in files.items():
                archive.writestr(name, source)
        if export is not None:
            content = format_csv(export) if isinstance(export, list) else export
            Path("in.csv").write_bytes(content.encode() if isinstance(content, str) else content)
            options = ("--gradebook", "in.csv", *options)
        return command("check", "class.zip", "--exercises", "draws_needed", "--out", "o", *options)

    return run


@pytest.mark.parametrize("header", [ENGLISH, GERMAN])
def test_moodle_team_members_get_their_team_grade(run_grader, header):
    teams = ["Team B", "Team A", "Team B", "Default group", "R&D_1/2", "Team 12", "Team 1.2"]
    run = run_grader(
        {
            "Team A_1_assignsubmission_file/a.py": RIGHT,
            "Team B_2_assignsubmission_file/a.py": WRONG,
            "Default group_assignsubmission_file/a.py": RIGHT,
            "Ramp;D 12_7_assignsubmission_file_a.py": RIGHT,
            "Team 1.2_6_assignsubmission_file/a.py": WRONG,
        },
        create_worksheet(teams, header),
    )
    expected = ["0.00", "100.00", "0.00", "100.00", "100.00", "", "0.00"]
    assert read_column("o/gradebook.csv", header[4]) == expected
    assert "No submission: Participant 6 Student F." in run.out


def test_moodle_team_named_after_a_student_is_still_a_team(run_grader):
    files = {"Student A_1_assignsubmission_file/a.py": RIGHT}
    run_grader(files, create_worksheet(["Team B", "Student A", "Student A"]))
    assert read_column("o/gradebook.csv", "Grade") == ["", "100.00", "100.00"]


def test_moodle_teams_with_one_file_name_are_listed(run_grader):
    files = {"Team A_1_assignsubmission_file/a.py": RIGHT}
    run = run_grader(files, create_worksheet(["Team_A", "Team A"]))
    assert read_column("o/gradebook.csv", "Grade") == ["", ""]
    assert "the name is not unique: Team A (1), graded 100.00." in run.out


def test_moodle_team_with_one_directory_for_each_member(run_grader):
    files = {
        "Team A-Student A_1_assignsubmission_file/a.py": RIGHT,
        "Team B-Student B_2_assignsubmission_file/a.py": WRONG,
    }
    run_grader(files, create_worksheet(["Team A", "Team B"]))
    assert read_column("o/gradebook.csv", "Grade") == ["100.00", "0.00"]


def test_moodle_id_under_another_name_is_not_trusted(run_grader):
    files = {
        "Student B_1_assignsubmission_file/a.py": RIGHT,
        "Student A_2_assignsubmission_file/a.py": WRONG,
        "Student C_3_assignsubmission_file/a.py": RIGHT,
    }
    run = run_grader(files, create_individual_worksheet(["", "", ""]))
    assert read_column("o/gradebook.csv", "Grade") == ["", "", "100.00"]
    assert "Student B (1), graded 100.00, has the ID of Participant 1 Student A" in run.out


def test_canvas_names_may_hold_underscores_digits_and_accents(run_grader):
    students = [("Team_A", 11), ("Student_1", 12), ("É, Student", 13), ("D, Student", 14)]
    run_grader(
        {
            "team_a_11_501_a.py": RIGHT,
            "student_1_12_502_a.py": WRONG,
            "éstudent_LATE_13_503_1_a.py": RIGHT,
            "studentd_14_504_2_a.py": RIGHT,
        },
        create_canvas_export([(*student, "", "") for student in students]),
    )
    assert read_column("o/gradebook.csv", "Homework (12)")[1:] == ["20.00", "0.00", *["20.00"] * 2]


def test_canvas_group_members_are_listed_as_possible_teammates(run_grader):
    export = create_canvas_export([("A, Student", 11, "", ""), ("B, Student", 12, "", "")])
    run = run_grader({"teama_11_501_a.py": RIGHT}, export)
    assert read_column("o/gradebook.csv", "Homework (12)")[1:] == ["", ""]
    assert "teama (11), graded 20.00, has the ID of A, Student 11" in run.out
    assert re.search("teammates.*B, Student 12", run.out)
    assert "No submission:" not in run.out


def test_canvas_group_members_are_graded_through_a_custom_column(run_grader):
    teams = ["Team_A", "Team_A", "Team_1", "Team_1", "Team C", "Team D"]
    students = [(f"{'ABCDEF'[i]}, Student", 11 + i, team, "") for i, team in enumerate(teams)]
    files = {
        "team_a_12_501_a.py": RIGHT,
        "team_1_13_502_a.py": WRONG,
        "teamc_16_503_a.py": RIGHT,  # The ID is not that of a member.
    }
    run_grader(files, create_canvas_export(students))
    expected = ["20.00", "20.00", "0.00", "0.00", "", ""]
    assert read_column("o/gradebook.csv", "Homework (12)")[1:] == expected


def test_canvas_note_that_names_a_student_is_not_a_group(run_grader):
    export = create_canvas_export([("A, S", 1, "A, S", ""), ("B, S", 2, "A, S", "")])
    run_grader({"as_1_501_a.py": RIGHT}, export)
    assert read_column("o/gradebook.csv", "Homework (12)")[1:] == ["20.00", ""]


@pytest.mark.parametrize("options", [(), ("--replace-grades",)])
def test_canvas_reserved_cells_are_never_overwritten(run_grader, options):
    export = create_canvas_export([("A", 1, "", "N/A"), ("B", 2, "", "EX")])
    run = run_grader({"a_1_501_a.py": RIGHT, "b_2_502_a.py": RIGHT}, export, *options)
    assert read_column("o/gradebook.csv", "Homework (12)")[1:] == ["N/A", "EX"]
    assert re.search("Left as N/A.*: A 1", run.out)


def test_existing_grade_is_kept_unless_replacement_is_requested(run_grader):
    files = {f"Student {'ABCD'[i]}_{i + 1}_assignsubmission_file/a.py": RIGHT for i in range(4)}
    export = create_individual_worksheet(["70.00", "", "0.00", "100"])
    run = run_grader(files, export)
    assert read_column("o/gradebook.csv", "Grade") == ["70.00", "100.00", "0.00", "100"]
    assert "Student A (70.00, not 100.00); Participant 3 Student C (0.00, not 100.00)." in run.out
    run = run_grader(files, export, "--replace-grades")
    assert read_column("o/gradebook.csv", "Grade") == ["100.00", "100.00", "100.00", "100"]
    assert "Replaced: Participant 1 Student A (70.00 by 100.00)" in run.out
    assert "goes with --gradebook" in run_grader(files, None, "--replace-grades").err


WORKSHEET = create_individual_worksheet(["", ""])
WORKSHEET[1][1] = "Student Ä"
FILES = {
    "Student Ä_1_assignsubmission_file/a.py": RIGHT,
    "Student B_2_assignsubmission_file/a.py": WRONG,
}


@pytest.mark.parametrize(
    ("text", "separator", "encoding"),
    [
        (format_csv(WORKSHEET, "\t"), "\t", "utf-8"),
        (format_csv(WORKSHEET, "\t"), "\t", "utf-16"),
        (format_csv(WORKSHEET, ";"), ";", "cp1252"),
        (format_csv([row[::-1] for row in WORKSHEET]), ",", "utf-8"),
        ("\n".join(", ".join(f'"{cell}"' for cell in row) for row in WORKSHEET), ",", "utf-8"),
        (format_csv(WORKSHEET) + "   \r\n", ",", "utf-8"),
    ],
    ids=["tabs", "utf-16", "cp1252", "reordered", "spaces after commas", "line of spaces"],
)
def test_resaved_gradebook_is_read(run_grader, text, separator, encoding):
    assert run_grader(FILES, text.encode(encoding)).status == 1
    assert read_column("o/gradebook.csv", "Grade", separator, encoding) == ["100.00", "0.00"]


def test_canvas_export_with_reordered_columns_is_read(run_grader):
    export = [row[::-1] for row in create_canvas_export([("A", 1, "", "")])]
    assert run_grader({"a_1_501_a.py": RIGHT}, export).status == 0
    assert read_column("o/gradebook.csv", "Homework (12)") == ["20.00", "20.00"]


@pytest.mark.parametrize(
    ("export", "cause"),
    [
        ([*WORKSHEET, WORKSHEET[1]], "the ID 1 is in 2 rows"),
        ([*WORKSHEET, ["Participant 3", "Student C"]], "row 4 has 2 cells, and the header has 5"),
        ([*WORKSHEET, ["Participant 3", "C", "", "", "50"]], "in every row; row 4 has '50'"),
        ([["Homework"], *WORKSHEET], "first row must hold the headings"),
        (format_csv(WORKSHEET) + '"Participant 3', "line 4 is not valid CSV"),
        ([row[::-1] for row in create_worksheet("AB", GERMAN)], "in the exported order"),
    ],
)
def test_invalid_gradebook_is_refused_with_its_cause(run_grader, export, cause):
    run = run_grader(FILES, export)
    assert (run.status, cause in run.err) == (2, True), run.err


def test_submission_without_code_is_not_marked_yet(run_grader):
    files = {
        "Student A_1_assignsubmission_file/a.py": RIGHT,
        "Student B_2_assignsubmission_file/a.pdf": "%PDF",
    }
    run_grader(files, create_individual_worksheet(["", ""]), "--exercises", "ridge")
    page = Path("o/feedback-Student-B-2.html").read_text("utf-8")
    assert ("Not marked yet" in page, "0 of 2" in page) == (True, False)
    summary = Path("o/summary.html").read_text("utf-8")
    assert "The mean total is 1," in summary
    assert summary.count('<li><a href="feedback-Student-B-2.html">') == 1
    assert read_column("o/marks.csv", "total") == ["1", ""]
    assert read_column("o/gradebook.csv", "Grade") == ["50.00", ""]


def test_class_without_code_gets_no_grades(command):
    Path("class/Student A_1_assignsubmission_file").mkdir(parents=True)
    Path("class/Student A_1_assignsubmission_file/a.pdf").write_text("%PDF")
    Path("in.csv").write_text(format_csv(create_individual_worksheet([""])), newline="")
    run = command("check", "class", "--gradebook", "in.csv", "--out", "o")
    assert read_column("o/gradebook.csv", "Grade") == [""]
    assert run.status == 3


def test_document_in_a_plain_directory_is_a_submission(run_grader):
    run_grader({"a.py": RIGHT, "a.pdf": "%PDF", "b.pdf": "%PDF"})
    assert read_column("o/marks.csv", "student") == ["a.py", "b.pdf"]
    assert read_column("o/marks.csv", "needs_review") == ["", "draws_needed"]


@pytest.mark.parametrize("compression", [zipfile.ZIP_LZMA, zipfile.ZIP_ZSTANDARD])
def test_corrupt_archive_is_invalid_input(command, compression):
    with zipfile.ZipFile("class.zip", "w", compression) as archive:
        archive.writestr("a.py", RIGHT * 50)
    content = Path("class.zip").read_bytes()
    Path("class.zip").write_bytes(content[:38] + b"\xff" * 12 + content[50:])
    run = command("check", "class.zip")
    assert (run.status, "cannot be unpacked" in run.err) == (2, True), run.err
