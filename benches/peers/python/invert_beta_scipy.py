"""Beta(2, 7) by UNU.RAN's polynomial inversion, at its default accuracy of 1e-10."""

import numpy as np
from scipy.stats.sampling import NumericalInversePolynomial

from measure import Answer, Clock, mean_of


class Beta:
    def pdf(self, x: float) -> float:
        return x * (1 - x) ** 6


def run(size: int, clock: Clock) -> Answer:
    rng = np.random.Generator(np.random.SFC64(1))
    beta = NumericalInversePolynomial(Beta(), domain=(0, 1), random_state=rng)
    with clock:
        kept = beta.rvs(size)
    return [mean_of(kept), (float(beta.ppf(0.5)), 0)]
