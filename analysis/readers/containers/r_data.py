"""R's files of objects, from `save` and `saveRDS`. They are parsed as data; R's own loading can run code."""

import bz2
import gzip
import io
import lzma
import re
import warnings
from collections.abc import Callable
from functools import partial
from typing import IO, Any

import numpy as np
import pandas as pd

from ...errors import NoTracks, refusing_damage
from .. import limits
from ..files import File
from ..limits import check_limit, check_unpacked
from ..options import ReadOptions
from ..tables import Grid, object_grids

_PACKED: dict[bytes, Callable[..., Any]] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
_SIGNATURE = re.compile(rb"(RD[XA][23]\n)?(X\n\0\0\0[\2\3]|A\n[23]\n)")


def _open(file: File) -> IO[bytes]:
    return next((own for start, own in _PACKED.items() if file.start(6).startswith(start)), open)(file.path, "rb")


def is_r_data(file: File) -> bool:
    with refusing_damage(file.name, "compressed file"), _open(file) as stream:
        return _SIGNATURE.match(stream.read(16)) is not None


def r_grids(file: File, options: ReadOptions) -> list[Grid]:
    import rdata

    packed, content, expanded = file.path.stat().st_size, io.BytesIO(), 0

    def sequence(expand: Callable[[Any], Any], state: Any) -> Any:
        """R stores `1:n` as its length, start and step."""
        nonlocal expanded
        expanded += 8 * int(abs(state.value[0]))
        check_unpacked(file.name, expanded, packed)
        return expand(state)

    known = rdata.parser.DEFAULT_ALTREP_MAP
    guarded = {name: partial(sequence, own) if name.startswith(b"compact") else own for name, own in known.items()}
    with refusing_damage(file.name, "file of R data"), _open(file) as stream, warnings.catch_warnings(action="ignore"):
        while block := stream.read(2**20):
            check_unpacked(file.name, content.tell() + content.write(block), packed)
            check_limit(file.name, content.tell(), limits.FILE_BYTES, "bytes")
        raw = content.getvalue()
        objects = _plain(rdata.conversion.convert(rdata.parser.parse_data(raw, altrep_constructor_dict=guarded)))
        if grids := object_grids(file.name, objects, options, depth=0 if raw.startswith(b"RD") else 1):
            return grids
    raise NoTracks(f"{file.name} holds no data frame, matrix or list of tracks.")


def _plain(value: Any) -> object:
    if isinstance(value, dict | list):
        items = value.items() if isinstance(value, dict) else enumerate(value, 1)
        return {str(name): _plain(own) for name, own in items}
    if hasattr(value, "dims"):  # an array with names along its axes
        has_columns = value.ndim == 2 and value.dims[1] in value.coords
        return (
            pd.DataFrame(value.values, columns=list(map(str, value[value.dims[1]].values)))
            if has_columns
            else value.values
        )
    return value if isinstance(value, pd.DataFrame | np.ndarray) else {}
