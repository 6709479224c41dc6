"""How long spells last, when some are cut short before they end."""

import numpy as np

from .. import Array
from ..numerics import ratio
from .estimate import Estimate
from .jackknife import deal, jackknife, uneven_freedom
from .replication import Replication

FEWEST_AT_RISK = 5  # spells, below which a curve is not continued


def life_table(frames: Array, ended: Array, size: int, group: Array | int = 0, groups: int = 1) -> Array:
    """(2, groups, size): the spells that ended after 0, 1, ... frames, and those that could have been seen to.

    One that was cut after n frames lasted n or more, and so tells nothing about ending at n. Tables add up.
    """
    place = group * size + frames - ~ended
    ends, leaving = (np.bincount(own, minlength=groups * size).reshape(groups, size) for own in (place[ended], place))
    return np.array([ends, np.cumsum(leaving[:, ::-1], axis=1)[:, ::-1]])


def kaplan_meier(table: Array) -> Array:
    """From a `life_table`, the share that lasts longer than 0, 1, ... frames."""
    return np.cumprod(1 - table[0] / np.maximum(table[1], 1), axis=-1)


def survival_curve(frames: Array, ended: Array, replication: Replication) -> Estimate:
    """`kaplan_meier` while enough spells are left, each of which has a track in `replication`. `n` counts them.

    The interval is the jackknife's, on the scale of ln(−ln S): over the units or, if wider, over cells.
    """
    size, found = int(frames.max(initial=0)) + 1, []
    for unit in (replication.cell, replication.unit) if len(frames) else (frames,):
        unit = np.unique(unit, return_inverse=True)[1]
        group = deal(np.bincount(unit))[unit]
        tables = life_table(frames, ended, size, group, int(group.max(initial=0)) + 1)
        whole = tables.sum(axis=1, keepdims=True)
        share, freedom = kaplan_meier(whole)[0], uneven_freedom(np.sqrt(np.bincount(group, minlength=1).clip(1)))
        found.append(jackknife(share, kaplan_meier(whole - tables), freedom))
    inner = np.where((share > 0) & (share < 1), share, np.nan)
    power = np.exp(ratio(found[0].widened(found[-1]).high - share, -inner * np.log(inner)).clip(max=50))
    shown = slice(max(np.count_nonzero(whole[1, 0] >= FEWEST_AT_RISK), 1))
    return Estimate(share, inner**power, inner ** (1 / power), n=whole[1, 0]).take(shown)


def median_life(curve: Estimate) -> Estimate:
    """The frames after which half have ended, by the curve and by each end of its band; infinite if never."""

    def halved(share: Array) -> float:
        return float(np.argmax(reached)) if (reached := share <= 0.5 + 1e-12).any() else np.inf

    if len(curve.value) < 2:
        return Estimate(np.nan, np.nan, np.nan)
    value, low, high = (halved(np.where(curve.value == 0, 0, share)) for share in curve.interval)
    return Estimate(value, min(low, value, len(curve.value)), high)
