"""Claims about the numbers that a closed form reports: its summaries and its predictions."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy import special

from bayescheck.analytic.gaussian import Gaussian
from bayescheck.analytic.prediction import Prediction
from bayescheck.claims.joint import joint_density
from bayescheck.claims.variables import healthy_run
from bayescheck.engine import sample_test
from bayescheck.engine.claim import Claim
from bayescheck.engine.density_test import MAX_TOLERANCE
from bayescheck.engine.findings import Finding, without_draws
from bayescheck.inputs import Array
from bayescheck.regression.closed_form import Distribution
from bayescheck.regression.implied import Implied, Readout, noise_sd
from bayescheck.sampling.target import Target

# A name, its errors (in sds, or relative), and what may be allowed on top of the usual tolerance.
type Comparison = tuple[str, Any, Any]

_TOLERANCE = 1e-5
# Where the curve is certain, the draws vary by rounding alone. No standard error counts as less.
_FLOOR = 1e-7
_PREDICTIVE = "the predictive"


@dataclass(frozen=True, eq=False)
class Summaries(Claim):
    """The mean, sds, covariance, intervals and draws that `reported` gives for the weights.

    `weights` reads them from the unknowns of `distribution`. `stderr` is least squares' own.
    """

    distribution: Distribution
    reported: Any
    weights: Readout
    stderr: Array | None = None
    share: ClassVar[float] = 0

    def tests(self, target: Target, level: float, earlier: Sequence[Finding]) -> list[Finding]:
        implied = Implied(self.distribution, target.density)
        return exact_finding("the summaries", self._compare(implied, target), earlier)

    def _compare(self, implied: Implied, target: Target) -> Iterator[Comparison]:
        size, rng, reported = len(implied.unit.mean), target.rng("summaries"), self.reported
        steps = rng.normal(size=(8, size))
        yield "covariance", implied.bends(steps) / (steps**2).sum(axis=1) * 2 - 1, 0
        yield "total probability", implied.masses.sum() - 1, 0
        # Independent draws, so each of these has the sd 1/√n, or √2 times that.
        count = int(np.clip(200_000 // size, 2000, 20_000))
        z = self.distribution.whiten(self.distribution.sample(count, rng))
        errors = np.abs(np.c_[z.mean(axis=0), z.T @ z / count - np.eye(len(z.T))])
        # Their Monte Carlo error is taken off here, as it says nothing of the exact resolution.
        yield "draws", np.maximum(errors - 10 / count**0.5, 0), 0

        mean, root, rounding = implied.read(self.weights)
        unit_sd, levels = np.linalg.norm(root, axis=1), np.sqrt(implied.variances)[:, None]
        scale = implied.expected(1 / implied.variances) ** -0.5
        yield "mean", (reported.mean - mean) / (scale * unit_sd), rounding
        for end, share in zip(reported.interval(0.9), (0.05, 0.95), strict=True):
            below = implied.expected(special.ndtr((end - mean) / (levels * unit_sd)))
            yield "intervals", below - share, rounding
        if self.stderr is not None:
            yield "standard errors", self.stderr / (scale * unit_sd) - 1, rounding
        if _has_variance(self.distribution):
            variance = implied.expected(implied.variances)
            sd = math.sqrt(variance) * unit_sd
            yield "sds", reported.sd / sd - 1, rounding
            cov = variance * root @ root.T
            yield "covariance", (reported.cov - cov) / np.outer(sd, sd), rounding.max()
            if len(implied.variances) > 1:
                yield "noise", reported.noise_variance / implied.expected(implied.noise**2) - 1, 0


@dataclass(frozen=True, eq=False)
class Predictions(Claim):
    """A predictive distribution, tested at the inputs `x`, where `curve` reads off the curve.

    `whole` is False for a user's, which is only a mean and a variance. Rounding may have cost it
    a further `slack`, in sds of the curve.
    `noise` is the sd of a new observation, where that is not the sd of each row in the PyMC model.
    """

    distribution: Any
    x: Array
    curve: Readout
    predict: Callable[[Array], Prediction]
    whole: bool = True
    slack: float = 0.0
    noise: float | None = None
    needs_draws: ClassVar[bool] = True
    share: ClassVar[float] = 0.25  # The exact test sees far more than the draws can.

    def tests(self, target: Target, level: float, earlier: Sequence[Finding]) -> list[Finding]:
        claimed = self.predict(self.x)
        findings = exact_finding(_PREDICTIVE, self.compare_exactly(claimed, target), earlier)
        joint = joint_density(earlier)
        if not target.options.draws or (joint and joint.outcome == "undecided"):
            return findings
        if isinstance(found := healthy_run(target, earlier), str):
            return [*findings, without_draws(_PREDICTIVE, found)]
        run, ess = found
        # The likelihood averaged over the draws: simulated observations would add their noise.
        noise = self._noise(target, run.flat if self.has_unknown_noise else run.flat[:1])
        noise, curve = np.resize(noise, (*run.points.shape[:2], 1)), self.curve(run.points)
        low, high = (special.ndtr((end - curve) / noise) for end in claimed.interval(0.7))
        errors = {"predictive means": high + low - 1, "predictive variances": high - low - 0.7}
        scores = {n: sample_test.average_scores(each, ess, _FLOOR) for n, each in errors.items()}
        test = sample_test.SampleTest(sample_test.families(scores, level))
        resolution = test.compute_resolution(
            sample_test.standard_errors(each, ess, _FLOOR) for each in errors.values()
        )
        return [*findings, test.finding(_PREDICTIVE, resolution=(resolution, "in the CDF"))]

    @property
    def has_unknown_noise(self) -> bool:
        return not isinstance(self.distribution, Gaussian)

    def simulate(self, target: Target, points: Array) -> Array:
        """One new observation at each input for each of the points."""
        noise = self._noise(target, points)[:, None]
        return target.rng("simulate").normal(self.curve(points), noise)

    def _noise(self, target: Target, points: Array) -> Array:
        return np.full(len(points), self.noise) if self.noise else noise_sd(target.density, points)

    def compare_exactly(self, claimed: Prediction, target: Target) -> Iterator[Comparison]:
        implied = Implied(self.distribution, target.density)
        mean, root, rounding = implied.read(self.curve)
        rounding, unit_variance = rounding + self.slack, (root**2).sum(axis=1)
        curve_sd = np.sqrt(np.outer(implied.variances, unit_variance))
        sd = np.hypot(curve_sd, self.noise or implied.noise[:, None])
        likeliest = implied.masses.argmax()
        # Errors are measured against the curve's own doubt, which with many rows the noise hides.
        yardstick = np.maximum(curve_sd[likeliest], 1e-4 * sd[likeliest])
        yield "means", (claimed.mean - mean) / yardstick, rounding
        if _has_variance(self.distribution):
            yield "variances", (claimed.var - implied.expected(sd**2)) / yardstick**2, rounding
            if self.whole:
                error = claimed.curve_var - implied.expected(curve_sd**2)
                yield "variances of the curve", error / yardstick**2, rounding
        if not self.whole:
            return
        for end, share in zip(claimed.interval(0.9), (0.05, 0.95), strict=True):
            z = (end - mean) / sd
            yield "intervals", implied.expected(special.ndtr(z)) - share, rounding
            height = implied.expected(np.exp(-(z**2) / 2) / sd) / math.sqrt(2 * math.pi)
            yield "density", claimed.logpdf(end) - np.log(height), rounding
            yield "scores", special.ndtr(claimed.whiten(end)) - share, rounding
        for end, share in zip(claimed.interval(0.9, curve=True), (0.05, 0.95), strict=True):
            below = implied.expected(special.ndtr((end - mean) / curve_sd))
            doubt = curve_sd[likeliest] >= yardstick
            yield "intervals of the curve", np.where(doubt, below - share, 0), rounding


def exact_finding(
    claim: str, comparisons: Iterator[Comparison], earlier: Sequence[Finding], passed: str = ""
) -> list[Finding]:
    """The comparisons rest on the posterior, so they are made only if its density has passed.

    `passed` says what it means if they hold.
    """
    joint = joint_density(earlier)
    if joint is None:
        raise LookupError(f"The posterior's density must be tested before {claim}.")
    if joint.outcome != "passed":
        return []
    tolerance, count = _TOLERANCE + 10 * min(joint.detail.tolerance, MAX_TOLERANCE), 0
    wrong: list[str] = []
    largest_allowance = 0.0
    with np.errstate(all="ignore"):
        for name, errors, further in comparisons:
            count += np.size(errors)
            largest_allowance = max(largest_allowance, float(np.max(further, initial=0)))
            if not np.all(np.abs(errors) <= tolerance + further) and name not in wrong:
                wrong.append(name)
    if wrong:
        reason = (
            f"The posterior is right, but {claim} cannot follow from it. Wrong: {', '.join(wrong)}."
        )
        return [Finding(claim, "exact test", "failed", reason, f"Wrong: {', '.join(wrong)}.")]
    finding = Finding(
        claim,
        "exact test",
        "passed",
        measured=passed or f"{count:,} numbers follow from the posterior.",
        resolution=tolerance + largest_allowance if count else math.inf,
        resolution_unit="of their scale",
    )
    return [finding]


def _has_variance(distribution: Distribution) -> bool:
    return isinstance(distribution, Gaussian) or distribution.a > 1.1
