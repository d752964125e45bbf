"""Beta(2, 7) by rejection from U(0, 1), in place, in batches that stay in the cache."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from measure import Answer, Clock, mean_of

PEAK = (1 / 7) * (6 / 7) ** 6
BATCH = 1 << 15
CORES = os.cpu_count() or 1


def fill(kept: NDArray[np.float64], seed: int) -> None:
    rng = np.random.Generator(np.random.SFC64(seed))
    x, height, density, square = np.empty((4, BATCH))
    filled = 0
    while filled < kept.size:
        rng.random(out=x)
        rng.random(out=height)
        height *= PEAK
        np.square(np.subtract(1, x, out=square), out=square)
        np.square(square, out=density)
        density *= square
        density *= x
        accepted = x.compress(height <= density)[: kept.size - filled]
        kept[filled : filled + accepted.size] = accepted
        filled += accepted.size


def run(size: int, clock: Clock) -> Answer:
    with ThreadPoolExecutor(CORES) as pool, clock:
        kept = np.empty(size)
        list(pool.map(fill, np.array_split(kept, CORES), range(CORES)))
    return [mean_of(kept)]
