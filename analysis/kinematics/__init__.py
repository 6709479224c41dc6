"""What is measured on tracks without any model: steps, MSD, neighbours, body frames and sectors."""

from .bins import Bins, pairs_within
from .body_frames import BodyMotion, comoving_frames, lab_motion, polarity_axes
from .circling import squared_turning
from .episodes import BRIDGED, Episodes, Limits
from .msd import (
    curve_table,
    default_lags,
    in_xy_and_z,
    lags_for,
    mean_squared_displacement,
    msd_measures,
    pooled_curve,
    track_curves,
)
from .neighbours import (
    NEIGHBOURS,
    FrameTree,
    Neighbourhoods,
    in_spatial_order,
    moments_of,
    nearest_distances,
    neighbourhoods,
    pair_sums,
    view_of,
    z_score,
)
from .outcomes import (
    APPROACH,
    CONTACTS,
    DISTANCE,
    FAST_STATE,
    OF_STEPS,
    OF_TRACKS,
    SUMMARIES,
    Outcome,
    Recipe,
    Threshold,
    outcome,
    outcome_names,
    outcome_words,
)
from .paths import thinned_paths
from .sector import VXY, Sector, Variable
from .shared_motion import FEWEST_CELLS, SharedMotion, shared_motion, without_motion
from .steps import (
    Steps,
    later,
    movie_range,
    require_steps,
    rose,
    speed_factor,
    steps_ahead,
    turning_angles,
    whole_track_measures,
)
from .variables import (
    PLACES,
    S00,
    SECTOR_AXES,
    SIZE_IN_LAB,
    TH,
    V0,
    V1,
    ModeOptions,
    axis_warnings,
    frames_of,
    lab_shape_series,
    log_radius,
    measurement_columns,
    moving_sectors,
    sectors_of,
    sectors_of_motion,
    shapes_in_frames,
)
