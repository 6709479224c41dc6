"""Words and layers for tests by simulation."""

from collections.abc import Iterable
from typing import Any

from amoeboid.analysis import Array
from amoeboid.views.drawing import GREY, INK, Band, Layer, Line, Points
from amoeboid.views.words import p_value

UNDECIDED = "Not decided: the data lie beyond every simulation, but this level α needs more simulations."


def adjusted(test: Any) -> str:
    return f"adjusted {p_value(test.p_adjusted)}"


def out_of_simulations(tests: Iterable[Any], simulations: int) -> bool:
    """Whether a test has the smallest p that its simulations can give, and is still not significant."""
    return any(test.p <= 1 / (simulations + 1) and not test.significant for test in tests)


def simulated_band(x: Array, low: Array, high: Array) -> Band:
    return Band(x=x, low=low, high=high, colour=GREY, opacity=0.3, name="95% of simulations")


def beside_simulations(x: Array, data: Array, model: Array, low: Array, high: Array) -> list[Layer]:
    return [
        simulated_band(x, low, high),
        Line(x=x, y=model, colour=INK, name="Model"),
        Points(x=x, y=data, name="Data"),
    ]
