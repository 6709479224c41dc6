"""What each file is, by its content, and which files belong together."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import PurePosixPath
from typing import NamedTuple

import pandas as pd

from ..errors import InputError
from ..surfaces import MESH_SUFFIXES, Acquisition, is_movie
from . import shapes
from .assemble import assemble
from .companions import companion_of
from .files import File, natural_order
from .geff import geff_metadata, read_geff
from .layouts import NoTracks
from .mtrackj import read_mdf
from .options import ReadOptions
from .sheets import parquet_table, workbook_tables
from .spots import Part, Spots
from .table import Body, Table
from .tabular import read_table
from .text import decode, delimited_table
from .trackmate import read_xml

_WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_TIFF = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_UTF16 = (b"\xff\xfe", b"\xfe\xff")
_OTHER_CONTENT = {
    b"\x89HDF": "is an HDF5 file, such as an Imaris image or a btrack or ilastik project. Export its tracks as CSV.",
    b"\x1f\x8b": "is compressed with gzip. Unpack it, or bring it in a zip.",
    b"RDX": "holds R objects. In R, write the tracks with write.csv(as.data.frame(tracks)).",
    b"%PDF": "is a PDF document, not a table.",
    b"\x89PNG": "is a picture. Bring tracks, or label images as TIFF.",
    b"\xff\xd8\xff": "is a picture. Bring tracks, or label images as TIFF.",
}


class Request(NamedTuple):
    """What one input is read with."""

    options: ReadOptions
    movie: str
    uropods: pd.DataFrame | None
    parsing: AbstractContextManager[object]  # held while a table is parsed

    @property
    def acquisition(self) -> Acquisition:
        return shapes.acquisition(self.options, self.movie, self.uropods)


@dataclass(kw_only=True, eq=False)
class Input:
    """What makes one movie: a file, a sheet, or a folder of frames. It has either `read` or `error`."""

    name: str
    files: list[File]
    read: Callable[[Request], Part] | None = None
    error: InputError | None = None
    format: str = ""
    table: Table | None = None
    mapping: dict[str, str] = field(default_factory=dict)
    has_surfaces: bool = False

    @property
    def folder(self) -> PurePosixPath:
        return PurePosixPath(self.name).parent


def find_inputs(files: Sequence[File], options: ReadOptions, designed: Collection[object]) -> list[Input]:
    """`designed` holds the names that have a row in the design table."""
    inputs, files = _graphs(files)
    meshes, images = [], []
    for file in files:
        if file.path.suffix.lower() in MESH_SUFFIXES:
            meshes.append(file)
        elif file.start(4) in _TIFF:
            images.append(file)
        else:
            try:
                inputs += open_file(file, options)
            except InputError as error:
                inputs.append(Input(name=file.name, files=[file], error=error))
    inputs = _with_companions(inputs)
    movies = _label_images(images, inputs, options)
    lineages = {file for movie in movies for file in movie.files}
    inputs = [found for found in inputs if found.files[0] not in lineages] + movies + _meshes(meshes, designed)
    order = {file: place for place, file in enumerate(files)}
    return sorted(inputs, key=lambda found: order.get(found.files[0], -1))


def open_file(file: File, options: ReadOptions) -> list[Input]:
    """The inputs of a file that stands alone: one, or one per sheet."""
    start = file.start(512)
    if start.startswith(_WORKBOOK):
        tables = workbook_tables(file, options)
    elif start.startswith(b"PAR1"):
        tables = [parquet_table(file, options)]
    elif what := next((what for magic, what in _OTHER_CONTENT.items() if start.startswith(magic)), None):
        raise NoTracks(f"{file.name} {what}")
    elif start.count(b"\0") > 8 and not start.startswith(_UTF16):
        raise NoTracks(f"{file.name} is not a file of tracks in any format that can be read. Export a CSV table.")
    else:
        text = decode(file)
        first = next((line.strip() for line in text.head if line.strip()), "")
        if re.match(r"<[?!\w]", first):
            return [_spots_input(file.name, [file], "XML", partial(read_xml, text))]
        if re.fullmatch(r"MTrackJ \S+ Data File", first):
            return [_spots_input(file.name, [file], "MTrackJ", partial(read_mdf, text))]
        tables = [delimited_table(text, options.decimal)] if first else []
    if not tables:
        raise NoTracks(f"{file.name} is empty.")
    return [table_input(table, [file]) for table in tables]


def table_input(table: Table, files: list[File], companions: Sequence[Table] = ()) -> Input:
    mapping: dict[str, str] = {}
    has_outlines = "vertex" in table.layout.roles

    def read(request: Request) -> Part:
        if has_outlines:
            return shapes.outline_part(table, request.options, request.acquisition, mapping)

        def load(labels: Collection[str]) -> Body:
            with request.parsing:
                return table.load(labels)

        return assemble(read_table(replace(table, load=load), request.options, mapping, companions), request.options)

    return Input(
        name=table.name,
        format=table.layout.name,
        files=files,
        read=read,
        table=table,
        mapping=mapping,
        has_surfaces=has_outlines,
    )


def _spots_input(name: str, files: list[File], format: str, read: Callable[[], Spots]) -> Input:
    return Input(name=name, files=files, format=format, read=lambda request: assemble(read(), request.options))


def _graphs(files: Sequence[File]) -> tuple[list[Input], list[File]]:
    """The GEFF folders, and the files outside any zarr folder."""
    graphs, stores = [], set()
    for file in files:
        if file.path.name in (".zgroup", ".zarray", ".zattrs", "zarr.json"):
            stores.add(file.path.parent)
        if metadata := geff_metadata(file):
            folder = file.path.parent
            name = _folder_name(file)
            own = [other for other in files if other.path.is_relative_to(folder)]
            graphs.append(_spots_input(name, own, "GEFF", partial(read_geff, name, folder, metadata)))
    return graphs, [file for file in files if not stores or stores.isdisjoint(file.path.parents)]


def _folder_name(file: File, up: int = 1) -> str:
    """The name of the folder `up` levels above a file, even if names are relative to that folder."""
    parts = PurePosixPath(file.name).parts
    return "/".join(parts[:-up]) or (file.path.parent.name if len(parts) == 1 else "meshes")


def _with_companions(inputs: list[Input]) -> list[Input]:
    """Hand Imaris's other statistics and TrackMate's edges to the spots that they belong to."""
    helpers = defaultdict(list)
    for found in inputs:
        if found.table and found.table.layout.companion:
            helpers[found.folder].append((found, found.table))
    joined, used = [], set[Input]()
    for found in inputs:
        own = {
            other: table for other, table in helpers[found.folder] if found.table and companion_of(found.table, table)
        }
        if own and found.table:
            found = table_input(found.table, [*found.files, *(other.files[0] for other in own)], list(own.values()))
        joined.append(found)
        used |= own.keys()
    return [found for found in joined if found not in used]


def _meshes(files: list[File], designed: Collection[object]) -> list[Input]:
    """Folders of meshes that lie side by side are the cells of one movie, unless the design lists them."""
    movies = defaultdict(list)
    for file in files:
        movies[file.path.parent if _folder_name(file) in designed else file.path.parent.parent].append(file)

    def movie(own: list[File]) -> Input:
        several = len({file.path.parent for file in own}) > 1
        return Input(
            name=_folder_name(own[0], 2 if several else 1),
            files=own,
            format="meshes",
            read=lambda request: shapes.mesh_part(own, request.options, request.acquisition),
            has_surfaces=True,
        )

    return [movie(own) for own in movies.values()]


def _label_images(files: list[File], others: list[Input], options: ReadOptions) -> list[Input]:
    """TIFFs as movies, unless they were merely found beside tracks: those are the microscope's images."""
    lineages = {
        found.files[0].path.parent: found
        for found in others
        if found.table and re.fullmatch(r"(res|man)_track\.txt", found.files[0].path.name)
        if len(found.table.header.columns) == 4
    }
    has_tracks = any(_holds_positions(found) for found in others)
    series = defaultdict(list)
    for file in files:
        series[file.path.parent, re.sub(r"\d+", "", file.path.stem)].append(file)

    def movie(name: str, own: list[File], lineage: Input | None) -> Input:
        return Input(
            name=name,
            files=own + (lineage.files if lineage else []),
            format="label images",
            read=lambda request: shapes.label_part(
                own, lineage.table if lineage else None, request.options, request.acquisition
            ),
            has_surfaces=True,
        )

    inputs = []
    for (folder, _), own in series.items():
        own.sort(key=lambda file: natural_order(file.name))
        alone = sum(other == folder for other, _ in series) == 1
        name = _folder_name(own[0]) if len(own) > 1 and alone else own[0].name
        lineage = lineages.get(folder)
        if not own[0].listed and not lineage and (has_tracks or lineages):
            error = NoTracks(
                f"{name} is taken for images that the tracks beside it came from. To read masks, bring them alone."
            )
            inputs.append(Input(name=name, files=own, error=error))
            continue
        try:
            stacks = len(own) == 1 or is_movie(own[0], options.axes)
        except InputError as error:
            inputs.append(Input(name=name, files=own, error=error))
            continue
        inputs += [movie(file.name, [file], lineage) for file in own] if stacks else [movie(name, own, lineage)]
    return inputs


def is_uropod_table(found: Input) -> bool:
    return bool(found.table) and not found.has_surfaces and "uropod" in PurePosixPath(found.name).name.lower()


def _holds_positions(found: Input) -> bool:
    if found.table is None:
        return found.format in ("GEFF", "MTrackJ") or (found.format == "XML" and b"<Track" in found.files[0].start(512))
    return bool(found.table.layout.needs) and not found.table.layout.refusal and not is_uropod_table(found)
