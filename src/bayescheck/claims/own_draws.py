"""Do a user's `rvs` and `logpdf` describe the same distribution?"""

from typing import Any

import numpy as np

from bayescheck.claims.stated import Stated
from bayescheck.errors import InputError
from bayescheck.sampling.health import normal_scores

_DRAWS = 2000
_LIMIT = 6.5  # Standard errors. Chance reaches it once in 10¹⁰.


@np.errstate(all="ignore")
def check_own_draws(stated: Stated, discrete: Any, rng: np.random.Generator) -> None:
    """A Metropolis step under the density leaves its own draws, on average, where they were."""
    points, first, second = np.split(stated.sample(3 * _DRAWS, rng), 3)
    heights = stated.logpdf(points)
    # Differences of draws keep to a simplex, and at full length they lead from mode to mode.
    length = np.where(rng.random((_DRAWS, 1)) < 0.3, 1, 1.2 / np.sqrt(points.shape[1]))
    steps = length * (first - second)
    proposed = points + np.where(discrete, steps.round(), steps)
    new_heights = stated.logpdf(proposed)
    accepted = np.nan_to_num(np.exp(np.minimum(new_heights - heights, 0)))

    pairs = [np.column_stack(pair) for pair in [(points, heights), (proposed, new_heights)]]
    scores = normal_scores(np.nan_to_num(np.stack(pairs).transpose(2, 0, 1), nan=-np.inf))
    scores = np.concatenate([scores, scores**2])
    moves = accepted * (scores[:, 1] - scores[:, 0])
    drift = np.abs(moves.sum(axis=1)) / np.sqrt((moves**2).sum(axis=1))
    if np.nanmax(drift, initial=0) > _LIMIT or (~(heights > -np.inf)).mean() > 0.02:
        raise InputError(
            "The claim's draws do not follow its own density: `rvs` and `logpdf` describe "
            "different distributions. Look for a variance where an sd belongs, or the like."
        )
