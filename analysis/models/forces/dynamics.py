"""All of the model but the force: friction, kicks and noise. Lengths are in typical steps, and times in strides."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ... import Array

FASTEST = 4.0  # friction, beyond which cells are as good as Brownian
BLURRED = -1 / 12  # the jitter that stands for a shutter which is open all the time


class Parameter(NamedTuple):
    """One that is `optional` is 0 unless the data support it. It needs so many `axes`."""

    low: float
    high: float
    optional: bool = True
    axes: int = 1


PARAMETERS = {
    "friction": Parameter(-FASTEST, FASTEST, optional=False),
    "kicks": Parameter(-12, 4, optional=False),
    "noise": Parameter(0, 2, optional=False),
    "spread": Parameter(0, 2, optional=False),
    "kicks along z": Parameter(-12, 6, optional=False, axes=3),
    "noise along z": Parameter(0, 3, optional=False, axes=3),
    "rising": Parameter(0, 2),
    "falling": Parameter(0, 2 * FASTEST),
    "growing": Parameter(0, 0.9),
    "jitter": Parameter(BLURRED, 100),
    "friction along x": Parameter(-FASTEST, FASTEST, axes=2),
    "friction along the diagonal": Parameter(-FASTEST, FASTEST, axes=2),
    "turning": Parameter(-2, 2, axes=2),
    "kicks along x": Parameter(-5, 5, axes=2),
    "kicks along the diagonal": Parameter(-3, 3, axes=2),
    "friction along z": Parameter(-FASTEST, FASTEST, axes=3),
}
BY_SPEED = ("rising", "falling", "growing")
BY_DIRECTION = ("friction along x", "friction along the diagonal", "friction along z", "turning")


@dataclass(frozen=True, kw_only=True)
class Dynamics:
    """dv = (F − `drag` v) dt + kicks, with q the squared speed per axis.

    Attributes
    ----------
    friction : (axes, axes), the part of the drag that does not depend on speed.
    rising, falling : the drag has a further rising · q + falling / √(1 + q).
    kicks : (axes, axes), their covariance per unit of time.
    growing : it is multiplied by 1 + growing · (q − 1).
    spread : the variance between cells of its logarithm.
    jitter : the position has kicks of its own, as a share of the velocity's. Blur and smoothing make it negative.
    noise : (axes,), the variance of the localisation error.
    inertia : the factor on the force's coefficients. Where frames are coarse, only force over friction is known.
    """

    friction: Array
    rising: float
    falling: float
    kicks: Array
    growing: float
    spread: float
    jitter: float
    noise: Array
    inertia: float

    @classmethod
    def of(cls, values: Iterable[tuple[Any, float]], axes: int) -> "Dynamics":
        """From the values of any `PARAMETERS`."""
        own = dict.fromkeys(PARAMETERS, 0.0) | dict(values)
        rate, along, skew = own["friction"], own["friction along x"], own["friction along the diagonal"]
        friction = np.diag([rate + along, rate - along, rate + own["friction along z"]])
        friction[0, 1], friction[1, 0] = skew + own["turning"], skew - own["turning"]
        sizes = np.exp(own["kicks"] + np.array([own["kicks along x"], -own["kicks along x"], own["kicks along z"]]))
        kicks = np.diag(sizes * (1 + np.diag(friction) ** 2))
        kicks[0, 1] = kicks[1, 0] = np.tanh(own["kicks along the diagonal"]) * np.sqrt(kicks[0, 0] * kicks[1, 1])
        return cls(
            friction=friction[:axes, :axes].copy(),
            kicks=kicks[:axes, :axes].copy(),
            noise=np.array([own["noise"], own["noise"], own["noise along z"]][:axes]),
            jitter=own["jitter"] / (1 + rate**2 / 12),
            inertia=np.hypot(1, rate),
            **{name: own[name] for name in (*BY_SPEED, "spread")},
        )

    @property
    def rate(self) -> float:
        """The linear friction, averaged over the axes."""
        return float(np.diag(self.friction).mean())

    @property
    def smear(self) -> float:
        """The part of the `noise` that follows a cell's kicks, as a share of them: 1/120 with an open shutter.

        It goes on smoothly through a jitter of 0, where the search starts, and stays as slight beyond.
        """
        return -self.jitter / 10 / (1 + max(self.jitter / -BLURRED, 0))

    def drag(self, square: Array | float) -> Array:
        """The part that depends on the squared speed per axis."""
        return self.rising * square + self.falling / np.sqrt(1 + square)
