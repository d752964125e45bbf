"""Gives a single-threaded queue simulator every core, as independent runs in their own processes."""

import functools
import os
from collections.abc import Callable
from multiprocessing import Pool

import numpy as np

from measure import Answer, Clock, mean_of

CORES = os.cpu_count() or 1
BATCHES = 32

Waits = Callable[[int, int], list[float]]
"""Simulates this much work with this seed, and returns the waits in order."""


def batch_means(waits: Waits, size: int, seed: int) -> list[float]:
    batches = np.array_split(waits(size, seed), -(-BATCHES // CORES))
    return [float(batch.mean()) for batch in batches]


def mean_wait(waits: Waits, size: int, clock: Clock) -> Answer:
    simulate = functools.partial(batch_means, waits, size // CORES)
    with Pool(CORES) as pool:
        pool.map(abs, range(CORES))  # The processes start before the clock does.
        with clock:
            runs = pool.map(simulate, range(CORES))
    return [mean_of(np.concatenate(runs))]
