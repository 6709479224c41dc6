"""What the user brought: paths and tables to inputs, with a hash of each file that is used."""

import hashlib
import re
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from ..errors import InputError
from .design import Row
from .files import File, gather, name_sources
from .inputs import Input, find_inputs, open_file, table_input
from .limits import refusing_damage
from .options import ReadOptions
from .sheets import frame_table
from .table import Table

Location = str | PathLike[str]
Source: TypeAlias = Location | Sequence[Location] | pd.DataFrame
SideTable: TypeAlias = Location | pd.DataFrame
Design = Location | Sequence[Row]


@dataclass
class Sources:
    """Zips are unpacked into `scratch`. `hasher` works beside the reading, except while `parsing` takes all cores."""

    options: ReadOptions
    scratch: Path
    hasher: ThreadPoolExecutor
    parsing: threading.Lock = field(default_factory=threading.Lock)
    _side_files: list[File] = field(default_factory=list)
    _digests: dict[str, Future[str]] = field(default_factory=dict)

    def side_table(self, source: SideTable) -> Table:
        if isinstance(source, pd.DataFrame):
            return frame_table("the second DataFrame", source, self.options)
        files = gather(name_sources([Path(source)]), self.scratch / str(len(self._side_files)))
        found = open_file(files[0], replace(self.options, sheet=None)) if len(files) == 1 else []
        if not found or found[0].table is None:
            raise InputError(f"{Path(source).name} must be one table: a CSV file, a workbook or a Parquet file.")
        self._side_files.append(files[0])
        return found[0].table

    def find(
        self, source: Source | None, rows: Sequence[Row] | None, beside: Path | None
    ) -> tuple[list[Input], list[File]]:
        """The inputs, and all files. A design file, which lies in the folder `beside`, brings its own list of them."""
        if isinstance(source, pd.DataFrame):
            return [table_input(frame_table("DataFrame", source, self.options), [])], []
        paths = [Path(source)] if isinstance(source, str | PathLike) else [Path(path) for path in source or ()]
        if beside is not None and paths:
            raise InputError("A design table lists the files to read. Give it or the files, but not both.")
        sources = name_sources(paths) if beside is None else dict(_listed_file(row, beside) for row in rows or ())
        if not sources:
            raise InputError("Name a file, a folder or a zip to read, or a design table that lists some.")
        sides = {file.path.resolve() for file in self._side_files}
        files = gather(sources, self.scratch / "inputs")
        files = list({file.name: file for file in files if not sides or file.path.resolve() not in sides}.values())
        if len(files) == 1:
            self._digest(files[0])
        return find_inputs(files, self.options, {row.get("file") for row in rows or ()}), files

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
            self._digests[file.name] = self.hasher.submit(self._sha256, file)
        return self._digests[file.name]

    def _sha256(self, file: File) -> str:
        digest = hashlib.sha256()
        with refusing_damage(file.name, "file"), file.open() as stream:
            while block := stream.read(2**18):
                with self.parsing:
                    digest.update(block)
        return digest.hexdigest()


def _listed_file(row: Row, beside: Path) -> tuple[str, Path]:
    """The file of a design's row, which may name a sheet after a colon."""
    name = row["file"]
    name = name if (beside / name).exists() else re.sub(r"(?<=\w\w):[^/]*$", "", name)
    return name, beside / name
