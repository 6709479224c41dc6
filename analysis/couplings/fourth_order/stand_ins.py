"""True against nominal p for simple stand-ins of the tested quantities (Low, Appendix D, Figs. 9-22).

A time average of a quantity that decays at rate λ is taken as a mean of λT/2 independent draws, with λ the sum of
its factors' rates. Positions decay at the model's slowest rate, and velocities at its median one.
"""

from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
import scipy
from numpy.lib.stride_tricks import sliding_window_view

from ... import Array

NOMINAL = np.geomspace(1e-4, 0.5, 20)
MOST_CELLS = 50
POOL = 10_000  # values of a stand-in per track length
MOST_DRAWS = 100  # in one value
CELL_VALUES = 1_500_000  # per stand-in, over all its trials

Mean = Callable[[Array], Array]


class Draws(NamedTuple):
    """Independent standard normals, (draws, POOL)."""

    x: Array
    y: Array
    z: Array
    w: Array


class StandIn(NamedTuple):
    figure: int  # the paper's
    name: str
    positions: int
    velocities: int
    test: Literal["t", "V"]  # of the mean over cells, or of the spread between them (Eq. 67)
    value: Callable[[Mean, Draws], Array]  # less its value in an endless track


def _centred(mean: Mean, x: Array, power: int) -> Array:
    a, b, c, d = mean(x), mean(x * x), mean(x * x * x), mean((x * x) ** 2)
    moment = c - 3 * a * b + 2 * a**3 if power == 3 else d - 4 * a * c + 6 * a * a * b - 3 * a**4
    return moment / (b - a * a) ** (power / 2)


def _ratio(mean: Mean, a: Array, b: Array) -> Array:
    return mean(a * b) / (mean(a) * mean(b))


STAND_INS = (
    StandIn(9, "Gaussian", 2, 0, "t", lambda m, d: m(d.x)),
    StandIn(10, "X²", 2, 0, "t", lambda m, d: m(d.x**2) - 1),
    StandIn(11, "XY", 2, 0, "t", lambda m, d: m(d.x * d.y) / np.sqrt(m(d.x**2) * m(d.y**2))),
    StandIn(12, "X³", 3, 0, "t", lambda m, d: m(d.x**2 * d.x) / m(d.x**2) ** 1.5),
    StandIn(12, "X³, centred", 3, 0, "t", lambda m, d: _centred(m, d.x, 3)),
    StandIn(13, "X²YZ", 3, 1, "t", lambda m, d: m(d.x**2 * d.y * d.z) / m(d.x**2) / np.sqrt(m(d.y**2) * m(d.z**2))),
    StandIn(14, "|W|²|Z|²", 0, 4, "t", lambda m, d: _ratio(m, d.x**2 + d.y**2, d.z**2 + d.w**2) - 1),
    StandIn(15, "X²Y²", 2, 2, "t", lambda m, d: _ratio(m, d.x**2, d.y**2) - 1),
    StandIn(16, "|Z|⁴", 0, 4, "t", lambda m, d: _ratio(m, d.x**2 + d.y**2, d.x**2 + d.y**2) - 2),
    StandIn(17, "X⁴", 0, 4, "t", lambda m, d: _ratio(m, d.x**2, d.x**2) - 3),
    StandIn(18, "X⁴, centred", 4, 0, "t", lambda m, d: _centred(m, d.x, 4) - 3),
    StandIn(19, "X²", 2, 0, "V", lambda m, d: m(d.x**2) - 1),
    StandIn(20, "XY", 2, 0, "V", lambda m, d: m(d.x * d.y)),
    StandIn(21, "|Z|²", 2, 0, "V", lambda m, d: m(d.x**2 + d.y**2) - 2),
    StandIn(22, "Re WZ*", 2, 0, "V", lambda m, d: m(d.x * d.z + d.y * d.w)),
)


def stand_in_rates(lengths: Array, slow: float, fast: float, rng: np.random.Generator) -> pd.DataFrame:
    """For each stand-in and `nominal` p, the share of trials with a smaller p: `true`. Rates are per frame.

    Of more than `MOST_CELLS` tracks, that many are taken, evenly by length.
    """
    cells = min(len(lengths), MOST_CELLS)
    lengths = np.sort(lengths)[(2 * np.arange(cells) + 1) * len(lengths) // (2 * cells)]
    draws = rng.standard_normal((4, _draws(lengths, 4 * max(slow, fast)).max(), POOL), np.float32)
    offsets = rng.integers(POOL, size=(CELL_VALUES // (cells * POOL), cells))
    return pd.concat(_rates(lengths, slow, fast, draws, offsets), ignore_index=True)


def _draws(lengths: Array, rate: float) -> Array:
    return np.round(min(rate / 2, 1) * lengths).clip(3, MOST_DRAWS).astype(int)


def _rates(lengths: Array, slow: float, fast: float, draws: Array, offsets: Array) -> Iterator[pd.DataFrame]:
    """A row of `offsets` makes `POOL` trials: each cell goes once round its pool, from its own place."""
    freedom, shares = len(lengths) - 1, lengths / lengths.sum()
    for case in STAND_INS:
        rate = case.positions * slow + case.velocities * fast
        counts, kind = np.unique(_draws(lengths, rate), return_inverse=True)
        averaging = ((np.arange(counts[-1]) < counts[:, None]) / counts[:, None]).astype(np.float32)
        pool = case.value(averaging.__matmul__, Draws(*draws[:, : counts[-1]]))
        weights = shares if case.test == "t" else 1 / pool.var(axis=1)[kind]
        values = sliding_window_view(np.tile(pool, 2), POOL, axis=1)[kind, offsets]
        total = weights.astype(np.float32) @ values
        spread = weights.astype(np.float32) @ np.square(values, out=values) - total**2 / weights.sum()
        if case.test == "t":
            statistic = total**2 * freedom / spread.clip(1e-20)
            limits = scipy.special.stdtrit(freedom, NOMINAL / 2) ** 2
        else:
            statistic, limits = spread, scipy.special.chdtri(freedom, NOMINAL)
        true = 1 - np.searchsorted(np.sort(statistic, axis=None), limits) / statistic.size
        labels = {"figure": case.figure, "test": case.test, "case": case.name, "rate": rate, "cells": len(lengths)}
        yield pd.DataFrame({**labels, "nominal": NOMINAL, "true": true})
