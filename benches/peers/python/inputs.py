"""The same inputs as `src/inputs.rs`."""

import numpy as np
from numpy.typing import NDArray

# fmt: off
FAILURE_HOURS = np.array([
    293, 1902, 1272, 2987, 469, 3185, 1711, 8277, 356, 822, 2303, 317, 1066, 1181, 923,
    7756, 2656, 879, 1232, 697, 3368, 486, 6767, 484, 438, 1860, 113, 6062, 590, 1633,
    2425, 367, 712, 953, 1989, 768, 600, 3041, 1814, 141, 10511, 7796, 1462,
], dtype=float)
# fmt: on


def uniforms(seed: int, count: int) -> NDArray[np.float64]:
    """The first `count` numbers of `inputs::uniforms(seed)`, bit for bit."""
    z = seed + np.arange(1, count + 1, dtype=np.uint64) * 0x9E3779B97F4A7C15
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9
    z = (z ^ (z >> 27)) * 0x94D049BB133111EB
    return (((z ^ (z >> 31)) >> 12).astype(np.float64) + 0.5) / 2.0**52
