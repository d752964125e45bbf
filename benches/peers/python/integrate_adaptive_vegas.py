"""The 8-dimensional peak by `vegas`: adapt, discard, then iterate to one part in `size`.

The settings are the fastest of those tried on this integrand; the defaults take several times as long.
"""

import gvar
import numpy as np
import vegas
from numpy.typing import NDArray

from measure import Answer, Clock


@vegas.lbatchintegrand  # type: ignore[untyped-decorator]
def peak(points: NDArray[np.float64]) -> NDArray[np.float64]:
    offsets = points - 0.5
    return np.asarray(np.exp(-25 * np.einsum("ij,ij->i", offsets, offsets)))


def run(size: int, clock: Clock) -> Answer:
    gvar.ranseed(1)
    with clock:
        integrator = vegas.Integrator([(0, 1)] * 8)
        integrator(peak, nitn=8, neval=20_000, alpha=1.0)
        integral = integrator(
            peak, nitn=1000, neval=200_000, rtol=1 / size, adapt=False
        )
    return [(integral.mean, integral.sdev)]
