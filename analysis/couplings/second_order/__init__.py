"""The `second-order` analysis."""

from .analysis import MEASUREMENTS, SecondOrderOptions
from .sector_tests import FORMS
