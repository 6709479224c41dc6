"""What simulators hand out, and how much of it."""

from math import prod

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..data import Array, Provenance, Tracks
from ..errors import InputError
from ..units import MICROMETRE

MOST_POINTS = 20_000_000


def check_size(most: int = MOST_POINTS, **factors: int) -> None:
    if (points := prod(factors.values())) > most:
        raise InputError(f"{' × '.join(factors).capitalize()} must be at most {most:,}, not {points:,}.")


def simulated(position: Array, frame: Array, starts: Array, interval: float, movie: ArrayLike, cell: Array) -> Tracks:
    """Tracks in µm, with each cell's `movie` and `cell` as its names."""
    cells = pd.DataFrame({"movie": movie, "cell": cell, "condition": "", "repeat": "", "frame_interval": interval})
    made = Provenance(simulated=True)
    return Tracks(position=position, frame=frame, starts=starts, cells=cells, length_unit=MICROMETRE, provenance=made)


def tracks_of(path: Array, frame_interval: float = 300.0) -> Tracks:
    """One movie from positions (frames, cells, dimensions)."""
    frames, cells, _ = path.shape
    frame, starts = np.tile(np.arange(frames), cells), np.arange(cells + 1) * frames
    position = path.swapaxes(0, 1).reshape(len(frame), -1)
    return simulated(position, frame, starts, frame_interval, "1", np.arange(1, cells + 1).astype(str))
