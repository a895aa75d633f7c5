"""Figures that hold a claim against the samples. Blue is the claim; orange is the PyMC model."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure

from bayescheck.errors import InputError
from bayescheck.plots import marks
from bayescheck.plots.pairs import draw_pairs
from bayescheck.plots.style import (
    ALARM,
    CYCLE,
    EXACT,
    INK,
    PANEL_LABEL,
    SAMPLED,
    WIDTH,
    evenly,
    grid,
    grid_shape,
    legend_below,
    plain,
    styled,
)
from bayescheck.plots.unknowns import few_ticks, flat_draws, label_of

_MOST_PANELS = 20
_TRACED = 300

CAPTIONS = {
    "marginals": "Each unknown's draws under the claimed density.",
    "density": "The claimed density over the PyMC model's, along a line on which each unknown "
    "varies in turn. A right claim lies on top of it.",
    "pairs": "Draws of the most strongly correlated pairs, under the contours that should hold "
    "50% and 95% of them. A pair that would look like a line has its trend taken off.",
    "tests": "Every test of the draws, in Monte Carlo errors. A right claim leaves a band no more "
    "often than the false-alarm rate.",
    "trace": "ArviZ's trace plot of the first draws. Healthy chains overlap and show no drift.",
}


type Panel = tuple[Callable[[Any], None], float]  # What draws it, and its height.


def panels(result: Any) -> dict[str, Panel]:
    """The kinds of figure that this result has the parts for, but for the trace."""
    sampled = [view for view in result.views if view.samples is not None]
    sliced = [view for view in result.views if view.slices]
    found: dict[str, Panel] = {}
    # With several claims, each panel says whose it is.
    several = len(result.views) > 1
    about = {
        f.view: f"\n({f.claim.partition(' of ')[0].removeprefix('the ')})" if several else ""
        for f in result.findings
    }
    if sampled:
        found["marginals"] = partial(_marginals, sampled, about), _height(len(_shown(sampled)))
    if sliced:
        count = min(sum(min(len(view.labels), 10) for view in sliced), _MOST_PANELS)
        found["density"] = partial(_density, sliced, about), _height(count)
    for view in sampled:
        if len(view.labels) > 1 and view.joint:
            found.setdefault(
                "pairs", (partial(draw_pairs, view), 4.4 if len(view.labels) > 3 else 3.4)
            )
    if result.draws:
        found["tests"] = partial(_tests, result.draws.families), 3.8
    return found


def available(result: Any) -> list[str]:
    kinds = list(result.panels())
    return [*kinds, "trace"] if "marginals" in kinds else kinds


@styled
def draw(result: Any, kind: str) -> Figure:
    kinds, parts = available(result), result.panels()
    if not kinds:
        raise InputError(f"There is nothing to plot. {result.reason}")
    if kind not in ["overview", *kinds]:
        raise InputError(f"This result has no {kind!r} figure, only: overview, {', '.join(kinds)}.")
    if kind == "trace":
        return _trace([view for view in result.views if view.samples is not None])
    names = [kind]
    if kind == "overview":
        names = [each for each in ("predictive", "marginals") if each in kinds]
        unsampled = any(view.slices and view.samples is None for view in result.views)
        # Draws can look right where the density test has found the claim wrong.
        refuted = "density" in kinds and result.density and not result.density.passed
        names = [*names, "density"] if unsampled or refuted else names or kinds[:1]
    heights = [parts[name][1] for name in names]
    figure = plt.figure(figsize=(WIDTH, sum(heights)))
    places = figure.subfigures(len(names), height_ratios=heights, squeeze=False)
    for name, place in zip(names, places.flat, strict=True):
        parts[name][0](place)
        legend_below(place)
    if kind == "overview":
        built_in = any(view.whose == "exact" for view in result.views)
        what = "The closed form" if built_in else "The claim"
        figure.suptitle(f"{what} against the PyMC model: {result.verdict}", weight="bold")
    return figure


def _height(count: int) -> float:
    rows = grid_shape(count)[0]
    return 2.75 if rows == 1 else 0.9 + 1.35 * rows


def _shown(views: list[Any]) -> list[tuple[Any, int]]:
    every = [(view, j) for view in views for j in range(len(view.labels))]
    return [every[i] for i in evenly(len(every), _MOST_PANELS)]


def _note_omissions(figure: Any, views: list[Any]) -> None:
    if (total := sum(len(view.labels) for view in views)) > _MOST_PANELS:
        figure.suptitle(f"{_MOST_PANELS} of the {total} unknowns", fontsize=10)


def _finish(axes: Any, title: str, whole: bool) -> None:
    axes.set(title=title, yticks=[], ylim=(0, None))
    axes.spines["left"].set_visible(False)
    few_ticks(axes.xaxis, whole)


def _marginals(views: list[Any], about: dict[Any, str], figure: Any) -> None:
    shown = _shown(views)
    for (view, j), axes in zip(shown, grid(figure, len(shown)), strict=True):
        values = flat_draws(view)[:, j]
        edges, heights = _histogram(values)
        axes.stairs(heights, edges, fill=True, color=SAMPLED, alpha=0.65, label="sampled")
        whole = not (values % 1).any()
        if marginal := view.marginal and view.marginal(j):
            place = np.union1d(marks.span(edges), marks.span(marginal.ppf([0.005, 0.995])))
            place = np.unique(place.round()) if whole else place
            heights = marginal.pdf(place)
        else:
            edges, heights = _histogram(view.own[:, j])
            place = (edges[1:] + edges[:-1]) / 2
        axes.plot(
            place, heights, "o" if whole else "-", color=EXACT, markersize=3, label=view.whose
        )
        _finish(axes, label_of(view, j) + about[view], whole)
    _note_omissions(figure, views)


def _density(views: list[Any], about: dict[Any, str], figure: Any) -> None:
    lines = [(view, line) for view in views for line in view.slices()][:_MOST_PANELS]
    for (view, line), axes in zip(lines, grid(figure, len(lines)), strict=True):
        look = {"color": SAMPLED, "alpha": 0.65, "label": "PyMC model"}
        if line.discrete:
            axes.bar(line.place, line.model, 1, **look)
        else:
            axes.fill_between(line.place, line.model, linewidth=0, **look)
        style = "o" if line.discrete else "-"
        axes.plot(line.place, line.claimed, style, color=EXACT, markersize=3, label="claimed")
        _finish(axes, plain(line.label, PANEL_LABEL) + about[view], line.discrete)


def _histogram(values: Any) -> tuple[Any, Any]:
    """Edges and densities, without the far tails that would leave the bulk a single bar."""
    low, first, third, high = np.quantile(values, [0.0005, 0.25, 0.75, 0.9995])
    reach = 4 * (third - first)
    edges = np.linspace(max(low, first - reach), min(high, third + reach), 41)
    if not (values % 1).any() and high - low < 200:
        edges = np.arange(np.floor(low) - 0.5, np.ceil(high) + 1)
    elif not (np.diff(edges) > 0).all():  # A stuck sampler.
        edges = low + (abs(low) or 1) * np.linspace(-0.01, 0.01, 41)
    return edges, np.histogram(values, edges)[0] / len(values) / np.diff(edges)


def _tests(families: list[Any], figure: Any) -> None:
    axes = figure.subplots()
    edge = 1.6 * max(family.limit for family in families)
    for place, family in enumerate(families):
        limit, count = family.limit, len(family.scores)
        axes.barh(place, 2 * limit, 0.72, -limit, color=EXACT, alpha=0.18, label="acceptance band")
        height = place + (np.linspace(-0.25, 0.25, count) if count > 1 else np.zeros(1))
        scores, out = np.clip(family.scores, -edge, edge), np.abs(family.scores) > limit
        size = 4 if count < 200 else 1.5
        axes.plot(scores[~out], height[~out], "o", color=INK, markersize=size, label="passes")
        if out.any():
            axes.plot(
                scores[out], height[out], "x", color=ALARM, label="fails (far ones at the edge)"
            )
    axes.set_yticks(range(len(families)), [f"{f.name} ({len(f.scores):,})" for f in families])
    axes.set(
        xlim=(-1.05 * edge, 1.05 * edge), xlabel="sampled minus claimed, in Monte Carlo errors"
    )
    axes.invert_yaxis()


def _trace(views: list[Any]) -> Figure:
    import arviz_plots
    from arviz_base import from_dict

    shown = _shown(views)
    draws = {f"w{i}": view.samples[:, :_TRACED, j] for i, (view, j) in enumerate(shown)}
    rows, columns = grid_shape(len(shown), 2 if len(shown) <= 10 else 4)
    # ArviZ takes labels as variable names, so users' own are put on afterwards.
    # Its warning of a low ESS is about these first draws only; the result has its own.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        collection = arviz_plots.plot_trace(
            from_dict({"posterior": draws}),
            backend="matplotlib",
            col_wrap=columns,
            color=CYCLE * 10,
            visuals={"trace": {"linewidth": 0.6, "alpha": 0.8}, "title": False, "xlabel": False},
            figure_kwargs={"figsize": (WIDTH, 1 + 1.1 * rows), "sharex": True},
        )
    figure = collection.viz["figure"].item()
    for name, (view, j) in zip(draws, shown, strict=True):
        axes = collection.get_target(name, {})
        axes.set_title(label_of(view, j), fontsize=10)
        axes.tick_params(labelsize=8.5)
        few_ticks(axes.yaxis)
    figure.supxlabel(f"the first {draws['w0'].shape[1]} draws of each chain", fontsize=10)
    _note_omissions(figure, views)
    return figure
