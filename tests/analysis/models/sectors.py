"""Small linear models, and sectors drawn from them, for the tests of the estimators."""

from dataclasses import replace

import numpy as np
import pandas as pd

from amoeboid.analysis.data import Tracks
from amoeboid.analysis.kinematics import Sector, Variable
from amoeboid.analysis.models.linear import LinearLangevin

NOISE = 0.05  # the error's variance, over that of a step


def persistent_velocity(time):
    return LinearLangevin(A_x=np.zeros((1, 0)), A_v=np.array([[-1 / time]]), D=np.eye(1), noise=np.zeros((1, 1)))


def relaxing_position(time):
    return LinearLangevin(
        A_x=np.array([[-1 / time]]), A_v=np.array([[-1 - 1 / time]]), D=np.eye(1), noise=np.zeros((1, 1))
    )


def with_noise(model):
    """Errors whose correlation between variables is one half."""
    step = np.sqrt(model.covariance(0)[0].diagonal()[model.positions :])
    return replace(model, noise=NOISE * (np.outer(step, step) + np.diag(step**2)) / 2)


def as_sector(m, x, w, frame, starts):
    cells = pd.DataFrame({"movie": "1", "cell": np.arange(len(starts) - 1).astype(str), "frame_interval": np.nan})
    tracks = Tracks(position=np.zeros((len(frame), 2)), frame=frame, starts=starts, cells=cells)
    p = x.shape[1]
    variables = tuple(Variable(f"y{i}", f"y{i}", m) for i in range(p + w.shape[1]))
    return Sector(m=m, positions=variables[:p], velocities=variables[p:], x=x, w=w, tracks=tracks)


def draw(model, m, cells, frames, rng, spread=0.0, gaps=0.0):
    """Cells whose amplitudes and clock rates are log-normal, with `spread` as the standard deviation of the log."""
    parts = []
    for amplitude, rate in np.exp(spread * rng.standard_normal((cells, 2))):
        own = replace(model, A_x=model.A_x * rate**2, A_v=model.A_v * rate, D=model.D * rate**3)
        frame = np.flatnonzero(rng.random(frames) >= gaps)
        x, w = own.simulate(frame, np.array([0, len(frame)]), rng)
        parts.append((amplitude * x[0], amplitude * w[0], frame))
    starts = np.cumsum([0] + [len(frame) for *_, frame in parts])
    return as_sector(m, *map(np.concatenate, zip(*parts, strict=True)), starts)
