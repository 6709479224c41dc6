"""Backup and restore. Results are left out, since they are computed again on demand."""

import json
import os
import shutil
import zipfile
from functools import partial
from pathlib import Path
from typing import IO

from amoeboid.analysis.errors import InputError
from amoeboid.storage import check_version
from amoeboid.workspace.accounts import Accounts, is_guest
from amoeboid.workspace.dataset import INCOMING, Dataset, every_dataset
from amoeboid.workspace.files import patiently, read_json, replacing, temporary_name


def back_up(home: Path, target: Path) -> int:
    """Safe while the server runs: each dataset is copied as it was at one moment. Returns how many there were."""
    if not (home / "format.json").exists():
        raise InputError(f"{home} is no amoeboid home directory. Check --home and AMOEBOID_HOME.")
    kept = [dataset for dataset, record in every_dataset(home) if record.imported and not is_guest(record.owner)]
    if not kept and not Accounts(home).ever_existed:
        raise InputError(f"{home} holds no accounts and no datasets. Check --home and AMOEBOID_HOME.")
    with replacing(target) as file, zipfile.ZipFile(file, "w") as archive:
        count = sum(_add_dataset(archive, home, dataset) for dataset in kept)
        # Accounts come last, so that every owner is among them.
        for name in ("format.json", "accounts.json"):
            if (home / name).exists():
                archive.writestr(name, patiently((home / name).read_bytes))
    return count


def _add_dataset(archive: zipfile.ZipFile, home: Path, dataset: Dataset) -> bool:
    """The lock is not held while copying. A file that vanishes meanwhile means a newer record, and another round."""
    record_path, copied = dataset.folder / "dataset.json", set[Path]()
    while dataset.exists:
        try:
            with dataset.lock:
                record, paths = record_path.read_bytes(), _stored_files(dataset.folder)
            for path in sorted(paths - copied - {record_path}):
                name = path.relative_to(home).as_posix()
                with _opened(path) as source, archive.open(name, "w", force_zip64=True) as member:
                    shutil.copyfileobj(source, member)
                copied.add(path)
        except FileNotFoundError:
            continue
        archive.writestr(record_path.relative_to(home).as_posix(), record)
        return True
    return False  # deleted meanwhile; without its record, what was copied is not restored


def _opened(path: Path) -> IO[bytes]:
    return patiently(lambda: path.open("rb"))


def _stored_files(folder: Path) -> set[Path]:
    """All but the jobs, the lock, and what is half written."""
    found = set()
    for parent, folders, names in os.walk(folder):
        if Path(parent) == folder:
            folders[:] = set(folders) - {"jobs", INCOMING}
            names = [name for name in names if not name.endswith(".lock")]
        found |= {path for name in names if not name.startswith(".partial") and (path := Path(parent, name)).is_file()}
    return found


def restore(source: Path, home: Path) -> int:
    """Unpack a backup into a new or empty home directory. Returns the number of datasets."""
    if (home / "accounts.json").exists() or every_dataset(home):
        raise InputError(f"{home} already holds accounts or datasets. Restore into an empty directory.")
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    unpacked = temporary_name(home / "restore")
    unpacked.mkdir(mode=0o700)
    try:
        with zipfile.ZipFile(source) as archive:
            version = json.loads(archive.read("format.json"))["format_version"]
            check_version(version, source.name)
            archive.extractall(unpacked)
        (home / "datasets").mkdir(mode=0o700, exist_ok=True)
        if (read_json(home / "format.json") or {}).get("format_version", 0) > version:
            (unpacked / "format.json").unlink()  # a server that runs there already writes the newer format
        # Accounts first: without them, the token would open the first user's datasets.
        for path in unpacked.glob("*.json"):
            path.chmod(0o600)
            patiently(partial(path.replace, home / path.name))
        for dataset, _ in every_dataset(unpacked):
            (dataset.folder / "jobs").mkdir(exist_ok=True)
            patiently(partial(dataset.folder.replace, home / "datasets" / dataset.id))
    except (zipfile.BadZipFile, KeyError):
        raise InputError(f"{source.name} is damaged, or is no amoeboid backup.") from None
    finally:
        shutil.rmtree(unpacked, ignore_errors=True)
    return len(every_dataset(home))
