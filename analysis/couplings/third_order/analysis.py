"""Does one variable change how two others go together? Third-order tests (Low, section 5 and Table 4)."""

from dataclasses import dataclass, replace

import numpy as np

from ...data import Array
from ...errors import FitError, UnsuitableData
from ...inference import Estimate, confirmed_p
from ...kinematics import axis_warnings
from ...kinematics.moments import (
    Sectors,
    batches_of,
    estimator_of,
    quantities_of_order,
    recording_of,
    second_moments,
    sectors_to_test,
    series_of,
    symbols_of,
)
from ...models import FittedModel, per_model
from ...options import option
from ...progress import report_progress, stage
from ...quality import without_shaking
from ...result import Findings
from ..second_order import SHARED, crowds_of, less_shared, shared_part
from ..tables import ManyTestsOptions, Tally
from .functions import covariance_functions
from .measurement_error import beyond_error, error_contributions
from .shape_map import shape_map


@dataclass(frozen=True, kw_only=True)
class ThirdOrderOptions(ManyTestsOptions):
    shape_map: bool = option(
        True, "Shape map", "Estimate how much the definition of 3-D shape variables explains.", advanced=True
    )


@per_model
def third_order(model: FittedModel, options: ThirdOrderOptions) -> Findings:
    """Test every product of three variables that symmetry allows. All vanish in a linear Gaussian model.

    With a polarity axis, a finding needs an adjusted p of at most `alpha` and an effect above `min_effect`. With
    tracks alone p decides, and 2-D tracks need `measurements`. Tracks with fewer than five steps are left out.

    Returns
    -------
    Result
        ``tests``: a row per quantity, in two families. `estimate`, `low` and `high` are the mean over cells of the
        value divided by the cell's own scale, and `agreeing` cells have its sign; `value` is undivided, in frames;
        `effect` is `value`, less what measurement error explains, over its reference. `measurement_error` and
        `shape_map` are the shares that these two could account for.
        ``chirality``: the same for the quantities that a mirror would reverse, as one family.
        ``functions``: third-order covariance functions by `lag`, in frames.
        ``shape_factors``, ``shape_fit``: for 3-D shapes, the deformation behind them and its quadratic map.
    """
    tracks, shaking = without_shaking(model.tracks)
    sectors = sectors_to_test(tracks, options)
    if not quantities_of_order(symbols_of(sectors), 3):
        raise UnsuitableData(
            "No product of three velocities in a plane is the same in all directions, so 2-D tracks alone have no "
            "third-order quantity. Choose measurements, or use data with a polarity axis or in 3-D."
        )
    with stage(0, 0.2):
        tally = tally_third_order(sectors, options.seed)
    p = _p_beyond_what_is_shared(sectors, tally.normalised)
    if sectors[0].in_lab_frame:  # no least effect stands between such an error and a finding
        check = beyond_error(sectors)
        p = confirmed_p(p, tally.normalised.value, check.p, check.value)
    tests, effects = tally.tests(p)
    share = error_contributions(sectors) / tests["value"].replace(0, np.nan).to_numpy()
    spurious = np.nan_to_num(share.clip(0, 1))
    explained = spurious * tests["effect"].to_numpy()
    for column in ("effect", "effect_low", "effect_high"):
        tests[column] -= explained
    tests = tests.assign(measurement_error=share, shape_map=np.nan)
    with stage(0.2, 0.5):
        tables, drawings = {"functions": covariance_functions(sectors)}, {}
    warnings = list(axis_warnings({sector.m: sector for sector in sectors}))
    if options.shape_map and tracks.level == "shape" and tracks.dimensions == 3:
        try:
            with stage(0.5, 1):
                mapped = shape_map(model.refit(tracks), options.seed)
        except (FitError, UnsuitableData) as error:
            warnings.append(f"The part that the shape variables' own nonlinearity explains is not estimated. {error}")
        else:
            tests["shape_map"] = mapped.expected / tests["estimate"].replace(0, np.nan)
            tables, drawings = tables | mapped.tables, mapped.drawings
    found = tally.findings(tracks, tests, effects * (1 - spurious))
    return replace(
        found,
        tables={**found.tables, **tables},
        drawings={**found.drawings, **drawings},
        warnings=(*found.warnings, *shaking, *warnings),
    )


def tally_third_order(sectors: Sectors, seed: int) -> Tally:
    """Each cell's values, over its own scales.

    Reversing every deviation from the mean leaves a Gaussian process and a cell's scales as they are, and reverses
    these values. They are therefore symmetric about zero however short the track, and need no correction.
    """
    tracks, estimator = sectors[0].tracks, estimator_of(symbols_of(sectors), 3)
    tally = Tally(estimator, tracks, seed)
    for cells, batch in batches_of(sectors):
        report_progress(cells.start / len(tracks.cells), "Third-order quantities")
        recording = recording_of(batch)
        values, matrices = estimator.values(recording), second_moments(recording)
        tally.add(cells, values / estimator.scales(matrices), values, matrices)
    return tally


def _p_beyond_what_is_shared(sectors: Sectors, found: Estimate) -> Array:
    """A change of focus or light would count once per cell, so a finding must outlast the removal of frame means."""
    even, crowds = sectors[0], crowds_of(sectors[0])
    if crowds is None or shared_part(series := series_of(even), crowds) <= SHARED:
        return found.p
    own = less_shared(series, crowds)
    check = tally_third_order([replace(even, x=own.x, w=own.u[:, len(even.positions) :]), *sectors[1:]], 0).normalised
    return confirmed_p(found.p, found.value, check.p, check.value)
