"""Write grades into a copy of a gradebook, and list everyone whose grade was not written."""

import csv
import io
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from bayescheck.errors import InputError
from bayescheck.files.gradebook import Gradebook, parse_grade
from bayescheck.files.gradebook_matching import Match, match_submissions
from bayescheck.grading.classroom import Graded

# Canvas's own cell values, which are not grades and are never replaced.
_RESERVED_CELLS = {"EX": "Left as excused", "N/A": "Left as N/A, which Canvas does not import"}


def write_gradebook(
    path: Path, gradebook: Gradebook, results: Sequence[Graded], *, replace_grades: bool
) -> list[str]:
    """Write the copy to `path`. Return the notes that the lecturer should read before uploading."""
    maximum_totals = {result.out_of for result in results if result.is_marked}
    if len(maximum_totals) > 1:
        raise InputError("The students were marked on different exercises. Give --exercises.")
    rows, column = [list(row) for row in gradebook.rows], gradebook.grade_column
    matches = match_submissions(gradebook.roster, [result.submission for result in results])
    labels_by_reason = defaultdict[str, list[str]](list)
    for result, match in zip(results, matches, strict=True):
        label, grade = result.submission.label, _format_grade(result, gradebook.maximum_grade)
        if not match.students:
            reason, description = _describe_mismatch(match, label, grade)
            labels_by_reason[reason].append(description)
        elif grade is None:
            labels_by_reason["Left as it was, until you have reviewed it"].append(label)
        else:
            for student in match.students:
                previous = student.cells[column]
                if previous.upper() in _RESERVED_CELLS:
                    labels_by_reason[_RESERVED_CELLS[previous.upper()]].append(student.label)
                elif not previous:
                    rows[student.row_index][column] = grade
                elif parse_grade(previous) == parse_grade(grade):
                    continue
                elif replace_grades:
                    rows[student.row_index][column] = grade
                    labels_by_reason["Replaced"].append(f"{student.label} ({previous} by {grade})")
                else:
                    reason = "Existing grade kept, unless you give --replace-grades"
                    labels_by_reason[reason].append(f"{student.label} ({previous}, not {grade})")
    labels_by_reason |= _list_unmatched_students(gradebook, matches)

    text = io.StringIO()
    writer = csv.writer(text, delimiter=gradebook.separator, lineterminator=gradebook.line_ending)
    writer.writerows(rows)
    path.write_bytes(text.getvalue().encode(gradebook.encoding, "surrogateescape"))
    title, maximum_grade = gradebook.header[column], parse_grade(gradebook.maximum_grade)
    return [
        *(
            f"{title!r} has the marks, scaled from {n:g} to {maximum_grade:g}."
            for n in maximum_totals
        ),
        *(f"{reason}: {'; '.join(labels)}." for reason, labels in labels_by_reason.items()),
    ]


def _format_grade(result: Graded, maximum_grade: str) -> str | None:
    """Return the scaled total with the decimal mark of `maximum_grade`, or None if not final."""
    if not result.is_final:
        return None
    fraction = result.total / result.out_of if result.out_of else 0
    grade = f"{fraction * (parse_grade(maximum_grade) or 0):.2f}"
    return grade.replace(".", ",") if "," in maximum_grade else grade


def _describe_mismatch(match: Match, label: str, grade: str | None) -> tuple[str, str]:
    """Return why a submission's grade was not written, and the entry to list under that reason."""
    entry = f"{label}, graded {grade}" if grade else label
    if match.id_owner:
        reason = "Not entered, because the ID has another name in the gradebook"
        return reason, f"{entry}, has the ID of {match.id_owner.label}"
    if match.is_ambiguous:
        return "Not entered, because the name is not unique", entry
    return "Not in the gradebook", entry


def _list_unmatched_students(gradebook: Gradebook, matches: list[Match]) -> dict[str, list[str]]:
    roster = gradebook.roster
    matched_ids = {student.id for match in matches for student in match.students}
    labels = [student.label for student in roster.students if student.id not in matched_ids]
    if roster.platform == "Canvas" and any(match.id_owner for match in matches):
        reason = "No submission under their own name, so possibly teammates in those groups"
    elif any(match.id_owner or match.is_ambiguous for match in matches):
        reason = "Not matched to a submission"
    else:
        reason = "No submission"
    return {reason: labels} if labels else {}
