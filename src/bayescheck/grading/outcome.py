"""The outcome for one exercise, and how it shows."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from bayescheck import summary, text

if TYPE_CHECKING:
    from matplotlib.figure import Figure

REVIEW = "needs review"
NOT_CHECKED = "not checked"
_VERDICTS = {"right": "agree"} | dict.fromkeys(
    ["open", "missing", REVIEW, NOT_CHECKED], "inconclusive"
)
_HEADLINES = {"open": "still open", "error": "could not be run", "other convention": "not as asked"}


@dataclass(frozen=True, repr=False)
class Check:
    """The outcome for one exercise.

    Attributes
    ----------
    status
        "right", "wrong", "other convention", "error", "open" (a stub), "missing" or "needs review".
        In a hand-out, "not checked" if the exercise has no problem whose value may be shown.
    mistake
        A short sentence if the mistake is a known one, else None.
    example
        A small case on which the function fails.
    pictured
        The function's outputs on the problem that `plot` draws.
    """

    name: str
    status: str
    finding: str = ""
    mistake: str | None = None
    advice: Sequence[str] = ()
    example: str = ""
    pictured: list[Any] | None = None

    @property
    def verdict(self) -> str:
        """Either "agree" or "disagree"; "inconclusive" if there is nothing to judge yet."""
        return _VERDICTS.get(self.status, "disagree")

    @property
    def feedback(self) -> str:
        unknown = "It is not a mistake I know." if self.status == "wrong" else ""
        return " ".join(filter(None, [self.finding, self.mistake or unknown, *self.advice]))

    def plot(self, seed: int = 0) -> Figure:
        """Draw a claimed posterior or predictive over PyMC's samples."""
        from bayescheck.grading.picture import draw

        return draw(self.name, self.pictured, seed)

    @text.for_any_output
    def __repr__(self) -> str:
        head = f"{self.name}: {_HEADLINES.get(self.status, self.status)}."
        lines = textwrap.fill(f"{head} {self.feedback}", 88, subsequent_indent="  ")
        return "\n".join(filter(None, [lines, textwrap.indent(self.example, "  ")]))

    def _repr_html_(self) -> str:
        headline = f"{_HEADLINES.get(self.status, self.status)}."
        lines, tone = [self.feedback] if self.feedback else [], summary.TONES[self.verdict]
        sections = [summary.Section(f"{self.name}:", headline, lines, tone=tone)]
        if self.example:
            sections.append(summary.Section("An example", lines=self.example.splitlines()[1:]))
        return summary.as_html(sections)
