"""A claim that independent factors are a fixed point of coordinate ascent."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from bayescheck.claims.clues import places_for
from bayescheck.claims.marginal import FIT_WITHIN
from bayescheck.claims.parts import Elementwise, Part
from bayescheck.claims.stated import ByName
from bayescheck.diagnosis.cases import Fitted
from bayescheck.diagnosis.explanation import Clues
from bayescheck.diagnosis.families import family_of
from bayescheck.engine import sample_test
from bayescheck.engine.claim import Claim
from bayescheck.engine.findings import Finding
from bayescheck.engine.quality import Quality
from bayescheck.engine.search import some
from bayescheck.engine.views import slices
from bayescheck.errors import InputError
from bayescheck.inputs import Array
from bayescheck.sampling.target import THOROUGH, Target

_SUBJECT = "the mean field"
# Coordinate ascent is stopped short of its fixed point, so no standard error counts as less.
_FLOOR = 1e-4
_SHARES = [0.5, 0.01, 0.2, 0.8, 0.99]
_FAR_SHARES = [1e-4, 1 - 1e-4]
_WORK, _LEAST_DRAWS = 20_000_000, 500  # Rows of data × evaluations; draws of the other factors.
_NEGLIGIBLE = 20.0
_CANDIDATE_COUNT, _PILOT_DRAWS, _DISCRETE_MODEL_VALUES = 32, 8, 8


@dataclass(frozen=True, eq=False)
class MeanField(Claim):
    """A factor for each unknown, by name. Array parameters give each element a factor of its own.

    Its test: each ln qⱼ is the expected log joint under the other factors, up to a constant.

    Examples
    --------
    >>> from scipy import stats
    >>> claim = MeanField({"mu": stats.norm(1.5, 0.2), "tau": stats.gamma(11.5, scale=0.1)})
    """

    factors: Mapping[str, Any]

    @property
    def names(self) -> list[str]:
        return list(self.factors)

    @np.errstate(invalid="ignore")  # Outside the support, −∞ meets −∞.
    def tests(self, target: Target, level: float, earlier: Sequence[Finding]) -> list[Finding]:
        density, rng = target.density, target.rng("mean field")
        stated = ByName(self.factors, density.layout, density.model)
        if any(map(stated.depends, self.factors)):
            raise InputError("The factors of a mean field are independent: give no functions.")
        most = 16_000 if target.effort == THOROUGH else 2000
        count = np.clip(
            _WORK // (density.cost * density.layout.size * len(_SHARES)), _LEAST_DRAWS, most
        )
        own = stated.sample(int(count), rng)
        labels = density.layout.labels
        lines = partial(slices, labels, own, density.discrete, density, stated.logpdf)
        view = replace(stated.view(None), slices=lines)
        found = partial(Finding, _SUBJECT, "fixed-point test", view=view)
        heights = density(own)
        if not np.isfinite(heights).all():
            return [found("failed", "The factors allow values that the model rules out.")]

        factors = [
            factor for name in self.factors for factor in _factors(stated, name, target, own, rng)
        ]
        clues = partial(_clues, factors)
        if narrow := next((each.part.name for each in factors if each.too_narrow()), None):
            return [
                found("failed", f"The factor of {narrow} rules out values that it should allow.")
            ]
        scores = {
            f"factor of {name}": np.concatenate(
                [f.scores() for f in factors if f.part.name == name]
            )
            for name in self.factors
        }
        test = sample_test.SampleTest(sample_test.families(scores, level))
        found = partial(
            found,
            measured=test.finding(_SUBJECT).measured,
            diagnose=clues,
            resolution=test.compute_resolution(each.compute_errors() for each in factors),
            resolution_unit="in a factor's log density",
        )
        if wrong := [family.name for family in test.families if not family.passed]:
            return [
                found(
                    "failed",
                    f"It is not a fixed point: the {' and the '.join(wrong)} should change.",
                    detail=test,
                )
            ]
        appraise = partial(Quality.of, heights[:4000] - stated.logpdf(own[:4000]))
        reason = "It is a fixed point of coordinate ascent."
        return [found("passed", reason, detail=test, appraise=appraise)]


@dataclass(frozen=True, eq=False)
class _Factor:
    """One factor, tried at some `places`: a whole variable, or its `element`.

    `heights` holds the log joint at each place, less that at the first, for each draw of the rest.
    """

    part: Part
    element: int | None
    places: Array
    heights: Array

    def log_claim(self, given: Any = None) -> Array:
        part: Any = self.part if given is None else self.part.like(given)
        if self.element is None:
            logs = part.logpdf(self.places)
        else:
            logs = part.each_logpdf(self.places).reshape(len(self.places), -1)[:, self.element]
        return logs - logs[0]

    @property
    def usable(self) -> Any:
        """The places other than the first at which the factor has kept its digits."""
        return np.flatnonzero(
            (self.log_claim() > -_NEGLIGIBLE) & np.isfinite(self.heights).all(axis=0)
        )[1:]

    def too_narrow(self) -> bool:
        expected, claimed = self.heights.mean(axis=0), self.log_claim()
        error = 8 * self.heights.std(axis=0) / np.sqrt(len(self.heights))
        lost = (claimed == -np.inf) & (expected > -30)
        return bool(
            (lost | ((claimed <= -_NEGLIGIBLE) & (expected - error > 5 - _NEGLIGIBLE))).any()
        )

    @cached_property
    def gaps(self) -> Array:
        return (self.heights - self.log_claim())[None, :, self.usable]

    def compute_errors(self) -> Array:
        """Return the standard error of the expected log joint at each usable place."""
        return np.append(self.gaps.std(axis=1) / np.sqrt(self.gaps.shape[1]), _FLOOR)

    def scores(self) -> Array:
        gaps = self.gaps
        if not gaps.size:
            return np.zeros(1)
        return sample_test.average_scores(sample_test.uncorrelated(gaps), gaps.shape[1], _FLOOR)


def _factors(
    stated: ByName, name: str, target: Target, own: Array, rng: np.random.Generator
) -> Iterator[_Factor]:
    density = target.density
    part, columns = stated.part(name, {}), np.flatnonzero(density.layout.mask([name]))

    def heights(where: Any, values: Array) -> Array:
        found = []
        for value in values:
            points = own.copy()
            points[:, where] = value
            found.append(density(points))
        return np.transpose(found - found[0])

    def select_model_values(where: Any, tried: Array) -> Array:
        """The prior's values at which the expected log joint is highest, less those `tried`."""
        values = some(np.unique(target.prior_points[:, where], axis=0), _CANDIDATE_COUNT)
        values = values[~(values[:, None] == tried).all(axis=2).any(axis=1)]
        if not len(values):
            return values
        if not part.discrete:  # On the very edge of a support, the two sides may differ.
            values += 1e-6 * (tried[0] - values)
        points = np.tile(own[:_PILOT_DRAWS], (len(values), 1, 1))
        points[..., where] = values[:, None]
        expected = density(points.reshape(-1, own.shape[1])).reshape(-1, _PILOT_DRAWS).mean(axis=1)
        best = np.argsort(-expected)[: _DISCRETE_MODEL_VALUES if part.discrete else 1]
        return values[best[np.isfinite(expected[best])]]

    if not isinstance(part, Elementwise):
        places = places_for(part, rng)[: 5 + len(columns) * (len(columns) + 3) // 2][:30]
        places = places[np.argsort(-part.logpdf(places))]
        rows = places.reshape(len(places), -1)
        rows = np.vstack([rows, select_model_values(columns, rows)])
        yield _Factor(part, None, rows.reshape(-1, *part.shape), heights(columns, rows))
        return
    places = part.quantiles(_SHARES)
    reach = 1 if part.discrete else (places[-1] - places[1]) / 3
    # Beyond both ends too, where a factor with the wrong support shows it.
    places = np.concatenate(
        [places, [places[1] - reach, places[-1] + reach], part.quantiles(_FAR_SHARES)]
    )
    for element, column in enumerate(columns):
        values = places.reshape(len(places), -1)[:, element]
        first = np.sort(np.unique(values, return_index=True)[1])
        values = np.append(values[first], select_model_values([column], values[:, None]))
        tried = np.multiply.outer(values, np.ones(part.shape))
        yield _Factor(part, element, tried, heights(column, values))


@np.errstate(all="ignore")
def _clues(factors: list[_Factor]) -> Clues:
    clues = []
    for name in dict.fromkeys(factor.part.name for factor in factors):
        own = [factor for factor in factors if factor.part.name == name and len(factor.usable)]
        if own and (family := family_of(own[0].part.given, own[0].part.shape)):
            residuals = partial(_residuals, [(each, *_expected(each)) for each in own])
            clues.append(
                Fitted(
                    subject=f"the factor of {name}", family=family, residuals=residuals, exact=False
                )
            )
    return clues


def _expected(factor: _Factor) -> tuple[Any, Array, Array]:
    heights = factor.heights[:, factor.usable]
    return factor.usable, heights.mean(axis=0), sample_test.whitening(heights, len(heights), _FLOOR)


def _residuals(factors: list[tuple[_Factor, Any, Array, Array]], given: Any) -> Array:
    parts = [
        (expected - each.log_claim(given)[used]) @ turn for each, used, expected, turn in factors
    ]
    return np.concatenate(parts) / FIT_WITHIN
