"""BlackJAX's random walk: float64, one compiled scan, chains spread over all cores."""

import math
import os
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from measure import Answer, Clock, mean_of

CHAINS = 64
BURN_IN = 500
DEVICES = math.gcd(CHAINS, os.cpu_count() or 1)

# The quickest settings we found, worth nearly 2x on mh-weibull: the scan compiled as one
# kernel, the widest vectors, and the generator that spends fewer rounds on a draw.
os.environ["XLA_FLAGS"] = (
    "--xla_backend_extra_options=xla_cpu_small_while_loop_byte_threshold=100000000"
    " --xla_cpu_prefer_vector_width=512"
)
jax.config.update("jax_threefry_partitionable", False)
jax.config.update("jax_enable_x64", True)
jax.config.update("jax_num_cpu_devices", DEVICES)


def random_walk(
    log_density: Callable[[jax.Array], jax.Array],
    start: list[float],
    deviations: list[float],
) -> Callable[[int, Clock], Answer]:
    """A peer's `run`: the mean of each coordinate, with no draws kept."""
    import blackjax  # Only now, since importing it fixes the number of devices.

    steps = blackjax.mcmc.random_walk.normal(jnp.array(deviations))
    walk = blackjax.additive_step_random_walk(log_density, steps)

    def step(carry: Any, key: jax.Array) -> Any:
        state, total = carry
        state, _ = walk.step(key, state)
        return (state, total + state.position), None

    def run(size: int, clock: Clock) -> Answer:
        length = size // CHAINS

        def chain_mean(key: jax.Array) -> jax.Array:
            keys = jax.random.split(key, BURN_IN + length)
            state, zero = walk.init(jnp.array(start)), jnp.zeros(len(start))
            (state, _), _ = jax.lax.scan(step, (state, zero), keys[:BURN_IN])
            (_, total), _ = jax.lax.scan(step, (state, zero), keys[BURN_IN:])
            return total / length

        keys = jax.random.split(jax.random.key(1), (DEVICES, CHAINS // DEVICES))
        compiled = jax.pmap(jax.vmap(chain_mean)).lower(keys).compile()
        with clock:
            means = np.asarray(compiled(keys))
        return [mean_of(column) for column in means.reshape(CHAINS, -1).T]

    return run
