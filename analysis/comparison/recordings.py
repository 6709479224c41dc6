"""How the conditions' recordings differ, by their diagnosis, and which measures that touches."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ..data import Array, Tracks
from ..motility import MEASURES
from ..numerics import ratio
from ..parts import NO_CONDITION
from ..quality import Diagnosis, Filter, Flaw
from .design import Design
from .model_measures import COLLECTIVE
from .replicates import Settings, weighted_means

SPEEDS = ("speed", "speed_xy", "speed_z")
DISTANCES = (*SPEEDS, "displacement", "diffusion_coefficient", "model_diffusion")
OF_STEPS = (*SPEEDS, "arrest_coefficient", "turning_angle", "direction_autocorrelation")
# Differences that matter: in the share of noise that smoothing leaves, and in the sizes of two flaws.
SMOOTHING, ROUNDING, WRONG_LINKS = 0.1, 0.03, 0.01


@dataclass(frozen=True, eq=False)
class Recordings:
    """`msd` is the conditions' own in xy, as (conditions, lags from 0)."""

    diagnosis: Diagnosis
    design: Design
    settings: Settings
    msd: Array

    def reasons(self, name: str) -> Array:
        """For each pair, why it cannot be compared fairly in this measure; empty if it can."""
        unfair = {
            "Their tracks were smoothed differently.": np.abs(self._gap(np.log(self._noise_left))) > SMOOTHING,
            "Wrong links are more common in one.": (self._size_gap("wrong links") > WRONG_LINKS) & (name not in SPEEDS),
            "Rounding to pixels weighs more in one.": (self._rounding_gap > ROUNDING) & (name not in DISTANCES),
            "The stage shook more in one.": (self._size_gap("shaking") > 0) & (name in COLLECTIVE),
        }
        return np.select(list(unfair.values()), list(unfair), "")

    def slack(self, name: str) -> Array:
        """For each pair, the share by which small, known losses could move a measure either way."""
        slack = self._cut_by_border(name)
        return slack + 2 * self._size_gap("wrong links") + self._taken_with_jolts if name in DISTANCES else slack

    @cached_property
    def excess_noise(self) -> Array:
        """(pairs, axes): by how much the noise's variance may be larger in the second condition, or else smaller.

        The estimates are rough. So a gap within half its standard error is taken for none, and a clear one is given
        one standard error more.
        """
        variance, movies = self.diagnosis.noise**2, np.bincount(self._shots[1])
        spread = np.maximum(self._means(variance**2) - self._means(variance) ** 2, 0)
        error = np.sqrt(np.nan_to_num(ratio(spread, movies[:, None] - 1))[self.design.pairs].sum(axis=0))
        gap, of_grids = np.nan_to_num(self._gap(variance)), self._gap(self.diagnosis.grid**2 / 12)
        gap = np.sign(gap) * np.clip(2 * np.abs(gap) - error, 0, np.abs(gap) + error)
        return np.where(np.abs(of_grids) > np.abs(gap), of_grids, gap)

    def filters_of(self, tracks: Tracks) -> list[Filter | None]:
        """For each movie of some of the tracks."""
        movies = pd.Index(self.diagnosis.tracks.cells["movie"].unique())
        return [self.diagnosis.filters[movie] for movie in movies.get_indexer(tracks.cells["movie"].unique())]

    @cached_property
    def _noise_left(self) -> Array:
        return np.array([own.weights @ own.weights if own else 1 for own in self.diagnosis.filters])

    @cached_property
    def _rounding_gap(self) -> Array:
        return np.abs(self._gap(np.nan_to_num(ratio(self.diagnosis.grid**2 / 6, self._step_squares))[:, :2].mean(1)))

    @cached_property
    def _taken_with_jolts(self) -> Array:
        """Taking out a stage's jolts also takes an nth of the motion of the n cells in view."""
        tracks = self.diagnosis.tracks
        if not self.diagnosis.found("shaking"):
            return np.zeros(1)
        frames = pd.Series(tracks.frame).groupby(tracks.movie_index[tracks.cell_index]).nunique().to_numpy()
        crowd = np.bincount(tracks.movie_index, tracks.lengths) / frames
        return np.abs(self._gap(self.diagnosis.evidence["shaking"].found / crowd))

    def _cut_by_border(self, name: str) -> Array:
        """A move is seen only if both its ends are. That loses about its length over the width of what is filmed."""
        window = min(self.settings.window, self.settings.drawn_lag)
        if name == "speed_z":
            lost = self._means(np.sqrt(self._step_squares[:, 2]) * self._per_width[:, 2])
        else:
            lag = 1 if name in OF_STEPS else window if MEASURES[name].windowed else self.settings.fit_lag
            lost = np.sqrt(self.msd[:, lag] / 2) * self._means(self._per_width[:, :2].mean(axis=1))
        # The exponent is a slope of logarithms, and changes by about a third as much.
        return np.nan_to_num(np.abs(np.diff(lost[self.design.pairs], axis=0)[0])) / (3 if name == "msd_exponent" else 1)

    @cached_property
    def _per_width(self) -> Array:
        """(movies, axes): one over the extent of what is filmed, or 0 if its border cuts few tracks."""
        tracks, cut = self.diagnosis.tracks, self.diagnosis.evidence["border"].found
        if not cut.any():
            return np.zeros((len(cut), tracks.dimensions))
        places = pd.DataFrame(tracks.position).groupby(tracks.movie_index[tracks.cell_index])
        return np.nan_to_num(ratio(cut[:, None], (places.max() - places.min()).to_numpy()))

    @cached_property
    def _step_squares(self) -> Array:
        tracks = self.diagnosis.tracks
        return weighted_means(tracks.steps**2, tracks.has_step, tracks.movie_index[tracks.cell_index])

    def _size_gap(self, flaw: Flaw) -> Array:
        found, size, _ = self.diagnosis.evidence[flaw]
        return np.abs(self._gap(np.where(found, np.nan_to_num(size), 0)))

    def _gap(self, of_movies: Array) -> Array:
        """For each pair, the second condition's mean less the first's."""
        first, second = self._means(of_movies)[self.design.pairs]
        return second - first

    def _means(self, of_movies: Array) -> Array:
        movie, condition, steps = self._shots
        return weighted_means(of_movies[movie], steps, condition)

    @cached_property
    def _shots(self) -> Array:
        """The movie, condition and steps of each condition in each movie, since one movie can hold several."""
        tracks = self.diagnosis.tracks
        condition = self.design.conditions.get_indexer(tracks.cells["condition"].replace("", NO_CONDITION))
        cells = pd.DataFrame({"movie": tracks.movie_index, "condition": condition, "steps": tracks.step_counts})
        return cells.groupby(["movie", "condition"], as_index=False).sum().to_numpy().T
