"""Speed, displacement and direction."""

from amoeboid.views.motility.direction import DIRECTION
from amoeboid.views.motility.measures import MEASURES_PAGE
from amoeboid.views.motility.motion import MOTION

__all__ = ["DIRECTION", "MEASURES_PAGE", "MOTION"]
