"""An α for each weight, by maximum evidence: automatic relevance determination.

With C = I/β + Φ diag(1/α) Φᵀ, let sⱼ = φⱼᵀC⁻¹φⱼ and qⱼ = φⱼᵀC⁻¹y, with column j left out of C. As a
function of αⱼ alone, the evidence is highest at

    1/αⱼ = (qⱼ² − sⱼ) / sⱼ²  if qⱼ² > sⱼ,    and otherwise at αⱼ = ∞, which drops the column.

This is section 7.2.2 of Bishop, Pattern Recognition and Machine Learning (2006).
"""

from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from bayescheck.analytic.gaussian import Gaussian
from bayescheck.analytic.known_noise import Posterior, condition
from bayescheck.analytic.numerics.components import Components
from bayescheck.analytic.numerics.design import Design
from bayescheck.errors import InputError
from bayescheck.inputs import Mask, whole

MAX_WEIGHTS = 1_000
# A dropped weight's α is this many times what the data could tell about it.
_INFINITY = 1e9


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class SparsePosterior(Posterior):
    """`relevant` is False for each weight whose α has gone to infinity."""

    relevant: Mask
    chosen: tuple[str, ...]

    def mark_pruned_rows(self, table: dict[str, Any]) -> dict[str, Any]:
        """Return the table with "pruned" in place of the numbers of each weight that is."""
        marks = {"mean": "pruned", "α": "∞"}
        return table | {
            title: np.where(self.relevant, cells, marks.get(title, "")).tolist()
            for title, cells in table.items()
            if title != "weight"
        }

    def _build_table_columns(self, names: list[str], more: dict[str, list[str]]) -> dict[str, Any]:
        return self.mark_pruned_rows(super()._build_table_columns(names, more))


def tune_each(data: Design, beta: float | None) -> SparsePosterior:
    if data.y.ndim > 1:
        raise InputError("An α for each weight is chosen for one output at a time.")
    whole(data.size, "For an α each, the number of weights", 1, MAX_WEIGHTS)
    best = Components.of(data.reduced(), len(data.y), beta).highest_peak()
    variances, s, noise = best.in_given_units()
    relevant = variances > 0
    alpha = np.where(relevant, 1 / np.where(relevant, variances, 1), _INFINITY * s)
    found = condition(data, Gaussian.isotropic(data.size, alpha), beta or 1 / noise, alpha)

    notes = []
    if dropped := [repr(name) for name in compress(found.names, ~relevant)]:
        more = f" and {len(dropped) - 10:,} more" if len(dropped) > 10 else ""
        notes.append(
            f"The evidence drops {', '.join(dropped[:10])}{more}. A pruned weight is fixed at "
            "zero, and has no interval. That is no proof that there is no effect."
        )
    if best.noiseless:
        notes.append(
            "The curve passes through every point, so the noise cannot be estimated. The β shown "
            "stands for infinity."
        )
    fields: dict[str, Any] = vars(found) | {"notes": tuple(notes)}
    chosen = ("alpha",) if beta else ("alpha", "beta")
    return SparsePosterior(**fields, relevant=relevant, chosen=chosen)
