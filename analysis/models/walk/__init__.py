"""The persistent random walk of tracks without a polarity axis: m = 1 is xy, m = 0 is z.

`fit_model(tracks)[m]` is a `WalkSector`. Its `support` says whether the cells are still or confined, whether the walk
describes them and why not, and to how many dimensions D refers. Its `estimates` are the numbers that may be reported.
"""

from .estimates import FORGOTTEN, HIDDEN, WalkEstimates
from .fit import CONVINCING, WalkFit, fit_walk, with_light_filter
from .lens import Lens
from .likelihood import NO_GROUP, advantage, log_likelihood
from .measured import spread_of
from .model import WalkModel, WalkSector
from .moves import BEGIN, END, FEWEST_TRACKS, REEL, SERIES, Moves
from .process import PersistentWalk, unit_msd
from .recording import Recording
from .single_cells import fit_single_cells
from .support import Support, support_of
