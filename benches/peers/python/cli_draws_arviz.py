"""Reads the Stan files that our side wrote with pandas, and summarises them with ArviZ."""

import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from measure import Answer, Clock

with warnings.catch_warnings(action="ignore", category=FutureWarning):
    import arviz

INPUTS = Path(__file__).parents[3] / "target/bench-compare/inputs"


def read(path: Path) -> NDArray[np.float64]:
    table = pd.read_csv(path, comment="#", dtype=np.float64, low_memory=False)
    return table.drop(columns=["accept_stat__", "divergent__"]).to_numpy()


def run(size: int, clock: Clock) -> Answer:
    paths = [INPUTS / f"stan-{size}-{chain}.csv" for chain in range(4)]
    with ThreadPoolExecutor() as pool, clock:
        summary = arviz.summary(
            {"x": np.stack(list(pool.map(read, paths)))}, round_to="none"
        )
    return [
        (float(summary[key].mean()), 0)
        for key in ["mean", "r_hat", "ess_bulk", "ess_tail"]
    ]
