"""Remove what the markers of bayescheck, nbgrader and otter-grader enclose in a cell's source."""

import ast
import re
from dataclasses import dataclass

from bayescheck.errors import InputError

# Stands for a removed solution. It is a private-use character, because a lecturer's solution may
# itself contain the comment that students get.
PLACEHOLDER = "\U000f0000"
_CODE_PROMPT = "# Your code here."
CODE_STUB = f"# {PLACEHOLDER}\nraise NotImplementedError"

# The content of these regions stays. That of the others is removed.
VISIBLE_REGIONS = ("QUESTION", "PROMPT")
_BOUNDARY = re.compile(
    r"""(?P<indent>[ \t]*)(?P<prefix>[^\w\n]*?)
    (?P<edge>BEGIN|END)[ \t_-]+
    (?P<region>SOLUTION|HIDDEN[ _-]TESTS|MARK[ _-]SCHEME|IGNORE|TESTS|QUESTION|PROMPT)\b
    (?P<suffix>.*)""",
    re.I | re.X,
)
_INLINE = re.compile(r"(?P<code>.*\S)\s*# ?(?P<marker>SOLUTION( NO PROMPT)?|IGNORE|SEED)\s*")

_TERMS = r"(solutions?|soln|answers?|hidden|mark(ing)?[ _-]?scheme|rubric|secret|private)"
_EDGES = r"(begin|start|end|stop)"
_UNKNOWN_BOUNDARY = re.compile(
    rf"""(?i:(^\s*[^\w\s]|[\#%]|<!--)\W*{_EDGES}[\W_]*(of[ _])?{_TERMS}(?![a-z]))(?!\ *[=(\[,])
    | (?i:^\s*{_EDGES}[\ -]+(of\ )?{_TERMS}\W*$)
    | (?i:(^\W*|\#\W*){_TERMS}[\ _:-]+{_EDGES}s?(\ here)?\W*$)
    | \b(BEGIN|END)[\ _-]+(SOLUTION|HIDDEN|MARK)
    | (^\W*|\#\W*|<!--\W*)(BEGIN|END)[\ _-]+[A-Z]{{3}}""",
    re.X,
)
_LABELS = (
    r"((model|sample|my)[ ])?(solutions?|soln|answer[ ]key|model[ ]answer|mark(ing)?[ ]scheme)"
)
_SOLUTION_LABEL = re.compile(
    rf"""^(\W|<\w+>)*{_LABELS}
      (\ [\d.]+\w?|\ (to|for|of)\ (exercise|question|part).*)?(\ *[:.*<}}]|\ [-–—]|\W*$)
    | [^\s\#]\s*\#+\s*({_LABELS}|answer)\W*$
    | \#.*(?-i:\b(SOLUTION|ANSWER)\b(?!\ HERE))
    | \#\s*(@title|to_remove).*\b(solution|answer)
    | <summary>.*\b(solution|answer)
    | <\w+[^>]*\b(class|id)=[^>]*\b(solution|answer)
    | </?(solution|answer)>""",
    re.I | re.X,
)
# "Answer:" is also a prompt, so it counts only if text other than "… here" follows.
_ANSWER_LABEL = re.compile(r"(\W|<\w+>)*answer[ *_]*[:\n](?!.*\bhere\b)(\W|</\w+>)*\w", re.I | re.S)


@dataclass(frozen=True)
class Boundary:
    """A line that begins or ends a region."""

    is_begin: bool
    region: str
    indent: str
    has_prompt: bool


@dataclass(frozen=True)
class StrippedSource:
    """`removed_lines` holds indices into the original source."""

    text: str
    removed_lines: frozenset[int]


def parse_boundary(line: str) -> Boundary | None:
    if not (match := _BOUNDARY.fullmatch(line)):
        return None
    region = re.sub("[_-]", " ", match["region"].upper())
    suffix = re.sub(r"(?i)^ NO PROMPT", "", match["suffix"])
    is_comment = match["prefix"].startswith("#")
    # A remark may follow in a comment, as in "### BEGIN SOLUTION (2 marks)". Elsewhere, and for
    # otter-grader's everyday words, that would be a sentence.
    allows_remark = is_comment and region in ("SOLUTION", "HIDDEN TESTS", "MARK SCHEME")
    if re.search(r"\w", suffix) and not allows_remark:
        return None
    if not match["prefix"] and not match["edge"].isupper():
        return None
    return Boundary(
        match["edge"].upper() == "BEGIN", region, match["indent"], suffix == match["suffix"]
    )


def strip_regions(source: str, *, is_code: bool) -> StrippedSource:
    """Replace each solution with a placeholder, and drop hidden tests and mark schemes."""
    kept, removed, regions = list[str](), set[int](), list[str]()
    for index, line in enumerate(source.split("\n")):
        if boundary := parse_boundary(line):
            if boundary.region in VISIBLE_REGIONS:
                continue
            if boundary.is_begin and boundary.region == "SOLUTION" and not regions:
                stub = (CODE_STUB if is_code else PLACEHOLDER) if boundary.has_prompt else ""
                kept += [boundary.indent + stub_line for stub_line in stub.splitlines()]
            update_regions(regions, boundary)
        elif regions:
            pass
        elif is_code and (match := _INLINE.fullmatch(line)):
            kept += [_stub_line(match["code"])] if match["marker"] == "SOLUTION" else []
        else:
            kept.append(line)
            continue
        removed.add(index)
    if regions:
        raise InputError(f"BEGIN {regions[-1]} has no END {regions[-1]}.")
    return StrippedSource("\n".join(kept), frozenset(removed))


def update_regions(regions: list[str], boundary: Boundary) -> None:
    """Push or pop the stack of open `regions`."""
    if boundary.is_begin:
        if boundary.region in regions:
            raise InputError(f"BEGIN {boundary.region} has no END before the next BEGIN.")
        regions.append(boundary.region)
    elif regions[-1:] == [boundary.region]:
        regions.pop()
    else:
        raise InputError(f"END {boundary.region} has no matching BEGIN {boundary.region}.")


def validate_no_markers(text: str, *, is_code: bool, is_given: bool) -> None:
    """Raise InputError if stripped `text` still has a line that seems to mark a solution."""
    lines = [line for line in text.split("\n") if line.strip()]
    for index, line in enumerate(lines):
        if _UNKNOWN_BOUNDARY.search(line):
            raise InputError(
                f"The marker {line.strip()[:80]!r} is not understood. Put ### BEGIN SOLUTION and "
                "### END SOLUTION on lines of their own, or reword the line."
            )
        next_line = "".join(lines[index + 1 : index + 2])
        is_prompt = PLACEHOLDER in next_line and len(line.split()) < 4
        if is_given or is_prompt or (is_code and "#" not in line):
            continue
        if _SOLUTION_LABEL.search(line) or _ANSWER_LABEL.match(f"{line}\n{next_line}"):
            raise InputError(
                f"The line {line.strip()[:80]!r} seems to introduce a solution. Put it between "
                "### BEGIN SOLUTION and ### END SOLUTION, or tag the cell `given` to hand it out."
            )


def fill_placeholders(text: str) -> str:
    return text.replace(f"# {PLACEHOLDER}", _CODE_PROMPT).replace(PLACEHOLDER, "Your answer here.")


def _stub_line(code: str) -> str:
    """Return otter-grader's prompt for a one-line solution."""
    try:
        (statement,) = ast.parse(code.strip()).body
    except SyntaxError, ValueError:
        raise InputError(
            "# SOLUTION must follow a statement that fits on one line. Put a longer one between "
            "### BEGIN SOLUTION and ### END SOLUTION."
        ) from None
    target = ast.unparse(statement.targets[0]) + " = " if isinstance(statement, ast.Assign) else ""
    return f"{code[: -len(code.lstrip())]}{target}...  # {PLACEHOLDER}"
