"""Records of earlier formats, as today's.

A record is upgraded in memory whenever it is read, and reaches the disk with its next change, in one rename. No other
file differs, so a crash cannot leave a dataset between two formats.
"""

from pathlib import Path
from typing import Any

from amoeboid.project import is_project
from amoeboid.workspace.uploads import names_under


def upgraded(stored: dict[str, Any], files: Path) -> dict[str, Any]:
    if "versions" in stored:
        return stored
    record = dict(stored)
    imported, revisions, reading = record.pop("imported"), record.pop("revisions"), record.pop("reading")
    names = reading.get("files", [])
    if len(names) == 1 and is_project(files / names[0]):
        reading = {"files": names}  # format 1 stored what was typed for a project, and ignored it
    elif reading.get("design"):
        reading = reading | {"design": _design(reading["design"], names)}
    reading = {name: value for name, value in reading.items() if value}
    if imported:
        record["readings"] = {imported: reading}
        record["versions"] = [{"imported": imported, "time": record["created"]}]
        record["versions"] += [{"imported": imported, "parent": n, **revision} for n, revision in enumerate(revisions)]
        record["head"] = len(revisions)
    if waiting := sorted(set(names_under(files)) - set(names)):
        record["draft"] = reading | {"files": [*names, *waiting]}
    return record


def _design(rows: list[dict[str, Any]], files: list[str]) -> dict[str, dict[str, Any]]:
    """Format 1 listed every input that was read, and so left out whatever else its files hold."""
    design: dict[str, dict[str, Any]] = {name.partition("/")[0]: {"left_out": True} for name in files}
    for row in rows:
        entered = {name: str(value or "").strip() for name, value in row.items() if name != "file"}
        design[row["file"]] = {**entered, "left_out": False}
    return design
