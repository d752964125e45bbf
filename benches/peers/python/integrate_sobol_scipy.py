"""The 8-dimensional peak at 32 scrambles of SciPy's Sobol' points, a scramble a task."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scipy.stats import qmc

from measure import Answer, Clock, mean_of

SCRAMBLES = 32
BATCH = 1 << 13


def one_scramble(seed: int, points: int) -> float:
    sequence = qmc.Sobol(8, rng=seed)
    total = 0.0
    for _ in range(max(points // BATCH, 1)):
        offsets = sequence.random(min(points, BATCH))
        offsets -= 0.5
        total += np.exp(-25 * np.einsum("ij,ij->i", offsets, offsets)).sum()
    return total / points


def run(size: int, clock: Clock) -> Answer:
    with ThreadPoolExecutor(os.cpu_count()) as pool, clock:
        means = list(
            pool.map(one_scramble, range(SCRAMBLES), [size // SCRAMBLES] * SCRAMBLES)
        )
    return [mean_of(np.array(means))]
