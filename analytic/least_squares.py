"""Least squares, and maximum likelihood under Gaussian noise.

    ŵ = (ΦᵀΦ)⁻¹Φᵀy,    1/β_ML = ‖Φŵ − y‖² / N

ŵ is equation 3.15 of Bishop, Pattern Recognition and Machine Learning (2006).
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from bayescheck import text
from bayescheck.analytic.bases import BasisLike
from bayescheck.analytic.features import Features
from bayescheck.analytic.numerics.design import Design, design
from bayescheck.analytic.numerics.refinement import minimise_unpenalised
from bayescheck.analytic.numerics.squares import Minimum, curve
from bayescheck.analytic.unknown_noise import NormalInverseGamma
from bayescheck.inputs import Array


def least_squares(x: ArrayLike, y: ArrayLike, basis: BasisLike = None) -> LeastSquares:
    """Minimise ‖Φw − y‖². No term is ever dropped: dependent columns are an error.

    Examples
    --------
    >>> from bayescheck import Polynomial
    >>> least_squares([0, 1, 2], [1, 2, 4], Polynomial(1)).weights.round(3).tolist()
    [0.833, 1.5]
    """
    return fit_least_squares(design(x, y, basis))


def fit_least_squares(data: Design) -> LeastSquares:
    N, D = len(data.y), data.size
    w, unit_stderr, at_w = minimise_unpenalised(data)
    with np.errstate(divide="ignore", invalid="ignore"):  # An exact fit has no residual.
        beta = N / at_w.value
        stderr = np.outer(unit_stderr, np.sqrt(at_w.value / (N - D)))
    return LeastSquares(
        weights=data.per_output(w),
        stderr=data.per_output(stderr),
        noise_precision=data.per_output(beta)[()],
        rows=N,
        features=data.features,
        minimum=at_w,
    )


def flat_posterior(fitted: LeastSquares, data: Design) -> NormalInverseGamma:
    """The posterior under flat priors on w and ln σ.

    σ² ~ InverseGamma((N − D)/2, N/2β_ML) and w | σ² ~ N(ŵ, σ²(ΦᵀΦ)⁻¹). So each weight is
    Student-t around ŵ, with its standard error as the scale.
    """
    N, D = fitted.rows, len(fitted.weights)
    a, b = (N - D) / 2, N / float(fitted.noise_precision) / 2
    unit = replace(fitted.minimum.weights, mean=fitted.weights)
    return NormalInverseGamma(
        unit=unit, a=a, b=b, features=fitted.features, input_range=data.input_range
    )


@dataclass(frozen=True, eq=False, repr=False)
class LeastSquares:
    """ŵ, which minimises ‖Φw − y‖².

    Attributes
    ----------
    weights, stderr : (D,) or (D, K)
        The standard errors use N − D degrees of freedom, and are NaN when there are none.
    noise_precision
        β_ML for each output: infinite when the fit interpolates.
    """

    weights: Array
    stderr: Array
    noise_precision: Array
    rows: int
    features: Features
    minimum: Minimum

    @property
    def names(self) -> list[str]:
        return list(self.features.names)

    def predict(self, x_new: ArrayLike) -> Array:
        """The fitted curve φᵀŵ."""
        return curve(self.minimum.weights, self.features, self.features.rows(x_new))[0]

    @text.for_any_output
    def __repr__(self) -> str:
        noise = ", ".join(text.numbers(np.ravel(self.noise_precision)))
        columns = (
            {"weight": self.names}
            | text.per_output("estimate", self.weights, 9)
            | text.per_output("standard error", self.stderr, 4)
        )
        return f"Least squares on {self.rows:,} rows, β_ML = {noise}\n{text.table(columns)}"
