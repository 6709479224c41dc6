"""Reading a million rows into checked, ordered and hashed tracks, against pandas merely parsing them."""

from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from amoeboid.analysis.data import Tracks
from amoeboid.analysis.readers import read
from benchmarks.race import Race

ROWS = 1_000_000
FRAMES = 100
TRACKMATE = {"cell": "TRACK_ID", "frame": "FRAME", "x": "POSITION_X", "y": "POSITION_Y", "z": "POSITION_Z"}


def tidy_table(rows: int) -> pd.DataFrame:
    steps = np.random.default_rng(0).standard_normal((rows // FRAMES, FRAMES, 3))
    table = pd.DataFrame(steps.cumsum(axis=1).reshape(rows, 3), columns=["x", "y", "z"])
    return table.assign(cell=np.arange(rows) // FRAMES, frame=np.arange(rows) % FRAMES)[list(TRACKMATE)]


def spots_table(rows: int) -> pd.DataFrame:
    """As TrackMate writes it: spot labels, times and features, with a track's rows in no order."""
    rng = np.random.default_rng(1)
    table = tidy_table(rows).rename(columns=TRACKMATE)
    table = table.iloc[np.lexsort((rng.random(rows), table["TRACK_ID"]))]
    features = {name: rng.random(rows) for name in ("QUALITY", "MEAN_INTENSITY_CH1", "AREA")}
    return table.assign(
        LABEL="ID" + table.index.astype(str), ID=table.index, POSITION_T=30.0 * table["FRAME"], **features
    )


def same_positions(ours: Tracks, peers: Mapping[str, pd.DataFrame]) -> str:
    table = peers["pandas.read_csv"].rename(columns={new: old for old, new in TRACKMATE.items()})
    np.testing.assert_array_equal(ours.position, table.sort_values(["cell", "frame"])[["x", "y", "z"]])
    return "identical positions"


def races() -> Iterator[Race]:
    with TemporaryDirectory() as folder:
        for name, make in {"tidy table": tidy_table, "TrackMate spots": spots_table}.items():
            path = Path(folder) / "tracks.csv"
            make(ROWS).to_csv(path, index=False)
            yield Race(
                job=f"Reading a million rows, {name}",
                ours=partial(read, path),
                peers={"pandas.read_csv": partial(pd.read_csv, path)},
                goal=1 / 2,
                check=same_positions,
            )
