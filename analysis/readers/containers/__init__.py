"""Files of arrays and objects, opened by a library each. Nothing in them is run, and their size is checked first."""

from .hdf5 import members, open_hdf5
from .matlab import matlab_grids
from .r_data import is_r_data, r_grids
from .zarr_store import zarr_array, zarr_attributes
