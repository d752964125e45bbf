"""The one-sample KS test, given the bare ufunc, which is faster than `norm.cdf`."""

from scipy.special import ndtr
from scipy.stats import ks_1samp

from diag_inputs import normals
from measure import Answer, Clock


def run(size: int, clock: Clock) -> Answer:
    sample = normals(1, size)
    with clock:
        test = ks_1samp(sample, ndtr)
    return [(test.statistic, 0), (test.pvalue, 0)]
