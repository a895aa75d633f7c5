"""Name a mistake, without giving the solution away. A sentence must hold on every problem."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bayescheck.grading.attempts import Ask, Attempt, Style
from bayescheck.grading.calling import Outline
from bayescheck.grading.paper import Version, nudge
from bayescheck.grading.planting import by_slips, sizes_of
from bayescheck.grading.readings import ParameterKey, gap
from bayescheck.grading.relations import relation
from bayescheck.inputs import Array


@dataclass(frozen=True)
class Diagnosis:
    """A sentence that names the mistake.

    Attributes
    ----------
    names_output
        The sentence starts by naming the output that is wrong.
    is_packing_error
        The values are right, but too few or too many of them are returned.
    """

    sentence: str
    names_output: bool = False
    is_packing_error: bool = False


@np.errstate(all="ignore")
def diagnose(
    attempts: Sequence[Attempt], outline: Outline, ask: Ask, style: Style
) -> Diagnosis | None:
    found = _find_explanation(attempts, outline, ask, style)
    return Diagnosis(found) if isinstance(found, str) else found


def _find_explanation(
    attempts: Sequence[Attempt], outline: Outline, ask: Ask, style: Style
) -> Diagnosis | str | None:
    """Return the first explanation that fits. A bare sentence has no further attributes."""
    paper, answered = attempts[0].paper, [each for each in attempts if each.outputs]
    if paper.kind == "draws":  # Too rough to tell guesses apart, and each guess would sample.
        return _by_version(answered, paper.known) if answered else None
    if paper.textbook:  # With D > N a slip can leave a singular matrix, whose noise is its own.
        answered = [a for a in answered if not sizes_of(a.case).rows < sizes_of(a.case).size]
    if sentence := _by_packing(attempts):
        return Diagnosis(sentence, is_packing_error=True)
    said: Diagnosis | str | None = _by_repeating(answered, ask, style)
    if not said and any(each.wrong for each in answered):
        said = (
            _by_version(answered, paper.known)
            or by_slips(answered, 1)
            or _by_relation(answered)
            or _by_version(answered, paper.altered)
            or by_slips(answered, 2)
            or _by_nudging(answered, ask, style)
        )
    return said or _by_outline(attempts, outline) or _by_shape(attempts) or _by_size(attempts[0])


@np.errstate(all="ignore")
def match_known_error(attempts: Sequence[Attempt]) -> str | None:
    """Return the sentence of a wrong formula that reproduces every attempt, or None."""
    paper = attempts[0].paper
    return (
        _by_version(attempts, paper.known)
        or by_slips(attempts, 1)
        or _by_version(attempts, paper.altered)
    )


def _by_packing(attempts: Sequence[Attempt]) -> str | None:
    """The right numbers, but too few or too many of them."""
    paper = attempts[0].paper

    def holds(part: str, k: int) -> bool:
        found = [(each.reply.others.get(part), each.right[k]) for each in attempts]
        return all(
            value is not None and gap(value, right) <= paper.tolerance for value, right in found
        )

    for k, name in enumerate(paper.outputs):
        if len(paper.outputs) > 1 and holds("whole", k):
            count = "both" if len(paper.outputs) == 2 else "them all"
            return f"It returns only {name}. Return {count}: {', '.join(paper.outputs)}."
    if len(paper.outputs) == 1 and holds("first", 0):
        return "It returns a whole tuple, of which only the first entry was asked for."
    return None


def _by_repeating(answered: Sequence[Attempt], ask: Ask, style: Style) -> str | None:
    for each in answered[:1]:
        again = ask(style.of(each.case.question)).outputs
        if again and each.matches(each.outputs) and not each.matches(again):
            return "It gives other numbers each time for the same arguments. Does it draw its own?"
    return None


def _by_version(answered: Sequence[Attempt], versions: Mapping[str, Version]) -> str | None:
    fits = (s for s, given in versions.items() if all(a.matches(given(a.index)) for a in answered))
    return next(fits, None)


def _by_relation(answered: Sequence[Attempt]) -> Diagnosis | None:
    """Each wrong output, or each wrong parameter of a claim, is a simple function of the right."""
    paper, first = answered[0].paper, answered[0]
    if len(paper.outputs) == 2 and all(each.matches(each.right[::-1]) for each in answered):
        return Diagnosis("The two outputs are in the wrong order.")
    pairs: dict[str | ParameterKey, list[tuple[Array, Array]]] = {
        name: [(each.outputs[k], each.right[k]) for each in answered]
        for k, name in enumerate(paper.outputs)
        if first.case.question.kind != "model" and name not in (first.case.question.probes or ())
    }
    if first.case.question.kind == "claim":
        if any(each.reply.others.keys() != each.case.right.others.keys() for each in answered):
            return None
        pairs |= {
            key: [(each.reply.others[key], each.case.right.others[key]) for each in answered]
            for key in first.reply.others
        }
    for key, values in pairs.items():
        is_location = isinstance(key, ParameterKey) and key.parameter == "loc"
        if is_location and all(found.any() and not right.any() for found, right in values):
            sentence = f"{_describe_key(key)} is not zero. Give the scale by name, as in scale=2"
            return Diagnosis(_format_sentence(sentence))
    clauses = {}
    for key, values in pairs.items():
        if not all(gap(found, right) <= paper.tolerance for found, right in values):
            found, right = zip(*values, strict=True)
            if not (said := relation(found, right, [a.inputs for a in answered], paper.tolerance)):
                return None
            clauses[key] = f"{_describe_key(key)} {said}"
    if not clauses:
        return None
    names_output = next(iter(clauses)) in paper.outputs
    return Diagnosis(_format_sentence("; and ".join(clauses.values())), names_output)


def _describe_key(key: str | ParameterKey) -> str:
    if isinstance(key, str):
        return f"your {key}"
    suffix = f" for {key.variable}" if key.variable else ""
    return f"the parameter {key.parameter} of your {key.family} distribution{suffix}"


def _format_sentence(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:]}."


def _by_nudging(answered: Sequence[Attempt], ask: Ask, style: Style) -> str | None:
    """An argument that changes the right answer, but not this one."""
    ignored = []
    for name, version in answered[0].paper.nudged.items():
        telling = [each for each in answered if _changes(version, each)][:2]
        questions = (replace(a.case.question, inputs=nudge(a.inputs, name)) for a in telling)
        replies = (ask(style.of(question)) for question in questions)
        if telling and all(
            a.matches(reply.outputs) for a, reply in zip(telling, replies, strict=True)
        ):
            ignored.append(name)
    return _ignores(ignored)


def _changes(version: Version, attempt: Attempt) -> bool:
    outputs = version(attempt.index)
    return (
        outputs is not None
        and max(map(gap, outputs, attempt.right, strict=False)) > 100 * attempt.paper.tolerance
    )


def _ignores(names: Sequence[str]) -> str | None:
    if not names:
        return None
    return (
        f"It ignores the argument{'s' if names[1:] else ''} {', '.join(names)}. If it uses a "
        "variable of the notebook instead, it works only for those data."
    )


def _by_outline(attempts: Sequence[Attempt], outline: Outline) -> str | None:
    paper, errors = attempts[0].paper, [each.reply.error for each in attempts if each.reply.error]
    unused = [paper.parameters[j] for j in outline.unused]
    needed = [
        n
        for n in unused
        if n in paper.nudged and any(_changes(paper.nudged[n], a) for a in attempts)
    ]
    if needed:
        return _ignores(needed)
    if outline.shadowed:
        name = outline.shadowed[0]
        return f"It reads the notebook's own {name}, and not the argument that stands for it."
    if errors and all("truth value of an array" in each for each in errors):
        return "It puts a whole array into `if`, `and` or `max`. Try np.where or np.maximum."
    if errors and all(each.reply.lacks_observations for each in attempts if each.reply.error):
        return "The data never reach the model: give the likelihood observed=."
    for number in outline.numbers:
        in_a_shape = re.compile(rf"(\(|size |,|from ){number}\b")
        if number > 2 and len(errors) > 2 and all(map(in_a_shape.search, errors)):
            return f"The size {number} is written into it. Take sizes from the arguments."
    return None


def _by_shape(attempts: Sequence[Attempt]) -> str | None:
    """What the shapes of the failing problems show, whatever the formula."""
    if not attempts[0].paper.textbook:
        return None
    sizes = [sizes_of(each.case) for each in attempts]
    shapes = [np.sign(each.rows - each.size) for each in sizes]
    failing, passing = (
        {shape for shape, a in zip(shapes, attempts, strict=True) if bool(a.wrong) == side}
        for side in (True, False)
    )
    running = {shape for shape, each in zip(shapes, attempts, strict=True) if each.outputs}
    if (passing == {0} and 0 not in failing) or running == {0}:
        return (
            "It fails unless Φ is square. Look for a missing transpose, N and D mixed up, or a "
            "function that needs a square matrix."
        )
    if failing == {-1}:
        return "It fails only with more weights than rows, where some directions have no data."
    return None


def _by_size(attempt: Attempt) -> Diagnosis | None:
    """An output of the wrong shape, in letters if there is a Φ. Its N, D and N_new all differ."""
    inputs = attempt.inputs
    letters = dict(zip(np.shape(inputs.get("Phi", 0)), "ND", strict=False))
    letters |= dict(zip(np.shape(inputs.get("Phi_new", 0)), ["N_new"], strict=False))

    def spelt(value: Array) -> str:
        sizes = " × ".join(letters.get(size, str(size)) for size in value.shape)
        return f"{sizes} numbers" if sizes else "one number"

    for name, found, right in zip(
        attempt.paper.outputs, attempt.outputs, attempt.right, strict=False
    ):
        if found.shape != right.shape:
            sentence = f"Your {name} holds {spelt(found)}, but should hold {spelt(right)}."
            return Diagnosis(sentence, names_output=True)
    return None
