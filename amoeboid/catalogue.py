"""Every analysis, grouped as in the dashboard's navigation. Each front end is a loop over this."""

from amoeboid.analysis.errors import InputError
from amoeboid.views.collective import ALIGNMENT, BOUNDS, MAXENT, MOTION_STATISTICS, VALIDATE
from amoeboid.views.comparison import COMPARE
from amoeboid.views.couplings import FOURTH_ORDER, SECOND_ORDER, STATIONARITY, THIRD_ORDER
from amoeboid.views.dynamics import COVARIANCE, LANGEVIN, MODEL_CHECK, MODES
from amoeboid.views.motility import DIRECTION, MEASURES_PAGE, MOTION
from amoeboid.views.page import Analysis
from amoeboid.views.states import ARTEFACTS, TSNE
from amoeboid.views.surfaces import SHAPE
from amoeboid.views.variability import VARIABILITY

GROUPS = {
    "Describe": (MOTION, SHAPE),
    "Model": (MODES, COVARIANCE, LANGEVIN, SECOND_ORDER, MODEL_CHECK, TSNE, ARTEFACTS),
    "Beyond the model": (STATIONARITY, THIRD_ORDER, FOURTH_ORDER, VARIABILITY),
    "Cells together": (MAXENT, ALIGNMENT, MOTION_STATISTICS, BOUNDS, VALIDATE),
    "Experiment": (MEASURES_PAGE, DIRECTION, COMPARE),
}
ANALYSES = {analysis.name: analysis for group in GROUPS.values() for analysis in group}


def find_analysis(name: str) -> Analysis:
    if name not in ANALYSES:
        raise InputError(f"There is no analysis {name!r}. Choose from: {', '.join(ANALYSES)}.")
    return ANALYSES[name]
