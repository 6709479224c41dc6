"""Cells and what surrounds them: other cells, structures and fields of force."""

from .contacts import ContactOptions, contacts
from .own_past import OwnPast
from .paired import PairedOptions, paired_cells
from .pairing import ALL, Pairing, PairOptions
from .spacing import SpacingOptions, spacing
