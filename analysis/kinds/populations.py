"""Kinds of cell: how many there are, how each moves, and which cells belong to it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from .. import Array, Options, Tracks, UnsuitableData, option, report_progress
from ..inference import Estimate, Replication, within_reach
from ..numerics import evenly, sum_by
from ..quality import diagnose, repaired
from ..result import Findings, Result, per_condition, single_threaded_blas
from .census import Census
from .drawings import example_paths, locator, repeats_of
from .still import STILL, delta_bic, still_labels

DRAWN_TRACKS = 2000
DECIMALS = 6  # a fitted share only tends to 0
APART = 0.8  # the share of the variance in kind that lies between movies, or between periods
PERIODS = 12
SPOILT = {
    "wrong links": "Some links seem to join different cells. Tracks that hop can look like a kind of their own.",
    "lost steps": "Tracks break at their longest steps, so the fastest motion is missing.",
    "sway": "The whole field moves together, and not steadily.",
}


@dataclass(frozen=True, kw_only=True)
class PopulationOptions(Options):
    uses = ("seed",)

    sigma: float | None = option(
        None,
        "σ for the ΔBIC rule",
        "To apply celltrackR's rule for still cells too: the SD of a still cell's position, in the tracks' unit. Its "
        "sigma = 7 is a variance, and so σ = 2.65 here.",
        low=1e-9,
        high=1e9,
    )


def populations(tracks: Tracks, options: PopulationOptions = PopulationOptions()) -> Result:
    """The kinds of cell: peaks in the distribution of true speed and persistence time, to which cells keep.

    The kinds are those of all conditions together, and each condition has its own shares of them. The tables are
    `populations` (a row per kind), `repeats` (shares per repeat, or per movie), `tracks` (each track's likeliest kind
    and its probability) and `search` (what came of each number of components). "One population" is a normal answer.
    With `sigma`, `delta_bic` counts the tracks of each kind that celltrackR's rule calls still.
    """
    report_progress(0, "Looking for kinds")
    census, numbers = Census.of(tracks, options.seed), locator(tracks)
    with single_threaded_blas():
        search = _search_table(census)
    # Examples are drawn as they were judged. A stray point would make a still cell seem to move.
    drawn = numbers(judged := repaired(tracks))
    kind = census.probability[drawn].argmax(axis=1) + 1

    def of_part(part: Tracks, options: PopulationOptions) -> Findings:
        every = numbers(part)
        counted = census.model.grid.counted[every]
        if not counted.any():
            raise UnsuitableData("No track is long enough to tell its kind.")
        cells, replication = every[counted], diagnose(part).replication.counting(counted)
        table = _tracks_table(census, every)
        by_rule = {} if options.sigma is None else _by_rule(table, delta_bic(part, options.sigma))
        shown = table[counted].iloc[evenly(len(cells), DRAWN_TRACKS)]
        return Findings(
            tables={
                "populations": _kinds_table(census, cells, replication),
                "repeats": _repeats_table(census, cells),
                "tracks": table,
                "search": search,
            }
            | by_rule,
            drawings={"sample": shown, "paths": example_paths(judged, kind, np.isin(drawn, cells))},
            units=part.units,
            warnings=(*_warnings(census, part.dimensions), *replication.warnings),
        )

    return per_condition(of_part)(tracks, options)


def population_labels(tracks: Tracks, seed: int = 0) -> tuple[list[str], list[str]]:
    """The name of each cell's likeliest kind, empty if its track is too short; and all names, slowest first."""
    census = Census.of(tracks, seed)
    with single_threaded_blas():
        labels = np.where(census.model.grid.counted, census.labels, "").tolist()
    return labels, list(dict.fromkeys([*census.names, *filter(None, labels)]))


def _kinds_table(census: Census, cells: Array, replication: Replication) -> pd.DataFrame:
    model, kinds = census.model, census.kinds
    recording, per_frame = model.grid.recording, model.tracks.units.per_frame
    typical = [census.typical(kind, cells, replication).interval for kind in range(len(kinds))]
    speed, time = np.transpose(typical)
    # The speed over one frame follows from longer moves only if these are persistent.
    speed[:, (recording.lens.stride > 1) & (time[0] <= recording.lens.shortest_time)] = np.nan
    resolved = within_reach(time[0], recording.span, recording.lens.shortest_time)
    steps, probability = model.grid.moves.counts[cells], census.probability[cells]
    likeliest, misfit = probability.argmax(axis=1), np.zeros(len(kinds), bool)
    for kind in np.flatnonzero(resolved):
        misfit[kind] = not model.describes(cells[likeliest == kind], time[0][kind])
    resolved &= ~misfit & (not recording.diagnosis.spoiling)
    status = np.select([np.isnan(time[0]), resolved, misfit], ["too few", "ok", "misfit"], "unresolved").tolist()
    return pd.DataFrame(
        {
            **_named(census, np.arange(len(kinds))),
            **census.share_estimate(cells, replication).mapped(lambda share: share.round(DECIMALS)).columns("share"),
            **Estimate(*speed / per_frame).columns("speed", "speed_"),
            **Estimate(*np.where(resolved, time * per_frame, np.nan)).columns("persistence_time", "persistence_time_"),
            "status": census.walkless + status[len(census.walkless) :],
            "tracks": np.bincount(likeliest, minlength=len(kinds)),
            "share_of_steps": steps @ probability / steps.sum(),
            **replication.columns,
            "apart": _apart(census, cells),
        }
    )


def _repeats_table(census: Census, cells: Array) -> pd.DataFrame:
    group, repeats = repeats_of(census.model.tracks, cells)
    repeat, kind = np.indices((len(repeats), len(census.kinds))).reshape(2, -1)
    shares = census.shares(cells, group).ravel().round(DECIMALS)
    return pd.DataFrame(
        {"repeat": repeats[repeat], **_named(census, kind), "share": shares, "tracks": np.bincount(group)[repeat]}
    )


def _tracks_table(census: Census, cells: Array) -> pd.DataFrame:
    tracks, probability = census.model.tracks, census.probability[cells]
    speed, time = np.where(census.model.grid.counted[cells], np.exp(census.own_values[cells].T), np.nan)
    columns = {
        "population": probability.argmax(axis=1) + 1,
        "name": census.labels[cells],
        "probability": probability.max(axis=1),
        "steps": census.model.grid.moves.counts[cells],
        "speed": speed / tracks.units.per_frame,
        "persistence_time": time * tracks.units.per_frame,
    }
    columns |= {f"probability_{kind + 1}": own for kind, own in enumerate(probability.T)}
    return tracks.cells[["movie", "cell"]].iloc[cells].reset_index(drop=True).assign(**columns)


def _by_rule(tracks: pd.DataFrame, gain: Array) -> dict[str, pd.DataFrame]:
    """The tracks with the verdict of the ΔBIC rule, and how many of each kind it calls still."""
    tracks = tracks.assign(delta_bic=gain, by_delta_bic=still_labels(gain))
    still = (tracks["by_delta_bic"] == STILL)[np.isfinite(gain)].groupby([tracks["population"], tracks["name"]])
    return {"tracks": tracks, "delta_bic": still.agg(tracks="size", still="sum").reset_index()}


def _search_table(census: Census) -> pd.DataFrame:
    best, tried = census.model.search
    rows = [(own.members.shape[1], own.gain, len(own), own.obstacle, own.mixture is best.mixture) for own in tried]
    return pd.DataFrame(rows, columns=["components", "gain", "kinds", "obstacle", "chosen"])


def _named(census: Census, kind: Array) -> dict[str, Array]:
    return {"population": kind + 1, "name": np.array(census.names)[kind]}


def _warnings(census: Census, dimensions: int) -> list[str]:
    model = census.model
    warnings = [
        f"{SPOILT[flaw]} No persistence time can be resolved." for flaw in model.grid.recording.diagnosis.spoiling
    ]
    if dimensions == 3 and 0 not in model.grids and not model.grid.recording.flattened:
        warnings.append("Kinds and speeds are those in xy, since z is too coarse or holds no motion.")
    return warnings


def _apart(census: Census, cells: Array) -> str:
    """`movies` or `times`, if the kinds are found in different ones and hardly side by side; else empty."""
    tracks, probability = census.model.tracks, census.probability[cells]
    middle = (tracks.frame[tracks.starts[:-1]] + tracks.spans / 2)[cells]
    period = PERIODS * (middle - middle.min()) // (np.ptp(middle) + 1) * tracks.provenance.shared_clock
    total = len(cells) * probability.var(axis=0).sum()
    for name, labels in {"movies": tracks.movie_index[cells], "times": period}.items():
        group = pd.factorize(labels)[0]
        sizes, sums = np.bincount(group), sum_by(group, probability - probability.mean(axis=0))
        if total > 1 and np.sum(sums**2 / sizes[:, None]) > APART * total and len(cells) > 5 * len(sizes):
            return name
    return ""
