"""A movie of labels, each label a tracked cell."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import scipy

from .. import MICROMETRE, Array, InputError, Tracks, refusing_damage, report_progress
from ..result import single_threaded_blas
from ..unit_names import PIXEL
from .acquisition import Acquisition, Source, by_frame
from .axis import READING
from .boundary import IN_PIECES
from .collection import Collection
from .label_files import Opener, open_labels
from .links import Links, Places
from .masks import regions_in
from .tiff import Calibration, TiffStack
from .unlinked import Unlinked

# A z step above this share of the cell's radius leaves errors comparable to real changes between frames.
COARSE_Z = 0.2


class _Movie(NamedTuple):
    collection: Collection
    links: Links
    radii: list[float]
    spacing: Array
    length_unit: str
    stated: Calibration


@single_threaded_blas()
def read_labels(
    files: Sequence[Source], acquisition: Acquisition = Acquisition(), opener: Opener = open_labels
) -> Tracks:
    """Read one movie of tracked labels, 2-D or 3-D: a file with a time axis, or a file per frame."""
    name, (collection, links, radii, _, length_unit, stated) = files[0].name, _measure(files, acquisition, opener)
    in_pieces = len(collection.unusable.get(IN_PIECES, ())) > len(radii) / 2
    if (links.were_never_made or in_pieces) and not acquisition.trust_labels:
        raise InputError(
            f"The labels in {name} are not tracked cells: they jump between cells, or each covers several. Track the "
            "cells, and bring the table of tracks too, or labels in which a cell keeps its number. If they are "
            "tracked after all, choose Trust the labels (--trust-labels)."
        )
    if links.swaps:
        collection.notes.append(f"In {links.swaps:,} of {links.steps:,} steps a label jumps to where another just was.")
    collection.rows.sort(key=lambda row: int(row.cell))
    interval = acquisition.frame_interval or stated.frame_interval
    return collection.tracks(replace(acquisition, frame_interval=interval), length_unit)


@single_threaded_blas()
def unlinked_labels(files: Sequence[Source], acquisition: Acquisition, opener: Opener = open_labels) -> Unlinked:
    """The same movie, if its labels need not follow cells. The tracks of a 2-D movie may be in its pixels."""
    movie = _measure(files, acquisition, opener, tracked=False)
    in_pixels = [1 / movie.spacing[0]] * (not acquisition.pixel_size and len(set(movie.spacing)) == 1)
    return Unlinked(movie.collection, [np.array([row.frame for row in movie.collection.rows])], [1.0, *in_pixels])


def _measure(files: Sequence[Source], acquisition: Acquisition, opener: Opener, tracked: bool = True) -> _Movie:
    name = files[0].name
    with opener(files[0], acquisition.axes, len(files) > 1) as first, refusing_damage(name, "TIFF"):
        stated, dimensions, total = first.calibration(), first.dimensions, first.frames * len(files)
    if total == 1:
        raise InputError(
            f"{name} is a single {dimensions}-D image, not a movie. Give a file for every frame or, if its slices "
            "are time points, give the axes as TYX (--axes TYX)."
        )
    spacing, length_unit = _spacing(name, stated, acquisition, dimensions)
    collection = Collection("label images")
    if length_unit == MICROMETRE:
        source = "as given" if acquisition.pixel_size else "as the file states"
        collection.notes.append(f"A voxel is {' × '.join(f'{size:.4g}' for size in spacing)} µm, {source}.")
    places: Places = {}
    radii, links, last_frame = [], Links(), -2
    for done, (frame, place, image) in enumerate(_frames(files, acquisition.axes, opener)):
        report_progress(READING * done / total, f"Measuring frame {done + 1:,} of {total:,}")
        before, places = places if frame == last_frame + 1 else {}, {}
        for label, centroid, radius, mask in regions_in(image if tracked else _numbered(image), spacing, place):
            places[label] = centroid.tolist(), radius
            collection.add(str(label), frame, f"{place}, label {label}", mask.boundary, centroid)
            radii.append(radius)
        links.add(before, places)
        last_frame = frame
    if len(spacing) == 3 and radii and (share := float(spacing[2] / np.median(radii))) > COARSE_Z:
        collection.coarse_z = share
        collection.notes.append(
            f"The z step is {share:.0%} of a cell's radius. That adds noise to the shape variables and shortens their "
            "fitted times, whose upper limits are raised for it."
        )
    return _Movie(collection, links, radii, spacing, length_unit, stated)


def _numbered(image: Array) -> Array:
    """A binary mask with a number for each of its pieces; any other as it is."""
    inside = image != 0
    return scipy.ndimage.label(inside)[0] if (image[inside] == image.max()).all() else image


def _frames(files: Sequence[Source], axes: str | None, opener: Opener) -> Iterator[tuple[int, str, Array]]:
    """Each frame's number, its name for messages, and its image."""
    single, shape = len(files) == 1, None
    for offset, file in ({0: files[0]} if single else by_frame(files)).items():
        with opener(file, axes, not single) as labels:
            if labels.frames > 1 and not single:
                raise InputError(
                    f"{file.name} is a whole movie, among files of one frame each. Put it in another folder."
                )
            for number in range(labels.frames):
                with refusing_damage(file.name, "TIFF" if isinstance(labels, TiffStack) else "array"):
                    image = labels.frame(number)
                if (shape := shape or image.shape) != image.shape:
                    raise InputError(f"{file.name} has the size {image.shape}, but earlier frames have {shape}.")
                yield offset + number, f"{file.name}, frame {number}" if single else file.name, image


def _spacing(name: str, stated: Calibration, given: Acquisition, dimensions: int) -> tuple[Array, str]:
    """The size of a voxel along x, y[, z], and its unit."""
    if dimensions == 3 and given.pixel_size and not given.z_size:
        raise InputError(f"{name} is 3-D: with the pixel size, give the z size too (--z-size).")
    sizes = [given.pixel_size or stated.x, given.pixel_size or stated.y, given.z_size or stated.z][:dimensions]
    if None not in sizes:
        return np.array(sizes), MICROMETRE
    if dimensions == 2:
        return np.ones(2), PIXEL
    if sizes[0] and sizes[1]:
        raise InputError(f"{name} states its pixel size but no z step. Give the z size in µm (--z-size).")
    raise InputError(
        f"{name} is 3-D and states no voxel size. Give the pixel size and the z size in µm (--pixel-size, --z-size) "
        "or, if it is a 2-D movie, the axes TYX (--axes TYX)."
    )
