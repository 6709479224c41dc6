"""Data with known answers, for demos, null models and tests."""

from .crowd import Crowd
from .self_propelled import SelfPropelledSimulation, simulate_self_propelled
from .tcells import APPENDIX_A
from .xy import XYSimulation, simulate_xy
