"""Check any claims about any PyMC model."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import pymc as pm
from pytensor.graph.traversal import ancestors

from bayescheck import progress
from bayescheck.claims.evidence import Evidence, EvidenceBesideAJoint
from bayescheck.claims.joint import Joint
from bayescheck.claims.partial_joint import PartialJoint
from bayescheck.diagnosis.explanation import Clues
from bayescheck.engine.claim import Claim, run_tests
from bayescheck.engine.findings import Finding, decide
from bayescheck.engine.result import Result
from bayescheck.errors import InputError
from bayescheck.sampling import memory
from bayescheck.sampling.density import Density
from bayescheck.sampling.graphs import in_float64
from bayescheck.sampling.jitter import find_jitters, remove_jitters
from bayescheck.sampling.leaves import find_leaves, is_normalized
from bayescheck.sampling.options import Options
from bayescheck.sampling.target import Target


@in_float64()
def verify_claim(
    model: pm.Model, claim: Any, *, log_evidence: float | None = None, **options: Any
) -> Result:
    """Is `claim` true of `model`?

    A further claim about the same, unchanged model is tested on the same draws, unless it is given
    another seed.

    Parameters
    ----------
    claim
        One claim, or a list of them. The whole posterior is a dict of SciPy distributions by
        variable name, in which an entry may be a function of the values named before it. Or it is
        an object whose `logpdf(values)` takes a dict of one value for each variable, and whose
        `rvs(size, random_state)` returns a dict of draws. Densities are over the variables as the
        model writes them: σ, not ln σ or σ².
    log_evidence
        Short for adding `Evidence(log_evidence)` to the claims.
    **options
        `seed`, `draws`, `chains`, `level` and `progress`: see `Options`.

    Examples
    --------
    >>> import pymc as pm
    >>> from scipy import stats
    >>> with pm.Model() as coin:
    ...     heads = pm.Binomial("heads", n=10, p=pm.Beta("theta", 1, 1), observed=7)
    >>> verify_claim(coin, {"theta": stats.beta(8, 4)}, draws=0).verdict
    'agree'
    """
    chosen, claims = Options(**options), as_claims(claim)
    if log_evidence is not None:
        claims = as_claims([*claims, Evidence(log_evidence)])
    unknowns, any_seed = _unknowns(model, claims), options.get("seed") is None
    with (
        progress.shown(chosen.progress) as report,
        memory.target_for(model, unknowns, chosen, report, any_seed) as target,
    ):
        return _tested(claims, target)


@in_float64()
def judge(
    model: pm.Model,
    claims: Sequence[Claim],
    options: Options,
    report: progress.Progress,
    effort: int,
) -> Result:
    """For a model that will not come again."""
    density = Density(model, _unknowns(model, claims))
    return _tested(claims, Target(density, options, report, effort))


def _tested(claims: Sequence[Claim], target: Target) -> Result:
    target.options.check_size(target.density.layout.size)
    findings = _run_claim_tests(claims, target)
    if decide(findings)[0] == "disagree" and find_jitters(target.density.model):
        diagnose = partial(_diagnose_jitter, claims, target)
        findings = [replace(each, diagnose=partial(diagnose, each)) for each in findings]
    return Result.of(findings, target)


def _run_claim_tests(claims: Sequence[Claim], target: Target) -> list[Finding]:
    return run_tests([PartialJoint.adapt_claim(each, target.density) for each in claims], target)


def _diagnose_jitter(claims: Sequence[Claim], target: Target, finding: Finding) -> Clues:
    """Repeat a failed test on the model without its jitter, which no textbook formula has."""
    density = target.density
    sizes = " and ".join(sorted({f"{float(each.data):g}" for each in find_jitters(density.model)}))
    advice = (
        f"The model adds a jitter of {sizes} to the diagonal of a covariance, as PyMC's Gaussian "
        "processes do by default. To turn it off, pass jitter=0 to each of `prior`, "
        "`marginal_likelihood` and `conditional`."
    )
    try:
        model = remove_jitters(density.model)
    except NotImplementedError:  # PyMC cannot copy a model that has an `initval`.
        return [advice]
    other = Target(Density(model, list(density.unknowns)), target.options, effort=target.effort)
    for each in _run_claim_tests(claims, other):
        if each.claim == finding.claim and each.outcome == "failed":
            return each.diagnose() if each.diagnose else []
    return [advice]


def as_claims(given: Any) -> list[Claim]:
    """Users' claims as a list, with the joint one first."""
    claims = list(map(_as_claim, given if isinstance(given, list | tuple) else [given]))
    if not claims:
        raise InputError("The list of claims is empty.")
    joints = [claim for claim in claims if isinstance(claim, Joint)]
    if len(joints) > 1:
        raise InputError("Give the whole posterior as one dict, not as several.")
    others = [claim for claim in claims if not isinstance(claim, Joint)]
    if joints:
        others = [EvidenceBesideAJoint(c.value) if isinstance(c, Evidence) else c for c in others]
    return [*joints, *others]


def _as_claim(given: Any) -> Claim:
    if isinstance(given, Claim):
        return given
    has_methods = hasattr(given, "logpdf") and hasattr(given, "rvs")
    if isinstance(given, Mapping) or (has_methods and not hasattr(given, "random_state")):
        return Joint(given)
    raise InputError(
        "A claim must be a dict such as {'mu': scipy.stats.norm(0, 1)}, one of the kinds such as "
        "`Marginal`, or an object with the methods logpdf(values) and rvs(size, random_state)."
    )


def _unknowns(model: pm.Model, claims: Sequence[Claim]) -> list[str]:
    """The free variables, less any normalised leaf that no claim counts among the unknowns."""
    if not isinstance(model, pm.Model) or not model.free_RVs:
        raise InputError("model must be a pm.Model with at least one unknown.")
    named = [model[name] for claim in claims for name in claim.names if name in model.named_vars]
    needed = set(ancestors(named))
    omitted = [v for v in find_leaves(model) if v not in needed and is_normalized(model, v)]
    return [variable.name for variable in model.free_RVs if variable not in omitted]
