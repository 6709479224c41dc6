"""Whether an MSD may be read as diffusion. The fitted walk decides that, and is asked only if there is a doubt."""

from contextlib import suppress

import numpy as np

from .. import Array, Tracks, UnsuitableData
from ..inference import typical_span
from ..kinematics import SECTOR_AXES
from ..models.walk import Support, fit_walk, support_of
from ..numerics import Clock, dot, evenly
from ..parts import Row
from ..quality import diagnose

OK = "ok"
FREE = 0.7  # a late exponent above this is well clear of what the walk calls level
SAMPLED_POINTS = 20_000


def limit_of(tracks: Tracks, m: int = 1) -> Row:
    """In xy or along z: `status` (`ok`, `still`, `confined` or `unsafe links`), its `reason`, and a confined `radius`.

    A walk that merely misfits is no limit here, since the measured MSD needs no model.
    """
    support = Support(verdict="supported", dimensions=2)
    unsafe = diagnose(tracks).found("wrong links") or diagnose(tracks).found("lost steps")
    if unsafe or not _keeps_spreading(tracks, tracks.position[:, SECTOR_AXES[m]]):
        with suppress(UnsuitableData):
            support = support_of(fit_walk(tracks, m))
    limited = support.verdict in ("still", "confined", "unsafe links")
    status = {"status": support.verdict if limited else OK, "reason": support.reason * limited}
    return status | support.radius.columns("radius", "radius_")


def moving_axes(tracks: Tracks) -> float:
    """The number of axes along which cells move: 2 in a plane, 1 in channels. Movies weigh by their steps."""
    steps = np.bincount(tracks.movie_index, tracks.step_counts)
    return float(np.average([axes.moving for axes in diagnose(tracks).axes], weights=steps))


def _keeps_spreading(tracks: Tracks, position: Array) -> bool:
    """From three eighths to three quarters of a typical track, starting from the same points."""
    lag = max(round(3 / 8 * typical_span(tracks.spans, tracks.lengths)), 1)
    rows = evenly(len(tracks.frame), SAMPLED_POINTS)
    ends, each = Clock.of(tracks.frame, tracks.cell_index, 2 * lag).after(np.array([[lag], [2 * lag]]), rows)
    seen = each.all(axis=0)
    if not seen.any():
        return True
    moves = position[ends[:, seen]] - position[rows[seen]]
    moves -= moves.mean(axis=1, keepdims=True)
    early, late = dot(moves, moves).sum(axis=1)
    return bool(late >= 2**FREE * early)
