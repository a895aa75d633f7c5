"""What NUTS is given: a log density in one flat vector θ, and the way back to the unknowns."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pytensor.tensor as pt

from bayescheck.inputs import Array
from bayescheck.sampling.density import Density
from bayescheck.sampling.graphs import substituted
from bayescheck.sampling.program import Program


@dataclass(frozen=True, eq=False)
class Coordinates:
    """`starts` are values of θ. `curved` marks a posterior that is not Gaussian, and so needs
    smaller steps. `sloping` says that the density has a slope in every direction at each start."""

    program: Program
    to_points: Callable[[Array], Array]
    starts: Array
    curved: bool = True
    data: Array = field(default_factory=lambda: np.zeros(0))
    sloping: bool = True
    has_heavy_tails: bool = False


def free_coordinates(density: Density, starts: Array) -> Coordinates:
    """The model as it is, with θ its free coordinates."""
    if density.program is None:

        def log_density(theta: Any, data: Any) -> Any:
            parts = density.free_layout.split(pt.specify_shape(theta, density.free_layout.size))
            swaps = {density.free_values[name]: part for name, part in parts.items()}
            return substituted([density.free_log_joint], swaps)[0]

        density.program = Program(log_density)
    return starting_at(Coordinates(density.program, density.from_free, starts), density, starts)


@np.errstate(all="ignore")
def starting_at(coordinates: Coordinates, density: Density, points: Array) -> Coordinates:
    """Free coordinates that start at those of these points from which NUTS can move."""
    starts = density.to_free(points)
    count, size = starts.shape
    moved = starts[:, None] + 1e-6 * (1 + np.abs(starts[:, None])) * np.eye(size + 1, size)
    heights = density.in_free_coordinates(moved.reshape(-1, size)).reshape(count, size + 1)
    usable = np.isfinite(heights).all(axis=1) & (heights[:, :-1] != heights[:, -1:]).all(axis=1)
    return replace(
        coordinates, starts=starts[usable] if usable.any() else starts, sloping=usable.any()
    )
