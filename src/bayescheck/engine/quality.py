"""How good an approximation is, which is apart from whether it was derived right."""

import math
from dataclasses import dataclass

import numpy as np
from arviz_stats.base import array_stats
from scipy import special

from bayescheck.inputs import Array

_RELIABLE_K = 0.7


@dataclass(frozen=True)
class Quality:
    """`kl` is KL(approximation ‖ posterior), in nats. It is too low if `pareto_k` is above 0.7,
    or if the approximation sits on a `lesser_peak`."""

    elbo: float
    kl: float
    pareto_k: float
    lesser_peak: bool = False

    @classmethod
    def of(cls, log_ratios: Array) -> Quality:
        """From ln p(data, θ) − ln q(θ) at draws of the approximation q."""
        log_ratios = np.nan_to_num(log_ratios, nan=-np.inf, neginf=-np.inf)
        elbo, possible = float(log_ratios.mean()), log_ratios[log_ratios > -np.inf]
        if len(possible) < 100:
            return cls(elbo, math.inf, math.nan)
        if np.ptp(log_ratios) < 1e-6:  # It is the posterior itself, and has no tail to fit.
            return cls(elbo, 0.0, -math.inf)
        # ArviZ takes the log likelihood of leave-one-out, which is minus the log ratio.
        _, k = array_stats.psislw(-possible)
        evidence = float(special.logsumexp(possible)) - math.log(len(log_ratios))
        return cls(elbo, max(evidence - elbo, 0), float(k))

    def __str__(self) -> str:
        elsewhere = " But the model has a higher peak elsewhere, which that leaves out."
        return self._figures() + (elsewhere if self.lesser_peak else "")

    def _figures(self) -> str:
        if math.isinf(self.kl):
            return (
                "the KL divergence is infinite, as it allows values that the model rules out "
                f"(Pareto k {self.pareto_k:.2f})."
            )
        if self.pareto_k == -math.inf:
            return f"the KL divergence is 0 (ELBO {self.elbo:.5g}, no Pareto k): it is exact."
        reliable = self.pareto_k <= _RELIABLE_K
        verdict = "close enough" if reliable else "too far off"
        return (
            f"the KL divergence from the posterior is "
            f"{'about' if reliable else 'at least'} {self.kl:.2g} (ELBO {self.elbo:.5g}). Pareto k "
            f"is {self.pareto_k:.2f}: {verdict} for importance sampling to correct it."
        )
