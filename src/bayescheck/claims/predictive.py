"""A claim about a future observation."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar

import numpy as np
from scipy import special

from bayescheck.claims.likelihood import Likelihood
from bayescheck.claims.marginal import FIT_WITHIN, run_marginal_test
from bayescheck.claims.parts import Elementwise, Part
from bayescheck.claims.stated import adapt_claim
from bayescheck.claims.variables import flattened, healthy_run, look_up
from bayescheck.diagnosis.cases import Fitted
from bayescheck.diagnosis.explanation import Clues
from bayescheck.diagnosis.families import family_of
from bayescheck.engine import sample_test
from bayescheck.engine.claim import Claim
from bayescheck.engine.findings import Finding, without_draws
from bayescheck.engine.search import some
from bayescheck.engine.views import Slice, View, slices
from bayescheck.errors import InputError
from bayescheck.inputs import Array
from bayescheck.sampling.graphs import Layout
from bayescheck.sampling.leaves import is_normalized_by_construction
from bayescheck.sampling.target import Target

_CENTRE, _TAILS = [0.16, 0.5, 0.84], [0.02, 0.98]
_FLOOR = 1e-6  # A probability need not be right to more digits than this.
_FEW_DRAWS = 400
_DENSITY_POINTS, _MAX_INTEGERS = 8, 12
_MIN_EFFECTIVE_DRAWS = 200

# For each family of tests: errors shaped (chain, draw, M), and their least standard errors.
type Errors = dict[str, tuple[Array, Array | float]]


@dataclass(frozen=True, eq=False)
class Predictive(Claim):
    """The posterior predictive of an unobserved variable of the model, on which nothing depends.

    Its test averages the likelihood over the draws, which has far less noise than simulated
    observations have. Array parameters claim each element.

    Examples
    --------
    >>> from scipy import stats
    >>> claim = Predictive("y_new", stats.nbinom(27, 5.5 / 6.5))
    """

    name: str
    distribution: Any
    needs_draws: ClassVar[bool] = True

    def tests(self, target: Target, level: float, earlier: Sequence[Finding]) -> list[Finding]:
        subject, rng = f"the predictive of {self.name}", target.rng(f"predictive {self.name}")
        model, (shape, _) = target.density.model, look_up(target, self.name)
        claimed = adapt_claim(model, self.name, self.distribution, shape)
        likelihood, own = Likelihood(target.density, self.name), claimed.sample(2000, rng)
        is_sampled = self.name in target.density.unknowns
        if is_sampled and not is_normalized_by_construction(model, model[self.name]):
            # Its density given its parents may lack a factor, so it cannot be averaged.
            return [
                run_marginal_test(subject, self.name, self.distribution, target, level, earlier)
            ]
        if isinstance(found := healthy_run(target, earlier), str):
            return [without_draws(subject, found)]
        run, ess = found
        few = some(run.flat, _FEW_DRAWS)
        labels = Layout({self.name: shape}).labels
        view = View(labels=labels, slices=partial(_slices, labels, claimed, likelihood, own, few))

        # Half of the test points come from the model, as a wrong claim may avoid the true values.
        simulated = likelihood.simulate(few, rng)
        simulated = own[len(few) :] if simulated is None else simulated
        pooled = np.stack([own[: len(few)], simulated[: len(few)]], axis=1).reshape(-1, *shape)
        if isinstance(claimed, Elementwise) and likelihood.has_cdf:
            errors = _compute_cdf_errors(claimed, likelihood, pooled, run.points, ess)
            clues = partial(_clues, subject, claimed, simulated, likelihood, run.points, ess)
            unit = "in the CDF"
        else:
            errors = _compute_density_errors(claimed, likelihood, pooled, run.points, ess)
            clues, unit = None, "of the density"
        if not errors:
            reason = (
                f"The likelihood of {self.name} cannot be averaged over the draws: it is too "
                "narrow, or it is not a number at the test points."
            )
            return [Finding(subject, "sample test", "undecided", reason, view=view)]
        scores = {n: sample_test.average_scores(e, ess, floor) for n, (e, floor) in errors.items()}
        test = sample_test.SampleTest(sample_test.families(scores, level))
        resolution = test.compute_resolution(
            sample_test.standard_errors(each, ess, floor) for each, floor in errors.values()
        )
        return [replace(test.finding(subject, view, (resolution, unit)), diagnose=clues)]


def _quantiles(own: Array, shares: list[float]) -> Array:
    """From draws, as SciPy searches for ever if a claim's probabilities do not add up to one."""
    return np.quantile(own, shares, axis=0, method="nearest")


def _select_integers(draws: Array) -> Array:
    """Return integers that cover each element's range, and one more on either side."""
    low, high = _quantiles(draws, [0.002, 0.998])
    return np.linspace(low - 1, high + 1, int(min((high - low).max() + 3, _MAX_INTEGERS))).round()


def _compute_cdf_errors(
    claimed: Elementwise, likelihood: Likelihood, pooled: Array, points: Array, ess: float
) -> Errors:
    """The likelihood's CDF minus the claimed one, at quantiles of the `pooled` draws."""
    values = _quantiles(pooled, _CENTRE + _TAILS)
    if claimed.discrete:  # All the quantiles may be the largest value, where every CDF is 1.
        values = np.concatenate([values, _select_integers(pooled)])
    actual, expected = likelihood.cdf(values, points), np.moveaxis(claimed.cdf(values), 0, -1)
    if np.isnan(actual).any():
        return {}
    errors, center_count = actual - expected, len(_CENTRE)
    actual, expected = flattened(actual[..., center_count:]), expected[..., center_count:].ravel()
    is_upper = actual.mean(axis=(0, 1)) > 0.5
    tail, claimed_tail = (np.where(is_upper, 1 - each, each) for each in (actual, expected))
    # Where a few draws carry a tail, its standard error is bounded by that of a rare count.
    bound = np.sqrt(np.maximum(tail.mean(axis=(0, 1)), claimed_tail).clip(0) / ess) + 1 / ess
    floor = np.where(_count_effective_draws(tail, ess) < _MIN_EFFECTIVE_DRAWS / 2, bound, _FLOOR)
    return {
        "centre": (sample_test.uncorrelated(errors[..., :center_count]), _FLOOR),
        "tails": (flattened(errors[..., center_count:]), floor),
    }


@np.errstate(invalid="ignore")  # −∞ minus −∞, where neither side allows a value.
def _compute_density_errors(
    claimed: Part, likelihood: Likelihood, pooled: Array, points: Array, ess: float
) -> Errors:
    """Without a CDF: the likelihood minus the claimed density, relative to the larger one."""
    values = pooled[:_DENSITY_POINTS]
    if isinstance(claimed, Elementwise) and claimed.discrete:
        values = np.concatenate([values, _select_integers(pooled)])
    elif claimed.discrete:  # The first draws may all be the likeliest vector.
        values = np.concatenate([values, some(np.unique(pooled, axis=0), _MAX_INTEGERS)])
    actual = likelihood.log_density(values, points)
    if isinstance(claimed, Elementwise):
        if actual.shape[2:-1] != claimed.shape:
            raise InputError(
                f"The model draws {claimed.name} as a whole, so claim it with a multivariate "
                "distribution, or claim its elements with `Marginal`."
            )
        actual, expected = (
            flattened(actual),
            np.moveaxis(claimed.each_logpdf(values), 0, -1).ravel(),
        )
    else:
        actual = actual.reshape(*actual.shape[:2], -1, len(values)).sum(axis=2)
        expected = claimed.logpdf(values)
    average = special.logsumexp(actual, axis=(0, 1)) - math.log(actual[..., 0].size)
    scale = np.maximum(expected, average)
    # An average that a few draws carry has no honest standard error.
    is_reliable = _count_effective_draws(np.exp(actual - average), ess) >= _MIN_EFFECTIVE_DRAWS
    is_reliable &= np.isfinite(scale)
    if not is_reliable.reshape(-1, len(values)).any(axis=1).all():  # An element is left untested.
        return {}
    is_kept = is_reliable | ((average == -np.inf) & np.isfinite(expected))
    errors = np.exp(actual - scale) - np.exp(expected - scale)
    return {"density": (errors[..., is_kept], _FLOOR)}


def _count_effective_draws(weights: Array, ess: float) -> Array:
    """Kish's effective sample size of each mean of `weights`, shaped (chain, draw, M)."""
    return ess * weights.mean(axis=(0, 1)) ** 2 / np.maximum((weights**2).mean(axis=(0, 1)), 1e-300)


def _clues(
    subject: str,
    claimed: Elementwise,
    simulated: Array,
    likelihood: Likelihood,
    points: Array,
    ess: float,
) -> Clues:
    if not (family := family_of(claimed.given, claimed.shape)):
        return []
    places = _quantiles(simulated, _CENTRE + _TAILS)
    if claimed.discrete:
        places = np.concatenate([places, places[:1] - 1])
    below = likelihood.cdf(places, points).reshape(-1, math.prod(claimed.shape), len(places))
    turns = np.array(
        [sample_test.whitening(each, ess, 10 * _FLOOR) for each in below.swapaxes(0, 1)]
    )
    shares = below.mean(axis=0)

    def residuals(given: Any) -> Array:
        errors = claimed.like(given).cdf(places).reshape(len(places), -1).T - shares
        return np.einsum("em,emk->ek", errors, turns).ravel() / FIT_WITHIN

    return [Fitted(subject=subject, family=family, residuals=residuals, exact=False)]


def _slices(
    labels: list[str], claimed: Part, likelihood: Likelihood, own: Array, few: Array
) -> list[Slice]:
    def averaged(places: Array) -> Array:
        return special.logsumexp(likelihood.log_density(places, few), axis=0) - math.log(len(few))

    discrete = np.full(len(labels), claimed.discrete)
    if not isinstance(claimed, Elementwise):
        return slices(
            labels,
            own.reshape(len(own), -1),
            discrete,
            lambda places: averaged(places).reshape(-1, len(places)).sum(axis=0),
            lambda places: claimed.logpdf(places.reshape(-1, *claimed.shape)),
        )
    low, high = _quantiles(own, [0.002, 0.998])
    grid = np.linspace(low - (high - low) / 4, high + (high - low) / 4, 121)
    grid = grid.round() if claimed.discrete else grid
    places, model = grid.reshape(121, -1).T, np.exp(averaged(grid)).reshape(-1, 121)
    heights = np.exp(claimed.each_logpdf(grid)).reshape(121, -1).T
    lines = []
    for j, label in enumerate(labels[:10]):
        place, first = np.unique(places[j], return_index=True)
        lines.append(
            Slice(label, place, heights[j, first], np.nan_to_num(model[j, first]), claimed.discrete)
        )
    return lines
