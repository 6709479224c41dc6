"""The linear underdamped Langevin model of a sector (Low, Eq. 17)."""

from .fit import LangevinFit, deviations_of, without
from .intervals import SHORTEST_TIME, Interval, Uncertainty, points_per_cell, typical_span, uncertainty_of
from .maximum import fit_sector, fitted, maximise_likelihood
from .memory import has_memory
from .moment_matching import DIFFUSION, match_moments
from .parameters import Continuous
from .process import LinearLangevin
