"""The job of `baseline::mh_normal`."""

from blackjax_walk import random_walk

run = random_walk(lambda x: -0.02 * (x[0] - 3) ** 2, start=[100.0], deviations=[2.0])
