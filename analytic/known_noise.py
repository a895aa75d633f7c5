"""Bayesian linear regression with known noise: the posterior, predictive and evidence.

    w ~ N(m₀, S₀),    y | w ~ N(Φw, I/β)

Minus twice the log of prior × likelihood is, up to a constant, a sum of squares E(w). Completing
the square gives E(w) = E(m) + (w − m)ᵀS⁻¹(w − m), so the posterior is N(m, S) with

    S⁻¹ = S₀⁻¹ + βΦᵀΦ,    m = S(S₀⁻¹m₀ + βΦᵀy).

With an α for each weight, S₀⁻¹ = diag(α), in which 0 is a flat prior. For noise that is uneven or
correlated, see `noise`. The equation numbers are those of Bishop, Pattern Recognition and Machine
Learning (2006).
"""

from dataclasses import dataclass, fields, replace
from math import isfinite, log, nan
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bayescheck import text
from bayescheck.analytic.bases import BasisLike
from bayescheck.analytic.features import Features
from bayescheck.analytic.gaussian import LOG_2PI, Gaussian, GaussianLike, as_gaussian
from bayescheck.analytic.input_range import InputRange
from bayescheck.analytic.noise import Noise, split_noise
from bayescheck.analytic.numerics.design import Design, design, with_noise, without_targets
from bayescheck.analytic.numerics.squares import Distance, Minimum, SquaredError, curve, minimise
from bayescheck.analytic.prediction import Prediction, new_noise
from bayescheck.errors import InputError
from bayescheck.inputs import Array, in_order_of, per_weight, positive


def condition(
    data: Design, prior: Gaussian, beta: float, alpha: Array | float | None = None
) -> Posterior:
    """The posterior (3.49 to 3.51) and the evidence (3.86), for checked arguments."""
    N = len(data.y)
    E = beta * SquaredError(data) + Distance(prior)
    at_m = minimise(E)
    log_evidence = N / 2 * (log(beta) - LOG_2PI) - at_m.value / 2 - at_m.log_shrinkage
    if data.noise:
        log_evidence -= data.noise.log_det / 2
    return Posterior(
        mean=at_m.weights.mean,
        factor=at_m.weights.factor,
        frame=at_m.weights.frame,
        in_frame=at_m.weights.in_frame,
        prior=prior,
        alpha=alpha,
        beta=beta,
        noise=data.noise,
        # A flat prior predicts nothing, and so has no evidence.
        log_evidence=float(log_evidence.sum()) if prior.factor.diagonal().all() else nan,
        rows=N,
        features=data.features,
        input_range=data.input_range.merge(
            prior.input_range if isinstance(prior, Posterior) else None
        ),
        minimum=at_m,
    )


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Posterior(Gaussian):
    """N(m, S) over the weights.

    Attributes
    ----------
    alpha
        One number, one for each weight, or None if the prior was some other Gaussian.
    beta, noise
        If the noise is uneven, 1/β is its mean variance and `noise` holds its pattern.
    """

    prior: Gaussian
    alpha: Any
    beta: float
    noise: Noise | None = None
    log_evidence: float
    rows: int
    features: Features
    input_range: InputRange
    minimum: Minimum
    notes: tuple[str, ...] = ()

    @property
    def names(self) -> list[str]:
        return list(self.features.names)

    def predict(self, x_new: Any, *, beta: ArrayLike | None = None) -> Prediction:
        """Mean φᵀm; variance φᵀSφ for the curve, and 1/β + φᵀSφ for new data (3.58, 3.59).

        `beta` is that of the new observations, one number or one for each, if it is not the fit's.
        """
        inputs = self.features.inputs(x_new)
        mean, variance = curve(self, self.features, self.features.compute_rows(inputs))
        noise = new_noise(self.beta, self.noise, x_new, beta, mean)
        return Prediction(
            mean, variance, **noise, is_extrapolated=self.input_range.find_outside(inputs)
        )

    def update(
        self, x: Any, y: Any, *, beta: ArrayLike | None = None, noise_cov: ArrayLike | None = None
    ) -> Posterior:
        """Learn from more rows. The result, evidence included, is that of one batch.

        The new rows have the fit's β unless they are given a noise of their own.
        """
        if beta is None and noise_cov is None:
            if self.noise:
                raise InputError("The noise is uneven, so give the new rows' beta or noise_cov.")
            beta = self.beta
        data, level = with_noise(self.read_new_rows(x, y), x, y, beta, noise_cov)
        new = condition(data, self, level, self.alpha)
        if self.noise or new.noise or level != self.beta:
            variances = np.append(self.noise_variances, new.noise_variances)
            level, noise = split_noise(1 / variances, None)
            new = replace(new, beta=level, noise=noise)
        log_evidence = self.log_evidence + new.log_evidence
        return replace(new, log_evidence=log_evidence, **self.get_model_fields(data))

    def read_new_rows(self, x: Any, y: Any) -> Design:
        """Return more data, encoded as the fitted rows were."""
        features = self.features
        if not isinstance(x, str):
            return design(features.as_given(features.inputs(x)), in_order_of(x, y), features.basis)
        data = design(x, y, None, like=features)
        if data.features.basis is not features.basis:
            raise InputError(f"This posterior was not fitted with the formula {x!r}.")
        return data

    def get_model_fields(self, new_data: Design) -> dict[str, Any]:
        """Return the fields that describe the prior and the rows, once `new_data` has joined."""
        return {
            "prior": self.prior,
            "features": self.features,
            "rows": self.rows + len(new_data.y),
            "input_range": new_data.input_range.merge(self.input_range),
        }

    def get_fields(self) -> dict[str, Any]:
        """Return the fields by name, without any cached property."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @property
    def noise_variances(self) -> Array:
        """That of each row."""
        return (self.noise.variances if self.noise else np.ones(self.rows)) / self.beta

    @text.for_any_output
    def __repr__(self) -> str:
        prior = "a given prior" if self.alpha is None else "an α for each weight"
        if isinstance(self.alpha, float):
            prior = f"α = {self.alpha:.6g}"
        noise = f"β = {self.beta:.6g}" if not self.noise else "the noise given for each row"
        head = f"Posterior from {self.rows:,} rows, {prior}, {noise}"
        if isfinite(self.log_evidence):
            head += f"\nLog evidence: {self.log_evidence:.6g}"
        more = {"α": text.numbers(self.alpha, 3)} if np.ndim(self.alpha) else {}
        return "\n".join([head, self._table(self.names, more), *self.features.notes, *self.notes])


def posterior(
    x: Any,
    y: Any,
    basis: BasisLike = None,
    *,
    alpha: ArrayLike | None = None,
    beta: ArrayLike | None = None,
    noise_cov: ArrayLike | None = None,
    prior: GaussianLike | None = None,
) -> Posterior:
    """The exact posterior: S⁻¹ = S₀⁻¹ + βΦᵀΦ and m = S(S₀⁻¹m₀ + βΦᵀy).

    Parameters
    ----------
    x : (N,) or (N, P), or a formula
    y : (N,), or (N, K) for K outputs that share α and β; after a formula, its table
    basis
        Makes Φ from x. With None, x is already Φ.
    alpha
        The precision of the prior N(0, I/α), or one for each weight. 0 is a flat prior.
    beta
        The precision of the noise, or one for each row.
    noise_cov : (N, N)
        Instead of `beta`: the covariance of the noise.
    prior
        Instead of `alpha`: any Gaussian, an earlier posterior, or a pair (m₀, S₀).

    Raises
    ------
    PrecisionError
        If rounding could move a mean by 1e-6 of its sd, or a variance by 1e-6 of itself.

    Examples
    --------
    >>> from bayescheck import Polynomial
    >>> line = posterior([0, 1, 2], [1, 2, 4], Polynomial(1), alpha=1, beta=1)
    >>> line.mean.round(3).tolist(), round(line.log_evidence, 3)
    ([0.8, 1.267], -5.478)
    """
    data = design(x, y, basis, like=features_of(prior))
    data, level = with_noise(data, x, y, beta, noise_cov)
    return given(data, alpha, level, prior)


def prior_predictive(
    x: ArrayLike,
    basis: BasisLike = None,
    *,
    alpha: ArrayLike | None = None,
    beta: float,
    prior: GaussianLike | None = None,
) -> Prediction:
    """What the model expects at x before it has seen data.

    Examples
    --------
    >>> from bayescheck import Polynomial
    >>> prior_predictive([2], Polynomial(1), alpha=1, beta=1).var.round(3).tolist()
    [6.0]
    """
    data = without_targets(x, basis, like=features_of(prior))
    empty = replace(data, x=data.x[:0], y=data.y[:0], rows=data.rows[:0])
    return given(empty, alpha, beta, prior).predict(data.as_given[0])


def given(data: Design, alpha: Any, beta: float, prior: GaussianLike | None = None) -> Posterior:
    """The posterior for hyperparameters as users give them."""
    beta = positive(beta, "beta")
    if (alpha is None) == (prior is None):
        raise InputError("Give either alpha or prior.")
    if prior is not None:
        return condition(data, as_gaussian(prior, data.size, "prior"), beta)
    alpha = per_weight(alpha, data.features.names)
    flat = data.size * (alpha == 0) if isinstance(alpha, float) else np.sum(alpha == 0)
    if flat > len(data.y):
        raise InputError(
            f"An alpha of 0 is a flat prior, and {len(data.y)} rows cannot determine {flat} such "
            "weights."
        )
    return condition(data, Gaussian.isotropic(data.limited_size, alpha), beta, alpha)


def features_of(earlier: object) -> Features | None:
    """The columns on which an earlier posterior was fitted."""
    return earlier.features if isinstance(earlier, Posterior) else None
