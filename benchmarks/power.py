"""How often does the sample test alone catch a planted error on the course example?"""

import sys
from collections import Counter
from dataclasses import replace

import numpy as np

import bayescheck as bc
from bayescheck.engine.sample_test import standard_normal
from bayescheck.sampling.options import LEVEL

MODEL = {"alpha": 0.01, "beta": 1000}


def caught(seed):
    """For one real MCMC run at the default settings: which planted errors are caught."""
    data = *bc.course_example(), bc.Polynomial(9)
    result = bc.verify(*data, **MODEL, seed=seed)
    mean, cov, root = result.exact.mean, result.exact.cov, result.exact.root
    direction = np.random.default_rng(seed).normal(size=10)
    claims = {
        "nothing (a false alarm)": (mean, cov),
        "covariance 5% too large": (mean, 1.05 * cov),
        "covariance 5% too small": (mean, 0.95 * cov),
        "mean off by 0.05 sd, in a random direction": (
            mean + 0.05 * root @ direction / np.linalg.norm(direction),
            cov,
        ),
        "mean off by 0.05 sd, spread over all axes": (
            mean + 0.05 * root.sum(axis=1) / 10**0.5,
            cov,
        ),
        "mean off by 0.05 sd, along one axis": (mean + 0.05 * root[:, seed % 10], cov),
        "correlations dropped": (mean, np.diag(np.diag(cov))),
    }
    # The same draws serve every claim, with the shares of the false-alarm rate that `verify` gives.
    level, ess, predictions = LEVEL, result.health.ess, result.predictions
    found = {}
    for name, claim in claims.items():
        whitened = bc.Gaussian.from_cov(*claim).whiten(result.samples)
        found[name] = not standard_normal(whitened, ess, 0.8 * level).passed
    found["nothing (a false alarm)"] |= not result.draws.passed
    noiseless = replace(
        predictions, predict=lambda x: replace(result.exact.predict(x), noise_spread=0)
    )
    _exact_finding, finding = noiseless.tests(result.target, 0.2 * level, result.findings)
    found["predictive variance without 1/β"] = finding.outcome == "failed"
    return found


def main(runs=200):
    counts = Counter()
    for seed in range(runs):
        counts.update({name: int(hit) for name, hit in caught(seed).items()})
    print(f"| Planted error | Caught in {runs} runs |\n|---|---|")
    for name, count in counts.items():
        print(f"| {name} | {count} |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
