"""Speed, displacement and direction."""

from .classic_fits import GOOD_FIT, ClassicOptions, classic_fits
from .direction import PETALS, CueOptions, DirectionOptions, direction, forward_migration, has_fixed_cue, resolved_steps
from .glossary import MEASURES, MODEL_MEASURES, TRACK_MEASURES
from .limits import OK, moving_axes
from .measures import measures
from .motion import MotionOptions, motion, to_report
from .senses import FIRM, senses_of
from .track_measures import MeasureOptions, all_arrested, arrest_threshold, step_measures, window_measures
from .view_edges import near_open_edge
