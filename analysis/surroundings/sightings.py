"""The frames in which a cell is near a partner, and the contacts that they make up."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .. import Array
from ..kinematics import Bins, Episodes, Limits
from .followed import Followed


class Contacts(NamedTuple):
    """For each: its `first` and `last` sighting, and whether it was seen to begin and to end."""

    first: Array
    last: Array
    entered: Array
    ended: Array

    @property
    def frames(self) -> Array:
        return self.last - self.first + 1

    def take(self, keep: Array) -> "Contacts":
        return Contacts(*(values[keep] for values in self))


@dataclass(frozen=True, eq=False)
class Sightings:
    """The rows of a cell and of its partner, pair by pair and then in time. For a structure, `other` is `own`."""

    followed: Followed
    own: Array
    other: Array
    distance: Array

    @classmethod
    def in_order(cls, followed: Followed, own: Array, other: Array, distance: Array) -> "Sightings":
        track = followed.tracks.cell_index
        two = np.flatnonzero(followed.cell[track[own]] != followed.cell[track[other]])
        order = two[np.argsort(track[other[two]] * len(track) + own[two])]
        return cls(followed, own[order], other[order], distance[order])

    @classmethod
    def below(cls, followed: Followed, distance: Array, reach: float) -> "Sightings":
        """From a distance for each row."""
        rows = np.flatnonzero(distance <= reach)
        return cls(followed, rows, rows, distance[rows])

    @cached_property
    def owner(self) -> Array:
        track = self.followed.tracks.cell_index
        return self.followed.owner(track[self.own], track[self.other])

    def counts(self, sightings: Array) -> Array:
        """A mask that has one of the two ways in which a pair of one kind is sighted."""
        return np.asarray(self.owner[sightings] == self.followed.tracks.cell_index[self.own[sightings]])

    def contacts(self, limits: Limits, partner_linked: Array | None = None) -> Contacts:
        """`partner_linked` replaces `Followed.linked` for the partners, whose tracks a shift cuts."""
        linked = self.followed.linked
        theirs = linked if partner_linked is None else partner_linked
        has_past = linked[self.own] & theirs[self.other]
        follows = has_past.copy()
        follows[1:] &= (self.own[1:] - self.own[:-1] == 1) & (self.other[1:] - self.other[:-1] == 1)
        approach, first, last = Episodes.of(self.distance, follows, limits)
        return Contacts(first, last, has_past[approach], linked[self.own[last] + 1] & theirs[self.other[last] + 1])


class Search:
    """For the targets within `reach` of the cells that respond, wherever the targets are put.

    `radius` is each track's, from whose edge distances count. `rows` are those of the targets.
    """

    def __init__(self, followed: Followed, reach: float, radius: Array | None = None, frames: Array | None = None):
        """`frames` is a mask of the moments to search."""
        own, self.rows = followed.rows_of(followed.responds), followed.rows_of(followed.target)
        if frames is not None:
            own, self.rows = (rows[frames[followed.moment[rows]]] for rows in (own, self.rows))
        self._followed, self.own, self._moment = followed, own, followed.moment[self.rows]
        self._radius = np.zeros(len(self.rows)) if radius is None else radius[followed.tracks.cell_index[self.rows]]
        moments, reach = int(followed.moment.max()) + 1, reach + self._radius.max()
        self._bins = Bins(followed.tracks.position[own], followed.moment[own], moments, reach)

    def at(self, places: Array) -> Sightings:
        point, place, distance = self._bins.near(places, self._moment)
        return Sightings.in_order(self._followed, self.own[point], self.rows[place], distance - self._radius[place])

    def with_places_of(self, rows: Array) -> Sightings:
        return self.at(self._followed.tracks.position.take(rows, axis=0))
