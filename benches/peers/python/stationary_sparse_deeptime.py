"""The grid's stationary law by inverse iteration, deeptime's fastest method for it."""

from deeptime.markov.tools.analysis import stationary_distribution

from markov_chains import grid, probes
from measure import Answer, Clock


def run(size: int, clock: Clock) -> Answer:
    matrix = grid(size)
    with clock:
        answer = stationary_distribution(matrix, mode="backward", check_inputs=False)
    return probes(answer)
