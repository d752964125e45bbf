"""R-hat, bulk ESS and tail ESS by ArviZ, each averaged over the parameters."""

import warnings

import numpy as np
from numpy.typing import NDArray

from measure import Answer, Clock

with warnings.catch_warnings(action="ignore", category=FutureWarning):
    import arviz


def convergence(values: NDArray[np.float64], clock: Clock) -> Answer:
    draws = arviz.convert_to_dataset(values)
    with clock:
        figures = [
            arviz.rhat(draws),
            arviz.ess(draws, method="bulk"),
            arviz.ess(draws, method="tail"),
        ]
    return [(float(figure["x"].mean()), 0) for figure in figures]
