"""Masks and ROIs lend their shapes to the table of tracks that follows the same cells."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache

from ...data import Array
from ...errors import InputError, NoTracks
from ...surfaces import IN_TABLE, Match, Unlinked, kept_apart
from ..inputs import MASK_NAME, Input
from ..options import ReadOptions
from ..spots import InputTracks


def lend_shapes(
    inputs: list[Input], parts: dict[Input, InputTracks], options_of: Callable[[Input], ReadOptions]
) -> list[str]:
    """Changes the `parts` that get shapes, and takes their lenders out of both. Returns a note for each."""
    notes, lenders = [], [found for found in inputs if found.is_segmentation]
    for lender in sorted(lenders, key=lambda found: not MASK_NAME.search(found.files[0].name)):
        if not (hosts := _hosts(lender, parts)):
            continue
        try:
            host, unlinked, match = _best_host(lender, {host: parts[host] for host in hosts}, options_of)
        except InputError as error:
            if lender.error:
                lender.error = (NoTracks if isinstance(lender.error, NoTracks) else InputError)(str(error))
            continue
        part = parts[host]
        tracks, shapes = unlinked.onto(part.tracks, _frames(part), match, options_of(host).polarity)
        parts[host], host.files = replace(part, tracks=tracks), [*host.files, *lender.files]
        inputs.remove(lender)
        parts.pop(lender, None)  # its own tracks would count the cells twice
        notes.append(
            f"{lender.name} gave a shape to {shapes:,} of the {len(tracks.frame):,} points of {host.name}, by their "
            f"places.{f' Its frame {1 + match.offset} is their frame 1.' * bool(match.offset)}"
            + f" They fit if its lengths are multiplied by {match.scale:.4g}."
            * (match.scale not in unlinked.scales)
        )
    apart = {name for part in parts.values() for name in part.tracks.columns if name.endswith(IN_TABLE)}
    for found in [found for found in parts if notes and _lacks_shapes(found, parts[found])]:
        # A table that got no shapes measures as the other tables do.
        for name in sorted({name.removesuffix(IN_TABLE) for name in apart} & set(parts[found].tracks.columns)):
            parts[found] = replace(parts[found], tracks=kept_apart(parts[found].tracks, name))
    return notes


def _hosts(lender: Input, parts: dict[Input, InputTracks]) -> list[Input]:
    """The tracks without shapes beside it or, unless it gave tracks of its own, in the nearest folders."""
    plain = [found for found in parts if _lacks_shapes(found, parts[found])]
    if (beside := [found for found in plain if found.folder == lender.folder]) or lender in parts:
        return beside
    around = (lender.folder, *lender.folder.parents)
    return next(filter(None, ([found for found in plain if found.folder.is_relative_to(up)] for up in around)), [])


def _best_host(
    lender: Input, hosts: dict[Input, InputTracks], options_of: Callable[[Input], ReadOptions]
) -> tuple[Input, Unlinked, Match]:
    """The boundaries are calibrated as the tracks are. Raises `InputError` if they fit none."""

    @cache
    def measured(options: ReadOptions, dimensions: int) -> Unlinked:
        assert lender.unlinked is not None
        if dimensions == 2 and not options.axes:
            # Beside flat tracks a stack is a movie, whatever it calls its slices. The match then bears that out.
            with suppress(InputError):
                return lender.unlinked(replace(options, axes="TYX"))
        return lender.unlinked(options)

    found = []
    for host, part in hosts.items():
        unlinked = measured(options_of(host), part.tracks.dimensions)
        if match := unlinked.best_match(part.tracks, _frames(part)):
            found.append((host, unlinked, match))
    if not found:
        raise InputError(
            f"The cells in {lender.name} do not lie on the points of the tracks beside it. To give those tracks their "
            "shapes, both need the same frames, origin and direction of the axes."
        )
    return min(found, key=lambda own: own[2].distance)


def _frames(part: InputTracks) -> Array:
    return part.stamps.get("frame", part.tracks.frame)


def _lacks_shapes(found: Input, part: InputTracks) -> bool:
    tracks = part.tracks
    plain = not found.has_surfaces and tracks.level != "shape" and not tracks.has_lab_shape
    return plain and not part.aside and tracks.cells["movie"].nunique() == 1
