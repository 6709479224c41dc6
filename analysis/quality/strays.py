"""Points that were put in the wrong place: the track leaps out, and comes straight back."""

import numpy as np
import pandas as pd

from ..data import Array
from ..numerics import dot, norms
from .evidence import Evidence, weigh_counts
from .footage import Footage

SHARP = 5  # times a track's median bend, which a Gaussian bend in a plane exceeds once in 30 million
CANCEL = 4  # the difference of two steps over their sum
ECHO = 0.6  # a stray point bends its neighbours half as much as itself
GOES_ON = 0.5  # the share of a step that the next one repeats
STRAYS_MATTER = 0.005  # share of the points


def stray_points(footage: Footage, grid: Array) -> Evidence:
    """The size is the share of points that lie between two long steps which cancel.

    Chance is two that agree, which cells that move in fits and starts make at least as often.
    """
    rows, steps = footage.runs(4) + 2, footage.steps
    before, out, back, after = (steps.take(rows + k, axis=0) for k in range(-2, 2))
    apart, together = norms(out - back), norms(out + back - before - after)
    sharp = np.maximum(SHARP * _usual_bend(footage, grid)[rows], 2 * norms(after - before))
    seen = footage.count(rows[apart > np.maximum(sharp, CANCEL * together)])
    chance = footage.count(rows[together > np.maximum(sharp, CANCEL * apart)])
    return weigh_counts(seen, chance, footage.count(footage.runs(4)), STRAYS_MATTER)


def stray_rows(footage: Footage, grid: Array) -> Array:
    """A mask of the points that may be astray. Beside a gap or an end, either of two can be, and both are marked."""
    sharpness = norms(footage.bends) / _usual_bend(footage, grid)
    before, after = np.roll(sharpness, 1), np.roll(sharpness, -1)
    stray = (sharpness > SHARP) & ~(sharpness < ECHO * np.fmax(before, after))
    # A cell that sets off, stops or turns round also bends sharply, but its longer step is part of a run.
    earlier, out, back, later = (np.roll(footage.steps, shift, axis=0) for shift in (2, 1, 0, -1))
    squares = dot(out, out), dot(back, back)
    stray &= ~(np.where(squares[0] > squares[1], dot(earlier, out), dot(back, later)) > GOES_ON * np.maximum(*squares))
    return stray | np.isnan(sharpness) & (np.roll(stray, 1) | np.roll(stray, -1))


def _usual_bend(footage: Footage, grid: Array) -> Array:
    """For each row its track's median bend, but at least a pixel and half of the movie's mean."""
    size, rows = norms(footage.bends), footage.runs(2) + 1
    usual = pd.Series(size).groupby(footage.tracks.cell_index).transform("median").to_numpy()
    least = np.maximum(footage.mean(size[:, None], rows)[:, 0] / 2, grid.max(axis=1))
    return np.maximum(usual, least[footage.movie]).clip(1e-300)
