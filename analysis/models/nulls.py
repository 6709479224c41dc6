"""A model made ready to be the null of a test: fitted to what was measured, in the sectors that can have one."""

from collections.abc import Sequence

import numpy as np

from .. import AXES, SHAPE_COLUMNS, FitError, UnsuitableData, report_progress
from ..kinematics import Sector, measurement_columns
from ..quality import DITHER, diagnose, dithered
from .fitted import FittedModel, SectorModel

AT_WALLS = "Where cells are confined, bursts cannot be told from their meeting a wall, so none are claimed there."


def gaussian_null(model: FittedModel, seed: int) -> tuple[FittedModel, tuple[str, ...]]:
    """The model of the `repaired` tracks, for a test that would take rounding for the cells' behaviour; and warnings.

    A simulated walk is rounded as the positions were. Shapes, measurements and a polarity axis are not simulated in
    the lab, jolts take positions off their grid, and one walk cannot tell rounding in only some movies from speed.
    So any rounding of these is dithered.
    The uropod of a shape is left as it is, as in the paper.
    """
    tracks = model.tracks
    names, axes = measurement_columns(tracks, model.options.measurements), AXES[: tracks.dimensions]
    if tracks.level == "shape":
        names += SHAPE_COLUMNS[tracks.dimensions]
    elif tracks.level == "uropod":
        names += [*axes, *(f"uropod_{axis}" for axis in axes)]
    elif diagnose(tracks).found("shaking") or diagnose(tracks).in_some("rounding"):
        names += axes
    tracks, rounded = dithered(tracks, dict.fromkeys(names), np.random.default_rng([seed, 0]))
    warning = (
        f"The values of {', '.join(rounded)} are rounded to a grid, such as whole pixels. So that this is not "
        f"taken for the cells' behaviour, noise of {DITHER} grid steps was added; anything finer is missed."
    )
    return model.refit(tracks), (warning,) * bool(rounded)


def sector_models(model: FittedModel, sectors: Sequence[Sector]) -> tuple[list[SectorModel], tuple[str, ...]]:
    """The model of each of these sectors that has one, and a sentence for whatever is left out."""
    fits, errors = [], {}
    for number, sector in enumerate(sectors):
        report_progress(number / len(sectors), f"Fitting sector {sector.m}")
        try:
            fits.append(model.of(sector))
        except (FitError, UnsuitableData) as error:
            errors[sector.m] = error
    if not fits:
        raise UnsuitableData(str(next(iter(errors.values()))))
    warnings = [f"Sector {m} is left out, since its tests need a fitted model. {error}" for m, error in errors.items()]
    if dropped := [variable.words for fit in fits for variable in fit.dropped]:
        warnings.append(f"Left out as constant or redundant: {', '.join(dropped)}.")
    return fits, tuple(warnings)
