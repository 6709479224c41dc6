"""Whether contacts differ from chance."""

from typing import Any

import numpy as np
import pandas as pd
import scipy

from ... import Array
from ...inference import Estimate, alpha_shares, confirmed_p, over_groups, ratio_of_sums, table_of_tests
from ...numerics import ratio
from .chance import SPACE, TIME, Encounters, Null
from .tally import COUNT, DURATION, DURING, LOST, QUANTITIES, SHARE, SPEEDS, values_of

FEWEST_CONTACTS, FEWEST_CELLS = 10, 5
SPEED_SHARE = 0.6  # of α
# No copy is quite fair: it folds tracks, cuts them, and ignores a small drift. This share of chance joins each error.
IMPERFECT = np.array([0.02, 0.02, 0.01, 0.01, 0.01, 0.02, 0])
BY_WRONG_LINK = 0.5  # the share by which a step may change when it joins two cells
OFTEN_LOST, LOST_LEVEL = 1.5, 0.01  # times chance, and p
TOO_FEW = f"A test needs {FEWEST_CONTACTS} contacts, of {FEWEST_CELLS} cells or more."
NO_CHANCE = "An exported distance does not say where the structure is, so only speed during contact can be tested."
LOST_IN_CONTACT = (
    "Tracks are lost far more often in contact than by chance, as when touching cells merge. The contacts that are "
    "seen are then no fair sample, so nothing is tested, and their durations may be too short."
)
DESCRIBED = "It follows from number and duration."


def contact_tests(found: Encounters, wrong_links: float, withheld: str) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """A row per quantity, in frames: the tests against all nulls and, between cells, those against space alone.

    `wrong_links` is the share of links that join two cells. They do so where cells meet. `withheld` is any
    reason to test nothing.
    """
    sums, unit = found.sums, found.tally.followed.units_of_groups
    estimate, totals = ratio_of_sums(sums[..., :2], unit), sums.sum(axis=0)
    slack = IMPERFECT + BY_WRONG_LINK * min(wrong_links / (estimate.value[SHARE] or 1), 1)
    differences = {name: _difference(sums, null, unit, slack) for name, null in found.nulls.items() if null.tests}
    chances = {name: values_of(null.sums.mean(axis=0).sum(axis=0)) for name, null in found.nulls.items()}
    everything = np.arange(len(QUANTITIES))

    def shown(name: str) -> Array:
        return np.where(np.isin(everything, found.nulls[name].shows), chances[name], np.nan)

    chance = pd.DataFrame(map(shown, found.nulls)).bfill().iloc[0].to_numpy()
    p, reason = np.full(len(everything), np.nan), np.full(len(everything), NO_CHANCE, object)
    for quantity in everything:
        if own := [differences[name].take(quantity) for name in differences if quantity in found.nulls[name].tests]:
            p[quantity], reason[quantity] = confirmed_p(*own), ""
    few = (totals[COUNT, 0] < FEWEST_CONTACTS) | (estimate.n < FEWEST_CELLS)
    entries = np.max([sums, *(null.sums.mean(axis=0) for null in found.nulls.values())], axis=0)[:, COUNT, 0]
    few[COUNT] = entries.sum() < FEWEST_CONTACTS or np.count_nonzero(entries) < FEWEST_CELLS
    few[DURING] &= estimate.n[DURING] < FEWEST_CONTACTS  # contacts that outlast their tracks count here
    reason[(reason == "") & (few | np.isnan(p))] = TOO_FEW
    lost = [name for name in differences if LOST in found.nulls[name].tests][-1]
    if differences[lost].p[LOST] < LOST_LEVEL and estimate.value[LOST] > OFTEN_LOST * chances[lost][LOST]:
        reason[reason != NO_CHANCE] = LOST_IN_CONTACT
    reason[:] = withheld or reason
    reason[SHARE] = DESCRIBED

    estimate.high[SHARE] = np.minimum(estimate.high[SHARE], 1)
    rows, factor = everything[:LOST], np.where(everything == COUNT, totals[COUNT, 1], 1)
    by_space = shown(SPACE) if SPACE in found.nulls else np.nan
    columns: dict[str, Any] = {
        **estimate.scaled(factor).columns(),
        "chance": chance * factor,
        "chance_space": by_space * factor,
        "speed": np.where(np.isin(everything, SPEEDS), ratio(totals[:, 0], totals[:, 2]), np.nan),
        "reason": reason,
        "alpha_share": alpha_shares(everything == DURING, SPEED_SHARE),
    }
    kinds = np.where(np.isin(everything, SPEEDS), "speed", np.where(everything == DURATION, "time", "amount"))

    def table(p: Array, **changes: Any) -> pd.DataFrame:
        p, own = np.where(reason == "", p, np.nan), columns | changes
        return table_of_tests(QUANTITIES, family="contacts", kind=kinds, p=p, **own).iloc[rows]

    if {TIME, SPACE} <= set(found.nulls):
        return table(p), table(differences[SPACE].p, chance=by_space * factor).drop(columns="chance_space")
    return table(p), None


def _difference(sums: Array, null: Null, unit: Array | None, slack: Array) -> Estimate:
    """Its error is no less than the copies' spread, since cells that have no contact at all agree perfectly.

    Durations are compared as exits per frame, which few exits leave well known.
    """
    sums, null = _as_exit_rate(sums), null._replace(sums=_as_exit_rate(null.sums))
    both = np.stack([sums, mean := null.sums.mean(axis=0)], axis=1)

    def excess(own: Array) -> Array:
        return values_of(own[..., 0, :, :]) - values_of(own[..., 1, :, :])

    found = over_groups(excess, both, both[..., 1].sum(axis=1).clip(0), unit)
    total, copies = mean.sum(axis=0), len(null.sums)
    chance = values_of(total)
    scatter = np.var(null.sums[..., 0] - chance * null.sums[..., 1], axis=0, ddof=1).sum(axis=0)
    least = ratio(np.sqrt(scatter * (1 + 1 / copies)), total[:, 1])
    error = np.hypot(np.maximum(found.error, least), slack * chance)
    p = 2 * scipy.special.ndtr(-np.abs(ratio(found.value, error)))
    return found._replace(p=np.maximum(found.p, p))


def _as_exit_rate(sums: Array) -> Array:
    turned = sums.copy()
    turned[..., DURATION, :2] = sums[..., DURATION, 1::-1]
    return turned
