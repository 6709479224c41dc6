"""Fitted models, as values that can simulate, give their covariances and be refitted."""

from .options import SimulationOptions
