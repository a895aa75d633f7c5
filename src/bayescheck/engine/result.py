"""The frozen result of a check."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
from arviz_base import from_dict
from arviz_stats.base import array_stats

from bayescheck import summary
from bayescheck.diagnosis.explanation import explain_problems
from bayescheck.diagnosis.isolation import run_isolated
from bayescheck.engine import wording
from bayescheck.engine.density_test import DensityTest
from bayescheck.engine.findings import Finding, Verdict, decide
from bayescheck.engine.quality import Quality
from bayescheck.engine.sample_test import SampleTest
from bayescheck.engine.views import View
from bayescheck.inputs import Array
from bayescheck.sampling.graphs import in_float64
from bayescheck.sampling.health import Health, rhat_and_ess
from bayescheck.sampling.samplers import Run
from bayescheck.sampling.target import Target

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result(summary.Printed):
    """A verdict and its grounds. A part is None if the check did not need it, or did not reach it.

    Attributes
    ----------
    findings
        One for each test of each claim.
    health, run
        The sampler's diagnostics, and its draws.
    problem
        For a derivation: the smallest inputs on which it fails.
    """

    findings: list[Finding]
    seed: int | None = None
    target: Target | None = None
    health: Health | None = None
    run: Run | None = None
    problem: dict[str, Any] | None = None

    @classmethod
    def of[R: "Result"](cls: type[R], findings: list[Finding], target: Target, **rest: Any) -> R:
        if target.was_sampled:
            rest |= {"health": target.chains.health, "run": target.chains.run}
        return cls(findings=findings, target=target, seed=target.options.seed, **rest)

    @property
    def verdict(self) -> Verdict:
        return decide(self.findings)[0]

    @property
    def reason(self) -> str:
        """Why, with the `mistake` if one is known."""
        return " ".join(self._reasons)

    @cached_property
    @in_float64()
    def mistake(self) -> str | None:
        """What is wrong, in a sentence, where that can be worked out."""
        failed = [f.diagnose for f in self.findings if f.outcome == "failed" and f.diagnose]
        sentences = (run_isolated(partial(explain_problems, [clues])) for clues in failed)
        return " ".join(filter(None, sentences)) or None

    @property
    def quality(self) -> Quality | None:
        """How good an approximation is, for a right `Laplace` or `MeanField` claim."""
        return next(iter(self._qualities.values()), None)

    @cached_property
    @in_float64()
    def _qualities(self) -> dict[str, Quality]:
        results = {f.claim: run_isolated(f.appraise) for f in self.findings if f.appraise}
        return {claim: quality for claim, quality in results.items() if quality}

    @property
    def _reasons(self) -> list[str]:
        qualities = [f"For {claim}, {quality}" for claim, quality in self._qualities.items()]
        return [*decide(self.findings)[1], *filter(None, [self.mistake]), *qualities]

    @property
    def model(self) -> Any:
        """The PyMC model that the claims were tested against."""
        return self.target.density.model if self.target else None

    @property
    def density(self) -> DensityTest | None:
        """The density test of the joint claim, and of the evidence beside it."""
        tests = [f.detail for f in self.findings if isinstance(f.detail, DensityTest)]
        with_evidence = [test for test in tests if test.claimed_evidence is not None]
        return next(iter(with_evidence + tests), None)

    @property
    def draws(self) -> SampleTest | None:
        """All the sample tests, as one."""
        tests = [f.detail for f in self.findings if isinstance(f.detail, SampleTest)]
        families = [family for test in tests for family in test.families]
        return replace(tests[0], families=families) if tests else None

    @property
    def views(self) -> list[View]:
        return list(dict.fromkeys(finding.view for finding in self.findings if finding.view))

    @property
    def samples(self) -> Array | None:
        """The draws of what the table shows, shaped (chain, draw, K)."""
        parts = [view.samples for view in self.views if view.samples is not None]
        if not parts:
            return self.run.points if self.run else None
        return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=-1)

    @cached_property
    def sampled(self) -> dict[str, Array]:
        """ArviZ's summary of each of them: mean, mcse, sd, ess and rhat."""
        if self.samples is None:
            return {}
        chains = np.ascontiguousarray(np.moveaxis(self.samples, -1, 0))
        with np.errstate(all="ignore"):
            mean, sd = chains.mean(axis=(1, 2)), chains.std(axis=(1, 2), ddof=1)
            known = self.health.reported if self.health else ()
            same = known and np.array_equal(known[0], self.samples)
            rhat, ess = known[1:] if same else rhat_and_ess(chains)
            # ArviZ takes anything narrower than 1e-15 for a constant.
            mcse = sd * array_stats.mcse((chains - mean[:, None, None]) / sd[:, None, None])
        return {"mean": mean, "mcse": mcse, "sd": sd, "ess": ess, "rhat": rhat}

    @cached_property
    def trace(self) -> Any:
        """The draws as an ArviZ DataTree, or None if there are none."""
        if not (self.run and self.target):
            return None
        density, model = self.target.density, self.model
        parts = density.layout.split(self.run.points).items()
        posterior = {name: part.astype(density.unknowns[name].dtype) for name, part in parts}
        return from_dict(
            {"posterior": posterior, "sample_stats": self.run.stats},
            dims={name: list(axes) for name, axes in model.named_vars_to_dims.items()},
            coords={name: list(each) for name, each in model.coords.items() if each is not None},
        )

    @in_float64()
    def sections(self) -> list[summary.Section]:
        sections = [summary.verdict(self.verdict, *self._reasons)]
        if self.health and self.samples is not None:
            sections.append(wording.health(self.health, self.samples.shape, self.run))
        sections.append(wording.tests(self.findings, self.verdict, numbered=len(sections) > 1))
        if any(view.samples is not None for view in self.views):
            sections.append(wording.side_by_side(self.views, self.sampled))
        return sections

    def panels(self) -> dict[str, Any]:
        """For each kind of figure, what draws it."""
        from bayescheck.plots import agreement

        return agreement.panels(self)

    @in_float64()
    def plot(self, kind: str = "overview") -> Figure:
        """Draw "overview", "marginals", "pairs", "density", "trace" or "tests".

        A regression also has "predictive" and "residuals".
        """
        from bayescheck.plots import agreement

        return agreement.draw(self, kind)
