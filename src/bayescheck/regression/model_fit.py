"""Question 3: does the model fit the data? The answer never changes the verdict."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy import special

from bayescheck.analytic.bases import Function
from bayescheck.analytic.gaussian import quantile
from bayescheck.analytic.gaussian_process import GaussianProcess
from bayescheck.analytic.known_noise import Posterior
from bayescheck.analytic.leave_one_out import held_out, held_out_with_noise, stderr_of_sum
from bayescheck.analytic.mixture_posterior import MixturePosterior
from bayescheck.analytic.mixture_scores import compute_loo_scores, compute_r_squared
from bayescheck.analytic.numerics.design import Design
from bayescheck.analytic.numerics.squares import curve_and_root
from bayescheck.analytic.prediction import Prediction
from bayescheck.analytic.relevance import SparsePosterior
from bayescheck.analytic.unknown_noise import StudentPosterior
from bayescheck.inputs import Array, Mask, PrecisionError
from bayescheck.regression import residuals as residual_tests
from bayescheck.regression.residuals import Residuals

BAND = 0.95
_ROWS_AT_ONCE = 100_000
# A pattern that this many runs of this many rows cannot show is too small to matter.
_RUNS, _RUN_LENGTH = 200, 100
_NOISE_LEVEL = 0.0005  # The chance of calling a right noise level too low, and too high.


@dataclass(frozen=True)
class Fit:
    """How many of the values of y lie inside the 95% predictive band, exact leave-one-out, and a
    sentence for each thing that speaks against the model."""

    inside: int
    values: int
    elpd: float | None = None
    elpd_stderr: float | None = None
    problems: list[str] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class _Pass:
    """What one pass over the rows collects. `worst` is the row and the score of the largest."""

    inside: int
    squares: float
    spare: float
    worst: tuple[int, float]
    residuals: Residuals


@dataclass(frozen=True, eq=False)
class Regression:
    """Data, the closed form fitted to them, and the model in words. `exact` has `predict`."""

    data: Design
    exact: Any
    prior_text: str
    noise_text: str

    @property
    def weights(self) -> Posterior | None:
        """The Gaussian posterior behind `exact`, where there is one."""
        known = self.exact.given_noise if isinstance(self.exact, StudentPosterior) else self.exact
        return known if isinstance(known, Posterior) else None

    @property
    def mixture(self) -> MixturePosterior | None:
        """`exact`, if it has σ integrated out."""
        return self.exact if isinstance(self.exact, MixturePosterior) else None

    @cached_property
    def r_squared(self) -> tuple[float, float, float] | None:
        """The Bayesian R²: its median and its 95% interval."""
        return compute_r_squared(self.data, self.mixture) if self.mixture else None

    @property
    def log_evidence(self) -> float:
        """NaN under a flat prior, which has none."""
        has_one = self.weights or isinstance(self.exact, GaussianProcess)
        return self.exact.log_evidence if has_one else math.nan

    @property
    def notes(self) -> tuple[str, ...]:
        """What there is to say about the hyperparameters that the evidence chose."""
        if isinstance(self.exact, GaussianProcess):
            return self.exact.notes
        return self.weights.notes if self.weights else ()

    def predict(self, x: Array) -> Prediction:
        """At inputs like `data.x`."""
        return self.exact.predict(self.data.features.as_given(x))

    @property
    def residuals(self) -> Residuals:
        return self._pass.residuals

    @property
    def testable(self) -> bool:
        """Whether the fit has left enough of a residual to look for patterns in."""
        if not len(self.data.y) or (self.mixture and self.mixture.is_exact_fit):
            return False
        rounding = 1e-12 * np.abs(self.residuals.fitted).max(initial=0)
        exact_fit = np.allclose(
            self.data.y[self.residuals.rows], self.residuals.fitted, 0, rounding
        )
        return self._pass.spare >= residual_tests.LEAST_SPARE_ROWS and not exact_fit

    @cached_property
    def fit(self) -> Fit:
        rows = len(self.data.y)
        if not rows:
            return Fit(0, 0)
        found, problems = self._pass, []
        if self.testable:
            problems += residual_tests.patterns(found.residuals)
            problems += residual_tests.outlier(*found.worst, found.squares, found.spare, rows)
        if not self.mixture:
            problems += _noise_level(found.squares, found.spare)
        # Relevance determination is meant to let the prior decide, and says so in its notes.
        if self.weights and not isinstance(self.weights, SparsePosterior):
            problems += decided_by_the_prior(self.weights)
        elpd, elpd_stderr = self._elpd()
        return Fit(found.inside, rows, elpd, elpd_stderr, problems)

    def _parts(self) -> Iterator[slice]:
        rows = len(self.data.y)
        # A user's callable may look at all of x at once, and correlated rows go together.
        together = isinstance(self.data.features.basis, Function) or self._correlated
        step = rows if together else _ROWS_AT_ONCE
        return (slice(start, start + step) for start in range(0, rows, step))

    @property
    def _correlated(self) -> bool:
        return bool(self.data.noise and self.data.noise.correlated)

    def _errors_and_slack(self, part: slice) -> tuple[Prediction, Array, Array]:
        """The residuals in sds of the noise, made independent of each other, and 1 − leverage."""
        data, noise = self.data, self.data.noise
        # Leverage is that of one process, so a Gaussian process is judged at its maximum.
        is_process = isinstance(self.exact, GaussianProcess)
        predict = partial(GaussianProcess.predict, self.exact) if is_process else self.exact.predict
        predicted = predict(data.features.as_given(data.x[part]))
        level, spread, errors = (
            predicted.noise_spread,
            predicted.curve_spread,
            data.y[part] - predicted.mean,
        )
        if noise:
            errors, spread = noise.whiten(errors, part), spread / noise.variances[part]
            predicted = replace(predicted, noise_spread=level * noise.variances[part])
            if noise.correlated:
                root = curve_and_root(self.exact, data.features, data.rows)[1]
                spread = (noise.whiten(root) ** 2).sum(axis=1)
        return predicted, errors / np.sqrt(level), 1 - spread / level

    @cached_property
    def _pass(self) -> _Pass:
        data, sampled = self.data, _sample_of_rows(len(self.data.y))
        inside, squares, spare, worst, kept = 0, 0.0, 0.0, (0, 0.0), []
        for part in self._parts():
            (predicted, errors, slack), y = self._errors_and_slack(part), data.y[part]
            inside += int(np.count_nonzero(np.abs(predicted.whiten(y)) <= quantile(BAND)))
            # A row that alone pins a weight has no residual.
            usable = slack > 1e-5
            scores = np.where(usable, errors, 0) / np.sqrt(np.where(usable, slack, 1))
            squares, spare = squares + float(errors @ errors), spare + float(slack[usable].sum())
            top = int(np.abs(scores).argmax())
            worst = max(worst, (part.start + top, float(scores[top])), key=lambda w: abs(w[1]))
            rows = np.flatnonzero(usable & sampled[part])
            kept.append((part.start + rows, errors[rows], slack[rows], predicted.mean[rows]))
        rows, errors, slack, fitted = map(np.concatenate, zip(*kept, strict=True))
        found = Residuals(rows, errors, slack, fitted, data.x[rows], data.features.columns)
        return _Pass(inside, squares, spare, worst, found)

    def _elpd(self) -> tuple[float, float] | tuple[None, None]:
        if not self.weights:
            return None, None
        if self.mixture:
            scores = (
                None if self.mixture.is_exact_fit else compute_loo_scores(self.data, self.mixture)
            )
            return (None, None) if scores is None else (float(scores.sum()), stderr_of_sum(scores))
        score: Any = held_out if isinstance(self.exact, Posterior) else held_out_with_noise
        total = squares = 0.0
        try:
            for part in self._parts():
                scores = score(self.data, self.exact, part).pointwise
                total, squares = total + float(scores.sum()), squares + float(scores @ scores)
        except PrecisionError:
            return None, None
        return total, math.sqrt(max(squares - total**2 / len(self.data.y), 0))


def decided_by_the_prior(posterior: Posterior) -> list[str]:
    """Name the weights whose variance the prior more than halves, or which it drags by 3 sds.

    In units in which the posterior is N(0, I), its precision is I. What the prior does not supply
    of that, the data do, and its inverse is the covariance that the data alone would give.
    """
    prior, inner = posterior.prior, posterior.in_frame
    if not (inner and prior.in_frame and prior.frame is posterior.frame):
        inner = posterior
    else:
        prior = prior.in_frame
    from_prior = prior.factor @ inner.root
    from_data, axes = np.linalg.eigh(np.eye(len(from_prior)) - from_prior.T @ from_prior)
    along = (posterior.root / posterior.sd[:, None]) @ axes
    widened = along / np.maximum(from_data, 1e-13)
    pull = widened @ (axes.T @ from_prior.T @ prior.factor @ (inner.mean - prior.mean))
    decided = (np.vecdot(widened, along) > 2) | (np.abs(pull) > 3)
    names = [repr(name) for name, found in zip(posterior.names, decided, strict=True) if found]
    if not names:
        return []
    listed = ", ".join(names[:5]) + (f" and {len(names) - 5:,} more" if len(names) > 5 else "")
    remedy = "Leave α out, to get the default prior, or use" if np.any(posterior.alpha) else "Use"
    return [
        f"The prior, more than the data, decides the weight{'s' if names[1:] else ''} of {listed}. "
        f"The data alone would not say the same. {remedy} fewer terms or more varied data."
    ]


def _noise_level(squares: float, spare: float) -> list[str]:
    if spare < 0.5:
        return []
    ratio = math.sqrt(squares / spare)
    said = f"The residuals are {ratio:.2g} times as large as the model's noise, so"
    if special.chdtrc(spare, squares) < _NOISE_LEVEL and ratio > 1.1:
        return [f"{said} it is too sure. It needs more noise (a lower β) or other terms."]
    if special.chdtr(spare, squares) < _NOISE_LEVEL and ratio < 0.85:
        return [f"{said} its intervals are too wide. Raise β, or let the evidence choose it."]
    return []


def _sample_of_rows(rows: int) -> Mask:
    """A mask of all the rows or, if they are many, of runs of neighbours from all over them."""
    runs = math.ceil(rows / _RUN_LENGTH)
    # Not evenly spaced, which could keep step with a season.
    chosen = np.random.default_rng(0).permutation(runs) < _RUNS
    return np.repeat(chosen, _RUN_LENGTH)[:rows]
