"""One diagnosis of a recording, which every analysis reads."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, get_args
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
import scipy

from .. import AXES, Array, Tracks
from ..inference import Replication
from . import axes, ends, links, pixels, stage, strays
from .axes import Axes
from .evidence import Evidence, either, of_rows
from .filming import Filming
from .filters import Filter, away_from_ends
from .footage import SAMPLED_CROWD, SAMPLED_POINTS, Footage
from .placeholders import padding
from .smoothing import smoothing
from .unevenness import Unevenness, unevenness

Flaw = Literal[
    "shaking",
    "sway",
    "rounding",
    "smoothing",
    "filled gaps",
    "stray points",
    "wrong links",
    "broken tracks",
    "lost steps",
    "double tracking",
    "border",
    "fewer dimensions",
    "noise",
]
FLAWS: tuple[Flaw, ...] = get_args(Flaw)
UNDONE: tuple[Flaw, ...] = ("shaking", "filled gaps", "stray points", "double tracking")
SPOILS: dict[Flaw, float] = {"wrong links": 0, "lost steps": 0.04, "sway": 0.04}  # from this size over all movies
NEED_A_CLOCK: tuple[Flaw, ...] = (
    "shaking",
    "sway",
    "wrong links",
    "broken tracks",
    "lost steps",
    "double tracking",
    "border",
)


@dataclass(frozen=True, kw_only=True, eq=False)
class Diagnosis:
    """The flaws of `tracks`. Whatever is per movie is in the order of `tracks.movie_index`.

    A flaw is found only if it is beyond chance and large enough to matter. In a movie where it is not found, all that
    describes it is neutral: no grid, no filter, no jolts, all axes. Properties are worked out when first asked for.

    Attributes
    ----------
    evidence : per flaw, each movie's `found`, `size` and `z`. A size is a share: of the steps' variance (shaking,
        rounding, noise), their squares (sway, lost steps), the points (filled gaps, strays, doubles), the links (wrong
        links) or the tracks (broken tracks, border). That of smoothing is its reach in frames, and that of fewer
        dimensions how many are empty.
    grid : (movies, dimensions), the spacing to which positions were rounded, or 0.
    filters : per movie, the smoothing that fits best, or None.
    axes : per movie, the directions along which cells move.
    noise : (movies, dimensions), a rough SD of the localisation error, without jolts; NaN if tracks are too short.
    """

    tracks: Tracks
    evidence: Mapping[Flaw, Evidence]
    grid: Array
    filters: Sequence[Filter | None]
    axes: Sequence[Axes]
    noise: Array
    digits: Array  # as `grid`, however fine
    _ends: ends.Ends
    _padded: Array

    def found(self, flaw: Flaw) -> bool:
        """In any movie."""
        return bool(self.evidence[flaw].found.any())

    def in_some(self, flaw: Flaw) -> bool:
        """Whether it is found in some movies and not in others."""
        return self.found(flaw) and not self.evidence[flaw].found.all()

    @property
    def flaws(self) -> tuple[Flaw, ...]:
        """Those found in any movie."""
        return tuple(filter(self.found, FLAWS))

    def size(self, flaw: Flaw) -> float:
        """The mean over all points, with 0 for movies that lack the flaw. `size("wrong links")` is their share."""
        found, size, _ = self.evidence[flaw]
        points = np.bincount(self.tracks.movie_index, self.tracks.lengths)
        return float(np.average(np.where(found, np.nan_to_num(size), 0), weights=points))

    @property
    def spoiling(self) -> tuple[Flaw, ...]:
        """The flaws that can be neither undone nor fitted, and are large enough to falsify a model of the motion."""
        return tuple(flaw for flaw, least in SPOILS.items() if self.found(flaw) and self.size(flaw) >= least)

    @property
    def reach(self) -> int:
        """The most frames over which smoothing ties two points together, in any movie; 0 without smoothing."""
        return max(own.reach if own else 0 for own in self.filters)

    @property
    def jolts(self) -> Array:
        """(rows, dimensions): the stage's position, less the movie's drift."""
        return self._stage[0]

    @cached_property
    def filled(self) -> Array:
        """A mask of the rows that were drawn on a straight line between measured ones, or stand in for one."""
        rows = self._rows_with("filled gaps")
        return rows & (self._padded | pixels.filled_rows(self._footage, self.digits)) if rows.any() else rows

    @cached_property
    def stray(self) -> Array:
        """A mask of the rows that seem to be in the wrong place."""
        rows = self._rows_with("stray points")
        return rows & strays.stray_rows(self._footage.moved(-self.jolts), self.digits) if rows.any() else rows

    @property
    def doubled(self) -> Array:
        """A mask of the rows that repeat a cell which a longer track has."""
        return self._doubles[1]

    @cached_property
    def unsafe(self) -> Array:
        """A mask of the rows whose link to the next might as well have gone to a neighbour."""
        mask = np.zeros(len(self.tracks.frame), bool)
        if self.found("wrong links"):
            mask[links.unsafe_links(self._encounters)] = True
        return mask & self._rows_with("wrong links") | self._upset

    @cached_property
    def breaks(self) -> Array:
        """Pairs (2, n) of a track's last row and the first row of the piece that continues it."""
        return self._ends.continued(self._ends.last[self._rows_with("broken tracks")[self._ends.last]])

    @property
    def cut(self) -> Array:
        """The rows at which tracks enter or leave through the border."""
        rows = np.union1d(self._ends.first, self._ends.last)
        return rows[self._ends.at_edge(rows) & self._rows_with("border")[rows]]

    @cached_property
    def cell(self) -> Array:
        """For each track, a number from 0 that the pieces and the doubles of one cell share."""
        tracks, pairs = self.tracks, self._doubles[0]
        if self.found("broken tracks"):
            pairs = np.hstack([pairs, tracks.cell_index[self.breaks]])
        if not pairs.size:
            return np.arange(len(tracks.cells))
        graph = scipy.sparse.coo_array((np.ones(pairs.shape[1]), tuple(pairs)), shape=(len(tracks.cells),) * 2)
        return scipy.sparse.csgraph.connected_components(graph, directed=False)[1].astype(np.int64)

    @cached_property
    def replication(self) -> Replication:
        """What is independent, with the pieces of one cell as one."""
        return Replication.of(self.tracks, self.cell)

    def replication_of(self, kept: Tracks) -> Replication:
        """The same for those of the tracks that an analysis has kept."""
        if len(kept.cells) == len(self.tracks.cells):
            return Replication.of(kept, self.cell)
        every, own = (pd.MultiIndex.from_frame(tracks.cells[["movie", "cell"]]) for tracks in (self.tracks, kept))
        return Replication.of(kept, self.cell[every.get_indexer(own)])

    @cached_property
    def uneven(self) -> tuple[Unevenness, ...]:
        """What all cells of a frame share in step size or noise. It is no flaw, since cells may all slow down."""
        usable = self.measured & away_from_ends(self.tracks, self.filters)
        kind = pd.factorize(pd.Series([own.name if own else "" for own in self.filters]))[0]
        return unevenness(replace(self._footage, tracks=self.steadied), usable, kind)

    @cached_property
    def filming(self) -> Filming:
        """How to give a simulation on the same rows the same flaws."""
        return Filming(
            tracks=self.tracks,
            axes=self.axes if self.found("fewer dimensions") else None,
            filters=self.filters if self.found("smoothing") else None,
            uneven=self.uneven or None,
            jolts=self.jolts if self.found("shaking") else None,
            grid=self.grid if self.found("rounding") else None,
            filled=self.filled if self.found("filled gaps") else None,
        )

    @cached_property
    def measured(self) -> Array:
        """The rows that `repaired` keeps: not filled, stray or doubled, nor before an unknown jolt or a break."""
        return ~(self.filled | self.stray | self.doubled | self._stage[1] | self._upset)

    @cached_property
    def steadied(self) -> Tracks:
        """All rows, less the jolts. The drift is kept, and a uropod moves with its cell."""
        tracks = self.tracks
        if not self.found("shaking"):
            return tracks
        shifts = {f"uropod_{axis}": shift for axis, shift in zip(AXES, self.jolts.T, strict=False)}
        columns = {name: values - shifts[name] if name in shifts else values for name, values in tracks.columns.items()}
        return replace(tracks, position=tracks.position - self.jolts, columns=columns)

    @cached_property
    def aligned(self) -> Array:
        """The `steadied` positions. Tracks that have `axes` of their own are each turned onto their movie's."""
        tracks, turned = self.steadied, np.array([own.per_track for own in self.axes])
        if not turned.any():
            return tracks.position
        own = np.matvec(axes.track_directions(tracks, self.measured)[tracks.cell_index], tracks.position)
        return np.where(turned[self._footage.movie, None], own, tracks.position)

    @cached_property
    def _repaired(self) -> Tracks:
        return self.steadied if self.measured.all() else self.steadied.take_rows(self.measured)

    @property
    def _thinned(self) -> Footage:
        """The repaired rows of cells from all over each field. A patch of a flow would seem to move as one."""
        tracks = self.tracks
        crowd = len(tracks.frame) / (len(self.axes) * (np.ptp(tracks.frame) + 1))
        stride = max(int(min(len(tracks.frame) / SAMPLED_POINTS, crowd / SAMPLED_CROWD)), 1)
        rows = self.measured & np.repeat(np.arange(len(tracks.cells)) % stride == 0, tracks.lengths)
        footage = replace(self._footage, tracks=self.steadied)
        return footage if rows.all() or not rows.any() else footage.take(np.flatnonzero(rows))

    @cached_property
    def _unpadded(self) -> Tracks:
        return self.tracks.take_rows(~self._padded)

    @cached_property
    def _upset(self) -> Array:
        mask = np.zeros(len(self.tracks.frame), bool)
        if self.found("wrong links"):
            mask[stage.upset_rows(self._footage)] = True
        return mask & self._rows_with("wrong links")

    @property
    def _footage(self) -> Footage:
        return Footage(self.tracks, self._ends.footage.movie, len(self.axes))

    @cached_property
    def _encounters(self) -> links.Encounters:
        return links.Encounters.of(replace(self._footage, tracks=self.steadied))

    @cached_property
    def _stage(self) -> tuple[Array, Array]:
        if self.found("shaking"):
            return stage.jolts(self._footage, self.evidence["shaking"].found)
        return np.zeros(self.tracks.position.shape), np.zeros(len(self.tracks.frame), bool)

    @cached_property
    def _doubles(self) -> tuple[Array, Array]:
        rows = self._rows_with("double tracking")
        if not rows.any():
            return np.zeros((2, 0), int), rows
        pairs, copies = links.doubles(self._encounters)
        return pairs[:, rows[self.tracks.starts[pairs[0]]]], copies & rows

    def _rows_with(self, flaw: Flaw) -> Array:
        return np.repeat(self.evidence[flaw].found[self.tracks.movie_index], self.tracks.lengths)


_diagnoses: WeakKeyDictionary[Tracks, Diagnosis] = WeakKeyDictionary()


def diagnose(tracks: Tracks) -> Diagnosis:
    """The flaws of each movie, from positions alone. Worked out once per `Tracks`, and on a sample of large ones."""
    if tracks not in _diagnoses:
        # A copy that shares the arrays, since a diagnosis that held its own key would never be freed.
        found = _diagnosed(copy(tracks))
        if among := tracks.among:
            from .of_group import GroupDiagnosis

            found = GroupDiagnosis.of(found, diagnose(among.whole), among.members)
        _diagnoses[tracks] = found
    return _diagnoses[tracks]


def repaired(tracks: Tracks) -> Tracks:
    """The tracks without the flaws that can be undone: jolts, filled and stray points, and doubles.

    `diagnose(tracks).measured` tells which rows are left. Drift is kept; a turn that all cells of a shaken movie
    make at once goes with the jolts. Ask the original for the grid: jolts move positions off it.
    """
    diagnosis = diagnose(tracks)
    return diagnosis._repaired if any(map(diagnosis.found, UNDONE)) or diagnosis._upset.any() else tracks


def unpadded(tracks: Tracks) -> Tracks:
    """Without the rows that only stand in for a cell that was not seen. No analysis has a use for those."""
    diagnosis = diagnose(tracks.among.whole if tracks.among else tracks)
    if not diagnosis._padded.any():
        return tracks
    seen, cells = diagnosis._unpadded, np.unique(diagnosis.tracks.cell_index[~diagnosis._padded])
    return seen.group(tracks.among.members[cells]) if tracks.among else seen


def _diagnosed(tracks: Tracks) -> Diagnosis:
    whole, evidence = Footage.of(tracks), dict[Flaw, Evidence]()
    padded = padding(tracks)
    seen = whole.take(np.flatnonzero(~padded)) if padded.any() else whole
    sample = seen if (rows := seen.sample()) is None else seen.take(rows)
    step_variance = sample.step_variance
    digits = pixels.grids(sample, sample.steps)
    evidence["filled gaps"] = pixels.filled_gaps(sample, digits)
    filled = evidence["filled gaps"].found[sample.movie]
    if filled.any():
        filled &= pixels.filled_rows(sample, digits)
    points = np.bincount(tracks.movie_index, tracks.lengths)
    evidence["filled gaps"] = either(evidence["filled gaps"], of_rows(whole.count(np.flatnonzero(padded)), points))
    evidence["shaking"] = stage.shaking(sample, len(tracks.frame) / whole.movies / (np.ptp(tracks.frame) + 1))
    if evidence["shaking"].found.any():
        sample = sample.moved(-stage.jolts(sample, evidence["shaking"].found)[0])
    evidence["stray points"] = strays.stray_points(sample, digits)
    evidence["rounding"], grid = pixels.rounding(sample, digits)
    evidence["smoothing"], filters = smoothing(sample, filled, digits[:, :2].max(axis=1) > 0)
    evidence["fewer dimensions"], directions = axes.dimensions(sample)
    evidence["noise"], noise = axes.noise(sample)
    encounters = links.Encounters.of(sample)
    upset = of_rows(sample.count(stage.upset_rows(sample)), sample.count(sample.runs(1)))
    evidence["wrong links"] = either(links.wrong_links(encounters), upset)
    evidence["double tracking"] = links.double_tracking(encounters)
    track_ends = ends.Ends(replace(whole), step_variance)  # without what was cached on the way
    evidence["broken tracks"] = ends.broken_tracks(track_ends)
    evidence["border"] = ends.border(track_ends)
    unknown = Evidence(np.zeros(whole.movies, bool), *np.full((2, whole.movies), np.nan))
    if not tracks.provenance.shared_clock:
        evidence.update(dict.fromkeys(NEED_A_CLOCK, unknown))
    ordered = {flaw: evidence.get(flaw, unknown) for flaw in FLAWS}
    diagnosis = Diagnosis(
        tracks=tracks,
        evidence=ordered,
        grid=grid,
        filters=filters,
        axes=directions,
        noise=noise,
        digits=digits,
        _ends=track_ends,
        _padded=padded,
    )
    if tracks.provenance.shared_clock:  # these show in what is left once the rest is repaired
        ordered["sway"] = stage.sway(diagnosis._thinned)
        ordered["lost steps"] = ends.lost_steps(track_ends, diagnosis.measured)
    return diagnosis
