"""Maximum entropy and alignment of cells filmed together (Agliari et al.)."""

from .alignment import AlignmentOptions, alignment
from .flocks import FLOCK, NO_CUE_NEEDED, UNTESTABLE, is_flock
from .maxent import MaxentOptions, maxent
from .motion_statistics import ANGLE_BINS, MotionStatisticsOptions, motion_statistics
from .typed_bounds import PUBLISHED, BoundsOptions, bounds
from .uncertainty import sigma_from_image
from .validate import DRAWN_POINTS, SELF_PROPELLED, XY, ValidateOptions, validate
from .verdict import CONFIRMS, FEWEST_FRAMES, FEWEST_TRACKS, FIRES, LEVEL
