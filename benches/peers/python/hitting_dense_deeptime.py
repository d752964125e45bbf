"""Mean first passage times to state 0 of a dense chain."""

from deeptime.markov.tools.analysis import mfpt

from markov_chains import dense, probes
from measure import Answer, Clock


def run(size: int, clock: Clock, crossing: float = 1.0) -> Answer:
    matrix = dense(size, crossing)
    with clock:
        answer = mfpt(matrix, 0)
    return probes(answer)
