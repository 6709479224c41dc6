"""Immunemap's JSON: a list of tracks, whose points are frame, x, y and z, in pixels."""

import json
import re

import numpy as np
import pandas as pd

from ...data import AXES
from ...unit_names import PIXEL
from .. import limits
from ..files import File
from ..limits import check_limit
from ..options import ReadOptions
from ..spots import Spots
from ..text import decode


def is_immunemap(file: File) -> bool:
    return re.match(r'\s*\[\s*\{.*"points"\s*:', "".join(decode(file).head)[:4096], re.S) is not None


def read_immunemap(file: File, _: ReadOptions) -> Spots:
    with decode(file).open() as stream:
        tracks = json.load(stream)
    lengths = [len(track["points"]) for track in tracks]
    check_limit(file.name, sum(lengths), limits.ROWS, "points")
    values = np.array([point for track in tracks for point in track["points"]], float).reshape(sum(lengths), 4)
    points = pd.DataFrame(values, pd.RangeIndex(1, len(values) + 1), ["frame", *AXES])

    def each(key: str) -> pd.Categorical:
        return pd.Categorical([None if (own := track.get(key)) is None else str(own) for track in tracks]).repeat(
            lengths
        )

    ids, videos, types = each("id"), each("video"), each("cellTypeName")
    points["track"] = (
        ids if ids.notna().all() else pd.Categorical(np.repeat(np.arange(len(tracks)) + 1, lengths).astype(str))
    )
    if len(videos.categories) > 1:
        points["movie"] = videos
    return Spots(name=file.name, points=points, texts={"type": types} if types.notna().any() else {}, length_unit=PIXEL)
