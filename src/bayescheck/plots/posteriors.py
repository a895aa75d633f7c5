"""Teaching figures for posteriors: learning, prediction and evidence."""

from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure

from bayescheck.analytic.bases import Basis
from bayescheck.analytic.evidence import maximize_evidence
from bayescheck.analytic.known_noise import posterior
from bayescheck.analytic.polynomial import Polynomial
from bayescheck.errors import InputError
from bayescheck.inputs import Array
from bayescheck.plots import marks
from bayescheck.plots.style import ALARM, EXACT, GREY, WIDTH, legend_below, row, styled


@styled
def learning(x: Array, y: Array, alpha: float, beta: float, counts: Sequence[int]) -> Figure:
    """A straight line's posterior after each of `counts` points, over weights and over lines."""
    figure, panels = plt.subplots(2, len(counts), figsize=(WIDTH, 4.8), sharex="row", sharey="row")
    line, ends = Polynomial(1), np.array([x.min(), x.max()])
    for (above, below), count in zip(panels.T, counts, strict=True):
        exact = posterior(x[:count], y[:count], line, alpha=alpha, beta=beta)
        drawn = exact.sample(12, seed=0)
        marks.ellipses(above, exact.mean, exact.root, "50% and 95% of the posterior")
        above.plot(*drawn.T, ".", color=GREY, markersize=3)
        title = {0: "The prior", 1: "After 1 point"}.get(count, f"After {count} points")
        above.set(title=title, xlabel="intercept")
        below.plot(ends, line(ends) @ drawn.T, color=GREY, linewidth=0.7, label="drawn from it")
        marks.points(below, x[:count], y[:count])
        below.set_xlabel("x")
    panels[0, 0].set_ylabel("slope")
    panels[1, 0].set_ylabel("y")
    legend_below(figure)
    return figure


@styled
def bands(fits: dict[str, tuple[Any, Array, Array]], margin: float = 0.05) -> Figure:
    """A panel for each title: (a posterior with `predict`, x, y), with its predictive bands."""
    figure, panels = row(len(fits), 3.3, sharey=True)
    every_x, every_y = (np.concatenate([fit[part] for fit in fits.values()]) for part in (1, 2))
    line, reach = marks.span(every_x, margin), 0.5 * np.ptp(every_y)
    for axes, (title, (exact, x, y)) in zip(panels, fits.items(), strict=True):
        marks.band(axes, line, exact.predict(line))
        marks.points(axes, x, y)
        axes.set(title=title, xlabel="x", ylim=(every_y.min() - reach, every_y.max() + reach))
    panels[0].set_ylabel("y")
    legend_below(figure)
    return figure


@styled
def evidence(x: Array, y: Array, basis: Basis) -> Figure:
    """The log evidence over α and β, and the fit at its two highest peaks."""
    peaks = [peak for peak in maximize_evidence(x, y, basis).peaks if not peak.boundary][:2]
    if not peaks:
        raise InputError("The evidence has no finite peak to draw.")
    figure, (surface, *panels) = row(1 + len(peaks), 3.5)
    places = np.log10([(peak.alpha, peak.beta) for peak in peaks])
    margin = np.array([2, 1])
    alphas, betas = np.logspace(places.min(axis=0) - margin, places.max(axis=0) + margin, 45).T
    heights = [
        [posterior(x, y, basis, alpha=a, beta=b).log_evidence for a in alphas] for b in betas
    ]
    levels = np.ceil(peaks[0].log_evidence) + np.arange(-10, 1)
    shading = surface.contourf(alphas, betas, heights, levels, cmap="Blues")
    figure.colorbar(shading, ticks=levels[::5])
    surface.set(xscale="log", yscale="log", xlabel="α", ylabel="β", title="Log evidence")
    for axes, peak, letter in zip(panels, peaks, "AB", strict=False):
        box = {"boxstyle": "circle,pad=0.15", "facecolor": "white", "edgecolor": ALARM}
        surface.text(peak.alpha, peak.beta, letter, ha="center", va="center", bbox=box, fontsize=8)
        exact = posterior(x, y, basis, alpha=peak.alpha, beta=peak.beta)
        marks.band(axes, marks.span(x), exact.predict(marks.span(x)))
        marks.points(axes, x, y)
        axes.set(
            title=f"Peak {letter}: log evidence {peak.log_evidence:.1f}", xlabel="x", ylabel="y"
        )
        axes.sharey(panels[0])
    legend_below(figure)
    return figure


@styled
def prior_curves(x: Array, drawn: dict[str, Array]) -> Figure:
    """A panel for each title: curves shaped (count, len(x))."""
    figure, panels = row(len(drawn), 2.7)
    for axes, (title, values) in zip(panels, drawn.items(), strict=True):
        axes.plot(x, values.T, color=EXACT, linewidth=1, alpha=0.7)
        axes.set(title=title, xlabel="x")
    panels[0].set_ylabel("f(x)")
    return figure
