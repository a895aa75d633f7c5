"""A claim about one variable, with the others integrated out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar

import numpy as np
from numpy.polynomial.legendre import legvander
from scipy import special

from bayescheck.claims.parts import Elementwise, Multivariate, Part
from bayescheck.claims.stated import ByName, adapt_claim
from bayescheck.claims.variables import flattened, healthy_run, look_up, sampled
from bayescheck.diagnosis.cases import Fitted
from bayescheck.diagnosis.explanation import Clues
from bayescheck.diagnosis.families import family_of
from bayescheck.engine import sample_test
from bayescheck.engine.claim import Claim
from bayescheck.engine.findings import Finding, without_draws
from bayescheck.engine.sample_test import SampleTest
from bayescheck.engine.two_samples import two_samples
from bayescheck.inputs import Array
from bayescheck.sampling.density import Density
from bayescheck.sampling.graphs import Layout
from bayescheck.sampling.health import diagnose_any_shape
from bayescheck.sampling.target import Target

_SHARES = np.array([0.01, 0.05, 0.2, 0.5, 0.8, 0.95, 0.99])
FIT_WITHIN = 4.0  # Monte Carlo errors, for a diagnosis.


@dataclass(frozen=True, eq=False)
class Marginal(Claim):
    """The posterior of one unknown or Deterministic. Array parameters claim each element.

    Its test: the claimed CDF of the draws is uniform.

    Examples
    --------
    >>> from scipy import stats
    >>> claim = Marginal("mu", stats.t(9, loc=1.5, scale=0.4))
    """

    name: str
    distribution: Any
    needs_draws: ClassVar[bool] = True

    @property
    def names(self) -> list[str]:
        return [self.name]

    def tests(self, target: Target, level: float, earlier: Sequence[Finding]) -> list[Finding]:
        subject = f"the marginal of {self.name}"
        return [run_marginal_test(subject, self.name, self.distribution, target, level, earlier)]


def run_marginal_test(
    subject: str,
    name: str,
    distribution: Any,
    target: Target,
    level: float,
    earlier: Sequence[Finding],
) -> Finding:
    """Test that the draws of the variable `name` have the claimed `distribution`."""
    shape, discrete = look_up(target, name)
    stated = ByName({name: distribution}, Layout({name: shape}), target.density.model)
    claimed = adapt_claim(stated.model, name, distribution, shape)
    rng = target.rng(f"marginal {name}")
    claimed.sample(2, rng)  # A wrong shape is reported before the wait for draws.
    if isinstance(found := healthy_run(target, earlier), str):
        return without_draws(subject, found)
    (run, ess), values = found, sampled(target, found[0], name)
    view = replace(stated.view(flattened(values)), joint=isinstance(claimed, Multivariate))
    if name not in target.density.unknowns:
        health = diagnose_any_shape(target.smoothed(flattened(values), discrete))
        if not health.healthy:
            return without_draws(subject, " and ".join(health.problems), view)
        ess = min(ess, health.ess)

    clues = partial(_clues, subject, claimed, values, ess)
    if isinstance(claimed, Elementwise):
        if reason := _wrong_support(claimed, values, target.density, run.flat[0]):
            return Finding(subject, "sample test", "failed", reason, view=view, diagnose=clues)
        test = _uniform(claimed, values, ess, level, rng)
    else:
        own = flattened(claimed.sample(4 * len(run.flat), rng)[None])
        draws, own = (target.smoothed(each, discrete) for each in (flattened(values), own))
        test = two_samples(draws, own, ess, level)
    return replace(test.finding(subject, view), diagnose=clues)


def _wrong_support(claimed: Elementwise, values: Array, density: Density, point: Array) -> str:
    """Says so if the claim gives a draw no chance, or reaches past one of the model's bounds."""
    name, impossible = claimed.name, claimed.each_logpdf(values) == -np.inf
    if not claimed.discrete:
        low, lowest, highest, high = claimed.quantiles([0, 1e-6, 1 - 1e-6, 1])
        impossible &= (values != low) & (values != high)  # A draw may round onto a bound.
        ends = np.array([lowest, highest])
        if (beyond := ends[density.out_of_bounds(name, ends, point)]).size:
            return f"The marginal of {name} allows {beyond[0]:.4g}, which the model rules out."
    if impossible.any():
        return (
            f"The model allows {name} = {values[impossible][0]:.4g}, which its marginal rules out."
        )
    return ""


def _uniform(
    claimed: Elementwise, values: Array, ess: float, level: float, rng: np.random.Generator
) -> SampleTest:
    shares = claimed.cdf(values)
    if claimed.discrete:  # Anywhere within the value's own step of the CDF.
        shares = shares - rng.random(values.shape) * np.exp(claimed.each_logpdf(values))
    shares = flattened(shares).clip(1e-7, 1 - 1e-7)
    z, tail = special.ndtri(shares), max(0.002, 60 / ess)
    higher: Any = legvander(2 * shares - 1, 4)[..., 3:]
    statistics = {
        "means": z,
        "variances": z**2 - 1,
        "shape": flattened(higher),
        "tails": np.concatenate([shares < tail, shares > 1 - tail], axis=-1) - tail,
    }
    scores = {name: sample_test.average_scores(each, ess) for name, each in statistics.items()}
    # Draws that never reach the claim's outermost mass, where that is too much to miss.
    unreached = np.r_[shares.min(axis=(0, 1)), 1 - shares.max(axis=(0, 1))]
    scores["range"] = -special.ndtri(np.exp(-np.minimum(unreached * ess / 2, 600)) / 2)
    found = sample_test.families(scores, level)
    reach = found[0].limit + 1.645
    errors = [sample_test.standard_errors(statistics[n], ess).max() for n in ("means", "variances")]
    return SampleTest(found, reach * errors[0], reach * errors[1])


def _clues(subject: str, claimed: Part, values: Array, ess: float) -> Clues:
    """Fit the family to the draws' quantiles or, for several elements at once, their moments."""
    family, draws = family_of(claimed.given, claimed.shape), values.reshape(-1, *claimed.shape)
    if not family:
        return []
    if isinstance(claimed, Elementwise):
        residuals = _by_quantiles(claimed, draws, ess)
    elif isinstance(claimed, Multivariate) and family.name in (
        "multivariate_normal",
        "multivariate_t",
        "dirichlet",
        "wishart",
        "invwishart",
    ):
        draws = draws.reshape(-1, *claimed.event_shape)
        residuals = _by_moments(draws, ess, family.name.startswith("multivariate"))
    else:
        return []
    return [Fitted(subject=subject, family=family, residuals=residuals, exact=False)]


def _by_quantiles(claimed: Elementwise, draws: Array, ess: float) -> Any:
    places = np.quantile(draws, _SHARES, axis=0, method="nearest")
    shares = np.array([(draws <= place).mean(axis=0) for place in places])
    errors = FIT_WITHIN * np.sqrt((shares * (1 - shares) + 1 / ess) / ess)
    if claimed.discrete:
        return lambda given: ((claimed.like(given).cdf(places) - shares) / errors).ravel()
    # Quantiles, unlike shares, still point the way when the claim is far off.
    low, high = (
        np.quantile(draws, _SHARES + k * np.minimum(_SHARES, 1 - _SHARES) / 4, axis=0)
        for k in (-1, 1)
    )
    widths = np.minimum(_SHARES, 1 - _SHARES).reshape(-1, *[1] * len(claimed.shape)) / 2
    errors = errors * (high - low) / widths
    return lambda given: ((claimed.like(given).quantiles(_SHARES) - places) / errors).ravel()


def _by_moments(draws: Array, ess: float, whole_covariance: bool) -> Any:
    flat = draws.reshape(len(draws), -1)
    offsets = flat - flat.mean(axis=0)
    rows, columns = (
        np.triu_indices(flat.shape[1]) if whole_covariance else np.diag_indices(flat.shape[1])
    )
    statistics = np.hstack([flat, offsets[:, rows] * offsets[:, columns]])
    found, errors = statistics.mean(axis=0), FIT_WITHIN * statistics.std(axis=0) / np.sqrt(ess)

    def residuals(given: Any) -> Array:
        if not whole_covariance:
            moments = np.r_[np.ravel(given.mean()), np.ravel(given.var())]
        elif hasattr(given, "cov"):
            moments = np.r_[given.mean, given.cov[rows, columns]]
        else:
            moments = np.r_[given.loc, given.shape[rows, columns] * given.df / (given.df - 2)]
        return (moments - found) / errors

    return residuals
