"""Recordings with known answers and known flaws, for tests and calibrations.

`cells` makes the truths, `recording` and `tracking` spoil them, and `studies` joins movies into experiments:

    from amoeboid.analysis.simulate import flawed
    tracks = flawed.pixelated(flawed.moving_average(flawed.walkers(seed), 3), 0.5)

A `seed` is a number or a generator. Nothing here uses `quality`, which these recordings are there to test.
"""

from .cells import (
    circling,
    flat,
    in_channels,
    in_wells,
    still,
    straight,
    subdiffusive,
    swirling,
    through_stack,
    walkers,
)
from .recording import (
    drifting,
    exponential_average,
    gaussian_average,
    moving_average,
    noisy,
    pixelated,
    savitzky_golay,
    shaken,
)
from .studies import creeping_dishes, experiment, joined
from .tracking import broken, doubled, gaps_filled, nearest_linked, shifted_in_time, with_gaps, wrong_link_share

__all__ = [
    "broken", "circling", "creeping_dishes", "doubled", "drifting", "experiment", "exponential_average", "flat",
    "gaps_filled", "gaussian_average", "in_channels", "in_wells", "joined", "moving_average", "nearest_linked", "noisy",
    "pixelated", "savitzky_golay", "shaken", "shifted_in_time", "still", "straight", "subdiffusive", "swirling",
    "through_stack", "walkers", "with_gaps", "wrong_link_share",
]  # fmt: skip
