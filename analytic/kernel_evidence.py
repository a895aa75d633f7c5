"""The evidence of a Gaussian process, and its slope in each setting.

With C = K + I/β and a = C⁻¹(y − μ),

    ln p(y) = −((y − μ)ᵀa + ln|C| + N ln 2π) / 2,    ∂ ln p/∂θ = tr((aaᵀ − C⁻¹) ∂C/∂θ) / 2.

These are equations 5.8 and 5.9 of Rasmussen and Williams, Gaussian Processes for Machine Learning
(2006). The best μ, and the best overall size of C, have closed forms and so are not searched for.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from bayescheck.analytic.gaussian import LOG_2PI
from bayescheck.analytic.kernels import Kernel
from bayescheck.analytic.numerics import triangular
from bayescheck.analytic.numerics.kernel_factor import least_noise
from bayescheck.analytic.numerics.pairs import Pairs
from bayescheck.inputs import Array


@dataclass(frozen=True, eq=False)
class Landscape:
    """The log evidence over θ: the logarithms of the kernel's settings, and then of 1/β.

    `noise` is each row's variance if that is given, and `mean` is μ if that is.
    """

    kernel: Kernel
    pairs: Pairs
    y: Array
    noise: Array | float | None
    mean: float | None

    @cached_property
    def scalable(self) -> bool:
        return self.noise is None and self.kernel.scalable

    @cached_property
    def scaling(self) -> Array:
        """The direction in θ that only changes the size of C, or zeros if there is none."""
        return np.array([*(each.scales for each in self.kernel.settings()), 1.0]) * self.scalable

    def at(self, theta: Array) -> Place:
        N, own = len(self.y), self.pairs.diagonal
        k, slopes = self.kernel.with_values(iter(np.exp(theta).tolist())).gradient(self.pairs)
        # The noise always stays above what float64 can resolve beside the kernel.
        top, share = own[k[own].argmax()], 2 * least_noise(N)
        noise, noise_slopes = self.noise, np.zeros(len(theta))
        if noise is None:
            noise = math.exp(theta[-1]) + share * k[top]
            noise_slopes[:] = *(share * slope[top] for slope in slopes), math.exp(theta[-1])
        C = self.pairs.upper(k)
        C.flat[:: N + 1] += noise
        R, failed = lapack.dpotrf(C, overwrite_a=True, clean=False)
        if failed or share * k[top] > 1.001 * np.min(noise):
            return Place(self, theta, -math.inf)

        ones, z = triangular.solve(R, self._ones_and_y, transposed=True).T
        shift = ones @ z / (ones @ ones) if self.mean is None else 0
        z = z - shift * ones
        size = z @ z / N if self.scalable else 1
        height = -(z @ z / size + N * (math.log(size) + LOG_2PI)) / 2 - triangular.log_det(R)
        parts = Parts(R, z / math.sqrt(size), slopes, noise_slopes, ones)
        return Place(self, theta, height, self._centre + shift, size, noise, parts)

    @cached_property
    def _centre(self) -> float:
        return float(self.y.mean()) if self.mean is None else self.mean

    @cached_property
    def _ones_and_y(self) -> Array:
        return np.array([np.ones(len(self.y)), self.y - self._centre]).T


@dataclass(frozen=True, eq=False)
class Parts:
    """C = RᵀR and z = R⁻ᵀ(y − μ). ∂C/∂θ is one of `slopes`, plus one of `noise_slopes` times I."""

    R: Array
    z: Array
    slopes: list[Array]
    noise_slopes: Array
    ones: Array


@dataclass(frozen=True, eq=False)
class Place:
    """The evidence is `height` once the kernel and the `noise` are multiplied by `size`."""

    landscape: Landscape
    theta: Array
    height: float
    mean: float = 0.0
    size: float = 1.0
    noise: Array | float = 1.0
    parts: Parts | None = None

    @property
    def slope(self) -> Array:
        return self._derivatives[0]

    @property
    def curvature(self) -> Array:
        """About the mean of the observed curvature and the expected one: (∂C a)ᵀC⁻¹(∂C a) / 2."""
        return self._derivatives[1]

    @cached_property
    def _derivatives(self) -> tuple[Array, Array]:
        assert self.parts
        pairs, parts = self.landscape.pairs, self.parts
        a, inverse = triangular.solve(parts.R, parts.z), lapack.dpotri(parts.R)[0]
        # Each pair off the diagonal stands for two entries.
        weights = 2 * pairs.packed(inverse.T)
        weights[pairs.diagonal] /= 2
        pulls, traces = np.outer(parts.noise_slopes, a), parts.noise_slopes * inverse.trace()
        for j, slope in enumerate(parts.slopes):
            pulls[j] += pairs.times(slope, a)
            traces[j] += np.einsum("i,i", weights, slope)
        white = triangular.solve(parts.R, pulls.T, transposed=True)
        # What the best μ and the best size would follow anyway adds no curvature.
        if self.landscape.mean is None:
            white -= np.outer(parts.ones, parts.ones @ white / (parts.ones @ parts.ones))
        if self.landscape.scalable:
            white -= np.outer(parts.z, parts.z @ white / len(a))
        parts.slopes.clear()  # They are large, and a place may be kept.
        slope, scaling = (pulls @ a - traces) / 2, self.landscape.scaling
        # The slope along that size is rounding, which would set θ adrift.
        slope -= scaling * (scaling @ slope) / max(scaling.sum(), 1)
        return slope, white.T @ white / 2
