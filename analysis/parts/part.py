"""A part of the data: some of its cells, or some of their points, under the key that names it in tables."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from .. import Array, Tracks
from ..kinematics import Steps

Row = dict[str, Any]

NO_CONDITION = "no condition"
MOST_POINTS_KEPT = 2_000_000  # beyond this, a second copy costs more than splitting again

_conditions: WeakKeyDictionary[Tracks, dict[str, Tracks]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Part:
    """The rows of `whole` that lie `inside`; all of them by default. A step belongs to the part in which it starts.

    For a part of a group, `around` has the rows that would lie inside if all cells were members.
    """

    key: Row
    whole: Tracks
    inside: Array | None = None
    around: Array | None = None

    @cached_property
    def tracks(self) -> Tracks:
        """The points inside, and those at which their steps end. Raises `InputError` if there are none.

        A cell that is outside for a single frame thus keeps its step back in, which `steps` leaves out.
        """
        if self.inside is None:
            return self.whole
        return self.whole.take_rows(self.inside | np.roll(self.inside & self.whole.has_step, 1))

    @cached_property
    def steps(self) -> Steps:
        """For a part of one movie. There may be none."""
        return Steps.of(self.whole, self.inside)

    @property
    def steps_with_neighbours(self) -> Steps:
        """`steps`, and for a group also those of the other cells, among which its own are `focal`."""
        return self.steps if self.around is None else Steps.of(self.whole, self.around, self.inside)

    def split(self, label: str) -> list["Part"]:
        """A part per value of a column of `cells`, in order of appearance."""
        return [Part(self.key | {label: name}, own) for name, own in self.tracks.split(label).items()]

    def within(self, inside: Array, **key: Any) -> "Part":
        """Those of its rows that also lie `inside`, a mask on the rows of `whole`."""
        around = None if self.around is None else inside & self.around
        return Part(self.key | key, self.whole, inside if self.inside is None else inside & self.inside, around)


def conditions_of(tracks: Tracks) -> list[Part]:
    """Each call gives the same `Tracks`, so that what is worked out once for them, such as their flaws, is kept."""
    parts = _conditions.get(tracks) or tracks.split("condition")
    if len(parts) > 1 and len(tracks.frame) <= MOST_POINTS_KEPT:  # a single part is the key, which would never be freed
        _conditions[tracks] = parts
    return [Part({"condition": name or NO_CONDITION}, own) for name, own in parts.items()]


def movies_of(tracks: Tracks) -> list[Part]:
    """Those of a group lie within their whole movies."""
    if tracks.among is None:
        return Part({}, tracks).split("movie")
    whole, members = tracks.among
    cells, movies = whole.cells.groupby("movie").indices, []
    for name, movie in whole.split("movie").items():
        if (inside := np.repeat(members[cells[name]], movie.lengths)).any():
            movies.append(Part({"movie": name}, movie, inside, np.ones_like(inside)))
    return movies
