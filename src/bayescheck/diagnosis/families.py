"""A SciPy distribution as a family with named parameters, which can be set to other values."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special, stats

from bayescheck.inputs import Array

type Parameters = dict[str, Array]

_MULTIVARIATE = {
    "multivariate_normal": ("mean", "cov"),
    "multivariate_t": ("loc", "shape", "df"),
    "dirichlet": ("alpha",),
    "wishart": ("df", "scale"),
    "invwishart": ("df", "scale"),
    "multinomial": ("p",),
}
_SIGNED_SHAPES = ("truncnorm", "skewnorm", "genextreme", "genpareto", "Uniform")
_WORDS = {"cov": "the covariance", "scale": "the scale", "mean": "the mean", "loc": "the loc"}


@dataclass(frozen=True, eq=False)
class Family:
    name: str
    parameters: Parameters
    make: Callable[..., Any]

    def at(self, changed: Parameters) -> Any:
        return self.make(**self.parameters | changed)

    def word(self, parameter: str) -> str:
        """How a sentence refers to it."""
        if parameter == "a" and self.name in ("gamma", "invgamma"):
            return "the shape"
        if parameter == "loc" and self.name == "norm":
            return "the mean (loc)"
        return "the shape matrix" if parameter == "shape" else _WORDS.get(parameter, parameter)

    def is_matrix(self, parameter: str) -> bool:
        return self.name in _MULTIVARIATE and parameter in ("cov", "shape", "scale")

    def to_free(self, parameter: str, value: Array) -> Array:
        """The parameter as numbers without bounds, for an optimiser."""
        if self.is_matrix(parameter):
            root = np.linalg.cholesky(np.atleast_2d(value))
            np.fill_diagonal(root, np.log(root.diagonal()))
            return root[np.tril_indices(len(root))]
        return np.ravel(self._maps(parameter)[0](value))

    def from_free(self, parameter: str, free: Array) -> Array:
        shape = self.parameters[parameter].shape
        if not self.is_matrix(parameter):
            return self._maps(parameter)[1](free.reshape(shape))
        root = np.zeros(shape or (1, 1))
        root[np.tril_indices(len(root))] = free
        np.fill_diagonal(root, np.exp(root.diagonal()))
        return (root @ root.T).reshape(shape)

    def _maps(self, parameter: str) -> tuple[Any, Any]:
        signed = self.name in _SIGNED_SHAPES and parameter != "scale"
        is_place = parameter in ("loc", "mean") or (parameter, self.name) == ("mu", "Normal")
        if signed or is_place or (self.parameters[parameter] < 0).any():
            return np.asarray, np.asarray
        if parameter != "p":
            return np.log, np.exp
        if self.name == "multinomial":
            return lambda p: np.log(np.maximum(p, 1e-300)), lambda u: special.softmax(u, axis=-1)
        return lambda p: special.logit(np.clip(p, 1e-300, 1 - 1e-16)), special.expit


def family_of(given: Any, shape: tuple[int, ...]) -> Family | None:
    """The family of a distribution for a variable of this shape, if its parameters can be read."""
    if is_classic(given):
        if given.dist.name == "poisson_binom":  # It has several parameters for each element.
            return None
        family = _classic(given, shape)
        return family if family.parameters else None
    name = get_family_name(given)
    if name == "multivariate_normal" and given.cov_object.rank < given.dim:
        return None  # A singular covariance has no Cholesky factor to fit.
    if name in _MULTIVARIATE:
        values = {each: np.array(getattr(given, each), dtype=float) for each in _MULTIVARIATE[name]}
        if name == "multinomial":
            return Family(name, values, lambda p: stats.multinomial(given.n, p))
        return Family(name, values, lambda **now: getattr(stats, name)(**_unwrapped(now)))
    # The newer kind lists its parameters when it prints, as in Normal(mu=1.0, sigma=2.0).
    printed = re.fullmatch(r"(\w+)\((.*)\)", str(given), re.S)
    names = re.findall(r"(\w+)=", printed[2]) if printed else []
    is_transformed = any(each.__name__ == "TransformedDistribution" for each in type(given).__mro__)
    if is_transformed or not (printed and names and all(hasattr(given, each) for each in names)):
        return None
    return Family(printed[1], _each({n: getattr(given, n) for n in names}, shape), type(given))


def get_family_name(given: Any) -> str:
    """Return the name in `scipy.stats` of a frozen multivariate distribution."""
    return type(given).__name__.removesuffix("_frozen")


def is_classic(given: Any) -> bool:
    """Whether it is frozen, and of the kind of `stats.gamma(3, scale=2)`."""
    return isinstance(getattr(given, "dist", None), stats.rv_continuous | stats.rv_discrete)


def given_parameters(classic: Any) -> dict[str, Any]:
    """Those that were written out, by name."""
    names = [*(classic.dist.shapes or "").replace(",", " ").split(), "loc", "scale"]
    return dict(zip(names, classic.args, strict=False)) | classic.kwds


def _classic(given: Any, shape: tuple[int, ...]) -> Family:
    kind, values = given.dist, given_parameters(given)
    if isinstance(kind, stats.rv_continuous):
        # Where the support has an end, moving it makes another family, unless the user did so.
        if np.isinf([kind.a, kind.b]).all():
            values.setdefault("loc", 0)
        if np.isinf([kind.a, kind.b]).any():
            values.setdefault("scale", 1)
    return Family(kind.name, _each(values, shape), kind)


def _each(values: dict[str, Any], shape: tuple[int, ...]) -> Parameters:
    """A value for each element, as the right ones may differ where the claimed ones do not."""
    fitted = {name: np.array(value, dtype=float) for name, value in values.items()}
    return {
        n: np.broadcast_to(v.reshape(v.shape if shape else ()), shape) for n, v in fitted.items()
    }


def _unwrapped(values: Parameters) -> dict[str, Any]:
    return {name: value[()] for name, value in values.items()}
