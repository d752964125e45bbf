"""The balance equations by LAPACK's LU, with the last replaced by the total of 1."""

import numpy as np

from markov_chains import dense, probes
from measure import Answer, Clock


def run(size: int, clock: Clock, crossing: float = 1.0) -> Answer:
    matrix = dense(size, crossing)
    with clock:
        equations = matrix.copy().T  # in LAPACK's column order
        equations[np.diag_indices(size)] -= 1
        equations[-1] = 1
        total = np.zeros(size)
        total[-1] = 1
        answer = np.linalg.solve(equations, total)
    return probes(answer)
