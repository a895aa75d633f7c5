"""The prior and the noise for the PyMC side, straight from what the user gave."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pymc as pm
from scipy.linalg import solve_triangular

from bayescheck.inputs import Array, per_weight, whole
from bayescheck.models import known_noise, unknown_noise
from bayescheck.sampling.accelerator import accelerated
from bayescheck.sampling.coordinates import Coordinates

MAX_JOINT_ROWS = 2_000  # The density test factorises their covariance again and again.


@dataclass(frozen=True, eq=False)
class GivenNoise:
    """`beta` for all the rows or for each, or else their covariance."""

    beta: Any
    cov: Array | None = None

    def __post_init__(self) -> None:
        if self.cov is not None:
            whole(len(self.cov), "To verify correlated rows, their number", 1, MAX_JOINT_ROWS)

    @property
    def even(self) -> bool:
        return self.cov is None and np.ndim(self.beta) == 0

    @property
    def sd(self) -> float:
        """That of a new observation: the root of the rows' mean variance."""
        return math.sqrt(np.mean(1 / self.beta if self.cov is None else self.cov.diagonal()))

    @property
    def log_scale(self) -> float:
        """What `evened` adds to a log density of y."""
        if self.even:
            return 0.0
        return float(np.log(self._root if self.cov is None else self._root.diagonal()).sum())

    def evened(self, phi: Array, y: Array) -> tuple[Array, Array, float]:
        """Φ, y and one β that give the same posterior."""
        if self.even:
            return phi, y, self.beta
        if self.cov is None:
            return phi / self._root[:, None], y / self._root, 1.0
        both = solve_triangular(self._root, np.column_stack([phi, y]), lower=True)
        return both[:, :-1], both[:, -1], 1.0

    @cached_property
    def _root(self) -> Array:
        return self.beta**-0.5 if self.cov is None else np.linalg.cholesky(self.cov)


@dataclass(frozen=True, eq=False)
class GivenPrior:
    """`build` is the PyMC model that takes these `arguments`, and `root` is a root of S₀."""

    build: Callable[..., pm.Model]
    arguments: dict[str, Any]
    root: Any

    @staticmethod
    def of(alpha: Any, prior: Any, names: Sequence[str]) -> GivenPrior:
        if prior is not None:
            mean, lower = mean_and_root(prior)
            return GivenPrior(known_noise.model_with_prior, {"m0": mean, "L0": lower}, lower)
        alpha = per_weight(alpha, names)
        if not np.all(alpha):
            flat = {"alpha": np.full(len(names), alpha)}
            return GivenPrior(known_noise.model_with_flat_weights, flat, None)
        root = np.diag(alpha**-0.5) if np.ndim(alpha) else alpha**-0.5
        return GivenPrior(known_noise.model, {"alpha": alpha}, root)

    def in_full(self, size: int) -> dict[str, Array]:
        """m₀ and L₀, for a prior that is not flat."""
        lower = self.root if np.ndim(self.root) else self.root * np.eye(size)
        return {"m0": self.arguments.get("m0", np.zeros(size)), "L0": lower}

    def model(self, phi: Array, y: Array, noise: GivenNoise) -> pm.Model:
        if noise.cov is None:
            return self.build(phi, y, **self.arguments, beta=noise.beta)
        if self.root is None:
            return self.build(phi, y, **self.arguments, beta=None, noise_cov=noise.cov)
        full = self.in_full(phi.shape[1])
        return known_noise.model_with_prior(phi, y, full["m0"], full["L0"], 0, noise.cov)

    def accelerated(self, phi: Array, y: Array, noise: GivenNoise) -> Coordinates:
        phi, y, beta = noise.evened(phi, y)
        if self.root is not None:
            return with_known_noise(phi, y, beta, self.root, self.arguments.get("m0"))
        # With a flat prior on some weights, that on each other is like an observation of zero.
        rows = np.diag(np.sqrt(self.arguments["alpha"] / beta))
        phi, y, flat = np.vstack([phi, rows]), np.pad(y, (0, len(rows))), {"alpha": 0, "beta": beta}
        return accelerated(self.build, phi, y, flat, prior_root=None)


def with_known_noise(
    phi: Array, y: Array, beta: float, root: Array | float, origin: Array | None = None
) -> Coordinates:
    """For the prior N(origin, root rootᵀ). In units of `root`, each is the course's model."""
    unit = {"alpha": 1.0, "beta": beta}
    return accelerated(known_noise.model, phi, y, unit, prior_root=root, origin=origin)


def with_unknown_noise(
    phi: Array, y: Array, a0: float, b0: float, root: Array | float, origin: Array | None = None
) -> Coordinates:
    """The same, for the prior N(origin, σ² root rootᵀ)."""
    misses = y if origin is None else y - phi @ origin
    variance, unit = (
        (b0 + float(misses @ misses)) / (a0 + len(y)),
        {"penalty": 1.0, "a0": a0, "b0": b0},
    )
    return accelerated(
        unknown_noise.model, phi, y, unit, prior_root=root, origin=origin, variance=variance
    )


def mean_and_root(prior: Any) -> tuple[Array, Array]:
    """m₀ and the Cholesky factor of S₀, from a Gaussian or a pair (mean, cov)."""
    if isinstance(prior, tuple | list):
        cov = np.atleast_2d(np.asarray(prior[1], dtype=float))
        return np.array(prior[0], dtype=float).ravel(), np.linalg.cholesky(cov)
    lower = np.linalg.qr(prior.root.T, mode="r").T
    return prior.mean, lower * np.sign(lower.diagonal())
