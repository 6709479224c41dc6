"""Recordings with known answers and known flaws, for tests and calibrations.

`cells` makes the truths, `recording` and `tracking` spoil them, and `studies` joins movies into experiments:

    from amoeboid.analysis.simulate import flawed
    tracks = flawed.pixelated(flawed.moving_average(flawed.walkers(seed), 3), 0.5)

A `seed` is a number or a generator. Nothing here uses `quality`, which these recordings are there to test.
"""
