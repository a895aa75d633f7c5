"""`fit`: a regression with no hyperparameters to choose."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from bayescheck import summary
from bayescheck.analytic.bases import BasisLike
from bayescheck.analytic.default_prior import (
    DefaultMixturePosterior,
    DefaultPosterior,
    default_posterior,
)
from bayescheck.analytic.evidence import maximize_evidence
from bayescheck.analytic.integrated_process import IntegratedProcess, integrate_hyperparameters
from bayescheck.analytic.kernels import Kernel
from bayescheck.analytic.mixture_scores import compute_r_squared
from bayescheck.analytic.numerics.design import Design, design, with_noise
from bayescheck.regression import wording
from bayescheck.regression.missing import drop_missing_rows
from bayescheck.regression.model_fit import Regression

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def fit(
    x: Any,
    y: Any,
    basis: BasisLike | Kernel = None,
    *,
    beta: ArrayLike | None = None,
    noise_cov: ArrayLike | None = None,
    drop_missing: bool = False,
) -> Any:
    """The posterior under the default prior, which does not depend on units or origins.

    Give x, y and a basis, or a formula and a table. The noise sd σ is integrated out unless the
    noise is given, as `posterior` takes it. The weights are in your own units. With `drop_missing`,
    rows with a missing value are left out.

    With a kernel in place of the basis, it is a Gaussian process whose predictions average over
    the posterior of its hyperparameters.

    Examples
    --------
    >>> from bayescheck import Polynomial
    >>> trend = fit([2020, 2021, 2022, 2023], [10.1, 12.9, 16.2, 18.8], Polynomial(1))
    >>> float(trend.mean[1].round(1))
    2.9
    >>> table = {"y": [1.0, 1.2, 3.1, 2.9], "group": ["a", "a", "b", "b"]}
    >>> fit("y ~ group", table).names
    ['1', 'group[T.b]']
    """
    if drop_missing:
        x, y, beta, noise_cov, count = drop_missing_rows(x, y, beta, noise_cov)
        fitted = fit(x, y, basis, beta=beta, noise_cov=noise_cov)
        return replace(fitted, notes=(*fitted.notes, *describe_dropped_rows(count)))
    if isinstance(basis, Kernel):
        tuned = maximize_evidence(x, y, basis, beta=beta, noise_cov=noise_cov)
        return FittedProcess(**vars(integrate_hyperparameters(tuned, basis)))
    data, level = design(x, y, basis, keep=True), None
    if beta is not None or noise_cov is not None:
        data, level = with_noise(data, x, y, beta, noise_cov)
    posterior = default_posterior(data, level)
    return (Fitted if level else FittedMixture)(**posterior.get_fields(), data=data)


def describe_dropped_rows(count: int) -> list[str]:
    return [f"Rows left out for a missing value: {count:,}."] if count else []


class _Judged(summary.Printed):
    """A closed form that keeps its data, and so can say how well it fits them."""

    @cached_property
    def regression(self: Any) -> Regression:
        return wording.described(self.data, self)

    @property
    def problems(self) -> list[str]:
        """A sentence for each thing that speaks against the model."""
        return self.regression.fit.problems

    def sections(self) -> list[summary.Section]:
        regression = self.regression
        return [*wording.estimates(self), wording.model(regression), wording.fit(regression)]

    def plot(self, kind: str = "predictive", x_new: Any = None) -> Figure:
        """Draw the "predictive", the "residuals", a category's "groups" or a kernel's "terms".

        The predictive reaches to the inputs `x_new`, and is shaded where it extrapolates.
        """
        from bayescheck.plots import fits

        inputs = None if x_new is None else self.regression.data.features.inputs(x_new)
        return fits.draw(self.regression, kind, inputs)


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Fitted(_Judged, DefaultPosterior):
    data: Design


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class FittedMixture(_Judged, DefaultMixturePosterior):
    data: Design

    @property
    def r_squared(self) -> float:
        """The posterior median of the Bayesian R²."""
        return compute_r_squared(self.data, self)[0]


class FittedProcess(_Judged, IntegratedProcess):
    pass
