"""Flaws of a recording: how they are found, what can be undone, and how a simulation is given the same.

`diagnose(tracks)` is the one diagnosis, `repaired(tracks)` the tracks without what can be undone, and
`diagnose(tracks).filming.film(path, rng)` films a simulation alike.
"""

from .diagnosis import diagnose
from .filming import Filming
from .flaws import BLUR, blur_rounding, filled_in, sign_agreement, steadied
from .shaking import shaking_warnings
from .steadying import without_shaking
