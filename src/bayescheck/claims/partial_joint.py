"""A joint claim that leaves out censored or missing values, which only draws can integrate out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

from bayescheck.claims.joint import POSTERIOR, Joint, count_reference_draws
from bayescheck.claims.marginal import run_marginal_test
from bayescheck.claims.own_draws import check_own_draws
from bayescheck.claims.parts import is_function
from bayescheck.claims.stated import ByMethods, ByName, Stated
from bayescheck.claims.variables import healthy_run
from bayescheck.engine.claim import Claim
from bayescheck.engine.findings import Finding, without_draws
from bayescheck.engine.two_samples import two_samples
from bayescheck.sampling.density import Density
from bayescheck.sampling.graphs import Layout
from bayescheck.sampling.leaves import find_leaves, is_normalized
from bayescheck.sampling.target import Target


@dataclass(frozen=True, eq=False)
class PartialJoint(Claim):
    """`joint` is the posterior of every unknown but the leaves named in `omitted`."""

    joint: Joint
    omitted: list[str]
    needs_draws: ClassVar[bool] = True

    @staticmethod
    def adapt_claim(claim: Claim, density: Density) -> Claim:
        """Return a PartialJoint for a joint claim that omits only unnormalised leaves."""
        if not isinstance(claim, Joint):
            return claim
        model, names = density.model, claim.names
        omitted = [each for name, each in density.unknowns.items() if name not in names]
        if not omitted or not set(omitted) <= set(find_leaves(model)):
            return claim
        if any(is_normalized(model, each) for each in omitted):
            return claim
        return PartialJoint(claim, [each.name for each in omitted])

    def tests(self, target: Target, level: float, earlier: Sequence[Finding]) -> list[Finding]:
        finding = self._compare_draws(target, level)
        note = (
            f"Only draws can test it, because it leaves out {', '.join(self.omitted)}, which "
            "the other unknowns' posterior depends on. For the exact test, claim every unknown."
        )
        return [replace(finding, reason=f"{finding.reason} {note}")]

    def _compare_draws(self, target: Target, level: float) -> Finding:
        density, claim, rng = target.density, self.joint.claim, target.rng("reference")
        layout = Layout({n: s for n, s in density.layout.shapes.items() if n not in self.omitted})
        columns = density.layout.mask(list(layout.shapes))
        discrete = density.discrete[columns]
        stated: Stated
        if isinstance(claim, Mapping):
            stated = ByName(claim, layout, density.model)
            (name, distribution), *others = claim.items()
            if not (others or is_function(distribution)):
                return run_marginal_test(POSTERIOR, name, distribution, target, level, ())
        else:
            stated = ByMethods(claim, layout)
            check_own_draws(stated, discrete, rng)
        if isinstance(healthy := healthy_run(target, ()), str):
            return without_draws(POSTERIOR, healthy)
        run, ess = healthy
        draws = run.points[..., columns]
        claimed = stated.sample(count_reference_draws(stated, len(run.flat)), rng)[None]
        actual, expected = (target.smoothed(each, discrete) for each in (draws, claimed))
        return two_samples(actual, expected, ess, level).finding(POSTERIOR, stated.view(draws))
