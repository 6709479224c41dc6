"""The hidden chains: one state, a wandering speed, and two states. Times are in steps, and speeds per axis.

In all of them, a cell's speeds share a log-normal factor, its persistence times go with a power of that factor, and
some cells never move. Parameters are unbounded, and a weak Gaussian prior keeps those finite that the data leave open.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
import scipy

from ...data import Array
from .emission import NODES, Motion, StepMoments

Values = Mapping[str, Array]  # each (parameter sets, 1, 1)

SCORES = np.linspace(-2.8, 2.8, NODES - 1)  # of ln speed factor; node 0 is a cell that never moves
_MOVING = np.append(0, np.exp(-(SCORES**2) / 2))
SHORTEST_TIME, LONGEST_TIME = 0.05, 1e3
LEAST_NOISE = 3e-3
LEVELS = 5  # of a wandering speed


class Parameter(NamedTuple):
    """`centre` and `spread` are those of the prior, before `scale` turns the number into a value."""

    scale: Callable[[Array], Array]
    centre: float
    spread: float


class Phases(NamedTuple):
    motion: Motion
    transitions: Array  # (parameter sets, from, to)
    start: Array  # (parameter sets, phases)


@dataclass(frozen=True, eq=False)
class Chain:
    """`lasting` names the times for which a phase lasts."""

    name: str
    parameters: Mapping[str, Parameter]
    phases: Callable[[Values, StepMoments], Phases]
    lasting: tuple[str, ...] = ()

    def values(self, points: Array) -> dict[str, Array]:
        """Of points (..., parameters)."""
        named = enumerate(self.parameters.items())
        return {name: own.scale(points[..., number]) for number, (name, own) in named}


def node_factors(values: Values) -> Array:
    return np.exp(values["spread"] * np.append(0, SCORES)) * (np.arange(NODES) > 0)


def node_slowness(values: Values) -> Array:
    """The factor on each node's persistence times."""
    return np.exp(values["slope"] * values["spread"] * np.append(0, SCORES))


def bounded_time(time: Array) -> Array:
    return SHORTEST_TIME + 1 / (1 / time + 1 / LONGEST_TIME)


def node_weights(values: Values) -> Array:
    return np.where(np.arange(NODES), (1 - values["still"]) * _MOVING / _MOVING.sum(), values["still"])


@cache
def _levels(count: int) -> tuple[Array, Array, Array, Array]:
    """Rouwenhorst's levels of a Gaussian autoregression: their scores and weights, and the modes of their chain."""
    up = np.arange(count - 1, 0, -1)
    modes = np.linalg.eigh(-np.diag(np.sqrt(up * up[::-1]), -1))[1]
    root = np.abs(modes[:, 0])
    return np.linspace(-1, 1, count) * np.sqrt(count - 1), root**2, modes / root[:, None], modes.T * root


def _graded(values: Values, step_moments: StepMoments, now: Array, before: Array) -> Motion:
    """Speed, persistence and noise all follow a hidden level, whose score is `now`, and was `before`."""
    speed = values["speed"] * node_factors(values)
    now, before = now[..., None], before[..., None]
    present, past = (speed * np.exp(values["speed_change"] * score) for score in (now, before))
    time = values["time"] * np.exp(values["time_change"] * now)
    variance, end, kept = step_moments(bounded_time(time * node_slowness(values)))
    near, old = present * past * end**2, past**2 * variance
    noise = (values["noise"] * np.exp(values["noise_change"] * now)) ** 2 + LEAST_NOISE**2
    covariances = present**2 * variance, near, near * kept, old, (past * end) ** 2, old
    return Motion(covariances, values["steady"], noise, values["tails"])


def _one_state(values: Values, step_moments: StepMoments) -> Phases:
    """Each cell keeps its level."""
    (scores, weights, *_), sets = _levels(3), len(values["speed"])
    return Phases(
        _graded(values, step_moments, scores, scores), np.tile(np.eye(3), (sets, 1, 1)), np.tile(weights, (sets, 1))
    )


def _wandering(values: Values, step_moments: StepMoments) -> Phases:
    """A phase is a level, and whether that has just risen, stayed or fallen. Without that, two states would win on
    any change of speed, merely because they know that the last step had another."""
    scores, weights, right, left = _levels(LEVELS)
    level, rise = np.array([(at, by) for at in range(LEVELS) for by in (-1, 0, 1) if 0 <= at - by < LEVELS]).T
    moves = ((right * np.exp(-np.arange(LEVELS) / values["wander_time"])) @ left).clip(1e-12)
    leading = moves[:, :, level] * (np.sign(level - np.arange(LEVELS)[:, None]) == rise)
    start = weights @ leading
    return Phases(
        _graded(values, step_moments, scores[level], (weights * scores) @ leading / start), leading[:, level], start
    )


# The chain of two states runs over the times of the frames, so a switch falls within a step. Each state has five
# phases: the first, second and any later whole step in it, and a step in which it is left late, or early.
FIRST, SECOND, LATER, LEFT_LATE, LEFT_EARLY = range(5)
# Kinds of step: the state at its start and at its end, and the mean and variance of the share spent in the first.
_STEPS = np.array([(a, b, *share) for a in (0, 1) for b, share in (
    (a, (1, 0)), (1 - a, (0.5, 1 / 12)), (1 - a, (0.75, 1 / 48)), (1 - a, (0.25, 1 / 48)),
)])  # fmt: skip
_HISTORIES = np.array([(0, 5, 4), (0, 0, 5), (0, 0, 0), (2, 0, 0), (3, 0, 0)])  # the step, and the two before it
_HISTORIES = np.vstack([_HISTORIES, (_HISTORIES + 4) % 8]).T
MOSTLY_SECOND = np.array([0, 0, 0, 0, 1, 1, 1, 1, 1, 0])  # the state that fills most of a phase's step


def _two_states(values: Values, step_moments: StepMoments) -> Phases:
    first, last, share, scatter = _STEPS[:, 0].astype(int), _STEPS[:, 1].astype(int), _STEPS[:, 2:3], _STEPS[:, 3:]
    speed, time, steady, dwell = (
        np.concatenate([values[f"{name}_1"], values[f"{name}_2"]], axis=1)
        for name in ("speed", "time", "steady", "dwell")
    )
    memory = np.where((first == last)[:, None], 1, values["memory"])
    before, after = speed[:, first], speed[:, last]
    early, late = share * before, (1 - share) * after
    square = early**2 + late**2 + 2 * memory * (early * late - scatter * before * after)
    square += scatter * (before**2 + after**2)
    rate = share / time[:, first] + (1 - share) / time[:, last]
    variance, end, kept = step_moments(bounded_time(node_slowness(values) / rate))
    factor = node_factors(values)
    same, backward, forward = (
        factor**2 * square * variance, factor * (early + memory * late) * end, factor * (memory * early + late) * end
    )  # fmt: skip
    now, one, two = _HISTORIES
    covariances = (
        same[:, now],
        backward[:, now] * forward[:, one],
        backward[:, now] * (memory * kept)[:, one] * forward[:, two],
        same[:, one],
        backward[:, one] * forward[:, two],
        same[:, two],
    )
    # A step with a switch is steady only in so far as the two parts of it have fixed sizes.
    mixed = (steady[:, first] * early**2 + steady[:, last] * late**2) / square
    steady = np.where((first == last)[:, None], steady[:, first], mixed)[:, now]
    motion = Motion(covariances, steady, values["noise"] ** 2 + LEAST_NOISE**2, values["tails"])

    dwell, ends_in = dwell[..., 0], last[now]
    shares = dwell / dwell.sum(axis=1, keepdims=True)
    leaves = (-shares[:, ::-1] * np.expm1(-np.sum(1 / dwell, axis=1, keepdims=True)))[:, ends_in]
    transitions, phase = np.zeros((len(dwell), 10, 10)), np.arange(10)
    transitions[:, phase, 5 * ends_in + np.tile([SECOND, LATER, LATER, FIRST, FIRST], 2)] = 1 - leaves
    transitions[:, phase, 5 * ends_in + LEFT_LATE] = transitions[:, phase, 5 * ends_in + LEFT_EARLY] = leaves / 2
    settled = transitions[:, LATER::5] @ transitions @ transitions
    return Phases(motion, transitions, np.vecmat(shares, settled))


def _size(centre: float, spread: float) -> Parameter:
    return Parameter(np.exp, np.log(centre), spread)


def _share(centre: float, spread: float) -> Parameter:
    return Parameter(scipy.special.expit, scipy.special.logit(centre), spread)


_SPEED, _TIME, _STEADY, _DWELL = _size(1, 3), _size(2, 2), _share(0.2, 3), _size(10, 3)
_CHANGE = Parameter(np.positive, 0, 1)
_SHARED = {
    "spread": _size(0.4, 1.5),
    "slope": _CHANGE,
    "still": _share(0.01, 2),
    "noise": _size(0.3, 2),
    "tails": _share(0.01, 2),
}
_GRADED = _SHARED | {"speed": _SPEED, "time": _TIME, "steady": _STEADY}
_GRADED |= dict.fromkeys(("speed_change", "time_change", "noise_change"), _CHANGE)
_OF_STATE = {"speed": _SPEED, "time": _TIME, "steady": _STEADY, "dwell": _DWELL}
_STATES = {f"{name}_{state}": own for name, own in _OF_STATE.items() for state in (1, 2)}

ONE_STATE = Chain("one state", _GRADED, _one_state)
WANDERING = Chain("wandering", _GRADED | {"wander_time": _DWELL}, _wandering, ("wander_time",))
TWO_STATES = Chain("two states", _SHARED | _STATES | {"memory": _share(0.7, 2)}, _two_states, ("dwell_1", "dwell_2"))
