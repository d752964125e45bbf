"""Many parameters, some strongly autocorrelated."""

from arviz_convergence import convergence
from diag_inputs import autoregressions
from measure import Answer, Clock


def run(size: int, clock: Clock) -> Answer:
    values = autoregressions((4, 1000, size), (0.0, 0.3, 0.6, 0.9, 0.99))
    return convergence(values, clock)
