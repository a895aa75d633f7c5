"""A regression with one category, level by level."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure

from bayescheck.plots import marks
from bayescheck.plots.style import CYCLE, EXACT, WIDTH, evenly, legend_below, plain
from bayescheck.tables.columns import Category

_MOST_POINTS, _MOST_LEVELS = 2000, 30


def category_of(regression: Any) -> int | None:
    """Which input is the category, if it stands alone or beside one quantity, and can be drawn."""
    kinds = regression.data.features.kinds
    found = [j for j, kind in enumerate(kinds) if isinstance(kind, Category)]
    most = {1: _MOST_LEVELS, 2: len(CYCLE)}.get(len(kinds), 0)
    return found[0] if len(found) == 1 and len(kinds[found[0]].levels) <= most else None


def draw_groups(regression: Any, category: int) -> Figure:
    data, features = regression.data, regression.data.features
    levels = [plain(str(level), 16) for level in features.kinds[category].levels]
    shown = evenly(len(data.y), _MOST_POINTS)
    x, y, codes = data.x[shown], data.y[shown], np.arange(len(levels), dtype=float)
    figure, axes = plt.subplots(figsize=(WIDTH, 4.2))
    axes.set_ylabel(plain(data.target))
    if len(features.columns) == 1:
        marks.points(axes, x[:, 0] - 0.12 + 0.06 * np.sin(shown), y)
        predicted = regression.predict(codes[:, None])
        distances = np.abs(np.subtract(predicted.interval(curve=True), predicted.mean))
        axes.errorbar(
            codes + 0.08, predicted.mean, distances, fmt="D", color=EXACT, label="mean, 95%"
        )
        axes.set_xticks(codes, levels, rotation=60 if len(levels) > 8 else 0)
        axes.set(xlabel=plain(features.columns[0]), xlim=(-0.6, len(levels) - 0.4))
        legend_below(figure)
        return figure
    lines = []
    for code, colour in zip(codes, CYCLE, strict=False):
        own = x[:, category] == code
        along = marks.span(data.x[data.x[:, category] == code, 1 - category])
        predicted = regression.predict(np.insert(along[:, None], category, code, axis=1))
        axes.fill_between(
            along, *predicted.interval(curve=True), color=colour, alpha=0.2, linewidth=0
        )
        axes.plot(x[own, 1 - category], y[own], "o", color=colour, markersize=3)
        lines += axes.plot(along, predicted.mean, color=colour, linewidth=1.4)
    axes.set_xlabel(plain(features.label(1 - category)))
    axes.legend(lines, levels, title=plain(features.columns[category]))
    return figure
