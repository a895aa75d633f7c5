"""Several outputs at once, against one PyMC model with a row of weights for each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar

import numpy as np
from scipy.linalg import block_diag

from bayescheck import summary
from bayescheck.analytic.gaussian import Gaussian, as_gaussian
from bayescheck.analytic.known_noise import Posterior, posterior
from bayescheck.analytic.numerics.design import Design
from bayescheck.analytic.prediction import Prediction
from bayescheck.engine.claim import Claim
from bayescheck.engine.result import Result
from bayescheck.errors import InputError
from bayescheck.inputs import Array, finite
from bayescheck.models import known_noise
from bayescheck.regression import rounding, wording
from bayescheck.regression.check import Pairing, RegressionResult, inputs_to_test
from bayescheck.regression.closed_form import ClosedForm, evidence_of, gaussian_clues
from bayescheck.regression.given import GivenNoise, GivenPrior, with_known_noise
from bayescheck.regression.implied import Readout
from bayescheck.regression.model_fit import Regression
from bayescheck.regression.reported import Predictions, Summaries
from bayescheck.sampling.coordinates import Coordinates
from bayescheck.sampling.rotations import reduce_rows

_MOST_DRAWN = 4


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class OutputsResult(RegressionResult):
    """`outputs` holds each output's own regression, and its predictions."""

    posterior: Posterior | None = None
    outputs: Sequence[tuple[Regression, Predictions]] = ()
    takes_several_outputs: ClassVar[bool] = True

    @property
    def exact(self) -> Any:
        return self.posterior

    def panels(self) -> dict[str, Any]:
        from bayescheck.plots import fits

        def stacked(draws: list[Callable[[Any], None]], height: float) -> tuple[Any, float]:
            def draw(figure: Any) -> None:
                for each, part in zip(draws, figure.subfigures(len(draws)), strict=True):
                    each(part)

            return draw, height * len(draws)

        found, shown = super().panels(), self.outputs[:_MOST_DRAWN]
        if shown and self.run:
            bands = [partial(fits.over_samples, self, *output) for output in shown]
            found = {"predictive": stacked(list(bands), 3.4)} | found
        if shown and len(shown[0][0].data.y):
            residuals = [partial(fits.residuals, regression) for regression, _ in shown]
            found["residuals"] = stacked(list(residuals), 2.6)
        return found

    def sections(self) -> list[summary.Section]:
        sections = Result.sections(self)
        table = [sections.pop()] if sections[-1].key == "sampled" else []
        for regression, _ in self.outputs:
            title = f"Does the model fit {regression.data.target}?"
            sections.append(replace(wording.fit(regression), title=title))
        return [*sections, *table]


@dataclass(frozen=True, eq=False)
class _Flattened:
    """What a posterior for K outputs reports, output after output."""

    posterior: Posterior

    @property
    def mean(self) -> Array:
        return self.posterior.mean.T.ravel()

    @property
    def sd(self) -> Array:
        return np.resize(self.posterior.sd, len(self.mean))

    @property
    def cov(self) -> Array:
        return block_diag(*[self.posterior.cov] * self.posterior.mean.shape[1])

    def interval(self, probability: float) -> list[Array]:
        return [end.T.ravel() for end in self.posterior.interval(probability)]


def pair(
    data: Design, alpha: Any, noise: GivenNoise, prior: Any, claim: Any, names: Sequence[str] | None
) -> Pairing:
    size, count, features = data.size, data.y.shape[1], data.features
    exact = posterior(
        *data.as_given, alpha=alpha, beta=noise.beta, noise_cov=noise.cov, prior=prior
    )
    given = GivenPrior.of(alpha, prior, features.names)
    if noise.cov is not None or given.root is None:
        raise InputError("With noise_cov or a flat prior, verify one output at a time.")
    tested = exact if claim is None else _as_posterior(claim, size, count)
    joint = _side_by_side(tested)

    phi, full = data.matrix(), given.in_full(size)
    m0 = np.broadcast_to(full["m0"].T, (count, size))
    model = known_noise.model_with_outputs(phi, data.y, m0, full["L0"], noise.beta)
    names = names if names and len(set(names)) == count else [f"y{k + 1}" for k in range(count)]
    model.add_coords({"output": names, "term": features.names})
    model.named_vars_to_dims["w"] = ("output", "term")
    each = [replace(data, y=data.y[:, k], target=name) for k, name in enumerate(names)]
    priors = [Gaussian(mean=mean, factor=exact.prior.factor) for mean in m0]

    def bound(points: Array) -> Array:
        total = rounding.gaussian(joint, points, from_cov=not isinstance(tested, Posterior))
        for own, own_prior, w in zip(each, priors, np.hsplit(points, count), strict=True):
            total += rounding.likelihood(own, w, noise.sd**-2)
            total += rounding.gaussian(own_prior, w, from_cov=prior is not None)
        return total

    labels = [f"{name}: {weight}" for name in names for weight in features.names]
    whose, evidence = (
        "exact" if claim is None else "claimed",
        evidence_of(tested, prior, len(data.y)),
    )
    clues = None if claim is None else partial(gaussian_clues, joint, _side_by_side(exact))
    claims: list[Claim] = [ClosedForm(joint, labels, bound, evidence, whose, diagnose=clues)]
    x, outputs = inputs_to_test(data), []
    predicting = tested if isinstance(tested, Posterior) else exact
    for k, own in enumerate(each):
        curve = Readout(np.kron(np.eye(count)[k], features.basis.matrix(x)))
        predict = features.on_inputs(partial(_one_output, predicting, k))
        alone = posterior(*own.as_given, prior=priors[k], beta=noise.beta)
        outputs.append(
            (wording.described(own, alone), Predictions(joint, x, curve, predict, noise=noise.sd))
        )
    if isinstance(tested, Posterior):
        claims.append(Summaries(joint, _Flattened(tested), Readout(np.eye(size * count))))
        claims += [predictions for _, predictions in outputs]
    accelerator = partial(_accelerated, phi, data.y, m0, full["L0"], noise)
    return Pairing(model, claims, None, accelerator, more={"posterior": exact, "outputs": outputs})


def _as_posterior(claim: Any, size: int, count: int) -> Gaussian:
    """A claim has a column of means for each output, and one covariance for them all."""
    if isinstance(claim, tuple | list) and len(claim) == 2:
        shared = as_gaussian((np.zeros(size), claim[1]), size, "claim")
        claim = replace(shared, mean=finite(claim[0], "mean"))
    if not isinstance(claim, Gaussian) or claim.mean.shape != (size, count):
        raise InputError(
            f"With {count} outputs, the claim's mean must be shaped ({size}, {count})."
        )
    return claim


def _side_by_side(weights: Gaussian) -> Gaussian:
    factor = block_diag(*[weights.factor] * weights.mean.shape[1])
    return Gaussian(mean=weights.mean.T.ravel(), factor=factor)


def _one_output(fitted: Posterior, k: int, x: Any) -> Prediction:
    found = fitted.predict(x)
    return replace(found, mean=found.mean[:, k], curve_spread=found.curve_spread[:, k])


def _accelerated(phi: Array, y: Array, m0: Array, lower: Array, noise: GivenNoise) -> Coordinates:
    """To the sampler, K outputs are one regression whose Φ has K blocks."""
    evened = [noise.evened(phi, column) for column in y.T]
    blocks, targets = zip(*(reduce_rows(rows, column) for rows, column, _ in evened), strict=True)
    root = block_diag(*[lower] * len(m0))
    return with_known_noise(
        block_diag(*blocks), np.concatenate(targets), evened[0][2], root, m0.ravel()
    )
