"""The `fourth-order` analysis."""

from .analysis import FourthOrderOptions, fourth_order
from .stand_ins import NOMINAL
