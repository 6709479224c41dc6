"""The label images of an OME-Zarr store."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from ..errors import InputError, refusing_damage
from ..surfaces import Calibration, LabelArray, Labels, stated_length
from ..unit_names import believed_seconds
from . import limits
from .containers import zarr_array, zarr_attributes
from .files import File
from .inputs import Input
from .limits import check_limit
from .shapes import read_label_files, unlinked_label_files


def ome_label_inputs(files: Sequence[File]) -> list[Input]:
    """Each group that is marked as labels is a movie. The store's other images are the microscope's."""
    inputs = []
    for file in files:
        if attributes := zarr_attributes(file, "image-label", "OME-Zarr file"):
            name, own = file.folder_name(), [other for other in files if other.path.is_relative_to(file.path.parent)]
            opener = partial(_open, File(name, file.path.parent), attributes)
            labels = [File(name, file.path)]
            inputs.append(
                Input(
                    name=name,
                    files=own,
                    format="OME-Zarr labels",
                    read=partial(read_label_files, labels, opener=opener),
                    unlinked=partial(unlinked_label_files, labels, opener=opener),
                    has_surfaces=True,
                    may_be_raw=True,
                )
            )
    return inputs


@contextmanager
def _open(group: File, attributes: dict[str, Any], _: object, axes: str | None, one_frame: bool) -> Iterator[Labels]:
    """The finest level."""
    with refusing_damage(group.name, "OME-Zarr label image"):
        pyramid = attributes.get("ome", attributes)["multiscales"][0]
        level = pyramid["datasets"][0]
        if not (path := (group.path / level["path"]).resolve()).is_relative_to(group.path.resolve()):
            raise InputError(f"{group.name} names an array outside its folder. Export it again.")
        if (array := zarr_array(group.name, path)) is None:
            raise InputError(f"{group.name} holds no numbers. Save the labels as whole numbers.")
        check_limit(group.name, math.prod(array.chunks), 2**28, "values in one chunk")
        named = [axis if isinstance(axis, dict) else {"name": axis} for axis in pyramid.get("axes", "tczyx")]
        letters = "".join(axis["name"].upper() if axis["name"].upper() in [*"TCZYX"] else "Q" for axis in named)
        changes = [*level.get("coordinateTransformations", []), *pyramid.get("coordinateTransformations", [])]
        scale = np.prod([np.ones(len(named)), *(own["scale"] for own in changes if own["type"] == "scale")], axis=0)
        stated = {letter: (size, axis.get("unit")) for letter, size, axis in zip(letters, scale, named, strict=True)}
        x, y, z = (stated_length(*stated.get(letter, (0, ""))) for letter in "XYZ")
        step, unit = stated.get("T", (0, ""))
        calibration = Calibration(x, y, z, believed_seconds(float(step), str(unit)))
        labels = LabelArray(array, group.name, letters, axes, one_frame, calibration)
    check_limit(group.name, labels.frames, limits.FILES, "frames")
    yield labels
