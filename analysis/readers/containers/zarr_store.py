"""Arrays of numbers in a zarr folder, and the attributes of its groups."""

import json
from pathlib import Path
from typing import Any

from ...errors import InputError, refusing_damage
from ..files import File

# A zarr array names the code that decodes it, and the choice includes pickle.
_CODECS = {"blosc", "zstd", "gzip", "zlib", "lz4", "bz2", "bytes", "transpose", "crc32c", "delta", "shuffle"}
_METADATA_BYTES = 2**24


def zarr_attributes(file: File, having: str, kind: str) -> dict[str, Any]:
    """Those of a group, if this is their file and names `having`."""
    if file.path.name not in (".zattrs", "zarr.json") or f'"{having}"'.encode() not in (
        raw := file.start(_METADATA_BYTES)
    ):
        return {}
    with refusing_damage(file.name, kind):
        attributes = json.loads(raw)
        return dict(attributes.get("attributes", attributes))


def zarr_array(name: str, path: Path) -> Any:
    """An array of numbers, not yet read; None for any other."""
    import zarr

    is_version_2 = (path / ".zarray").exists()
    metadata = json.loads((path / (".zarray" if is_version_2 else "zarr.json")).read_bytes())
    kind = str(metadata["dtype"]).lstrip("<>|") if is_version_2 else str(metadata["data_type"])
    if not kind.startswith(("i", "u", "f", "b1", "bool")) or kind.startswith("fixed"):
        return None
    codecs = [metadata.get("compressor"), *(metadata.get("filters") or []), *metadata.get("codecs", [])]
    if unknown := _codec_names(codecs) - _CODECS:
        raise InputError(f"{name} is stored with the codec {min(unknown)!r}, which is not read. Use zstd or blosc.")
    return zarr.open_array(path, mode="r", zarr_format=2 if is_version_2 else 3)


def _codec_names(codecs: list[Any]) -> set[str]:
    names = set()
    for codec in filter(None, codecs):
        if codec.get("name") == "sharding_indexed":
            names |= _codec_names(codec["configuration"]["codecs"] + codec["configuration"].get("index_codecs", []))
        else:
            names |= {str(codec[key]) for key in ("id", "name") if key in codec}
    return names
