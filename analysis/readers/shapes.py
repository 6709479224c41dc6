"""Handing meshes, label images, ROIs and outline tables to `analysis.surfaces`."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial, reduce

from ..data import AXES, Tracks
from ..errors import InputError
from ..surfaces import (
    PNG,
    Acquisition,
    Opener,
    Unlinked,
    is_movie,
    open_labels,
    read_labels,
    read_meshes,
    read_outlines,
    read_rois,
    unlinked_labels,
    unlinked_rois,
)
from ..unit_names import length_unit
from ..units import MICROMETRE, UNKNOWN_LENGTH
from .assembly import SCALED_TWICE
from .files import File, natural_order
from .inputs import MASK_NAME, Input, Request
from .options import ReadOptions
from .spots import InputTracks
from .tables import Table, named_roles, stated_length_unit
from .trackers import LINEAGE, with_lineage

# PLY has no field for a unit, so programs write it into a comment.
_PLY_UNIT = re.compile(r"(?im)^(?:comment|obj_info) +(?:length[ _])?units?[ :=]+(\S+)\s*$")
_PLY_HEADER_BYTES = 4096


def mesh_inputs(files: Sequence[File], _: ReadOptions) -> list[Input]:
    """Folders of meshes that lie side by side are the cells of one movie, unless each is named in a design."""
    movies = defaultdict(list)
    for file in files:
        movies[file.path.parents[0 if file.designed_folder else 1]].append(file)
    return [
        Input(
            name=own[0].folder_name(2 if len({file.path.parent for file in own}) > 1 else 1),
            files=own,
            format="meshes",
            read=partial(_read_meshes, tuple(own)),
            has_surfaces=True,
        )
        for own in movies.values()
    ]


def is_label_png(file: File) -> bool:
    """One that is grey and named as a mask, as Cellpose saves them. Other PNGs are pictures."""
    header = file.start(26)
    return header.startswith(PNG) and header[25:] == b"\0" and bool(MASK_NAME.search(file.name))


def label_inputs(files: Sequence[File], options: ReadOptions) -> list[Input]:
    """A file with a time axis is a movie, and so is a series of files whose names differ only in their numbers."""
    series = defaultdict(list)
    for file in sorted(files, key=lambda file: natural_order(file.name)):
        series[file.path.parent, re.sub(r"\d+", "", file.path.stem)].append(file)

    def movie(name: str, own: list[File]) -> Input:
        return Input(
            name=name,
            files=own,
            format="label images",
            read=partial(read_label_files, tuple(own)),
            unlinked=partial(unlinked_label_files, tuple(own)),
            accepts=lambda table: table.layout.name == LINEAGE,
            has_surfaces=True,
            may_be_raw=not own[0].listed,
        )

    inputs = []
    for (folder, _), own in series.items():
        alone = sum(other == folder for other, _ in series) == 1
        found = [movie(own[0].folder_name() if len(own) > 1 and alone else own[0].name, own)]
        with suppress(InputError):  # reading will meet it again, and say so
            if len(own) > 1 and is_movie(own[0], options.axes):
                found = [movie(file.name, [file]) for file in own]
        inputs += found
    return inputs


def roi_inputs(files: Sequence[File], _: ReadOptions) -> list[Input]:
    """The ROIs of one zip or folder are a movie."""
    movies = defaultdict(list)
    for file in files:
        movies[file.path.parent].append(file)
    return [
        Input(
            name=own[0].folder_name(),
            files=own,
            format="ImageJ ROIs",
            read=partial(_read_rois, tuple(own)),
            unlinked=partial(_unlinked_rois, tuple(own)),
            has_surfaces=True,
        )
        for own in movies.values()
    ]


def _unlinked_rois(files: Sequence[File], options: ReadOptions) -> Unlinked:
    return unlinked_rois(files, Acquisition(pixel_size=options.pixel_size), files[0].folder_name())


def _read_rois(files: Sequence[File], request: Request) -> InputTracks:
    return _input_tracks(read_rois(files, _acquisition(request), files[0].folder_name()), request.options, None)


def _acquisition(request: Request) -> Acquisition:
    options = request.options
    return Acquisition(
        pixel_size=options.pixel_size,
        z_size=options.z_size,
        axes=options.axes,
        frame_interval=options.seconds,
        uropods=request.uropods,
        movie=request.movie,
        polarity=options.polarity,
        trust_labels=options.trust_labels,
    )


def _read_meshes(files: Sequence[File], request: Request) -> InputTracks:
    """Each folder is one cell, named after it."""
    cells: dict[str, list[File]] = {}
    for file in files:
        cells.setdefault(file.path.parent.name, []).append(file)
    stated = {unit: file.name for file in files if (unit := _ply_unit(file))}
    if len(stated) > 1:
        listed = " but ".join(f"{name} is in {unit}" for unit, name in list(stated.items())[:2])
        raise InputError(f"The meshes of one movie must be in one unit: {listed}. Export them again.")
    return _input_tracks(read_meshes(cells, _acquisition(request)), request.options, next(iter(stated), None))


def _ply_unit(file: File) -> str | None:
    header = file.start(_PLY_HEADER_BYTES).partition(b"end_header")[0].decode(errors="replace")
    found = header.startswith("ply") and _PLY_UNIT.search(header)
    return length_unit(found[1]) if found else None


def read_label_files(files: Sequence[File], request: Request, opener: Opener = open_labels) -> InputTracks:
    tracks = reduce(with_lineage, request.companions, read_labels(files, _acquisition(request), opener))
    return _input_tracks(
        tracks, request.options, None if request.options.pixel_size else length_unit(tracks.length_unit)
    )


def unlinked_label_files(files: Sequence[File], options: ReadOptions, opener: Opener = open_labels) -> Unlinked:
    return unlinked_labels(files, _acquisition(Request(options, "", None, ())), opener)


def read_outline_table(table: Table, request: Request, shown: dict[str, str]) -> InputTracks:
    roles = named_roles(table, request.options.chosen_columns)
    shown.update((role, column) for role, column in roles.items() if role != "vertex")
    if missing := [role for role in ("track", "frame", "x", "y") if role not in roles]:
        raise table.no_such_column(f"for {missing[0]}, which outlines need")
    labels = [role for role in ("track", "movie", "condition", "repeat") if role in roles]
    body = table.load([roles[role] for role in labels])
    body.rows = body.rows.dropna(how="all")
    rows = body.by_role({role: roles[role] for role in (*labels, "frame", *AXES, "vertex") if role in roles})
    if several := [role for role in labels[1:] if rows[role].nunique() > 1]:
        raise InputError(f"{table.name} holds outlines of more than one {several[0]}. Bring a file for each movie.")
    stated = length_unit(stated_length_unit(table, body, roles))
    part = _input_tracks(read_outlines(rows, _acquisition(request), table.name), request.options, stated)
    own = {role: rows[role].dropna().iloc[0] for role in labels[1:] if rows[role].notna().any()}
    origin = part.tracks.provenance
    origin = replace(origin, dropped={**body.dropped, **origin.dropped}, notes=(*body.notes, *origin.notes))
    return replace(part, tracks=replace(part.tracks, cells=part.tracks.cells.assign(**own), provenance=origin))


def _input_tracks(tracks: Tracks, options: ReadOptions, stated: str | None) -> InputTracks:
    """`stated` is the length unit that the files name."""
    unit, origin = tracks.length_unit, tracks.provenance
    if unit == UNKNOWN_LENGTH:
        unit = options.named_unit or stated or unit
    if stated == MICROMETRE and options.pixel_size not in (None, 1):
        origin = replace(origin, notes=(*origin.notes, SCALED_TWICE))
    return InputTracks(
        tracks=replace(tracks, cells=tracks.cells.assign(movie=""), length_unit=unit, provenance=origin),
        track_ids=tracks.cells["cell"].to_numpy(),
        stamps={"frame": tracks.frame},
        stated={"length_unit": stated or ""},
    )
