"""Draws of pairs of unknowns, under the regions that a claim says should hold them."""

from itertools import combinations
from typing import Any

import numpy as np

from bayescheck.plots import marks
from bayescheck.plots.style import EXACT, PANEL_LABEL, SAMPLED, evenly, grid
from bayescheck.plots.unknowns import few_ticks, flat_draws, label_of

_SCATTERED = 1200
# Past this correlation an ellipse looks like a line, so the trend is taken off.
_NEEDLE = 0.99


def draw_pairs(view: Any, figure: Any) -> None:
    flat = flat_draws(view)
    with np.errstate(all="ignore"):
        strength = np.nan_to_num(np.abs(np.corrcoef(flat.T)))
    strength[strength > 1 - 1e-15] = -1  # Two copies of one number, as in a symmetric matrix.
    pairs = sorted(combinations(range(flat.shape[1]), 2), key=lambda pair: -strength[pair])
    # Long names need fewer and wider panels.
    columns, width = (3, 24) if max(map(len, view.labels)) > 10 else (5, PANEL_LABEL)
    pairs = sorted([pair for pair in pairs if strength[pair] >= 0][: 2 * columns] or pairs[:1])
    scattered = flat[evenly(len(flat), _SCATTERED)]
    for (i, j), axes in zip(pairs, grid(figure, len(pairs), columns), strict=True):
        needle, shear, centre = bool(strength[i, j] > _NEEDLE), np.eye(2), np.zeros(2)
        if needle:
            (variance, covariance), _ = np.cov(flat[:, [i, j]].T)
            shear[1, 0] = -covariance / variance
            centre[1] = shear[1] @ flat[:, [i, j]].mean(axis=0)
        dots = {"color": SAMPLED, "s": 5, "alpha": 0.5, "linewidth": 0}
        axes.scatter(*(scattered[:, [i, j]] @ shear.T - centre).T, label="sampled", **dots)
        label = f"{view.whose} 50% and 95%"
        if view.root is not None:
            mean, root = view.mean_and_sd[0][[i, j]], view.root[[i, j]]
            marks.ellipses(axes, shear @ mean - centre, shear @ root, label)
        else:
            _contours(axes, view.own[:, [i, j]] @ shear.T - centre, label)
        axes.set_xlabel(label_of(view, i, width), fontsize=9)
        second = label_of(view, j, width)
        axes.set_ylabel(f"{second}\nminus its trend" if needle else second, fontsize=9)
        few_ticks(axes.xaxis)
        few_ticks(axes.yaxis)
        if np.abs(flat[:, i].mean()) > 100 * flat[:, i].std():  # Long numbers would overlap.
            axes.tick_params("x", labelrotation=40)


def _contours(axes: Any, own: Any, label: str) -> None:
    """Outline 50% and 95% of the claim's own draws, binned along their principal directions."""
    from scipy.ndimage import gaussian_filter

    low, centre, high = np.quantile(own, [0.16, 0.5, 0.84], axis=0)
    turn = np.array([[1, 1], [-1, 1]]) / np.where(high > low, high - low, 1)
    turned = (own - centre) @ turn.T
    limits = np.quantile(turned, [0.001, 0.999], axis=0).T
    # The margin lets a contour close where the density ends steeply.
    margins = (0.15 * np.diff(limits) + 1e-9) * [-1, 1]
    counts, *edges = np.histogram2d(turned[:, 0], turned[:, 1], 78, limits + margins)
    counts = gaussian_filter(counts, 1 if len(own) > 50_000 else 3)
    ordered = np.sort(counts.ravel())[::-1]
    levels = ordered[np.searchsorted(ordered.cumsum() / ordered.sum(), [0.95, 0.5])]
    middles = np.stack(np.meshgrid(*[(e[1:] + e[:-1]) / 2 for e in edges], indexing="ij"), axis=-1)
    place = centre + middles @ np.linalg.inv(turn).T
    axes.contour(
        place[..., 0], place[..., 1], counts, np.unique(levels), colors=EXACT, linewidths=1.3
    )
    axes.plot([], [], color=EXACT, linewidth=1.3, label=label)
