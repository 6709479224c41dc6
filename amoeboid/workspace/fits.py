"""A dataset's fitted parameters on disk, so that every page and every worker finds what any of them has fitted."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from amoeboid.analysis import Array
from amoeboid.version import VERSION
from amoeboid.workspace.files import replacing


@dataclass(frozen=True)
class StoredFits:
    folder: Path

    def get(self, key: str) -> Array | None:
        try:
            return np.load(self._path(key))
        except FileNotFoundError:
            return None

    def __setitem__(self, key: str, parameters: Array) -> None:
        self.folder.mkdir(exist_ok=True)
        with replacing(self._path(key)) as file:
            np.save(file, parameters)

    def _path(self, key: str) -> Path:
        return self.folder / f"{VERSION}-{key[:32]}.npy"
