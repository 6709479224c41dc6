"""The maximum-entropy model of directions of motion, fitted to tracks (Agliari et al.)."""

from dataclasses import dataclass
from functools import cache, partial
from typing import ClassVar, NamedTuple

import numpy as np
import pandas as pd

from .. import InputError, Tracks, Units, option
from ..inference import STRETCHES, Clusters, mean_and_level
from ..kinematics import Steps
from ..models.maxent import (
    CONSTRAINTS,
    Box,
    Constraints,
    MaxentFit,
    Snapshots,
    default_sigma,
    multiplier_intervals,
    snapshots_for,
    solve_bounds,
    typical_step,
)
from ..parts import FacingSteps, Part, Row, Zone, ZoneOptions, tables_per_part, windows_of, zones_filmed_together
from ..quality import diagnose
from ..result import Findings, per_condition
from ..structures import facing
from .alignment import as_tests, verdict_row, verdict_warnings, with_verdicts_as_tests
from .bands import by_distance
from .consistency import consistency_rows
from .flocks import UNTESTABLE
from .paths import zone_drawings
from .solution import bound_rows, by_axis, case_rows, multipliers, solution_row
from .uncertainty import sigma_from_image

# The rounding steps at which the fit is repeated, in median steps.
SIGMA_SWEEP = (0, 0.125, 0.25, 0.375, 0.75, 1, 1.5)
FINEST_SIGMA = 1e-12
LARGEST_DRAWN_SIDE = 96
ONE_FLOCK = {name: UNTESTABLE[name] for name in ("p", "level", "replicates")}


@dataclass(frozen=True, kw_only=True)
class MaxentOptions(ZoneOptions):
    uses: ClassVar[tuple[str, ...]] = ("alpha", "correction", "seed")
    tested: ClassVar[tuple[str, ...]] = ("direction",)

    sigma: float | None = option(
        None, "Rounding step σ", "Positions are rounded to this length; half the median step by default.", low=0
    )
    constraints: Constraints = option(
        "term-wise", "Constraints", "Term-wise bounds are the paper's. Equality takes unrounded directions as exact."
    )
    sigma_image: str | None = option(None, "Image for σ", "An image of one cell to estimate σ from.", advanced=True)
    image_pixel_size: float | None = option(
        None, "Its pixel size", "The side of one pixel of that image, in the tracks' unit.", low=1e-9, advanced=True
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.sigma_image is not None and self.sigma is not None:
            raise InputError("Give either a rounding step (sigma) or an image to estimate it from, not both.")
        if self.sigma and self.sigma < FINEST_SIGMA:
            raise InputError(f"Rounding step σ (sigma) must be 0 or at least {FINEST_SIGMA:g}.")


@per_condition
def maxent(tracks: Tracks, options: MaxentOptions) -> Findings:
    """Fit P = exp(N [J C + H·M]) / Z to the directions of motion of each movie and zone, in 2-D or 3-D.

    Positions are rounded to `sigma` (Eq. S39). A step that rounds to zero has no direction, which turns <C> and <M>
    into bounds. No step crosses a gap; each frame counts equally, with its own number of cells, and N is their
    harmonic mean. J describes the directions: J ≠ 0 does not show that cells interact, for which see `verdict`.

    Returns
    -------
    `solution` : a row per movie and zone: status, J, H, entropy in nats, σ and the share of undefined steps.
        `J_low`, `J_high`, `Hx_low`, ... bound 95% sampling intervals, over blocks of time.
    `bounds`, `cases` : the box with its active bounds, and all 27 cases (81 in 3-D) with their residuals.
    `verdict` : as from `alignment`. `drift` : the mean step per frame, and the test of its being zero.
    `constraints`, `sigma` : the fit under each kind of constraint, and at other rounding steps.
    `consistency` : <CM> - <C><M> in the data and in the model (Fig. S3).
    `by_distance` : with a `structure`, J and H of each band over all movies. In every table, x then points at the
        structure and y around it, unless it is a column of distances.
    `windows` : the fit and the verdict per time window, if a window is given.
    """
    zones = zones_filmed_together(tracks, options)
    given, image = _from_image(options) if options.sigma_image else (options.sigma, {})
    tables = tables_per_part(partial(_describe, options=options, given_sigma=given), zones)
    tables["drift"] = as_tests(tables["drift"], "drift", f"{tracks.length_unit}/frame")
    if (band := zones[0].band) and len(bands := by_distance(tracks, tables["solution"], band.structure.has_direction)):
        tables["by_distance"] = bands
    return Findings(
        tables=with_verdicts_as_tests(tables),
        drawings={**zone_drawings(zones), **image},
        units=Units(tracks.length_unit),
        warnings=(*tracks.provenance.drift_warnings, *verdict_warnings(tables["verdict"])),
    )


def _describe(zone: Zone, options: MaxentOptions, given_sigma: float | None) -> dict[str, list[Row]]:
    steps, constraints, tight = zone.facing_steps(zone), options.constraints, options.constraints == "tight"
    step = typical_step(zone.movie.steps)
    sigma = default_sigma(step) if given_sigma is None else given_sigma
    fitted = cache(partial(_fit, steps))
    snapshots, box, fit, solution = solved = fitted(constraints, sigma)
    verdict = verdict_row(zone, options.seed)
    sweep = sorted({sigma, *(step * multiple for multiple in SIGMA_SWEEP)})

    def in_window(window: Part) -> Row:
        return window.key | _fit(zone.facing_steps(window), constraints, sigma).row | verdict_row(window, options.seed)

    return {
        "solution": [zone.distances | solution | _intervals(solved, tight)],
        "bounds": bound_rows(box, fit),
        "cases": case_rows(box, fit),
        "verdict": [verdict],
        "drift": [_drift(zone) | (ONE_FLOCK if verdict["verdict"] == "alignment" else {})],
        "constraints": [fitted(kind, sigma).row for kind in CONSTRAINTS],
        "sigma": [fitted("tight" if tight else "term-wise", value).row for value in sweep],
        "consistency": consistency_rows(snapshots, tight, box.n, fit),
        "windows": [in_window(window) for window in windows_of(zone, options)],
    }


class _Solved(NamedTuple):
    snapshots: Snapshots
    box: Box
    fit: MaxentFit
    row: Row


def _fit(steps: Steps, constraints: Constraints, sigma: float) -> _Solved:
    snapshots = snapshots_for(steps, constraints, sigma)
    box = snapshots.box(constraints == "tight")
    fit = solve_bounds(*box)
    used = {"constraints": constraints, "sigma": 0.0 if constraints == "equality" else sigma}
    return _Solved(snapshots, box, fit, {**solution_row(box, fit), **used, "undefined": snapshots.undefined_share})


def _intervals(solved: _Solved, tight: bool) -> Row:
    found = multiplier_intervals(solved.snapshots, tight, solved.fit)
    row: Row = {}
    for end, values in (("low", found.low), ("high", found.high)):
        row |= {f"{name}_{end}": value for name, value in multipliers(values[0], values[1:]).items()}
    return row | {"level": STRETCHES, "replicates": found.n[0]}


def _drift(zone: Zone) -> Row:
    steps, replication = zone.facing_steps(zone), diagnose(zone.whole).replication
    if not len(steps):
        return {**by_axis("step_", np.full(steps.dimensions, np.nan)), "p": np.nan, "level": "cells", "replicates": 0}
    clusters = Clusters(steps.cell, steps.frame_index, np.zeros(len(steps), int), 1, replication)
    moves = steps.end - steps.start
    drift, level = mean_and_level(facing(moves, steps.towards) if isinstance(steps, FacingSteps) else moves, clusters)
    return {**by_axis("step_", drift.value[0]), "p": drift.p[0], **{name: own[0] for name, own in level.items()}}


def _from_image(options: MaxentOptions) -> tuple[float, dict[str, pd.DataFrame]]:
    """σ, and the drawings of Fig. S11: the pixels of both images, thinned if they are many, and the centres."""
    if options.image_pixel_size is None:
        raise InputError("To estimate σ from an image, give its pixel size (image_pixel_size) too.")
    found = sigma_from_image(options.sigma_image or "", options.image_pixel_size, options.seed)
    drawings = {"centres": pd.DataFrame(found.centres, columns=["x", "y"])}
    for name, image, split in (("image", found.image, 1), ("resampled", found.resampled, 2)):
        every = -(-max(image.shape) // LARGEST_DRAWN_SIDE)
        y, x = (np.indices(image.shape)[:, ::every, ::every].reshape(2, -1) + 0.5) * options.image_pixel_size / split
        drawings[name] = pd.DataFrame({"x": x, "y": y, "intensity": image[::every, ::every].ravel()})
    return found.sigma, drawings
