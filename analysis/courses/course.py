"""One measure, made ready for its curves and its tests."""

from dataclasses import dataclass

import numpy as np

from .. import Array, InputError, Tracks, UnsuitableData
from ..inference import Binned, bins_of
from ..kinematics import Outcome
from ..numerics import cell_means, dot

COSINES = 6
EVENT_REACHES = (1 / 8, 1 / 3, 1)  # of the window on each side


@dataclass(frozen=True, kw_only=True, eq=False)
class Course:
    """Attributes
    ----------
    time : of each bin, in frames.
    values : the measure.
    checks : by the doubt that each removes, what must show the same change within single tracks.
    clock : for the time of the experiment, each row's frames since time zero.
    chance, excess : around events, what is expected without them, and the measure less that.
    mirrored : whether the `excess` is instead that over as long before the event, and only where it shows a slowing.
    untested : why there is no `excess` and no test, where aligning alone makes a change.
    """

    outcome: Outcome
    time: Array
    values: Binned
    checks: dict[str, Binned]
    clock: Array | None = None
    chance: Binned | None = None
    excess: Binned | None = None
    mirrored: bool = False
    untested: str = ""

    def shapes(self, weights: Array) -> Array:
        """(bins, shapes): the changes that are looked for, where the bins hold these `weights` of the data.

        Over a movie these are slow cosines, the slowest weighing most, and a step at time zero. Around an event they
        are departures from chance just before and after it, and over longer times.
        """
        if self.clock is None:
            reach, after = np.abs(self.time + 0.5), self.time >= 0
            near = [reach <= max(share * reach.max(), reach.min()) for share in EVENT_REACHES]
            return np.column_stack([(own & (after == side)) / np.sqrt(own.sum()) for own in near for side in (0, 1)])
        elapsed = (np.cumsum(weights) - weights / 2) / weights.sum()
        numbers = np.arange(1, np.clip(np.count_nonzero(weights) - 1, 1, COSINES) + 1)
        cosines = np.cos(np.pi * elapsed[:, None] * numbers) / np.sqrt(numbers)
        return np.column_stack([cosines, np.sign(self.time + 0.5)]) if self.time[0] < 0 else cosines


def over_movie(found: Outcome, zero: Array, bins: int) -> Course:
    """`zero` is the frame from which each row's time counts."""
    tracks = found.tracks
    if not tracks.provenance.shared_clock:
        raise UnsuitableData(
            "These files do not say in which frame each track starts, so the time of the experiment is unknown. "
            "Export the frames too, align the cells to an event, or see Stationarity for changes along the tracks."
        )
    clock = tracks.frame - zero
    known, values = np.isfinite(found.per_frame), found.per_frame
    bin, time = bins_of(clock[known], bins)

    def binned(values: Array) -> Binned:
        return Binned.of(values[known], tracks.cell_index[known], bin, (len(tracks.cells), len(time)))

    measured, checks = binned(values), {}
    if (np.fmin.reduceat(values, tracks.starts[:-1]) < np.fmax.reduceat(values, tracks.starts[:-1])).any():
        checks = {"turnover": measured} | (
            {"noise": binned(_without_noise(found))} if found.of_motion and not found.is_approach else {}
        )
    return Course(outcome=found, time=time, values=measured, checks=checks, clock=clock)


def zero_of_cells(tracks: Tracks, zero_frames: dict[str, int]) -> Array:
    zero = tracks.cells["movie"].map(zero_frames).fillna(zero_frames.get("", np.nan))
    if zero.isna().any():
        raise InputError(f"Time zero (zero_frame) is missing for movie {tracks.cells['movie'][zero.isna()].iloc[0]}.")
    return zero.to_numpy(np.int64)


def _without_noise(found: Outcome) -> Array:
    """Each step times the three steps around it, in which errors of position cancel.

    It is relative to the track's mean square of those three. That of single steps holds the same products of errors,
    and would bias the ratio where they are large.
    """
    axes = {"speed_xy": slice(2), "speed_z": slice(2, 3)}.get(found.recipe.source, slice(None))
    tracks = found.tracks
    steps = tracks.steps[:, axes]
    around = steps + np.roll(steps, 1, axis=0) + np.roll(steps, -1, axis=0)
    scale = cell_means(dot(around, around), tracks.starts)[tracks.cell_index]
    return dot(steps, around) / np.where(scale > 0, scale, np.nan)
