"""Is a user's formula right, and if not, what went wrong?"""

import difflib
import textwrap
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import numpy as np

from bayescheck.errors import InputError
from bayescheck.grading import course
from bayescheck.grading.attempts import Ask, Attempt, Style, attempts_at
from bayescheck.grading.calling import Outline, Reply, answer, outline
from bayescheck.grading.course.problems import ill_conditioned, pictured
from bayescheck.grading.diagnosis import diagnose, match_known_error
from bayescheck.grading.exercise import Exercise
from bayescheck.grading.near_miss import (
    compute_largest_error,
    count_decimals,
    is_borderline,
    is_coarsely_rounded,
    is_near_miss,
)
from bayescheck.grading.outcome import NOT_CHECKED, REVIEW, Check
from bayescheck.grading.paper import (
    Case,
    Paper,
    build_baseline,
    build_precision_paper,
    case_for,
    is_public,
    set_paper,
)
from bayescheck.grading.problem_sets import compute_key
from bayescheck.grading.readings import gap
from bayescheck.grading.self_check import SignatureCheck

# An iterative solver may never finish on the ill-conditioned problem, which is only for advice.
_HARD_PROBLEM_LINES = 20_000


def check(
    function: Callable[..., Any],
    name: str | Exercise | Mapping[str, Paper | SignatureCheck] | None = None,
    *,
    seed: int | None = None,
) -> Check:
    """Try `function` on an exercise. Nothing is sampled.

    Parameters
    ----------
    name
        One of the course's exercises, by default the one with the function's own name. Or an
        `Exercise`, or the checks in a notebook that was handed out.
    seed
        Fixes the problems, which are otherwise drawn anew each time.

    Examples
    --------
    >>> check(lambda predicted, y: ((predicted - y) ** 2).mean(), "rms_error").mistake
    'Your error is the square of the right value.'
    """
    if not callable(function):
        raise InputError("Pass the function itself, as in check(posterior), and not its result.")
    if isinstance(own := function, Exercise):  # In the lecturer's own notebook.
        function, name = own.reference, replace(own, library=True)
    own_name = getattr(function, "__name__", "")
    offered: Mapping[str, Any] = name if isinstance(name, Mapping) else course.EXERCISES
    found = (
        name
        if isinstance(name, Exercise)
        else offered.get(name if isinstance(name, str) else own_name)
    )
    if found is None:
        asked = name if isinstance(name, str) else own_name
        nearest = difflib.get_close_matches(asked, offered, cutoff=0)
        raise InputError(f"There is no exercise {asked!r}. The nearest are: {', '.join(nearest)}.")
    if isinstance(found, SignatureCheck):
        return _check_signature(function, found)
    if isinstance(found, Exercise) and not found.is_builtin:
        found = replace(found)  # Its cached baseline is stale if a helper has been redefined.
    paper = found if isinstance(found, Paper) else set_paper(found, seed)
    return judge(paper, outline(function, paper.parameters), partial(answer, function))


def _check_signature(function: Callable[..., Any], expected: SignatureCheck) -> Check:
    if not outline(function, expected.parameters).fits:
        signature = f"{expected.name}({', '.join(expected.parameters)})"
        return Check(expected.name, "wrong", mistake=f"The signature must be {signature}.")
    finding = "The signature fits. The result is compared only in grading."
    return Check(expected.name, NOT_CHECKED, finding)


def judge(paper: Paper, shape: Outline, ask: Ask) -> Check:
    """`ask` calls the answer, which may be in another process.

    A right answer must pass the exercise's baseline problems too, and a wrong one must fail them.
    They are the same for every seed, so no two checks can call one answer right and wrong.
    """
    if not shape.fits:
        return Check(paper.name, "wrong", mistake=f"The signature must be {paper.signature}.")
    # Students bring other conventions to the course's matrix formulas.
    others = [Style(True), Style(False, True), Style(True, True)] if paper.textbook else []
    tried: dict[Style, list[Attempt]] = {}
    for style in [Style(), *others]:
        attempts = tried[style] = attempts_at(paper, ask, style)
        if all(each.reply.unwritten for each in attempts):
            return _report_unwritten(paper, shape, attempts[0].reply)
        if not any(each.wrong for each in attempts):
            return _confirm_pass(attempts, shape, ask, style)
    return _confirm_failure(tried, shape, ask)


def _attempt_baseline(attempts: list[Attempt], ask: Ask, style: Style) -> list[Attempt]:
    """Return the attempts at the baseline problems, or `attempts` if there are no others."""
    paper = attempts[0].paper
    if paper.exercise and paper.kind != "draws":
        baseline = build_baseline(paper.exercise)
        # The time limit is for `attempts`, so the extra calls must not cost the result.
        with suppress(TimeoutError):
            return attempts if paper is baseline else attempts_at(baseline, ask, style)
    return attempts


def _confirm_pass(attempts: list[Attempt], shape: Outline, ask: Ask, style: Style) -> Check:
    paper, baseline = attempts[0].paper, _attempt_baseline(attempts, ask, style)
    if any(attempt.wrong for attempt in baseline):
        return judge(baseline[0].paper, shape, ask)
    if is_coarsely_rounded(baseline):
        return _report_near_miss(baseline)
    if paper.exercise and paper.kind in ("numbers", "claim") and is_borderline(baseline):
        precision_paper = build_precision_paper(paper.exercise)
        with suppress(TimeoutError):
            if any(attempt.wrong for attempt in attempts_at(precision_paper, ask, style)):
                return _report_near_miss(baseline)
    return _right(attempts, ask, style)


def _confirm_failure(tried: dict[Style, list[Attempt]], shape: Outline, ask: Ask) -> Check:
    # Explain the function in the style that it was written for: the one in which it runs most.
    style = max(tried, key=lambda style: sum(bool(each.outputs) for each in tried[style]))
    attempts = tried[style]
    paper, baseline = attempts[0].paper, _attempt_baseline(attempts, ask, style)
    if paper.kind == "draws" or any(attempt.reply.doubt for attempt in attempts):
        return _wrong(tried, baseline, shape, ask, style)
    if exercise := paper.exercise:  # A hand-out's self-check has only the public ones.
        baseline = [each for each in baseline if is_public(exercise, each.case)] or baseline
    if not any(attempt.wrong for attempt in baseline) and not is_near_miss(attempts):
        if exercise and exercise.is_builtin and _is_lookup_table(attempts, baseline):
            return _wrong(tried, baseline, shape, ask, style)  # No hand-out has called it right.
        finding = (
            "It passes the problems that every check uses, but fails on others. "
            "Look for a special case that it misses, or for values that are written into it."
        )
        return Check(paper.name, REVIEW, finding, example=_format_example(attempts, []))
    if is_near_miss(baseline):
        # Closer than this, a wrong formula would match an inexact right one as well.
        is_distinct = compute_largest_error(baseline) > 10 * paper.tolerance
        if not (is_distinct and match_known_error(baseline)):
            return _report_near_miss(baseline)
    return _wrong(tried, baseline, shape, ask, style)


def _is_lookup_table(attempts: list[Attempt], baseline: list[Attempt]) -> bool:
    """Return True if it fails on every problem that is not in `baseline`."""
    keys = {compute_key(attempt.inputs) for attempt in baseline}
    return all(attempt.wrong for attempt in attempts if compute_key(attempt.inputs) not in keys)


def _report_near_miss(attempts: list[Attempt]) -> Check:
    """It has no example, because values that agree to several digits show nothing."""
    if decimals := count_decimals(attempts):
        finding = f"It is close, but rounded to {decimals} decimals. Return it unrounded."
    else:
        finding = "It is close: look for a jitter, rounding, or a loop that stops early."
    return Check(attempts[0].paper.name, REVIEW, finding)


def _report_unwritten(paper: Paper, shape: Outline, reply: Reply) -> Check:
    finding = f"It {reply.error}."
    if reply.exception_name and shape.has_code:
        finding += " If that line is still in your code, delete it."
    elif reply.exception_name:
        finding = f"It raises {reply.exception_name}."
    return Check(paper.name, "open", finding + (" Return your result." if shape.has_code else ""))


def _right(attempts: list[Attempt], ask: Ask, style: Style) -> Check:
    paper = attempts[0].paper
    if (used := max(each.reply.library for each in attempts)) and not paper.library:
        return Check(
            paper.name, REVIEW, f"Its numbers are right, but it calls bayescheck's {used}."
        )
    if style.transposed:
        sentence = f"Your algebra is right, but {_other_convention(paper)}"
        return Check(paper.name, "other convention", mistake=sentence)
    advice = _advice(attempts, ask, style)
    return Check(paper.name, "right", advice=advice, pictured=_pictured(paper, ask, style))


def _other_convention(paper: Paper) -> str:
    if "Phi" in paper.parameters:
        return "it uses the other convention, with Φ stored D × N. Here Φ is N × D."
    return "it uses the other convention, with K_cross stored N_new × N. Here it is N × N_new."


def _wrong(
    tried: dict[Style, list[Attempt]],
    baseline: list[Attempt],
    shape: Outline,
    ask: Ask,
    style: Style,
) -> Check:
    attempts = tried[Style(style.columns)]
    paper, first = attempts[0].paper, next(each for each in attempts if each.wrong)
    diagnosis = diagnose(tried[style], shape, ask, style)
    mistake = diagnosis.sentence if diagnosis else None
    if mistake and style.transposed:
        mistake += f" Also, {_other_convention(paper)}"

    wrong = [name for k, name in enumerate(paper.outputs) if any(k in a.wrong for a in attempts)]
    right = [name for name in paper.outputs if name not in wrong]
    finding = f"Your {' and '.join(wrong)} {'is' if len(wrong) == 1 else 'are'} wrong"
    finding += f"; your {right[0]} is right." if right else "."
    if diagnosis and diagnosis.names_output and len(paper.outputs) == 1:
        finding = ""  # "Your w is wrong" adds nothing to "Your w is transposed".
    if first.reply.error:
        finding = f"It {first.reply.error}."
    if first.reply.doubt and not (mistake and first.outputs):
        return Check(
            paper.name,
            REVIEW,
            f"{finding if first.reply.error else ''} {first.reply.doubt}".strip(),
        )

    if paper.kind == "draws":  # What is missing is the mistake, and a model makes no example.
        said = ("", finding) if first.reply.error else (finding, mistake)
        return Check(paper.name, "wrong", *said, [paper.hint] if paper.hint else [])

    advice = [paper.hint] if paper.hint and not mistake else []
    example = _format_example(attempts, baseline)
    if diagnosis and diagnosis.is_packing_error:  # Its parts are not the outputs.
        finding, example = "", _format_inputs(first)
    drawn = _pictured(paper, ask, Style(style.columns))
    return Check(paper.name, "wrong", finding, mistake, advice, example, drawn)


def _advice(attempts: list[Attempt], ask: Ask, style: Style) -> list[str]:
    advice = ["It needs its vectors as columns; they usually come flat."] if style.columns else []
    if any(each.reply.changed_arguments for each in attempts):
        advice.append("It changes its arguments, which will surprise whoever calls it.")
    paper = attempts[0].paper
    if not paper.exercise and paper.kind != "draws" and is_borderline(attempts):
        advice.append("It is not exact. Grading tries more problems, and may call for review.")
    if paper.exercise and paper.textbook and "Phi" in paper.parameters:
        hard = _special_case(paper.exercise, ill_conditioned)
        found = ask(replace(style.of(hard.question), lines=_HARD_PROBLEM_LINES)).outputs
        error = max(map(gap, found, hard.right.outputs or (), strict=False)) if found else 1
        if error > 1e-6:
            digits = round(-np.log10(min(error, 1)))
            kept = f"keeps only {digits} of 16 digits" if digits else "breaks down"
            advice.append(
                f"Advice: on an ill-conditioned problem it {kept}. A QR or SVD of Φ itself "
                "keeps more than a product of Φ with its transpose."
            )
    return advice


def _pictured(paper: Paper, ask: Ask, style: Style) -> list[Any] | None:
    if not (paper.exercise and paper.textbook and paper.name in ("posterior", "predictive")):
        return None
    outputs = ask(style.of(_special_case(paper.exercise, pictured).question)).outputs
    return None if outputs is None else [output.tolist() for output in outputs]


@lru_cache(maxsize=32)
def _special_case(exercise: Exercise, problem: Callable[[], dict[str, Any]]) -> Case:
    inputs = {name: problem()[name] for name in exercise.parameters}
    return case_for(exercise, inputs, np.random.default_rng(0))


def _format_example(attempts: list[Attempt], baseline: list[Attempt]) -> str:
    """Describe a failing case. Its values are included only if the case is public."""
    exercise = attempts[0].paper.exercise
    failures = [attempt for attempt in [*attempts, *baseline] if attempt.wrong]
    # A paper without its exercise comes from a hand-out.
    public = [each for each in failures if exercise is None or is_public(exercise, each.case)]
    if not public:  # Even the actual value would reveal it, beside "twice the right value".
        return _format_inputs(failures[0])
    failed = public[0]
    question, lines = failed.case.question, [_format_inputs(failed)]
    for k in failed.wrong if failed.outputs and question.kind == "numbers" else ():
        lines.append(f"your {question.outputs[k]} is {_short(failed.outputs[k])}")
        lines.append(f"  and should be {_short(failed.right[k])}")
    return "\n".join(lines)


def _format_inputs(attempt: Attempt) -> str:
    lines = [f"  {name} = {_short(value)}" for name, value in attempt.inputs.items()]
    return "\n".join(["For example, with", *lines])


def _short(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_short, value[:20]))}{', …' if value[20:] else ''}]"
    if not isinstance(value, np.ndarray | np.number | float):
        return textwrap.shorten(repr(value), 200)
    if np.size(value) > 70:
        return f"an array shaped {np.shape(value)}"
    if np.ndim(value):
        return f"[{', '.join(map(_short, np.asarray(value)))}]"
    return f"{value:.5g}" if np.asarray(value).dtype.kind in "iuf" else str(value)
