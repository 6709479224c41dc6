"""Flaws of a recording: how they are found, what can be undone, and how a simulation is given the same.

`diagnose(tracks)` is the one diagnosis, `repaired(tracks)` the tracks without what can be undone, and
`diagnose(tracks).filming.film(path, rng)` films a simulation alike.
"""

from .axes import Axes
from .diagnosis import FLAWS, Diagnosis, Flaw, diagnose, repaired
from .filming import Filming
from .filters import Filter
from .flaws import BLUR, blur_rounding, filled_in, sign_agreement, steadied
from .notes import flaw_notes, phrase
from .smoothing import bend_spectra
from .steadying import without_shaking

__all__ = [
    "BLUR",
    "FLAWS",
    "Axes",
    "Diagnosis",
    "Filming",
    "Filter",
    "Flaw",
    "bend_spectra",
    "blur_rounding",
    "diagnose",
    "filled_in",
    "flaw_notes",
    "phrase",
    "repaired",
    "sign_agreement",
    "steadied",
    "without_shaking",
]  # fmt: skip
