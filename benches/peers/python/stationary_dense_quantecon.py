"""QuantEcon's compiled state reduction, called directly."""

from quantecon import gth_solve

from markov_chains import dense, probes
from measure import Answer, Clock


def run(size: int, clock: Clock) -> Answer:
    matrix = dense(size)
    with clock:
        answer = gth_solve(matrix)
    return probes(answer)
