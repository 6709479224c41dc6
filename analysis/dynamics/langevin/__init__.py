"""The `langevin` analysis."""

from .analysis import SHORTEST_SINGLE_CELL, LangevinOptions, langevin
