"""The same draws as `src/workloads/for_diag.rs`."""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.signal import lfilter

from inputs import uniforms


def normals(seed: int, count: int) -> NDArray[np.float64]:
    radius = np.sqrt(-2 * np.log(uniforms(seed, count)))
    return radius * np.cos(2 * np.pi * uniforms(seed + 1, count))


@cache
def autoregressions(
    shape: tuple[int, int, int], correlations: tuple[float, ...]
) -> NDArray[np.float64]:
    values = normals(1, int(np.prod(shape))).reshape(shape)
    for first, rho in enumerate(correlations):
        chains = values[:, :, first :: len(correlations)]
        chains[:, 1:] *= np.sqrt(1 - rho * rho)
        chains[:] = lfilter([1], [1, -rho], chains, axis=1)
    return values
