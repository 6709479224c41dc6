"""Maximum entropy and alignment."""

from amoeboid.views.collective.alignment import ALIGNMENT
from amoeboid.views.collective.bounds import BOUNDS
from amoeboid.views.collective.maxent import MAXENT
from amoeboid.views.collective.motion_statistics import MOTION_STATISTICS
from amoeboid.views.collective.validate import VALIDATE

__all__ = ["ALIGNMENT", "BOUNDS", "MAXENT", "MOTION_STATISTICS", "VALIDATE"]
