"""A claim that some draws, from the user's own sampler, come from the posterior."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from bayescheck.claims.variables import healthy_run, look_up, sampled
from bayescheck.engine.claim import Claim
from bayescheck.engine.findings import Finding, without_draws
from bayescheck.engine.two_samples import two_samples
from bayescheck.engine.views import View
from bayescheck.errors import InputError
from bayescheck.inputs import finite
from bayescheck.sampling.graphs import Layout
from bayescheck.sampling.health import diagnose_any_shape
from bayescheck.sampling.target import Target

_SUBJECT = "your own sampler"


@dataclass(frozen=True, eq=False)
class Draws(Claim):
    """Draws of some unknowns or Deterministics, each shaped (chain, draw, ...), without warm-up.

    They must be healthy by the same diagnostics as PyMC's, and are then held against those.

    Examples
    --------
    >>> import numpy as np
    >>> claim = Draws({"mu": np.random.default_rng(0).normal(1.5, 0.4, size=(4, 2000))})
    """

    values: Mapping[str, ArrayLike]
    needs_draws: ClassVar[bool] = True

    @property
    def names(self) -> list[str]:
        return list(self.values)

    def tests(self, target: Target, level: float, earlier: Sequence[Finding]) -> list[Finding]:
        kinds = {name: look_up(target, name) for name in self.names}
        layout = Layout({name: shape for name, (shape, _) in kinds.items()})
        discrete = layout.mask([name for name, (_, whole) in kinds.items() if whole])
        own = self._points(layout)
        smooth = target.smoothed(own, discrete)
        health = diagnose_any_shape(smooth)
        if not health.healthy:
            reason = f"Your own draws cannot be trusted: {' and '.join(health.problems)}."
            return [Finding(_SUBJECT, "sample test", "undecided", reason)]
        if isinstance(found := healthy_run(target, earlier), str):
            return [without_draws(_SUBJECT, found)]
        run, ess = found
        points = layout.join({n: sampled(target, run, n) for n in kinds}, *run.points.shape[:2])
        view = View(
            labels=layout.labels, samples=points, own_draws=lambda: own.reshape(-1, layout.size)
        )
        # A quarter of the user's draws goes to setting the scale.
        test = two_samples(
            target.smoothed(points, discrete), smooth, min(ess, 0.75 * health.ess), level
        )
        return [test.finding(_SUBJECT, view)]

    def _points(self, layout: Layout) -> np.ndarray:
        arrays = {name: finite(self.values[name], f"The draws of {name}") for name in layout.shapes}
        if not arrays:
            raise InputError("Draws needs a dict with the draws of at least one variable.")
        leading = next(iter(arrays.values())).shape[:2]
        for name, shape in layout.shapes.items():
            if (
                len(leading) < 2
                or arrays[name].shape != (*leading, *shape)
                or leading[0] > leading[1]
            ):
                wanted = ", ".join(["chain", "draw", *map(str, shape)])
                raise InputError(
                    f"The draws of {name} must be shaped ({wanted}), with the same chains and "
                    f"draws for each variable, not {arrays[name].shape}."
                )
        return layout.join(arrays, *leading)
