"""Cells and what surrounds them: other cells, structures and fields of force."""

from .own_past import OwnPast
from .pairing import Pairing, PairOptions
