"""Simulation-based calibration: among right posterior draws, the truth's rank is uniform."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from bayescheck import summary
from bayescheck.analytic.bases import BasisLike
from bayescheck.analytic.gaussian import GaussianLike, as_gaussian
from bayescheck.analytic.known_noise import posterior
from bayescheck.analytic.numerics.design import without_targets
from bayescheck.engine.findings import Finding, Verdict, decide
from bayescheck.errors import InputError
from bayescheck.inputs import Array, positive, whole
from bayescheck.progress import Progress, shown
from bayescheck.sampling.options import LEVEL, check_level

if TYPE_CHECKING:
    from matplotlib.figure import Figure

type Method = Literal["closed form", "twin"] | Callable[[Array, Array, float, float], GaussianLike]

_DRAWS = 99  # So a rank is one of 100 values.
_THINNING = 4  # Ranks need independent draws; NUTS forgets within about this many.
_WARM_UP = 200


@dataclass(frozen=True, eq=False, repr=False)
class Calibration(summary.Printed):
    """`ranks` is shaped (data sets, quantities): each weight, then the log likelihood."""

    names: list[str]
    ranks: Array
    failed_runs: int = 0
    level: float = LEVEL

    # Shares of the ranks at which their distribution is compared with the uniform one.
    checkpoints = np.r_[1, 2, 5:100:5, 98, 99] / (_DRAWS + 1)

    @property
    def counts(self) -> Array:
        """How many ranks lie below each checkpoint, shaped (quantities, checkpoints)."""
        return (self.ranks[:, :, None] < (self.checkpoints * (_DRAWS + 1)).round()).sum(axis=0)

    @property
    def band(self) -> tuple[Array, Array]:
        """The counts that uniform ranks stay within, all at once, but for the `level`."""
        level = self.level / (len(self.names) * len(self.checkpoints))
        return stats.binom.interval(1 - level, len(self.ranks), self.checkpoints)

    @property
    def miscalibrated(self) -> list[str]:
        (low, high), counts = self.band, self.counts
        outside = ((counts < low) | (counts > high)).any(axis=1)
        return [name for name, out in zip(self.names, outside, strict=True) if out]

    @property
    def findings(self) -> list[Finding]:
        low, high = self.band
        # The band's whole width: half to reach its edge, and half for the counts' own noise.
        resolution = float((high - low).max() / len(self.ranks)) if len(self.ranks) else np.inf
        found = partial(
            Finding,
            "the method",
            "rank test",
            resolution=resolution,
            resolution_unit="in the CDF of the ranks",
        )
        if self.failed_runs:
            failed = f"The sampler failed or diverged on {self.failed_runs} simulated data sets."
            return [found("undecided", failed)]
        among = f"Over {len(self.ranks):,} simulated data sets, the ranks"
        if self.miscalibrated:
            return [
                found("failed", f"{among} are not uniform for: {', '.join(self.miscalibrated)}.")
            ]
        return [found("passed", f"{among} of every weight and of the log likelihood are uniform.")]

    @property
    def verdict(self) -> Verdict:
        return decide(self.findings)[0]

    @property
    def reason(self) -> str:
        return " ".join(decide(self.findings)[1])

    def plot(self) -> Figure:
        from bayescheck.plots import workflow

        return workflow.calibration(self)

    def sections(self) -> list[summary.Section]:
        return [summary.verdict(self.verdict, self.reason)]


def calibrate(
    x: ArrayLike,
    basis: BasisLike = None,
    *,
    alpha: float,
    beta: float,
    method: Method = "closed form",
    datasets: int = 500,
    seed: int | None = None,
    level: float = LEVEL,
    progress: Progress | bool | None = None,
) -> Calibration:
    """Draw weights from the prior and y from them, fit, and rank the truth among posterior draws.

    `method` is "closed form", "twin" for the PyMC model, or a function
    (Phi, y, alpha, beta) -> (mean, cov). `level` and `progress` are as in `Options`.

    Examples
    --------
    >>> from bayescheck import Polynomial
    >>> calibrate([0, 1, 2], Polynomial(1), alpha=1, beta=4, seed=0).verdict
    'agree'
    """
    alpha, beta = positive(alpha, "alpha"), positive(beta, "beta")
    level, datasets = check_level(level), whole(datasets, "datasets", 20, 1_000_000)
    data = without_targets(x, basis)
    phi, size, rng = data.matrix(), data.limited_size, np.random.default_rng(seed)
    if not (callable(method) or method in ("closed form", "twin")):
        raise InputError(f"method must be 'closed form', 'twin' or a function, not {method!r}.")

    def draw(y: Array) -> Array | None:
        if method == "twin":
            return _sampled(phi, y, alpha, beta, int(rng.integers(2**32)))
        if callable(method):
            fitted = method(phi.copy(), y.copy(), alpha, beta)
            return as_gaussian(fitted, size, "method's result").sample(_DRAWS, rng)
        return posterior(data.as_given[0], y, basis, alpha=alpha, beta=beta).sample(_DRAWS, rng)

    ranks = []
    with shown(progress) as report:
        for number in range(datasets):
            if method == "twin" and number % 10 == 0:
                report(f"Sampling: {number / datasets:.0%}")
            truth = rng.normal(0, alpha**-0.5, size)
            y = rng.normal(phi @ truth, beta**-0.5)
            if (draws := draw(y)) is not None:
                weights = np.vstack([truth, draws])
                # Only the log likelihood exposes a "posterior" that ignores the data.
                misfit = ((y - weights @ phi.T) ** 2).sum(axis=1)
                quantities = np.column_stack([weights, -misfit])[:, : size + bool(len(y))]
                ranks.append((quantities[1:] < quantities[0]).sum(axis=0))
    names = [*data.features.names, "log likelihood"][: size + bool(len(phi))]
    return Calibration(names, np.reshape(ranks, (-1, len(names))), datasets - len(ranks), level)


def _sampled(phi: Array, y: Array, alpha: float, beta: float, seed: int) -> Array | None:
    # Imported here, as the other methods do without PyMC.
    from bayescheck.regression.given import with_known_noise
    from bayescheck.sampling import graphs, samplers

    with graphs.in_float64():
        where = with_known_noise(phi, y, beta, alpha**-0.5)
        try:
            run = samplers.fast(where, samplers.Settings(_DRAWS * _THINNING, 1, seed, _WARM_UP))
        except samplers.SamplerError:
            return None
    return None if run.stats["diverging"].any() else run.points[0, ::_THINNING]
