"""Which file is which movie, condition and repeat: proposed from folder names, or given in a table."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest
from pathlib import PurePosixPath
from typing import Any

import pandas as pd

from ... import InputError, Tracks
from ..files import distinct_endings
from ..names import TYPE
from ..options import ReadOptions
from ..tables import Table
from .combine import some_of

Row = Mapping[str, Any]
LABELS = ("movie", "condition", "repeat")
CALIBRATION = ("frame_interval", "pixel_size", "z_size")
# What a movie's condition is made of, and where its dish stood; with the headings that each may have.
FACTORS = {
    "factor_1": "factor1|genotype|cellline|strain",
    "factor_2": "factor2|treatment|drug|compound",
    "dose": "dose|conc(entration)?",
}
PLACES = {"plate": "plate(id|name)?", "well": "well(id|name)?"}
# Files of one movie may each hold one kind of cell.
LAYOUT = {"type": f"{TYPE}|kind(ofcell)?"} | FACTORS | PLACES

_REPEAT = re.compile(
    r"(?i)(n|r|(bio|tech)?.?rep(eat|licate)?|exp(eriment|t)?|run|batch|trial|mouse|animal|donor|embryo)[ _#=-]*\d+"
    r"|\d{4}[-_.]?\d\d[-_.]?\d\d|\d{6}"
)
_MOVIE = re.compile(
    r"(?i)(movie|video|pos(ition)?|xy|field|fov|site|series|stack|image|cell)[ _#-]*\d+|\d{1,3}"
    r"|.*(_statistics|\d\d_res|\d\d_gt|\.geff|\.zarr)|tra"
)
_NUMBERED = re.compile(r"([A-Za-z]*)[ _-]?\d+|[A-Za-z]")


def movie_names(names: Sequence[str]) -> list[str]:
    """Distinct names: each file's without its suffix, after as many of its folders as it takes."""
    stems = [re.sub(r"\.[A-Za-z]{2,7}(?=$|:|/)", "", name) or name for name in names]
    return distinct_endings([PurePosixPath(name) for name in (stems if len(set(stems)) == len(stems) else names)])


def propose(folders: Sequence[Sequence[str]]) -> list[dict[str, str]]:
    """A condition and a repeat for each movie, from the folders that lead to it.

    Folders such as `N2`, `rep1` or a date are repeats, and `pos3` is just a movie's. The others name the condition,
    except that a second level of `A`, `B` or `day1`, `day2` is the repeat.
    """
    levels: dict[str, list[Sequence[str]]] = {"condition": [], "repeat": []}
    for level in zip_longest(*[[name.removesuffix(".zip") for name in own] for own in folders], fillvalue=""):
        names = set(level) - {""}
        numbered = [_NUMBERED.fullmatch(name) for name in names]
        if len(set(level)) < 2:
            continue
        if all(_REPEAT.fullmatch(name) for name in names):
            levels["repeat"].append(level)
        elif all(_MOVIE.fullmatch(name) for name in names) and (
            not all(name.isdigit() for name in names) or len(set(map(tuple, folders))) == len(folders)
        ):
            continue
        elif levels["condition"] and not levels["repeat"] and all(numbered) and len({m[1] for m in numbered if m}) == 1:
            levels["repeat"].append(level)
        else:
            levels["condition"].append(level)
    return [
        {label: " ".join(filter(None, (level[index] for level in own))) for label, own in levels.items()}
        for index in range(len(folders))
    ]


def design_rows(table: Table) -> list[Row]:
    """A design table's rows, as text."""
    columns = {name: table.find(name.replace("_", "") + "(name)?") for name in ("file", *LABELS, *CALIBRATION)}
    columns |= {name: table.find(pattern) for name, pattern in LAYOUT.items()}
    if columns["file"] is None:
        raise table.no_such_column("'file' (a design table has the columns file, condition and repeat)")
    body = table.load(table.header.columns)
    text = {
        name: [label if isinstance(label, str) else "" for label in body[column].labels()]
        for name, column in columns.items()
        if column
    }
    for name in text.keys() & CALIBRATION:
        unit = table.names[str(columns[name])].unit if name == "frame_interval" else ""
        text[name] = [value.replace(",", ".") + unit * value[-1:].isdigit() for value in text[name]]
    if "dose" in text and (unit := table.names[str(columns["dose"])].unit):
        text["dose"] = [f"{value} {unit}" if value[-1:].isdigit() else value for value in text["dose"]]
    rows: list[Row] = []
    for number, *values in zip(body.rows.index, *text.values(), strict=True):
        if any(values) and not values[0]:
            raise InputError(f"{table.name}, row {number}, column {columns['file']!r} is empty. Name the file.")
        if values[0]:
            rows.append(
                dict(zip(text, values, strict=True)) | {"file": str(PurePosixPath(values[0].replace("\\", "/")))}
            )
    return rows


def match_rows(rows: Sequence[Row], names: Sequence[str], others: Sequence[str]) -> dict[str, Row]:
    """Each input's row: the one that names it, or else its workbook, zip or folder. `others` are all file names."""
    by_file = {str(row.get("file", "")): row for row in rows}
    if not rows:
        raise InputError("The design table lists no files.")
    if len(by_file) < len(rows):
        files = [str(row.get("file", "")) for row in rows]
        twice = next(file for file in files if files.count(file) > 1)
        raise InputError(f"The design table lists {twice!r} twice. Give each file one row.")

    def containers(name: str) -> list[str]:
        return [name, *(name[: cut.start()] for cut in reversed(list(re.finditer("[/:]", name))))]

    known = {container for name in (*names, *others) for container in containers(name)}
    if absent := [file for file in by_file if file not in known]:
        raise InputError(f"The design table lists {absent[0]!r}, which is not among the files. Check its name.")
    # A row for a folder of meshes or images is about those, not about the tables that lie there too.
    around = {file: by_file[file] for file in by_file.keys() - names}
    matches = {name: by_file.get(name) or next(filter(None, map(around.get, containers(name))), None) for name in names}
    return {name: row for name, row in matches.items() if row is not None}


def label_of(row: Row, name: str) -> str:
    value = row.get(name)
    return "" if value is None or value != value else str(value).strip()


def laid_out(parts: Sequence[Tracks], rows: Sequence[Row]) -> tuple[list[Tracks], list[str]]:
    """Each input with its row's type, factors, dose and well as text columns. A condition has one value of each factor.

    So where the movies of a condition differ in one, its values are added to the condition's name.
    """
    given = pd.DataFrame([{name: label_of(row, name) for name in LAYOUT} for row in rows])
    if (given := given.loc[:, (given != "").any()]).empty:
        return list(parts), []
    own = pd.Series([part.conditions for part in parts]).explode()
    names = own.copy()
    for factor in given.columns.intersection(list(FACTORS)):
        values = given[factor][own.index]
        varies = values.groupby(names.to_numpy()).transform("nunique") > 1
        names = names.where(~varies.to_numpy(), (names + " " + values.to_numpy()).str.strip())
    described = []
    for number, part in enumerate(parts):
        renamed = part.cells["condition"].map(dict(zip(own[[number]], names[[number]], strict=True))).astype(str)
        columns = {name: value for name, value in given.iloc[number].items() if value or name not in part.cells}
        tracks = (
            replace(part, columns={n: v for n, v in part.columns.items() if n not in columns})
            if columns.keys() & part.columns
            else part
        )
        described.append(tracks.described(part.cells.assign(**columns, condition=renamed), part.provenance))
    changed = names[names != own].unique().tolist()
    return described, [f"The factors and doses make these conditions: {some_of(changed)}."] if changed else []


def options_for(name: str, row: Row, options: ReadOptions) -> ReadOptions:
    """A file's own calibration, where its row has one, goes before the one for all files."""
    own: dict[str, Any] = {key: label_of(row, key) for key in CALIBRATION if label_of(row, key)}
    if "pixel_size" in own:
        own["length_unit"] = None
    try:
        return replace(options, **own) if own else options
    except InputError as error:
        raise InputError(f"The design table's row for {name}: {error}") from None
