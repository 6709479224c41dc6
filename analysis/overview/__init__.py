"""The overview: what to report for each condition, gathered from the results of other analyses."""

from .gathering import IN_ALL_REPEATS, PENDING, gather_overview, overview, overview_sources
from .rows import EARLY, ROWS, SLOWER
from .sources import SOURCES, OverviewOptions
