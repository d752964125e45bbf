"""The same job on a dense chain of two halves that seldom meet."""

import hitting_dense_deeptime
from markov_chains import STIFF
from measure import Answer, Clock


def run(size: int, clock: Clock) -> Answer:
    return hitting_dense_deeptime.run(size, clock, STIFF)
