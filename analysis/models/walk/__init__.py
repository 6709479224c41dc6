"""The persistent random walk of tracks without a polarity axis: m = 1 is xy, m = 0 is z."""

from .estimates import estimate_walk
from .fit import CONVINCING, WalkFit
from .likelihood import advantage
from .model import WalkModel, WalkSector
from .moves import FEWEST_TRACKS
from .process import PersistentWalk, unit_msd
from .single_cells import fit_single_cells
