"""The `second-order` analysis."""

from .analysis import DRAWN_CELLS, MEASUREMENTS, SecondOrderOptions, second_order
from .sector_tests import SHARED, crowds_of, less_shared, shared_part
