"""Do cells move towards their neighbours, or away from them?"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from itertools import product
from typing import ClassVar

import numpy as np
import pandas as pd

from .. import Array, InputError, Tracks, option, report_progress
from ..inference import UNKNOWN, Replication
from ..numerics import dot
from ..parts import Row
from ..quality import away_from_ends, diagnose
from ..result import Findings, per_condition
from .bodies import pressed_within
from .drift_curve import drift_curve, drifts
from .pairing import Pairing, PairOptions
from .place import beyond_place
from .pull_verdict import PullVerdict, is_finding, judge_pull
from .response import Response

EDGES = (1, 1.5, 2, 2.5, 10 / 3, 55 / 12)  # in contact distances
FURTHER = 1.4  # the ratio of any more
THINNEST = 1.15  # the least ratio of a ring's edges
SPACINGS = 2.5  # that the rings reach at least
MOST_RINGS = 9
MOST_FURTHER_LAGS = 4  # of a cell's own past, for smoothed tracks
MOST_KINDS = 3  # of which every pair is tested unasked
SWAPPED_WITHIN = 2.0  # root-mean-square steps


@dataclass(frozen=True, kw_only=True)
class AttractionOptions(PairOptions):
    uses: ClassVar[tuple[str, ...]] = ("seed",)

    farthest: float | None = option(
        None,
        "Farthest distance",
        "Out to which neighbours count, in the tracks' unit. If empty: 4.6 contact distances, or more if sparse.",
        low=1e-12,
        high=1e12,
    )


@per_condition
def attraction(tracks: Tracks, options: AttractionOptions) -> Findings:
    """Test whether cells that do not touch move towards where others are, or away, in 2-D or 3-D.

    The verdict is `towards` or `away` when neighbours predict a step beyond the cell's own past, and do so better
    than those that visit the same spot at other times. If only the first holds, it is `towards or place` or `away or
    place`. Otherwise it is `no evidence`, or `too little data`. Its levels are fixed.

    Returns
    -------
    `verdict` : one row for all movies, with the `drift` towards one neighbour within `range`.
    `curve` : that drift against distance, for all neighbours, those ahead and those behind.
    `movies` : each movie's own verdict.
    `kinds`, `kind_curves` : the same for each pair of the kinds in `type`, if it has two or three and none are chosen.
    """
    pairing, diagnosis = Pairing.of(tracks, options), diagnose(tracks.among.whole if tracks.among else tracks)
    nearest = _too_close(pairing, diagnosis.found("wrong links"), diagnosis.reach)
    usable = away_from_ends(diagnosis.tracks, diagnosis.filters)[diagnosis.measured]

    def respond(own: Pairing) -> Response:
        edges = _edges(pairing, own.target, nearest, options.farthest)
        return Response.of(own, edges, usable, lags=2 + min(diagnosis.reach, MOST_FURTHER_LAGS))

    tests = _Tests(respond(pairing), options.seed)
    tables = {
        "verdict": pd.DataFrame([tests.pooled()]),
        "curve": drift_curve(tests.response),
        "movies": pd.DataFrame(list(tests.per_movie())),
    }
    if kinds := [] if options.between else list(_pairs_of_kinds(pairing)):
        verdicts, curves = [], []
        for number, own in enumerate(kinds):
            report_progress((number + 1) / (len(kinds) + 1), "Kinds")
            verdicts.append(_Tests(response := respond(own), options.seed, len(kinds)).pooled())
            curves.append(drift_curve(response).assign(responding=own.names[0], to=own.names[1]))
        tables |= {"kinds": pd.DataFrame(verdicts), "kind_curves": pd.concat(curves, ignore_index=True)}
    for table in tables.values():
        table[table.columns.intersection(["drift", "low", "high"])] /= tracks.units.per_frame
    warnings = (*pairing.notes, *_notes(pairing, nearest), *pairing.replication.warnings)
    return Findings(tables=tables, units=tracks.units, warnings=warnings)


class _Tests:
    """The verdicts on one response, `among` so many. The place control runs only once one of them needs it."""

    def __init__(self, response: Response, seed: int, among: int = 1) -> None:
        self.response, self._seed, self._among, pairing = response, seed, among, response.pairing
        self._scores, self._feigned = response.scores(response.present.towards), response.feigned
        near = response.fit.track[response.present.neighbours.any(axis=1)]
        self._steps = np.bincount(near, minlength=len(pairing.cell))[pairing.responds]
        self._beyond_place = cache(partial(beyond_place, response))

    def pooled(self) -> Row:
        response, pairing = self.response, self.response.pairing
        found, size = self._of_all, UNKNOWN
        if is_finding(found.verdict):
            size = drifts(response, response.present.towards[..., : found.ring + 1].sum(axis=2, keepdims=True)).take(0)
        return {
            "responding": pairing.names[0],
            "to": pairing.names[1],
            **self._row(found),
            **size.columns("drift"),
            **pairing.replication.counting(self._steps > 0).columns,
            "contact_distance": pairing.contact_distance,
            "nearest": response.edges[0],
            "farthest": response.edges[-1],
            "steps_kept": len(response.fit.rows) / max(len(response.free.rows), 1),
        }

    def per_movie(self) -> Iterator[Row]:
        pairing = self.response.pairing
        own = pairing.tracks if pairing.responds.all() else pairing.tracks.take_cells(pairing.responds)
        movies, members = own.split("movie"), own.cells.groupby("movie").indices
        for name, movie in movies.items():
            cell = np.unique(pairing.replication.cell[members[name]], return_inverse=True)[1]
            found = self._of_all if len(movies) == 1 else self._judged(members[name], Replication.of(movie, cell))
            yield {"movie": name} | self._row(found)

    @cached_property
    def _of_all(self) -> PullVerdict:
        return self._judged(slice(None), self.response.pairing.replication)

    def _judged(self, tracks: Array | slice, replication: Replication) -> PullVerdict:
        def contrasts() -> list[Array]:
            return [scores[tracks] for scores in self._beyond_place()]

        scores, feigned, steps = self._scores[tracks], self._feigned[tracks], self._steps[tracks]
        return judge_pull(scores, feigned, steps, replication, contrasts, self._seed, self._among)

    def _row(self, found: PullVerdict) -> Row:
        """A response that is still growing at the last ring has no range."""
        edges = self.response.edges
        ends = is_finding(found.verdict) and found.ring + 2 < len(edges)
        row = {name: value for name, value in vars(found).items() if name != "ring"}
        return row | {"range": edges[found.ring + 1] if ends else math.nan}


def _too_close(pairing: Pairing, wrong_links: bool, smoothed_over: int) -> float:
    """The contact distance, or more where the recording lets an encounter reach further."""
    steps = pairing.tracks.steps[pairing.tracks.has_step]
    step = math.sqrt(dot(steps, steps).mean()) if len(steps) else 0
    pressed = pressed_within(pairing.spacing, pairing.tracks.dimensions, step)
    return max(pairing.contact_distance, pressed, wrong_links * SWAPPED_WITHIN * step) + smoothed_over * step / 2


def _edges(pairing: Pairing, target: Array, nearest: float, farthest: float | None) -> Array:
    spacing, lengths = np.median(pairing.spacing), pairing.tracks.lengths
    # Rare targets, such as one tumour cell, are sought as far away as the nearest usually is.
    spacing *= max((lengths.sum() / lengths[target].sum()) ** (1 / pairing.tracks.dimensions) / 2, 1)
    if farthest and farthest <= nearest:
        raise InputError(f"Farthest distance (farthest) must be more than {nearest:.3g}, within which cells touch.")
    farthest = farthest or max(EDGES[-1] * pairing.contact_distance, SPACINGS * max(spacing, nearest))
    edges = pairing.contact_distance * np.append(
        EDGES, EDGES[-1] * FURTHER ** np.arange(1, MOST_RINGS + 2 - len(EDGES))
    )
    if edges[-1] < farthest:
        return np.geomspace(nearest, farthest, MOST_RINGS + 1)
    return np.concatenate([[nearest], edges[(edges > THINNEST * nearest) & (edges < farthest / THINNEST)], [farthest]])


def _pairs_of_kinds(pairing: Pairing) -> Iterator[Pairing]:
    labels = pairing.tracks.cells.get("type", pd.Series(dtype=str))
    names = sorted(set(labels) - {""})
    for own, other in product(names * (2 <= len(names) <= MOST_KINDS), repeat=2):
        if (responds := pairing.responds & (labels == own).to_numpy()).any():
            yield replace(pairing, responds=responds, target=(labels == other).to_numpy(), names=(own, other))


def _notes(pairing: Pairing, nearest: float) -> tuple[str, ...]:
    widened = (
        f"Cells within {nearest:.3g} {pairing.tracks.length_unit} count as touching here, since noise, smoothing or "
        "wrong links spread a contact that far."
    )
    return (widened,) * bool(nearest > pairing.contact_distance)
