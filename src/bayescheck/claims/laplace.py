"""A claim that a Gaussian is the Laplace approximation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

import numpy as np
import pytensor.tensor as pt
from numpy.typing import ArrayLike
from pytensor.graph import rewrite_graph
from scipy import linalg

from bayescheck.analytic.gaussian import Gaussian
from bayescheck.claims.stated import check_names
from bayescheck.diagnosis.cases import gaussian_case
from bayescheck.diagnosis.explanation import Clues
from bayescheck.engine.claim import Claim
from bayescheck.engine.findings import Finding
from bayescheck.engine.quality import Quality
from bayescheck.engine.views import View, slices
from bayescheck.errors import InputError
from bayescheck.inputs import Array
from bayescheck.sampling.density import Density
from bayescheck.sampling.graphs import Layout, batched, substituted
from bayescheck.sampling.target import Target

_SUBJECT = "the Laplace approximation"
# An optimiser stops about this many sds from the peak. The covariance is judged where it stopped.
_MEAN_WITHIN, _COV_WITHIN = 1e-3, 1e-4
_WORK = 4_000_000  # Rows of data × draws, to say how good it is.
_STEP = 1e-4  # In sds, for the Hessian from the gradient.


@dataclass(frozen=True, eq=False)
class Laplace(Claim):
    """N(mean, cov) is right as a Laplace approximation, in the variables as the model writes them.

    Its test: at the mean the gradient is zero, and the Hessian is minus the inverse covariance.
    For a model with several unknowns, list their names and join their means in that order.

    Examples
    --------
    >>> claim = Laplace("w", [0.4, 1.1], [[0.2, 0.0], [0.0, 0.3]])
    """

    name: str | Sequence[str]
    mean: ArrayLike
    cov: ArrayLike
    share: ClassVar[float] = 0

    @property
    def names(self) -> list[str]:
        return [self.name] if isinstance(self.name, str) else list(self.name)

    def tests(self, target: Target, level: float, earlier: Sequence[Finding]) -> list[Finding]:
        check_names(dict.fromkeys(self.names), target.density.layout.shapes)
        same = self.names == list(target.density.unknowns)
        density = target.density if same else Density(target.density.model, self.names)
        claimed = Gaussian.from_cov(np.ravel(self.mean), self.cov)
        if density.discrete.any() or len(claimed.mean) != density.layout.size:
            raise InputError(
                f"A Laplace approximation needs continuous unknowns and a mean for each. The model "
                f"has {density.layout.size}, and the claim is shaped {claimed.mean.shape}."
            )
        own = claimed.sample(int(np.clip(_WORK // density.cost, 500, 4000)), target.rng("laplace"))
        labels = density.layout.labels
        view = View(
            labels=labels,
            slices=partial(slices, labels, own, density.discrete, density, claimed.logpdf),
        )
        gradient = _gradient(density)
        found = partial(
            Finding,
            _SUBJECT,
            "gradient test",
            view=view,
            diagnose=partial(_clues, claimed, density, gradient),
            resolution=_MEAN_WITHIN,
            resolution_unit="sd in the mean",
        )

        peak = _newton(gradient, claimed) if np.isfinite(density(claimed.mean[None])[0]) else None
        if peak is None:
            return [found("failed", "The claimed mean is not at a peak of the model's density.")]
        shift = float(np.linalg.norm(peak.whiten(claimed.mean)))
        ratios = np.linalg.svd(peak.factor @ claimed.root, compute_uv=False) ** 2
        error = float(np.abs(ratios - 1).max())
        measured = (
            f"The mean is {shift:.1e} sd from the peak, where {_MEAN_WITHIN:g} is allowed. The "
            f"covariance is off by {error:.1e} of itself, where {_COV_WITHIN:g} is allowed."
        )
        if shift > _MEAN_WITHIN:
            advice = " If an optimiser found it, tighten its tolerance." if shift < 0.03 else ""
            return [
                found("failed", f"The gradient at the claimed mean is not zero.{advice}", measured)
            ]
        if error > _COV_WITHIN:
            reason = "The claimed covariance is not the inverse of minus the Hessian."
            return [found("failed", reason, measured)]

        def appraise() -> Quality:
            best = target.density(target.prior_points[:1])
            lesser = bool((best > density(peak.mean[None]) + 1e-6).any())
            return replace(Quality.of(density(own) - claimed.logpdf(own)), lesser_peak=lesser)

        return [found("passed", "It is the Laplace approximation.", measured, appraise=appraise)]


def _gradient(density: Density) -> Callable[[Array], Array]:
    point = pt.tensor(shape=(density.layout.size,), dtype="float64")
    swaps = {density.values[name]: part for name, part in density.layout.split(point).items()}
    stable = rewrite_graph(
        substituted([density.log_joint], swaps)[0], include=["canonicalize", "stabilize"]
    )
    function = batched(
        [pt.grad(stable, point)], {"point": point}, Layout({"point": point.type.shape})
    )
    return lambda points: function(points)[0]


def _newton(gradient: Callable[[Array], Array], start: Gaussian) -> Gaussian | None:
    """The Gaussian with the slope and curvature found at `start`'s mean, if that curves down."""
    steps, size = _STEP * start.root.T, len(start.mean)
    slopes = gradient(start.mean + np.vstack([np.zeros(size), steps, -steps])) @ start.root
    curvature = (slopes[size + 1 :] - slopes[1 : size + 1]) / (2 * _STEP)
    try:
        factor = linalg.cholesky((curvature + curvature.T) / 2)
    except ValueError, linalg.LinAlgError:
        return None
    step = start.root @ linalg.cho_solve((factor, False), slopes[0])
    return Gaussian(mean=start.mean + step, factor=factor @ start.factor)


def _clues(claimed: Gaussian, density: Density, gradient: Callable[[Array], Array]) -> Clues:
    """Climb to the peak. The covariance is blamed only if it is wrong for its own mean."""
    at_claim = here = _newton(gradient, claimed)
    start = claimed.mean
    for _ in range(100):
        if not (here and at_claim):
            return []
        if np.linalg.norm(here.whiten(start)) < 1e-8:
            # Either may be the one that was meant, if the mean is wrong.
            cov = min(
                here.cov, at_claim.cov, key=lambda each: float(np.abs(each - claimed.cov).max())
            )
            return [
                gaussian_case(
                    _SUBJECT,
                    claimed.mean,
                    claimed.cov,
                    here.mean,
                    cov,
                    _MEAN_WITHIN,
                    _COV_WITHIN / 2,
                )
            ]
        tried = start + np.outer(0.5 ** np.arange(20), here.mean - start)
        start = tried[np.nan_to_num(density(tried) - 1e-9 * np.arange(20), nan=-np.inf).argmax()]
        here = _newton(gradient, Gaussian(mean=start, factor=here.factor))
    return []
