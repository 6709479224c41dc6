"""Paths, folders and zips to a flat list of files, each under a name that gives away no local path."""

import os
import re
import shutil
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePath, PurePosixPath, PureWindowsPath
from typing import IO, Literal

from .. import InputError, refusing_damage
from . import limits
from .limits import check_limit, check_unpacked

_ZARR_METADATA = (".zattrs", ".zarray", ".zgroup")
_ZARR_MARKS = {".zgroup", ".zarray", "zarr.json"}
WORKBOOKS = ("xl/workbook.xml", "xl/workbook.bin", "content.xml")
PROJECTS = ("amoeboid.json",)
_DOCUMENTS = (*WORKBOOKS, *PROJECTS, "[Content_Types].xml")  # zips with such a member are one file, not a folder
_SIGNATURE_BYTES = 512
_UTF8_NAME = 0x800  # a zip member's flag


@dataclass(frozen=True, eq=False)
class File:
    name: str  # relative, with forward slashes
    path: Path
    listed: bool = False  # named by the user, as opposed to found in a folder or zip
    archive: "File | None" = None  # the outermost zip that held it
    in_zarr: bool = False  # found within a zarr store
    designed_folder: bool = False  # its folder has a row of its own in the design

    def open(self, mode: Literal["rb"] = "rb") -> IO[bytes]:
        return self.path.open(mode)

    def folder_name(self, up: int = 1) -> str:
        """The name of the folder `up` levels above, even if names are relative to that folder."""
        parts = PurePosixPath(self.name).parts
        return "/".join(parts[:-up]) or (self.path.parent.name if len(parts) == 1 else "meshes")

    def start(self, size: int) -> bytes:
        return self._first_bytes[:size] if size <= _SIGNATURE_BYTES else self._read(size)

    @cached_property
    def _first_bytes(self) -> bytes:
        """Each format asks for them in turn."""
        return self._read(_SIGNATURE_BYTES)

    def _read(self, size: int) -> bytes:
        with self.open() as stream:
            return stream.read(min(size, os.fstat(stream.fileno()).st_size))


def name_sources(paths: Sequence[Path]) -> dict[str, Path]:
    """The shortest names that tell the paths apart. The files of a single folder are named from inside it."""
    unique = list(dict.fromkeys(Path(os.path.abspath(path)) for path in paths))  # noqa: PTH100 (links keep their name)
    if len(unique) == 1 and unique[0].is_dir():
        return {"": unique[0]}
    return dict(zip(distinct_endings(unique), unique, strict=True))


def distinct_endings(paths: Sequence[PurePath]) -> list[str]:
    """The last few parts of each path: as few as keep them all distinct."""
    for depth in range(1, max((len(path.parts) for path in paths), default=0) + 1):
        endings = ["/".join(path.parts[-depth:]).lstrip("/") for path in paths]
        if len(set(endings)) == len(endings):
            return endings
    return [str(path) for path in paths]


def natural_order(name: str) -> list[str | int]:
    """A sort key that puts `pos2` before `pos10`."""
    return [int(part) if index % 2 else part.lower() for index, part in enumerate(re.split(r"([0-9]{1,18})", name))]


def gather(sources: Mapping[str, Path], scratch: Path) -> list[File]:
    """Every file of the named sources. Zips are unpacked into `scratch`."""
    unpacker = _Unpacker(scratch)
    files: list[File] = []
    for name, path in sources.items():
        if not (path.is_dir() or path.is_file()):
            raise InputError(f"There is no file or folder {name!r}. Check its name and place.")
        for file in _walk(name, path, None) if path.is_dir() else [File(name, path, listed=True)]:
            files += unpacker.expand(file, depth=1)
            check_limit(name or "The folder", len(files), limits.FILES, "files")
    return files


def _walk(name: str, folder: Path, archive: File | None) -> list[File]:
    found, stores = [], set()
    for place, folders, files in os.walk(folder):
        folders[:] = [child for child in folders if not _is_litter(child)]
        parent = Path(place)
        if parent.parent in stores or not _ZARR_MARKS.isdisjoint(files):
            stores.add(parent)
        named, in_zarr = PurePosixPath(name, *parent.relative_to(folder).parts), parent in stores
        for file in files:
            if not _is_litter(file) and (path := parent / file).is_file():
                found.append(File(str(named / file), path, archive=archive, in_zarr=in_zarr))
        check_limit(name or "The folder", len(found), limits.FILES, "files")
    return sorted(found, key=lambda file: natural_order(file.name))


def _is_litter(name: str) -> bool:
    """What operating systems and spreadsheet programs leave beside people's files."""
    hidden = name.startswith((".", "~$")) and name not in _ZARR_METADATA
    return hidden or name in ("__MACOSX", "Thumbs.db", "desktop.ini")


def zip_with(*members: str) -> Callable[[File], bool]:
    """Recognises a zip that holds any of these."""

    def recognises(file: File) -> bool:
        if file.start(4) != b"PK\x03\x04":
            return False
        with zipfile.ZipFile(file.path) as archive:
            return not set(members).isdisjoint(archive.namelist())

    return recognises


class _Unpacker:
    """Unpacks zips within one budget, so that many small bombs fare no better than a large one."""

    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self.spent: Counter[str] = Counter()

    def expand(self, file: File, depth: int) -> Iterator[File]:
        with refusing_damage(file.name, "file"):
            zipped = file.start(4) in (b"PK\x03\x04", b"PK\x05\x06")
        with refusing_damage(file.name, "zip or workbook"):
            folder = self._unpack(file, depth) if zipped else None
        if folder is None:
            yield file
            return
        for member in _walk(file.name, folder, file.archive or file):
            yield from self.expand(member, depth + 1)

    def _unpack(self, file: File, depth: int) -> Path | None:
        """The folder that now holds the members; None for a workbook or other document, which is only checked."""
        with zipfile.ZipFile(file.path) as archive:
            members = [member for member in archive.infolist() if not member.is_dir()]
            # zipfile reads no more of a member than the size that it declares.
            size = sum(member.file_size for member in members)
            self.spent.update(zips=1, members=len(members), bytes=size)
            check_limit(file.name, self.spent["members"], limits.FILES, "zip members")
            check_limit(file.name, self.spent["bytes"], limits.UNPACKED_BYTES, "bytes unpacked")
            check_unpacked(file.name, size, (file.archive or file).path.stat().st_size)
            if not set(_DOCUMENTS).isdisjoint(archive.namelist()):
                return None
            check_limit(file.name, depth, limits.ZIP_DEPTH, "zips inside each other")
            folder = self.scratch / str(self.spent["zips"]) / file.path.stem
            targets = [folder / _member_path(file.name, member) for member in members]
            if len({str(target).casefold() for target in targets}) < len(targets):  # as Windows and macOS see them
                raise InputError(f"{file.name} holds two files of the same name and folder. Zip the folder again.")
            for parent in {target.parent for target in targets}:
                parent.mkdir(parents=True, exist_ok=True)
            for member, target in zip(members, targets, strict=True):
                with archive.open(member) as source, target.open("wb") as copy:
                    shutil.copyfileobj(source, copy)
        return folder


def _member_path(archive: str, member: zipfile.ZipInfo) -> PurePosixPath:
    name = member.filename
    if not member.flag_bits & _UTF8_NAME:
        # macOS and Linux write UTF-8 names without the flag, and zipfile then reads them as code page 437.
        utf8 = name.encode("cp437").decode("utf-8", "replace")
        name = name if "\ufffd" in utf8 else utf8
    path = PurePosixPath(name.replace("\\", "/"))
    if path.is_absolute() or ".." in path.parts or any(PureWindowsPath(part).drive for part in path.parts):
        raise InputError(f"{archive}: the member {name!r} points outside the zip. Zip the folder again.")
    if member.flag_bits & 1:
        raise InputError(f"{archive} is protected by a password. Zip the folder again without one.")
    return path
