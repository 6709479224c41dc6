"""Flaws of a recording: how they are found, and how a simulation is given the same."""

from .flaws import BLUR, blur_rounding, filled_in, grid_steps, rounded, sign_agreement, steadied
from .shaking import shaking_warnings
from .steadying import without_shaking
