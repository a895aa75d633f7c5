"""Predictive distributions, one for each new input."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from bayescheck import text
from bayescheck.analytic.gaussian import LOG_2PI, quantile
from bayescheck.analytic.noise import Noise
from bayescheck.inputs import Array, Mask, noise_by_row

_SHOWN = 10


@dataclass(frozen=True, eq=False, repr=False)
class Prediction:
    """Gaussian, or Student-t when `dof` is finite.

    Attributes
    ----------
    mean : (M,) or (M, K)
    curve_spread, noise_spread
        Squared scales of the curve and of the noise. For a Gaussian they are the variances.
    assumes
        Which noise a new observation is taken to have, where there is a choice.
    is_extrapolated : (M,)
        True for each point with an input outside the range of the fitted rows.
    """

    mean: Array
    curve_spread: Array
    noise_spread: Array | float
    dof: float = math.inf
    assumes: str = ""
    is_extrapolated: Mask = field(default_factory=lambda: np.zeros(0, bool))

    @property
    def var(self) -> Array:
        """The variance of a new observation."""
        return (self.curve_spread + self.noise_spread) * variance_ratio(self.dof)

    @property
    def curve_var(self) -> Array:
        """The variance of the curve, without the noise."""
        return self.curve_spread * variance_ratio(self.dof)

    @property
    def scale(self) -> Array:
        return np.sqrt(self.curve_spread + self.noise_spread)

    def interval(self, probability: float = 0.95, *, curve: bool = False) -> tuple[Array, Array]:
        """The central interval of a new observation, or of the curve."""
        scale = np.sqrt(self.curve_spread) if curve else self.scale
        reach = quantile(probability, self.dof) * scale
        return self.mean - reach, self.mean + reach

    def logpdf(self, y: Array) -> Array:
        scale, dof = self.scale, self.dof
        squared = ((y - self.mean) / scale) ** 2
        if math.isinf(dof):
            return -0.5 * (squared + LOG_2PI) - np.log(scale)
        peak = math.lgamma((dof + 1) / 2) - math.lgamma(dof / 2) - math.log(dof * math.pi) / 2
        return peak - np.log(scale) - (dof + 1) / 2 * np.log1p(squared / dof)

    def whiten(self, y: Array) -> Array:
        """Values that are N(0, 1) if the observations y come from these distributions."""
        from scipy.special import ndtri, stdtr

        standard = (y - self.mean) / self.scale
        if math.isinf(self.dof):
            return standard
        return -np.sign(standard) * ndtri(stdtr(self.dof, -np.abs(standard)))

    def describe_extrapolation(self) -> str:
        """Return a sentence that counts the extrapolated points, or "" if there are none."""
        if not (count := np.count_nonzero(self.is_extrapolated)):
            return ""
        return (
            f"Extrapolated: {count:,} of {len(self.mean):,} points. Outside the range of the "
            "fitted inputs, an interval holds only if the model's form does."
        )

    @text.for_any_output
    def __repr__(self) -> str:
        mean = self.mean[:_SHOWN]
        columns = (
            {"point": [str(i) for i in range(len(mean))]}
            | text.per_output("mean", mean)
            | text.per_output("sd of the curve", np.sqrt(self.curve_var[:_SHOWN]), 4)
            | text.per_output("sd of an observation", np.sqrt(self.var[:_SHOWN]), 4)
        )
        more = f"\n… and {len(self.mean) - _SHOWN:,} more" if len(self.mean) > _SHOWN else ""
        if self.is_extrapolated.any():
            columns["extrapolated"] = [
                "yes" if each else "" for each in self.is_extrapolated[:_SHOWN]
            ]
        lines = [
            f"Prediction\n{text.table(columns)}{more}",
            self.describe_extrapolation(),
            self.assumes,
        ]
        return "\n".join(filter(None, lines))


def new_noise(beta: float, noise: Noise | None, x: Any, given: Any, mean: Array) -> dict[str, Any]:
    """A `Prediction`'s noise at x: the β that is `given` for it, or else the fit's."""
    if given is not None:
        own = noise_by_row(x, given, None, len(mean))[0]
        spread = 1 / (own[:, None] if np.ndim(own) and mean.ndim > 1 else own)
        assumes = "New observations are taken to have the noise that was given for them."
    else:
        spread = 1 / beta
        assumes = (
            "New observations with no noise of their own are taken to have the fitted rows' mean "
            f"noise variance, an sd of {spread**0.5:.4g}."
        )
    if noise and noise.correlated:
        assumes += " Their noise is taken to be independent of the fitted rows'."
    return {"noise_spread": spread, "assumes": assumes if noise or given is not None else ""}


def variance_ratio(dof: float) -> float:
    """A Student-t's variance over its squared scale."""
    return 1 + 2 / (dof - 2) if dof > 2 else math.inf
