"""The science: data in, results out. Nothing here knows of figures, pages or storage."""

from .data import (
    AXES,
    DRIFT_REMOVED,
    HARMONICS,
    LAB_SHAPE_COLUMNS,
    SAME_INTERVAL,
    SHAPE_COLUMNS,
    SURFACE_PREFIX,
    TEXT_PREFIX,
    Array,
    Provenance,
    Tracks,
    zero_frame,
)
from .errors import FitError, InputError, NoTracks, UnknownAxes, UnsuitableData, refusing_damage
from .options import TWO_READINGS, Options, Settings, as_text, option, required_type
from .progress import report_progress, stage
from .units import MICROMETRE, UNKNOWN_LENGTH, Units
