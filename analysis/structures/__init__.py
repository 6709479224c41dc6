"""Structures among the cells, and the distance and direction to the nearest."""

from .geometry import Nearest
from .shapes import DRAWN, Cells, Column, Drawn, Fixed, Lines, Mask, Points, Polygons, Shape, shape_of
from .structure import EVERY_MOVIE, Structure, structure_of, structure_option, typed_shape
