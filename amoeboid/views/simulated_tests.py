"""Words and layers for tests by simulation."""

import math
from collections.abc import Collection
from typing import Any

from amoeboid.analysis import Array
from amoeboid.analysis.models import SimulationOptions
from amoeboid.views.drawing import GREY, INK, Band, Layer, Line, Points


def is_undecided(test: Any, options: SimulationOptions) -> bool:
    """Whether a test has the smallest p that its simulations can give, and is still not significant."""
    return test.p <= 1 / (options.simulations + 1) and not test.significant


def more_simulations(tests: Collection[Any], options: SimulationOptions) -> str:
    """Ends a sentence on data that lie beyond every simulation."""
    return f"α = {options.alpha:g} needs Simulations set to {math.ceil(len(tests) / options.alpha):,} or more."


def undecided(tests: Collection[Any], options: SimulationOptions) -> str:
    """The headline if any test is undecided, or else nothing."""
    sentence = f"Not decided: the data lie beyond every simulation, but {more_simulations(tests, options)}"
    return sentence * any(is_undecided(test, options) for test in tests)


def simulated_band(x: Array, low: Array, high: Array) -> Band:
    return Band(x=x, low=low, high=high, colour=GREY, opacity=0.3, name="95% of simulations")


def beside_simulations(x: Array, data: Array, model: Array, low: Array, high: Array) -> list[Layer]:
    return [
        simulated_band(x, low, high),
        Line(x=x, y=model, colour=INK, name="Model"),
        Points(x=x, y=data, name="Data"),
    ]
