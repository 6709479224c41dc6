"""Every kind of file, with how it is recognised and read. What the columns of a table mean is in `LAYOUTS`."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial

from ..errors import InputError, NoTracks
from ..surfaces import MESH_SUFFIXES, NUMPY, is_roi
from .assembly import assemble
from .containers import is_r_data, matlab_grids, r_grids
from .files import PROJECTS, WORKBOOKS, File, zip_with
from .inputs import Format, Input, Request, spots_input
from .ome_zarr import ome_label_inputs
from .options import ReadOptions
from .shapes import is_label_png, label_inputs, mesh_inputs, read_outline_table, roi_inputs
from .spots import InputTracks, Spots
from .tables import Grid, parquet_grids, read_table, recognise, text_grids, workbook_grids
from .text import decode
from .trackers import (
    LAYOUTS,
    geff_inputs,
    is_btrack,
    is_immunemap,
    is_xml,
    read_btrack,
    read_detections,
    read_immunemap,
    read_mdf,
    read_session,
    xml_with,
)


def table_input(grid: Grid, files: list[File]) -> Input:
    table = recognise(grid, LAYOUTS)
    found = Input(name=table.name, format=table.layout.name, files=files, table=table)
    found.has_surfaces = "vertex" in table.layout.roles
    found.accepts = partial(table.layout.companions.accepts, table) if table.layout.companions else None

    def read(request: Request) -> InputTracks:
        if found.has_surfaces:
            return read_outline_table(table, request, found.mapping)
        return assemble(read_table(table, request.options, found.mapping, request.companions), request.options)

    found.read = read
    return found


def _tables(recognises: Callable[[File], bool], grids: Callable[[File, ReadOptions], list[Grid]]) -> Format:
    def inputs(files: Sequence[File], options: ReadOptions) -> list[Input]:
        if not (found := grids(files[0], options)):
            raise NoTracks(f"{files[0].name} is empty.")
        return [table_input(grid, [*files]) for grid in found]

    return Format(recognises, inputs)


def _spots(name: str, recognises: Callable[[File], bool], read: Callable[[File, ReadOptions], Spots]) -> Format:
    return Format(recognises, lambda files, _: [spots_input(f.name, [f], name, partial(read, f)) for f in files])


def _zarr_inputs(files: Sequence[File], options: ReadOptions) -> list[Input]:
    """Labels beside a graph are those that it was made from."""
    return geff_inputs(files, options) or ome_label_inputs(files)


def _refused(recognises: Callable[[File], bool], finding: str, advice: str = "") -> Format:
    def refuse(files: Sequence[File], _: ReadOptions) -> list[Input]:
        raise NoTracks(f"{files[0].name} {finding}", advice)

    return Format(recognises, refuse)


def _starts(*signatures: bytes) -> Callable[[File], bool]:
    return lambda file: file.start(512).startswith(signatures)


def _first_line(pattern: str) -> Callable[[File], bool]:
    return lambda file: re.fullmatch(pattern, decode(file).first_line) is not None


def _is_binary(file: File) -> bool:
    return file.start(512).count(b"\0") > 8 and file.start(2) not in (b"\xff\xfe", b"\xfe\xff")


# A file belongs to the first that recognises it. Those after `_is_binary` are text.
FORMATS = (
    Format(lambda file: file.in_zarr, _zarr_inputs, together=True),
    Format(lambda file: file.path.suffix.lower() in MESH_SUFFIXES, mesh_inputs, together=True),
    Format(lambda file: is_roi(file.start(8)), roi_inputs, together=True),
    Format(_starts(b"II*\0", b"MM\0*", b"II+\0", b"MM\0+", NUMPY), label_inputs, together=True),
    Format(is_label_png, label_inputs, together=True),
    _refused(zip_with(*PROJECTS), "is an amoeboid project.", "It opens on its own."),
    _tables(zip_with(*WORKBOOKS), workbook_grids),
    _tables(_starts(b"\xd0\xcf\x11\xe0"), workbook_grids),
    _tables(_starts(b"PAR1"), parquet_grids),
    _tables(_starts(b"MATLAB 5.0", b"MATLAB 7.3"), matlab_grids),
    _tables(is_r_data, r_grids),
    _spots("btrack HDF5", is_btrack, read_btrack),
    _refused(_starts(b"\x89HDF"), "is an HDF5 file without btrack's tracks.", "Export its tracks as CSV."),
    _refused(_starts(b"\x1f\x8b"), "is compressed with gzip.", "Unpack it, or bring it in a zip."),
    _refused(_starts(b"%PDF", b"PK\x03\x04"), "is a document, not a table."),
    _refused(
        _starts(b"\x89PNG", b"\xff\xd8\xff"),
        "is a picture.",
        "Bring tracks, or labels as TIFF or *masks.png.",
    ),
    _refused(_is_binary, "is not a file of tracks in any format that can be read.", "Export a CSV table."),
    _spots("TrackMate XML", xml_with("TrackMate"), read_session),
    _spots("TrackMate simple XML", xml_with("Tracks"), read_detections),
    _spots("Icy XML", xml_with("trackgroup"), read_detections),
    _spots("ISBI XML", xml_with("TrackContestISBI2012"), read_detections),
    _refused(is_xml, "is XML or HTML without tracks.", "Bring the XML of TrackMate or Icy, or a table of positions."),
    _spots("Immunemap JSON", is_immunemap, read_immunemap),
    _spots("MTrackJ", _first_line(r"MTrackJ \S+ Data File"), read_mdf),
    _tables(lambda _: True, text_grids),
)


def find_inputs(files: Sequence[File], options: ReadOptions) -> list[Input]:
    """The inputs that these files make, in their order, each with its companions."""
    inputs, waiting = [], defaultdict(list)
    for file in files:
        try:
            format = next(format for format in FORMATS if format.recognises(file))
            if format.together:
                waiting[format].append(file)
            else:
                inputs += format.inputs([file], options)
        except InputError as error:
            inputs.append(Input(name=file.name, files=[file], error=error))
    inputs += [found for format, own in waiting.items() for found in format.inputs(own, options)]
    order = {file: place for place, file in enumerate(files)}
    return sorted(_with_companions(inputs), key=lambda found: order[found.files[0]])


def _with_companions(inputs: list[Input]) -> list[Input]:
    beside, used = defaultdict(list), set()
    for found in inputs:
        if found.table:
            beside[found.files[0].path.parent].append((found, found.table))
    for found in inputs:
        if found.accepts is None or found in used:
            continue
        for other, table in beside[found.files[0].path.parent]:
            if other is not found and found.accepts(table):
                found.companions.append(table)
                found.files += other.files
                used.add(other)
    return [found for found in inputs if found not in used]
