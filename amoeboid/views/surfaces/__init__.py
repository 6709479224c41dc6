"""Shapes through time."""

from amoeboid.views.surfaces.shape import SHAPE

__all__ = ["SHAPE"]
