"""What a format is, and what it makes of files: inputs, each of which gives one movie."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import NamedTuple

import pandas as pd

from ..errors import InputError, refusing_damage
from ..surfaces import Unlinked
from .assembly import assemble
from .files import File
from .options import ReadOptions
from .spots import InputTracks, Spots
from .tables import Table

MASK_NAME = re.compile(r"mask|label|lbl|seg", re.IGNORECASE)


class Request(NamedTuple):
    """What one input is read with."""

    options: ReadOptions
    movie: str
    uropods: pd.DataFrame | None
    companions: Sequence[Table]


@dataclass(kw_only=True, eq=False)
class Input:
    """A file, a sheet, or a folder of frames. It has either `read` or `error`."""

    name: str
    files: list[File]
    read: Callable[[Request], InputTracks] | None = None
    error: InputError | None = None
    format: str = ""
    table: Table | None = None
    mapping: dict[str, str] = field(default_factory=dict)
    accepts: Callable[[Table], bool] | None = None  # which of the tables without tracks beside it are its companions
    companions: list[Table] = field(default_factory=list)
    has_surfaces: bool = False
    unlinked: Callable[[ReadOptions], Unlinked] | None = None  # reads its boundaries without making tracks of them
    may_be_raw: bool = False  # images, which beside tracks are the microscope's and not masks

    @property
    def folder(self) -> PurePosixPath:
        return PurePosixPath(self.name).parent

    @property
    def is_segmentation(self) -> bool:
        """Whether it is boundaries that may belong to other tracks. Images that were merely found must be named so."""
        return bool(self.unlinked and (not self.may_be_raw or MASK_NAME.search(self.files[0].name)))


class Format(NamedTuple):
    recognises: Callable[[File], bool]
    inputs: Callable[[Sequence[File], ReadOptions], list[Input]]  # takes the files that it recognised
    together: bool = False  # it takes them all at once, since several may make one movie; else one at a time


def spots_input(name: str, files: list[File], format: str, read: Callable[[ReadOptions], Spots]) -> Input:
    def assembled(request: Request) -> InputTracks:
        with refusing_damage(name, f"{format} file"):
            spots = read(request.options)
        if request.options.chosen_columns.get("z") == "":
            spots.points = spots.points.drop(columns="z", errors="ignore")
        return assemble(replace(spots, format=format), request.options)

    return Input(name=name, files=files, format=format, read=assembled)
