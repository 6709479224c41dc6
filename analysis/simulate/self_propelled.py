"""The self-propelled particles on which Agliari et al. test their method (Fig. S2)."""

from dataclasses import dataclass

import numpy as np

from ..data import Tracks
from ..options import Settings, option
from .output import tracks_of

DENSITY = 1e-4
WARM_UP = 50
CUE_DIRECTION = (1 - 1j) / np.sqrt(2)


@dataclass(frozen=True, kw_only=True)
class SelfPropelledSimulation(Settings):
    cells: int = option(100, "Cells", "Number of cells.", low=10, high=2000)
    frames: int = option(101, "Frames", "Number of frames; there is one step fewer.", low=2, high=2000)
    coupling: float = option(1.2, "Pull of neighbours", "Pull towards each of 9 neighbours' heading.", low=0, high=100)
    cohesion: float = option(0.8, "Cohesion β", "Strength of attraction and repulsion.", low=0, high=100)
    cue: float = option(0.0, "Cue γ", "A steady pull along (1, −1).", low=0, high=100)
    seed: int = option(0, "Seed", "Seed of every random draw.", low=0, high=2**32 - 1)


def simulate_self_propelled(options: SelfPropelledSimulation = SelfPropelledSimulation()) -> Tracks:
    """Each frame, heading ← unit(α Σ headings + β Σ forces + γ h + 9 η) over the 9 nearest, and a step of 1 µm.

    η is a random unit vector. The supplement gives the parameters but not the equations; these are those of the
    Grégoire-Chaté model, whose symbols it uses.
    """
    from .self_propelled_kernel import NEIGHBOURS, propel

    rng, cells = np.random.default_rng(options.seed), options.cells
    position = np.sqrt(cells / DENSITY) * (rng.random(cells) + 1j * rng.random(cells))
    heading = np.exp(2j * np.pi * rng.random(cells))
    noise = np.exp(2j * np.pi * rng.random((WARM_UP + options.frames, cells)))
    pushes = options.cue * CUE_DIRECTION + NEIGHBOURS * noise
    path = propel(position, heading, pushes, options.coupling, options.cohesion)[WARM_UP:]
    return tracks_of(np.dstack([path.real, path.imag]))
