"""A stage's jolts recur in every track, and the tests would count each track as one more cell that agrees."""

from .. import AXES, Tracks
from ..kinematics import FEWEST_CELLS, shared_motion, without_motion
from .flaws import shared_jolts

TAKEN_OUT = (
    "Cells jerk the same way at the same time, as on a shaking stage. Each frame's mean step was taken out, so a "
    f"change of course that all cells make together is missed. Frames with under {FEWEST_CELLS} cells were left out."
)


def without_shaking(tracks: Tracks) -> tuple[Tracks, tuple[str, ...]]:
    """If the cells jerk together: the tracks less each frame's mean step, with their drift kept, and a warning.

    The median that `steadied` takes off leaves one cell of a frame standing still, which passes for kurtosis.
    """
    if (jolts := shared_jolts(tracks)) is None:
        return tracks, ()
    drift = shared_motion(tracks, steady=True).table
    axes = list(AXES[: tracks.dimensions])
    calm = without_motion(tracks, jolts._replace(table=jolts.table[axes] - drift[axes]))
    # A movie of a few cells is kept as it is: it has too few to agree.
    usable = jolts.table["estimated"] | ~drift["estimated"]
    return calm.take_rows(usable.to_numpy()[jolts.row]), (TAKEN_OUT,)
