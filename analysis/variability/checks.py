"""What else makes cells differ: the movie they are in, a tracker that broke their tracks, and localisation noise."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy

from .. import Array
from ..kinematics import SECTOR_AXES
from ..numerics import ratio, sum_by
from ..quality import diagnose
from .chance import IdenticalCells
from .quantities import MEAN_SPEED
from .spread import CalibratedSpread, Spread

MOVIES, NOISE = "differences between movies", "localisation noise"
PIECES = "broken tracks"


class Checked(NamedTuple):
    """For each quantity of a sector. `doubt` names the check that gave `p`, if it is not `unchecked`."""

    p: Array
    unchecked: Array
    doubt: Array


def checked_p(null: IdenticalCells, calibrated: CalibratedSpread) -> Checked:
    """A difference must outlast each check, so the largest p is kept."""
    setting, unchecked = _settings(null), calibrated.p(calibrated.spread.statistic)
    shared = setting.any() or null.design.replication.joins_tracks
    p = np.maximum(unchecked, _among_cells_of_a_setting(null, calibrated, setting)) if shared else unchecked
    doubt = np.where(p > unchecked, MOVIES if setting.any() else PIECES, "")
    counterpart, spread = null.quantities.without_noise, calibrated.spread
    own_noise = calibrated.p(Spread(*null.quantities.given_own_noise(*spread)).statistic)
    without_noise = np.where(counterpart < 0, own_noise, np.maximum(p, own_noise)[counterpart])
    if null.quantities.sector.is_lab_velocity:
        # The counterpart of speed has less power, and is not asked if speeds differ by more than all the noise.
        beyond_noise = spread.between() > (_noise_share(null) * spread.mean) ** 2
        without_noise[beyond_noise & (null.quantities.labels["kind"] == MEAN_SPEED).to_numpy()] = 0
    return Checked(np.maximum(p, without_noise), unchecked, np.where(without_noise > p, NOISE, doubt))


def _settings(null: IdenticalCells) -> Array:
    """For each compared track, its movie or, where most cells are alone in theirs, its repeat; else all are 0."""
    replication = null.design.replication
    movie = pd.factorize(null.quantities.sector.tracks.movie_index[null.design.cells])[0]
    crowded = 2 * (movie.max() + 1) <= len(np.unique(replication.cell))
    return movie if crowded else replication.unit * replication.spans_movies


def _among_cells_of_a_setting(null: IdenticalCells, calibrated: CalibratedSpread, setting: Array) -> Array:
    """The same test with a cell's pieces as one, and about each setting's mean."""
    values, variances = calibrated.spread
    _, first, cell = np.unique(null.design.replication.cell, return_index=True, return_inverse=True)
    movie = setting[first]
    weights = sum_by(cell, 1 / variances)
    means = sum_by(cell, values / variances) / weights
    centres = ratio(sum_by(movie, weights * means), sum_by(movie, weights))
    freedom = max(len(first) - len(np.unique(movie)), 1)
    # Where all cells are livelier, chance sets their amplitudes further apart.
    squares = np.where(null.quantities.labels["amplitude"], centres[movie] ** 2, 1).clip(1e-300)
    statistic = np.sum(weights * (means - centres[movie]) ** 2 * squares.mean(axis=0) / squares, axis=0)
    return scipy.special.fdtrc(calibrated.above * freedom / (len(values) - 1), calibrated.below, statistic / freedom)


def _noise_share(null: IdenticalCells) -> float:
    """Of the mean squared step."""
    sector = null.quantities.sector
    noise = np.nan_to_num(diagnose(sector.tracks).noise[:, SECTOR_AXES[sector.m]] ** 2).sum(axis=1)
    return 2 * np.average(noise[sector.tracks.movie_index], weights=sector.tracks.lengths) / np.nanvar(sector.w)
