"""Coverage of the default fit's 95% intervals: `interval_coverage.py [COUNT]`.

The first column of x is a raw year. A slope is in noise sds per sd of its column.
"""

import sys
from itertools import product

import numpy as np

import bayescheck as bc

SIZES = [(4, 2), (8, 7), (12, 9), (20, 16), (100, 4), (1000, 4)]
SLOPES, CORRELATIONS, NEW_ROW_COUNT = [0, 1, 10, 1000], [0, 0.9], 5


def measure_coverage(row_count, weight_count, slope, correlation, dataset_count):
    """Return the fractions of true slopes and of new observations inside their intervals."""
    rng = np.random.default_rng([row_count, weight_count, slope, int(10 * correlation)])
    shape, slope_hits, observation_hits = (row_count + NEW_ROW_COUNT, weight_count - 1), [], []
    scales = np.resize([10, 1e-4, 1e3], weight_count - 1)
    for _ in range(dataset_count):
        z = correlation**0.5 * rng.normal(size=(shape[0], 1))
        x = scales * (z + (1 - correlation) ** 0.5 * rng.normal(size=shape))
        x[:, 0] += 2000
        slopes = slope * rng.choice([-1, 1], weight_count - 1) / scales
        y = rng.normal(500 + x @ slopes)
        fitted = bc.fit(x[:row_count], y[:row_count], bc.Columns())
        low, high = fitted.interval()
        slope_hits.append((low[1:] < slopes) & (slopes < high[1:]))
        low, high = fitted.predict(x[row_count:]).interval()
        observation_hits.append((low < y[row_count:]) & (y[row_count:] < high))
    return np.mean(slope_hits), np.mean(observation_hits)


def main(dataset_count=4000):
    print(f"| Rows | Weights | Correlation | {' | '.join(f'Slope {each}' for each in SLOPES)} |")
    print("|---" * (3 + len(SLOPES)) + "|")
    for (row_count, weight_count), correlation in product(SIZES, CORRELATIONS):
        if weight_count > 2 or not correlation:
            # With one slope, each data set tells less.
            count = dataset_count * (4 if weight_count == 2 else 1)
            results = (
                measure_coverage(row_count, weight_count, s, correlation, count) for s in SLOPES
            )
            cells = " | ".join(f"{100 * a:.1f}, {100 * b:.1f}" for a, b in results)
            print(f"| {row_count:,} | {weight_count} | {correlation} | {cells} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
