"""HDF5 files, of which only the arrays stored in the file itself are read."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from ...data import Array
from ...errors import InputError, refusing_damage
from ..files import File
from ..limits import check_unpacked


@contextmanager
def open_hdf5(file: File) -> Iterator[tuple[Any, Callable[[Any], Array]]]:
    """The file's root group, and the function with which to read a dataset."""
    import h5py

    size = 0

    def read(dataset: Any) -> Array:
        nonlocal size
        if dataset.external or dataset.is_virtual:
            raise InputError(f"{file.name} takes values from other files, which are not read. Save it whole.")
        size += max(dataset.nbytes, math.prod(dataset.chunks or ()) * dataset.dtype.itemsize)
        check_unpacked(file.name, size, file.path.stat().st_size)
        return dataset[()]

    with refusing_damage(file.name, "HDF5 file"), h5py.File(file.path, "r", locking=False) as root:
        yield root, read


def members(group: Any) -> dict[str, Any]:
    """Those that lie in the group itself. A link could lead to any file on the machine."""
    import h5py

    return {name: group[name] for name in group if isinstance(group.get(name, getlink=True), h5py.HardLink)}
