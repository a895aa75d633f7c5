"""Each of PyMC's distributions that SciPy also has, in both libraries' parameters. Model-written.

A distribution is a function of one parameter, which a wrong claim perturbs.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pymc as pm
from scipy import stats


@dataclass(frozen=True)
class Entry:
    """`add(name, t, shape=)` adds the PyMC variable, and `classic(t)` is SciPy's frozen one.

    `extreme` is a value of t near its bound. `event_shape` is the shape of one draw.
    """

    add: Callable
    classic: Callable
    ordinary: float
    extreme: float
    modern: Callable | None = None
    event_shape: tuple[int, ...] = ()


def convert_to_modern(frozen):
    """Return the same distribution as a random variable of SciPy's newer kind."""
    names = (frozen.dist.shapes or "").replace(",", " ").split()
    standard = stats.make_distribution(getattr(stats, frozen.dist.name))(
        **dict(zip(names, frozen.args, strict=True))
    )
    if not frozen.kwds:
        return standard
    return frozen.kwds.get("scale", 1) * standard + frozen.kwds.get("loc", 0)


def define_entry(distribution, get_parameters, classic, ordinary, extreme, **rest):
    def add_variable(name, t, **options):
        return distribution(name, **get_parameters(t), **options)

    return Entry(add_variable, classic, ordinary, extreme, **rest)


def make_probabilities(t):
    """Three probabilities on a new last axis, of which t is the first."""
    return np.stack([t, 0.4 * (1 - t), 0.6 * (1 - t)], axis=-1)


def make_concentrations(t):
    return np.stack([t, 2 + 0 * t, 3 + 0 * t], axis=-1)


def make_covariance(t):
    """Its correlations are 1/(1 + t), so it is singular at t = 0."""
    return (1 + t * np.eye(3)) * np.outer([1, 2, 0.5], [1, 2, 0.5])


MEAN = np.array([1.0, -2, 0.5])
CATALOG = {
    "AsymmetricLaplace": define_entry(
        pm.AsymmetricLaplace,
        lambda t: {"kappa": t, "mu": 1, "b": 2},
        lambda t: stats.laplace_asymmetric(t, loc=1, scale=0.5),
        1.5,
        0.02,
    ),
    "Beta": define_entry(
        pm.Beta, lambda t: {"alpha": t, "beta": 3}, lambda t: stats.beta(t, 3), 2, 0.05
    ),
    "Cauchy": define_entry(
        pm.Cauchy,
        lambda t: {"alpha": 1, "beta": t},
        lambda t: stats.cauchy(loc=1, scale=t),
        2,
        1e-6,
    ),
    "ChiSquared": define_entry(pm.ChiSquared, lambda t: {"nu": t}, stats.chi2, 4, 0.1),
    "ExGaussian": define_entry(
        pm.ExGaussian,
        lambda t: {"mu": 1, "sigma": 2, "nu": t},
        lambda t: stats.exponnorm(t / 2, loc=1, scale=2),
        3,
        0.11,
    ),
    "Exponential": define_entry(
        pm.Exponential, lambda t: {"lam": t}, lambda t: stats.expon(scale=1 / t), 2, 1e-6
    ),
    "Gamma": define_entry(
        pm.Gamma, lambda t: {"alpha": t, "beta": 2}, lambda t: stats.gamma(t, scale=0.5), 3, 0.05
    ),
    "Gumbel": define_entry(
        pm.Gumbel, lambda t: {"mu": 1, "beta": t}, lambda t: stats.gumbel_r(loc=1, scale=t), 2, 1e-6
    ),
    "HalfCauchy": define_entry(
        pm.HalfCauchy, lambda t: {"beta": t}, lambda t: stats.halfcauchy(scale=t), 2, 1e-6
    ),
    "HalfNormal": define_entry(
        pm.HalfNormal, lambda t: {"sigma": t}, lambda t: stats.halfnorm(scale=t), 2, 1e-6
    ),
    "InverseGamma": define_entry(
        pm.InverseGamma,
        lambda t: {"alpha": t, "beta": 2},
        lambda t: stats.invgamma(t, scale=2),
        3,
        0.1,
    ),
    "Laplace": define_entry(
        pm.Laplace, lambda t: {"mu": 1, "b": t}, lambda t: stats.laplace(loc=1, scale=t), 2, 1e-6
    ),
    "Logistic": define_entry(
        pm.Logistic, lambda t: {"mu": 1, "s": t}, lambda t: stats.logistic(loc=1, scale=t), 2, 1e-6
    ),
    "LogitNormal": define_entry(
        pm.LogitNormal,
        lambda t: {"mu": 0.5, "sigma": t},
        lambda t: stats.johnsonsb(-0.5 / t, 1 / t),
        0.8,
        1e-3,
    ),
    "LogNormal": define_entry(
        pm.LogNormal,
        lambda t: {"mu": 1, "sigma": t},
        lambda t: stats.lognorm(t, scale=np.e),
        0.5,
        1e-4,
        modern=lambda t: stats.exp(stats.Normal(mu=1, sigma=t)),
    ),
    "Moyal": define_entry(
        pm.Moyal, lambda t: {"mu": 1, "sigma": t}, lambda t: stats.moyal(loc=1, scale=t), 2, 1e-6
    ),
    "Normal": define_entry(
        pm.Normal,
        lambda t: {"mu": 1, "sigma": t},
        lambda t: stats.norm(loc=1, scale=t),
        2,
        1e-6,
        modern=lambda t: stats.Normal(mu=1, sigma=t),
    ),
    "Pareto": define_entry(
        pm.Pareto, lambda t: {"alpha": t, "m": 2}, lambda t: stats.pareto(t, scale=2), 3, 0.1
    ),
    "Rice": define_entry(
        pm.Rice, lambda t: {"b": 1.5, "sigma": t}, lambda t: stats.rice(1.5, scale=t), 2, 1e-6
    ),
    "SkewNormal": define_entry(
        pm.SkewNormal,
        lambda t: {"alpha": 30, "mu": 1, "sigma": t},
        lambda t: stats.skewnorm(30, loc=1, scale=t),
        2,
        1e-6,
    ),
    "SkewStudentT": define_entry(
        pm.SkewStudentT,
        lambda t: {"a": t, "b": 3, "mu": 1, "sigma": 2},
        lambda t: stats.jf_skew_t(t, 3, loc=1, scale=2),
        2,
        0.3,
    ),
    "StudentT": define_entry(
        pm.StudentT,
        lambda t: {"nu": t, "mu": 1, "sigma": 2},
        lambda t: stats.t(t, loc=1, scale=2),
        2,
        0.5,
    ),
    "Triangular": define_entry(
        pm.Triangular,
        lambda t: {"lower": 1, "c": 1 + 2 * t, "upper": 3},
        lambda t: stats.triang(t, loc=1, scale=2),
        0.3,
        1e-3,
    ),
    "TruncatedNormal": define_entry(
        pm.TruncatedNormal,
        lambda t: {"mu": 0, "sigma": t, "lower": 1, "upper": 4},
        lambda t: stats.truncnorm(1 / t, 4 / t, scale=t),
        1,
        0.1,
        modern=lambda t: stats.truncate(stats.Normal(mu=0, sigma=t), 1, 4),
    ),
    "Uniform": define_entry(
        pm.Uniform,
        lambda t: {"lower": 1, "upper": 1 + t},
        lambda t: stats.uniform(loc=1, scale=t),
        2,
        1e-6,
        modern=lambda t: stats.Uniform(a=1, b=1 + t),
    ),
    "VonMises": define_entry(
        pm.VonMises,
        lambda t: {"mu": 3, "kappa": t},
        lambda t: stats.vonmises(t, loc=3),
        2,
        0.01,
        # SciPy's `make_distribution` does not support `vonmises` itself.
        modern=lambda t: convert_to_modern(stats.vonmises_line(t, loc=3)),
    ),
    "Wald": define_entry(
        pm.Wald,
        lambda t: {"mu": 2, "lam": t},
        lambda t: stats.invgauss(2 / t, scale=t),
        3,
        0.01,
    ),
    "Weibull": define_entry(
        pm.Weibull,
        lambda t: {"alpha": t, "beta": 2},
        lambda t: stats.weibull_min(t, scale=2),
        1.5,
        0.1,
    ),
    "Truncated": define_entry(
        lambda name, rate, **options: pm.Truncated(
            name, pm.Exponential.dist(rate), upper=2, **options
        ),
        lambda t: {"rate": t},
        lambda t: stats.truncexpon(2 * t, scale=1 / t),
        1.5,
        1e-3,
    ),
    "NormalMixture": define_entry(
        pm.NormalMixture,
        lambda t: {"w": [0.5, 0.5], "mu": np.stack([1 + t, 1 - t], axis=-1), "sigma": 1},
        None,
        1,
        1e-2,
        modern=lambda t: stats.Mixture([stats.Normal(mu=1 + t), stats.Normal(mu=1 - t)]),
    ),
    "Bernoulli": define_entry(pm.Bernoulli, lambda t: {"p": t}, stats.bernoulli, 0.3, 1e-4),
    "BetaBinomial": define_entry(
        pm.BetaBinomial,
        lambda t: {"n": 10, "alpha": t, "beta": 3},
        lambda t: stats.betabinom(10, t, 3),
        2,
        1e-3,
    ),
    "Binomial": define_entry(
        pm.Binomial,
        lambda t: {"n": 10, "p": 1 - t},
        lambda t: stats.binom(10, 1 - t),
        0.3,
        1e-4,
        modern=lambda t: stats.Binomial(n=10, p=1 - t),
    ),
    "Categorical": define_entry(
        pm.Categorical,
        lambda t: {"p": make_probabilities(t)},
        lambda t: stats.multinomial(1, make_probabilities(t)),
        0.3,
        1e-4,
    ),
    "DiscreteUniform": define_entry(
        pm.DiscreteUniform,
        lambda t: {"lower": -1, "upper": np.ceil(t)},
        lambda t: stats.randint(-1, np.ceil(t) + 1),
        6,
        1,
    ),
    "Geometric": define_entry(
        pm.Geometric, lambda t: {"p": 1 - t}, lambda t: stats.geom(1 - t), 0.4, 1e-4
    ),
    "HyperGeometric": define_entry(
        pm.HyperGeometric,
        lambda t: {"N": 30, "k": np.ceil(t), "n": 7},
        lambda t: stats.hypergeom(30, np.ceil(t).astype(int), 7),
        8,
        1,
    ),
    "NegativeBinomial": define_entry(
        pm.NegativeBinomial, lambda t: {"n": t, "p": 0.4}, lambda t: stats.nbinom(t, 0.4), 3, 1e-3
    ),
    "Poisson": define_entry(pm.Poisson, lambda t: {"mu": t}, stats.poisson, 3, 1e-4),
    "Dirichlet": define_entry(
        pm.Dirichlet,
        lambda t: {"a": make_concentrations(t)},
        lambda t: stats.dirichlet(make_concentrations(t)),
        1.5,
        0.1,
        event_shape=(3,),
    ),
    "DirichletMultinomial": define_entry(
        pm.DirichletMultinomial,
        lambda t: {"n": 6, "a": make_concentrations(t)},
        lambda t: stats.dirichlet_multinomial(make_concentrations(t), 6),
        1.5,
        1e-3,
        event_shape=(3,),
    ),
    "Multinomial": define_entry(
        pm.Multinomial,
        lambda t: {"n": 6, "p": make_probabilities(t)},
        lambda t: stats.multinomial(6, make_probabilities(t)),
        0.3,
        1e-4,
        event_shape=(3,),
    ),
    "Multinomial, one trial": define_entry(
        pm.Multinomial,
        lambda t: {"n": 1, "p": make_probabilities(t)},
        lambda t: stats.multinomial(1, make_probabilities(t)),
        0.3,
        1e-4,
        event_shape=(3,),
    ),
    "MatrixNormal": define_entry(
        pm.MatrixNormal,
        lambda t: {
            "mu": np.ones((3, 3)),
            "rowcov": make_covariance(t),
            "colcov": make_covariance(2),
        },
        lambda t: stats.matrix_normal(np.ones((3, 3)), make_covariance(t), make_covariance(2)),
        1,
        1e-3,
        event_shape=(3, 3),
    ),
    "MvNormal": define_entry(
        pm.MvNormal,
        lambda t: {"mu": MEAN, "cov": make_covariance(t)},
        lambda t: stats.multivariate_normal(MEAN, make_covariance(t)),
        1,
        1e-3,
        event_shape=(3,),
    ),
    "MvStudentT": define_entry(
        pm.MvStudentT,
        lambda t: {"nu": 7, "mu": MEAN, "scale": make_covariance(t)},
        lambda t: stats.multivariate_t(MEAN, make_covariance(t), 7),
        1,
        1e-3,
        event_shape=(3,),
    ),
    "Wishart": define_entry(
        pm.Wishart,
        lambda t: {"nu": 6, "V": make_covariance(t)},
        lambda t: stats.wishart(6, make_covariance(t)),
        1,
        1e-3,
        event_shape=(3, 3),
    ),
    "ZeroSumNormal": define_entry(
        pm.ZeroSumNormal,
        lambda t: {"sigma": t},
        lambda t: stats.multivariate_normal(cov=t**2 * (np.eye(3) - 1 / 3), allow_singular=True),
        2,
        1e-4,
        event_shape=(3,),
    ),
}
