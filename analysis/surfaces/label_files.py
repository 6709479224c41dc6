"""Label images in a TIFF, a PNG or an array, read a frame at a time."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from math import prod
from typing import IO, Any, Protocol

import numpy as np

from ..data import Array
from ..errors import InputError, refusing_damage
from .acquisition import Source
from .tiff import Calibration, LabelTiff, check_frame_size, named_axes, open_tiff

NUMPY, PNG = b"\x93NUMPY", b"\x89PNG"


class Labels(Protocol):
    frames: int
    dimensions: int

    def frame(self, number: int) -> Array: ...

    def calibration(self) -> Calibration: ...


# Takes a file, the axes that the user gave, and whether the file is one frame of several.
Opener = Callable[[Source, str | None, bool], AbstractContextManager[Labels]]


class LabelArray:
    """Of anything that is sliced as NumPy's arrays are. `stated` has a letter per axis, Q for one without a name."""

    def __init__(
        self, array: Any, name: str, stated: str, axes: str | None, one_frame: bool, calibration: Calibration
    ) -> None:
        self._array, self._calibration = array, calibration
        kept = [place for place, size in enumerate(array.shape) if size > 1]
        named = named_axes(name, array.shape, "".join(stated[place] for place in kept), axes, one_frame)
        self._places = dict(zip(named, kept, strict=True))
        self.frames = array.shape[self._places["T"]] if "T" in named else 1
        self.dimensions = 3 if "Z" in named else 2
        check_frame_size(name, prod(array.shape) // self.frames)

    def frame(self, number: int) -> Array:
        chosen = {place: number if axis == "T" else slice(None) for axis, place in self._places.items()}
        image = np.asarray(self._array[tuple(chosen.get(place, 0) for place in range(len(self._array.shape)))])
        own = [axis for axis in self._places if axis != "T"]
        return image.transpose([own.index(axis) for axis in "ZYX" if axis in own])

    def calibration(self) -> Calibration:
        return self._calibration


@contextmanager
def open_labels(file: Source, axes: str | None, one_frame: bool) -> Iterator[Labels]:
    """A TIFF, a PNG or a NumPy file. With `one_frame`, three unnamed axes are (Z, Y, X)."""
    with file.open("rb") as stream:
        if (start := stream.read(len(NUMPY))).startswith(PNG):
            yield LabelArray(_png(stream, file.name), file.name, "YX", None, one_frame, Calibration())
            return
        if start != NUMPY:
            with open_tiff(file, partial(LabelTiff, axes=axes, one_frame=one_frame)) as tiff:
                yield tiff
            return
        if b"'|O'" in stream.read(4096).partition(b"\n")[0]:
            raise InputError(
                f"{file.name} holds Python objects, as Cellpose's _seg.npy does, and those are never loaded. Save the "
                "labels alone, as an array of whole numbers or as a TIFF."
            )
        with refusing_damage(file.name, "NumPy array"):
            array = np.load(stream.name, mmap_mode="r", allow_pickle=False)
    if array.dtype.kind not in "buif" or not array.size or sum(size > 1 for size in array.shape) < 2:
        raise InputError(f"{file.name} is no image of numbers. Save the labels as an array of whole numbers.")
    yield LabelArray(array, file.name, "Q" * array.ndim, axes, one_frame, Calibration())


def _png(stream: IO[bytes], name: str) -> Array:
    from PIL import Image

    with refusing_damage(name, "PNG"), Image.open(stream, formats=["PNG"]) as image:
        check_frame_size(name, prod(image.size))
        return np.asarray(image)


def is_movie(file: Source, axes: str | None = None) -> bool:
    """Whether a file has a time axis, and so is a movie of its own rather than one frame of its folder's."""
    with open_labels(file, axes, one_frame=True) as labels:
        return labels.frames > 1
