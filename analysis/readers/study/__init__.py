"""Many inputs to one dataset: which are read, what they are called, and how they are put together."""

from .choices import meant_for_others
from .combine import Labels, combine, labelled, on_one_interval, some_of
from .design import (
    CALIBRATION,
    LABELS,
    LAYOUT,
    Row,
    design_rows,
    label_of,
    laid_out,
    match_rows,
    movie_names,
    options_for,
    propose,
)
from .joins import as_uropod_columns, join_rows, measurement_rows, uropod_rows
from .lending import lend_shapes
from .renaming import harmonised
from .skipping import (
    is_uropod_table,
    may_hold_tracks,
    most_telling_error,
    redundant,
    set_raw_images_aside,
    set_results_aside,
    to_skip,
)
