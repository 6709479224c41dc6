"""Trends, and third and fourth order."""

from functools import partial

from amoeboid import simulate

from ..declare import Calibration, false_claim, significant

QUIET = [false_claim("any test", significant()), false_claim("chirality", significant("chirality"))]
far_apart = partial(simulate, "persistent", frames=30, persistence=(20, 0.5), diffusion=(20, 1))

CALIBRATIONS = [
    Calibration("fourth-order", "Gaussian walks of 30 frames, times 20 and 0.5", far_apart, QUIET, 1000, 200),
]
