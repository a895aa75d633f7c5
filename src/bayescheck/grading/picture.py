"""Draw a user's posterior or predictive over the samples of the PyMC model."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from bayescheck.analytic.polynomial import Polynomial
from bayescheck.errors import InputError
from bayescheck.grading.course.problems import pictured
from bayescheck.regression.known_noise import verify


def draw(name: str, outputs: list[Any] | None, seed: int) -> Figure:
    if outputs is None:
        raise InputError("Only a posterior or a predictive that runs can be drawn.")
    problem, (first, second) = pictured(), outputs
    grid = problem["Phi_new"][:, 1]

    def predictive(phi: Any) -> Any:
        if np.shape(first) != grid.shape or np.shape(second) != grid.shape:
            raise InputError("It does not return a mean and a variance for each new point.")
        return np.interp(phi[:, 1], grid, first), np.interp(phi[:, 1], grid, second)

    is_posterior = name == "posterior"
    claimed: dict[str, Any] = (
        {"claim": (first, second)} if is_posterior else {"predictive": predictive}
    )
    data = problem["Phi"][:, 1], problem["y"], Polynomial(1)
    result = verify(*data, alpha=problem["alpha"], beta=problem["beta"], seed=seed, **claimed)
    figure = result.plot("pairs" if is_posterior else "predictive")
    figure.suptitle(f"Your {name} in blue, over PyMC's samples: {result.verdict}")
    return figure
