"""Match submissions to the students of a gradebook. An ID alone is never a match."""

import html
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from bayescheck.files.gradebook import Roster, Student
from bayescheck.grading.submissions import Submission

_REMOVED_BY_MOODLE = re.compile(r"""[&<>"`|':\\/]""")  # From the names of files.


@dataclass(frozen=True)
class Match:
    """The students who get one submission's grade.

    Attributes
    ----------
    id_owner
        If `students` is empty: the student who has the submission's ID under another name.
    is_ambiguous
        `students` is empty because the name fits several teams, or several submissions fit a row.
    """

    students: tuple[Student, ...] = ()
    id_owner: Student | None = None
    is_ambiguous: bool = False


def match_submissions(roster: Roster, submissions: Sequence[Submission]) -> list[Match]:
    """Return one `Match` for each of `submissions`. No student is in two of them."""
    students_by_id = {student.id: student for student in roster.students}
    individual_matches = [
        _match_individual(roster.platform, students_by_id, s) for s in submissions
    ]
    team_matches = [_match_team(roster, submission) for submission in submissions]
    if roster.platform == "Moodle" and any(team_matches):
        # Moodle numbers groups and participants separately, so a group's ID identifies no student.
        matches = [team or Match() for team in team_matches]
    else:
        matches = [
            individual if individual.students else team or individual
            for individual, team in zip(individual_matches, team_matches, strict=True)
        ]
    match_counts = Counter(student.id for match in matches for student in match.students)
    return [
        Match(is_ambiguous=True)
        if any(match_counts[student.id] > 1 for student in match.students)
        else match
        for match in matches
    ]


def _match_individual(
    platform: str, students_by_id: dict[str, Student], submission: Submission
) -> Match:
    if submission.platform != platform:
        return Match()
    id_owner = None
    for name, student_id in submission.identities:
        if student := students_by_id.get(student_id):
            if _normalize_name(name) in _list_spellings(student):
                return Match((student,))
            id_owner = student
    return Match(id_owner=id_owner)


def _list_spellings(student: Student) -> set[str]:
    """Return the normalized names under which a platform may export this student's files."""
    spellings = set[str]()
    for name in student.names:
        words = re.split(r"[\s,]+", name)  # "Last, First" is also written "First Last".
        spellings |= {_normalize_name("".join(words[i:] + words[:i])) for i in range(len(words))}
    spellings.discard("")
    # Older versions of Moodle write "GROUP-NAME_ID" for each member of a team.
    prefixes = {"", *map(_normalize_name, student.cells)}
    return {prefix + spelling for prefix in prefixes for spelling in spellings}


def _match_team(roster: Roster, submission: Submission) -> Match | None:
    """Return None if no team in `roster` has the submission's name."""
    if submission.platform != roster.platform:
        return None
    teams = set[tuple[Student, ...]]()
    for column in roster.team_columns:
        team_names = {student.cells[column] for student in roster.students} - {""}
        for name, student_id in submission.identities:
            for team_name in _find_team_names(name, team_names, roster.platform):
                members = tuple(s for s in roster.students if s.cells[column] == team_name)
                # Canvas names a group's files with the ID of one member.
                if roster.platform == "Moodle" or student_id in {s.id for s in members}:
                    teams.add(members)
    if len(teams) > 1:
        return Match(is_ambiguous=True)
    return Match(teams.pop()) if teams else None


def _find_team_names(name: str, team_names: set[str], platform: str) -> list[str]:
    """Return the `team_names` that `platform` would write as `name` in the name of a file."""
    if platform == "Canvas":
        return [team for team in team_names if _normalize_name(team) == _normalize_name(name) != ""]
    # Case and punctuation count: "Team 1.2" is not "Team 12". Moodle escapes "&" before cleaning.
    return [
        team
        for team in team_names
        if _clean_moodle_name(name) in map(_clean_moodle_name, (team, html.escape(team, False)))
    ]


def _clean_moodle_name(name: str) -> str:
    cleaned = _REMOVED_BY_MOODLE.sub("", unicodedata.normalize("NFC", name))
    return " ".join(cleaned.replace("_", " ").split())


def _normalize_name(name: str) -> str:
    """Keep only letters and digits, without case or accents."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name).casefold()))
