"""Fitted models, as values that can simulate, give their covariances and be refitted."""

from .choice import fit_model, per_model
from .expected import about_own_means, variable_covariance
from .fitted import FittedModel, SectorModel
from .mixture import MixtureModel
from .nulls import AT_WALLS, gaussian_null, sector_models
from .options import MODEL_CHOICE, ModelOptions, SimulationOptions
from .sampling import sampled_rows
from .store import keeping_fits
