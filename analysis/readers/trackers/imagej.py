"""ImageJ's plug-ins for tracking by hand: MTrackJ's own data file (.mdf), and Manual Tracking."""

import math
import re
from collections import Counter

import numpy as np
import pandas as pd

from ...data import Array
from ...errors import InputError, refusing_damage
from ...unit_names import PIXEL, length_unit, seconds_per
from ...units import MICROMETRE
from ..files import File
from ..options import ReadOptions
from ..spots import Spots
from ..tables import Body, Table
from ..text import decode


def read_mdf(file: File, _: ReadOptions) -> Spots:
    """Points are `Point id x y z frame channel`, in pixels. Track IDs restart in each cluster."""
    name = file.name
    points: dict[int, tuple[str, str, float, float, float, float]] = {}
    current = {"Cluster": "1", "Track": ""}
    ended, dropped = False, Counter[str]()
    with refusing_damage(name, "MTrackJ file"), decode(file).open() as stream:
        for row, line in enumerate(stream, 1):
            word, *values = line.split() or [""]
            if word in current and values:
                current[word] = values[0]
            elif word == "End":
                ended = True
            elif word == "Point" and len(values) < 6 and not line.endswith("\n"):
                dropped["cut last row"] = 1
            elif word == "Point":
                points[row] = (current["Cluster"], current["Track"], *_point(name, row, values))
    table = pd.DataFrame(list(points.values()), list(points), ["cluster", "track", "x", "y", "z", "frame"])
    cluster = table.pop("cluster")
    table = table.astype(dict.fromkeys(("x", "y", "z", "frame"), float))
    table["track"] = pd.Categorical(cluster + "/" + table["track"] if cluster.nunique() > 1 else table["track"])
    notes = [] if ended else ["The closing line, End of MTrackJ Data File, is missing: the file may be cut short."]
    return Spots(name=name, points=table, length_unit=PIXEL, dropped=dropped, notes=notes)


def _point(name: str, row: int, values: list[str]) -> tuple[float, float, float, float]:
    try:
        x, y, z, frame = map(float, values[1:5])
    except ValueError:
        x = y = z = frame = math.nan
    if not (math.isfinite(x + y + z) and frame.is_integer() and abs(frame) < 2**40):
        raise InputError(f"{name}, row {row}: a point needs an ID, x, y, z and a whole frame number. Correct the row.")
    return x, y, z, frame


def offer_calibration(table: Table, body: Body, _: dict[str, str], spots: Spots) -> None:
    """Manual Tracking's Distance and Velocity hold the calibration that was typed into it, right or wrong."""
    distance, velocity = (body[table.need(key)].parse()[0][1:] for key in ("distance", "velocity"))
    points = spots.points
    pixels = np.hypot(np.diff(points["x"]), np.diff(points["y"]))
    usable = (distance > 0) & (velocity > 0) & (pixels > 0)
    if not usable.any():
        return
    units = re.search(r" in (\S+) per ([a-z]+)", table.name)  # only the file's default name has them
    step = float(f"{distance[usable].sum() / velocity[usable].sum():.3g}")
    if not units or length_unit(units[1]) == MICROMETRE:
        spots.offered_pixel_size = float(f"{np.median(distance[usable] / pixels[usable]):.4g}")
    if units and seconds_per(units[2]):
        spots.offered_interval = f"{step:g}{units[2]}"
    else:
        spots.offered_step = step


def manual_tracking_columns(_: str, rows: Array) -> tuple[str, ...]:
    """Without its header, the table is known by the distance and velocity of -1 with which each track begins."""
    names = ("", "Track n", "Slice n", "X", "Y", "Distance", "Velocity", "Pixel Value")[-rows.shape[1] :]
    if rows.shape[1] not in (7, 8):
        return ()
    begins = np.diff(rows[:, -7], prepend=np.nan) != 0
    return names if (rows[begins, -3:-1] == -1).all() and not begins.all() else ()
