"""A kernel's settings, β and the mean, by maximum evidence.

The evidence can have several peaks. So it is climbed from the settings that the user gave, and
from the most promising of some others that are scaled to the data.
"""

import math
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Any

import numpy as np

from bayescheck.analytic.gaussian_process import GaussianProcess, conditioned
from bayescheck.analytic.kernel_evidence import Landscape, Place
from bayescheck.analytic.kernels import Kernel, Setting
from bayescheck.analytic.numerics.climbing import Climber
from bayescheck.analytic.numerics.design import Design
from bayescheck.analytic.numerics.pairs import Pairs
from bayescheck.errors import InputError
from bayescheck.inputs import Array, PrecisionError, whole

MAX_ROWS = 5_000
_MAX_ENTRIES = 400_000_000  # rows² × settings
_TRIED, _ROUNDS = 6, 5
_ROUGH, _FINE = 1e-3, 1e-7  # In the log evidence.
# How far each logarithm may go beyond where it started.
_REACH = {"length": 16, "shape": 16, "period": 10, "variance": 40, "noise": 40}
_HEIGHT = attrgetter("height")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class TunedProcess(GaussianProcess):
    """`chosen` names what the evidence chose beside the kernel's settings: "beta", "mean"."""

    chosen: tuple[str, ...]


def tune_process(
    data: Design, kernel: Kernel, beta: float | None, mean: float | None
) -> TunedProcess:
    settings = [*kernel.settings(), Setting("noise", 1.0, beta is None, scales=beta is None)]
    _refuse_unsuited(data, len(settings), mean)
    kernel.matrix(data.x[:1], data.x[:1])  # It says if it does not suit x.
    noise = None if beta is None else (data.noise.variances if data.noise else 1) / beta
    landscape = Landscape(kernel, Pairs(data.x), data.y, noise, mean)
    best = _highest_peak(landscape, settings)

    sizes = [best.size if each.scales else 1 for each in settings]
    values = np.where(
        [each.free for each in settings],
        np.exp(best.theta) * sizes,
        [each.value for each in settings],
    )
    found = conditioned(
        data,
        kernel.with_values(iter(values.tolist())),
        beta or 1 / (best.size * float(best.noise)),
        float(best.mean),
    )
    chosen = tuple(name for name, held in [("beta", beta), ("mean", mean)] if held is None)
    fields: dict[str, Any] = vars(
        replace(found, notes=_notes(found, beta is None and best.curvature[-1, -1] < 1e-3))
    )
    return TunedProcess(**fields, chosen=chosen)


def _refuse_unsuited(data: Design, settings: int, mean: float | None) -> None:
    if data.y.ndim > 1:
        raise InputError("A kernel is fitted to one output: take one column of y at a time.")
    most = min(MAX_ROWS, math.isqrt(_MAX_ENTRIES // settings))
    whole(len(data.y), "To fit this kernel, the number of rows", 2, most)
    if (data.y == (data.y[0] if mean is None else mean)).all():
        raise InputError("The evidence cannot fit a kernel: y does not vary.")


def _highest_peak(landscape: Landscape, settings: list[Setting]) -> Place:
    free = np.array([each.free for each in settings])
    given = np.log([each.value for each in settings])
    low, high = np.where(free, np.log(_plausible(landscape, settings)).T, given)
    reach = free * np.array([_REACH[each.role] for each in settings])
    span = np.ptp(landscape.pairs.x, axis=0).max()
    # A period must not change by so much that the last of its cycles slips.
    units = [1 / (1 + 6 * span / s.value) if s.role == "period" else 1 for s in settings]
    bounds = np.minimum(low, given) - reach, np.maximum(high, given) + reach
    climber = Climber(landscape.at, *bounds, np.array(units))

    # A kernel of several parts has more peaks: the parts can share the work in many ways.
    parts = sum(each.role == "variance" for each in settings)
    rounds = 1 if parts < 2 else _ROUNDS
    rng, peaks = np.random.default_rng(0), list[Place]()

    def climb_from(starts: Array) -> None:
        here = max(map(landscape.at, starts), key=_HEIGHT)
        if math.isfinite(here.height):
            peaks.append(climber.climb(here, _ROUGH, peaks))

    def spread(margin: Any = 0) -> Array:
        """Each setting takes each of its levels once, in an order of its own."""
        levels = np.tile(np.linspace(0, 1, _TRIED)[:, None], len(settings))
        return low - margin + (high - low + 2 * margin) * rng.permuted(levels, axis=0)

    climb_from(spread())
    climb_from(given[np.newaxis])
    if not peaks:
        raise PrecisionError("The noise that was given is too small for float64. Lower β.")
    lengths = [j for j, each in enumerate(settings) if each.role == "length" and each.free]
    for number in range(rounds - 1):
        best = max(peaks, key=_HEIGHT)
        theta = best.theta + math.log(best.size) * landscape.scaling
        # A part whose variance has died away cannot find its way back, so it starts afresh.
        idle = free & (best.curvature.diagonal() < 0.02)
        afresh = spread(2.5 * np.isin(range(len(settings)), lengths))
        climb_from(np.where(idle, afresh, theta) if number % 2 and idle.any() else afresh)
    return climber.climb(max(peaks, key=_HEIGHT), _FINE)


def _plausible(landscape: Landscape, settings: list[Setting]) -> list[tuple[float, float]]:
    """The range over which each setting is tried at the start."""
    x, y = landscape.pairs.x, landscape.y
    variance = y.var() if landscape.mean is None else np.mean((y - landscape.mean) ** 2)
    spans, size = np.ptp(x, axis=0), landscape.kernel.diagonal(x).mean()
    spacing = len(y) ** (-1 / len(spans)) / len(spans)
    ranges = []
    for each in settings:
        own = spans if each.column is None else np.full(len(spans), spans[each.column])
        span = np.linalg.norm(own) or 1.0
        unit = each.value * variance / size if each.scales else each.value
        by_role = {
            "length": (span * spacing, span),
            "shape": (0.5, 2),
            "period": (each.value, each.value),
            "variance": (unit / 30, unit * 3),
            "noise": (variance / 1000, variance / 3),
        }
        ranges.append(by_role[each.role])
    return ranges


def _notes(found: GaussianProcess, noise_is_idle: bool) -> tuple[str, ...]:
    """The noise is idle if changing it no longer changes the evidence."""
    size = found.kernel.diagonal(found.x).max() * found.beta
    if size < 1e-4:
        return ("The evidence calls these data pure noise: the kernel's variance goes to zero.",)
    if noise_is_idle and size > 1e4:
        return (
            "The curve passes through every point, or so nearly that the noise cannot be measured. "
            "The β shown stands for infinity.",
        )
    return ()
