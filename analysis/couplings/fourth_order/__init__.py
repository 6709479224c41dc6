"""The `fourth-order` analysis."""

from .analysis import FourthOrderOptions
from .stand_ins import NOMINAL
