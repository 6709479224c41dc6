"""The shapes of a dataset's structures. A mask is large and versions are many, so a version holds only their ids."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from amoeboid.project import Revision
from amoeboid.workspace.files import fingerprint, read_json, write_json

SHAPES = "shapes"


def filed(folder: Path, revision: Revision) -> Revision:
    """With the id of each shape in its place. Its file is never changed or removed."""

    def id_of(shape: Any) -> str:
        if isinstance(shape, str):
            return shape
        if not (path := folder / SHAPES / f"{fingerprint(shape)}.json").exists():
            path.parent.mkdir(exist_ok=True)
            write_json(path, shape)
        return path.stem

    return _mapped(revision, id_of)


def fetched(folder: Path, revision: Revision) -> Revision:
    """The reverse of `filed`."""
    return _mapped(revision, lambda own: read_json(folder / SHAPES / f"{own}.json") if isinstance(own, str) else own)


def _mapped(revision: Revision, change: Any) -> Revision:
    changed = {name: {movie: change(own) for movie, own in by.items()} for name, by in revision.structures.items()}
    return replace(revision, structures=changed)
