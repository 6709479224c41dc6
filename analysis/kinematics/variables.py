"""From tracks to sectors: the shape variables, velocities and turning that every later analysis works on."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise, starmap
from typing import ClassVar

import numpy as np

from .. import (
    HARMONICS,
    LAB_SHAPE_COLUMNS,
    SURFACE_PREFIX,
    TEXT_PREFIX,
    Array,
    InputError,
    Options,
    Tracks,
    UnsuitableData,
    option,
)
from ..numerics import about_group_means
from .body_frames import (
    HalfStep,
    azimuth_in,
    body_motion,
    comoving_frames,
    planar_body_motion,
    polarity_axes,
    turned,
)
from .sector import VXY, VZ, Sector, Variable

V0 = Variable("v0", "forward velocity", 0)
V1 = Variable("v1", "sideways velocity", 1)
TH = Variable("th", "turning", 1)
S00 = Variable("s00", "log radius", 0)
SPEED = Variable("speed", "speed", 0)
SHAPES = {
    2: (
        Variable("c2_even", "stretch", 0),
        Variable("c3_even", "front narrowing", 0),
        Variable("c2_odd", "tilt", 1),
        Variable("c3_odd", "bend", 1),
    ),
    # s33 is left out, as in the paper: it is small, and nothing else has m = 3.
    3: (
        Variable("s20", "stretch", 0),
        Variable("s30", "front narrowing", 0),
        Variable("s21", "tilt", 1),
        Variable("s31", "bend", 1),
        Variable("s22", "flattening", 2),
        Variable("s32", "crossed flattening", 2),
    ),
}
# About the lab's z axis, in the order of `LAB_SHAPE_COLUMNS`.
SIZE_IN_LAB = Variable("size", "size (ln radius)", 0)
LAB_SHAPES = {
    2: (Variable("c2", "elongation", 2), Variable("c3", "three-sidedness", 3)),
    3: (
        Variable("s20", "stretch along z", 0),
        Variable("s21", "tilt from z", 1),
        Variable("s22", "elongation", 2),
        Variable("s30", "narrowing along z", 0),
        Variable("s31", "bend from z", 1),
        Variable("s32", "crossed elongation", 2),
        Variable("s33", "three-sidedness", 3),
    ),
}

BLOCK_ROWS = 2**15
UNTWISTED = 1e-4  # radians per frame: what rounding leaves of a transported axis

Series = dict[Variable, Array]


@dataclass(frozen=True, kw_only=True)
class ModeOptions(Options):
    """Options of every analysis that works on sectors."""

    uses: ClassVar[tuple[str, ...]] = ("sectors",)

    measurements: tuple[str, ...] = option(
        (), "Measurements", "Columns measured in every frame, such as area, to add to sector 0."
    )
    half_step: HalfStep = option(
        "midpoint",
        "Half-step frame",
        "The frame in which a step is resolved. 'published' repeats the paper's digits, but depends on the lab axes.",
        advanced=True,
    )


def sectors_of(tracks: Tracks, options: ModeOptions = ModeOptions()) -> dict[int, Sector]:
    """Every sector that the data have, by m, whatever `options.sectors` says.

    ======================  =========================  ========================  ========  =====
    data                    m = 0                      m = 1                     m = 2     m = 3
    ======================  =========================  ========================  ========  =====
    3-D shapes              s20, s30; v0               s21, s31; th, v1          s22, s32
    2-D outlines            c2_even, c3_even; v0       c2_odd, c3_odd; th, v1
    uropod                  v0                         th, v1
    3-D shapes, no axis     size, s20, s30; vz         s21, s31; vxy             s22, s32  s33
    2-D outlines, no axis   size                       vxy                       c2        c3
    tracks alone            vz (in 3-D)                vxy
    ======================  =========================  ========================  ========  =====

    Chosen measurements join the positions of m = 0. Without an axis they and `speed` take the place of all else there.
    """
    if tracks.level == "tracks":
        return _lab_sectors(tracks, options, lab_shape_series(tracks))
    return sectors_of_motion(tracks, options)


def sectors_of_motion(tracks: Tracks, options: ModeOptions = ModeOptions()) -> dict[int, Sector]:
    """As `sectors_of`, but cells without a polarity axis count as tracks alone."""
    if tracks.level == "tracks":
        return _lab_sectors(tracks, options, {})
    sectors = _in_blocks(tracks, partial(_body_sectors, options=options))
    if np.isnan(sectors[1].w[:, sectors[1].velocities.index(TH)]).all():
        raise UnsuitableData(
            "No track has a polarity axis in two consecutive frames: the uropod is missing or lies on the centroid. "
            "Give the uropod in every frame, or analyse these cells in the lab frame (Frame: lab, --sector-frame lab)."
        )
    return sectors


def _in_blocks(tracks: Tracks, sectors_in: Callable[[Tracks], dict[int, Sector]]) -> dict[int, Sector]:
    """A few cells at a time, since their frames and rotations take four times the memory of their sectors."""
    rows, whole = len(tracks.frame), dict[int, Sector]()
    edges = np.unique([*tracks.starts[np.searchsorted(tracks.starts, np.arange(0, rows, BLOCK_ROWS))], rows])
    if len(edges) == 2:
        return sectors_in(tracks)
    for block in starmap(slice, pairwise(edges)):
        for m, part in sectors_in(tracks.take_rows(block)).items():
            if m not in whole:
                x, w = (np.empty((rows, own.shape[1]), own.dtype) for own in (part.x, part.w))
                whole[m] = replace(part, x=x, w=w, tracks=tracks)
            whole[m].x[block], whole[m].w[block] = part.x, part.w
    return whole


def _body_sectors(tracks: Tracks, options: ModeOptions) -> dict[int, Sector]:
    uropod = tracks.vectors("uropod")
    assert uropod is not None
    measured, steps = _measurements(tracks, options.measurements), tracks.steps
    if tracks.dimensions == 2:
        motion = planar_body_motion(polarity_axes(tracks.position, uropod), steps)
        shapes = tracks.columns
    else:
        frames = frames_of(tracks, uropod)
        motion = body_motion(frames, steps, options.half_step)
        shapes = shapes_in_frames(tracks, frames) if tracks.level == "shape" else {}
    positions = {v: shapes[v.name] for v in SHAPES[tracks.dimensions]} if tracks.level == "shape" else {}
    return _grouped(tracks, positions | measured, {V0: motion.v0, TH: motion.th, V1: motion.v1})


def lab_shape_series(tracks: Tracks) -> Series:
    """The shape variables about the lab's z axis, if any row has them. Size is the `log_radius`."""
    names = LAB_SHAPE_COLUMNS[tracks.dimensions]
    if not tracks.has_lab_shape or np.isnan(tracks.columns[names[0]]).all():
        return {}
    parts = (tracks.columns[name] for name in names)
    shapes = {v: next(parts) + 1j * next(parts) if v.m else next(parts) for v in LAB_SHAPES[tracks.dimensions]}
    return ({SIZE_IN_LAB: log_radius(tracks)} if "area" in tracks.columns else {}) | shapes


def _lab_sectors(tracks: Tracks, options: ModeOptions, shapes: Series) -> dict[int, Sector]:
    measured = _measurements(tracks, options.measurements)
    velocities = _lab_velocities(tracks.steps, with_speed=bool(measured))
    if any(variable.m == 1 for variable in shapes):  # the linear model has no term for drift
        velocities[VXY] = about_group_means(velocities[VXY][:, None], tracks.starts, tracks.movie_index)[:, 0]
    return _grouped(tracks, measured | {v: x for v, x in shapes.items() if v.m or not measured}, velocities)


def frames_of(tracks: Tracks, uropod: Array) -> Array:
    """The co-moving frames of 3-D tracks, (rows, 3, 3).

    A cell whose x axis is already parallel-transported keeps it, since that axis knows the path through the gaps.
    """
    xaxis = tracks.vectors("xaxis")
    frames = comoving_frames(tracks.position, uropod, tracks.starts, xaxis)
    if xaxis is None:
        return frames
    angle = azimuth_in(frames, xaxis)
    twisted = np.abs(tracks.increments(np.exp(1j * angle))) > UNTWISTED
    lacking = np.isnan(angle) & ~np.isnan(frames[:, 0, 0])
    replaced = np.logical_or.reduceat(twisted | lacking, tracks.starts[:-1])
    return turned(frames, np.where(replaced[tracks.cell_index], 0, angle))


def shapes_in_frames(tracks: Tracks, frames: Array) -> dict[str, Array]:
    """The 3-D shape variables s20 to s33, their phases moved from the table's x axis to that of `frames`."""
    xaxis = tracks.vectors("xaxis")
    if xaxis is None:
        raise UnsuitableData(
            "The table has shape columns but no xaxis_x, xaxis_y and xaxis_z. Without the direction from which "
            "their phases are measured, a tilt or bend cannot be related to a turn or to the next frame. Add those "
            "columns, or remove the shape columns to analyse the motion alone."
        )
    phase = np.exp(1j * azimuth_in(frames, xaxis))
    columns = tracks.columns
    return {
        f"s{ell}{m}": (columns[f"s{ell}_{m}_re"] + 1j * columns[f"s{ell}_{m}_im"]) * phase**m
        if m
        else columns[f"s{ell}_0"]
        for ell, m in HARMONICS
    }


def log_radius(tracks: Tracks) -> Array:
    """s00, of the sphere that has the surface's area, or of the circle that has the outline's."""
    area = tracks.columns["area"]
    return np.log(np.where(area > 0, area, np.nan) / (4 * np.pi if tracks.dimensions == 3 else np.pi)) / 2


def _lab_velocities(steps: Array, with_speed: bool) -> Series:
    velocities = {VXY: np.ascontiguousarray(steps[:, :2]).view(complex)[:, 0]}
    if with_speed:
        velocities[SPEED] = np.linalg.norm(steps, axis=1)
    elif steps.shape[1] == 3:
        velocities[VZ] = steps[:, 2]
    return velocities


def measurement_columns(tracks: Tracks, names: tuple[str, ...]) -> list[str]:
    """The columns that these names mean, whatever their letter case, spaces and underscores."""

    def plain(name: str) -> str:
        return name.casefold().replace(" ", "").replace("_", "")

    available = [name for name in tracks.columns if not name.startswith((SURFACE_PREFIX, TEXT_PREFIX))]
    spellings = {plain(name): name for name in available}
    if unknown := [name for name in names if plain(name) not in spellings]:
        listed = f"Choose from: {', '.join(available)}." if available else "These data have none."
        raise InputError(f"There is no measurement {unknown[0]!r}. {listed}")
    return [name if name in available else spellings[plain(name)] for name in names]


def _measurements(tracks: Tracks, names: tuple[str, ...]) -> Series:
    shapes = LAB_SHAPES[tracks.dimensions] if tracks.has_lab_shape else ()
    taken = {variable.name for variable in (V0, V1, TH, VXY, VZ, SPEED, *SHAPES[tracks.dimensions], *shapes)}
    return {
        Variable(f"measured_{column}" if column in taken else column, column, 0): tracks.columns[column]
        for column in measurement_columns(tracks, names)
    }


def _grouped(tracks: Tracks, positions: Series, velocities: Series) -> dict[int, Sector]:
    def part(series: Series, m: int) -> tuple[tuple[Variable, ...], Array]:
        own = tuple(variable for variable in series if variable.m == m)
        if len(own) == 1:
            return own, series[own[0]][:, None]
        return own, np.column_stack([series[v] for v in own]) if own else np.empty((len(tracks.frame), 0))

    sectors = {}
    for m in sorted({variable.m for variable in (*positions, *velocities)}):
        (own_positions, x), (own_velocities, w) = part(positions, m), part(velocities, m)
        kind = np.result_type(x, w)
        x, w = x.astype(kind, copy=False), w.astype(kind, copy=False)
        sectors[m] = Sector(
            m=m,
            positions=own_positions,
            velocities=own_velocities,
            x=x,
            w=w,
            tracks=tracks,
            in_lab_frame=VXY in velocities,
        )
    return sectors


def axis_warnings(sectors: dict[int, Sector]) -> tuple[str, ...]:
    """Sentences on steps whose polarity axis is missing or implausible."""
    tracks = sectors[1].tracks
    if sectors[1].in_lab_frame:
        return ()
    turn = np.abs(sectors[1].w[tracks.has_step, 0])
    problems = {
        "have no polarity axis at one end, or reverse it exactly, and are left out": np.isnan(turn),
        "turn the polarity axis by more than 90°; check the uropod there, as they weigh heavily": turn > np.pi / 2,
    }
    return tuple(f"{steps.sum():,} of {len(turn):,} steps {what}." for what, steps in problems.items() if steps.any())


SECTOR_AXES = {1: slice(0, 2), 0: slice(2, 3)}


def moving_sectors(tracks: Tracks) -> list[int]:
    """Of the lab frame: xy, and z too if any track changes along it."""
    moves_along_z = tracks.dimensions == 3 and np.delete(np.diff(tracks.position[:, 2]), tracks.starts[1:-1] - 1).any()
    return [1, 0] if moves_along_z else [1]


PLACES = {1: "in xy", 0: "along z"}
