"""Each cell's moments of its sectors' variables, of every order."""

from .estimators import Estimator, Term, estimator_of, second_moments
from .products import LEAST_TERMS, Signals
from .quantities import (
    Factors,
    Kind,
    Quantity,
    Symbol,
    Symbols,
    factors_of,
    invariant_products,
    is_odd,
    label,
    quantities_of_order,
    sectors_involved,
    symbols_of,
    turn,
)
from .recording import (
    BATCH_CELLS,
    BATCH_ROWS,
    At,
    Recording,
    Sectors,
    at_every_place,
    batches_of,
    gaussian_sectors,
    of_long_cells,
    recording_of,
    sectors_to_test,
)
from .terms import (
    LEAST_DIFFUSIVITY,
    Pair,
    Series,
    cell_scales,
    cell_values,
    diffusion_term,
    error_free_term,
    quantities_of,
    series_of,
    term,
)
