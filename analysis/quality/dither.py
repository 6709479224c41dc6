"""Rounding that a simulation cannot be given is drowned in noise instead."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from .. import AXES, Tracks
from .diagnosis import diagnose, repaired
from .footage import Footage
from .pixels import grids

# In grid steps. Rounding errors come and go as a cell rests or moves; this noise has four times their variance.
DITHER = 0.6


def dithered(tracks: Tracks, names: Iterable[str], rng: np.random.Generator) -> tuple[Tracks, list[str]]:
    """The `repaired` tracks, with noise on those named coordinates and columns that lie on a grid; and which."""
    mended, footage, rounded = repaired(tracks), Footage.of(tracks), []
    recorded, columns = (dict(zip(AXES, own.position.T, strict=False), **own.columns) for own in (tracks, mended))
    for name in names:
        spacing = grids(footage, tracks.increments(recorded[name])[:, None])[footage.movie, 0]
        if spacing.any():
            noise = DITHER * spacing * rng.standard_normal(len(spacing))
            columns[name] = columns[name] + noise[diagnose(tracks).measured]
            rounded.append(name)
    position = np.column_stack([columns.pop(axis) for axis in AXES[: tracks.dimensions]])
    return replace(mended, position=position, columns=columns) if rounded else mended, rounded
