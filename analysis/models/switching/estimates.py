"""The numbers of two states, with intervals that rest on what is independent in the data. Times are in frames."""

from typing import NamedTuple

import numpy as np
import scipy

from ...data import Array
from ...inference import MOST_GROUPS, Estimate, Replication, deal, jackknife, uneven_freedom
from .chains import bounded_time
from .fit import Fit

LEAST_CURVATURE = 0.1  # as of the widest prior
# The chain only approximates a cell that switches at any moment. On thousands of simulated tracks it errs by up to
# these margins on the `_quantities`, which more cells do not make smaller.
MISFIT = np.array([0.07, 0.07, 0.07, 0.07, 0.2, 0.2, 0.05, 0])
STRAYS, MOST_CUT = 1.5, 0.1  # times the share of wide errors, and at most: misplaced points cut dwell times short
BLUR = 0.35  # of a smoothing filter's reach: the most by which it lengthens a run, at the cost of the stops


class StateEstimates(NamedTuple):
    """All but the last two have a value for each state.

    Attributes
    ----------
    share : of the time. Cells that never move count as state 1.
    dwell_time, persistence_time : in a typical cell of those that move.
    switching_rate : switches in either direction, per frame of such a cell.
    still : the share of tracks that never move.
    """

    share: Estimate
    dwell_time: Estimate
    persistence_time: Estimate
    switching_rate: Estimate
    still: Estimate


def estimate_states(fit: Fit, sample: Fit, replication: Replication) -> StateEstimates:
    """A jackknife whose refits are each one Newton step, with the curvature that a `sample` of the steps has.

    An interval is that over the replication's units or, if wider, over cells: three repeats can agree by luck.
    """
    steps = fit.steps
    bend, axes = np.linalg.eigh(sample.curvature() * steps.count / sample.steps.count + fit.prior[1])
    inverse = axes / np.maximum(np.abs(bend), LEAST_CURVATURE) @ axes.T

    def over(group: Array) -> Estimate:
        scores, weights = fit.run(group).scores, np.bincount(group) / len(group)
        pulls = (scores - np.outer(weights, scores.sum(axis=0))) @ inverse
        # The refits stay near enough for `_quantities` to be linear, which a parameter that is left open would not.
        change = (_quantities(fit, fit.point - 1e-4 * pulls) - _quantities(fit, fit.point)) / 1e-4
        refits = change / (1 - weights[:, None])
        return jackknife(_quantities(fit, fit.point), refits, uneven_freedom(np.sqrt(weights)))

    found = over(steps.groups(2 * MOST_GROUPS))
    if replication.level != "cells":
        sizes = np.bincount(steps.track, minlength=len(replication.unit))
        if (group := deal(sizes, replication=replication)[steps.track]).any():
            found = found.widened(over(group))
    misfit = _misfit(fit, np.exp(found.value[2:4]))
    found = found._replace(low=found.low - misfit, high=found.high + misfit)
    shares, times = found.mapped(scipy.special.expit), found.mapped(np.exp)
    return StateEstimates(
        shares.take([0, 1]), times.take([2, 3]), times.take([4, 5]), times.take(6), shares.take(7)
    )  # fmt: skip


def _misfit(fit: Fit, dwell_times: Array) -> Array:
    """How far the model itself may put each of the `_quantities` off."""
    lens = fit.steps.recording.lens
    slow, fast = BLUR * (lens.stride - 1) * lens.smooths / dwell_times
    cut = min(STRAYS * fit.values["tails"], MOST_CUT)
    return MISFIT + np.array([slow + fast, slow + fast, slow + cut, fast + cut, 0, 0, cut, 0])


def _quantities(fit: Fit, points: Array) -> Array:
    """Those of `StateEstimates`, as logits and logarithms."""
    values, stride = fit.chain.values(points), fit.steps.stride
    cycle = values["dwell_1"] + values["dwell_2"]
    fast = scipy.special.logit((1 - values["still"]) * values["dwell_2"] / cycle)
    times = values["dwell_1"], values["dwell_2"], bounded_time(values["time_1"]), bounded_time(values["time_2"])
    rate, still = np.log(2 / (stride * cycle)), scipy.special.logit(values["still"])
    return np.stack([-fast, fast, *(np.log(stride * time) for time in times), rate, still], axis=-1)
