"""Differences between cells, and within a cell over time (Low, section 6)."""

from .analysis import VariabilityOptions, variability
from .checks import MOVIES
from .pairs import PAIR_FAMILIES
from .quantities import MEAN_SPEED, SECOND_ORDER
from .size import SIZE
