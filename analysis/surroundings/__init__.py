"""Cells and what surrounds them: other cells, structures and fields of force."""

from .attraction import AttractionOptions, attraction
from .contacts import ContactOptions, contacts
from .drift_curve import WITHHELD
from .forces import DISTANCE, ROUND_WALL, ForceOptions, forces
from .own_past import OwnPast
from .paired import PairedOptions, paired_cells
from .pairing import ALL, Pairing, PairOptions
from .place import SHORTEST_MOVIE
from .pull_verdict import LEVEL, PLACE_LEVEL, is_finding
from .spacing import SpacingOptions, spacing
