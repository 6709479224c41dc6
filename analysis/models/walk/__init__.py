"""The persistent random walk of tracks without a polarity axis: m = 1 is xy, m = 0 is z."""

from .estimates import estimate_walk
from .fit import CONVINCING, WalkFit, WalkModel, fit_tracks
from .likelihood import advantage
from .moves import CELL, FEWEST_TRACKS, SECTOR_AXES, moving_sectors
from .process import PersistentWalk, unit_msd
from .single_cells import fit_single_cells
from .uncertainty import SHORTEST_RESOLVED, Estimate
