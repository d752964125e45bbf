"""The mean wait in M/M/1 with λ = 0.8 and μ = 1, by Ciw, one run on each core."""

import ciw

from measure import Answer, Clock
from replications import mean_wait


def waits(customers: int, seed: int) -> list[float]:
    ciw.seed(seed)
    simulation = ciw.Simulation(
        ciw.create_network(
            arrival_distributions=[ciw.dists.Exponential(0.8)],
            service_distributions=[ciw.dists.Exponential(1.0)],
            number_of_servers=[1],
        )
    )
    simulation.simulate_until_max_customers(customers)
    return [record.waiting_time for record in simulation.get_all_records()]


def run(size: int, clock: Clock) -> Answer:
    return mean_wait(waits, size, clock)
