"""Masks and ROIs that give no tracks of their own lend their shapes to the table of tracks beside them."""

import re
from collections.abc import Callable
from dataclasses import replace

from ...errors import InputError, NoTracks
from ..inputs import Input
from ..options import ReadOptions
from ..spots import InputTracks

_MASKS = re.compile(r"mask|label|lbl|seg", re.IGNORECASE)  # other images beside tracks are the microscope's


def lend_shapes(
    inputs: list[Input], parts: dict[Input, InputTracks], options_of: Callable[[Input], ReadOptions]
) -> list[str]:
    """Changes the `parts` that get shapes, and takes their lenders out of `inputs`. Returns a note for each."""
    notes = []
    for lender in [found for found in inputs if found.unlinked and found.error]:
        if lender.may_be_raw and not _MASKS.search(lender.name):
            continue
        hosts = [found for found in parts if found.folder == lender.folder and _lacks_shapes(found, parts[found])]
        if not hosts or lender.unlinked is None:
            continue
        try:
            unlinked = lender.unlinked(options_of(lender))
        except InputError:
            continue  # its own error stands
        frames = {host: parts[host].stamps.get("frame", parts[host].tracks.frame) for host in hosts}
        matches = {host: match for host in hosts if (match := unlinked.best_match(parts[host].tracks, frames[host]))}
        if not matches:
            kind = NoTracks if isinstance(lender.error, NoTracks) else InputError
            lender.error = kind(
                f"The cells in {lender.name} do not lie on the points of the tracks beside it. To give those tracks "
                "their shapes, both need the same frames, origin and unit of length."
            )
            continue
        host = min(matches, key=lambda host: matches[host].distance)
        part, match = parts[host], matches[host]
        tracks, shapes = unlinked.onto(part.tracks, frames[host], match, options_of(host).polarity)
        parts[host], host.files = replace(part, tracks=tracks), [*host.files, *lender.files]
        inputs.remove(lender)
        notes.append(
            f"{lender.name} gave a shape to {shapes:,} of the {len(tracks.frame):,} points of {host.name}, by their "
            f"places.{f' Its frame {1 + match.offset} is their frame 1.' * bool(match.offset)}"
        )
    return notes


def _lacks_shapes(found: Input, part: InputTracks) -> bool:
    tracks = part.tracks
    plain = not found.has_surfaces and tracks.level == "tracks" and not tracks.has_lab_shape
    return plain and not part.aside and tracks.cells["movie"].nunique() == 1
