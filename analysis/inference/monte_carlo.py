"""Monte Carlo p-values that stop as soon as they are known to be large (Besag and Clifford, 1991)."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .. import Array
from ..numerics import map_threads, usable_cores

ENOUGH_EXCEEDANCES = 10
LEAST_SIMULATIONS = 20


class MonteCarlo(NamedTuple):
    p: Array  # (statistics,)
    simulated: Array  # (simulations, statistics)


def monte_carlo_test(
    thresholds: Array, draw: Callable[[int], Array], most: int, progress: Callable[[float], None]
) -> MonteCarlo:
    """The chance that each simulated statistic reaches its threshold.

    `draw(i)` gives the i-th batch of simulations, (batch, statistics). If the tenth to reach the threshold is number
    n, then p = 10/n; if only g of `most` do, p = (g + 1)/(most + 1). Neither depends on the number of cores.
    """
    batches = [draw(0)]
    while True:
        simulated = np.concatenate(batches)[:most]
        reached = np.cumsum(simulated >= thresholds, axis=0)
        settled = reached[-1] >= ENOUGH_EXCEEDANCES
        if len(simulated) == most or (settled.all() and len(simulated) >= LEAST_SIMULATIONS):
            break
        progress(len(simulated) / most)
        batches += map_threads(draw, range(len(batches), len(batches) + usable_cores()))
    needed = np.where(settled, np.argmax(reached >= ENOUGH_EXCEEDANCES, axis=0) + 1, most)
    p = np.where(settled, ENOUGH_EXCEEDANCES / needed, (reached[-1] + 1) / (most + 1))
    return MonteCarlo(p, simulated[: max(needed.max(), LEAST_SIMULATIONS)])
