"""The prior on a Gaussian process's hyperparameters θ: the logarithms of its settings and of σ².

With x and y standardised, each log length scale and log amplitude is N(0, 1), and the noise sd is
Exponential(1). A period is within about a tenth of the one given. The constant mean is flat.
"""

import math
from dataclasses import dataclass

import numpy as np

from bayescheck.analytic.kernels import Kernel
from bayescheck.analytic.numerics.design import Design
from bayescheck.inputs import Array, Mask

_SDS = {"length": 1.0, "shape": 1.0, "variance": 2.0, "period": 0.1}
# The mean and the sd of ln σ² if σ ~ Exponential(1).
_NOISE_MEAN, _NOISE_SD = -2 * np.euler_gamma, math.pi * math.sqrt(2 / 3)


@dataclass(frozen=True, eq=False)
class HyperparameterPrior:
    """The last entry of each array is for ln σ². Only the `is_free` entries of θ are uncertain."""

    mean: Array
    sd: Array
    is_free: Mask

    def compute_log_density(self, theta: Array) -> Array:
        """Return ln p(θ) up to a constant, for θ shaped (..., K)."""
        terms = -(((theta - self.mean) / self.sd) ** 2) / 2
        log_sigma = (theta[..., -1] - self.mean[-1] + _NOISE_MEAN) / 2
        terms[..., -1] = log_sigma - np.exp(log_sigma)
        return terms[..., self.is_free].sum(axis=-1)


def build_hyperparameter_prior(
    data: Design, kernel: Kernel, is_noise_free: bool
) -> HyperparameterPrior:
    """`kernel` is the user's, before any fit."""
    settings, x_variances, y_variance = kernel.settings(), data.x.var(axis=0), data.y.var()
    unit_values = np.array([1.0 if each.scales else each.value for each in settings])

    def compute_mean_variance(values: Array) -> float:
        return float(kernel.with_values(iter(values.tolist())).diagonal(data.x).mean())

    centers = []
    for index, setting in enumerate(settings):
        if setting.role == "length":
            columns = slice(None) if setting.column is None else setting.column
            centers.append(math.sqrt(x_variances[columns].sum()) or 1.0)
        elif setting.scales:  # Each term of a sum could explain all the variance of y.
            doubled = unit_values + np.eye(len(settings))[index]
            gain = compute_mean_variance(doubled) - compute_mean_variance(unit_values)
            centers.append(y_variance / (gain or 1.0))
        else:
            centers.append(1.0 if setting.role == "shape" else setting.value)
    return HyperparameterPrior(
        mean=np.append(np.log(centers), math.log(y_variance) + _NOISE_MEAN),
        sd=np.array([*(_SDS[each.role] for each in settings), _NOISE_SD]),
        is_free=np.array([*(each.free for each in settings), is_noise_free]),
    )
