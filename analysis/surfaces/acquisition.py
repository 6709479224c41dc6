"""What the readers of meshes, label images and outlines are handed: files, and what the user said about them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import IO, Literal, Protocol

import pandas as pd

from ..errors import InputError

Polarity = Literal["auto", "always", "never"]


class Source(Protocol):
    """A file on disk or in a zip."""

    @property
    def name(self) -> str: ...

    def open(self, mode: Literal["rb"], /) -> IO[bytes]: ...


@dataclass(frozen=True, kw_only=True, eq=False)
class Acquisition:
    """What the user gave for one movie; None where they gave nothing.

    Attributes
    ----------
    pixel_size, z_size : µm per unit of the file's x and y, and of its z.
    axes : a TIFF's axes, slowest first, such as "TYX".
    frame_interval : in seconds.
    uropods : `cell, frame, x, y[, z]` in the final length unit, and optionally `movie` and `time_s`.
    polarity : without uropods, which cells get an axis: those with a trailing tip ("auto"), all, or none.
    trust_labels : labels are tracked cells, even if they seem to have been numbered anew in each frame.
    """

    pixel_size: float | None = None
    z_size: float | None = None
    axes: str | None = None
    frame_interval: float | None = None
    uropods: pd.DataFrame | None = None
    movie: str = "1"
    polarity: Polarity = "auto"
    trust_labels: bool = False


def by_frame(files: Sequence[Source]) -> dict[int, Source]:
    """Files in frame order. The frame is the number in which their names differ, or else the last one."""
    numbers = [[int(n) for n in re.findall(r"[0-9]+", PurePosixPath(file.name).stem)] for file in files]
    for file, own in zip(files, numbers, strict=True):
        if not own:
            raise InputError(f"{file.name} has no frame number in its name. Name the files like t0000, t0001, ...")
    places = range(-1, -1 - min(map(len, numbers)), -1)
    varying = [place for place in places if len({own[place] for own in numbers}) > 1]
    if len(varying) > 1:
        raise InputError(
            f"The names from {files[0].name} to {files[-1].name} differ in more than one number, so the frame is "
            "unclear. Put each cell's meshes, or each movie's images, in a folder of their own."
        )
    frames: dict[int, Source] = {}
    for file, own in zip(files, numbers, strict=True):
        frame = own[varying[0] if varying else -1]
        if frame in frames:
            raise InputError(f"{frames[frame].name} and {file.name} are both frame {frame}. Keep one file per frame.")
        if frame >= 2**31:
            raise InputError(f"The number in {file.name} is too large for a frame. Name the files like t0000, t0001.")
        frames[frame] = file
    return dict(sorted(frames.items()))
