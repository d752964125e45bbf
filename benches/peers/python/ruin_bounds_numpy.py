"""Both Pollaczek-Khinchine bounds for Lomax(2, 1) claims, by a damped real FFT.

One forward transform serves both bounds, and the two inverse ones run on their own threads.
"""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from measure import Answer, Clock

MESH = 0.01
RHO = 1 / 1.1
WRAP_AROUND = 1e-7


def fast_length(least: int) -> int:
    """The shortest length from `least` up with only small factors, on which the FFT is quickest."""
    return min(
        odd << ((least - 1) // odd).bit_length() for odd in (1, 3, 5, 9, 15, 25, 27, 45)
    )


def run(size: int, clock: Clock) -> Answer:
    with ThreadPoolExecutor(2) as pool, clock:
        points = fast_length(size + size * 2 // 5 + 2)
        ln_radius = np.log(WRAP_AROUND) / points
        nodes = np.arange(size + 1)
        damping = np.exp(ln_radius * nodes)
        # The ladder heights have the tail 1/(1 + x).
        tail = np.fft.rfft(damping / (1 + MESH * nodes), points)
        z = np.exp(ln_radius - 2j * np.pi / points * np.arange(tail.size))

        def bound(is_upper: bool) -> NDArray[np.float64]:
            top, step = (tail, 1 - z) if is_upper else (tail - 1, 1 / z - 1)
            step *= top
            step += (1 - RHO) / RHO
            return np.fft.irfft(top / step, points)[: size + 1] / damping

        lower, upper = pool.map(bound, (False, True))
    return [
        (side[node], 0)
        for node in (size // 100, size // 10, size)
        for side in (lower, upper)
    ]
