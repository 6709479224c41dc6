"""The movie that a viewer shows. It is asked for with every frame, so the last few are kept."""

from dataclasses import dataclass

import pandas as pd

from amoeboid.analysis import Array, InputError, Tracks
from amoeboid.analysis.viewing import Movie, ViewerOptions, registration
from amoeboid.catalogue import ANALYSES
from amoeboid.workspace.dataset import Dataset, Record
from amoeboid.workspace.images import Attached, attached_to
from amoeboid.workspace.memory import kept_until_idle
from amoeboid.workspace.tasks import Spec, analysis_spec


@dataclass(frozen=True)
class Viewed:
    dataset: Dataset
    record: Record
    options: ViewerOptions

    @property
    def tracks_id(self) -> str:
        if not self.record.imported:
            raise InputError("Confirm the tracks first.")
        return self.record.imported if self.options.as_read else self.record.current

    @property
    def tracks(self) -> Tracks:
        """Of all movies."""
        return self.dataset.tracks(self.tracks_id)

    @property
    def movie(self) -> Movie:
        return _movie(self.dataset, self.tracks_id, self.options.movie)

    @property
    def attached(self) -> Attached | None:
        return attached_to(self.dataset, self.record, self.movie.name)

    @property
    def shows_images(self) -> bool:
        return bool(self.options.images and self.attached and self.attached.placement.pixel_size)

    def spec_of(self, name: str, user: str) -> Spec:
        """The job of an analysis's page, as this user left it, so that a colour has one value on both."""
        analysis = ANALYSES[name]
        options = analysis.options.of(self.record.settings_of(user).get(analysis.name, {}))
        return analysis_spec(self.record, analysis, options) | {"tracks": self.tracks_id}

    def picture(self, frame: int) -> tuple[Array, list[float]] | None:
        """The image behind a frame of the movie, and its left edge, top edge, width and height among the tracks."""
        attached, x, y = self.attached, 0.0, 0.0
        if attached is None or not self.shows_images:
            return None
        if self.tracks_id != self.record.imported:
            moves = _registration(self.dataset, self.tracks_id, self.record.head, self.movie.name)
            if frame not in moves.index:
                return None
            frame, x, y = moves.loc[frame]
        found = attached.picture(int(frame), min(self.options.channel, len(attached.images.levels)) - 1)
        if found is None:
            return None
        (pixels, binning), place, size = found, attached.placement, attached.placement.pixel_size or 1
        height, width = (side * binning * size for side in pixels.shape)
        return pixels, [place.left + x - size / 2, place.top + y - size / 2, width, height]


@kept_until_idle(2)
def _movie(dataset: Dataset, tracks_id: str, name: str) -> Movie:
    return Movie.of(dataset.tracks(tracks_id), name)


@kept_until_idle(8)
def _registration(dataset: Dataset, _tracks_id: str, number: int, movie: str) -> pd.DataFrame:
    version = dataset.record.version(number)
    return registration(dataset.tracks(version.imported), version.revision.cleaned, movie)
