"""The likelihood of a future observation, which a predictive averages over the posterior."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import pymc as pm

from bayescheck.errors import InputError
from bayescheck.inputs import Array
from bayescheck.sampling.density import Density
from bayescheck.sampling.graphs import FOR_DRAWS, batched, plain, substituted
from bayescheck.sampling.leaves import find_childless_variables


class Likelihood:
    """p(future | unknowns), from the model's own graph."""

    def __init__(self, density: Density, name: str) -> None:
        model, self.name = density.model, name
        self.variable = model[name]
        if self.variable not in find_childless_variables(model):
            raise InputError(
                f"A predictive is about a random variable that is not observed and on which "
                f"nothing depends, which {name} is not. For any other, use `Marginal`."
            )
        others = [each for each in density.unknowns if each != name]
        self.kept, self.both = density.layout.mask(others), Density(model, [*others, name])

    @property
    def has_cdf(self) -> bool:
        return self._log_cdf is not None

    def cdf(self, places: Array, points: Array) -> Array:
        """Shaped (..., *shape, place), for points shaped (..., K)."""
        return np.exp(self._at(self._log_cdf, places, points))

    def log_density(self, places: Array, points: Array) -> Array:
        """Likewise, but with no `shape` if the variable is one draw of a vector or a matrix."""
        return self._at(self._log_density, places, points)

    def simulate(self, points: Array, rng: np.random.Generator) -> Array | None:
        """Return one draw for each of `points`, or None if the model cannot draw the variable."""
        both, names = self.both, list(self.both.unknowns)[:-1]
        inputs = {both.values[name]: plain(both.values[name]).type() for name in names}
        (draw,) = both.frozen(substituted([both.given_the_others(self.name)], inputs))
        function = pm.compile(
            list(inputs.values()),
            draw,
            random_seed=int(rng.integers(2**32)),
            mode=FOR_DRAWS,
            on_unused_input="ignore",
            allow_input_downcast=True,
        )
        rows = np.zeros((len(points), both.layout.size))
        rows[:, ~both.layout.mask([self.name])] = points[:, self.kept]
        values = both.layout.split(rows)
        try:
            with np.errstate(all="ignore"):
                draws = [function(*(values[n][i] for n in names)) for i in range(len(points))]
        except NotImplementedError, ValueError, OverflowError:
            return None
        return np.array(draws, dtype=float) if np.isfinite(draws).all() else None

    @cached_property
    def _log_cdf(self) -> Any:
        # PyMC may rebuild the graph, after which its unknowns could no longer be found.
        variable = self.both.given_the_others(self.name)
        try:
            log_cdf = pm.logcdf(variable, self.both.values[self.name], warn_rvs=False)
        except NotImplementedError, TypeError:  # Some of PyMC's CDFs take only a scalar.
            return None
        return self.both.function([log_cdf])

    @cached_property
    def _log_density(self) -> Callable[[Array], list[Array]]:
        return batched([self.both.terms[self.name]], self.both.values, self.both.layout)

    def _at(self, function: Any, places: Array, points: Array) -> Array:
        flat = points.reshape(-1, points.shape[-1])[:, self.kept]
        found = [function(np.hstack([flat, np.tile(p.ravel(), (len(flat), 1))]))[0] for p in places]
        return np.stack(found, axis=-1).reshape(
            *points.shape[:-1], *found[0].shape[1:], len(places)
        )
