"""Mean first passage times to a corner of the grid."""

from deeptime.markov.tools.analysis import mfpt

from markov_chains import grid, probes
from measure import Answer, Clock


def run(size: int, clock: Clock) -> Answer:
    matrix = grid(size)
    with clock:
        answer = mfpt(matrix, 0)
    return probes(answer)
