"""Paths as typed on a command line. Windows' shells leave `~` and `*` to the program."""

import glob
import os
import secrets
from collections.abc import Iterable
from pathlib import Path


def typed_path(text: str) -> Path:
    return Path(os.path.expanduser(text))  # noqa: PTH111 (Path's own fails on a name such as ~old.csv)


def input_files(texts: Iterable[str]) -> list[str]:
    """A name that exists is never a pattern, and a pattern that matches nothing is left for the reader to refuse."""
    found = []
    for text in map(os.path.expanduser, texts):
        pattern = text.replace("[", "[[]")  # brackets are common in names, and mean nothing on Windows
        found += [text] if Path(text).exists() else sorted(glob.glob(pattern)) or [text]  # noqa: PTH207
    return found


def output_file(text: str) -> Path:
    """Raises `OSError` now, and not after the work, if it cannot be written. It makes nothing."""
    path = typed_path(text)
    if path.is_file() or path.is_dir():
        path.open("ab").close()
    elif not path.exists():  # a pipe or a device is left alone
        _try_folder(path.parent, path)
    return path


def output_folder(text: str) -> Path:
    _try_folder(path := typed_path(text), path)
    return path


def _try_folder(folder: Path, wanted: Path) -> None:
    """By trying: on Windows and on network drives, `os.access` does not know, and `tempfile` tries for ever."""
    nearest = next((place for place in (folder, *folder.parents) if place.exists()), folder)
    probe = nearest / f".amoeboid-{secrets.token_hex(8)}"
    try:
        probe.touch()
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(wanted)) from None
    probe.unlink()
