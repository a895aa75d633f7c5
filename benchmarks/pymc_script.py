"""The peer for sampling: what a user would write by hand. `pymc_script.py FILE.npz`"""

import sys

import arviz as az
import numpy as np
import pymc as pm


def sample(phi, y, alpha, beta, seed, **options):
    with pm.Model():
        w = pm.Normal("w", 0, tau=alpha, shape=phi.shape[1])
        pm.Normal("y", phi @ w, tau=beta, observed=y)
        return pm.sample(random_seed=seed, quiet=True, **options)


def summarise(*problem, **options):
    return az.summary(sample(*problem, **options), round_to="none")


if __name__ == "__main__":
    saved = np.load(sys.argv[1])
    problem = saved["phi"], saved["y"], float(saved["alpha"]), float(saved["beta"])
    print(summarise(*problem, seed=0).to_json(orient="split"))
