"""The clock and the figures that every peer reports with."""

import time
from typing import Any

Figure = tuple[float, float]
"""A value and its standard error. A solved figure has 0: our side sets the tolerance."""

Answer = list[Figure]


class Clock:
    """Adds up the time spent inside `with clock:`."""

    def __init__(self) -> None:
        self.seconds = 0.0

    def __enter__(self) -> None:
        self._start = time.perf_counter()

    def __exit__(self, *_: object) -> None:
        self.seconds += time.perf_counter() - self._start


def mean_of(values: Any) -> Figure:
    """The mean of an array of independent values, such as draws or the means of chains."""
    return values.mean(), values.std(ddof=1) / values.size**0.5
