"""ImageJ's regions of interest as outlines, and which cell and frame each of them shows."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import PurePosixPath
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .. import MICROMETRE, Array, InputError, Tracks, refusing_damage, report_progress
from ..result import single_threaded_blas
from ..unit_names import PIXEL
from .acquisition import Acquisition, Source
from .axis import READING
from .boundary import closed_outline
from .collection import Collection
from .links import Links, Places
from .unlinked import Unlinked

LARGEST_ROI = 2**24  # bytes
AREAS = ("POLYGON", "RECT", "OVAL", "FREEHAND", "TRACED")
NO_AREA, TWICE = "ROIs that are no area", "duplicate ROIs of a cell in one frame"
# Names say which cell is which if this share of the ROIs is followed by one of its cell nearby.
LEAST_LINKED = 0.3
BATCH = 256
_NUMBER = re.compile(r"[0-9]{1,9}")


class Roi(NamedTuple):
    """In pixels, from the centre of the first."""

    stem: str
    name: str
    group: int
    position: int  # in the stack, from 1; 0 if it has none
    vertices: Array
    centroid: Array = np.empty(0)
    radius: float = 0.0


class Naming(NamedTuple):
    cells: list[str]
    frames: list[int]
    words: str


def is_roi(start: bytes) -> bool:
    return start.startswith(b"Iout\0")


@single_threaded_blas()
def read_rois(files: Sequence[Source], acquisition: Acquisition = Acquisition(), name: str = "the ROIs") -> Tracks:
    """Read one movie's ROI files. Cell and frame come from their names and their positions in the stack."""
    collection, rois = _load_all(files, name)
    naming = _naming(rois, name, acquisition.trust_labels)
    collection.notes.append(naming.words)
    keys, scale = list(zip(naming.cells, naming.frames, strict=True)), acquisition.pixel_size or 1
    copies = Counter(keys)
    for done, (roi, (cell, frame)) in enumerate(zip(rois, keys, strict=True)):
        report_progress(0.1 + (READING - 0.1) * done / len(rois), "Measuring outlines")
        if copies[cell, frame] > 1:
            collection.dropped[TWICE] += 1
        else:
            collection.add(cell, frame, roi.stem, partial(closed_outline, roi.vertices * scale), roi.centroid * scale)
    collection.rows.sort(key=lambda row: (len(row.cell), row.cell))
    return collection.tracks(acquisition, MICROMETRE if acquisition.pixel_size else PIXEL)


@single_threaded_blas()
def unlinked_rois(files: Sequence[Source], acquisition: Acquisition, name: str) -> Unlinked:
    """The same ROIs, if their names and positions need tell only the frame."""
    (collection, rois), scale = _load_all(files, name), acquisition.pixel_size or 1
    if not (clocks := {tuple(naming.frames): None for naming in _namings(rois)}):
        raise InputError(f"The ROIs in {name} do not say which frame they show.")
    for roi in rois:
        collection.add("", 0, roi.stem, partial(closed_outline, roi.vertices * scale), roi.centroid * scale)
    return Unlinked(collection, list(map(np.array, clocks)))


def _load_all(files: Sequence[Source], name: str) -> tuple[Collection, list[Roi]]:
    collection, rois = Collection("ImageJ ROIs"), []
    for done, file in enumerate(files):
        report_progress(0.1 * done / len(files), "Reading ROIs")
        if roi := _load(file):
            rois.append(roi)
        else:
            collection.dropped[NO_AREA] += 1
    if not rois:
        raise InputError(f"{name} holds only points and lines. Outlines must be area selections, such as polygons.")
    rois = [roi for first in range(0, len(rois), BATCH) for roi in _placed(rois[first : first + BATCH])]
    return collection, rois


@contextmanager
def open_roi(file: Source) -> Iterator[Any]:
    """roifile's `ImagejRoi`."""
    from roifile import ImagejRoi

    with refusing_damage(file.name, "ImageJ ROI"), file.open("rb") as stream:
        if stream.seek(0, 2) > LARGEST_ROI:
            raise InputError(f"{file.name} is larger than the limit of {LARGEST_ROI // 2**20} MiB for one ROI.")
        stream.seek(0)
        yield ImagejRoi.frombytes(stream.read())


def _load(file: Source) -> Roi | None:
    """None if it encloses no area."""
    with open_roi(file) as roi:
        if roi.roitype.name not in AREAS or roi.subtype.name in ("TEXT", "IMAGE"):
            return None
        vertices = np.asarray(roi.coordinates(), float) - 0.5  # ImageJ measures from the first pixel's corner
    if len(vertices) < 3 or not np.isfinite(vertices).all():
        return None
    position = roi.t_position or roi.position or roi.z_position
    return Roi(PurePosixPath(file.name).stem, roi.name, roi.group, max(position, 0), vertices)


def _placed(rois: list[Roi]) -> list[Roi]:
    """With the centroid of each area, as ImageJ and trackers give it; of its vertices if it encloses nothing."""
    counts = np.array([len(roi.vertices) for roi in rois])
    starts, points = counts.cumsum() - counts, np.concatenate([roi.vertices for roi in rois]) @ (1, 1j)
    origins = points[starts]
    points -= origins.repeat(counts)
    following = np.roll(points, -1)  # after an outline's last vertex comes the next one's first, which is 0 too
    twice = (points.conj() * following).imag
    area, swept, moment, mean, square = (
        np.add.reduceat(terms, starts)
        for terms in (twice, np.abs(twice), twice * (points + following), points, (points * points.conj()).real)
    )
    centres = np.divide(moment, 3 * area, out=mean / counts, where=np.abs(area) > swept / 100)
    radii = np.sqrt(((square - 2 * (centres.conj() * mean).real) / counts + np.abs(centres) ** 2).clip(0))
    places = zip(rois, (origins + centres)[:, None].view(float), radii.tolist(), strict=True)
    return [roi._replace(centroid=centroid, radius=radius) for roi, centroid, radius in places]


def _naming(rois: list[Roi], name: str, trusted: bool) -> Naming:
    """Of the ways to read the names, the one under which most outlines stay near their cell's previous one."""
    scored = [(_near_steps(rois, naming), naming) for naming in _namings(rois)]
    if not scored:
        raise InputError(
            f"The ROIs in {name} do not say which frame they show. Name them FRAME-CELL, as in 12-3.roi, or let the "
            "ROI Manager associate them with slices."
        )
    near, best = max(scored, key=lambda pair: pair[0])
    if near < 0 or (not trusted and (near < LEAST_LINKED * len(rois) or _links(rois, best).were_never_made)):
        raise InputError(
            f"The names of the ROIs in {name} do not follow cells from frame to frame. Track the cells, and bring the "
            "table of tracks too, or name the ROIs FRAME-CELL, as in 12-3.roi. If they are tracked after all, choose "
            "Trust the labels (--trust-labels)."
        )
    return best


def _namings(rois: list[Roi]) -> Iterator[Naming]:
    stems, one = [roi.stem for roi in rois], [""] * len(rois)
    numbers = [list(_NUMBER.finditer(stem)) for stem in stems]
    # The ROI Manager's own names are slice-y-x, and tell no cell.
    automatic = np.mean([_names_its_place(roi) for roi in rois]) > 0.5
    by_number = []
    for place in range(min(*map(len, numbers), 1 if automatic else 4)):
        found = [own[place] for own in numbers]
        rest = [(stem[: at.start()] + stem[at.end() :]).strip("-_ .") for stem, at in zip(stems, found, strict=True)]
        by_number.append((one if automatic else rest, [int(at[0]) for at in found]))
    groups = [str(roi.group) for roi in rois]
    if all(roi.position for roi in rois) and len({roi.position for roi in rois}) > 1:
        frames, clock = [roi.position - 1 for roi in rois], "Frames are the ROIs' positions in the stack, less one"
        copies = [re.sub(r"-[0-9]+$", "", stem) for stem in stems]  # as the ROI Manager saves equal names
        named = [] if automatic else [[roi.name for roi in rois], *(cells for cells, _ in by_number), copies]
        options = [*((cells, frames, "their names") for cells in named), (groups, frames, "their groups")]
    else:
        clock = "Frames are a number in the ROIs' names"
        options = [(cells, frames, "the rest") for cells, frames in by_number if len(set(frames)) > 1]
    for cells, frames, source in options:
        cells = ["1"] * len(rois) if len(set(cells)) == 1 and cells[0] in ("", "0") else cells
        example = f"{stems[-1]} is cell {cells[-1]} in frame {frames[-1]}"
        yield Naming(cells, frames, f"{clock}, and cells come from {source}: {example}.")


def _names_its_place(roi: Roi) -> bool:
    found = re.fullmatch(r"[0-9]{4,9}-([0-9]{4,9})-([0-9]{4,9})(-[0-9]+)?", roi.stem)
    return bool(found and np.hypot(*(roi.centroid - (int(found[2]), int(found[1])))) < roi.radius)


def _near_steps(rois: list[Roi], naming: Naming) -> int:
    """The steps that are shorter than the cell is wide; −1 if cells are often in two places at once."""
    cell, frame = pd.factorize(np.array(naming.cells, object))[0], np.array(naming.frames)
    order = np.lexsort((frame, cell))
    same, later = np.diff(cell[order]) == 0, np.diff(frame[order])
    if np.count_nonzero(same & (later == 0)) > len(rois) / 20:
        return -1
    centroid, radius = np.array([roi.centroid for roi in rois])[order], np.array([roi.radius for roi in rois])[order]
    near = np.linalg.norm(np.diff(centroid, axis=0), axis=1) < radius[1:] + radius[:-1]
    return int(np.count_nonzero(same & (later > 0) & near))


def _links(rois: list[Roi], naming: Naming) -> Links:
    names = {cell: int(cell) if _NUMBER.fullmatch(cell) else -at for at, cell in enumerate(naming.cells, 1)}
    frames: dict[int, Places] = defaultdict(dict)
    for roi, cell, frame in zip(rois, naming.cells, naming.frames, strict=True):
        frames[frame][names[cell]] = roi.centroid.tolist(), roi.radius
    links = Links()
    for frame, places in frames.items():
        links.add(frames.get(frame - 1, {}), places)
    return links
