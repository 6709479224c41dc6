"""What the user brought: paths and tables to inputs, with a hash of each file that is used."""

import hashlib
import re
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from .. import InputError, refusing_damage
from .files import File, gather, name_sources
from .formats import find_inputs, table_input
from .inputs import Input
from .options import ReadOptions
from .study import Row
from .tables import Table, frame_grid, recognise
from .trackers import LAYOUTS

Location = str | PathLike[str]
Source: TypeAlias = Location | Sequence[Location] | pd.DataFrame
SideTable: TypeAlias = Location | pd.DataFrame
Design = Location | Sequence[Row]


@dataclass
class Sources:
    """Zips are unpacked into `scratch`. `hasher` works beside the reading."""

    options: ReadOptions
    scratch: Path
    hasher: ThreadPoolExecutor
    _side_files: list[File] = field(default_factory=list)
    _digests: dict[str, Future[str]] = field(default_factory=dict)

    def side_table(self, source: SideTable) -> Table:
        if isinstance(source, pd.DataFrame):
            return recognise(frame_grid("the second DataFrame", source, self.options), LAYOUTS)
        files = gather(name_sources([Path(source)]), self.scratch / str(len(self._side_files)))
        found = find_inputs(files, replace(self.options, sheet=None)) if len(files) == 1 else []
        if found and found[0].error:
            raise found[0].error
        if not found or found[0].table is None:
            raise InputError(f"{Path(source).name} must be one table: a CSV file, a workbook or a Parquet file.")
        self._side_files.append(files[0])
        return found[0].table

    def find(
        self, source: Source | None, rows: Sequence[Row] | None, beside: Path | None
    ) -> tuple[list[Input], list[File]]:
        """The inputs, and all files. A design file, which lies in the folder `beside`, brings its own list of them."""
        if isinstance(source, pd.DataFrame):
            return [table_input(frame_grid("DataFrame", source, self.options), [])], []
        paths = [Path(source)] if isinstance(source, str | PathLike) else [Path(path) for path in source or ()]
        if beside is not None and paths:
            raise InputError("A design table lists the files to read. Give it or the files, but not both.")
        sources = name_sources(paths) if beside is None else dict(_listed_file(row, beside) for row in rows or ())
        if not sources:
            raise InputError("Name a file, a folder or a zip to read, or a design table that lists some.")
        sides = {file.path.resolve() for file in self._side_files}
        files = gather(sources, self.scratch / "inputs")
        files = list({file.name: file for file in files if not sides or file.path.resolve() not in sides}.values())
        designed = {row.get("file") for row in rows or ()}
        files = [
            replace(own, designed_folder=True) if designed and own.folder_name() in designed else own for own in files
        ]
        if len(files) == 1:
            self._digest(files[0])
        return find_inputs(files, self.options), files

    def take_sole(self, inputs: list[Input], test: Callable[[Input], bool]) -> Table | None:
        """Take out of `inputs`, as a side table, the one that passes the test, if it is just one and not alone."""
        found = [candidate for candidate in inputs if test(candidate)]
        if len(found) != 1 or len(inputs) == 1:
            return None
        inputs.remove(found[0])
        self._side_files += found[0].files
        return found[0].table

    def hashes(self, inputs: Iterable[Input]) -> dict[str, str]:
        """The SHA-256 of the files of these inputs and of the side tables, or of the zips that held them."""
        used = [*(file for found in inputs for file in found.files), *self._side_files]
        return {(file.archive or file).name: self._digest(file).result() for file in used}

    def _digest(self, file: File) -> Future[str]:
        file = file.archive or file
        if file.name not in self._digests:
            self._digests[file.name] = self.hasher.submit(_sha256, file)
        return self._digests[file.name]


def _sha256(file: File) -> str:
    with refusing_damage(file.name, "file"), file.path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _listed_file(row: Row, beside: Path) -> tuple[str, Path]:
    """The file of a design's row, which may name a sheet after a colon."""
    name = row["file"]
    name = name if (beside / name).exists() else re.sub(r"(?<=\w\w):[^/]*$", "", name)
    return name, beside / name
