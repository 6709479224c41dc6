"""From what the user brought to one dataset, with an account of every file."""

from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from .. import InputError, NoTracks, Tracks, UnknownAxes, report_progress, stage
from ..surfaces import about_given_axis
from .inputs import Input, Request
from .options import HOW_TO_MAP, ReadOptions
from .sources import Design, SideTable, Source, Sources
from .spots import InputTracks
from .study import (
    CALIBRATION,
    LABELS,
    LAYOUT,
    Labels,
    Row,
    as_uropod_columns,
    combine,
    design_rows,
    harmonised,
    is_uropod_table,
    join_rows,
    label_of,
    labelled,
    laid_out,
    lend_shapes,
    match_rows,
    may_hold_tracks,
    meant_for_others,
    measurement_rows,
    most_telling_error,
    movie_names,
    on_one_interval,
    options_for,
    propose,
    redundant,
    set_raw_images_aside,
    set_results_aside,
    some_of,
    to_skip,
    uropod_rows,
)
from .tables import Table

SKIPPED = "Skipped: "  # begins the note that names the skipped files
_UNSTATED = {"frame_interval": "", "time_step": None, "pixel_size": None, "length_unit": ""}


@dataclass(frozen=True, kw_only=True)
class Survey:
    """What came of reading: the tracks, or else the problem, and in plain JSON values what each file was taken for.

    Attributes
    ----------
    inputs : per file, sheet or folder of frames: `file`, `format`, `columns`, the first `rows`, the `mapping` of roles
        to columns, `movie`, `condition`, `repeat`, its own `frame_interval`, `pixel_size` and `z_size` from the design,
        the `frame_interval_s` in use, what it `stated` for confirmation, its `tracks` and `points`, and its `problem`.
        An array of unknown axes has the `readings` that fit it. Edited or not, this list is a valid design.
    skipped : `file` and the `reason`, which names it. A table that may hold tracks under unknown names has its
        `columns` and first `rows` too.
    """

    tracks: Tracks | None = None
    problem: str = ""
    inputs: list[dict[str, Any]] = field(default_factory=list)
    skipped: list[dict[str, Any]] = field(default_factory=list)


def survey(
    source: Source | None,
    options: ReadOptions = ReadOptions(),
    design: Design | None = None,
    *,
    uropods: SideTable | None = None,
    join: SideTable | None = None,
) -> Survey:
    """Read files, and return bad input as the `problem`, together with whatever was learnt about them.

    A `design` that is a path lists the files to read; one that is a list of rows describes those of `source`.
    """
    with TemporaryDirectory(prefix="amoeboid-") as scratch, ThreadPoolExecutor(1) as hasher:
        reading = _Reading(options, Sources(options, Path(scratch), hasher))
        try:
            tracks, problem = reading.run(source, design, uropods, join), ""
        except InputError as error:
            tracks, problem = None, str(error)
        hasher.shutdown(cancel_futures=True)
    return Survey(tracks=tracks, problem=problem, inputs=reading.described(), skipped=reading.skipped)


def read(source: Source | None = None, design: Design | None = None, **options: Any) -> Tracks:
    """As `survey`, but bad input is raised. `options` are its side tables, and the fields of `ReadOptions`."""
    sides = {name: options.pop(name, None) for name in ("uropods", "join")}
    given = {name: value for name, value in options.items() if value is not None}
    found = survey(source, ReadOptions.of(given), design, **sides)
    if found.tracks is None:
        raise InputError(found.problem)
    return found.tracks


class _Reading:
    def __init__(self, options: ReadOptions, sources: Sources) -> None:
        self.options, self.sources = options, sources
        self.inputs: list[Input] = []
        self.parts: dict[Input, InputTracks] = {}
        self.rows: dict[str, Row] = {}  # the design, by input
        self.proposed: dict[Input, dict[str, str]] = {}
        self.skipped: list[dict[str, Any]] = []
        self.notes: list[str] = []

    def run(
        self, source: Source | None, design: Design | None, uropods: SideTable | None, join: SideTable | None
    ) -> Tracks:
        sources = self.sources
        rows: Sequence[Row] | None
        if isinstance(design, str | PathLike):
            rows, beside = design_rows(sources.side_table(design)), Path(design).parent
        else:
            rows, beside = design, None
        uropod_table, join_table = (None if side is None else sources.side_table(side) for side in (uropods, join))
        self.inputs, files = sources.find(source, rows, beside)
        set_results_aside(self.inputs, files)
        set_raw_images_aside(self.inputs)
        if (found := sources.take_sole(self.inputs, _is_design_table)) and rows is None:
            rows = [{**row, "file": str(PurePosixPath(found.name).parent / row["file"])} for row in design_rows(found)]
            self.notes.append(f"{found.name} was used as the design table.")
        if uropod_table is None and any(found.has_surfaces or found.is_segmentation for found in self.inputs):
            sole = sources.take_sole(self.inputs, is_uropod_table)
            if uropod_table := sole or sources.take_sole(self.inputs, _has_uropods_as_x_and_y):
                self.notes.append(f"{uropod_table.name} was used for the positions of the uropods.")
        if rows is not None:
            self.rows = match_rows(rows, [found.name for found in self.inputs], [file.name for file in files])
        positions = None if uropod_table is None else uropod_rows(uropod_table)
        for name in CALIBRATION:
            if getattr(self.options, name) and (
                own := [file for file, row in self.rows.items() if label_of(row, name)]
            ):
                self.notes.append(f"The design's {name} goes before the one given for all files in {some_of(own)}.")

        self._read_all(positions, designed=rows is not None)
        self.notes += lend_shapes(self.inputs, self.parts, self._options_of)
        self._skip_or_fail(designed=rows is not None)
        timed, notes = on_one_interval(list(self.parts.values()))
        self.notes += notes
        named = labelled(timed, list(map(self._labels, self.parts)))
        named, notes = laid_out(named, [self.rows.get(found.name, {}) for found in self.parts])
        self.notes += notes
        parts = {found: replace(part, tracks=own) for (found, part), own in zip(self.parts.items(), named, strict=True)}
        if uropod_table and positions is not None and (plain := [i for i in parts if not i.has_surfaces]):
            parts |= self._joined({i: parts[i] for i in plain}, uropod_table, as_uropod_columns(positions))
        if join_table:
            parts = self._joined(parts, join_table, measurement_rows(join_table, self.options.chosen_columns))
        if self.skipped:
            self.notes.append(f"{SKIPPED}{some_of([skipped['file'] for skipped in self.skipped])}.")
        if unknown := [skipped["file"] for skipped in self.skipped if "columns" in skipped]:
            self.notes.append(f"{some_of(unknown)} may hold tracks, under names that are not known. {HOW_TO_MAP}")
        by_name = {found.name: about_given_axis(part.tracks) for found, part in parts.items()}
        by_name, notes = harmonised(by_name, self.options)
        return combine(by_name, sources.hashes(parts), self.notes + notes, self._pixel_sizes())

    def _options_of(self, found: Input) -> ReadOptions:
        return options_for(found.name, self.rows.get(found.name, {}), self.options)

    def _pixel_sizes(self) -> str:
        used = map(self._options_of, self.parts)
        named = ({"µm per pixel": own.pixel_size, "µm per z step": own.z_size} for own in used)
        sizes = (" and ".join(f"{size:g} {unit}" for unit, size in own.items() if size) for own in named)
        return ", or ".join(dict.fromkeys(filter(None, sizes)))

    def _read_all(self, uropods: pd.DataFrame | None, designed: bool) -> None:
        wanted = [found for found in self.inputs if found.name in self.rows or not designed]
        likely = [found for found in wanted if found.read and not (found.table and found.table.layout.refusal)]
        movies = dict(zip(likely, movie_names(_without_lone_sheets(likely)), strict=True))
        options = self._with_own_columns(likely)
        for done, found in enumerate(wanted):
            self.proposed[found] = {"movie": movies.get(found, found.name)}
            row = self.rows.get(found.name, {})
            try:
                with stage(done / len(wanted), (done + 1) / len(wanted)):
                    report_progress(0, f"Reading {found.name}")
                    movie = label_of(row, "movie") or self.proposed[found]["movie"]
                    own = options_for(found.name, row, options.get(found, self.options))
                    if found.read:
                        self.parts[found] = found.read(Request(own, movie, uropods, found.companions))
            except InputError as error:
                found.error = error
        if others := [found.name for found in options if found in self.parts]:
            self.notes.append(f"{some_of(others)}: where a chosen column is missing, the recognised one is used.")

    def _with_own_columns(self, inputs: Sequence[Input]) -> dict[Input, ReadOptions]:
        """The options of those tables for which not every chosen column is meant."""
        tables, chosen = {found: found.table for found in inputs if found.table}, self.options.chosen_columns
        return {
            found: replace(self.options, column=tuple(f"{r}={name}" for r, name in chosen.items() if r not in roles))
            for found, roles in zip(tables, meant_for_others(list(tables.values()), chosen), strict=True)
            if roles
        }

    def _skip_or_fail(self, designed: bool) -> None:
        if not designed:
            for found, reason in redundant(self.parts).items():
                found.error = reason
                del self.parts[found]
        for found in self.inputs:
            if found not in self.proposed:
                found.error = found.error or NoTracks(f"{found.name} is not in the design table.")
        skipped = dict.fromkeys(to_skip(self.inputs, self.proposed, any_read=bool(self.parts)))
        self.skipped = list(map(self._describe_skipped, skipped))
        self.inputs = [found for found in self.inputs if found not in skipped]
        if not designed:
            self._propose()
        failed = [found for found in self.inputs if found.error]
        if failed or not self.parts:
            raise most_telling_error(failed or list(skipped))

    def _describe_skipped(self, found: Input) -> dict[str, Any]:
        reason = found.error.finding if self.parts and isinstance(found.error, NoTracks) else str(found.error)
        described: dict[str, Any] = {"file": found.name, "reason": reason}
        if found.table and found in self.proposed and may_hold_tracks(found):
            described |= {"columns": found.table.header.columns, "rows": found.table.preview}
        return described

    def _propose(self) -> None:
        found_in_folders = [found for found in self.inputs if found.files and not found.files[0].listed]
        for found, labels in zip(
            found_in_folders, propose([_folders(found) for found in found_in_folders]), strict=True
        ):
            self.proposed[found] |= labels
        for label in ("condition", "repeat"):
            own = [i for i in found_in_folders if i in self.parts and "" in self.parts[i].distinct[label]]
            if names := list(dict.fromkeys(filter(None, (self.proposed[found][label] for found in own)))):
                self.notes.append(f"The {label}s were taken from folder names: {some_of(names)}.")

    def _labels(self, found: Input) -> Labels:
        return Labels(self.proposed[found], {name: label_of(self.rows.get(found.name, {}), name) for name in LABELS})

    def _joined(self, parts: Mapping[Input, InputTracks], table: Table, rows: pd.DataFrame) -> dict[Input, InputTracks]:
        joined, note = join_rows(list(parts.values()), table.name, rows)
        self.notes.append(note)
        return dict(zip(parts, joined, strict=True))

    def described(self) -> list[dict[str, Any]]:
        return [self._describe(found) for found in self.inputs if found in self.proposed]

    def _describe(self, found: Input) -> dict[str, Any]:
        part, (proposed, given) = self.parts.get(found), self._labels(found)
        intervals = part.distinct["frame_interval"] if part else []
        in_file = [name for name in LABELS[1:] if part and "" not in part.distinct[name]]
        return {
            "file": found.name,
            "format": part.tracks.provenance.format if part else found.format,
            "columns": found.table.header.columns if found.table else [],
            "rows": found.table.preview if found.table else [],
            "mapping": found.mapping,
            **{name: given[name] or ("" if name in in_file else proposed.get(name, "")) for name in LABELS},
            **{name: label_of(self.rows.get(found.name, {}), name) for name in (*CALIBRATION, *LAYOUT)},
            "frame_interval_s": float(intervals[0]) if len(intervals) == 1 and np.isfinite(intervals[0]) else None,
            "stated": _UNSTATED | (part.stated if part else {}),
            "readings": found.error.readings if isinstance(found.error, UnknownAxes) else {},
            "tracks": len(part.tracks.cells) if part else 0,
            "points": len(part.tracks.frame) if part else 0,
            "problem": str(found.error or ""),
        }


def _without_lone_sheets(inputs: Sequence[Input]) -> list[str]:
    """Their names; that of its file for a table that is the only one in it."""
    uses = Counter(found.files[0] for found in inputs if found.files)
    return [own.files[0].name if own.table and own.files and uses[own.files[0]] == 1 else own.name for own in inputs]


def _folders(found: Input) -> tuple[str, ...]:
    """The folders above an input. A folder of frames counts too, unless it is a cell's."""
    parts = PurePosixPath(found.files[0].name).parts
    return {"label images": parts[:-1], "meshes": parts[:-2]}.get(found.format, found.folder.parts)


def _has_uropods_as_x_and_y(found: Input) -> bool:
    return bool(is_uropod_table(found) and found.table and found.table.find("x"))


def _is_design_table(found: Input) -> bool:
    return bool(found.table and found.table.layout.name == "design table")
