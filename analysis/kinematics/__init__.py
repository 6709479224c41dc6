"""What is measured on tracks without any model: steps, MSD, neighbours, body frames and sectors."""

from .body_frames import BodyMotion, comoving_frames, lab_motion, polarity_axes
from .msd import Curve, default_lags, msd_measures, track_curves
from .neighbours import NEIGHBOURS, FrameTree, Neighbourhoods, in_spatial_order, neighbourhoods, pair_sums, z_score
from .sector import VXY, Sector, Variable
from .shared_motion import FEWEST_CELLS, SharedMotion, shared_motion, without_motion
from .steps import Steps, centred_by, dot, norm
from .turns import RowSteps, steps_ahead, steps_of, track_sums
from .variables import (
    PLACES,
    S00,
    SECTOR_AXES,
    TH,
    V0,
    V1,
    ModeOptions,
    axis_warnings,
    frames_of,
    log_radius,
    measurement_columns,
    moving_sectors,
    sectors_of,
    shapes_in_frames,
)
