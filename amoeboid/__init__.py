"""Covariance functions, Langevin fits and maximum-entropy analysis of moving cells."""
# ruff: noqa: E402 - in a checkout, `analysis` cannot be imported until the path is extended

from amoeboid.location import ROOT

__path__.insert(0, str(ROOT))

from amoeboid.analysis.cleaning import Cleaning, clean
from amoeboid.analysis.collective import (
    AlignmentOptions,
    BoundsOptions,
    MaxentOptions,
    MotionStatisticsOptions,
    ValidateOptions,
    alignment,
    bounds,
    maxent,
    motion_statistics,
    sigma_from_image,
    validate,
)
from amoeboid.analysis.comparison import CompareOptions, compare
from amoeboid.analysis.couplings import StationarityOptions, stationarity
from amoeboid.analysis.couplings.fourth_order import FourthOrderOptions, fourth_order
from amoeboid.analysis.couplings.second_order import SecondOrderOptions, second_order
from amoeboid.analysis.couplings.third_order import ThirdOrderOptions, third_order
from amoeboid.analysis.data import Tracks
from amoeboid.analysis.dynamics import (
    CovarianceOptions,
    ModelCheckOptions,
    ModeSummaryOptions,
    covariance,
    model_check,
    modes,
)
from amoeboid.analysis.dynamics.langevin import LangevinOptions, langevin
from amoeboid.analysis.errors import FitError, InputError, UnsuitableData
from amoeboid.analysis.models.maxent import solve_bounds
from amoeboid.analysis.motility import DirectionOptions, MeasureOptions, MotionOptions, direction, measures, motion
from amoeboid.analysis.result import Result
from amoeboid.analysis.states import ArtefactOptions, TsneOptions, artefacts, tsne
from amoeboid.analysis.surfaces import ShapeOptions, correct_axis, shape
from amoeboid.analysis.variability import VariabilityOptions, variability
from amoeboid.api import Run, read, read_project, run
from amoeboid.demos import simulate
from amoeboid.project import Project, open_project
from amoeboid.version import VERSION as __version__

__all__ = [
    "AlignmentOptions",
    "ArtefactOptions",
    "BoundsOptions",
    "Cleaning",
    "CompareOptions",
    "CovarianceOptions",
    "DirectionOptions",
    "FitError",
    "FourthOrderOptions",
    "InputError",
    "LangevinOptions",
    "MaxentOptions",
    "MeasureOptions",
    "ModeSummaryOptions",
    "ModelCheckOptions",
    "MotionOptions",
    "MotionStatisticsOptions",
    "Project",
    "Result",
    "Run",
    "SecondOrderOptions",
    "ShapeOptions",
    "StationarityOptions",
    "ThirdOrderOptions",
    "Tracks",
    "TsneOptions",
    "UnsuitableData",
    "ValidateOptions",
    "VariabilityOptions",
    "__version__",
    "alignment",
    "artefacts",
    "bounds",
    "clean",
    "compare",
    "correct_axis",
    "covariance",
    "direction",
    "fourth_order",
    "langevin",
    "maxent",
    "measures",
    "model_check",
    "modes",
    "motion",
    "motion_statistics",
    "open_project",
    "read",
    "read_project",
    "run",
    "second_order",
    "shape",
    "sigma_from_image",
    "simulate",
    "solve_bounds",
    "stationarity",
    "third_order",
    "tsne",
    "validate",
    "variability",
]
