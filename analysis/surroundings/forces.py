"""Does a force that depends on their place act on the cells, and what is it?"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from .. import AXES, Array, Tracks, Units, report_progress
from ..inference import UNKNOWN, Estimate, table_of_tests
from ..kinematics import moments_of
from ..models import ModelOptions
from ..models.forces import (
    Curve,
    ForceChoice,
    ForceFit,
    ForceModel,
    Support,
    Term,
    curves_of,
    friction_curve,
    grid_of,
    parameters_of,
)
from ..quality import diagnose
from ..result import Findings, per_condition
from .force_drawings import force_map, phase_flow
from .position_test import position_test

DISTANCE, ROUND_WALL = "distance", "a round wall"
BOTH_WAYS, DIPPING = ("falling", "rising"), "friction that first falls and then rises with speed"
TERM_WORDS = {
    "rising": "friction that rises with speed",
    "falling": "friction that falls with speed",
    "growing": "kicks that grow with speed",
    "jitter": "a jitter or blur of the position",
    "turning": "a steady turning",
    **dict.fromkeys(("friction along x", "friction along the diagonal"), "friction that differs between directions"),
    **dict.fromkeys(("kicks along x", "kicks along the diagonal"), "kicks that differ between directions"),
    "friction along z": "a friction of its own along z",
}


@dataclass(frozen=True, kw_only=True)
class ForceOptions(ForceChoice):
    uses: ClassVar[tuple[str, ...]] = ("alpha", "seed")


@per_condition
def forces(tracks: Tracks, options: ForceOptions) -> Findings:
    """Test whether motion depends on position, and fit dv = (F − friction · v) dt + kicks through the noise.

    F depends smoothly on position, on the distance to a structure, or on the position within its nearest copy.
    All movies share it. It is an acceleration, in length per time², since tracks do not tell a cell's mass.

    Returns
    -------
    tests : the `quantity` `position`, and its `p`.
    force : per `coordinate` and value `at`, the `acceleration` along it, its `potential`, and the `drift` that it
        would keep up against friction, each with a 95% band. What the data cannot support is empty: see `reason`.
    friction : per `speed`, the `acceleration` along the velocity.
    parameters : the `friction`, `kicks` and `noise` of a cell of typical speed.
    terms : those that the data support.
    """
    model, units = ForceModel.chosen(tracks, options, ModelOptions(seed=options.seed)), tracks.units
    series, tested, names = model.series, model.tested, _coordinate_names(model)
    tests = table_of_tests(
        ["position"],
        family="position",
        kind="force",
        p=position_test(model, options.seed),
        **tested.replication.columns,
        cells=len(np.unique(model.tracks.cell_index[tested.rows])),
        steps=int(tested.counted.sum()),
        structure=model.structure.name if model.structure else "",
    )
    report_progress(0.2, "Fitting the force")
    support = model.support
    curves = [Curve(grid_of(own), UNKNOWN, UNKNOWN, UNKNOWN, False) for own in series.visited.T]
    if support.has_drift or not support.reason:
        curves = curves_of(model.fit, support.allowance, _blur(model))
    fit = None if support.reason else model.fit
    tables = {
        "tests": tests,
        "force": pd.concat(
            [_force(*own, support, units) for own in zip(names, curves, strict=True)], ignore_index=True
        ),
        **_dynamics(fit, support, units),
        "terms": pd.DataFrame({"term": pd.array(_terms(fit, names) if fit else [], str)}),
    }
    drawings = _drawings(fit, names, curves, units) if fit and any(curve.varies for curve in curves) else {}
    return Findings(tables=tables, drawings=drawings, units=units, warnings=_warnings(model, tracks))


def _coordinate_names(model: ForceModel) -> list[str]:
    """Each fitted direction is named after the nearest axis that is still free."""
    landscape, names = model.series.landscape, list[str]()
    for lean in np.abs(landscape.along).mean(axis=0):
        names.append(next(AXES[axis] for axis in np.argsort(-lean, kind="stable") if AXES[axis] not in names))
    return [DISTANCE] if landscape.by_distance else names


def _blur(model: ForceModel) -> Array:
    """With a stage's jolts goes the motion of the cells' own centre, and a random walk where cells come and go."""
    visited, diagnosis = model.series.visited, diagnose(model.tracks)
    crowd = len(model.tracks.frame) / (moments_of(model.tracks).max() + 1)
    return 2 * visited.var(axis=0) / crowd * diagnosis.found("shaking")


def _force(name: str, curve: Curve, support: Support, units: Units) -> pd.DataFrame:
    acceleration, potential = (UNKNOWN if support.reason else own.scaled(units.per_frame**-2) for own in curve[1:3])
    drift = curve.drift.scaled(1 / units.per_frame) if support.has_drift else UNKNOWN
    return pd.DataFrame(
        {
            "coordinate": name,
            "at": curve.at,
            **acceleration.columns("acceleration"),
            **potential.columns("potential", "potential_"),
            **drift.columns("drift", "drift_"),
            "varies": curve.varies,
            "status": support.status,
            "reason": support.reason,
        }
    )


def _dynamics(fit: ForceFit | None, support: Support, units: Units) -> dict[str, pd.DataFrame]:
    speed, friction = friction_curve(fit, support.allowance) if fit else (np.empty(0), UNKNOWN)
    found: dict[str, Estimate] = parameters_of(fit, support.allowance) if fit else {}
    time, length = units.time, units.length
    rows = [
        {"quantity": name, **found.get(name, UNKNOWN).scaled(units.per_frame**-power).columns(), "unit": unit}
        for name, power, unit in (
            ("friction", 1, f"1/{time}"),
            ("kicks", 3, f"{length}²/{time}³"),
            ("noise", 0, length),
        )
    ]
    slowing = friction.scaled(units.per_frame**-2).columns("acceleration")
    parameters = pd.DataFrame(rows).astype(dict.fromkeys(("estimate", "low", "high"), float))
    return {
        "friction": pd.DataFrame({"speed": speed / units.per_frame, **slowing}),
        "parameters": parameters.assign(status=np.where(parameters["estimate"].isna(), "unresolved", "ok")),
    }


def _terms(fit: ForceFit, names: Sequence[str]) -> list[str]:
    varying = [name for name in fit.values if isinstance(name, Term) and not fit.terms.is_uniform(name)]
    words = []
    for line in sorted({term.line for term in varying}):
        own = [term for term in varying if term.line == line]
        if line == fit.terms.radius:
            words.append(ROUND_WALL)
            continue
        if powers := [term.degree for term in own if term.powers]:
            kind = f"a force of degree {max(powers)}" if max(powers) else "a constant force"
            words.append(f"{kind} along {names[line]}")
        if jumps := sum(bool(term.jump) for term in own):
            words.append(f"{'an abrupt change' if jumps == 1 else 'abrupt changes'} of the force along {names[line]}")
        for side in sorted({term.wall > 0 for term in own if term.wall}):
            words.append(f"a wall at the {'upper' if side else 'lower'} end of {names[line]}")
    named = TERM_WORDS | dict.fromkeys(BOTH_WAYS, DIPPING) if set(BOTH_WAYS) <= set(fit.kept) else TERM_WORDS
    return [*words, *dict.fromkeys(named[name] for name in fit.kept if isinstance(name, str) and name in named)]


def _drawings(fit: ForceFit, names: Sequence[str], curves: Sequence[Curve], units: Units) -> dict[str, pd.DataFrame]:
    flows = [phase_flow(fit, curve, n).assign(coordinate=names[n]) for n, curve in enumerate(curves) if curve.varies]
    flow = pd.concat(flows, ignore_index=True)
    drawings = {"flow": flow.assign(velocity=flow["velocity"] / units.per_frame)}
    if len(curves) > 1:
        drawings["map"] = force_map(fit)
        drawings["map"][["along_x", "along_y"]] /= units.per_frame**2
    return drawings


def _warnings(model: ForceModel, tracks: Tracks) -> tuple[str, ...]:
    series, landscape = model.series, model.series.landscape
    lacking = tracks.cells["movie"].nunique() - model.tracks.cells["movie"].nunique()
    oblique = not landscape.by_distance and (np.abs(landscape.along).max(axis=2) < 0.999).any()
    flattened = diagnose(model.tracks).found("fewer dimensions")
    sentences = {
        f"{lacking:,} of the movies have no cells beside the structure, and are left out.": lacking,
        f"The force is fitted to a random {len(series.rows):,} points of whole tracks, and the test uses "
        f"{f'{len(model.tested.rows):,}' if model.tested.sampled else 'all'}.": series.sampled,
        f"The tracks are smoothed or coarsely rounded, so the fit uses points {series.stride} frames apart, and takes "
        "friction as proportional to speed.": series.stride > 1,
        "Positions are measured along the oblique lines or planes to which the cells keep.": oblique,
        "z is left out of the fit, since its slices are coarse beside the steps.": (
            not flattened and landscape.axes == 2 < tracks.dimensions and np.ptp(tracks.position[:, 2]) > 0
        ),
    }
    return (*(words for words, holds in sentences.items() if holds), *model.tested.replication.warnings)
