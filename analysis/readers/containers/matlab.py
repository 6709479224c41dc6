"""MATLAB's files: version 7.3, which is HDF5, and the earlier kind."""

import math
import re
import struct
import warnings
import zlib
from itertools import count
from typing import Any

import numpy as np
import scipy

from ...errors import NoTracks, refusing_damage
from .. import limits
from ..files import File
from ..limits import check_limit, check_unpacked
from ..options import ReadOptions
from ..tables import Grid, object_grids
from .hdf5 import members, open_hdf5

_COMPRESSED = 15  # the type of such an element
_DEEPEST = 6
_NUMBERS = re.compile(rb"double|single|u?int\d+")


def matlab_grids(file: File, options: ReadOptions) -> list[Grid]:
    check_limit(file.name, file.path.stat().st_size, limits.FILE_BYTES, "bytes")
    with refusing_damage(file.name, "MATLAB file"):
        variables = _from_hdf5(file) if file.start(10) == b"MATLAB 7.3" else _from_version_5(file)
        if grids := object_grids(file.name, variables, options):
            return grids
    raise NoTracks(f"{file.name} holds no arrays of tracks.", "Save a MATLAB table with writetable, as CSV.")


def _from_hdf5(file: File) -> object:
    with open_hdf5(file) as (root, read):
        visits = count(1)

        def plain(node: Any, depth: int) -> object:
            check_limit(file.name, next(visits), limits.OBJECTS, "arrays")
            kind = bytes(node.attrs.get("MATLAB_class", b"struct"))
            if depth > _DEEPEST or node.attrs.get("MATLAB_empty"):
                return {}
            if not hasattr(node, "shape"):
                fields = members(node) if kind == b"struct" else {}
                return {name: plain(own, depth + 1) for name, own in fields.items() if not name.startswith("#")}
            if kind == b"cell":
                return {str(n): plain(root[ref], depth + 1) for n, ref in enumerate(read(node).ravel(), 1)}
            return read(node).T if _NUMBERS.fullmatch(kind) else {}  # HDF5 has the axes in reverse

        return plain(root, 0)


def _from_version_5(file: File) -> object:
    def plain(value: Any, depth: int) -> object:
        if not isinstance(value, np.ndarray) or depth > _DEEPEST:
            return {}
        if value.dtype.names and value.size == 1:
            return {name: plain(value.flat[0][name], depth + 1) for name in value.dtype.names}
        if value.dtype.names or value.dtype == object:
            each = value.ravel("F")
            items = (each[n : n + 1] if value.dtype.names else each[n] for n in range(len(each)))
            return {str(n): plain(own, depth + 1) for n, own in enumerate(items, 1)}
        return value if value.dtype.kind in "iuf" else {}

    _check_inflated(file)
    with warnings.catch_warnings(action="ignore"):  # about the objects that it skips
        values = sum(math.prod(shape) for _, shape, _ in scipy.io.whosmat(file.path))
        check_unpacked(file.name, 8 * values, file.path.stat().st_size)
        variables = scipy.io.loadmat(file.path, appendmat=False)
    return {name: plain(value, 1) for name, value in variables.items() if not name.startswith("__")}


def _check_inflated(file: File) -> None:
    """A compressed variable begins by stating its size."""
    size, tag = 0, struct.Struct("<II" if file.start(128).endswith(b"IM") else ">II")
    with file.open() as stream:
        stream.seek(128)
        while len(start := stream.read(tag.size)) == tag.size:
            (kind, length), begin = tag.unpack(start), stream.tell()
            if kind == _COMPRESSED:
                size += tag.unpack(zlib.decompressobj().decompress(stream.read(1024), tag.size))[1]
                check_unpacked(file.name, size, file.path.stat().st_size)
            stream.seek(begin + length)
