"""Which variables go together, at second, third and fourth order, and whether that changes along a track."""

from .stationarity import PARTS, StationarityOptions, stationarity
from .tables import ManyTestsOptions
