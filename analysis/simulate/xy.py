"""Exact draws from the maximum-entropy model itself, the mean-field XY model (Agliari et al., Fig. S1)."""

from dataclasses import dataclass

import numpy as np

from ..data import Tracks
from ..models.maxent import sample_common_field
from ..options import Settings, option
from .aligning import SPACING
from .output import check_size, tracks_of


@dataclass(frozen=True, kw_only=True)
class XYSimulation(Settings):
    cells: int = option(100, "Cells", "Number of cells.", low=2, high=1_000_000)
    frames: int = option(101, "Frames", "Number of frames; there is one step fewer.", low=2, high=100_000)
    coupling: float = option(2.0, "Coupling J", "Order appears above 1.", low=0, high=1000)
    field_x: float = option(0.0, "Field Hx", "The pull along x.", low=-1000, high=1000)
    field_y: float = option(0.0, "Field Hy", "The pull along y.", low=-1000, high=1000)
    seed: int = option(0, "Seed", "Seed of every random draw.", low=0, high=2**32 - 1)


def simulate_xy(options: XYSimulation = XYSimulation()) -> Tracks:
    """Steps of 1 µm whose directions are, in each frame, an independent draw from P = exp(N [J C + H·M]) / Z."""
    check_size(cells=options.cells, frames=options.frames)
    rng, draws = np.random.default_rng(options.seed), options.frames - 1
    field = complex(options.field_x, options.field_y)
    common = sample_common_field(options.cells, options.coupling, abs(field), draws, rng)[:, None]
    angles = rng.vonmises(np.angle(common), np.abs(common), (draws, options.cells)) + np.angle(field)
    first = SPACING * np.sqrt(options.cells) * rng.random((1, options.cells, 2))
    return tracks_of(np.vstack([first, np.dstack([np.cos(angles), np.sin(angles)])]).cumsum(axis=0))
