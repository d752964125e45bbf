"""Long chains of one parameter."""

from arviz_convergence import convergence
from diag_inputs import autoregressions
from measure import Answer, Clock


def run(size: int, clock: Clock) -> Answer:
    values = autoregressions((4, size, 1), (0.9,))
    return convergence(values, clock)
