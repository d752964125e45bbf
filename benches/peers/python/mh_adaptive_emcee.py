"""The job of `mh_adaptive`: emcee, vectorised, with 128 walkers and differential evolution.

It is spared the search for a start, and for the run length: only the steps that a bulk ESS of
`size` needs are timed, and its diagnostics are not.
"""

import functools
import math

import arviz
import emcee
import numpy as np
from numpy.typing import NDArray

from inputs import uniforms
from measure import Answer, Clock, mean_of

WALKERS = 128
BURN_IN = 100
PILOT_STEPS = 2000

X = 74 + 52 * uniforms(4, 434)
Y = 26 + 0.6 * X + 62 * (uniforms(5, 434) - 0.5)
DESIGN = np.stack([np.ones_like(X), X])


def log_density(points: NDArray[np.float64]) -> NDArray[np.float64]:
    """In the intercept, the slope and the logarithm of sigma."""
    residuals = points[:, :2] @ DESIGN - Y
    variance = np.exp(2 * points[:, 2])
    squares = np.einsum("ij,ij->i", residuals, residuals)
    result: NDArray[np.float64] = (
        (1 - Y.size) * points[:, 2]
        - 0.5 * squares / variance
        - np.log1p(variance / 2.5**2)
    )
    return result


def sample(steps: int) -> NDArray[np.float64]:
    """Draws as walker, step, parameter."""
    np.random.seed(1)
    mode = np.array([26, 0.6, np.log(18)])
    starts = mode + np.random.randn(WALKERS, 3) * [1, 0.01, 0.03]
    sampler = emcee.EnsembleSampler(
        WALKERS, 3, log_density, moves=emcee.moves.DEMove(), vectorize=True
    )
    sampler.run_mcmc(starts, BURN_IN + steps)
    draws: NDArray[np.float64] = (
        sampler.get_chain(discard=BURN_IN).swapaxes(0, 1).copy()
    )
    draws[..., 2] = np.exp(draws[..., 2])
    return draws


@functools.cache
def ess_per_step() -> float:
    draws = sample(PILOT_STEPS)
    return (
        min(float(arviz.ess(draws[..., k], method="bulk")) for k in range(3))
        / PILOT_STEPS
    )


def run(size: int, clock: Clock) -> Answer:
    steps = math.ceil(size / ess_per_step())
    with clock:
        draws = sample(steps)
    return [mean_of(means) for means in draws.mean(axis=1).T]
