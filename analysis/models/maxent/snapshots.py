"""From directions to bounds on <C> and <M> (Agliari et al., section S5)."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from ... import Array
from ...kinematics import Steps
from ...numerics import dot, norms, sum_by

Constraints = Literal["term-wise", "tight", "equality"]
CONSTRAINTS: tuple[Constraints, ...] = ("term-wise", "tight", "equality")


class Box(NamedTuple):
    """Bounds on (<C>, <Mx>, <My>[, <Mz>]) for `n` cells."""

    n: int
    low: Array
    high: Array


@dataclass(frozen=True, eq=False)
class Snapshots:
    """For each frame with at least two steps: their number, how many have a direction, and those directions' sum."""

    cells: Array
    defined: Array
    resultant: Array

    @classmethod
    def of(cls, steps: Steps, sigma: float) -> "Snapshots":
        directions = steps.directions(sigma)
        defined = np.bincount(steps.frame_index, dot(directions, directions) > 0)
        paired = steps.crowd > 1
        return cls(steps.crowd[paired].astype(float), defined[paired], sum_by(steps.frame_index, directions)[paired])

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def undefined_share(self) -> float:
        return float(1 - self.defined.sum() / self.cells.sum()) if len(self) else np.nan

    def without_undefined(self) -> "Snapshots":
        paired = self.defined > 1
        return Snapshots(self.defined[paired], self.defined[paired], self.resultant[paired])

    def limits(self, tight: bool) -> tuple[Array, Array]:
        """The least and the most (C, M) of each frame, as the undefined directions take every value.

        Term-wise, each pair with an undefined member counts -1 or +1, as in the paper's tables. The tight range of C
        is the one that unit vectors can really reach.
        """
        n, defined, size = self.cells, self.defined, norms(self.resultant)
        free, pairs = n - defined, n * (n - 1)
        if tight:
            shortest = np.where(free == 1, np.abs(size - 1), np.maximum(size - free, 0))
            least, most = shortest**2 - n, (size + free) ** 2 - n
        else:
            known, unknown = size**2 - defined, pairs - defined * (defined - 1)
            least, most = known - unknown, known + unknown
        low, high = ((self.resultant + sign * free[:, None]) / n[:, None] for sign in (-1, 1))
        return np.column_stack([least / pairs, low]), np.column_stack([most / pairs, high])

    def box(self, tight: bool = False) -> Box:
        """The limits averaged over frames, for the harmonic mean of their numbers of cells (0 without frames)."""
        if not len(self):
            nothing = np.full(self.resultant.shape[1] + 1, np.nan)
            return Box(0, nothing, nothing)
        low, high = self.limits(tight)
        return Box(round(1 / np.mean(1 / self.cells)), low.mean(axis=0), high.mean(axis=0))


def snapshots_for(steps: Steps, constraints: Constraints, sigma: float) -> Snapshots:
    """Equality constraints take the unrounded directions as exact, and leave out steps that have none."""
    return Snapshots.of(steps, 0.0).without_undefined() if constraints == "equality" else Snapshots.of(steps, sigma)


def typical_step(steps: Steps) -> float:
    """The median step, or that of the non-zero steps if most are zero. It is 0 if nothing moves."""
    length = steps.length
    return float(np.median(length) or np.median(length[length > 0])) if length.any() else 0.0


def default_sigma(step: float) -> float:
    """Half the typical step, to two digits. It leaves about as many steps undefined as in the paper."""
    return float(f"{step / 2:.2g}")
