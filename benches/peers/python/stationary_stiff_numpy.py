"""The same job on a dense chain of two halves that seldom meet."""

import stationary_dense_numpy
from markov_chains import STIFF
from measure import Answer, Clock


def run(size: int, clock: Clock) -> Answer:
    return stationary_dense_numpy.run(size, clock, STIFF)
