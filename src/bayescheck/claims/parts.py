"""One SciPy distribution, old or new in style, as the claim for one variable."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import stats

from bayescheck.diagnosis.families import get_family_name, given_parameters, is_classic
from bayescheck.errors import InputError
from bayescheck.inputs import Array

# The base class of the newer discrete distributions, which SciPy does not export.
_DISCRETE_BASE = stats.Binomial.__base__
# For each of SciPy's multivariate families, the number of axes of one draw.
_EVENT_NDIM = dict.fromkeys(["wishart", "invwishart", "matrix_normal", "matrix_t"], 2)
_EVENT_NDIM |= dict.fromkeys(["dirichlet", "multinomial", "dirichlet_multinomial"], 1)
_GAUSSIAN_LIKE = "multivariate_normal", "multivariate_t"
_EVENT_NDIM |= dict.fromkeys(_GAUSSIAN_LIKE, 1)


def is_distribution(thing: Any) -> bool:
    """Whether it is one, frozen or not. A function of other variables is not."""
    return hasattr(thing, "logpdf") or hasattr(thing, "logpmf")


def is_function(thing: Any) -> bool:
    """Whether it is a function of other variables. SciPy's own families can be called too."""
    return callable(thing) and not is_distribution(thing)


def part(
    name: str,
    given: Any,
    shape: tuple[int, ...],
    discrete: bool,
    *,
    is_label: bool | None = None,
    is_angle: bool = False,
) -> Part:
    """The claim `given` for a variable of this shape.

    `is_label` says whether each element is one draw, and not one count of a vector. Without it,
    `multinomial(1, p)` is taken for a vector wherever the shapes allow. `is_angle` says that
    the variable goes round a circle.
    """
    kind: type[Part]
    if callable(given) or not is_distribution(given):
        kind = Part
    elif is_classic(given) or hasattr(given, "icdf"):
        kind = Classic if is_classic(given) else Modern
        if is_angle or _is_von_mises(given):
            lower, upper = _get_support(given)
            kind = Angle if np.allclose(upper - lower, 2 * np.pi, rtol=1e-12) else kind
    elif get_family_name(given) == "multinomial" and np.all(given.n == 1):
        is_label = np.shape(given.p) != shape if is_label is None else is_label
        kind = Category if is_label else Multivariate
    else:
        kind = Multivariate if hasattr(given, "rvs") or hasattr(given, "alpha") else Part
    if kind is Part:
        raise InputError(
            f"The claim for {name} must be a frozen SciPy distribution, such as "
            f"scipy.stats.beta(8, 4), not {given!r}."
        )
    found = kind(name, given, shape)
    if found.discrete != discrete:
        wanted = "discrete" if discrete else "continuous"
        raise InputError(f"{name} is {wanted}, so the claim for it must be {wanted} too.")
    return found


def _is_von_mises(given: Any) -> bool:
    return is_classic(given) and given.dist.name == "vonmises"


def _get_support(given: Any) -> tuple[Any, Any]:
    """SciPy's von Mises density continues over the whole line: this gives one period of it."""
    if not _is_von_mises(given):
        return given.support()
    parameters = {"loc": 0, "scale": 1} | given_parameters(given)
    half_width = np.pi * np.asarray(parameters["scale"])
    return parameters["loc"] - half_width, parameters["loc"] + half_width


@dataclass(frozen=True, eq=False)
class Part:
    """Values are shaped (n, *shape)."""

    name: str
    given: Any
    shape: tuple[int, ...]

    @property
    def discrete(self) -> bool:
        return not hasattr(self.given, "logpdf")

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        try:
            with np.errstate(all="ignore"):
                draws = np.asarray(self._draw(count, rng), dtype=float)
        except (ValueError, TypeError) as error:  # A complex parameter raises TypeError.
            cause = str(error).partition("\n")[0]
            raise InputError(
                f"The claim for {self.name} cannot give draws shaped {self.shape}: {cause}"
            ) from None
        if [n for n in draws.shape if n > 1] != [n for n in (count, *self.shape) if n > 1]:
            raise InputError(
                f"The claim's draws of {self.name} are shaped {draws.shape[count > 1 :]}, but "
                f"{self.name} is shaped {self.shape}."
            )
        if np.isnan(draws).any():
            raise InputError(f"The claim for {self.name} has a parameter out of its range.")
        if count > 1 and not np.isfinite(draws).any():
            raise InputError(f"SciPy gives only infinite draws of the claim for {self.name}.")
        return draws.reshape(count, *self.shape)

    def logpdf(self, values: Array) -> Array:
        """One log density for each of the n values."""
        raise NotImplementedError

    def moments(self) -> tuple[Array, Array] | None:
        """The mean and the sd of each element, if SciPy knows them."""
        return None

    def like(self, given: Any) -> Self:
        """Another distribution of the same kind, for the same variable."""
        return replace(self, given=given)

    def _draw(self, count: int, rng: np.random.Generator) -> Any:
        return self.given.rvs(size=count, random_state=rng)


class Elementwise(Part):
    """Independent elements. Array parameters give each its own."""

    def logpdf(self, values: Array) -> Array:
        return self.each_logpdf(values).reshape(len(values), -1).sum(axis=1)

    def each_logpdf(self, values: Array) -> Array:
        with np.errstate(all="ignore"):
            return (self.given.logpmf if self.discrete else self.given.logpdf)(values)

    def cdf(self, values: Array) -> Array:
        return self.given.cdf(values)

    def quantiles(self, shares: Any) -> Array:
        """Shaped (len(shares), *shape)."""
        shares = np.reshape(shares, (-1, *[1] * len(self.shape)))
        return np.broadcast_to(self._ppf(shares), (len(shares), *self.shape))

    def element(self, index: int) -> Element:
        return Element(self, index)

    def _ppf(self, shares: Array) -> Array:
        return self.given.ppf(shares)


@dataclass(frozen=True)
class Element:
    """One element's own distribution, for a figure."""

    part: Elementwise
    index: int

    def pdf(self, places: Array) -> Array:
        everywhere = np.multiply.outer(places, np.ones(self.part.shape))
        return np.exp(self.part.each_logpdf(everywhere)).reshape(len(places), -1)[:, self.index]

    def ppf(self, shares: Any) -> Array:
        return self.part.quantiles(shares).reshape(len(shares), -1)[:, self.index]


class Classic(Elementwise):
    """Such as `stats.gamma(3, scale=2)`."""

    @property
    def discrete(self) -> bool:
        return isinstance(self.given.dist, stats.rv_discrete)

    def moments(self) -> tuple[Array, Array]:
        mean, variance = self.given.stats("mv")
        return np.broadcast_to(mean, self.shape), np.broadcast_to(np.sqrt(variance), self.shape)

    def _draw(self, count: int, rng: np.random.Generator) -> Any:
        self._check_shape()
        return self.given.rvs(size=(count, *self.shape), random_state=rng)

    def _check_shape(self) -> None:
        shapes = {name: np.shape(value) for name, value in given_parameters(self.given).items()}
        if self.given.dist.name == "poisson_binom":  # The last axis of p counts the trials.
            shapes["p"] = shapes["p"][:-1]
        own = np.broadcast_shapes(*shapes.values())
        # Or the parameters' first axis could pass for that of the draws.
        if len(own) > len(self.shape) and math.prod(own) > 1:
            raise InputError(f"its parameters are shaped {own}")


class Angle(Elementwise):
    """A distribution over one full turn, wrapped onto [−π, π] as PyMC's angles are."""

    @property
    def discrete(self) -> bool:
        return False

    def each_logpdf(self, values: Array) -> Array:
        log_density = self._unwrapped.each_logpdf(self._unwrap(values))
        return np.where(np.abs(values) <= np.pi, log_density, -np.inf)

    def cdf(self, values: Array) -> Array:
        wrapped = (self._unwrapped.cdf(self._unwrap(values)) - self._cdf_at_cut) % 1
        return np.where(np.abs(values) < np.pi, wrapped, values > 0)

    def _ppf(self, shares: Array) -> Array:
        angles = _wrap_angle(self._unwrapped._ppf((shares + self._cdf_at_cut) % 1), -np.pi)
        return np.where(shares % 1 == 0, (2 * shares - 1) * np.pi, angles)

    def _draw(self, count: int, rng: np.random.Generator) -> Any:
        return _wrap_angle(self._unwrapped._draw(count, rng), -np.pi)

    @property
    def _unwrapped(self) -> Elementwise:
        return (Classic if is_classic(self.given) else Modern)(self.name, self.given, self.shape)

    @property
    def _cdf_at_cut(self) -> Array:
        return self._unwrapped.cdf(self._unwrap(np.array(-np.pi)))

    def _unwrap(self, angles: Array) -> Array:
        return _wrap_angle(angles, _get_support(self.given)[0])


def _wrap_angle(angles: Array, lower: Any) -> Array:
    return lower + (angles - lower) % (2 * np.pi)


class Modern(Elementwise):
    """Such as `stats.Normal(mu=1, sigma=2)`, or one from `stats.make_distribution`."""

    @property
    def discrete(self) -> bool:
        return _DISCRETE_BASE in type(self.given).__mro__

    def _draw(self, count: int, rng: np.random.Generator) -> Any:
        own = np.shape(self.given.support()[0])
        leading = len(self.shape) - len(own)
        if leading >= 0 and self.shape[leading:] == own:
            return self.given.sample((count, *self.shape[:leading]), rng=rng)
        if np.broadcast_shapes(own, self.shape) != self.shape:
            raise InputError(f"its parameters are shaped {own}")
        return self.given.icdf(rng.random((count, *self.shape)))

    def _ppf(self, shares: Array) -> Array:
        # At 0 and 1, the `icdf` of some of `make_distribution`'s families raises.
        lower, upper = self.given.support()
        inner = self.given.icdf(np.where(shares % 1 == 0, 0.5, shares))
        return np.where(shares == 0, lower, np.where(shares == 1, upper, inner))


class Category(Elementwise):
    """`stats.multinomial(1, p)` for a label from 0 to K − 1. p may have a row for each element."""

    @property
    def _p(self) -> Array:
        return np.broadcast_to(self.given.p, (*self.shape, self.given.p.shape[-1]))

    def each_logpdf(self, values: Array) -> Array:
        with np.errstate(divide="ignore"):
            return np.log(((values[..., None] == np.arange(self._p.shape[-1])) * self._p).sum(-1))

    def cdf(self, values: Array) -> Array:
        return ((values[..., None] >= np.arange(self._p.shape[-1])) * self._p).sum(axis=-1)

    def _ppf(self, shares: Array) -> Array:
        return (self._p.cumsum(axis=-1)[..., :-1] < shares[..., None]).sum(axis=-1, dtype=float)

    def _draw(self, count: int, rng: np.random.Generator) -> Any:
        return self._ppf(rng.random((count, *self.shape)))


class Multivariate(Part):
    """Such as `stats.dirichlet(alpha)`. Leading axes of the variable are independent draws."""

    def logpdf(self, values: Array) -> Array:
        events = values.reshape(-1, *self.event_shape)
        if get_family_name(self.given) in _GAUSSIAN_LIKE:
            log_densities = self.given.logpdf(events)
        else:  # One at a time: the others differ in which axis counts the values.
            with np.errstate(all="ignore"):
                log_densities = [self._one(event) for event in events]
        return np.reshape(log_densities, (len(values), self._event_count)).sum(axis=1)

    def moments(self) -> tuple[Array, Array] | None:
        if not (callable(getattr(self.given, "var", None)) and self.given.var() is not None):
            return None
        mean, variance = self.given.mean(), self.given.var()
        return np.resize(mean, self.shape), np.resize(np.sqrt(variance), self.shape)

    @property
    def event_shape(self) -> tuple[int, ...]:
        """The shape of one draw of `given`, which may hold a batch of parameters."""
        name, size = get_family_name(self.given), math.prod(self.shape)
        if name in _GAUSSIAN_LIKE:  # It may be over all the elements of a matrix.
            return (self.given.dim,) if self.shape[-1:] == (self.given.dim,) else (size,)
        if name not in _EVENT_NDIM:
            return self.shape
        is_count = name.endswith("multinomial")
        return self.shape[-(np.ndim(self.given.mean()) if is_count else _EVENT_NDIM[name]) :]

    @property
    def _event_count(self) -> int:
        return math.prod(self.shape) // math.prod(self.event_shape)

    def _draw(self, count: int, rng: np.random.Generator) -> Any:
        name, event_shape = get_family_name(self.given), self.event_shape
        size = (count * self._event_count, *event_shape[:-1])
        if name == "multinomial":
            draws = rng.multinomial(self.given.n, self.given.p, size)
        elif name == "dirichlet_multinomial":  # SciPy has no draws of it.
            rows = np.reshape(self.given.alpha, (-1, event_shape[-1]))
            p = np.stack([rng.dirichlet(alpha, size[0]) for alpha in rows], axis=1)
            draws = rng.multinomial(self.given.n, p.reshape(size[0], *event_shape))
        else:
            draws = super()._draw(size[0], rng)
        if name == "multivariate_normal" and self.given.cov_object.rank < self.given.dim:
            # SciPy's draws can miss a singular Gaussian's support by more than its density allows.
            axes = np.linalg.eigh(self.given.cov).eigenvectors[:, -self.given.cov_object.rank :]
            draws = self.given.mean + (draws - self.given.mean) @ axes @ axes.T
        is_expected = np.squeeze(draws).shape == tuple(n for n in (size[0], *event_shape) if n > 1)
        return np.reshape(draws, (count, *self.shape)) if is_expected else draws

    def _one(self, value: Array) -> float:
        # A float32 model's values sum to one less exactly than SciPy demands.
        if get_family_name(self.given) == "dirichlet" and abs(value.sum() - 1) < 1e-6:
            value = value / value.sum()
        try:
            return float(np.sum((self.given.logpmf if self.discrete else self.given.logpdf)(value)))
        except ValueError:  # Outside its support, it raises.
            return -math.inf
