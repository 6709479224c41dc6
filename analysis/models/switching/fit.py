"""A chain's likelihood on some steps, and the search for its maximum."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ...data import Array
from ..store import remembered
from .chains import Chain, node_weights
from .emission import NODES, emission_table
from .steps import Steps

DIFFERENCE, CURVATURE_DIFFERENCE = 1e-5, 0.02
BLOCKS = 48  # of rows, whose scores give the search its curvature
MOST_PASSES, REMEMBERED_STEPS, LONGEST_STEP = 40, 4, 1.5
FEWEST_WARMING = 800  # rows
FOR_EVER = 16.0  # as the logarithm of a time
NO_GROUPS = np.zeros(0, np.int64)


class Pass(NamedTuple):
    log_likelihood: Array  # of each row
    mean: Array  # each row's posterior mean of a value
    nodes: Array  # (series, NODES), the posterior of the cell's speed factor
    scores: Array  # (groups, parameters)


@dataclass(frozen=True, eq=False)
class Fit:
    """A chain with the parameters `point`."""

    chain: Chain
    steps: Steps
    point: Array

    @classmethod
    def at(cls, chain: Chain, steps: Steps, start: Mapping[str, float]) -> "Fit":
        """What `start` does not name is at the centre of its prior."""
        return cls(chain, steps, np.array([start.get(name, own.centre) for name, own in chain.parameters.items()]))

    @property
    def named(self) -> dict[str, float]:
        return dict(zip(self.chain.parameters, self.point, strict=True))

    @property
    def values(self) -> dict[str, Any]:
        return self.chain.values(self.point)

    @cached_property
    def log_likelihood(self) -> Array:
        """Each unit's part."""
        return np.bincount(self.steps.units, self.run().log_likelihood) / self.steps.stride

    @property
    def frozen(self) -> "Fit":
        """With every cell for ever in the phase in which it starts."""
        return replace(self, point=self.point + FOR_EVER * np.isin(list(self.chain.parameters), self.chain.lasting))

    def run(self, group: Array = NO_GROUPS, value: Array | None = None) -> Pass:
        """With each row's `group`, also the scores; or the posterior mean of a `value` (phases, NODES)."""
        from .kernel import aligned_rows, forward_backward

        steps, count = self.steps, len(self.point) if len(group) else 0
        values = self.chain.values((self.point + DIFFERENCE * np.eye(count + 1, len(self.point), -1))[:, None, None])
        motion, transitions, start = self.chain.phases(values, steps.moments)
        (sets, phases), moves = start.shape, np.nonzero(transitions.any(axis=0).T)
        parts = (
            emission_table(motion, steps.coordinates).reshape(sets, -1, NODES),
            start[..., None] * node_weights(values),
            transitions[:, moves[1], moves[0], None],
        )
        ends = np.cumsum([part.shape[1] for part in parts])
        inputs = aligned_rows(sets, ends[-1])
        for part, rows in zip(parts, np.split(inputs, ends[:-1], axis=1), strict=True):
            rows[0] = part[0]
            np.subtract(part[1:], part[0], out=rows[1:])
        if value is None:
            value = np.zeros((phases, NODES))
        elif not len(group):
            group = np.zeros(len(steps.known), np.int64)
        *found, scores = forward_backward(
            steps.products, steps.known, steps.starts, group, inputs[0], inputs[1:], moves, value.astype(np.float32)
        )
        return Pass._make([*found, scores / DIFFERENCE / steps.stride])

    def warmed(self) -> "Fit":
        """Nearer to the maximum, by a search on a quarter of the steps. For a start that is only a guess."""
        if len(self.steps.known) < 4 * FEWEST_WARMING:
            return self
        few = replace(self, steps=self.steps.sample(len(self.steps.known) // 4))
        return replace(self, point=few.warmed().best(tolerance=2).point)

    def best(self, tolerance: float = 0.2) -> "Fit":
        """The nearest maximum: where a further step promises less log-likelihood than `tolerance`."""
        steps = self.steps
        settings = self.chain.name, steps.coordinates, steps.stride, tolerance
        data = self.point, steps.products, steps.known, steps.starts, steps.recording.lens.overlap
        return replace(self, point=remembered(lambda: self._search(tolerance), settings, *data))

    def curvature(self) -> Array:
        """Minus the Hessian of the log-likelihood."""
        points = self.point + CURVATURE_DIFFERENCE * np.eye(len(self.point) + 1, len(self.point), -1)
        slopes = np.array([replace(self, point=point).run(self._blocks).scores.sum(axis=0) for point in points])
        change = (slopes[0] - slopes[1:]) / CURVATURE_DIFFERENCE
        return (change + change.T) / 2

    @property
    def prior(self) -> tuple[Array, Array]:
        """Its centre and its curvature."""
        centre, spread = np.array([own[1:] for own in self.chain.parameters.values()]).T
        return centre, np.diag(spread**-2.0)

    @cached_property
    def _blocks(self) -> Array:
        """A number for each row. Blocks hold whole series, unless those are few."""
        starts, rows = self.steps.starts, len(self.steps.known)
        block = np.arange(rows) * BLOCKS // rows
        return np.repeat(block[starts[:-1]], np.diff(starts)) if len(starts) > BLOCKS else block

    @np.errstate(over="ignore", invalid="ignore")  # a trial beyond single precision is refused like any worse one
    def _search(self, tolerance: float) -> Array:
        """Newton's method on the scatter of the scores, corrected by the last few steps as in BFGS."""
        steps, block, (centre, stiffness) = self.steps, self._blocks, self.prior
        point, height, slope, step = self.point, -np.inf, np.zeros_like(centre), np.zeros_like(centre)
        history: list[tuple[Array, Array]] = []
        for _ in range(MOST_PASSES):
            trial = replace(self, point=point + step).run(block)
            pull = stiffness @ (centre - point - step)
            new_height = trial.log_likelihood.sum() / steps.stride - pull @ (centre - point - step) / 2
            new_slope = trial.scores.sum(axis=0) + pull
            if 0 < step @ (slope - new_slope) < np.inf:
                history.append((step, slope - new_slope))
            if new_height > height and np.isfinite(new_slope).all():
                point, height, slope, reach = point + step, new_height, new_slope, LONGEST_STEP
                scatter = trial.scores - trial.scores.mean(axis=0)
                rough = steps.stride * scatter.T @ scatter + stiffness
            else:
                reach = np.abs(step).max() / 3
            curvature = rough
            for moved, change in history[-REMEMBERED_STEPS:]:
                bent = curvature @ moved
                curvature = (
                    curvature + np.outer(change, change) / (change @ moved) - np.outer(bent, bent) / (bent @ moved)
                )
            step, damping = np.linalg.solve(curvature, slope), 0.3
            while np.abs(step).max() > reach:
                step, damping = np.linalg.solve(curvature + damping * np.eye(len(step)), slope), 3 * damping
            if step @ slope / 2 < tolerance:
                break
        return point
