"""Differences between cells, and within a cell over time (Low, section 6)."""

from .analysis import DRAWN_CELLS, IN_UNITS, SPEEDS, VariabilityOptions, variability
