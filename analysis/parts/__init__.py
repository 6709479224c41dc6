"""Splitting data into groups, movies, zones and time windows."""

from .groups import (
    CIRCULAR,
    EMPTY_GROUP,
    GROUP_LIMIT,
    MOTION,
    PACE,
    Group,
    aspects_of,
    defining_measures,
    group_labels,
    group_notes,
    group_shares,
    groups_of,
    is_circular,
    says_the_same,
)
from .part import NO_CONDITION, Part, Row, conditions_of, movies_of
from .per_part import Rows, stacked, tables_of, tables_per_part
from .zones import WHOLE_FIELD, FacingSteps, Zone, ZoneOptions, windows_of, zones_filmed_together, zones_of
