"""A closed form's posterior, as a joint claim."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import stats

from bayescheck.analytic.gaussian import Gaussian, GaussianLike
from bayescheck.analytic.known_noise import Posterior
from bayescheck.analytic.unknown_noise import NormalInverseGamma
from bayescheck.claims.evidence import beside_a_joint
from bayescheck.claims.joint import joint_tests
from bayescheck.claims.stated import Stated
from bayescheck.diagnosis.cases import gaussian_case
from bayescheck.diagnosis.explanation import Clues
from bayescheck.engine.claim import Claim
from bayescheck.engine.findings import Finding
from bayescheck.engine.views import View
from bayescheck.inputs import Array
from bayescheck.sampling.target import Target

type Distribution = Gaussian | NormalInverseGamma


@dataclass(eq=False)
class ClosedForm(Stated, Claim):
    """`distribution` is over the PyMC model's unknowns: the weights, then σ² if it is unknown.

    Attributes
    ----------
    shown
        The same in the user's units, if those differ. `Target.reported` takes draws there.
    """

    distribution: Any
    labels: list[str]
    rounding: Callable[[Array], Array] | None = None
    log_evidence: float | None = None
    whose: str = "exact"
    shown: Distribution | None = None
    diagnose: Callable[[], Any] | None = None
    are_weights: bool = True

    def __post_init__(self) -> None:
        self.whiten = self.distribution.whiten

    def tests(self, target: Target, level: float, earlier: Sequence[Finding]) -> list[Finding]:
        findings = joint_tests(self, target, level, self.diagnose)
        if self.log_evidence is not None:
            findings += beside_a_joint(self.log_evidence, findings)
        return findings

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        return self.distribution.sample(count, rng)

    def logpdf(self, points: Array) -> Array:
        return self.distribution.logpdf(points)

    def view(self, samples: Array | None) -> View:
        shown = self.shown or self.distribution
        if isinstance(shown, Gaussian):
            view = gaussian_view(shown, self.labels, samples, self.whose)
            return replace(view, weights=len(self.labels) if self.are_weights else 0)
        noise = stats.invgamma(shown.a, scale=shown.b)
        scales, size = math.sqrt(shown.b / shown.a) * shown.unit.sd, len(shown.mean)
        return View(
            labels=[*self.labels, "σ²"],
            whose=self.whose,
            weights=size,
            samples=samples,
            own_draws=lambda: shown.sample(200_000, 0),
            moments=lambda: (
                np.append(shown.mean, shown.noise_variance),
                np.append(shown.sd, noise.std()),
            ),
            marginal=lambda j: stats.t(shown.dof, shown.mean[j], scales[j]) if j < size else noise,
        )


def gaussian_view(normal: Gaussian, labels: list[str], samples: Array | None, whose: str) -> View:
    return View(
        labels=labels,
        whose=whose,
        samples=samples,
        moments=lambda: (normal.mean, normal.sd),
        marginal=lambda j: stats.norm(normal.mean[j], normal.sd[j]),
        root=normal.root,
    )


def evidence_of(tested: Gaussian, prior: object, rows: int) -> float | None:
    """What a posterior says about the evidence of these rows. Its own may cover earlier ones."""
    if not isinstance(tested, Posterior):
        return None
    if tested.rows == rows:
        return tested.log_evidence
    if isinstance(prior, Posterior) and tested.rows == prior.rows + rows:
        return tested.log_evidence - prior.log_evidence
    return None


def gaussian_clues(claim: GaussianLike, exact: Gaussian) -> Clues:
    """Only to explain a disagreement, never to reach one, the built-in posterior is consulted."""
    mean, cov = (claim.mean, claim.cov) if isinstance(claim, Gaussian) else claim
    mean, cov = np.array(mean, float).ravel(), np.array(cov, float).reshape(exact.cov.shape)
    return [gaussian_case("the claim", mean, cov, exact.mean, exact.cov, 1e-9, 1e-9)]
