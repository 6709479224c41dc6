"""Any table to `Spots`: its cells, header, shape and the roles of its columns. No tracker is named here."""

from .delimited import text_grids
from .mapping import has_column, named_roles
from .objects import object_grids
from .other_columns import read_other_columns
from .points import read_table, stated_length_unit
from .sheets import frame_grid, parquet_grids, workbook_grids
from .table import Body, Companions, Grid, Layout, Table, recognise
