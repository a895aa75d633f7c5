"""The sample test: whitened by a right claim, the draws are N(0, I).

Monte Carlo errors come from batch means, so they hold for autocorrelated chains.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import special

from bayescheck.engine.findings import Finding
from bayescheck.engine.views import View
from bayescheck.inputs import Array

# Monte Carlo errors are themselves estimates, so only this share of the false-alarm rate is spent.
_SPENT = 0.5
_POWER = 0.95
_MAX_BATCHES = 128
# With fewer effective draws in a batch, neighbouring batches are no longer independent.
_ESS_PER_BATCH = 25
_MOST_DEPENDENT = 50
_MAX_SCORE = 37.0  # Beyond it a tail probability underflows.


@dataclass(frozen=True, eq=False)
class Family:
    """Tests of one kind. A score is a test's distance from the claim, on a N(0, 1) scale."""

    name: str
    scores: Array
    limit: float

    @property
    def worst(self) -> float:
        return float(np.abs(self.scores).max())

    @property
    def passed(self) -> bool:
        return self.worst <= self.limit


@dataclass(frozen=True, eq=False)
class SampleTest:
    """The tests, and the errors that they would catch 95% of the time.

    `mean_resolution` is a shift in any direction, in posterior sds. `variance_resolution` is a
    relative error in the whole covariance.
    """

    families: list[Family]
    mean_resolution: float = math.nan
    variance_resolution: float = math.nan

    @property
    def passed(self) -> bool:
        return all(family.passed for family in self.families)

    @property
    def count(self) -> int:
        return sum(len(family.scores) for family in self.families)

    def compute_resolution(self, standard_errors: Iterable[Array]) -> float:
        """Return the error that any of the tests would detect, from their standard errors."""
        largest = np.concatenate([np.ravel(each) for each in standard_errors]).max(initial=0)
        limit = max(family.limit for family in self.families)
        return float((limit + special.ndtri(_POWER)) * largest) or math.inf

    def finding(
        self, claim: str, view: View | None = None, resolution: tuple[float, str] | None = None
    ) -> Finding:
        """`resolution` is a value and its unit. By default it is `mean_resolution`."""
        value, unit = resolution or (self.mean_resolution, "sd in the mean")
        failures = sum(int((abs(each.scores) > each.limit).sum()) for each in self.families)
        worst = max(self.families, key=lambda family: family.worst / family.limit)
        measured = (
            f"{self.count - failures:,} of {self.count:,} comparisons pass. The "
            f"{'worst' if failures else 'closest call'} is in the {worst.name}: {worst.worst:.1f} "
            f"Monte Carlo errors, where {worst.limit:.1f} are allowed."
        )
        create_finding = partial(
            Finding, claim, "sample test", resolution=value, resolution_unit=unit
        )
        if not self.passed:
            failed = ", ".join(family.name for family in self.families if not family.passed)
            reason = f"The draws depart from {claim} in: {failed}."
            return create_finding("failed", reason, measured, self, view)
        reason = f"The draws match {claim}."
        if math.isfinite(self.mean_resolution):
            reason += (
                f" They would have caught a mean off by {self.mean_resolution:.2g} sd, or a "
                f"variance off by {self.variance_resolution:.1%}."
            )
        return create_finding("passed", reason, measured, self, view)


def families(scores: dict[str, Array], level: float) -> list[Family]:
    """Share out the false-alarm rate by Bonferroni's rule: among families, then within each."""
    scores = {name: values for name, values in scores.items() if len(values)}
    share = _SPENT * level / len(scores)
    return [
        Family(name, values, -special.ndtri(share / len(values) / 2))
        for name, values in scores.items()
    ]


def average_scores(values: Array, ess: float, floor: Array | float = 0.0) -> Array:
    """How far from zero the mean of each quantity is, for values shaped (chain, draw, M).

    Hall's transformation (1992) takes out the effect that their skewness has on Student's t.
    No standard error counts as less than `floor`.
    """
    means = _batches(values, _per_chain(values, ess)).mean(axis=1)
    error, offsets = _standard_error(means), values - values.mean(axis=(0, 1))
    squares = offsets * offsets
    variance = np.maximum(squares.mean(axis=(0, 1)), 1e-100)
    skew = np.clip((squares * offsets).mean(axis=(0, 1)) * error / variance**2, -0.5, 0.5)
    # The floor comes first, or the cubic below would blow up a gap that is all round-off error.
    total_error = np.hypot(error, floor)
    t, skew = means.mean(axis=0) / total_error, skew * (error / total_error) ** 3
    t = t + skew * (2 * t**2 + 1) / 6 + skew**2 * t**3 / 27
    return _t_scores(means, t * error)


def standard_errors(values: Array, ess: float, floor: Array | float = 0.0) -> Array:
    """Of the mean of each quantity, for values shaped (chain, draw, M). None is below `floor`."""
    return np.hypot(_standard_error(_batches(values, _per_chain(values, ess)).mean(axis=1)), floor)


def uncorrelated(values: Array) -> Array:
    """Turn values shaped (chain, draw, ..., M) onto the principal axes of their last dimension.

    Noise that the M quantities share then stays on a few axes, and the others are sharp tests.
    """
    offsets = np.moveaxis((values - values.mean(axis=(0, 1))).reshape(-1, *values.shape[2:]), 0, -1)
    _, axes = np.linalg.eigh(offsets @ offsets.swapaxes(-1, -2))
    return np.einsum("cd...m,...mk->cd...k", values, axes).reshape(*values.shape[:2], -1)


def whitening(values: Array, ess: float, floor: float) -> Array:
    """A matrix that gives the errors of the means of values shaped (n, M) a length of about one."""
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(values.T)) / ess)
    return axes / np.sqrt(np.maximum(variances, 0) + floor**2)


def standard_normal(
    whitened: Array, ess: float, level: float, reference: Array | None = None
) -> SampleTest:
    """Test draws shaped (chain, draw, K), whitened by the claim.

    Parameters
    ----------
    ess
        The least effective sample size, which sets the length of a batch.
    reference : (n, K)
        Where whitening is only approximate: the claim's own draws, whitened alike. The sampled
        statistics are then compared with theirs.
    """
    batches = _batches(whitened, _per_chain(whitened, ess))
    errors = _errors(batches)
    count, size = errors["means"].shape
    if reference is not None:
        own = _batches(reference[None], count)
        expected = _errors(own)
        errors = {name: errors[name] - expected[name] for name in errors}

    # Hotelling's test needs several times more batches than dimensions.
    groups = np.array_split(errors["means"], math.ceil(4 * size / count), axis=1)
    radius = errors["radius"]
    scores = {
        "means": _t_scores(errors["means"]),
        "mean vector": np.array([_joint_score(group) for group in groups]),
        "variances": _variance_scores(errors["variances"]),
        "total variance": _variance_scores(errors["variances"].mean(axis=1, keepdims=True)),
        "correlations": _t_scores(errors["correlations"]),
        "shape": np.r_[_t_scores(radius[:, :2]), _joint_score(radius), _t_scores(errors["size"])],
    }
    if reference is not None and size > 1:
        scores["dependence"] = _t_scores(_third_moments(batches) - _third_moments(own))
    found = families(scores, level)
    return SampleTest(found, *_resolution(errors, groups, _SPENT * level / len(found)))


def _per_chain(draws: Array, ess: float) -> int:
    return max(1, int(min(_MAX_BATCHES, ess / _ESS_PER_BATCH)) // len(draws))


def _batches(draws: Array, per_chain: int) -> Array:
    """Consecutive draws, shaped (batch, draw, K)."""
    chains, length, size = draws.shape
    kept = length // per_chain
    return draws[:, : kept * per_chain].reshape(chains * per_chain, kept, size)


def _errors(batches: Array) -> dict[str, Array]:
    """Each batch's statistics, less their values under N(0, I)."""
    _, length, size = batches.shape
    upper = np.triu_indices(size, 1)
    moments = batches.transpose(0, 2, 1) @ batches / length
    # For a Gaussian, the χ² CDF of the squared radius is uniform: Legendre polynomials of it
    # have mean zero. They see heavy tails that leave the covariance as it is.
    uniform = special.chdtr(size, np.einsum("bij,bij->bi", batches, batches))
    return {
        "means": batches.mean(axis=1),
        "variances": moments.diagonal(axis1=1, axis2=2) - 1,
        "correlations": moments[:, *upper],
        "radius": np.polynomial.legendre.legvander(2 * uniform - 1, 4)[..., 1:].mean(axis=1),
        "size": np.abs(batches).mean(axis=(1, 2))[:, None] - math.sqrt(2 / math.pi),
    }


def _third_moments(batches: Array) -> Array:
    """The means of zᵢzⱼ², which see one unknown set another's spread, as a precision does."""
    z = batches[..., :_MOST_DEPENDENT].clip(-3, 3)
    return (z.transpose(0, 2, 1) @ z**2 / z.shape[1]).reshape(len(z), -1)


def _standard_error(errors: Array) -> Array:
    # The floor is for a claim so far off that a bounded statistic never moves.
    return np.maximum(errors.std(axis=0, ddof=1) / math.sqrt(len(errors)), 1e-100)


def _score(tail: Array) -> Array:
    return np.minimum(-special.ndtri(tail), _MAX_SCORE)


def _t_scores(errors: Array, centre: Array | None = None) -> Array:
    t = (errors.mean(axis=0) if centre is None else centre) / _standard_error(errors)
    return np.sign(t) * _score(special.stdtr(len(errors) - 1, -np.abs(t)))


def _variance_scores(errors: Array) -> Array:
    """A mean of squares is skewed; its cube root is close to Gaussian (Wilson and Hilferty)."""
    root = np.cbrt(1 + errors.mean(axis=0))
    return _t_scores(errors, 3 * (root - 1) * root**2)


def _joint_score(errors: Array) -> float:
    """Hotelling's T²."""
    count, size = errors.shape
    scaled = errors / _standard_error(errors)
    mean = scaled.mean(axis=0)
    squared = count * mean @ np.linalg.lstsq(np.atleast_2d(np.cov(scaled.T)), mean)[0]
    ratio = squared * (count - size) / (size * (count - 1))
    return float(_score(special.fdtrc(size, count - size, ratio) / 2))


def _resolution(errors: dict[str, Array], groups: list[Array], share: float) -> tuple[float, float]:
    count, size = groups[0].shape
    critical = special.fdtri(size, count - size, 1 - share / len(groups))
    needed = special.ncfdtrinc(size, count - size, 1 - _POWER, critical)
    shift = math.sqrt(needed * len(groups)) * _standard_error(errors["means"]).max()
    reach = special.stdtrit(count - 1, [1 - share / 2, _POWER]).sum()
    return float(shift), float(reach * _standard_error(errors["variances"].mean(axis=1)))
