"""How far apart are cells that stay together, and how fast do they turn about each other?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from .. import Array, Tracks, UnsuitableData, option
from ..inference import Estimate, ragged_average
from ..kinematics import Limits
from ..numerics import cell_counts, cell_means, dot, evenly, norms
from ..result import Findings, per_condition
from .followed import Followed, follow_pairing
from .pairing import Pairing, PairOptions
from .sightings import Search, Sightings

SPANS = (1, 2, 3, 5, 7, 10, 15, 20, 30, 50)  # frames
MOST_DRAWN, POINTS_DRAWN = 60, 200


@dataclass(frozen=True, kw_only=True)
class PairedOptions(PairOptions):
    turn_frames: int = option(5, "Frames per turn", "The frames over which each turn is measured.", low=1, high=1000)
    shortest: int = option(20, "Shortest pairing", "Frames for which two cells must stay together.", low=2)


@per_condition
def paired_cells(tracks: Tracks, options: PairedOptions) -> Findings:
    """Measure the distance within pairs of cells, and the rotation of the line that joins them.

    A pair is a contact that lasts. In movies of two cells it is those two, unless a contact distance is given.
    Angles are in radians, and positive from x towards y.

    Returns
    -------
    `summary` : `distance`, `turning rate` (the mean absolute angle over `turn_frames`, per time) and `net rotation`
        (the signed mean, in the xy plane). Each frame counts alike.
    `pairs` : the same for each pair.
    `turning` : the turning rate against the time over which it is measured.
    """
    return describe_pairs(*follow_pairing(tracks, options), options)


def describe_pairs(followed: Followed, pairing: Pairing, options: PairedOptions) -> Findings:
    units = followed.tracks.units
    by_movie = followed.in_twos and not options.contact_distance
    limit = np.inf if by_movie else pairing.contact_distance
    seen = (
        _of_twos(followed)
        if by_movie
        else (search := Search(followed, Limits.of(limit).ends)).with_places_of(search.rows)
    )
    found = seen.contacts(Limits.of(limit))
    found = found.take(seen.counts(found.first) & (found.frames >= max(options.shortest, options.turn_frames + 1)))
    if not len(found.first):
        within = "" if by_movie else f" within {limit:g} {units.length}"
        raise UnsuitableData(
            f"No two cells stay together{within} for {max(options.shortest, options.turn_frames + 1)} frames. "
            "Give a longer contact distance, or a shorter pairing."
        )
    starts = np.append(0, np.cumsum(found.frames))
    spell = np.repeat(np.arange(len(found.first)), found.frames)
    age = np.arange(len(spell)) - starts[spell]
    own, other = (rows[found.first[spell] + age] for rows in (seen.own, seen.other))
    axis = followed.tracks.position[other] - followed.tracks.position[own]
    # A tracker that swaps the two reverses the line, which is no turn.
    axis *= np.cumprod(np.where(dot(axis, np.roll(axis, 1, axis=0)) < 0, -1, 1))[:, None]
    angle = np.unwrap(np.arctan2(axis[:, 1], axis[:, 0]))
    distance = np.where(followed.measured[own] & followed.measured[other], norms(axis), np.nan)
    replication = followed.replication.counting(seen.owner[found.first])

    def turns(span: int) -> tuple[Array, Array]:
        """Per time, over `span` frames up to each row: the angle between the lines, and the signed one in xy."""
        lengths = np.where(age >= span, distance * np.roll(distance, span), np.nan)
        known = np.where(lengths > 0, 1 / (span * units.per_frame), np.nan)
        signed = angle - np.roll(angle, span)
        if followed.tracks.dimensions == 2:
            return np.abs(signed) * known, signed * known
        earlier = np.roll(axis, span, axis=0)
        return np.arctan2(norms(np.cross(earlier, axis)), dot(earlier, axis)) * known, signed * known

    def pooled(values: Array) -> Estimate:
        return ragged_average(cell_means(values, starts), cell_counts(values, starts), replication)

    values = np.column_stack([distance, *turns(options.turn_frames)])
    summary = pd.DataFrame(
        {
            "quantity": ("distance", "turning rate", "net rotation"),
            **pooled(values).columns(),
            "unit": (units.length, *[f"rad/{units.time}"] * 2),
            "contact_distance": np.nan if by_movie else limit,
            **replication.columns,
        }
    )
    spans = np.array([span for span in SPANS if span < np.median(found.frames)])
    turning = pooled(np.column_stack([turns(span)[0] for span in spans]))
    cells, track, first = followed.tracks.cells, followed.tracks.cell_index, starts[:-1]
    pairs = cells[["movie", "cell"]].iloc[track[own[first]]].reset_index(drop=True)
    pairs = pairs.assign(
        partner=cells["cell"].to_numpy()[track[other[first]]],
        frame=followed.tracks.frame[own[first]],
        duration=found.frames * units.per_frame,
        **dict(zip(("distance", "turning_rate", "net_rotation"), cell_means(values, starts).T, strict=True)),
    )
    drawn = np.isin(spell, evenly(len(first), MOST_DRAWN)) & (age % (found.frames.max() // POINTS_DRAWN + 1) == 0)
    angles = {"pair": spell, "time": age * units.per_frame, "angle": angle - angle[first[spell]]}
    return Findings(
        tables={
            "summary": summary,
            "pairs": pairs,
            "turning": pd.DataFrame({"time": spans * units.per_frame, **turning.columns("turning_rate")}),
        },
        drawings={"angles": pd.DataFrame({name: column[drawn] for name, column in angles.items()})},
        units=units,
        warnings=(*(() if by_movie else pairing.notes), *replication.warnings),
    )


def _of_twos(followed: Followed) -> Sightings:
    """The two cells of each frame that has no more."""
    rows = followed.rows_of(followed.responds | followed.target)
    first, second = rows[np.bincount(followed.moment)[followed.moment[rows]] == 2].reshape(-1, 2).T
    own, other = np.append(first, second), np.append(second, first)
    track, position = followed.tracks.cell_index, followed.tracks.position
    own, other = np.array([own, other])[:, followed.responds[track[own]] & followed.target[track[other]]]
    return Sightings.in_order(followed, own, other, norms(position[own] - position[other]))
