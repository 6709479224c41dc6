"""Modes, covariance functions, the Langevin model and its check."""

from amoeboid.views.dynamics.covariance import COVARIANCE
from amoeboid.views.dynamics.langevin.page import LANGEVIN
from amoeboid.views.dynamics.model_check import MODEL_CHECK
from amoeboid.views.dynamics.modes import MODES

__all__ = ["COVARIANCE", "LANGEVIN", "MODEL_CHECK", "MODES"]
