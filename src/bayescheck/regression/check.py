"""What every built-in check shares: its limits, its claims, and its result."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, ClassVar

import numpy as np
import pymc as pm

from bayescheck import progress, summary
from bayescheck.analytic.bases import BasisLike
from bayescheck.analytic.features import Features
from bayescheck.analytic.gaussian_process import GaussianProcess
from bayescheck.analytic.numerics.design import Design, design, with_noise
from bayescheck.engine.claim import Claim, run_tests
from bayescheck.engine.findings import Finding
from bayescheck.engine.result import Result
from bayescheck.errors import InputError
from bayescheck.inputs import Array, PrecisionError, as_targets, in_order_of, noise_by_row
from bayescheck.regression import wording
from bayescheck.regression.closed_form import ClosedForm
from bayescheck.regression.given import GivenNoise
from bayescheck.regression.implied import Readout
from bayescheck.regression.model_fit import Regression
from bayescheck.regression.reported import Predictions, Summaries
from bayescheck.regression.trace import as_trace
from bayescheck.sampling.coordinates import Coordinates
from bayescheck.sampling.density import Density
from bayescheck.sampling.graphs import in_float64
from bayescheck.sampling.options import Options
from bayescheck.sampling.target import Target

MAX_ENTRIES = 200_000_000  # The PyMC model holds all of Φ.
_TEST_POINTS = 20
# Two Gaussians that differ do so almost everywhere, so a few points are enough.
_EFFORT = 16


@dataclass(frozen=True, eq=False)
class Pairing:
    """A PyMC model and the claims that a closed form makes about it.

    Attributes
    ----------
    weights
        Reads the weights in the user's units, if the model's first unknown is not those.
    drawn
        The predictions to draw, if none are among the claims.
    more
        Further fields of the result.
    """

    model: pm.Model
    claims: Sequence[Claim]
    regression: Regression | None = None
    accelerator: Callable[[], Coordinates] | None = None
    weights: Readout | None = None
    drawn: Predictions | None = None
    more: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RegressionResult(Result):
    """`regression` is None if float64 could not deliver the closed form."""

    regression: Regression | None = None
    predictions: Predictions | None = None
    takes_several_outputs: ClassVar[bool] = False

    @property
    def exact(self) -> Any:
        """The built-in closed form."""
        return self.regression.exact if self.regression else None

    @cached_property
    @in_float64()
    def trace(self) -> Any:
        if not (self.run and self.target and self.target.density.model["y"].ndim == 1):
            return super().trace
        return as_trace(self.target, self.run, self.views[0].labels)

    def panels(self) -> dict[str, Any]:
        from bayescheck.plots import fits

        found = super().panels()
        if self.regression and self.predictions and self.run:
            draw = partial(fits.over_samples, self, self.regression, self.predictions)
            found = {"predictive": (draw, fits.PREDICTIVE_HEIGHT)} | found
        if self.regression and len(self.regression.data.y):
            found["residuals"] = partial(fits.residuals, self.regression), fits.RESIDUALS_HEIGHT
        return found

    def sections(self) -> list[summary.Section]:
        verdict, *tests = super().sections()
        if not self.regression:
            return [verdict]
        table = [tests.pop()] if tests[-1].key == "sampled" else []
        own = self.views[0].whose == "exact" or isinstance(self.exact, GaussianProcess)
        weights = wording.estimates(self.exact) if own else []
        fit = wording.fit(self.regression, "3. " if self.health else "")
        if self.verdict == "agree" and self.regression.fit.problems:
            caution = (
                "That is about the algebra. The model itself does not suit these data: see below."
            )
            verdict = replace(verdict, lines=[*verdict.lines, caution])
        return [verdict, *tests, fit, wording.model(self.regression), *weights, *table]


def read(x: Any, y: Any, basis: BasisLike, like: Features | None = None) -> Design:
    """The data for the PyMC model. Both sides share Φ, but the closed form reads y for itself."""
    data = design(x, y, basis, keep=True, like=like)
    if isinstance(x, str):  # A formula makes y as it makes Φ.
        return data
    return replace(data, y=as_targets(in_order_of(x, y), len(data.x)).copy())


def read_noise(
    data: Design, x: Any, y: Any, beta: Any, noise_cov: Any
) -> tuple[Design, GivenNoise]:
    """The data with their noise, and that noise as the PyMC model takes it."""
    rows = y if isinstance(x, str) else x
    given = GivenNoise(*noise_by_row(rows, beta, noise_cov, len(data.y)))
    return with_noise(data, x, y, beta, noise_cov)[0], given


@in_float64()
def check[R: RegressionResult](
    data: Design,
    options: dict[str, Any],
    pair: Callable[[], Pairing],
    unknowns: int | None = None,
    result: type[R] = RegressionResult,  # type: ignore[assignment]
) -> R:
    """Refuse what cannot be sampled, then `pair` a model with its claims and test them."""
    chosen, unknowns = Options(**options), unknowns or data.size
    if data.y.ndim > 1 and not result.takes_several_outputs:
        raise InputError(
            "Only `verify` with alpha or prior takes several outputs: give this check one output, "
            "a column of y."
        )
    chosen.check_size(unknowns)
    if len(data.y) * unknowns > MAX_ENTRIES:
        raise InputError(f"Rows × weights is past the limit of {MAX_ENTRIES:,} for sampling.")
    try:
        pairing = pair()
    except PrecisionError as error:  # The answer exists, so this is not bad input.
        refusal = Finding("the posterior", "closed form", "undecided", str(error))
        return result(findings=[refusal], seed=chosen.seed)

    def reported(points: Array) -> Array:
        if not pairing.weights:
            return points
        # Any further unknown is ln σ.
        return np.concatenate([pairing.weights(points), np.exp(points[..., unknowns:])], axis=-1)

    names = sorted((each.name for each in pairing.model.free_RVs), key="variance".__eq__)
    density, claims = Density(pairing.model, names), pairing.claims
    with progress.shown(chosen.progress) as report:
        target = Target(density, chosen, report, _EFFORT, pairing.accelerator, reported)
        findings = run_tests(claims, target)
    predictions = next((each for each in claims if isinstance(each, Predictions)), pairing.drawn)
    parts = {"regression": pairing.regression, "predictions": predictions, **pairing.more}
    return result.of(findings, target, **parts)


def everything_about(
    exact: Any, data: Design, rounding: Callable[[Array], Array] | None = None
) -> tuple[ClosedForm, Summaries, Predictions]:
    """The claims of a closed form: its density, evidence, summaries and predictions."""
    x, evidence = inputs_to_test(data), getattr(exact, "log_evidence", None)
    return (
        ClosedForm(exact, exact.names, rounding, evidence),
        Summaries(exact, exact, Readout(np.eye(data.size))),
        Predictions(
            exact, x, Readout(data.features.basis.matrix(x)), data.features.on_inputs(exact.predict)
        ),
    )


def inputs_to_test(data: Design) -> Array:
    """Where predictions are tested: across the range of one column, or at rows of several."""
    rows, columns = data.x.shape
    if not rows:
        return np.linspace(-1, 1, _TEST_POINTS)[:, None] * np.ones(columns)
    if data.features.axis:
        return np.unique(np.linspace(data.x.min(), data.x.max(), _TEST_POINTS))[:, None]
    return data.x[np.linspace(0, rows - 1, min(rows, _TEST_POINTS)).astype(int)]
