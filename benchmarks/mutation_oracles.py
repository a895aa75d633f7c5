"""Mutation scenarios for the results that have no `verify…` function of their own.

Each is compared with a closed form that has been verified, or with SciPy's densities.
"""

from functools import cache, partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
from scipy import special, stats

import bayescheck as bc
from bayescheck.analytic.mixture_scores import compute_loo_scores

X, Y = bc.noisy_sine(14, seed=3)
X, Y = 2 * X + 0.3, 1.7 * Y + 0.6
CUBIC, PENALTIES = bc.Polynomial(3), [0.3, 0.02]
NEW_X = np.array([0.5, 1.3, 2.6])
STEEP_LINES = [(x, y + 100 * x) for x, y in (bc.noisy_sine(n, seed=n) for n in (12, 45))]
TABLE = pd.DataFrame({"x": X, "z": np.cos(X), "u": X**2})


class VerificationFailedError(Exception):
    """A closed form that an oracle rests on did not get "agree". The argument is its result."""


def require_agreement(result):
    if result.verdict != "agree":
        raise VerificationFailedError(result)
    return result


def compare_with_oracle(compute_actual, compute_expected, tolerance=1e-6, **options):
    try:
        pairs = zip(compute_actual(), compute_expected(options), strict=True)
    except VerificationFailedError as error:
        return error.args[0]
    is_correct = all(
        np.shape(actual) == np.shape(expected)
        and np.abs(actual - expected).max() <= tolerance * np.abs(expected).max()
        for actual, expected in pairs
    )
    return SimpleNamespace(verdict="agree" if is_correct else "disagree")


def compute_pointwise_scores(phi, alpha, beta):
    """Return ln p(y), and ln p(yᵢ | the other rows) for each row."""
    cov = phi @ phi.T / alpha + np.eye(len(Y)) / beta
    evidence, subsets = stats.multivariate_normal.logpdf(Y, cov=cov), ~np.eye(len(Y), dtype=bool)
    others = [stats.multivariate_normal.logpdf(Y[s], cov=cov[np.ix_(s, s)]) for s in subsets]
    return evidence, evidence - np.array(others)


def compute_degree_scores():
    table = bc.compare_degrees(X, Y, [1, 3, 2])
    errors = table.elpd_stderr, table.difference_stderr
    return [table.log_evidence, table.elpd, *errors, table.best_by_evidence, table.best_by_loo]


def compute_expected_degree_scores(options):
    results, degrees = [], np.array([1, 3, 2])
    for degree, fitted in zip(degrees, bc.compare_degrees(X, Y, degrees).posteriors, strict=True):
        basis, precisions = bc.Polynomial(degree), {"alpha": fitted.alpha, "beta": fitted.beta}
        require_agreement(bc.verify(X, Y, basis, **precisions, claim=fitted, **options))
        results.append(compute_pointwise_scores(basis(X), **precisions))
    evidences, scores = map(np.array, zip(*results, strict=True))
    elpd = scores.sum(axis=1)
    errors = np.sqrt(len(Y) * np.var([scores, scores - scores[elpd.argmax()]], axis=2))
    return [evidences, elpd, *errors, degrees[evidences.argmax()], degrees[elpd.argmax()]]


def compute_expected_path(verify, options):
    results = (verify(X, Y, CUBIC, penalty=each, beta=7.0, **options) for each in PENALTIES)
    return [np.array([require_agreement(each).estimate.weights for each in results])]


def compute_prior_predictive():
    prediction = bc.prior_predictive(X, CUBIC, alpha=0.4, beta=7.0)
    return [prediction.var, prediction.curve_var]


def compute_expected_prior_predictive(_):
    variance = (CUBIC(X) ** 2).sum(axis=1) / 0.4
    return [variance + 1 / 7, variance]


def make_kernel():
    return 0.7 + 1.5 * bc.RBF(0.6) * bc.Matern(2.0, nu=1.5) + bc.FeatureKernel(CUBIC, 0.4)


def compute_sum_of_terms():
    return [sum(bc.gaussian_process(X, Y, make_kernel(), beta=7.0).terms(X))]


def compute_expected_sum_of_terms(_):
    distance = np.abs(X[:, None] - X)
    matern = (1 + 3**0.5 * distance / 2) * np.exp(-(3**0.5) * distance / 2)
    cov = 0.7 + 1.5 * np.exp(-((distance / 0.6) ** 2) / 2) * matern + CUBIC(X) @ CUBIC(X).T / 0.4
    return [cov @ np.linalg.solve(cov + np.eye(len(X)) / 7, Y)]


def compute_integrated_predictions():
    prediction = bc.fit(X[::2], Y[::2], bc.RBF()).predict(NEW_X)
    return [prediction.mean, np.sqrt(prediction.curve_var), np.sqrt(prediction.var)]


@cache
def compute_expected_integrated_predictions():
    """Sum over a grid of the log length scale, the log amplitude and the log noise sd."""
    x, y, new_x = (
        (X[::2] - X[::2].mean()) / X[::2].std(),
        Y[::2],
        (NEW_X - X[::2].mean()) / X[::2].std(),
    )
    steps = np.linspace(-4, 4, 33)
    length, amplitude, noise = (
        each.reshape(-1, 1, 1) for each in np.meshgrid(steps, steps, 1.25 * steps - 3)
    )
    log_prior = (-(length**2 + amplitude**2) / 2 + noise - np.exp(noise)).ravel()

    def compute_kernel(left, right):
        """With a large constant, which stands for the flat prior on the mean."""
        return 1e4 + np.exp(2 * amplitude - ((left[:, None] - right) / np.exp(length)) ** 2 / 2)

    cov, z = compute_kernel(x, x) + np.exp(2 * noise) * np.eye(len(x)), (y - y.mean()) / y.std()
    cross, inverse = compute_kernel(new_x, x), np.linalg.inv(cov)
    p = special.softmax(log_prior - (np.linalg.slogdet(cov)[1] + z @ inverse @ z) / 2)
    means = cross @ inverse @ z
    variances = 1e4 + np.exp(2 * amplitude[:, 0]) - (cross @ inverse * cross).sum(axis=2)
    variance = p @ (variances + (means - p @ means) ** 2)
    sds = np.sqrt([variance, variance + p @ np.exp(2 * noise).ravel()])
    return [y.mean() + y.std() * p @ means, *y.std() * sds]


def compute_mixture_scores():
    """Leave-one-out, by refitting and by reweighting, and the Bayesian R²."""
    fits = [bc.fit(x, y, bc.Polynomial(1)) for x, y in STEEP_LINES]
    noisy = bc.fit(X, Y, bc.Polynomial(1))
    return [*(compute_loo_scores(each.data, each) for each in fits), noisy.r_squared]


def compute_expected_mixture_scores(options):
    """For a steep line the prior is weak, so each row's predictive is nearly Student-t."""
    scores = []
    for x, y in STEEP_LINES:
        phi, dof = np.c_[np.ones(len(x)), x], len(x) - 3
        hat = phi @ np.linalg.pinv(phi)
        residuals, slack = y - hat @ y, 1 - hat.diagonal()
        scales = np.sqrt((residuals @ residuals - residuals**2 / slack) / dof / slack)
        scores.append(stats.t.logpdf(residuals / slack, dof, scale=scales))
    draws = require_agreement(bc.verify(X, Y, bc.Polynomial(1), **options)).exact.joint.sample(
        40_000, 1
    )
    explained = draws[:, 1] ** 2 * (X / np.ptp(X)).var(ddof=1)
    return [*scores, np.median(explained / (explained + np.exp(2 * draws[:, 2])))]


def update_mixture():
    (x, y), _ = STEEP_LINES
    first = bc.fit(x[:8], y[:8], bc.Polynomial(1))
    updated = first.update(x[8:], y[8:])
    extended = updated.update(x[:1], y[:1], beta=1e-9)
    gain = extended.log_evidence - updated.log_evidence
    return [*updated.interval(), extended.mean, updated.rows, gain]


def compute_expected_update(_):
    (x, y), _ = STEEP_LINES
    mean, cov = (each[::-1] for each in np.polyfit(x, y, 1, cov=True))
    interval = stats.t.interval(0.95, len(x) - 2, mean, np.sqrt(cov[:, ::-1].diagonal()))
    return [*interval, mean, len(x), stats.norm.logpdf(0, scale=1e9**0.5)]


def predict_from_reordered_columns():
    return [bc.posterior(TABLE, Y, alpha=0.4, beta=7.0).predict(TABLE[["z", "u", "x"]]).mean]


def compute_expected_predictions(_):
    phi = TABLE.to_numpy()
    return [phi @ np.linalg.solve(0.4 / 7 * np.eye(3) + phi.T @ phi, phi.T @ Y)]


def compute_high_leverage_score():
    phi, y, row = np.delete(HIGH_LEVERAGE, 3, axis=0), np.delete(Y, 3), HIGH_LEVERAGE[3]
    cov = np.linalg.inv(0.4 * np.eye(5) + 7 * phi.T @ phi)
    return stats.norm.logpdf(Y[3], 7 * row @ cov @ phi.T @ y, np.sqrt(row @ cov @ row + 1 / 7))


# The last column is zero but for one row, which leave-one-out then has to refit without.
HIGH_LEVERAGE = np.c_[CUBIC(X), 1e5 * np.eye(len(X))[3]]
for array in (X, Y, HIGH_LEVERAGE):  # Or a mutant could change the data of those after it.
    array.flags.writeable = False
ORACLES = {
    "degrees": (compute_degree_scores, compute_expected_degree_scores),
    "ridge path": (
        lambda: [bc.ridge_path(X, Y, CUBIC, penalties=PENALTIES).weights],
        partial(compute_expected_path, bc.verify_ridge),
    ),
    "iterative ridge": (
        lambda: [
            np.array(
                [bc.ridge(X, Y, CUBIC, penalty=p, solver="iterative").weights for p in PENALTIES]
            )
        ],
        partial(compute_expected_path, bc.verify_ridge),
    ),
    "lasso path": (
        lambda: [bc.lasso_path(X, Y, CUBIC, penalties=PENALTIES).weights],
        partial(compute_expected_path, bc.verify_lasso),
    ),
    "prior predictive": (compute_prior_predictive, compute_expected_prior_predictive),
    "kernel terms": (compute_sum_of_terms, compute_expected_sum_of_terms),
    "reordered columns": (predict_from_reordered_columns, compute_expected_predictions),
    "high leverage": (
        lambda: [bc.leave_one_out(HIGH_LEVERAGE, Y, alpha=0.4, beta=7.0).pointwise[3]],
        lambda _: [compute_high_leverage_score()],
    ),
}
SCENARIOS = {
    name: (actual, partial(compare_with_oracle, actual, expected))
    for name, (actual, expected) in ORACLES.items()
}
# These oracles are approximations, so a mutant counts only if it changes a result by more than
# twice their tolerance.
APPROXIMATE_ORACLES = {
    "integrated kernel": (
        compute_integrated_predictions,
        lambda _: compute_expected_integrated_predictions(),
        0.1,
    ),
    "mixture scores": (compute_mixture_scores, compute_expected_mixture_scores, 0.01),
    "mixture update": (update_mixture, compute_expected_update, 0.002),
}
THRESHOLDS = {name: 2 * tolerance for name, (*_, tolerance) in APPROXIMATE_ORACLES.items()}
SCENARIOS |= {
    name: (actual, partial(compare_with_oracle, actual, expected, tolerance))
    for name, (actual, expected, tolerance) in APPROXIMATE_ORACLES.items()
}
