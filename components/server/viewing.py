"""The arrays that the viewer draws. As JSON, a large movie would take seconds to write and to read.

An answer is the length of a JSON header in four bytes, the header, and the arrays that it lists, each padded to a
multiple of eight bytes. assets/stage.js reads it.
"""

import io
from collections.abc import Mapping
from typing import Any

import numpy as np
import orjson
from flask import Blueprint, Response, request

from amoeboid.analysis import Array, InputError
from amoeboid.analysis.viewing import ViewerOptions
from amoeboid.views.drawing.theme import FONT, GREY, INK
from amoeboid.views.viewer.colouring import colouring, needed_analysis
from amoeboid.views.words import time_scale
from amoeboid.workspace.tasks import stored_result
from amoeboid.workspace.viewing import Viewed

from ..context import address, current_user, open_dataset

JPEG_QUALITY = 92

routes = Blueprint("viewing", __name__)


def source(viewed: Viewed, part: str, *options: str, **more: Any) -> str:
    """The address of a part. It changes whenever the content does, which `more` is there to see to."""
    chosen = {name: getattr(viewed.options, name) for name in ("as_read", *options)}
    return address(
        f"viewer/{viewed.dataset.id}/{part}", tracks=viewed.tracks_id, movie=viewed.movie.name, **chosen, **more
    )


def _viewed(dataset_id: str) -> Viewed:
    dataset = open_dataset(dataset_id)
    options = {name: value for name, value in request.args.items() if name in ViewerOptions.__dataclass_fields__}
    viewed = Viewed(dataset, dataset.record, ViewerOptions.of(options))
    if request.args.get("tracks", viewed.tracks_id) != viewed.tracks_id:
        raise InputError("The dataset was changed in another tab.")
    return viewed


@routes.get("viewer/<dataset_id>/movie")
def movie(dataset_id: str) -> Response:
    own = _viewed(dataset_id).movie
    tracks, clock = own.tracks, time_scale(own.tracks.units)
    header = {
        "name": own.name,
        "cells": tracks.cells["cell"].tolist(),
        "centre": own.centre.tolist(),
        "reach": (np.ptp(tracks.position, axis=0) / 2).tolist(),
        "lengthUnit": tracks.length_unit,
        "timeUnit": clock.unit if tracks.units.frame_interval else "",
        "timePerFrame": tracks.units.per_frame * clock.factor,
        "zeroFrame": own.zero_frame,
        "structures": own.structures(),
        "theme": {"ink": INK, "grey": GREY, "font": FONT},
    }
    arrays = {
        "position": (tracks.position - own.centre).astype("<f4"),
        "frames": own.frames.astype("<f8"),
        "moment": np.searchsorted(own.frames, tracks.frame).astype("<i4"),
        "starts": tracks.starts.astype("<i4"),
    }
    return _packed(header, arrays)


@routes.get("viewer/<dataset_id>/colours")
def colours(dataset_id: str) -> Response:
    viewed, measures = _viewed(dataset_id), None
    if needed := needed_analysis(viewed.options.colour):
        job = viewed.dataset.job(viewed.spec_of(needed, current_user()))
        if job.status().state != "done":
            raise InputError("The tracks have not been measured yet.")
        measures = stored_result(job)
    found = colouring(
        viewed.tracks, viewed.movie, viewed.options.colour, measures, viewed.record.appearance, viewed.shows_images
    )
    return _packed({"colours": found.colours, "legend": found.legend}, {"shades": found.shades.astype("u1")})


@routes.get("viewer/<dataset_id>/frame")
def frame(dataset_id: str) -> Response:
    """What is too large to send for all frames at once: outlines, and the image."""
    viewed, number = _viewed(dataset_id), request.args.get("frame", 0, int)
    header, centre = {}, viewed.movie.centre
    arrays: dict[str, Array] = {}
    if viewed.options.outlines and (outlines := viewed.movie.outlines(number)):
        arrays |= {name: getattr(outlines, name).astype("<i4") for name in ("rows", "starts")}
        arrays["corners"] = (outlines.corners - centre).astype("<f4")
    if picture := viewed.picture(number):
        from PIL import Image

        (pixels, (left, top, *size)), file = picture, io.BytesIO()
        Image.fromarray(pixels).save(file, "JPEG", quality=JPEG_QUALITY)
        header["box"] = [left - centre[0], top - centre[1], *size]
        arrays["jpeg"] = np.frombuffer(file.getvalue(), "u1")
    return _packed(header, arrays)


def _packed(header: Mapping[str, Any], arrays: Mapping[str, Array]) -> Response:
    listed = [(name, array.dtype.name, array.size) for name, array in arrays.items()]
    text = orjson.dumps({**header, "arrays": listed}, option=orjson.OPT_SERIALIZE_NUMPY)
    pieces = [len(text).to_bytes(4, "little") + text, *(array.tobytes() for array in arrays.values())]
    return Response(b"".join(piece + bytes(-len(piece) % 8) for piece in pieces), mimetype="application/octet-stream")
