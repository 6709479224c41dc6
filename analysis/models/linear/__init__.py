"""The linear underdamped Langevin model of a sector (Low, Eq. 17)."""

from .fit import LangevinFit, deviations_of, without
from .intervals import Uncertainty, points_per_cell, uncertainty_of
from .maximum import MaximumLikelihood, fit_linear
from .memory import has_memory
from .model import LinearModel
from .moment_matching import match_moments
from .parameters import Continuous
from .process import LinearLangevin
from .slow import WithSlowPart
from .support import fit_supported
