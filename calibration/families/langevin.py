"""The linear model's times and matrices: whether they are given, and whether their intervals cover."""

from ..declare import coverage, covers, holds, withheld


def time_outcomes(m, time, **target):
    """Of a sector's longest time. Where it is withheld, the interval is its bounds."""
    row = f"m == {m} and rank == 1"
    return [
        withheld("longest time", holds("times", "status == 'ok'", row), **target),
        coverage("longest time, or its bounds", covers("times", row, time)),
    ]


CALIBRATIONS = []
