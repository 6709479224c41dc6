"""Structures among the cells, and the distance and direction to the nearest."""

from .geometry import Nearest, facing
from .saved import Saved, with_distance, with_shapes, with_structures
from .shapes import DRAWN, Cells, Column, Drawn, Fixed, Lines, Mask, Points, Polygons, Shape, shape_of
from .structure import (
    EVERY_MOVIE,
    EXAMPLES,
    Structure,
    as_typed,
    halfway,
    structure_of,
    structure_option,
    typed_name,
    typed_shape,
)
