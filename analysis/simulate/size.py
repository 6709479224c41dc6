"""The limit on what a simulator is asked for."""

from math import prod

from ..errors import InputError

MOST_POINTS = 20_000_000


def check_size(most: int = MOST_POINTS, **factors: int) -> None:
    if (points := prod(factors.values())) > most:
        raise InputError(f"{' × '.join(factors).capitalize()} must be at most {most:,}, not {points:,}.")
