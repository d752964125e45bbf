"""One kept path of a dense chain of 100 states, by QuantEcon's compiled loop."""

from quantecon import MarkovChain

from markov_chains import dense
from measure import Answer, Clock, mean_of


def run(size: int, clock: Clock) -> Answer:
    matrix = dense(100)
    with clock:
        path = MarkovChain(matrix).simulate_indices(size, init=0, random_state=1)
    return [mean_of(path.reshape(100, -1).mean(axis=1))]
