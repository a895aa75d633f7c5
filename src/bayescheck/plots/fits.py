"""A regression over its data: its predictions, and its residuals."""

import re
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure
from scipy import special

from bayescheck.analytic.gaussian_process import GaussianProcess
from bayescheck.analytic.numerics.design import Design
from bayescheck.analytic.prediction import Prediction
from bayescheck.errors import InputError
from bayescheck.inputs import Array
from bayescheck.plots import marks
from bayescheck.plots.groups import category_of, draw_groups
from bayescheck.plots.style import ALARM, EXACT, SAMPLED, WIDTH, evenly, legend_below, plain, styled

_MOST_POINTS = 2000
PREDICTIVE_HEIGHT, RESIDUALS_HEIGHT = 4.4, 3.4

CAPTIONS = {
    "predictive": "The exact 95% band for new observations, and the same quantiles of observations "
    "that the PyMC model simulated. Below, both with the exact mean taken off.",
    "residuals": "Each row's error when it is predicted from all the others, in sds. A right model "
    "leaves a level band on the left, a round cloud in the middle and a line on the right.",
    "predictions": "The predictions as far as the new rows, shaded outside the fitted range.",
    "groups": "The mean for each level, with the 95% interval of that mean.",
    "terms": "The mean of each curve in the kernel's sum. With the constant mean, they add up to "
    "the fitted curve.",
}


@styled
def draw(regression: Any, kind: str, new_inputs: Array | None = None) -> Figure:
    """The figures that need no samples. The predictive reaches to `new_inputs`."""
    if kind == "residuals":
        figure = plt.figure(figsize=(WIDTH, RESIDUALS_HEIGHT))
        residuals(regression, figure)
    elif kind == "predictive":
        figure, axes = plt.subplots(figsize=(WIDTH, 4.2))
        data, predict = regression.data, regression.predict
        observations(axes, data, predict)
        inputs = data.x if new_inputs is None else np.vstack([data.x, new_inputs])
        line, predicted = along(data, predict, inputs)
        marks.band(axes, line, predicted)
        if data.features.axis and predicted.is_extrapolated.any():
            _shade_extrapolation(axes, line, data)
    elif kind not in kinds(regression):
        raise InputError(f"This fit has no {kind!r} figure, only: {', '.join(kinds(regression))}.")
    else:
        category = category_of(regression)
        return _terms(regression) if category is None else draw_groups(regression, category)
    legend_below(figure)
    return figure


def _shade_extrapolation(axes: Any, line: Array, data: Design) -> None:
    (lower,), (upper,) = data.input_range.lower, data.input_range.upper
    spans = [(start, end) for start, end in [(line[0], lower), (upper, line[-1])] if start < end]
    for span, label in zip(spans, ["extrapolated", ""], strict=False):
        axes.axvspan(*span, color="0.5", alpha=0.15, linewidth=0, label=label, zorder=0)


def kinds(regression: Any) -> list[str]:
    """The figures that `draw` can make of this regression."""
    exact, own = regression.exact, []
    if category_of(regression) is not None:
        own = ["groups"]
    elif isinstance(exact, GaussianProcess) and regression.data.features.axis:
        own = ["terms"] if len(exact.kernel.terms()) > 1 else []
    return ["predictive", *own, "residuals"]


def _terms(regression: Any) -> Figure:
    data, exact = regression.data, regression.exact
    line, terms = _line(data, data.x), exact.kernel.terms()
    figure, panels = plt.subplots(len(terms), sharex=True, figsize=(WIDTH, 0.6 + 1.5 * len(terms)))
    means = exact.terms(data.features.as_given(line[:, None]))
    for axes, term, mean in zip(panels, terms, means, strict=True):
        axes.plot(line, mean, color=EXACT, linewidth=1.2)
        axes.set_title(plain(re.sub(r"\([^()]*\d[^()]*\)", "", str(term))), loc="left")
    panels[-1].set_xlabel(plain(data.features.axis))
    figure.supylabel(plain(f"its part of {data.target}"), fontsize="medium")
    return figure


def residuals(regression: Any, figure: Any) -> None:
    """Against x or the fitted value, against the row before, and against a Gaussian."""
    found = regression.residuals
    level, neighbours, tails = figure.subplots(1, 3, width_ratios=[1.7, 1, 1])
    scores, shown = found.scores, evenly(len(found.rows), _MOST_POINTS)
    axis = regression.data.features.axis
    place = found.x[:, 0] if axis else found.fitted
    level.axhspan(-1.96, 1.96, color=EXACT, alpha=0.18, linewidth=0, label="95% of a right model's")
    marks.points(level, place[shown], scores[shown], "residuals")
    if len(scores) >= 20:
        groups = np.array_split(place.argsort(), min(len(scores) // 10, 12))
        means = [[values[group].mean() for group in groups] for values in (place, scores)]
        level.plot(*means, color=ALARM, zorder=4, label="their local mean")
    name = axis or f"predicted {regression.data.target}"
    level.set(xlabel=plain(name), ylabel="leave-one-out residual")

    before = shown[shown < len(scores) - 1]
    marks.points(neighbours, scores[before], scores[before + 1], "residuals")
    neighbours.set(xlabel="a row's residual", ylabel="the next row's")

    expected = special.ndtri((np.arange(len(scores)) + 0.5) / len(scores))
    tails.axline((0, 0), slope=1, color=EXACT, linewidth=1.3, label="a right model")
    marks.points(tails, expected[shown], np.sort(scores)[shown], "residuals")
    tails.set(xlabel="Gaussian quantile", ylabel="sorted residual")


def over_samples(result: Any, regression: Any, stated: Any, figure: Any) -> None:
    """The claimed predictive band, and what the PyMC model simulates."""
    data = regression.data
    above, below = figure.subplots(2, sharex=True, height_ratios=[2.2, 1])
    simulated = stated.simulate(result.target, result.run.flat)
    sampled = np.vstack([np.quantile(simulated, [0.025, 0.975], axis=0), simulated.mean(axis=0)])
    at = stated.predict(stated.x).mean
    place = stated.x[:, 0] if data.features.axis else at
    line, exact = along(data, stated.predict, stated.x)
    observations(above, data, stated.predict)
    marks.band(above, line, exact, f"{result.views[0].whose} ", curve=False)
    low, high = exact.interval()
    below.fill_between(
        line, low - exact.mean, high - exact.mean, color=EXACT, alpha=0.18, linewidth=0
    )
    below.plot(line, 0 * line, color=EXACT, linewidth=1.4)
    for axes, values in [(above, sampled), (below, sampled - at)]:
        look = {"color": SAMPLED, "linestyle": "", "markeredgewidth": 1.8}
        axes.plot(
            np.tile(place, 2), values[:2].ravel(), "_", markersize=9, label="sampled 95%", **look
        )
        axes.plot(place, values[2], "D", markersize=2.5, label="sampled mean", **look)
    below.set(xlabel=above.get_xlabel(), ylabel="minus the mean")
    above.set_xlabel("")
    figure.align_ylabels()


def along(data: Design, predict: Any, reach: Array) -> tuple[Array, Prediction]:
    """Places on the horizontal axis of `observations`, and the prediction at each."""
    if data.features.axis:
        line = _line(data, reach)
        return line, predict(line[:, None])
    x = data.x[evenly(len(data.x), _MOST_POINTS)] if len(data.x) else reach
    predicted = predict(x[np.argsort(predict(x).mean)])
    return predicted.mean, predicted


def _line(data: Design, reach: Array) -> Array:
    """Many rows can show much detail, such as each year's season."""
    return np.linspace(reach.min(), reach.max(), np.clip(3 * len(data.x), 200, 1500))


def observations(axes: Any, data: Design, predict: Any) -> None:
    """The data against x or, if x has several columns, against the predicted mean."""
    shown = evenly(len(data.y), _MOST_POINTS)
    x, axis = data.x[shown], data.features.axis
    label = "data" if len(shown) == len(data.y) else f"{len(shown):,} of the data"
    marks.points(axes, x[:, 0] if axis else predict(x).mean, data.y[shown], label)
    axes.set(xlabel=plain(axis or f"predicted {data.target}"), ylabel=plain(data.target))
