"""Uploaded files. A drop waits in a folder of its own until it is whole, and then never replaces a stored file."""

import filecmp
import os
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import partial
from itertools import count, product
from pathlib import Path, PurePosixPath
from string import ascii_lowercase

from amoeboid.workspace.files import patiently, sync_folder


def names_under(root: Path) -> list[str]:
    found = (path for path in root.rglob("*") if not path.name.startswith(".partial") and path.is_file())
    return sorted(path.relative_to(root).as_posix() for path in found)


def is_zip(name: str) -> bool:
    return name.lower().endswith(".zip")


def move_in(arrived: Path, names: Collection[str], store: Path) -> list[str]:
    """Move the named files to `store`, and return their names there.

    A file that is there already, with the same bytes, is kept once. Otherwise it gets a free name, `a_b.csv`. A
    folder gets one as a whole, since its files may be the frames of one movie.
    """
    # Windows and macOS take A.csv for a.csv.
    stored = {name.casefold(): name for name in names_under(store)}
    folders = {str(folder) for name in stored for folder in PurePosixPath(name).parents}
    by_top, placed = defaultdict(list), []
    for name in names:
        by_top[name.partition("/")[0]].append(name)

    def fits(name: str, target: str) -> bool:
        key = target.casefold()
        if key in stored:
            return _same_bytes(arrived / name, store / stored[key])
        return key not in folders and not any(str(folder) in stored for folder in PurePosixPath(key).parents)

    for top, own in by_top.items():
        choices = ({name: new + name[len(top) :] for name in own} for new in _names_like(top, top in own))
        targets = next(choice for choice in choices if all(fits(*move) for move in choice.items()))
        known = {name: stored.get(target.casefold()) for name, target in targets.items()}
        for name, target in targets.items():
            if not known[name]:
                (store / target).parent.mkdir(parents=True, exist_ok=True)
                patiently(partial((arrived / name).rename, store / target))
                stored[target.casefold()] = target
                folders.update(map(str, PurePosixPath(target.casefold()).parents))
            placed.append(known[name] or target)
    for folder in {folder for name in placed for folder in PurePosixPath(name).parents}:
        sync_folder(store / folder)
    return placed


def _names_like(name: str, is_file: bool) -> Iterator[str]:
    """They sort after the name, and add no number, which could be taken for a frame's."""
    stem, suffix = os.path.splitext(name) if is_file else (name, "")  # noqa: PTH122
    yield name
    for length in count(1):
        yield from (f"{stem}_{''.join(letters)}{suffix}" for letters in product(ascii_lowercase[1:], repeat=length))


def _same_bytes(first: Path, second: Path) -> bool:
    filecmp.clear_cache()  # it goes by size and time
    return filecmp.cmp(first, second, shallow=False)
