"""The contacts that were seen, and those of copies in which only chance brings the partners together."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ... import Array, report_progress
from ...inference import life_table
from ...kinematics import Limits
from ...structures import Structure
from ..followed import Followed
from ..sightings import Contacts, Search, Sightings
from .tally import AFTER, BEFORE, COUNT, DURATION, DURING, LOST, QUANTITIES, Tally

TIME, SPACE, BRIEF, EDGES = "time", "space", "brief", "edges"
COPIES = {TIME: 8, SPACE: 6, BRIEF: 4, EDGES: 3}
BRIEF_PARTS = 4  # of a movie, within which the brief shifts stay
LEAST_DISPLACED = 4  # mean steps, which stand in for a shorter contact distance
STRIPE = 10  # mean steps across
SLOW = 5  # frames, over which a distance changes by motion far more than by noise
EVERYTHING = range(len(QUANTITIES))


class Null(NamedTuple):
    """`sums` is (copies, groups, quantities, 3). It is chance for the quantities that it `shows`, and `tests` some."""

    sums: Array
    shows: Sequence[int] = ()
    tests: Sequence[int] = ()
    lives: Array | None = None  # the copies' `life_table`


@dataclass(frozen=True, eq=False)
class Encounters:
    """The `nulls` are in the order in which they stand for chance."""

    tally: Tally
    seen: Sightings
    contacts: Contacts
    nulls: dict[str, Null] = field(default_factory=dict)

    @classmethod
    def between_cells(cls, followed: Followed, limits: Limits, radius: Array | None, seed: int) -> "Encounters":
        """Shifts in time keep each partner's place, and displacements its time.

        While cells gather or drift, places change. Number and duration must therefore also differ from brief shifts.
        """
        rng, search = np.random.default_rng(seed), Search(followed, limits.ends, radius)
        seen = search.with_places_of(search.rows)
        found = cls(Tally(followed, limits), seen, seen.contacts(limits))
        observed = found.sums

        def shifted(source: Array) -> tuple[Array, Array]:
            # A shift cuts each track once more. What the same cut takes from the real contacts is given back.
            linked = followed.linked & (np.diff(source, prepend=0, append=0) == 1)
            sums, lives = found._copy(search.with_places_of(source[search.rows]), linked)
            return sums + observed - found.tally.sums(seen, seen.contacts(limits, linked)), lives

        report_progress(0.2, "Shifting tracks in time")
        copies = list(map(shifted, followed.shifted(COPIES[TIME], rng)))
        found.nulls[TIME] = _null(copies, EVERYTHING, EVERYTHING)
        report_progress(0.6, "Displacing tracks")
        length = _displacement(followed, limits.begins + (0 if radius is None else radius.max()))
        copies = [found._copy(search.at(followed.displaced(search.rows, length, rng))) for _ in range(COPIES[SPACE])]
        found.nulls[SPACE] = _null(copies, EVERYTHING, EVERYTHING)
        copies = list(map(shifted, followed.shifted(COPIES[BRIEF], rng, BRIEF_PARTS)))
        found.nulls[BRIEF] = _null(copies, (), (COUNT, DURATION))
        return found

    @classmethod
    def with_structure(cls, followed: Followed, limits: Limits, structure: Structure, seed: int) -> "Encounters":
        """A fixed structure is its place, so the cells are displaced. An exported distance allows only shifts.

        Speed during contact must also differ from brief shifts, since cells may slow down as they gather.
        """
        rng, reach = np.random.default_rng(seed), limits.ends
        seen = Sightings.below(followed, followed.distance, reach)
        found = cls(Tally(followed, limits), seen, seen.contacts(limits))

        def copy(distance: Array) -> tuple[Array, Array]:
            return found._copy(Sightings.below(followed, distance, reach))

        def shifted(name: str, parts: int) -> list[tuple[Array, Array]]:
            return [copy(followed.distance[source]) for source in followed.shifted(COPIES[name], rng, parts)]

        if structure.has_direction:
            tracks, length, copies = followed.tracks, _displacement(followed, limits.begins), []
            for done in range(COPIES[SPACE]):
                report_progress(0.2 + 0.7 * done / COPIES[SPACE], "Displacing tracks")
                places = followed.displaced(np.arange(len(tracks.frame)), length, rng)
                copies.append(copy(structure.of_rows(tracks, places + followed.corner[tracks.cell_index]).distance))
            found.nulls[SPACE] = _null(copies, EVERYTHING, EVERYTHING)
        else:
            found.nulls[TIME] = _null(shifted(TIME, 1), (DURING,), (DURING, LOST))._replace(lives=None)
            copies = [copy(_to_stripes(followed, limits, rng)) for _ in range(COPIES[EDGES])]
            found.nulls[EDGES] = _null(copies, (BEFORE, AFTER), ())._replace(lives=None)
        found.nulls[BRIEF] = _null(shifted(BRIEF, BRIEF_PARTS), (), (DURING,))
        return found

    @cached_property
    def sums(self) -> Array:
        return self.tally.sums(self.seen, self.contacts)

    def _copy(self, seen: Sightings, partner_linked: Array | None = None) -> tuple[Array, Array]:
        contacts = seen.contacts(self.tally.limits, partner_linked)
        new, size = contacts.take(contacts.entered), int(self.tally.followed.tracks.lengths.max()) + 1
        return self.tally.sums(seen, contacts), life_table(new.frames, new.ended, size)


def _null(copies: list[tuple[Array, Array]], shows: Sequence[int], tests: Sequence[int]) -> Null:
    sums, lives = map(np.array, zip(*copies, strict=True))
    return Null(sums, shows, tests, lives.sum(axis=0) if shows else None)


def _displacement(followed: Followed, limit: float) -> float:
    return max(limit, LEAST_DISPLACED * followed.mean_step)


def _to_stripes(followed: Followed, limits: Limits, rng: np.random.Generator) -> Array:
    """The distance to stripes that are laid across each track at random, with the exported one's unit and noise."""
    tracks, count = followed.tracks, len(followed.tracks.cells)
    heading = np.exp(2j * np.pi * rng.random(count))[tracks.cell_index]
    both = np.column_stack([followed.distance, (tracks.position[:, :2] @ [1, 1j] * heading).real])

    def changes(lag: int) -> Array:
        outside = (followed.stretch[lag:] == followed.stretch[:-lag]) & (both[:-lag, 0] > limits.begins)
        return np.sum((both[lag:] - both[:-lag])[outside] ** 2, axis=0) / max(outside.sum(), 1)

    quick, slow = changes(1), changes(SLOW)
    change, move = slow - quick
    scale = np.sqrt(change / move) if min(change, move) > 0 else 1
    noise = rng.normal(0, np.sqrt(max(quick[0] - scale**2 * quick[1], 0) / 2), len(both))
    half = scale * STRIPE * followed.mean_step + limits.ends - limits.begins or 1
    phase = (scale * both[:, 1] / half + 4 * rng.random(count)[tracks.cell_index]) % 4
    return limits.begins + half * (np.abs(phase - 2) - 1) + noise
