"""Which inputs are passed over, and which stop the reading."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import PurePosixPath

import numpy as np
import scipy

from ...data import Tracks
from ...errors import InputError, NoTracks
from ..inputs import Input
from ..spots import InputTracks


def set_raw_images_aside(inputs: Sequence[Input]) -> None:
    """TIFFs that were merely found beside tracks are the microscope's images."""
    if any(map(_holds_positions, inputs)):
        for found in inputs:
            if found.may_be_raw and not found.companions:
                reason = "is taken for images that the tracks beside it came from. To read masks, bring them alone."
                found.read, found.error, found.has_surfaces = None, NoTracks(f"{found.name} {reason}"), False


def is_uropod_table(found: Input) -> bool:
    return bool(found.table) and not found.has_surfaces and "uropod" in PurePosixPath(found.name).name.lower()


def _holds_positions(found: Input) -> bool:
    if found.table is None:
        return bool(found.read and (found.companions or not found.has_surfaces))
    return bool(found.table.layout.needs) and not found.table.layout.refusal and not is_uropod_table(found)


def second_exports(parts: Mapping[Input, InputTracks]) -> dict[Input, NoTracks]:
    """A folder may hold one movie twice, as TrackMate's XML and as its table. These are the poorer ones."""
    kept: dict[PurePosixPath, list[Input]] = {}
    seconds = {}
    for found in sorted(parts, key=lambda found: found.table is not None):
        tracks, neighbours = parts[found].tracks, kept.setdefault(found.folder, [])
        others = [other for other in neighbours if other.format != found.format and not found.files[0].listed]
        if twin := next((other for other in others if _same_points(tracks, parts[other].tracks)), None):
            seconds[found] = NoTracks(f"{found.name} holds the same spots as {twin.name}.")
        else:
            neighbours.append(found)
    return seconds


def to_skip(inputs: Sequence[Input], wanted: Collection[Input], any_read: bool) -> list[Input]:
    """What is not tracks may lie beside tracks. Alone, it is the problem, and so is any damaged file of tracks."""
    aside = [found for found in inputs if isinstance(found.error, NoTracks) or found not in wanted]
    if len(aside) == len(inputs):
        aside = [found for found in aside if found not in wanted or not found.table]
    return [found for found in aside if not (any_read and found in wanted and _named_as_tracks(found))]


def most_telling_error(failed: Sequence[Input]) -> InputError:
    """That of a recognised table, if there is one, with the number of the others."""
    if not failed:
        return InputError("No files were found there.")
    first = min(failed, key=lambda found: not (found.table and found.table.layout.needs))
    more = f" ({len(failed) - 1:,} more cannot be read either.)" if len(failed) > 1 else ""
    return InputError(f"{first.error}{more}")


def _named_as_tracks(found: Input) -> bool:
    """Whether the user named this very file, and it is not one of the tables that trackers write beside tracks."""
    is_whole_file = bool(found.files) and found.files[0].listed and found.name == found.files[0].name
    return is_whole_file and not (found.table and found.table.layout.refusal)


def _same_points(first: Tracks, second: Tracks) -> bool:
    """Whether nearly all points of the smaller are in the larger, to the three decimals of the older exports."""
    small, large = sorted((first.position[:, :2], second.position[:, :2]), key=len)
    distance = scipy.spatial.KDTree(large).query(small[:: 1 + len(small) // 1000])[0]
    return bool(np.mean(distance < 1e-3) > 0.95)
