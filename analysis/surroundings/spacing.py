"""Are cells spaced at random, or do they keep apart or gather?"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from .. import Array, Tracks, Units, UnsuitableData, option
from ..inference import ratio_of_sums
from ..numerics import evenly, ratio, run_starts, sum_by
from ..result import Findings, per_condition
from .followed import Followed, follow_pairing
from .pairing import PairOptions
from .sightings import Search
from .window import Window

RINGS, NEAR_RINGS = 24, 6
SPACINGS = 2.4  # mean distances between targets, up to which the curve reaches
MOST_POINTS, PER_MOVIE = 20_000, 2_000  # beyond both of which only some frames are used
FEWEST_CELLS = 8  # in a frame
SAMPLED = (400, 283)  # quantiles of the two kinds' depths, which must not coincide
COPIES = 2
TABLES = ("correlation", "summary", "movies")


@dataclass(frozen=True, kw_only=True)
class SpacingOptions(PairOptions):
    uses: ClassVar[tuple[str, ...]] = ("seed",)

    contact_distance: float | None = option(
        None,
        "Near means",
        "The distance within which neighbours are counted, in the tracks' unit. The curve reaches four times as far. "
        "If empty: 0.6 of the cells' mean spacing.",
        low=1e-12,
        high=1e12,
    )


@per_condition
def spacing(tracks: Tracks, options: SpacingOptions) -> Findings:
    """The pair correlation g(r): the neighbours at each distance, over those of cells placed at random in the field.

    Returns
    -------
    `correlation` : `g` for each ring, and `g_shifted` among tracks shifted in time, which keep their places.
    `summary`, `movies` : the same ratio for all neighbours within `distance`, pooled and for each movie.
    """
    followed, pairing = follow_pairing(tracks, options)
    inside, windows = _windows(followed)
    roles = [inside & own[followed.tracks.cell_index] for own in (followed.responds, followed.target)]
    frames = np.zeros(followed.moment.max() + 1, bool)
    for _, rows in windows:
        stride = len(rows) // max(MOST_POINTS // len(windows), PER_MOVIE) + 1
        frames[np.unique(followed.moment[rows[roles[0][rows]]])[::-stride]] = True
    usual = np.median([_reach(followed, roles[1], *own) for own in windows])
    reach = RINGS / NEAR_RINGS * (options.contact_distance or float(f"{usual * NEAR_RINGS / RINGS:.2g}"))
    edges, search = np.linspace(0, reach, RINGS + 1), Search(followed, reach, frames=frames)
    rings = np.zeros((followed.tracks.movie_index.max() + 1, RINGS))
    for window, rows in windows:
        within = window.closer_than(edges[1:], _rises(followed, *(rows[own[rows]] for own in roles)))
        rings[followed.tracks.movie_index[followed.tracks.cell_index[rows[0]]]] = np.diff(within, prepend=0)
    movie, group, track = followed.per_group(followed.tracks.movie_index), followed.group, followed.tracks.cell_index

    def counts(source: Array) -> Array:
        """(groups, rings, 2): the neighbours that were found, and those expected."""
        present, seen = roles[1][source], search.with_places_of(source[search.rows])
        kept = np.flatnonzero(inside[seen.own] & present[seen.other])
        ring = (seen.distance[kept] * RINGS / reach).astype(int).clip(max=RINGS - 1)
        found = np.bincount(group[seen.owner[kept]] * RINGS + ring, minlength=len(movie) * RINGS).reshape(-1, RINGS)
        own = search.own[inside[search.own]]
        others = np.bincount(followed.moment, present)[followed.moment[own]] - present[own]
        return np.dstack([found, np.bincount(group[track[own]], others, len(movie))[:, None] * rings[movie]])

    seen = counts(np.arange(len(track)))
    shifted = np.sum([counts(own) for own in followed.shifted(COPIES, np.random.default_rng(options.seed))], axis=0)
    near, near_shifted = (own[:, :NEAR_RINGS].sum(axis=1) for own in (seen, shifted))
    unit = followed.units_of_groups
    correlation = {
        "distance": (edges[1:] + edges[:-1]) / 2,
        **ratio_of_sums(seen, unit).columns("g"),
        "g_shifted": ratio(*shifted.sum(axis=0).T),
    }
    summary = {
        **dict(zip(("kind", "partner"), pairing.names, strict=True)),
        "distance": edges[NEAR_RINGS],
        **ratio_of_sums(near[:, None], unit).columns("g"),
        "g_shifted": ratio(*near_shifted.sum(axis=0)),
        **followed.replication.columns,
    }
    movies = {
        "movie": followed.tracks.cells["movie"].unique(),
        **{name: ratio(*sum_by(movie, own).T) for name, own in (("g", near), ("g_shifted", near_shifted))},
    }
    skipped = len(rings) - len(windows)
    return Findings(
        tables={name: pd.DataFrame(own) for name, own in zip(TABLES, (correlation, summary, movies), strict=True)},
        units=Units(tracks.length_unit),
        warnings=(
            *[f"{skipped:,} movies have too few cells, and are left out."] * bool(skipped),
            *followed.replication.warnings,
        ),
    )


def _windows(followed: Followed) -> tuple[Array, list[tuple[Window, Array]]]:
    """A mask of the rows that lie in a window, and each movie's window with its rows."""
    tracks, found = followed.tracks, []
    movie, inside = tracks.movie_index[tracks.cell_index], np.zeros(len(tracks.frame), bool)
    order = np.argsort(movie, kind="stable")
    for rows in np.split(order, run_starts(movie[order])[1:-1]):
        if len(rows) >= FEWEST_CELLS * (np.ptp(followed.moment[rows]) + 1) and (
            own := Window.of(tracks.position[rows])
        ):
            rows = rows[own.holds(tracks.position[rows])]
            if all(role[tracks.cell_index[rows]].any() for role in (followed.responds, followed.target)):
                inside[rows] = True
                found.append((own, rows))
    if not found:
        raise UnsuitableData(f"Spacing needs a movie with {FEWEST_CELLS} cells a frame or more, spread over an area.")
    return inside, found


def _rises(followed: Followed, own: Array, other: Array) -> Array:
    """How far two cells lie apart in z, whenever and wherever they are: cells seldom fill a stack evenly."""
    if followed.tracks.dimensions == 2:
        return np.zeros(1)
    z, track = followed.tracks.position[:, 2], followed.tracks.cell_index
    own, other = (
        rows[np.argsort(z[rows])[evenly(len(rows), most)]] for rows, most in zip((own, other), SAMPLED, strict=True)
    )
    return np.abs(z[own, None] - z[other])[followed.cell[track[own], None] != followed.cell[track[other]]]


def _reach(followed: Followed, target: Array, window: Window, rows: Array) -> float:
    """In a thin stack, the spacing within the plane counts."""
    area = window.area * (np.ptp(followed.moment[rows]) + 1) / np.count_nonzero(target[rows])
    depth = 12**0.5 * followed.tracks.position[rows, 2:].std(axis=0).sum()
    return float(min(SPACINGS * max(area**0.5, (area * depth) ** (1 / 3)), window.length / 2))
