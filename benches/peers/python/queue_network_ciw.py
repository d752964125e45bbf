"""The mean wait at the last of three stations with feedback, by Ciw, one run on each core."""

import ciw

from measure import Answer, Clock
from replications import mean_wait

SERVICES_A_CUSTOMER = 4


def waits(services: int, seed: int) -> list[float]:
    ciw.seed(seed)
    simulation = ciw.Simulation(
        ciw.create_network(
            arrival_distributions=[ciw.dists.Exponential(1.0), None, None],
            service_distributions=[
                ciw.dists.Exponential(rate) for rate in (2.0, 1.0, 2.0)
            ],
            number_of_servers=[1, 2, 1],
            routing=[[0.0, 1.0, 0.0], [0.0, 0.0, 1.0], [0.25, 0.0, 0.0]],
        )
    )
    simulation.simulate_until_max_customers(services // SERVICES_A_CUSTOMER)
    return [
        record.waiting_time
        for record in simulation.get_all_records()
        if record.node == 3
    ]


def run(size: int, clock: Clock) -> Answer:
    return mean_wait(waits, size, clock)
