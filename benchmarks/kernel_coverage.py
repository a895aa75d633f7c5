"""Coverage and held-out log score of `bc.fit` with a kernel: `kernel_coverage.py [COUNT]`.

Beside it stands the point estimate of `bc.maximize_evidence`, on the same data sets.
"""

import sys

import numpy as np

import bayescheck as bc

NOISE_SD, TEST_COUNT = 0.3, 40
FUNCTIONS = {
    "sine": lambda x: np.sin(2 * np.pi * x),
    "line": lambda x: 2 * x,
    "constant": lambda x: 0 * x,
    "step": lambda x: 1.5 * (x > 0.5),
    "bump": lambda x: 2 * np.exp(-(((x - 0.4) / 0.08) ** 2) / 2),
}


def measure_predictions(name, row_count, dataset_count, seed=0):
    """Return the coverage of the 95% interval and the mean log score, for each method."""
    rng, results = np.random.default_rng([seed, row_count, *name.encode()]), []
    for _ in range(dataset_count):
        x = rng.random(row_count + TEST_COUNT)
        y = rng.normal(FUNCTIONS[name](x), NOISE_SD)
        fits = (f(x[:row_count], y[:row_count], bc.RBF()) for f in (bc.fit, bc.maximize_evidence))
        predictions, held_out = [each.predict(x[row_count:]) for each in fits], y[row_count:]
        results.append(
            [
                [np.mean(np.abs(each.whiten(held_out)) < 1.959964), each.logpdf(held_out).mean()]
                for each in predictions
            ]
        )
    return np.mean(results, axis=0)


def main(dataset_count=300):
    print("| Function | Rows | Coverage | At the maximum | Log score | At the maximum |")
    print("|---|---|---|---|---|---|")
    for name in FUNCTIONS:
        for row_count in (6, 10, 20, 40):
            (coverage, score), point = measure_predictions(name, row_count, dataset_count)
            cells = f"{coverage:.1%} | {point[0]:.1%} | {score:.2f} | {point[1]:.3g}"
            print(f"| {name} | {row_count} | {cells} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
