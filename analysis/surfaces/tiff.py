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
from ..unit_names import believed_seconds, length_unit
from ..units import MICROMETRE
from .acquisition import Source

MOST_VOXELS = 2**28  # in one frame
STEADY = 0.3  # the range of the waits between frames, over their mean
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
            element = ElementTree.fromstring(self._tiff.ome_metadata).find(".//{*}Pixels")
            pixels = element.attrib
            x, y, z = (
                _length(pixels.get(f"PhysicalSize{axis}"), pixels.get(f"PhysicalSize{axis}Unit", "µm"))
                for axis in "XYZ"
            )
            increment = _interval(pixels.get("TimeIncrement"), pixels.get("TimeIncrementUnit", "s"))
            return Calibration(x, y, z, increment or _interval_of_planes(element))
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
        if ("C" in stated and not given) or stated.endswith("S"):
            raise InputError(
                f"{self.name} has colours or channels. Save the labels alone, one whole number per cell. If its axes "
                f"({stated}, of sizes {self._shape}) are merely misnamed, give the right ones, such as --axes TZYX."
            )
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
    size = float(value or 0) * MICROMETRES.get(length_unit(str(unit)) or str(unit).lower(), 0)
    return size if 0 < size < np.inf else None


def _interval(step: Any, unit: Any) -> float | None:
    return believed_seconds(float(step or 0), str(unit))


def _interval_of_planes(pixels: Any) -> float | None:
    """From the time stamp of each frame's first plane, if those are evenly spaced."""
    planes = [plane.attrib for plane in pixels.findall("{*}Plane") if "DeltaT" in plane.attrib]
    stamps = {int(plane["TheT"]): float(plane["DeltaT"]) for plane in planes if int(plane["TheZ"]) == 0}
    if len(stamps) < 2:
        return None
    frames, times = np.transpose(sorted(stamps.items()))
    steps = np.diff(times) / np.diff(frames)
    is_even = np.ptp(steps) < STEADY * steps.mean()
    return _interval(f"{steps.mean():.6g}", planes[0].get("DeltaTUnit", "s")) if is_even else None
