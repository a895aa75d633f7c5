"""From cases to sentences: which parameter is wrong, and what it should be."""

import math
from collections.abc import Callable, Sequence
from itertools import combinations

import numpy as np

from bayescheck.diagnosis.cases import Case, Fit
from bayescheck.diagnosis.relations import Values, digits_in_common, relation, rounding
from bayescheck.inputs import Array

type Clues = Sequence[Case | str]  # A sentence is a diagnosis already.


def explain_problems(sources: Sequence[Callable[[], Clues] | None]) -> str | None:
    """Say what is wrong with one claim. Each source gives one problem's clues; quote the first."""
    problems = [source() if source else [] for source in sources]
    if said := next((clue for clue in problems[0] if isinstance(clue, str)), None):
        return said
    sentences = []
    for subject in dict.fromkeys(clue.subject for clue in problems[0] if isinstance(clue, Case)):
        each = [
            [c for c in clues if isinstance(c, Case) and c.subject == subject] for clues in problems
        ]
        cases = [case for found in each for case in found]
        # A case in which the claim is wrong comes first, as it is the one that is quoted.
        right = [case.fit(()) is not None for case in cases]
        if all(right):
            continue
        cases = [cases[i] for i in np.argsort(right, kind="stable")]
        if len({case.family.name for case in cases}) > 1 or not all(each):
            cases, each = cases[:1], each[:1]
        sentences.append(_about(cases, len(each)))
        if cases[0].blocks:
            break
    return " ".join(filter(None, sentences)) or None


def _about(cases: list[Case], problems: int) -> str | None:
    first, everywhere = cases[0], f" in all {problems} problems" if problems > 1 else ""
    family, opening = first.family, f"In {first.subject}, "
    found = _fewest_changes(cases)
    if not found:
        if len(cases) > 1 and _fewest_changes(
            cases[:1]
        ):  # What holds of one problem is still true.
            return _about(cases[:1], 1)
        if all(case.rules_out_the_family() for case in cases[:3]):
            return f"{opening}the family is wrong: no {family.name} distribution fits the model."
        return None
    if len(found) > 1:
        either = " or ".join(" with ".join(map(family.word, names)) for names in found)
        return f"{opening}the draws cannot tell whether {either} is wrong. More draws may."

    ((names, fits),) = found.items()
    values = {
        name: Values(
            [case.family.parameters[name] for case in cases],
            [fit.values[name] for fit in fits],
            [fit.errors[name] for fit in fits],
            family.is_matrix(name),
        )
        for name in names
    }
    if first.exact and (digits := rounding(list(values.values()))):
        return f"{opening}the gap is the size of rounding to {digits}. Give every digit of float64."
    if len(names) == 2:
        a, b = values.values()
        if a.match(b.claimed) and b.match(a.claimed):
            return f"{opening}{' and '.join(map(family.word, names))} are swapped{everywhere}."
    clauses: list[str] = []
    for name, each in values.items():
        related, word = relation(each, first.exact), family.word(name)
        should = _should_be(each.claimed[0], each.right[0], each.errors[0], first.exact)
        place = ["in the smallest problem" if everywhere else "", first.where]
        quoted = ", ".join(filter(None, [should] if clauses else [*place, should]))
        clauses.append(
            f"{word} {related}{everywhere} ({quoted})" if related else f"{word} is wrong: {quoted}"
        )
    common = digits_in_common(list(values.values())) if first.exact else 0
    small = f" That is the size of rounding to {common} digits." if common > 4 else ""
    return f"{opening}{'; and '.join(clauses)}.{small}"


def _fewest_changes(cases: list[Case]) -> dict[tuple[str, ...], list[Fit]]:
    """Each smallest set of parameters that, set anew, makes every case right."""
    names = list(cases[0].family.parameters)
    for count in range(1, len(names) + 1):
        found = {}
        for chosen in combinations(names, count):
            fits = []
            for case in cases:
                if not (set(chosen) <= set(case.family.parameters) and (fit := case.fit(chosen))):
                    break
                fits.append(fit)
            else:
                found[chosen] = fits
                if cases[0].exact:  # An exact fit is no coincidence.
                    return found
        if found:
            return found
    return {}


def _should_be(claimed: Array, right: Array, errors: Array, exact: bool) -> str:
    """The entry that is furthest off, with as many digits as are known and needed."""
    worst = np.unravel_index(
        np.argmax(np.abs(claimed - right) / (errors + 1e-300)), np.shape(right)
    )
    was, now, error = float(claimed[worst]), float(right[worst]), float(errors[worst])
    size = max(abs(was), abs(now))
    needed = 2 + math.ceil(math.log10(size / (abs(was - now) or size))) if size else 1
    known = 1 + math.ceil(math.log10(abs(now) / error)) if now and error > 0 else 6
    digits = max(min(known, 6), needed, 2)
    entry = f"entry {list(map(int, worst))}" if worst else "it"
    about = "" if exact else "about "
    shown = 0.0 if abs(now) <= error and exact else now
    return f"{entry} is {was:.{digits}g} and should be {about}{shown:.{digits}g}"
