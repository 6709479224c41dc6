"""MTrackJ's own data file (.mdf)."""

import math
from collections import Counter

import pandas as pd

from ..errors import InputError
from ..unit_names import PIXEL
from .limits import refusing_damage
from .spots import Spots
from .text import Text


def read_mdf(text: Text) -> Spots:
    """Points are `Point id x y z frame channel`, in pixels. Track IDs restart in each cluster."""
    name = text.file.name
    points: dict[int, tuple[str, str, float, float, float, float]] = {}
    current = {"Cluster": "1", "Track": ""}
    ended, dropped = False, Counter[str]()
    with refusing_damage(name, "MTrackJ file"), text.open() as stream:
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
    return Spots(name=name, format="MTrackJ", points=table, length_unit=PIXEL, dropped=dropped, notes=notes)


def _point(name: str, row: int, values: list[str]) -> tuple[float, float, float, float]:
    try:
        x, y, z, frame = map(float, values[1:5])
    except ValueError:
        x = y = z = frame = math.nan
    if not (math.isfinite(x + y + z) and frame.is_integer() and abs(frame) < 2**40):
        raise InputError(f"{name}, row {row}: a point needs an ID, x, y, z and a whole frame number. Correct the row.")
    return x, y, z, frame
