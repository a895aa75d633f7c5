"""Check ridge and lasso: each claims to be the highest point of a PyMC model's density."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from bayescheck import summary, text
from bayescheck.analytic.bases import BasisLike
from bayescheck.analytic.estimate import Estimate
from bayescheck.analytic.lasso import lasso
from bayescheck.analytic.numerics.design import Design
from bayescheck.analytic.ridge import ridge
from bayescheck.engine.claim import Claim
from bayescheck.engine.density_test import MAX_TOLERANCE
from bayescheck.engine.findings import Finding, without_draws
from bayescheck.engine.views import View
from bayescheck.inputs import EPS, Array, positive
from bayescheck.models import lasso as lasso_model
from bayescheck.models import ridge as ridge_model
from bayescheck.regression import rounding
from bayescheck.regression.check import Pairing, RegressionResult, check, inputs_to_test, read
from bayescheck.regression.given import with_known_noise
from bayescheck.sampling.accelerator import accelerated
from bayescheck.sampling.coordinates import Coordinates
from bayescheck.sampling.target import Target

_MODE = "the mode"
# Steps away from the mode, as fractions of each of the sampler's axes and of each weight's range.
_STEPS = 10.0 ** -np.arange(10)
# The density of the draws is evaluated at no more than this many rows × draws.
_MAX_WORK = 200_000_000


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ModeResult(RegressionResult):
    @property
    def estimate(self) -> Estimate | None:
        """What `ridge` or `lasso` returned."""
        return self.findings[0].detail

    def sections(self) -> list[summary.Section]:
        sections = [summary.verdict(self.verdict, self.reason)]
        if not (estimate := self.estimate):
            return sections
        table = {"weight": estimate.names} | text.per_output("mode", estimate.weights)
        if self.run:
            table |= text.per_output("sampled mean", self.run.flat.mean(axis=0), 3)
        lines = []
        if estimate.method == "Lasso":
            lines.append(
                "Under a Laplace prior the posterior is not Gaussian and has no closed form. Only "
                "its mode is checked, and only the mode is sparse: the mean has no zeros."
            )
        title = f"{estimate.method} with λ = {estimate.penalty:.6g}"
        return [*sections, summary.Section(title, "", lines, table, folded=False)]


def verify_ridge(
    x: ArrayLike,
    y: ArrayLike,
    basis: BasisLike = None,
    *,
    penalty: float,
    beta: float,
    **options: Any,
) -> ModeResult:
    """Check that `ridge` is the mode of the PyMC model with the prior N(0, I/α), α = λβ.

    Examples
    --------
    >>> verify_ridge([1, 2, 3], [2, 4, 6], penalty=4, beta=1, draws=0).verdict
    'agree'
    """
    return _verify(ridge, ridge_model.model, read(x, y, basis), penalty, beta, options)


def verify_lasso(
    x: ArrayLike,
    y: ArrayLike,
    basis: BasisLike = None,
    *,
    penalty: float,
    beta: float,
    **options: Any,
) -> ModeResult:
    """Check that `lasso` is the mode of the PyMC model with the prior Laplace(0, 2/(λβ)).

    Examples
    --------
    >>> verify_lasso([1, 2, 3], [2, 4, 6], penalty=4, beta=1, draws=0).verdict
    'agree'
    """
    return _verify(lasso, lasso_model.model, read(x, y, basis), penalty, beta, options)


def _verify(
    fit: Callable[..., Estimate],
    build: Callable[..., Any],
    data: Design,
    penalty: float,
    beta: float,
    options: dict[str, Any],
) -> ModeResult:
    given = {"penalty": positive(penalty, "penalty"), "beta": positive(beta, "beta")}
    precision = given["penalty"] * given["beta"]

    def coordinates(phi: Array) -> Coordinates:
        if build is ridge_model.model:
            return with_known_noise(phi, data.y, given["beta"], precision**-0.5)
        unit = given | {"penalty": 2 / given["beta"]}  # The prior's scale is then one.
        return accelerated(build, phi, data.y, unit, prior_root=2 / precision, round_prior=False)

    def pair() -> Pairing:
        phi, estimate = data.matrix(), fit(*data.as_given, penalty=penalty)
        accelerator = cache(partial(coordinates, phi))
        claim = Mode(estimate, data, given["beta"], accelerator)
        return Pairing(build(phi, data.y, **given), [claim], accelerator=accelerator)

    return check(data, options, pair, result=ModeResult)


@dataclass(frozen=True, eq=False)
class Mode(Claim):
    """No small step from the estimate, and no draw, may raise the log density."""

    estimate: Estimate
    data: Design
    beta: float
    coordinates: Callable[[], Coordinates]
    needs_draws: ClassVar[bool] = True
    share: ClassVar[float] = 0

    def tests(self, target: Target, level: float, earlier: Sequence[Finding]) -> list[Finding]:
        mode, size, chains = self.estimate.weights[None], self.data.size, target.chains
        (height,) = target.density(mode)
        tolerance = rounding.likelihood(self.data, mode, self.beta)[0] + rounding.total(
            height, size
        )
        # The density is concave and its kinks lie along the weights, so a point that no step in
        # one weight improves is the mode. The sampler's axes add steps along narrow valleys.
        axes = self.coordinates().to_points(np.eye(size))
        directions = np.vstack([np.diag(np.abs(axes).max(axis=0)), axes])
        tried = mode + np.multiply.outer(np.r_[_STEPS, -_STEPS], directions).reshape(-1, size)
        if chains.run:
            stride = 1 + len(chains.run.flat) * len(self.data.y) // _MAX_WORK
            tried = np.vstack([tried, chains.run.flat[::stride]])
        gain = float(target.density(tried).max() - height)

        view = View(labels=self.estimate.names, whose="exact")
        found = partial(
            Finding,
            _MODE,
            "density test",
            detail=self.estimate,
            view=view,
            resolution=float(tolerance),
            resolution_unit="in the log density",
        )
        if not gain <= tolerance:
            return [
                found(
                    "failed", f"It is not the mode: the log density is {gain:.2g} higher elsewhere."
                )
            ]
        if not self._predicts(mode[0]):
            return [found("failed", "It is the mode, but its predictions are not φᵀw.")]
        if tolerance > MAX_TOLERANCE:
            return [found("undecided", "Rounding is too large to judge by. Centre and scale x.")]
        reason = (
            "It is the mode: nothing that was tried raises the log density by more than "
            f"rounding, {tolerance:.0e}."
        )
        if target.options.draws and chains.trouble:
            return [found("passed", reason), without_draws(_MODE, chains.trouble)]
        return [found("passed", reason)]

    def _predicts(self, weights: Array) -> bool:
        x = inputs_to_test(self.data)
        phi = self.data.features.basis.matrix(x)
        error = np.abs(self.estimate.predict(self.data.features.as_given(x)) - phi @ weights)
        return bool((error <= 64 * EPS * np.abs(phi) @ np.abs(weights)).all())
