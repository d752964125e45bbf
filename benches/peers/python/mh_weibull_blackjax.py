"""The job of `baseline::mh_weibull`."""

import jax
import jax.numpy as jnp
import numpy as np

from blackjax_walk import random_walk
from inputs import FAILURE_HOURS

LOG_HOURS = np.log(FAILURE_HOURS)


def log_density(position: jax.Array) -> jax.Array:
    shape, scale = position
    log_scale = jnp.log(scale)
    log_likelihood = (
        LOG_HOURS.size * (jnp.log(shape) - shape * log_scale)
        + (shape - 1) * LOG_HOURS.sum()
        - jnp.exp(shape * (LOG_HOURS - log_scale)).sum()
    )
    return jnp.where((shape > 0) & (scale > 0), log_likelihood, -jnp.inf)


run = random_walk(log_density, start=[1.5, 2500.0], deviations=[0.15, 450.0])
