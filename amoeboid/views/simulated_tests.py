"""Words for tests by simulation."""

from collections.abc import Iterable
from typing import Any

from amoeboid.views.words import p_value

UNDECIDED = "Not decided: the data lie beyond every simulation, but this level α needs more simulations."


def adjusted(test: Any) -> str:
    return f"adjusted {p_value(test.p_adjusted)}"


def out_of_simulations(tests: Iterable[Any], simulations: int) -> bool:
    """Whether a test has the smallest p that its simulations can give, and is still not significant."""
    return any(test.p <= 1 / (simulations + 1) and not test.significant for test in tests)
