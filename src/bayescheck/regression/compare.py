"""Any sampler's draws against a Gaussian."""

import numpy as np
from numpy.typing import ArrayLike

from bayescheck.analytic.gaussian import Gaussian
from bayescheck.analytic.known_noise import Posterior
from bayescheck.analytic.numerics import triangular
from bayescheck.engine.findings import without_draws
from bayescheck.engine.result import Result
from bayescheck.engine.sample_test import standard_normal
from bayescheck.errors import InputError
from bayescheck.inputs import EPS, finite
from bayescheck.regression.closed_form import gaussian_view
from bayescheck.sampling.health import diagnose
from bayescheck.sampling.options import LEVEL, check_level

_CLAIM = "the claim"


def compare(
    draws: ArrayLike,
    mean: ArrayLike | Gaussian,
    cov: ArrayLike | None = None,
    *,
    level: float = LEVEL,
) -> Result:
    """Do these draws, from any sampler, come from N(mean, cov)?

    Parameters
    ----------
    draws : (chain, draw, D)
        In the order in which they were made.
    mean : (D,)
        Or a whole Gaussian, such as a posterior, which keeps digits that `cov` would lose.
    cov : (D, D)
    level
        The false-alarm rate.

    Examples
    --------
    >>> draws = np.random.default_rng(0).normal(size=(4, 1000, 2))
    >>> [compare(draws, [0, 0], spread * np.eye(2)).verdict for spread in (1, 2)]
    ['agree', 'disagree']
    """
    samples, level = finite(draws, "draws").copy(), check_level(level)
    if isinstance(mean, Gaussian) != (cov is None):
        raise InputError("Give a mean and a covariance, or one Gaussian.")
    normal = mean if isinstance(mean, Gaussian) else Gaussian.from_cov(mean, np.asarray(cov))
    size = len(normal.mean)
    if samples.ndim != 3 or samples.shape[2] != size or not samples.size:
        raise InputError(f"draws must be shaped (chain, draw, {size}), not {samples.shape}.")

    health = diagnose(samples)
    trouble = "; ".join(health.problems)
    conditioning = triangular.condition(normal.factor, normal.root) ** (1 if cov is None else 2)
    if EPS * (conditioning + np.abs(normal.factor @ normal.mean).max()) > 1e-4:
        trouble = (
            "rounding hides this Gaussian's narrowest direction. Pass the posterior itself in "
            "place of its mean and covariance, or centre x"
        )
    labels = normal.names if isinstance(normal, Posterior) else [f"w{j}" for j in range(size)]
    view = gaussian_view(normal, labels, samples, "claimed")
    if trouble:
        return Result(findings=[without_draws(_CLAIM, trouble, view)], health=health)
    test = standard_normal(normal.whiten(samples), health.ess, level)
    return Result(findings=[test.finding(_CLAIM, view)], health=health)
