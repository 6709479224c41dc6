"""What is compared with what: the conditions, their replicates, and which of those are paired."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
import scipy

from .. import Array, InputError, Tracks, UnsuitableData
from ..parts import NO_CONDITION

MOST_PAIRS = 120
MOST_AGAINST_CONTROL = 1536
MOST_NAMED = 3


@dataclass(frozen=True, kw_only=True, eq=False)
class Design:
    """Conditions and replicates go by their numbers.

    Attributes
    ----------
    unit : what a replicate is: a repeat, a movie or a cell of one condition.
    replicates : a row for each, with its `condition`, its label (`replicate`) and its number of `tracks`.
    replicate : each track's.
    condition : each replicate's.
    pairs : (2, pairs), the first and the second condition of each.
    """

    unit: str
    conditions: pd.Index
    replicates: pd.DataFrame
    replicate: Array
    condition: Array
    pairs: Array

    @classmethod
    def of(cls, tracks: Tracks, unit: str, control: str | None) -> "Design":
        cells = tracks.cells
        label = cells["movie"] + "/" + cells["cell"] if unit == "cell" else cells[unit]
        labels = pd.DataFrame({"condition": cells["condition"].replace("", NO_CONDITION), "replicate": label})
        groups = labels.groupby(["condition", "replicate"], sort=False)
        replicates = groups.size().reset_index(name="tracks")
        condition, conditions = pd.factorize(replicates["condition"])
        return cls(
            unit=unit,
            conditions=conditions,
            replicates=replicates,
            replicate=groups.ngroup().to_numpy(),
            condition=condition,
            pairs=_pairs(conditions, control),
        )

    @cached_property
    def label(self) -> Array:
        """For each replicate, a number that those of one repeat share."""
        return pd.factorize(self.replicates["replicate"])[0]

    @cached_property
    def members(self) -> list[Array]:
        """The tracks of each condition."""
        return _split(self.condition[self.replicate])

    @property
    def of_replicates(self) -> list[Array]:
        """The tracks of each replicate."""
        return _split(self.replicate)

    @cached_property
    def matches(self) -> Array:
        """(3, matches): a pair, and a replicate of its first and of its second condition with the same label."""
        member = scipy.sparse.csr_array((np.ones(len(self.label)), (self.condition, np.arange(len(self.label)))))
        pair, second = member[self.pairs[1]].nonzero()
        count = len(self.conditions)
        first = pd.Index(self.label * count + self.condition).get_indexer(
            self.label[second] * count + self.pairs[0, pair]
        )
        return np.array([pair, first, second])[:, first >= 0]

    @cached_property
    def paired(self) -> Array:
        return np.bincount(self.matches[0], minlength=self.pairs.shape[1]) > 1

    def against_reference(self, of_pairs: Array, own: Any) -> Array:
        """For each condition, the entry of its pair with the control, or with the first. That one's is `own`."""
        with_reference, shape = self.pairs[0] == self.pairs[0, 0], (len(self.conditions), *of_pairs.shape[1:])
        of_conditions = np.full(shape, own, of_pairs.dtype)
        of_conditions[self.pairs[1, with_reference]] = of_pairs[with_reference]
        return of_conditions

    @property
    def tested(self) -> Array:
        """For each replicate, whether any comparison uses it."""
        used = np.isin(self.condition, self.pairs[:, ~self.paired])
        used[self.matches[1:, self.paired[self.matches[0]]]] = True
        return used

    @property
    def warnings(self) -> tuple[str, ...]:
        if self.unit != "repeat":
            return (
                f"Each {self.unit} was counted as an independent observation. A small p then shows that these dishes "
                "differ, which dishes of one condition also do: it does not show an effect of the condition.",
            )
        labels, sentences = self.replicates["replicate"], []
        if (labels == "").any() and labels.nunique() > 1:
            sentences.append("Some movies have no repeat. Within each condition they were taken as one further repeat.")
        shared = np.bincount(self.matches[0], minlength=len(self.paired))
        partly = self.pairs[:, self.paired & (np.bincount(self.condition)[self.pairs].max(axis=0) > shared)].T
        if len(partly) > MOST_NAMED:
            return (
                *sentences,
                f"{len(partly):,} pairs of conditions were compared only in the repeats that both have.",
            )
        for pair in partly:
            alone = labels[np.isin(self.condition, pair)].drop_duplicates(keep=False).sort_values()
            names = " and ".join(self.conditions[pair])
            sentences.append(f"{names} were paired without repeat {', '.join(alone)}, which only one has.")
        return tuple(sentences)


def _split(group: Array) -> list[Array]:
    return np.split(np.argsort(group, kind="stable"), np.bincount(group).cumsum()[:-1])


def _pairs(conditions: pd.Index, control: str | None) -> Array:
    count = len(conditions)
    if count < 2:
        raise UnsuitableData(
            "A comparison needs at least two conditions. Assign them in the table of movies, in a design file, or "
            "in a column named condition."
        )
    if control is None:
        if count * (count - 1) / 2 > MOST_PAIRS:
            raise UnsuitableData(f"{count:,} conditions are too many to compare every pair. Name a control.")
        return np.array([*combinations(range(count), 2)]).T
    if control not in conditions:
        raise InputError(f"There is no condition {control!r}. Choose from: {', '.join(conditions)}.")
    if count - 1 > MOST_AGAINST_CONTROL:
        raise UnsuitableData(f"At most {MOST_AGAINST_CONTROL:,} conditions can be compared with a control.")
    others = np.flatnonzero(conditions != control)
    return np.array([np.full(len(others), np.argmax(conditions == control)), others])
