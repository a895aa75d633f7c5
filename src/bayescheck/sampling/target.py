"""A target: what a claim is tested against. It has a log density, and draws on demand."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from bayescheck.inputs import Array
from bayescheck.progress import Progress, silent
from bayescheck.sampling import prior, samplers
from bayescheck.sampling.coordinates import Coordinates, free_coordinates, starting_at
from bayescheck.sampling.density import Density
from bayescheck.sampling.health import Health, diagnose, diagnose_any_shape
from bayescheck.sampling.options import Options
from bayescheck.sampling.samplers import Run, SamplerError, Settings

THOROUGH, QUICK = 256, 8
_WORK = 4_000_000  # Rows of data × points of one kind.
_PRIOR_DRAWS_PER_POINT = 8
_STARTS = 32
_MIN_VALID_POINTS = 8
NO_VALID_POINT = (
    "neither the model's initial point nor any draw of its prior has a finite log density. "
    "Set a valid `initval` on its unknowns"
)
_SCOUTS, _SCOUT_DRAWS, _SCOUT_WARM_UP = 24, 40, 150


@dataclass(frozen=True, eq=False)
class Chains:
    """The last run, if there was one. `trouble` says why it cannot be trusted, if it cannot.

    With `draws=0` there is neither a run nor trouble.
    `scouted` holds draws of short chains that were started far apart, to find other modes.
    `first_try` says that the first sampler gave healthy draws.
    """

    run: Run | None = None
    health: Health | None = None
    trouble: str | None = None
    scouted: Array | None = None
    first_try: bool = False


@dataclass(eq=False)
class Target:
    """Nothing here ever sees a claim.

    Attributes
    ----------
    effort
        How many points of each kind a search tries, if the data are few.
    accelerator
        Quicker coordinates for a posterior that is known to have one mode.
    reported
        A map from points to what the result's table shows.
    insist
        Whether to try the sturdy sampler when the fast one's draws are unhealthy.
    earlier
        The points from the prior and the chains that these same options have already given.
    """

    density: Density
    options: Options
    progress: Progress = silent
    effort: int = THOROUGH
    accelerator: Callable[[], Coordinates] | None = None
    reported: Callable[[Array], Array] = np.asarray
    insist: bool = True
    earlier: tuple[Array, Chains] | None = None

    def rng(self, purpose: str) -> np.random.Generator:
        """Each purpose has its own stream, so that one test never changes another.

        `purpose` is part of the seed, so it must be a fixed key and never a message.
        """
        return np.random.default_rng([self.options.seed or 0, *purpose.encode()])

    @property
    def search_size(self) -> int:
        return int(np.clip(_WORK // self.density.cost, 4, self.effort))

    @cached_property
    def prior_points(self) -> Array:
        """Points from the prior that the model allows, from the highest density down."""
        if self.earlier:
            return self.earlier[0]
        rng = self.rng("prior")
        count = self.search_size * (1 if self.accelerator else _PRIOR_DRAWS_PER_POINT)
        points = prior.points(self.density, count, rng)
        heights = self.density(points)
        # Draws of a vague prior round to the edge, and those of an ordered one are out of order.
        if np.isfinite(heights).sum() < count / 2 or (self.effort == THOROUGH):
            more = prior.scattered(self.density, max(count // 4, 32), rng)
            points, heights = np.vstack([points, more]), np.append(heights, self.density(more))
        if np.isfinite(heights).sum() < _MIN_VALID_POINTS and not self.accelerator:
            candidates = np.vstack([prior.compute_initial_point(self.density), points])
            starts = candidates[np.isfinite(self.density(candidates))]
            if len(starts):
                points = prior.spread_within_support(self.density, starts, points[:256], rng)
                heights = self.density(points)
        allowed = np.isfinite(heights)
        return points[allowed][np.argsort(-heights[allowed])]

    @property
    def was_sampled(self) -> bool:
        return "chains" in vars(self) and self.options.draws > 0

    @cached_property
    def chains(self) -> Chains:
        if not self.options.draws:
            return Chains()
        if self.earlier:
            return self.earlier[1]
        if not (self.accelerator or len(self.prior_points)):
            return Chains(trouble=NO_VALID_POINT)
        settings = Settings(self.options.draws, self.options.chains, self.options.seed or 0)
        run, health, scouted, failures = None, None, None, []
        for sampler in self._samplers():
            try:
                run = sampler(settings, self.progress)
            except SamplerError as error:
                failures.append(str(error))
                continue
            self.progress("Checking the draws")
            scouted = self._scouted
            health = replace(self._diagnose(run), missed_a_mode=self._missed_a_mode(run, scouted))
            if health.healthy:
                return Chains(run, health, None, scouted, first_try=not failures)
            failures.append(f"with {run.sampler}, {' and '.join(health.problems)}")
            if health.missed_a_mode or not self.insist:
                break
        return Chains(run, health, "; ".join(failures), scouted)

    def smoothed(self, values: Array, discrete: Any = None, rng: Any = None) -> Array:
        """Each discrete value spread over a unit interval, so that none tie.

        `discrete` says which are, if the values are not points.
        """
        discrete = self.density.discrete if discrete is None else discrete
        if not np.any(discrete):
            return values
        return values + discrete * (rng or self._dither).uniform(-0.5, 0.5, values.shape)

    @cached_property
    def _dither(self) -> np.random.Generator:
        return self.rng("dither")

    def _samplers(self) -> Iterator[Callable[[Settings, Progress], Run]]:
        if self.density.discrete.any():
            yield partial(samplers.with_discrete_steps, self.density, self.prior_points[:_STARTS])
        else:
            yield partial(samplers.fast, self._coordinates)
            yield partial(samplers.sturdy, self._coordinates)

    @cached_property
    def _coordinates(self) -> Coordinates:
        if self.accelerator:
            return self.accelerator()
        return free_coordinates(self.density, self.prior_points[:_STARTS])

    def _diagnose(self, run: Run) -> Health:
        reported = self.reported(run.points) if self.accelerator else None
        if self.accelerator and not self._coordinates.has_heavy_tails:
            return diagnose(run.points, run.stats, reported=reported)
        points = self.smoothed(run.points, rng=self.rng("health"))
        health = diagnose_any_shape(points, run.stats, self.density.free_layout.size, reported)
        return replace(health, has_angles=bool(self.density.angle_names))

    @cached_property
    def _scouted(self) -> Array | None:
        """Draws shaped (scout, draw, K), or None where there is no other mode to find."""
        if self.accelerator:
            return None
        self.progress("Looking for other modes")
        # Half start where the density is high, and half wherever the prior reaches.
        best = self.prior_points[: len(self.prior_points) // 8 + 1]
        starts = np.vstack(
            [prior.far_apart(each, _SCOUTS // 2) for each in (best, self.prior_points)]
        )
        settings = Settings(_SCOUT_DRAWS, 1, (self.options.seed or 0) // 2, _SCOUT_WARM_UP)
        found: list[Array] = []
        if self.density.discrete.any():
            with suppress(SamplerError):
                together = replace(settings, chains=len(starts))
                found += list(samplers.with_discrete_steps(self.density, starts, together).points)
        else:
            for number, start in enumerate(starts):
                with suppress(SamplerError):  # A start may well be hopeless.
                    where = starting_at(self._coordinates, self.density, start[None])
                    found.append(
                        samplers.fast(where, replace(settings, seed=settings.seed + number)).flat
                    )
        return np.array(found) if found else None

    def _missed_a_mode(self, run: Run, scouted: Array | None) -> bool:
        """Whether a scout settled where the chains never went, at a density that matters."""
        if scouted is None:
            return False
        low, high = run.flat.min(axis=0), run.flat.max(axis=0)
        outside = ((scouted < low) | (scouted > high)).any(axis=2).mean(axis=1) > 0.9
        if not outside.any():
            return False

        whole = self.density.free_layout.mask(list(self.density.discrete_names))

        def log_mass(points: Array) -> float:
            free = self.density.to_free(points)
            with np.errstate(all="ignore"):
                height = np.median(self.density.in_free_coordinates(free))
                return float(height + np.log(free.std(axis=0) + whole).sum())

        # A short chain underrates its own width, by up to a factor e in each direction.
        least = log_mass(run.flat[:: len(run.flat) // 200]) - 9 - run.flat.shape[1]
        return any(log_mass(scout) > least for scout in scouted[outside])
