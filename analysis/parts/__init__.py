"""Splitting data into groups, movies, zones and time windows."""

from .per_part import tables_of, tables_per_part
from .zones import WHOLE_FIELD, Part, Row, ZoneOptions, parts_filmed_together, parts_of, window_rows
