"""One measure against another: do they go together, from cell to cell and within a cell?"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import pandas as pd
import scipy

from .. import Array, InputError, Tracks, UnsuitableData, option
from ..inference import Binned, Estimate, Replication, ragged_average, table_of_tests
from ..kinematics import APPROACH, DISTANCE, Outcome, outcome
from ..motility import near_open_edge
from ..numerics import about_cell_means, cell_counts, cell_means, evenly, frame_ranks, ratio
from ..parts import CIRCULAR, Row, is_circular, says_the_same, stacked
from ..quality import diagnose, repaired
from ..result import Findings, per_condition
from ..structures import halfway, structure_of, structure_option, typed_name, with_distance
from .chosen import described, of_outcome, selected
from .options import SelectionOptions
from .replicates import weighted_means

BETWEEN, WITHIN, OVER_FRAMES = "between cells", "within a cell", "over frames"
FEWEST_TRACKS, FEWEST_IN_FRAME = 5, 5
ALIKE = "One measure is derived from the other, or says much the same, so their relation is not tested."
CUT_OFF = (
    "Tracks that leave the view are short and fast, so a whole track's measure is not tested against its place. "
    "Choose a measure of frames, such as speed."
)
OF_PLACE = 0.7  # the rank correlation with other cells at the same spot, from which a column describes the spot
SAMPLED = 5_000
BINS, CLASSES, DRAWN_TRACKS = 6, 10, 1000
UNSAVED = "structure"  # the name, in its measures, of one that is given on the spot


@dataclass(frozen=True, kw_only=True)
class RelationOptions(SelectionOptions):
    uses: ClassVar[tuple[str, ...]] = ("alpha", "correction")

    measure: str = option("speed", "Measure", "Any measure of motion, or column of the data.")
    against: str | None = option(None, "Against", "If empty: the first column of the data, or else the turning angle.")
    structure: str | None = structure_option("Sets the measure against the distance to it, in place of the above.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.against and self.structure:
            raise InputError("Set the measure against another one or against a structure, not both.")


@per_condition
def relation(tracks: Tracks, options: RelationOptions) -> Findings:
    """The rank correlation of two measures between the tracks of a movie and, for per-frame ones, within a track.

    Within a track, whatever all cells of a frame share is taken out first, since bleaching and tiring go together
    without either causing the other. Intervals rest on repeats, else movies, else cells. Against the distance to a
    structure there is one correlation, over all frames. So there is for any column that describes the place, if
    tracks leave the view.

    Returns
    -------
    Tables `tests` (a `correlation` per `quantity`), `tracks` (each one's `value` and `against`), `replicates` (the
    correlations of each repeat, or movie) and `bins` (their means of `value` in classes of `against`). If `against`
    changes along a track, `curve` has the measure's `mean` over the frames in each of ten classes of it, with `low`
    and `high`. Against the distance to a structure it also has the speed of approach.
    """
    y, x, *approach = _outcomes(tracks, options)
    kept = y.tracks
    known = np.isfinite(y.per_track + x.per_track)
    if y.recipe == x.recipe or known.sum() < FEWEST_TRACKS:
        raise UnsuitableData(f"Choose two different measures, which at least {FEWEST_TRACKS} tracks both have.")
    replication = diagnose(tracks).replication_of(kept)
    middle = kept.position + np.nan_to_num(kept.steps) / 2
    at_edge = near_open_edge(kept, np.arange(kept.dimensions) < 2, middle, steps=2)  # as many as a turn takes
    bent = bool(at_edge.any()) and any(_is_of_place(own, replication.cell) for own in (x, y))
    if y.of_frames and x.of_frames and (bent or _is_distance(x)):
        products = {OVER_FRAMES: _over_frames(y, x, at_edge)}
    else:
        products = {BETWEEN: _between(y, x)} | ({WITHIN: _within(y, x)} if y.of_frames and x.of_frames else {})
    found = Estimate(*np.transpose([ragged_average(*own, replication) for own in products.values()]))
    reason = _why_untested(kept, y.recipe.name, x.recipe.name, options.group_by)
    reason = reason or CUT_OFF * (bent and BETWEEN in products)
    tests = table_of_tests(
        list(products),
        family="relation",
        kind="correlation",
        p=np.nan if reason else found.p,
        **found.mapped(lambda own: np.clip(own, -1, 1)).columns("correlation"),
        **replication.columns,
        reason=reason,
    )
    names = _replicate_names(kept, replication)
    per_track = kept.cells[["movie", "cell"]].assign(replicate=names, value=y.per_track, against=x.per_track)[known]
    curves = [_curve(own, x, replication) for own in (y, *approach)] if x.of_frames else []
    return Findings(
        tables={
            "tests": tests,
            "tracks": per_track.reset_index(drop=True),
            "replicates": _replicates(names, products),
            "bins": _bins(per_track),
            **({"curve": stacked(curves)} if curves else {}),
            "measures": pd.DataFrame(
                [{"measure": own.name, **described(own)} for own in map(of_outcome, (y, x, *approach))]
            ),
        },
        drawings={"sample": per_track.iloc[evenly(len(per_track), DRAWN_TRACKS)].reset_index(drop=True)},
        units=kept.units,
        warnings=replication.warnings,
    )


def _outcomes(tracks: Tracks, options: RelationOptions) -> list[Outcome]:
    """The measure, what it is set against and, if that is the distance to a structure, the approach to it."""
    kept, against = repaired(tracks), options.against
    if options.structure:
        kept, against = _with_structure(tracks, options.structure)
    kept = selected(kept, options.only)
    names = [options.measure, against := against or next(iter(kept.measurements), "turning_angle")]
    if against in kept.columns:  # movies without it are no replicates
        filmed = np.isin(kept.movie_index, kept.movie_index[kept.cell_index[np.isfinite(kept.columns[against])]])
        kept = kept.take_cells(filmed) if filmed.any() and not filmed.all() else kept
    if against.startswith(DISTANCE) and against in kept.columns:
        names += {against.replace(DISTANCE, APPROACH, 1)} - {options.measure}
    found = [outcome(kept, name) for name in names]
    name = typed_name(options.structure, tracks.measurements) if options.structure else UNSAVED
    place = f" to the {UNSAVED}" if name in tracks.measurements else f" to {name}"
    return [replace(own, words=own.words.replace(f" to {UNSAVED}", place)) for own in found]


def _with_structure(tracks: Tracks, text: str) -> tuple[Tracks, str]:
    """The `repaired` tracks with the distance to it, and the name of that measure."""
    kept, name = repaired(tracks), text.strip()
    if name in tracks.structures:
        return kept, DISTANCE + name
    structure = structure_of(tracks, text)
    distance = structure.of_others(tracks).distance[slice(None) if kept is tracks else diagnose(tracks).measured]
    return with_distance(kept, UNSAVED, distance, structure.unit), DISTANCE + UNSAVED


def _is_distance(found: Outcome) -> bool:
    return found.recipe.source.startswith(DISTANCE) and not found.recipe.stages


def _is_of_place(found: Outcome, cell: Array) -> bool:
    """Whether it is made of a distance, or of a column in which other cells have much the same at the same spot."""
    tracks, source = found.tracks, found.recipe.source
    if source.startswith(DISTANCE) or source not in tracks.measurements:
        return source.startswith(DISTANCE)
    rows = np.flatnonzero(np.isfinite(tracks.columns[source]))
    rows = rows[evenly(len(rows), SAMPLED)]
    movie, odd = tracks.movie_index[tracks.cell_index[rows]], cell[tracks.cell_index[rows]] % 2 == 1
    if odd.all() or not odd.any():
        return False
    places = np.column_stack([tracks.position[rows], 2 * np.ptp(tracks.position[rows]) * movie])
    ranks = _ranks(tracks.columns[source][rows, None], movie, np.ones(len(rows), bool))[:, 0]
    own, theirs = ranks[odd], ranks[~odd][scipy.spatial.KDTree(places[~odd]).query(places[odd])[1]]
    return bool(own @ theirs > OF_PLACE * np.linalg.norm(own) * np.linalg.norm(theirs))


def _at_the_time_of(measure: Outcome, against: Outcome) -> Array:
    """An approach is set against the distance halfway along its step: from its start, it leads away from what is near.

    All else counts at the start, which says nothing of a step's length. Only short steps have both ends at a minimum.
    """
    if measure.is_approach and measure.of_frames and _is_distance(against):
        return halfway(against.tracks, against.values)
    return against.values


def _curve(measure: Outcome, against: Outcome, replication: Replication) -> Row:
    """In classes with equal numbers of frames. Tied values stay together."""
    tracks, x = measure.tracks, _at_the_time_of(measure, against)
    known = np.flatnonzero(np.isfinite(x + measure.per_frame))
    edges = np.quantile(x[known], np.arange(1, CLASSES) / CLASSES) if len(known) else np.empty(0)
    where = tracks.cell_index[known], np.searchsorted(edges, x[known]), (len(tracks.cells), CLASSES)
    mean = Binned.of(measure.per_frame[known], *where).average(replication, measure.is_share)
    if (measure.per_frame[known] >= 0).all():
        mean = mean._replace(low=mean.low.clip(0))
    columns = {"against": Binned.of(x[known], *where).mean, **mean.columns("mean"), "cells": mean.n}
    return {"measure": measure.recipe.name} | {n: own[mean.n > 0] for n, own in columns.items()} | replication.columns


def _why_untested(tracks: Tracks, measure: str, against: str, grouping: str | None) -> str:
    if says_the_same(tracks, [against], measure, all_motion=False):
        return ALIKE
    return CIRCULAR if grouping and all(is_circular(tracks, grouping, name) for name in (measure, against)) else ""


def _between(first: Outcome, second: Outcome) -> tuple[Array, Array]:
    """Per track, a product whose mean is Spearman's correlation within movies, and its weight."""
    movie, both = first.tracks.movie_index, first.per_track + second.per_track
    ranks = _ranks(np.column_stack([first.per_track, second.per_track]), movie, np.isfinite(both))
    return _products(ranks, movie), np.ones(len(movie))


def _within(first: Outcome, second: Outcome) -> tuple[Array, Array]:
    pairs = np.column_stack([first.values, second.values])
    return _of_frames(first.tracks, pairs, lambda ranks: about_cell_means(ranks, first.tracks.starts))


def _over_frames(measure: Outcome, against: Outcome, at_edge: Array) -> tuple[Array, Array]:
    """Tracks that are cut off by the edge of the view are fast, and fastest there. So neither a track's mean nor its
    course is free of its place. A frame is, if it is far enough from the edge that long steps are seen too."""
    pairs = np.column_stack([_at_the_time_of(against, measure), _at_the_time_of(measure, against)])
    pairs[at_edge] = np.nan
    return _of_frames(measure.tracks, pairs, lambda ranks: ranks)


def _of_frames(tracks: Tracks, pairs: Array, centred: Callable[[Array], Array]) -> tuple[Array, Array]:
    movie = tracks.movie_index[tracks.cell_index]
    ranks = centred(_ranks(pairs, movie, np.isfinite(pairs.sum(axis=1))))
    frames = pd.DataFrame(ranks).groupby(frame_ranks(tracks.frame, movie))
    ranks = ranks - frames.transform("mean").where(frames.transform("count") >= FEWEST_IN_FRAME, 0).to_numpy()
    products = _products(centred(ranks), movie)
    return cell_means(products, tracks.starts), cell_counts(products, tracks.starts)


def _ranks(values: Array, movie: Array, known: Array) -> Array:
    """About their mean in each movie, whose lamp and focus are its own."""
    ranks = pd.DataFrame(np.where(known[:, None], values, np.nan)).groupby(movie).rank()
    return (ranks - ranks.groupby(movie).transform("mean")).to_numpy()


def _products(pairs: Array, movie: Array) -> Array:
    squares = pd.DataFrame(pairs**2).groupby(movie).transform("mean").to_numpy()
    return ratio(pairs.prod(axis=1), np.sqrt(squares.prod(axis=1)))


def _replicate_names(tracks: Tracks, replication: Replication) -> pd.Series:
    cells = tracks.cells
    return cells["repeat"].where((cells["repeat"] != "") & (replication.level != "movies"), cells["movie"])


def _replicates(names: pd.Series, products: dict[str, tuple[Array, Array]]) -> pd.DataFrame:
    code, labels = pd.factorize(names)
    means = {quantity.replace(" ", "_"): weighted_means(*own, code) for quantity, own in products.items()}
    return pd.DataFrame({"replicate": labels, "tracks": np.bincount(code), **means})


def _bins(per_track: pd.DataFrame) -> pd.DataFrame:
    """Classes with equal numbers of each replicate's tracks. Tied values stay together."""
    classes = np.ceil(per_track.groupby("replicate")["against"].rank(pct=True) * BINS).astype(int).rename("class")
    groups = per_track.groupby(["replicate", classes])
    return groups[["against", "value"]].mean().assign(tracks=groups.size()).reset_index()
