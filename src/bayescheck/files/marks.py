"""What grading leaves behind: the marks, a page for each student, and a summary of the class."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bayescheck.files.pages import write_page
from bayescheck.files.spreadsheet import write_csv
from bayescheck.grading.classroom import Graded

FILES = ["marks.csv", "summary.html"]
_COMMONEST = 5


def write_marks(folder: Path, graded: Sequence[Graded], seed: int, notes: Sequence[str]) -> None:
    names = list(dict.fromkeys(name for each in graded for name in each.checks))
    rows: list[list[Any]] = [["student", "id", *names, "total", "needs_review"]]
    pages = _page_names(graded)
    for each, page in zip(graded, pages, strict=True):
        own, marks = each.submission, [_plain(each.earned.get(name, "")) for name in names]
        total = _plain(each.total) if each.is_marked else ""
        rows.append([own.student, own.id, *marks, total, " ".join(each.to_review)])
        write_page(folder / page, "feedback.html", graded=each, reviews=_group_reviews(each))
    write_csv(folder / "marks.csv", rows)

    exercises = []
    for name in names:
        checks = [each.checks[name] for each in graded if name in each.checks]
        mistakes = Counter(
            each.mistake or "Not named." for each in checks if each.status == "wrong"
        )
        exercises.append(
            (name, Counter(each.status for each in checks), mistakes.most_common(_COMMONEST))
        )
    students = list(zip(graded, pages, strict=True))
    write_page(
        folder / "summary.html",
        "summary.html",
        students=students,
        reviews=[
            (each, page, _group_reviews(each)) for each, page in students if not each.is_final
        ],
        final_totals=[each.total for each in graded if each.is_final],
        exercises=exercises,
        seed=seed,
        notes=notes,
    )


def _group_reviews(graded: Graded) -> dict[str, list[str]]:
    """Return the exercises to review by reason, so that a shared reason is stated once."""
    if not graded.checks and graded.stopped:
        return {f"Nothing could be marked: {graded.stopped}.": []}
    names_by_reason: dict[str, list[str]] = {}
    for name in graded.to_review:
        names_by_reason.setdefault(graded.checks[name].feedback, []).append(name)
    return names_by_reason


def _plain(mark: Any) -> Any:
    return mark if isinstance(mark, str) else int(mark) if mark % 1 == 0 else round(mark, 6)


def _page_names(graded: Sequence[Graded]) -> list[str]:
    """Safe on any system, and different even where letter case does not count."""
    names, seen = [], Counter[str]()
    for each in graded:
        name = re.sub(r"[\W_]+", "-", each.submission.label).strip("-")[-50:]
        seen[name.casefold()] += 1
        repeat = f"_{seen[name.casefold()]}" if seen[name.casefold()] > 1 else ""
        names.append(f"feedback-{name}{repeat}.html")
    return names
