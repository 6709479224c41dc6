"""Arrays in, arrays out."""

from .clock import Clock
from .container import allowed_bytes
from .groups import (
    Array,
    centred_by,
    dot,
    end_to_end,
    evenly,
    frame_ranks,
    means_by,
    norms,
    ratio,
    run_starts,
    sum_by,
    unit_vectors,
)
from .harmonics import (
    DEGREES,
    harmonics,
    in_frames,
    mesh_shape,
    normalised,
    polygon_shape,
    shape_variables,
    spread_directions,
)
from .heap import reuse_freed_memory
from .lagged import LaggedSums, gathered, lagged_products, longest_lag, squared_displacements, well_sampled
from .newton import maximise
from .parallel import beside, map_threads, usable_cores
from .processes import end_with, map_processes, share_out
from .ragged import about_cell_means, about_group_means, cell_counts, cell_means, cell_sums, group_means, row_blocks
from .tsne import embed
from .wavelets import FULL_REACH, gaussian_slope, mexican_hat, run_lengths, transform, wavelet_bank, window_starts
