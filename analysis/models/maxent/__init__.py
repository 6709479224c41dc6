"""The maximum-entropy model of directions (Agliari et al.)."""

from .forward import moments, sample_common_field
from .intervals import multiplier_intervals
from .inverse import MOST_CELLS, MaxentFit, solve_bounds, solve_cases
from .snapshots import CONSTRAINTS, Box, Constraints, Snapshots, default_sigma, snapshots_for, typical_step
