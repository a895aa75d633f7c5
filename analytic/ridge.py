"""Ridge regression: the w that minimises ‖Φw − y‖² + λ‖w‖².

    w = (λI + ΦᵀΦ)⁻¹Φᵀy = Φᵀ(λI + ΦΦᵀ)⁻¹y

It is the mode of the posterior for w ~ N(0, I/α) and λ = α/β: equation 3.55 of Bishop, Pattern
Recognition and Machine Learning (2006).
"""

from typing import Literal

from numpy.typing import ArrayLike

from bayescheck.analytic.bases import BasisLike
from bayescheck.analytic.estimate import Estimate, PenaltyPath, path
from bayescheck.analytic.known_noise import given
from bayescheck.analytic.least_squares import fit_least_squares
from bayescheck.analytic.numerics import wide
from bayescheck.analytic.numerics.design import Design, design
from bayescheck.errors import InputError
from bayescheck.inputs import Array, PrecisionError, positive, sum_of_squares

type Solver = Literal["auto", "direct", "dual", "iterative"]


def ridge(
    x: ArrayLike, y: ArrayLike, basis: BasisLike = None, *, penalty: float, solver: Solver = "auto"
) -> Estimate:
    """Minimise ‖Φw − y‖² + λ‖w‖²: the posterior's mode for λ = α/β.

    `solver` is "direct" (D × D), "dual" (N × N) or "iterative" (LSMR). "auto" takes the dual
    form when D > N and it loses no digits.

    Examples
    --------
    >>> ridge([1, 2, 3], [2, 4, 6], penalty=4).weights.round(3).tolist()  # 14/9
    [1.556]
    """
    data, penalty = design(x, y, basis), positive(penalty, "penalty", or_zero=True)
    return Estimate("Ridge", penalty, _weights(data, penalty, solver), data.features)


def ridge_path(
    x: ArrayLike, y: ArrayLike, basis: BasisLike = None, *, penalties: ArrayLike
) -> PenaltyPath:
    """Ridge at each λ, from one pass over the data.

    Examples
    --------
    >>> ridge_path([1, 2, 3], [2, 4, 6], penalties=[0, 14]).weights.round(3).tolist()
    [[2.0], [1.0]]
    """
    return path(_weights, design(x, y, basis), penalties)


def _weights(data: Design, penalty: float, solver: Solver = "auto") -> Array:
    if solver not in ("auto", "direct", "dual", "iterative"):
        raise InputError(f"solver must be auto, direct, dual or iterative, not {solver!r}.")
    if solver == "iterative":
        return data.per_output(wide.iterate(data.matrix(), data.targets, penalty))
    if penalty == 0:
        return fit_least_squares(data).weights
    if solver == "dual" or (solver == "auto" and data.size > len(data.y) > 0):
        try:
            return wide.dual(data.matrix(), data.y, penalty)
        except PrecisionError:
            if solver == "dual":
                raise
    # Only α/β matters. This β measures rounding against the size of y.
    beta = 1 / (sum_of_squares(data.y) or 1.0)
    return given(data, alpha=penalty * beta, beta=beta).mean
