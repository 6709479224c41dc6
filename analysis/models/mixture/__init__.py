"""Kinds of cell: a mixture over the speed and the persistence time of each track's walk."""

from .kinds import Kinds, expected, fitted_shares, posterior
from .model import MixtureModel
