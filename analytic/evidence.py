"""α and β by maximum evidence.

    ln p(y | α, β) = (D ln α + N ln β − β‖y − Φm‖² − α‖m‖² − ln|S⁻¹| − N ln 2π) / 2

This is equation 3.86 of Bishop, Pattern Recognition and Machine Learning (2006). It can have
several peaks, and the highest can lie at infinity, so all of them are searched for.
"""

from dataclasses import dataclass, replace
from typing import Any

from numpy.typing import ArrayLike

from bayescheck.analytic.bases import BasisLike
from bayescheck.analytic.gaussian_process import read_for
from bayescheck.analytic.kernel_search import tune_process
from bayescheck.analytic.kernels import Kernel
from bayescheck.analytic.known_noise import Posterior, given
from bayescheck.analytic.numerics.design import Design, design, with_noise
from bayescheck.analytic.numerics.peaks import Peak, Profile, peaks_of, profile_of
from bayescheck.analytic.relevance import tune_each
from bayescheck.errors import InputError
from bayescheck.inputs import PrecisionError, number, positive


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class TunedPosterior(Posterior):
    """The posterior at the first of `peaks`, which run from the highest down.

    `chosen` names the precisions that were not held fixed.
    """

    peaks: tuple[Peak, ...]
    chosen: tuple[str, ...]

    @property
    def boundary(self) -> str | None:
        return self.peaks[0].boundary


def maximize_evidence(
    x: Any,
    y: Any,
    basis: BasisLike | Kernel = None,
    *,
    alpha: float | None = None,
    beta: ArrayLike | None = None,
    noise_cov: ArrayLike | None = None,
    per_weight: bool = False,
    mean: float | None = None,
) -> Any:
    """The posterior at the α and β of highest evidence. Give one of them to hold it fixed.

    `.peaks` lists every local maximum, and `.notes` says in words if there are several or if
    the best lies at infinity.

    Parameters
    ----------
    basis
        With a kernel in its place, the result is a Gaussian process. The evidence then chooses
        the kernel's settings, β and a constant `mean`.
    per_weight
        Choose an α for each weight. Those of irrelevant columns go to infinity.

    Examples
    --------
    >>> from bayescheck import Polynomial, course_example
    >>> best = maximize_evidence(*course_example(), Polynomial(9))
    >>> [round(float(peak.log_evidence), 1) for peak in best.peaks[:2]]
    [-11.0, -13.0]
    """
    if isinstance(basis, Kernel):
        if alpha is not None or noise_cov is not None or per_weight:
            raise InputError("With a kernel, only beta and mean can be given.")
        data = read_for(basis, x, y)
    elif mean is not None:
        raise InputError("mean goes with a kernel. A basis has an intercept for that.")
    else:
        data = design(x, y, basis)
    level = None
    if beta is not None or noise_cov is not None:
        data, level = with_noise(data, x, y, beta, noise_cov)
    if isinstance(basis, Kernel):
        return tune_process(data, basis, level, None if mean is None else number(mean, "mean"))
    if per_weight and alpha is not None:
        raise InputError("per_weight chooses every α, so leave alpha out.")
    return tune_each(data, level) if per_weight else tune(data, alpha, level)


def given_or_tuned(data: Design, alpha: float | None, beta: float | None) -> Posterior:
    """The posterior at α and β, choosing by evidence whichever is missing."""
    if alpha is None or beta is None:
        return tune(data, alpha, beta)
    return given(data, alpha, beta)


def tune(data: Design, alpha: float | None, beta: float | None) -> TunedPosterior:
    if alpha is not None and beta is not None:
        raise InputError("With both alpha and beta given there is nothing to choose.")
    profile = profile_of(
        data.reduced(),
        data.y.size,
        None if alpha is None else positive(alpha, "alpha"),
        None if beta is None else positive(beta, "beta"),
    )
    whitening = data.targets.shape[1] * data.noise.log_det / 2 if data.noise else 0
    best, *others = (replace(p, log_evidence=p.log_evidence - whitening) for p in peaks_of(profile))
    if best.boundary == "beta":
        found = _without_noise(data, profile, best.beta)
        best = Peak(found.alpha or 0, found.beta, found.log_evidence, "beta")
    else:
        found = given(data, best.alpha, best.beta)
    notes = (_describe(best, first=True), *map(_describe, others))
    fields: dict[str, Any] = vars(found) | {"notes": tuple(filter(None, notes))}
    chosen = tuple(name for name, held in [("alpha", alpha), ("beta", beta)] if held is None)
    return TunedPosterior(**fields, peaks=(best, *others), chosen=chosen)


def _without_noise(data: Design, profile: Profile, beta: float) -> Posterior:
    """The posterior at the highest β that float64 can deliver, and the best α for that β."""
    beta = min(beta, 1e20 / profile.components.sum())  # No less noise than the profile can see.
    while True:
        alpha = profile.alpha or peaks_of(replace(profile, beta=beta))[0].alpha
        try:
            return given(data, alpha, beta)
        except PrecisionError:
            beta /= 10
            if beta * profile.components.sum() < 1e6:
                raise


def _describe(peak: Peak, *, first: bool = False) -> str:
    height = f"log evidence {peak.log_evidence:.3f}"
    if not first:
        place = {
            "alpha": "as α → ∞",
            "beta": "as β → ∞",
            None: f"at α = {peak.alpha:.4g}, β = {peak.beta:.4g}",
        }[peak.boundary]
        return f"The evidence has another, lower peak {place} ({height})."
    return {
        "alpha": f"The evidence is highest at the boundary, as α → ∞ ({height}): it calls these "
        "data pure noise and sets every weight to zero. The α shown stands for infinity.",
        "beta": "The evidence is highest at the boundary, as β → ∞: the curve passes through "
        "every point, so the noise cannot be estimated. The β shown stands for infinity.",
        None: "",
    }[peak.boundary]
