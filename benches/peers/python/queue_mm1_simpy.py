"""The mean wait in M/M/1 with λ = 0.8 and μ = 1, as SimPy processes, one run on each core."""

import random
from collections.abc import Generator

import simpy

from measure import Answer, Clock
from replications import mean_wait


def waits(customers: int, seed: int) -> list[float]:
    rng = random.Random(seed)
    env = simpy.Environment()
    server = simpy.Resource(env)
    seen: list[float] = []

    def customer() -> Generator[simpy.Event, None, None]:
        arrived = env.now
        with server.request() as turn:
            yield turn
            seen.append(env.now - arrived)
            yield env.timeout(rng.expovariate(1.0))

    def source() -> Generator[simpy.Event, None, None]:
        for _ in range(customers):
            yield env.timeout(rng.expovariate(0.8))
            env.process(customer())

    env.process(source())
    env.run()
    return seen


def run(size: int, clock: Clock) -> Answer:
    return mean_wait(waits, size, clock)
