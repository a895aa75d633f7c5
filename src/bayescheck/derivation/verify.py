"""Check a derivation on many problems, since slips hide at α = 1 or under a symmetric prior."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pymc as pm

from bayescheck import progress, summary
from bayescheck.derivation.misused_inputs import misused_input
from bayescheck.derivation.problems import Inputs, blind_spots, call, in_words, listed_from, size
from bayescheck.derivation.trials import Trial, same_test, together
from bayescheck.diagnosis.explanation import explain_problems
from bayescheck.diagnosis.isolation import run_isolated
from bayescheck.engine.result import Result
from bayescheck.errors import InputError
from bayescheck.sampling.graphs import in_float64
from bayescheck.sampling.options import Options
from bayescheck.sampling.target import QUICK, THOROUGH
from bayescheck.verification import as_claims, judge

_SAMPLED = 3


@in_float64()
def verify_derivation(
    model: Callable[..., pm.Model],
    derive: Callable[..., Any],
    problems: Callable[[np.random.Generator], Inputs] | Sequence[Inputs],
    *,
    count: int = 30,
    **options: Any,
) -> DerivationResult:
    """Is what `derive` claims true of `model`, on every problem?

    The tests that need no sampler run on all the problems, and the others on three. Together they
    keep to one false-alarm rate.

    Parameters
    ----------
    model
        Takes a problem's inputs by name, and gives a `pm.Model`.
    derive
        Takes the same, and gives a claim or a list of them, as for `verify_claim`.
    problems
        A function from a NumPy generator to a dict of inputs, which is called `count` times. Or a
        list of such dicts.
    **options
        `seed`, `draws`, `chains`, `level` and `progress`: see `Options`.

    Examples
    --------
    >>> from scipy import stats
    >>> def model(a, b, heads):
    ...     with pm.Model() as coin:
    ...         pm.Binomial("heads", n=10, p=pm.Beta("theta", a, b), observed=heads)
    ...     return coin
    >>> def derive(a, b, heads):
    ...     return {"theta": stats.beta(a + heads, b + 10 - heads)}
    >>> def problems(rng):
    ...     return {"a": rng.uniform(1, 5), "b": rng.uniform(1, 5), "heads": rng.integers(11)}
    >>> verify_derivation(model, derive, problems, count=5, draws=0).verdict
    'agree'
    """
    chosen = Options(**options)
    rng = np.random.default_rng(chosen.seed)
    listed = sorted(listed_from(problems, count, rng), key=size)
    notes = list(blind_spots(listed))
    for note in notes:
        warnings.warn(note, stacklevel=3)

    def trial(inputs: Inputs, report: progress.Progress, share: float, draws: int) -> Trial:
        seed, effort = int(rng.integers(2**32)), THOROUGH if draws else QUICK
        own = replace(chosen, seed=seed, draws=draws, level=chosen.level * share)
        built, claims = call(model, "model", inputs), call(derive, "derive", inputs)
        try:
            return Trial(inputs, judge(built, as_claims(claims), own, report, effort))
        except ValueError as error:
            raise InputError(f"{error} The problem was: {in_words(inputs)}.") from error

    with progress.shown(chosen.progress) as report:
        trials = []
        for number, inputs in enumerate(listed, 1):
            report(f"Testing without a sampler: problem {number} of {len(listed)}")
            trials.append(trial(inputs, progress.silent, 0.5 / len(listed), 0))
        if chosen.draws and all(each.result.verdict != "disagree" for each in trials):
            # The smallest, where the prior matters most, then a middling one and the largest.
            for index in np.unique(np.linspace(0, len(listed) - 1, _SAMPLED).astype(int)):
                trials[index] = trial(listed[index], report, 0.5 / _SAMPLED, chosen.draws)

    failing = [each for each in trials if each.result.verdict == "disagree"]
    shown = (failing or trials)[0]
    trials.sort(key=lambda each: each is not shown)
    return DerivationResult(
        findings=together(trials),
        seed=chosen.seed,
        target=shown.result.target,
        health=shown.result.health,
        run=shown.result.run,
        problem=shown.inputs if failing else None,
        notes=notes,
        trials=trials,
        derive=derive,
    )


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class DerivationResult(Result):
    """The tables and figures are those of `problem`, or of the smallest problem if none fails.

    `notes` holds a warning for each way in which the problems could hide a slip.
    """

    notes: list[str]
    trials: list[Trial]
    derive: Callable[..., Any]

    @cached_property
    @in_float64()
    def mistake(self) -> str | None:
        """What is wrong, in a sentence that holds on every problem that was tried."""
        if self.verdict != "disagree":
            return None
        sentences = [run_isolated(partial(misused_input, self.trials, self.derive))]
        for each in self.findings:
            if each.outcome == "failed" and each.diagnose:
                same = same_test(self.trials, each)
                same.sort(key=lambda found: found.outcome != "failed")
                sources = [finding.diagnose for finding in same]
                sentences.append(run_isolated(partial(explain_problems, sources)))
        return " ".join(filter(None, sentences)) or None

    def sections(self) -> list[summary.Section]:
        verdict, *others = super().sections()
        smallest = (
            [f"The smallest problem that fails: {in_words(self.problem)}."] if self.problem else []
        )
        return [replace(verdict, lines=[*verdict.lines, *smallest, *self.notes]), *others]
