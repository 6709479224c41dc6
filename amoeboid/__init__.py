"""Covariance functions, Langevin fits and maximum-entropy analysis of moving cells."""
# ruff: noqa: E402 - in a checkout, `analysis` cannot be imported until the path is extended

from amoeboid.location import ROOT

__path__.insert(0, str(ROOT))

from amoeboid.analysis import FitError, InputError, Tracks, UnsuitableData
from amoeboid.analysis.cleaning import Cleaning, QualityOptions, clean, quality as _quality
from amoeboid.analysis.collective import (
    AlignmentOptions,
    BoundsOptions,
    MaxentOptions,
    MotionStatisticsOptions,
    ValidateOptions,
    alignment as _alignment,
    bounds as _bounds,
    maxent as _maxent,
    motion_statistics as _motion_statistics,
    sigma_from_image,
    validate as _validate,
)
from amoeboid.analysis.comparison import CompareOptions, RelationOptions, compare as _compare, relation as _relation
from amoeboid.analysis.couplings import (
    FourthOrderOptions,
    SecondOrderOptions,
    StationarityOptions,
    ThirdOrderOptions,
    fourth_order as _fourth_order,
    second_order as _second_order,
    stationarity as _stationarity,
    third_order as _third_order,
)
from amoeboid.analysis.courses import TimeCourseOptions, time_course as _time_course
from amoeboid.analysis.dynamics import (
    CovarianceOptions,
    LangevinOptions,
    ModelCheckOptions,
    ModeSummaryOptions,
    covariance as _covariance,
    langevin as _langevin,
    model_check as _model_check,
    modes as _modes,
)
from amoeboid.analysis.groups import Cut
from amoeboid.analysis.kinds import ClassOptions, PopulationOptions, classes as _classes, populations as _populations
from amoeboid.analysis.models import FittedModel, ModelOptions, SectorModel, fit_model
from amoeboid.analysis.models.forces import ForceModel
from amoeboid.analysis.models.maxent import solve_bounds
from amoeboid.analysis.models.mixture import MixtureModel
from amoeboid.analysis.models.switching import SwitchingModel
from amoeboid.analysis.motility import (
    ClassicOptions,
    DirectionOptions,
    MeasureOptions,
    MotionOptions,
    classic_fits as _classic_fits,
    direction as _direction,
    measures as _measures,
    motion as _motion,
)
from amoeboid.analysis.overview import OverviewOptions, overview as _overview
from amoeboid.analysis.result import Result
from amoeboid.analysis.states import (
    ArtefactOptions,
    BehaviourOptions,
    TsneOptions,
    artefacts as _artefacts,
    behaviours as _behaviours,
    tsne as _tsne,
)
from amoeboid.analysis.surfaces import ShapeOptions, correct_axis, shape as _shape
from amoeboid.analysis.surroundings import (
    AttractionOptions,
    ContactOptions,
    ForceOptions,
    PairedOptions,
    SpacingOptions,
    attraction as _attraction,
    contacts as _contacts,
    forces as _forces,
    paired_cells as _paired_cells,
    spacing as _spacing,
)
from amoeboid.analysis.variability import VariabilityOptions, variability as _variability
from amoeboid.api import Run, as_run, read, read_project, run
from amoeboid.demos import simulate
from amoeboid.project import Project, open_project
from amoeboid.version import VERSION as __version__
from amoeboid.views.appearance import Appearance

alignment = as_run(_alignment)
artefacts = as_run(_artefacts)
attraction = as_run(_attraction)
behaviours = as_run(_behaviours)
bounds = as_run(_bounds)
classes = as_run(_classes)
classic_fits = as_run(_classic_fits)
compare = as_run(_compare)
relation = as_run(_relation)
contacts = as_run(_contacts)
covariance = as_run(_covariance)
direction = as_run(_direction)
forces = as_run(_forces)
fourth_order = as_run(_fourth_order)
langevin = as_run(_langevin)
maxent = as_run(_maxent)
measures = as_run(_measures)
model_check = as_run(_model_check)
modes = as_run(_modes)
motion = as_run(_motion)
motion_statistics = as_run(_motion_statistics)
populations = as_run(_populations)
overview = as_run(_overview)
paired_cells = as_run(_paired_cells)
quality = as_run(_quality)
second_order = as_run(_second_order)
shape = as_run(_shape)
spacing = as_run(_spacing)
stationarity = as_run(_stationarity)
third_order = as_run(_third_order)
time_course = as_run(_time_course)
tsne = as_run(_tsne)
validate = as_run(_validate)
variability = as_run(_variability)

__all__ = [
    "AlignmentOptions",
    "Appearance",
    "ArtefactOptions",
    "AttractionOptions",
    "BehaviourOptions",
    "BoundsOptions",
    "ClassOptions",
    "ClassicOptions",
    "Cleaning",
    "CompareOptions",
    "ContactOptions",
    "CovarianceOptions",
    "Cut",
    "DirectionOptions",
    "FitError",
    "FittedModel",
    "ForceModel",
    "ForceOptions",
    "FourthOrderOptions",
    "InputError",
    "LangevinOptions",
    "MaxentOptions",
    "MeasureOptions",
    "MixtureModel",
    "ModeSummaryOptions",
    "ModelCheckOptions",
    "ModelOptions",
    "MotionOptions",
    "MotionStatisticsOptions",
    "OverviewOptions",
    "PairedOptions",
    "PopulationOptions",
    "Project",
    "QualityOptions",
    "RelationOptions",
    "Result",
    "Run",
    "SecondOrderOptions",
    "SectorModel",
    "ShapeOptions",
    "SpacingOptions",
    "StationarityOptions",
    "SwitchingModel",
    "ThirdOrderOptions",
    "TimeCourseOptions",
    "Tracks",
    "TsneOptions",
    "UnsuitableData",
    "ValidateOptions",
    "VariabilityOptions",
    "__version__",
    "alignment",
    "artefacts",
    "attraction",
    "behaviours",
    "bounds",
    "classes",
    "classic_fits",
    "clean",
    "compare",
    "contacts",
    "correct_axis",
    "covariance",
    "direction",
    "fit_model",
    "forces",
    "fourth_order",
    "langevin",
    "maxent",
    "measures",
    "model_check",
    "modes",
    "motion",
    "motion_statistics",
    "open_project",
    "overview",
    "paired_cells",
    "populations",
    "quality",
    "read",
    "read_project",
    "relation",
    "run",
    "second_order",
    "shape",
    "sigma_from_image",
    "simulate",
    "solve_bounds",
    "spacing",
    "stationarity",
    "third_order",
    "time_course",
    "tsne",
    "validate",
    "variability",
]
