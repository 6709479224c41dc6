"""How the conditions' recordings differ, by their diagnosis, and which measures that touches."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import scipy

from .. import Array, Tracks
from ..models.walk import Recording, with_light_filter
from ..motility import MEASURES
from ..numerics import ratio
from ..quality import Diagnosis, Filter, Flaw
from .chosen import Compared
from .design import Design
from .model_measures import ALIKE_SPANS, COLLECTIVE, MOST_FITTED
from .replicates import Measured, Settings, weighted_means

SPEEDS = ("speed", "speed_xy", "speed_z")
THROUGH_Z = ("diffusion_coefficient", "diffusion_z")
DISTANCES = (*SPEEDS, *THROUGH_Z, "displacement", "diffusion_xy", "model_diffusion")
OF_STEPS = (*SPEEDS, "arrest_coefficient", "turning_angle", "direction_autocorrelation")
# Differences that matter: in the share of noise that smoothing leaves, and in the sizes of two flaws.
SMOOTHING, ROUNDING, WRONG_LINKS = 0.1, 0.03, 0.01
SPOILED = 0.03  # in the share of squared steps that is missing, or the whole field's
SPARE = 1.5  # the factor on what a filter should take off a speed, since the filter is only estimated
DEPTH = 0.1  # the same, in the depth of the stack


@dataclass(frozen=True, eq=False)
class Recordings:
    """The `diagnosis` is of the whole recording, and `tracks` are those of it that are compared."""

    diagnosis: Diagnosis
    tracks: Tracks
    design: Design
    settings: Settings
    measured: Measured

    def reasons(self, measure: Compared) -> Array:
        """For each pair, why it cannot be compared fairly in this measure; empty if it can."""
        name, depths = measure.like, self._means(self._per_width[:, 2:].sum(axis=1))[self.design.pairs]
        lost, sway = self._size_gap("lost steps"), self._size_gap("sway")
        unfair = {
            "Their tracks were smoothed differently.": (np.abs(self._noise_gap) > SMOOTHING) & (name not in SPEEDS),
            "Wrong links are more common in one.": (self._size_gap("wrong links") > WRONG_LINKS) & (name not in SPEEDS),
            "Tracks break at long steps more in one.": (lost > SPOILED) & (name not in SPEEDS),
            "The field sways more in one, with its stage, a cue or as a flock.": (sway > SPOILED)
            & (name not in SPEEDS),
            "Rounding to pixels weighs more in one.": (self._rounding_gap > ROUNDING) & (name not in DISTANCES),
            "The stage shook more in one.": (self._size_gap("shaking") > 0) & (name in COLLECTIVE),
            "Their stacks differ in depth.": (np.ptp(depths, axis=0) > DEPTH * depths.max(axis=0))
            & (name in THROUGH_Z),
        }
        unfair = unfair if name else {}
        unfair["Their tracks differ in length, which alone changes it."] = (self._length_gap > np.log(ALIKE_SPANS)) & (
            measure.of_length and not measure.is_share
        )
        return np.select(list(unfair.values()), list(unfair), "")

    def slack(self, measure: Compared, means: Array) -> Array:
        """For each pair, the part of a measure by which small, known losses could move it either way.

        For a share it is in points. A threshold cuts a spread of tracks' means, which at most goes with the root of
        their length.
        """
        name, slack = measure.like, np.zeros(self.design.pairs.shape[1])
        if name:
            slack = self._cut_by_border(name)
            slack = slack + 2 * self._size_gap("wrong links") + self._taken_with_jolts if name in DISTANCES else slack
        if name in SPEEDS:
            slack = slack + self._size_gap("lost steps") + 0.7 * self._size_gap("sway")
        if not measure.is_share:
            return slack + self._length_gap * measure.of_length
        share = means[self.design.pairs].mean(axis=0).clip(1e-9, 1 - 1e-9)
        depth = np.abs(scipy.special.ndtri(share))
        of_length = np.maximum(depth, 1) * np.exp(-(depth**2) / 2) / np.sqrt(8 * np.pi) * self._length_gap
        return slack * np.minimum(share, 1 - share) + of_length * measure.of_length

    def smoothing_shift(self, measure: Compared) -> Array:
        """For each pair, the most that smoothing adds to the log ratio of a speed."""
        if measure.like not in SPEEDS:
            return np.zeros(self.design.pairs.shape[1])
        of_noise = self._left_gap(np.array([1, -0.5])) / 2
        return of_noise if measure.like == "speed_z" else self._steps_gap.clip(-np.abs(of_noise), np.abs(of_noise))

    @cached_property
    def _steps_gap(self) -> Array:
        """What the two conditions' filters would do to the steps of the less smoothed one, with room to spare."""
        msd = weighted_means(self.measured.msd, self.measured.steps, self.design.condition)
        msd[:, 0] = 0
        covariance = np.nan_to_num(np.diff(msd, 2, prepend=msd[:, 1:2]))
        found = np.zeros(len(self._noise_gap))
        for pair in np.flatnonzero(self._noise_gap):
            plainer = covariance[self.design.pairs[int(self._noise_gap[pair] > 0), pair]]
            found[pair] = SPARE * self._left_gap(plainer)[pair] / 2 if plainer[0] > 0 else 0
        return found

    @cached_property
    def _length_gap(self) -> Array:
        condition = self.design.condition[self.design.replicate]
        lengths = np.log(np.bincount(condition, self.tracks.lengths) / np.bincount(condition))
        return np.ptp(lengths[self.design.pairs], axis=0)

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
        return [self._filters[movie] for movie in self._movies.get_indexer(tracks.cells["movie"].unique())]

    @cached_property
    def _movies(self) -> pd.Index:
        return pd.Index(self.diagnosis.tracks.cells["movie"].unique())

    @cached_property
    def _filters(self) -> list[Filter | None]:
        """Each movie's: as diagnosed, or the light one that a fit to the other movies of its condition shows."""
        filters, movie = list(self.diagnosis.filters), self._movies.get_indexer(self.tracks.cells["movie"])
        plain, conditions = np.array([own is None for own in filters])[movie], len(self.design.conditions)
        for condition in range(conditions if conditions <= MOST_FITTED else 0):
            cells = plain & (self.design.condition[self.design.replicate] == condition)
            if cells.any() and (light := with_light_filter(Recording(self.tracks.take_cells(cells), 1)).light_filter):
                for own in np.unique(movie[cells]):
                    filters[own] = light
        return filters

    @cached_property
    def _noise_gap(self) -> Array:
        return self._left_gap(np.ones(1))

    def _left_gap(self, covariance: Array) -> Array:
        """For each pair, in the ln of the share of variance that smoothing leaves of a series with this covariance."""
        return self._gap(np.log([own.leaves(covariance) if own else 1 for own in self._filters]))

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
            in_xy, in_z = (
                weighted_means(own, self.measured.steps, self.design.condition)
                for own in (self.measured.msd[:, lag] / 2, self.measured.msd_z[:, -1])
            )
            lost = np.sqrt(in_xy) * self._means(self._per_width[:, :2].mean(axis=1))
            lost += np.sqrt(in_z) * self._means(self._per_width[:, 2:].sum(axis=1)) if name in THROUGH_Z else 0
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
        movie, condition = self._movies.get_indexer(self.tracks.cells["movie"]), self.design.condition
        steps = self.tracks.step_counts
        cells = pd.DataFrame({"movie": movie, "condition": condition[self.design.replicate], "steps": steps})
        return cells.groupby(["movie", "condition"], as_index=False).sum().to_numpy().T
