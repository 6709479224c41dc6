"""The `second-order` analysis."""

from .analysis import MEASUREMENTS, SecondOrderOptions, second_order
from .sector_tests import FORMS
