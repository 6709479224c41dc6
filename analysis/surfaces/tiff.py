"""Label TIFFs: their axes, voxel size and frame interval, and their frames one at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np
from defusedxml import ElementTree

from ..data import Array
from ..errors import InputError, refusing_damage
from ..unit_names import length_unit, seconds_per
from ..units import MICROMETRE
from .acquisition import Source

MOST_VOXELS = 2**28  # in one frame
MICROMETRES = {"nm": 1e-3, MICROMETRE: 1.0, "mm": 1e3, "cm": 1e4, "m": 1e6}


@dataclass(frozen=True)
class Calibration:
    """What a file states: µm per voxel along x, y and z, and seconds per frame. None where it states nothing."""

    x: float | None = None
    y: float | None = None
    z: float | None = None
    frame_interval: float | None = None


class LabelTiff:
    """An open TIFF. Its frames come as (Y, X) or (Z, Y, X), whatever the order in the file."""

    def __init__(self, tiff: Any, name: str, axes: str | None, one_frame: bool) -> None:
        self._tiff, self._series, self.name = tiff, tiff.series[0], name
        if len(tiff.series) > 1:
            raise InputError(f"{name} holds {len(tiff.series)} separate images. Save each movie as one stack.")
        self._shape = tuple(size for size in self._series.shape if size > 1)
        self._axes = self._named_axes(axes, one_frame)
        self.frames = self._shape[self._axes.index("T")] if "T" in self._axes else 1
        self.dimensions = 3 if "Z" in self._axes else 2
        if (voxels := prod(self._shape) // self.frames) > MOST_VOXELS:
            raise InputError(f"A frame of {name} has {voxels:,} voxels; the limit is {MOST_VOXELS:,}. Crop or bin it.")

    def frame(self, number: int) -> Array:
        planes: Array = np.arange(prod(self._shape[:-2])).reshape(self._shape[:-2])
        if "T" in self._axes:
            planes = planes.take(number, self._axes.index("T"))
        image = self._planes(planes.ravel().tolist()).reshape(*planes.shape, *self._shape[-2:])
        own = self._axes.replace("T", "")
        return image.transpose([own.index(axis) for axis in "ZYX" if axis in own])

    def calibration(self) -> Calibration:
        if self._tiff.is_ome:
            pixels = ElementTree.fromstring(self._tiff.ome_metadata).find(".//{*}Pixels").attrib
            x, y, z = (
                _length(pixels.get(f"PhysicalSize{axis}"), pixels.get(f"PhysicalSize{axis}Unit", "µm"))
                for axis in "XYZ"
            )
            return Calibration(x, y, z, _interval(pixels.get("TimeIncrement"), pixels.get("TimeIncrementUnit", "s")))
        stated = self._tiff.imagej_metadata or {}
        unit, per_unit = stated.get("unit"), self._series.keyframe.resolution
        return Calibration(
            _length(per_unit[0] and 1 / per_unit[0], unit),
            _length(per_unit[1] and 1 / per_unit[1], stated.get("yunit", unit)),
            _length(stated.get("spacing"), stated.get("zunit", unit)),
            _interval(stated.get("finterval"), stated.get("tunit", "sec")),
        )

    def _planes(self, numbers: list[int]) -> Array:
        series, plane = self._series, prod(self._shape[-2:])
        if series.dataoffset is not None:  # the only way into ImageJ's large files, which list just their first page
            kind, file = series.dtype.newbyteorder(self._tiff.byteorder), self._tiff.filehandle
            return np.stack(
                [file.read_array(kind, plane, series.dataoffset + n * plane * kind.itemsize) for n in numbers]
            )
        pages, within = np.divmod(numbers, series.keyframe.size // plane)  # a page may hold several planes
        wanted, which = np.unique(pages, return_inverse=True)
        stack = self._tiff.asarray(key=wanted.tolist(), series=series, maxworkers=1).reshape(len(wanted), -1, plane)
        return stack if stack.shape[1] == 1 else stack[which, within]

    def _named_axes(self, given: str | None, one_frame: bool) -> str:
        stated = "".join(axis for axis, size in zip(self._series.axes, self._series.shape, strict=True) if size > 1)
        if "C" in stated or stated.endswith("S"):
            raise InputError(f"{self.name} has colours or channels. Save the labels alone, one whole number per cell.")
        if given:
            axes = given.upper()
            if len(axes) == len(self._series.shape):
                axes = "".join(axis for axis, size in zip(axes, self._series.shape, strict=True) if size > 1)
        elif set(stated) <= set("TZYX"):
            axes = stated
        elif len(stated) == 3 and not one_frame:
            raise InputError(
                f"{self.name} has three axes, {self._shape}, and does not say whether the first is time or depth. "
                "For a 2-D movie, give the axes as TYX (--axes TYX)."
            )
        else:
            axes = "TZYX"[-len(stated) :]
        if (
            len(axes) != len(self._shape)
            or "".join(sorted(axes)) not in ("XY", "TXY", "XYZ", "TXYZ")
            or "T" in axes[-2:]
        ):
            raise InputError(
                f"The axes {axes} do not fit {self.name}, whose shape is {self._shape}. Give one letter per axis, "
                "such as TYX or TZYX; time cannot be one of the last two."
            )
        return axes


@contextmanager
def open_labels(file: Source, axes: str | None, one_frame: bool) -> Iterator[LabelTiff]:
    """Open a TIFF. With `one_frame`, three unnamed axes are (Z, Y, X)."""
    import tifffile

    with file.open("rb") as stream:
        with refusing_damage(file.name, "TIFF"):
            tiff = tifffile.TiffFile(stream, name="labels.tif", _multifile=False)  # OME may not name other files
            labels = LabelTiff(tiff, file.name, axes, one_frame)
        with tiff:
            yield labels


def is_movie(file: Source, axes: str | None = None) -> bool:
    """Whether a TIFF has a time axis, and so is a movie of its own rather than one frame of its folder's."""
    with open_labels(file, axes, one_frame=True) as tiff:
        return tiff.frames > 1


def _length(value: Any, unit: Any) -> float | None:
    return _scaled(value, MICROMETRES.get(length_unit(str(unit)) or str(unit).lower()))


def _scaled(value: Any, factor: float | None) -> float | None:
    scaled = float(value or 0) * (factor or 0)
    return scaled if 0 < scaled < np.inf else None


def _interval(step: Any, unit: Any) -> float | None:
    """A step of exactly 1 is what programs write when nobody told them."""
    return None if float(step or 0) == 1 else _scaled(step, seconds_per(str(unit)))
