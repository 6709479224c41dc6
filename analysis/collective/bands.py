"""J and H against the distance from a structure, over all movies."""

import numpy as np
import pandas as pd

from .. import Tracks
from ..inference import STRETCHES, Estimate, ragged_average
from ..quality import diagnose

FACING = {"J": "J", "Hx": "H towards", "Hy": "H around", "Hz": "H third"}


def by_distance(tracks: Tracks, solutions: pd.DataFrame, facing: bool) -> pd.DataFrame:
    """A row per `multiplier` and band: the mean of the movies' fits, with an interval over repeats or movies.

    With too few of those, its ends are the means of the ends that the movies have over stretches of time.
    """
    first = tracks.cells.reset_index(drop=True).drop_duplicates("movie")
    replication, rows = diagnose(tracks).replication.take(first.index.to_numpy()), []
    for column, name in FACING.items():
        for zone, own in solutions[(solutions["status"] == "ok") & solutions[column].notna()].groupby(
            "zone", sort=False
        ):
            ends = (own[f"{column}_{end}"].mean(skipna=False) for end in ("low", "high"))
            found = Estimate(own[column].mean(), *ends)
            level = {"level": STRETCHES, "replicates": own["replicates"].sum()}
            if replication.spans_movies:
                units = replication.counting(pd.Index(first["movie"]).get_indexer(own["movie"]))
                # Bounds put many fits at exactly 0, and three of those would give an interval of no width.
                within = Estimate(
                    found.value, *(found.value + (end - found.value) / len(own) ** 0.5 for end in found[1:3])
                )
                between = ragged_average(own[column].to_numpy(), np.ones(len(own)), units)
                found = Estimate(found.value, np.fmin(between.low, within.low), np.fmax(between.high, within.high))
                level = units.columns if units.count > 1 else level
            band = {"zone": zone, **own[["distance_from", "distance_to"]].iloc[0], "distance": own["distance"].mean()}
            rows.append(
                {"multiplier": name if facing else column, **band, **found.columns(), **level, "movies": len(own)}
            )
    table = pd.DataFrame(rows)
    return (
        table.sort_values(["multiplier", "distance_from"], ascending=[False, True], ignore_index=True)
        if rows
        else table
    )
