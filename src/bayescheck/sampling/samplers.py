"""The samplers. Work is limited by counting steps, not seconds, so a seed fixes the result."""

import signal
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import nutpie
import pyarrow as pa
import pymc as pm

from bayescheck.inputs import Array
from bayescheck.progress import Progress, silent
from bayescheck.sampling.compile_cache import run_with_cache_recovery
from bayescheck.sampling.coordinates import Coordinates
from bayescheck.sampling.density import Density

# A well-adapted chain needs a depth of 3 or 4. The cap ends a stalled run.
_MAX_DEPTH = 8
# PyMC's samplers give up after this many gradients a draw, on average.
_STEP_BUDGET = 64
_FAST_WARM_UP, _STURDY_WARM_UP = 600, 2000
# nutpie's names for the statistics that ArviZ looks for.
_ARVIZ_NAMES = {"maxdepth_reached": "reached_max_treedepth", "depth": "tree_depth", "logp": "lp"}


class SamplerError(RuntimeError):
    """A sampler ended without draws."""


@dataclass(frozen=True)
class Settings:
    draws: int
    chains: int
    seed: int
    warm_up: int | None = None  # Each sampler has its own default.


@dataclass(frozen=True, eq=False)
class Run:
    """`points` is shaped (chain, draw, K); `stats` holds the sampler's statistics by name."""

    sampler: str
    points: Array
    stats: dict[str, Any]

    def __post_init__(self) -> None:
        self.points.flags.writeable = False  # Several results may share them.

    @property
    def flat(self) -> Array:
        return self.points.reshape(-1, self.points.shape[-1])


def fast(coordinates: Coordinates, settings: Settings, progress: Progress = silent) -> Run:
    """nutpie's NUTS with a diagonal mass matrix."""
    name, done, warm_up = "nutpie's NUTS", 0.0, settings.warm_up or _FAST_WARM_UP

    def note(chains: list[Any]) -> None:
        nonlocal done
        done = sum(c.finished_draws for c in chains) / sum(c.total_draws for c in chains)

    if not coordinates.sloping:  # nutpie would panic, and print a stack trace.
        raise SamplerError(f"{name} cannot start where the density is level")
    with _failures_named(name):
        progress("Compiling the PyMC model")
        compiled = run_with_cache_recovery(
            partial(coordinates.program.for_nutpie, coordinates.starts, coordinates.data)
        )
        progress("Sampling")
        # A blocking call would swallow Ctrl-C and return half a trace.
        start = partial(
            nutpie.sample,
            compiled,
            draws=settings.draws,
            tune=warm_up,
            chains=settings.chains,
            seed=settings.seed,
            maxdepth=_MAX_DEPTH,
            target_accept=0.95 if coordinates.curved else 0.8,
            return_raw_trace=True,  # Making a DataTree takes longer than a short chain does.
            progress_bar=False,
            progress_callback=None if progress is silent else note,
            blocking=False,
        )
        trace = _run_nutpie(start, lambda: progress(f"Sampling: {done:.0%}"))
    draws, stats = (_columns(chains, warm_up) for chains in trace.get_arrow_trace())
    stats = {_ARVIZ_NAMES.get(key, key): each for key, each in stats.items()}
    return _from_theta(name, coordinates, draws["theta"], stats)


def sturdy(coordinates: Coordinates, settings: Settings, progress: Progress = silent) -> Run:
    """PyMC's own NUTS with a full mass matrix and small steps: slower, and harder to defeat."""
    name = "PyMC's NUTS"
    with _failures_named(name):
        model = coordinates.program.as_model(coordinates.starts.shape[1], coordinates.data)
        starts = np.random.default_rng(settings.seed).choice(coordinates.starts, settings.chains)
        trace = _by_pymc(
            model,
            settings,
            progress,
            initvals=[{"theta": start} for start in starts],
            init="adapt_full",
            target_accept=0.99 if coordinates.curved else 0.9,
        )
    return _from_theta(name, coordinates, trace.posterior["theta"].values, _stats(trace))


def with_discrete_steps(
    density: Density, starts: Array, settings: Settings, progress: Progress = silent
) -> Run:
    """NUTS cannot move a discrete unknown, so PyMC picks a kind of step for each variable."""
    name = "PyMC's steps for discrete unknowns"
    chosen = np.resize(starts, (settings.chains, starts.shape[1]))
    initvals = [
        {n: part.astype(density.unknowns[n].dtype) for n, part in density.layout.split(p).items()}
        for p in chosen
    ]
    with _failures_named(name):
        trace = _by_pymc(density.model, settings, progress, initvals=initvals, init="adapt_diag")
    draws = {each: trace.posterior[each].values for each in density.unknowns}
    return Run(name, density.layout.join(draws, settings.chains, settings.draws), _stats(trace))


def _run_nutpie(start: Callable[[], Any], report: Callable[[], None]) -> Any:
    sampler = None
    try:
        with _interrupts_held():
            sampler = start()
        while True:
            with _interrupts_held(), suppress(TimeoutError):
                return sampler.wait(timeout=0.25)
            report()
    except KeyboardInterrupt:
        if sampler:
            sampler.cancel()
        raise


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """Ctrl-C in Python code that nutpie's Rust has called ends in a panic, so it must wait."""
    held: list[int] = []
    hears_signals = threading.current_thread() is threading.main_thread()
    handlers = {
        number: signal.signal(number, lambda number, frame: held.append(number))
        for number in (signal.SIGINT, signal.SIGTERM)
        if hears_signals and callable(signal.getsignal(number))
    }
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if held:
            signal.raise_signal(held[0])


def _by_pymc(model: pm.Model, settings: Settings, progress: Progress, **options: Any) -> Any:
    return run_with_cache_recovery(partial(_sample_with_pymc, model, settings, progress, options))


def _sample_with_pymc(
    model: pm.Model, settings: Settings, progress: Progress, options: dict[str, Any]
) -> Any:
    warm_up = settings.warm_up or _STURDY_WARM_UP
    per_chain = settings.draws + warm_up
    total = settings.chains * per_chain
    done, steps = 0, 0

    def watch(trace: Any, draw: Any) -> None:
        nonlocal done, steps
        if done < draw.chain * per_chain:  # Ctrl-C ends one chain, and PyMC starts the next.
            raise InterruptedError
        done, steps = done + 1, steps + sum(each.get("tree_size", 0) for each in draw.stats)
        if steps > _STEP_BUDGET * total:
            raise SamplerError("it stalled")
        if done % 500 == 0:
            progress(f"Sampling with PyMC's own sampler: {done / total:.0%}")

    progress("Compiling for PyMC's own sampler")
    with warnings.catch_warnings(action="ignore"), suppress(InterruptedError):
        trace = pm.sample(
            settings.draws,
            tune=warm_up,
            chains=settings.chains,
            cores=1,
            random_seed=settings.seed,
            nuts_sampler="pymc",
            var_names=[variable.name for variable in model.free_RVs],
            callback=watch,
            quiet=True,
            compute_convergence_checks=False,
            model=model,
            **options,
        )
    if done < total:  # pm.sample swallows Ctrl-C.
        raise KeyboardInterrupt
    return trace


@contextmanager
def _failures_named(sampler: str) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt, SystemExit:
        raise
    except BaseException as error:  # A panic in nutpie's Rust is not an Exception.
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise SamplerError(f"{sampler} failed: {cause}") from error


def _from_theta(sampler: str, coordinates: Coordinates, theta: Array, stats: dict[str, Any]) -> Run:
    points = coordinates.to_points(theta.reshape(-1, theta.shape[-1]))
    return Run(sampler, points.reshape(*theta.shape[:2], -1), stats)


def _columns(chains: list[Any], warm_up: int) -> dict[str, Array]:
    """nutpie gives a table for each chain. Its numbers after warm-up, shaped (chain, draw, ...)."""
    tables = [pa.record_batch(chain).slice(warm_up) for chain in chains]
    shape, found = (len(tables), tables[0].num_rows), {}
    for name in tables[0].column_names:
        column = pa.concat_arrays([table[name] for table in tables])
        if name == "theta":
            found[name] = column.flatten().to_numpy().reshape(*shape, -1)
        elif pa.types.is_primitive(column.type) and name not in ("chain", "draw"):
            filled = column.fill_null(0) if pa.types.is_integer(column.type) else column
            found[name] = filled.to_numpy(zero_copy_only=False, writable=True).reshape(shape)
    return found


def _stats(trace: Any) -> dict[str, Any]:
    return {
        name: values.values
        for name, values in trace.sample_stats.data_vars.items()
        if values.ndim == 2 and values.dtype.kind in "biuf" and not name.startswith("perf_")
    }
