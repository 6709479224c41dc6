"""The stored form of tracks and results: zip archives of JSON, NumPy arrays and Parquet tables. Nothing is pickled."""

import io
import json
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd

from amoeboid.analysis import Array, InputError, Options, Provenance, Tracks, Units
from amoeboid.analysis.result import Findings, Result

# Raise this with any change that an older reader would misread, and migrate in the readers below.
FORMAT_VERSION = 4
MANIFEST = "amoeboid.json"


def check_version(version: int, what: str) -> None:
    if version > FORMAT_VERSION:
        raise InputError(f"{what} was written by a newer amoeboid (format {version}). Upgrade amoeboid to open it.")


def write_tracks(file: IO[bytes], tracks: Tracks, extras: Mapping[str, Any] | None = None) -> None:
    """`extras` are further JSON values for the manifest; a project file keeps its settings there."""
    manifest = {
        "length_unit": tracks.length_unit,
        "provenance": asdict(tracks.provenance),
        "columns": list(tracks.columns),
        "measurement_units": dict(tracks.measurement_units),
        "words": dict(tracks.words),
        "structures": dict(tracks.structures),
        **(extras or {}),
    }
    arrays = {"position": tracks.position, "frame": tracks.frame, "starts": tracks.starts}
    arrays.update({f"column-{number}": values for number, values in enumerate(tracks.columns.values())})
    with _new_archive(file, manifest) as archive:
        _write_table(archive, "cells", tracks.cells)
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def read_tracks(path: Path) -> tuple[Tracks, dict[str, Any]]:
    """The tracks, and the manifest."""
    with zipfile.ZipFile(path) as archive:
        manifest = _read_manifest(archive, path)

        def array(name: str) -> Array:
            with archive.open(f"{name}.npy") as member:
                return np.lib.format.read_array(member, allow_pickle=False)

        provenance = manifest["provenance"]
        tracks = Tracks(
            position=array("position"),
            frame=array("frame"),
            starts=array("starts"),
            cells=_read_table(archive, "cells"),
            columns={name: array(f"column-{number}") for number, name in enumerate(manifest["columns"])},
            measurement_units=manifest.get("measurement_units", {}),
            words=manifest.get("words", {}),
            structures=manifest.get("structures", {}),
            length_unit=manifest["length_unit"],
            provenance=Provenance(**{**provenance, "notes": tuple(provenance["notes"])}),
        )
    return tracks, manifest


def write_result(file: IO[bytes], result: Result) -> None:
    parts = [
        {
            "condition": condition,
            "units": asdict(findings.units),
            "warnings": findings.warnings,
            "refusal": findings.refusal,
            "key": dict(findings.key),
            "tables": list(findings.tables),
            "drawings": list(findings.drawings),
        }
        for condition, findings in result.by_condition.items()
    ]
    with _new_archive(file, {"parts": parts}) as archive:
        for number, findings in enumerate(result.by_condition.values()):
            for kind, tables in (("tables", findings.tables), ("drawings", findings.drawings)):
                for name, table in tables.items():
                    _write_table(archive, f"{number}/{kind}/{name}", table)


def read_result(path: Path, options: Options) -> Result:
    with zipfile.ZipFile(path) as archive:
        by_condition = {
            part["condition"]: Findings(
                tables={name: _read_table(archive, f"{number}/tables/{name}") for name in part["tables"]},
                drawings={name: _read_table(archive, f"{number}/drawings/{name}") for name in part["drawings"]},
                units=Units(**part["units"]),
                warnings=tuple(part["warnings"]),
                refusal=part["refusal"],
                key=part.get("key", {}),
            )
            for number, part in enumerate(_read_manifest(archive, path)["parts"])
        }
    return Result(by_condition, options)


@contextmanager
def _new_archive(file: IO[bytes], manifest: Mapping[str, Any]) -> Iterator[zipfile.ZipFile]:
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(MANIFEST, json.dumps({"format_version": FORMAT_VERSION, **manifest}, indent=1))
        yield archive


def _read_manifest(archive: zipfile.ZipFile, path: Path) -> dict[str, Any]:
    manifest: dict[str, Any] = json.loads(archive.read(MANIFEST))
    check_version(manifest["format_version"], path.name)
    return manifest


def _write_table(archive: zipfile.ZipFile, name: str, table: pd.DataFrame) -> None:
    archive.writestr(f"{name}.parquet", table.to_parquet(index=False))


def _read_table(archive: zipfile.ZipFile, name: str) -> pd.DataFrame:
    return pd.read_parquet(io.BytesIO(archive.read(f"{name}.parquet")), use_threads=False)
