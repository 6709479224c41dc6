"""The Langevin model with a force that depends on position, and friction that may depend on speed."""

from .curves import Curve, curves_of, friction_curve, grid_of, parameters_of
from .fit import ForceFit
from .landscape import Landscape
from .model import ForceChoice, ForceModel
from .support import Support
from .terms import Term, Terms
