"""The claim that α and β lie at a peak of the evidence."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from bayescheck.analytic.evidence import TunedPosterior
from bayescheck.analytic.known_noise import posterior
from bayescheck.analytic.relevance import SparsePosterior
from bayescheck.engine.claim import Claim
from bayescheck.engine.density_test import DensityTest
from bayescheck.engine.findings import Finding
from bayescheck.inputs import Array, PrecisionError
from bayescheck.models import known_noise
from bayescheck.regression.reported import Comparison, exact_finding
from bayescheck.sampling.density import Density
from bayescheck.sampling.rotations import reduce_rows
from bayescheck.sampling.target import Target

_STEP = 1e-3  # In ln α or ln β.
_GRID = np.arange(-60, 60, 0.5)  # Likewise.
_NOISELESS = 1e6  # From this β‖y‖² up, β may stand for infinity.


@dataclass(frozen=True, eq=False)
class EvidencePeak(Claim):
    """The slope of the log evidence is the posterior mean of the slope of the log joint.

    It must be zero, and a search of the check's own must find no higher peak. The noise of these
    rows has been made even, which added `log_scale` to their log evidence.
    """

    tuned: TunedPosterior
    alpha: float
    phi: Array
    y: Array
    beta: float
    log_scale: float
    share: ClassVar[float] = 0

    @property
    def precisions(self) -> dict[str, float]:
        return {"alpha": self.alpha, "beta": self.beta}

    def tests(self, target: Target, level: float, earlier: Sequence[Finding]) -> list[Finding]:
        return exact_finding("the peak of the evidence", self._compare(earlier), earlier)

    def _compare(self, earlier: Sequence[Finding]) -> Iterator[Comparison]:
        tuned, size = self.tuned, len(self.tuned.mean)
        heights = np.array([peak.log_evidence for peak in tuned.peaks]) - tuned.log_evidence
        yield "height", np.r_[heights[0], np.maximum(heights, 0)] / (tuned.rows + size), 0
        # If the evidence rises with β for ever, there is no peak, and only a lower β is a rival.
        endless = tuned.boundary == "beta" and "beta" in tuned.chosen
        with suppress(PrecisionError):
            rival = posterior(self.phi, self.y, **self._best_on_a_grid(endless)).log_evidence
            yield "height", max(rival - self.log_scale - tuned.log_evidence, 0), 0
        if endless and self.beta * (self.y @ self.y) < _NOISELESS:
            # A lower β may do so only if the evidence has levelled off.
            with suppress(PrecisionError):
                higher = posterior(self.phi, self.y, alpha=self.alpha, beta=1e4 * self.beta)
                yield "β", max(higher.log_evidence - self.log_scale - tuned.log_evidence, 0), 0.01
        rounding = max(f.detail.spread for f in earlier if isinstance(f.detail, DensityTest))
        # These 2D points give the mean of any quadratic exactly.
        points = tuned.mean + math.sqrt(size) * np.vstack([tuned.root.T, -tuned.root.T])
        for name in (each for each in tuned.chosen if not (endless and each == "beta")):
            moved = [{name: self.precisions[name] * math.exp(step)} for step in (_STEP, -_STEP)]
            up, down = (
                Density(known_noise.model(self.phi, self.y, **self.precisions | m)) for m in moved
            )
            slope = (up(points) - down(points)).mean() / (2 * _STEP)
            unit = 0.1 * (size if name == "alpha" else tuned.rows)
            yield f"slope in {name}", slope / unit, 10 * rounding / _STEP / unit

    def _best_on_a_grid(self, lower_beta: bool) -> dict[str, Any]:
        """A rough rival, from y ~ N(0, ΦΦᵀ/α + I/β) along the principal axes of Φ."""
        few_phi, few_y = reduce_rows(self.phi, self.y)
        axes, lengths, _ = np.linalg.svd(few_phi)
        steps = {n: _GRID if n in self.tuned.chosen else np.zeros(1) for n in ("alpha", "beta")}
        if lower_beta:
            steps["beta"] = _GRID[_GRID < -1]
        alpha, beta = np.meshgrid(
            *(self.precisions[name] * np.exp(each) for name, each in steps.items())
        )
        cost = (len(few_y) - len(self.y)) * np.log(beta)
        for length, along in zip(np.append(lengths, 0), few_y @ axes, strict=True):
            variance = length**2 / alpha + 1 / beta
            cost += np.log(variance) + along**2 / variance
        return {"alpha": alpha.flat[cost.argmin()], "beta": beta.flat[cost.argmin()]}


@dataclass(frozen=True, eq=False)
class RelevancePeak(Claim):
    """No single α, nor β, can be changed for a higher evidence, as the tested posterior shows.

    Divide weight j's prior out of its posterior N(m, S): what is left is its likelihood, a
    Gaussian in the weight, whose integral under any other prior is known.
    """

    tuned: SparsePosterior
    alpha: Array
    phi: Array
    y: Array
    beta: float
    share: ClassVar[float] = 0

    def tests(self, target: Target, level: float, earlier: Sequence[Finding]) -> list[Finding]:
        passed = "No single α, nor β, can be changed for a higher evidence."
        return exact_finding("the peak of the evidence", self._compare(), earlier, passed)

    def _compare(self) -> Iterator[Comparison]:
        m, variance, alpha = self.tuned.mean, self.tuned.sd**2, self.alpha
        told, pull = np.maximum(1 / variance - alpha, 1e-12 * alpha), m / variance
        now = np.log(alpha * variance) + m * pull
        score = np.maximum(pull**2 / told, 1)
        yield "α", (score - 1 - np.log(score) - now) / 2, 1e-4
        dropped = alpha * variance > 1 - 1e-8
        yield "which weights are dropped", 1.0 * (dropped == self.tuned.relevant), 0
        residual = self.y - self.phi @ m
        if "beta" in self.tuned.chosen and self.beta * (self.y @ self.y) < 1e14:
            learnt = len(m) - alpha @ variance
            slope = len(self.y) - learnt - self.beta * residual @ residual
            yield "β", slope**2 / len(self.y), 1e-4
