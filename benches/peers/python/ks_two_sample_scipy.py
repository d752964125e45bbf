"""The exact two-sample KS test."""

from scipy.stats import ks_2samp

from diag_inputs import normals
from measure import Answer, Clock


def run(size: int, clock: Clock) -> Answer:
    first, second = normals(1, size), normals(3, size - size // 10)
    with clock:
        test = ks_2samp(first, second, method="exact")
    return [(test.statistic, 0), (test.pvalue, 0)]
