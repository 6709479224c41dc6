"""Modes, their covariance functions, the Langevin fit and its check (Low)."""

from .covariance import CovarianceOptions, covariance
from .langevin import LangevinOptions, langevin
from .model_check import MSD, SPEED, TURNING, ModelCheckOptions, model_check
from .modes import ModeSummaryOptions, modes
