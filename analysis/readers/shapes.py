"""Handing meshes, label images and outline tables to `analysis.surfaces`."""

import re
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from ..data import Tracks
from ..errors import InputError
from ..surfaces import Acquisition, read_labels, read_meshes, read_outlines
from ..unit_names import length_unit
from ..units import MICROMETRE, UNKNOWN_LENGTH
from .calibration import SCALED_TWICE
from .files import File
from .mapping import named_roles
from .options import ReadOptions
from .spots import Part
from .table import Table
from .tabular import stated_length_unit

# PLY has no field for a unit, so programs write it into a comment.
_PLY_UNIT = re.compile(r"(?im)^(?:comment|obj_info) +(?:length[ _])?units?[ :=]+(\S+)\s*$")
_PLY_HEADER_BYTES = 4096


def acquisition(options: ReadOptions, movie: str, uropods: pd.DataFrame | None) -> Acquisition:
    return Acquisition(
        pixel_size=options.pixel_size,
        z_size=options.z_size,
        axes=options.axes,
        frame_interval=options.seconds,
        uropods=uropods,
        movie=movie,
        polarity=options.polarity,
    )


def mesh_part(files: Sequence[File], options: ReadOptions, given: Acquisition) -> Part:
    """Each folder is one cell, named after it."""
    cells: dict[str, list[File]] = {}
    for file in files:
        cells.setdefault(file.path.parent.name, []).append(file)
    stated = {unit: file.name for file in files if (unit := _ply_unit(file))}
    if len(stated) > 1:
        listed = " but ".join(f"{name} is in {unit}" for unit, name in list(stated.items())[:2])
        raise InputError(f"The meshes of one movie must be in one unit: {listed}. Export them again.")
    return _part(read_meshes(cells, given), options, next(iter(stated), None))


def _ply_unit(file: File) -> str | None:
    header = file.start(_PLY_HEADER_BYTES).partition(b"end_header")[0].decode(errors="replace")
    found = header.startswith("ply") and _PLY_UNIT.search(header)
    return length_unit(found[1]) if found else None


def label_part(files: Sequence[File], lineage: Table | None, options: ReadOptions, given: Acquisition) -> Part:
    tracks = read_labels(files, given)
    if lineage is not None:
        body = lineage.load(())
        label, _, _, parent = (lineage.column(body, name).numbers() for name in lineage.header.columns)
        notes = [f"{(parent > 0).sum():,} tracks have a parent in {lineage.name}; each is a track of its own."]
        if absent := len(set(label[label > 0]) - set(tracks.cells["cell"].astype(float))):
            notes.append(f"{absent:,} of its labels gave no track. Check that the folder holds every mask.")
        origin = tracks.provenance
        tracks = replace(
            tracks, provenance=replace(origin, format="Cell Tracking Challenge", notes=(*origin.notes, *notes))
        )
    return _part(tracks, options, None if options.pixel_size else length_unit(tracks.length_unit))


def outline_part(table: Table, options: ReadOptions, given: Acquisition, shown: dict[str, str]) -> Part:
    roles = named_roles(table, options.chosen_columns)
    shown.update((role, column) for role, column in roles.items() if role != "vertex")
    if missing := [role for role in ("track", "frame", "x", "y") if role not in roles]:
        raise table.no_such_column(f"for {missing[0]}, which outlines need")
    labels = [role for role in ("track", "movie", "condition", "repeat") if role in roles]
    body = table.load([roles[role] for role in labels])
    body.rows = body.rows.dropna(how="all")
    rows = pd.DataFrame({role: table.column(body, roles[role]).labels() for role in labels[1:]})
    rows["track"] = table.column(body, roles["track"]).ids()
    for role in roles.keys() & {"frame", "x", "y", "z", "vertex"}:
        rows[role] = table.column(body, roles[role]).numbers()
    if several := [role for role in labels[1:] if rows[role].nunique() > 1]:
        raise InputError(f"{table.name} holds outlines of more than one {several[0]}. Bring a file for each movie.")
    stated = length_unit(stated_length_unit(table, body, roles))
    part = _part(read_outlines(rows.rename(columns={"track": "cell"}), given, table.name), options, stated)
    own = {role: rows[role].dropna().iloc[0] for role in labels[1:] if rows[role].notna().any()}
    origin = part.tracks.provenance
    origin = replace(origin, dropped={**body.dropped, **origin.dropped}, notes=(*body.notes, *origin.notes))
    return replace(part, tracks=replace(part.tracks, cells=part.tracks.cells.assign(**own), provenance=origin))


def _part(tracks: Tracks, options: ReadOptions, stated: str | None) -> Part:
    """`stated` is the length unit that the files name."""
    unit, origin = tracks.length_unit, tracks.provenance
    if unit == UNKNOWN_LENGTH:
        unit = options.named_unit or stated or unit
    if stated == MICROMETRE and options.pixel_size not in (None, 1):
        origin = replace(origin, notes=(*origin.notes, SCALED_TWICE))
    return Part(
        tracks=replace(tracks, cells=tracks.cells.assign(movie=""), length_unit=unit, provenance=origin),
        track_ids=tracks.cells["cell"].to_numpy(),
        stamps={"frame": tracks.frame},
        stated={"length_unit": stated or ""},
    )
