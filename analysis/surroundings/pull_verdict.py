"""The verdict on a response: towards or away, and whether place is ruled out."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from .. import Array
from ..inference import Replication, sign_flip_test
from ..numerics import ratio, sum_by

Answer = Literal["towards", "away", "towards or place", "away or place", "no evidence", "too little data"]

LEVEL = 0.04
PLACE_LEVEL = 0.05  # one-sided, since the direction is known by then
UNSTEADY = 0.1  # the share of a place's effect that its visitors may miss, as when it fills unevenly
FEWEST_CELLS = 5
FEWEST_STEPS = 50


@dataclass(frozen=True, kw_only=True)
class PullVerdict:
    """The answer with its evidence. A test that could not run, or was not needed, is NaN.

    `cells` and `steps` are those with a neighbour in any ring. `z` is positive for motion towards neighbours, and is
    that of all out to the `ring` which makes it largest. `p_place` is small if place does not explain it.
    """

    verdict: Answer
    cells: int
    steps: int
    ring: int = 0
    z: float = math.nan
    p: float = math.nan
    p_place: float = math.nan


def is_finding(verdict: str) -> bool:
    return verdict.startswith(("towards", "away"))


def judge_pull(
    scores: Array,
    feigned: Array,
    steps: Array,
    replication: Replication,
    beyond_place: Callable[[], Sequence[Array]],
    seed: int,
    tests: int = 1,
) -> PullVerdict:
    """From each track's `scores`, `feigned` scores and `steps`. The level is shared between so many `tests`."""
    found = PullVerdict(verdict="too little data", cells=len(np.unique(replication.cell[steps > 0])), steps=steps.sum())
    if found.cells < FEWEST_CELLS or found.steps < FEWEST_STEPS:
        return found
    sums, bias = sum_by(replication.cell, scores), feigned.sum(axis=0)
    z = np.nan_to_num(ratio(sums.sum(axis=0), np.hypot(np.linalg.norm(sums, axis=0), bias)))
    ring = int(np.abs(z).argmax())
    p = sign_flip_test(scores, replace(replication, level="cells"), seed, bias=bias)
    if replication.level != "cells":  # the cells have paid for the choice of ring, which three repeats could not
        p = np.maximum(p, sign_flip_test(scores[:, [ring]], replication, seed))
    if math.isnan(p):
        return found
    found = replace(found, verdict="no evidence", ring=ring, z=z[ring], p=p)
    if p * tests > LEVEL:
        return found

    def p_beyond(contrast: Array) -> float:
        missed = np.hypot(bias[ring], UNSTEADY * np.sum(scores[:, ring] - contrast[:, ring]))
        return sign_flip_test(np.sign(found.z) * contrast[:, [ring]], replication, seed, _signed, missed)

    p_place = np.max([*map(p_beyond, beyond_place())] or [math.nan])
    if p_place * tests <= PLACE_LEVEL:
        return replace(found, verdict="towards" if found.z > 0 else "away", p_place=p_place)
    return replace(found, verdict="towards or place" if found.z > 0 else "away or place", p_place=p_place)


def _signed(z: Array) -> Array:
    return z[..., 0]
