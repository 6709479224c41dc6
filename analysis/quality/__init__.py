"""Flaws of a recording: how they are found, what can be undone, and how a simulation is given the same.

`diagnose(tracks)` is the one diagnosis, `repaired(tracks)` the tracks without what can be undone, and
`diagnose(tracks).filming.film(path, rng)` films a simulation alike.
"""

from .axes import Axes
from .diagnosis import FLAWS, Diagnosis, Flaw, diagnose, repaired, unpadded
from .dither import DITHER, dithered
from .filming import Filming
from .filters import Filter, away_from_ends, exponential_filter
from .notes import flaw_notes, phrase
from .placeholders import padding
from .smoothing import bend_spectra
from .stage import field_path

__all__ = [
    "DITHER", "FLAWS", "Axes", "Diagnosis", "Filming", "Filter", "Flaw", "away_from_ends", "bend_spectra", "diagnose",
    "dithered", "exponential_filter", "field_path", "flaw_notes", "padding", "phrase",
    "repaired", "unpadded",
]  # fmt: skip
