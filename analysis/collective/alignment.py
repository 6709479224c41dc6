"""Do cells align with their neighbours?"""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import pandas as pd

from ..data import Tracks
from ..kinematics import Steps
from ..parts import Part, Row, ZoneOptions, parts_filmed_together, tables_per_part, window_rows
from ..result import Findings, per_condition
from ..units import Units
from .distance_curve import correlation_by_distance
from .paths import zone_drawings
from .verdict import LEVEL, MOST_STEPS, judge


@dataclass(frozen=True, kw_only=True)
class AlignmentOptions(ZoneOptions):
    uses: ClassVar[tuple[str, ...]] = ("seed",)


@per_condition
def alignment(tracks: Tracks, options: AlignmentOptions) -> Findings:
    """Test each movie, zone and time window for alignment between neighbouring cells.

    The verdict is `alignment` when cells turn towards their nearest neighbours' earlier heading and no smooth or
    fixed cue, position noise or double tracking explains it; `coordinated` when cells move together for a cause that
    stays open; else `no evidence`; and `too little data` below 10 tracks or 10 frames. Its levels are fixed.
    Directions are those of unrounded one-frame steps, in 2-D or 3-D; gaps and zero steps are left out.

    Returns
    -------
    `verdict` : a row per movie and zone, with every test. `significant` is True for an alignment that still holds
        after correcting for the number of rows.
    `correlation` : the correlation of directions against distance, with the half-width of its null band.
    `windows` : the verdict per time window, if a window is given.
    """
    parts = parts_filmed_together(tracks, options)
    tables = allowing_for_cleaning(tables_per_part(partial(_describe, options=options), parts), tracks)
    return Findings(
        tables=tables,
        drawings=zone_drawings(parts),
        units=Units(tracks.length_unit),
        warnings=verdict_warnings(tables["verdict"]),
    )


def _describe(part: Part, options: AlignmentOptions) -> dict[str, list[Row]]:
    curve = correlation_by_distance(part.steps, options.seed).astype({"pairs": int})
    return {
        "verdict": [verdict_row(part.steps, options.seed)],
        "windows": window_rows(part, options, partial(verdict_row, seed=options.seed)),
        "correlation": [{name: curve[name].to_numpy() for name in curve}],
    }


def verdict_row(steps: Steps, seed: int) -> Row:
    return {**vars(judge(steps, seed)), "family": "alignment"}


def allowing_for_cleaning(tables: dict[str, pd.DataFrame], tracks: Tracks) -> dict[str, pd.DataFrame]:
    """Removing drift can remove all shared motion, so finding none afterwards tests nothing."""
    if not tracks.provenance.drift_removed:
        return tables
    judged = {name: table for name, table in tables.items() if "p_shared" in table}
    return tables | {name: t.assign(p_shared=t["p_shared"].where(t["p_shared"] <= LEVEL)) for name, t in judged.items()}


def verdict_warnings(verdicts: pd.DataFrame) -> tuple[str, ...]:
    problems = {
        "position_noise": "Neighbours seem to share position errors, so the neighbour tests compare steps two frames "
        "apart, which is safe but less sensitive",
        "sampled": f"The verdict rests on the busiest frames only, at most {MOST_STEPS:,} steps",
    }
    affected = {text: verdicts["movie"][verdicts[column]].unique() for column, text in problems.items()}
    return tuple(
        f"{text} ({f'movie {movies[0]}' if len(movies) == 1 else f'{len(movies)} movies'})."
        for text, movies in affected.items()
        if len(movies)
    )
