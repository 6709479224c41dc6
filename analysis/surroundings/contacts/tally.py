"""What is measured of contacts. Each quantity is a ratio of two sums, which add up over cells and movies."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ... import Array
from ...kinematics import Limits
from ...numerics import cell_means, ratio, run_starts, sum_by
from ..followed import Followed
from ..sightings import Contacts, Sightings

QUANTITIES = ("count", "duration", "speed before", "speed during", "speed after", "share of time", "lost")
COUNT, DURATION, BEFORE, DURING, AFTER, SHARE, LOST = range(len(QUANTITIES))
SPEEDS = (BEFORE, DURING, AFTER)
AROUND = 3  # steps before a contact, and after


@dataclass(frozen=True, eq=False)
class Tally:
    """Gives sums (groups, quantities, 3): a numerator, its denominator, and for speeds the number of steps.

    `count` is entries per frame of a cell, `duration` frames in contact per exit, and a speed the steps' lengths over
    their cells' own means. `lost` is the share of frames in contact after which either track is missing.
    """

    followed: Followed
    limits: Limits

    def sums(self, seen: Sightings, contacts: Contacts) -> Array:
        followed, sums, group = self.followed, self._exposure.copy(), self.followed.group[seen.owner]
        size, once = len(sums), contacts.take(seen.counts(contacts.first))
        counted = np.array([once.entered, once.frames - ~once.ended, once.ended]).T
        sums[:, [COUNT, DURATION, DURATION], [0, 0, 1]] = sum_by(group[once.first], counted, size)
        first, last = contacts.first[contacts.entered], contacts.last[contacts.ended]
        sums[:, BEFORE] = sum_by(group[first], self._before(seen.own[first]), size)
        sums[:, AFTER] = sum_by(group[last], self._after(seen.own[last]), size)
        touching = np.flatnonzero(seen.distance <= self.limits.begins)
        both = np.array([seen.own[touching], seen.other[touching]])
        here = followed.measured[both].all(axis=0)
        lost = np.array([here & ~self._seen_next[both].all(axis=0), here])
        sums[:, LOST, :2] = sum_by(group[touching], lost.T, size)
        sighting = np.empty(len(followed.step), np.int32)
        sighting[seen.own[touching]] = touching  # a cell with several partners counts once
        touching = touching[sighting[seen.own[touching]] == touching]
        rows = seen.own[touching]
        sums[:, DURING] = sum_by(group[touching], self._steps.take(rows, axis=0), size)
        sums[:, SHARE, 0] = np.bincount(self._group[rows], followed.measured[rows], size)
        return sums

    @cached_property
    def _group(self) -> Array:
        return self.followed.group[self.followed.tracks.cell_index]

    @cached_property
    def _seen_next(self) -> Array:
        return self.followed.tracks.has_step & np.roll(self.followed.measured, -1)

    @cached_property
    def _exposure(self) -> Array:
        followed = self.followed
        sums = np.zeros((followed.group.max() + 1, len(QUANTITIES), 3))
        points = followed.responds[followed.tracks.cell_index] & followed.measured
        sums[:, COUNT, 1] = sums[:, SHARE, 1] = np.bincount(self._group, points)
        return sums

    @cached_property
    def _steps(self) -> Array:
        """(rows, 3): each step, its cell's mean, and 1; or zeros."""
        step, tracks = self.followed.step, self.followed.tracks
        usual = cell_means(step, tracks.starts)[tracks.cell_index]
        return np.where(np.isnan(step)[:, None], 0, np.column_stack([step, usual, np.ones(len(step))]))

    @cached_property
    def _running(self) -> Array:
        return np.vstack([np.zeros(3), np.cumsum(self._steps, axis=0)])

    @cached_property
    def _starts(self) -> Array:
        return run_starts(self.followed.stretch)

    def _before(self, rows: Array) -> Array:
        start = np.maximum(rows - AROUND, self._starts[self.followed.stretch[rows]])
        return self._running.take(rows, axis=0) - self._running.take(start, axis=0)

    def _after(self, rows: Array) -> Array:
        stop = np.minimum(rows + AROUND, self._starts[self.followed.stretch[rows] + 1])
        return self._running.take(stop, axis=0) - self._running.take(rows, axis=0)


def values_of(sums: Array) -> Array:
    return ratio(sums[..., 0], sums[..., 1])
