"""The analysis `quality`: the diagnosis as a table, and the evidence for each flaw that was found."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from .. import AXES, Array, Options, Tracks, Units
from ..kinematics import thinned_paths
from ..numerics import evenly, norms
from ..quality import FLAWS, Axes, Diagnosis, Flaw, bend_spectra, diagnose, field_path, phrase
from ..result import Findings, per_condition

DRAWN_TRACKS = 300
DRAWN_POINTS = 8000
MARKS = 1500
LAGS = np.arange(1, 11)


@dataclass(frozen=True, kw_only=True)
class QualityOptions(Options):
    """The diagnosis has no settings, so that every analysis reads the same one."""


@partial(per_condition, note_flaws=False)
def quality(tracks: Tracks, options: QualityOptions) -> Findings:
    """Find the flaws of each movie from its positions: see `quality.Diagnosis`, which every other analysis reads too.

    Returns
    -------
    flaws : a row per `movie` and `flaw`: whether it was `found`, its `size`, and `z`, the standard errors by which it
        exceeds chance. Both are empty where they cannot be told.
    movies : per `movie`, the `filter` that fits, the `dimensions` in which cells move, and per axis the `grid` to
        which positions were rounded and a rough `noise`.
    """
    diagnosis, movies = diagnose(tracks), tracks.cells["movie"].unique()
    evidence = np.array([diagnosis.evidence[flaw] for flaw in FLAWS]).transpose(1, 2, 0).reshape(3, -1)
    flaws = pd.DataFrame({"movie": np.repeat(movies, len(FLAWS)), "flaw": np.tile(FLAWS, len(movies))})
    per_axis = {"grid": diagnosis.grid.T, "noise": diagnosis.noise.T}
    per_movie = {
        "movie": movies,
        "filter": [own.name if own else "" for own in diagnosis.filters],
        "dimensions": [own.moving for own in diagnosis.axes],
        **{f"{name}_{axis}": row for name, rows in per_axis.items() for axis, row in zip(AXES, rows, strict=False)},
    }
    found, drawings = [], dict[str, pd.DataFrame]()
    for flaw in diagnosis.flaws:
        own = diagnosis.evidence[flaw]
        worst = int(np.where(own.found, np.nan_to_num(own.size), -1).argmax())
        found.append((flaw, phrase(diagnosis, flaw), movies[worst], _only_z(diagnosis, flaw)))
        drawings |= {f"{flaw} {name}": table for name, table in _evidence(diagnosis, flaw, worst).items()}
    if not found:
        fullest = np.flatnonzero(tracks.movie_index == np.bincount(tracks.movie_index).argmax())
        drawn = fullest[evenly(len(fullest), DRAWN_TRACKS)]
        sound = _map(tracks, drawn, tracks.starts[drawn + 1] - 1)
        drawings |= {"sound paths": sound["paths"], "sound marks": sound["marks"].assign(tracks=len(fullest))}
    drawings["found"] = pd.DataFrame(found, columns=["flaw", "phrase", "movie", "only_z"])
    return Findings(
        tables={
            "flaws": flaws.assign(found=evidence[0] > 0, size=evidence[1], z=evidence[2]),
            "movies": pd.DataFrame(per_movie),
        },
        drawings=drawings,
        units=Units(tracks.length_unit),
    )


def _only_z(diagnosis: Diagnosis, flaw: Flaw) -> bool:
    """Whether the flaw goes away with z."""
    if flaw == "rounding":
        return not diagnosis.grid[:, :2].any()
    empty = np.concatenate([own.directions[own.moving :] for own in diagnosis.axes])
    return flaw == "fewer dimensions" and not empty[:, :2].any()


def _evidence(diagnosis: Diagnosis, flaw: Flaw, movie: int) -> dict[str, pd.DataFrame]:
    """Either `curves`, whose first column is the abscissa, or `paths` and the `marks` on them."""
    tracks = diagnosis.tracks
    inside = np.repeat(tracks.movie_index == movie, tracks.lengths)
    own = tracks.take_rows(inside)
    match flaw:
        case "shaking" | "sway":
            frames, rows = np.unique(own.frame, return_index=True)
            place = diagnosis.jolts[inside] if flaw == "shaking" else field_path(own)
            curves = pd.DataFrame(place[rows], columns=list(AXES[: own.dimensions]), index=frames)
            return {"curves": curves.iloc[evenly(len(curves), MARKS)].reset_index(names="at")}
        case "rounding":
            grid, steps = diagnosis.grid[movie], own.steps[own.has_step]
            edges = (np.arange(-25, 27) - 0.5) * grid.max() / 8
            shares = {AXES[k]: 100 * np.histogram(steps[:, k], edges)[0] / len(steps) for k in np.flatnonzero(grid)}
            return {"curves": pd.DataFrame({"at": (edges[1:] + edges[:-1]) / 2, **shares})}
        case "lost steps":
            counts, edges = np.histogram(norms(own.steps[own.has_step]), 25)
            lengths = np.append(edges[1:], edges[-1] + np.diff(edges)[:4].cumsum()) - (edges[1] - edges[0]) / 2
            return {"curves": pd.DataFrame({"at": lengths, "the track": np.pad(100 * counts / counts.sum(), (0, 4))})}
        case "smoothing":
            alike = np.array([other is diagnosis.filters[movie] for other in diagnosis.filters])
            return {"curves": bend_spectra(tracks.take_cells(alike[tracks.movie_index]), diagnosis.filters[movie])}
        case "fewer dimensions" | "noise":
            return {"curves": _spreading(replace(own, position=diagnosis.aligned[inside]), diagnosis.axes[movie])}
    marked = {
        "filled gaps": lambda: np.flatnonzero(diagnosis.filled),
        "stray points": lambda: np.flatnonzero(diagnosis.stray),
        "wrong links": lambda: np.flatnonzero(diagnosis.unsafe),
        "broken tracks": lambda: diagnosis.breaks[0],
        "double tracking": lambda: np.flatnonzero(diagnosis.doubled),
        "border": lambda: diagnosis.cut,
    }[flaw]()
    drawn = np.flatnonzero(tracks.movie_index == movie)
    drawn = drawn[evenly(len(drawn), DRAWN_TRACKS)]
    marked = marked[np.isin(tracks.cell_index[marked], drawn)]
    marked = marked[evenly(len(marked), MARKS)] if len(marked) else marked
    return _map(tracks, drawn, marked)


def _map(tracks: Tracks, drawn: Array, marked: Array) -> dict[str, pd.DataFrame]:
    """The paths of the `drawn` cells, and the `marked` rows."""
    marks = tracks.cells[["movie", "cell"]].iloc[tracks.cell_index[marked]].reset_index(drop=True)
    marks = marks.assign(frame=tracks.frame[marked], **dict(zip(AXES, tracks.position[marked].T, strict=False)))
    return {"paths": thinned_paths(tracks, drawn, DRAWN_POINTS), "marks": marks}


def _spreading(tracks: Tracks, axes: Axes) -> pd.DataFrame:
    """The variance of the displacement along each direction, against the lag."""
    position, curves = tracks.position @ axes.directions.T, []
    for lag in LAGS:
        pairs = (tracks.frame[lag:] - tracks.frame[:-lag] == lag) & (
            tracks.cell_index[lag:] == tracks.cell_index[:-lag]
        )
        moves = (position[lag:] - position[:-lag])[pairs]
        curves.append(moves.var(axis=0) if len(moves) else np.full(tracks.dimensions, np.nan))
    names = [
        AXES[np.abs(way).argmax()] if np.abs(way).max() == 1 else f"({', '.join(f'{part:.2f}' for part in way)})"
        for way in axes.directions
    ]
    if axes.per_track:
        names = [f"each track's {rank} axis" for rank in ("first", "second", "third")[: tracks.dimensions]]
    return pd.DataFrame(curves, columns=names, index=LAGS).reset_index(names="at")
