"""A regression in words: its model, its weights, and how it fits."""

import math
from typing import Any

import numpy as np

from bayescheck import text
from bayescheck.analytic.default_prior import PRIOR_SD, DefaultPosterior
from bayescheck.analytic.gaussian_process import GaussianProcess
from bayescheck.analytic.known_noise import Posterior
from bayescheck.analytic.mixture_posterior import MixturePosterior
from bayescheck.analytic.numerics.design import Design
from bayescheck.analytic.relevance import SparsePosterior
from bayescheck.analytic.unknown_noise import StudentPosterior
from bayescheck.regression.model_fit import Regression
from bayescheck.summary import Section


def described(data: Design, exact: Posterior | StudentPosterior | GaussianProcess) -> Regression:
    """A closed form with its prior and its noise in words."""
    known = exact.given_noise if isinstance(exact, StudentPosterior) else exact
    sd = 1 / math.sqrt(known.beta)
    if isinstance(exact, MixturePosterior):
        low, high = exact.sigma_interval()
        noise = (
            f"N(0, σ²), where σ is inferred: {exact.sigma:.4g}, 95% from {low:.4g} to {high:.4g}"
        )
    elif isinstance(exact, StudentPosterior):
        noise = f"N(0, σ²) with σ² ~ InverseGamma({exact.a0:.6g}, {exact.b0:.6g})"
    elif data.noise:
        low, high = sd * np.sqrt([data.noise.variances.min(), data.noise.variances.max()])
        how = "with the covariance given" if data.noise.correlated else "as given for each row"
        noise = f"Gaussian, {how}: sds from {low:.4g} to {high:.4g}"
    else:
        noise = f"N(0, 1/β) with β = {known.beta:.6g}, an sd of {sd:.4g}"
    if isinstance(known, GaussianProcess):
        prior = f"a Gaussian process with the constant mean {known.prior_mean:.6g}"
    else:
        prior = _prior(known, exact if isinstance(exact, StudentPosterior) else None)
    return Regression(data, exact, prior, noise)


def _prior(known: Posterior, inferring: StudentPosterior | None) -> str:
    if isinstance(known, DefaultPosterior):
        centred = "centred and scaled" if known.frame and known.frame.intercept else "scaled"
        opening = (
            f"the default, in which each weight is N(0, {PRIOR_SD}²) once y and the columns of Φ "
            f"are {centred}"
        )
        if known.is_orthonormal:
            return f"{opening}, and the columns made orthonormal, so that units do not matter"
        return (
            f"{opening}. With dependent columns, or fewer than two rows for each weight, this "
            "prior regularises the fit"
        )
    if inferring and inferring.g:
        return f"Zellner's, w ~ N(0, gσ²(ΦᵀΦ)⁻¹) with g = {inferring.g:.6g}"
    if known.alpha is None:
        return f"w ~ N(m₀, {'σ²V₀' if inferring else 'S₀'}), as given"
    if np.ndim(known.alpha):
        flat = ", where 0 is flat" if not known.alpha.all() else ""
        return f"wⱼ ~ N(0, {'βσ²' if inferring else 1}/αⱼ), with an α for each weight{flat}"
    if not known.alpha:
        return "flat"
    if inferring:
        return f"w ~ N(0, σ²I/λ) with λ = {known.alpha / known.beta:.6g}"
    return f"w ~ N(0, I/α) with α = {known.alpha:.6g}"


def rows_and_columns(data: Design) -> str:
    inputs = ", ".join(data.features.columns) or "a constant"
    return f"{data.target} against {inputs}: {len(data.y):,} rows."


def model(regression: Regression) -> Section:
    data = regression.data
    lines = [
        rows_and_columns(data),
        *data.features.notes,
        f"Prior: {regression.prior_text}.",
        f"Noise: {regression.noise_text}.",
    ]
    if regression.r_squared:
        median, low, high = regression.r_squared
        lines.append(
            f"Bayesian R², the share of y's variance that the curve explains: {median:.3f}, "
            f"95% from {low:.3f} to {high:.3f}."
        )
    if data.noise and len(data.y):
        lines.append(regression.predict(data.x[:1]).assumes)
    if math.isfinite(regression.log_evidence):
        lines.append(f"Log evidence: {regression.log_evidence:.6g}.")
    return Section("Model", lines=[*lines, *regression.notes], key="model")


def estimates(exact: Any) -> list[Section]:
    """The table of the weights, or of a Gaussian process's kernel."""
    if not isinstance(exact, GaussianProcess):
        return [_weights(exact)]
    terms = [f"{term}" if j == 0 else f"+ {term}" for j, term in enumerate(exact.kernel.terms())]
    return [Section("Kernel", lines=terms, key="kernel", folded=False)]


def _weights(exact: Any) -> Section:
    low, high = exact.interval(0.95)
    digits = [text.digits_to_show(*pair) for pair in zip(exact.mean, high - low, strict=True)]

    def column(values: Any) -> list[str]:
        return [f"{value:z.{n}g}" for value, n in zip(values, digits, strict=True)]

    table = {
        "weight": exact.names,
        "mean": column(exact.mean),
        "sd": text.numbers(exact.sd, 4),
        "95% from": column(low),
        "to": column(high),
    }
    if isinstance(exact, Posterior) and np.ndim(exact.alpha):
        table["α"] = text.numbers(exact.alpha, 3)
    if isinstance(exact, SparsePosterior):
        table = exact.mark_pruned_rows(table)
    return Section("Posterior", table=table, key="weights", folded=False)


def fit(regression: Regression, number: str = "") -> Section:
    title, found = f"{number}Does the model fit the data?", regression.fit
    if not found.values:
        return Section(title, "There are no data.", key="fit")
    lines = [*found.problems]
    if not regression.testable:
        lines.append("The fit leaves too little of a residual to look for patterns in.")
    elif not found.problems:
        lines.append(
            "The leave-one-out residuals show no curve, uneven noise, heavy tails, outlier or "
            "serial correlation."
        )
    lines.append(f"{found.inside:,} of {found.values:,} points lie in the 95% predictive band.")
    if found.elpd is not None:
        lines.append(
            f"Exact leave-one-out: elpd {found.elpd:,.1f} ± {found.elpd_stderr:,.1f} "
            "(among models of the same data, higher is better)."
        )
    if found.problems:
        return Section(title, "No.", lines, key="fit", tone="bad")
    if not regression.testable:
        return Section(title, "Cannot tell.", lines, key="fit")
    return Section(title, "Nothing speaks against it.", lines, key="fit", tone="good")
