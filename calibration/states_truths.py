"""Data with a known truth for the tests by simulation. Each maker takes a random generator and returns tracks."""

from dataclasses import replace

import numpy as np
import scipy

from amoeboid.analysis.data import SHAPE_COLUMNS, Tracks
from amoeboid.analysis.models.walk import PersistentWalk
from amoeboid.analysis.simulate import APPENDIX_A
from amoeboid.analysis.simulate.persistent import PersistentSimulation, simulate_persistent
from amoeboid.analysis.simulate.tcells import TCellSimulation, simulate_tcells

STRETCH_SD = np.sqrt(APPENDIX_A[0].state_covariance[0, 0])
WALK = PersistentWalk((3.0,), (3.0,), 0.3)
STEP_SD = float(np.sqrt(WALK.msd(1)))
DWELL = 40  # frames


def shapes(rng, **changes):
    """Ten T cells of 176 frames, as many as the paper has."""
    return simulate_tcells(TCellSimulation(**{"frames": 176, "seed": rng.integers(2**32), **changes}))


def uropods(rng):
    tracks = shapes(rng)
    return replace(
        tracks, columns={name: tracks.columns[name] for name in tracks.columns if name not in SHAPE_COLUMNS[3]}
    )


def walks(rng, **changes):
    """30 tracks of 20 to 100 frames, with unequal speeds, noise, gaps and drift."""
    flaws = {"speed_spread": 0.5, "gaps": 0.05, "drift": (0.3, 0.1), "ragged": True}
    size = {"cells": 30, "frames": 100, "seed": rng.integers(2**32)}
    return simulate_persistent(PersistentSimulation(**{**flaws, **size, **changes}))


def switch(tracks, rng, dwell=DWELL):
    """0 or 1 on each row, changing at random."""
    flips = rng.random(len(tracks.frame)) < 1 / dwell
    flips[tracks.starts[:-1]] = rng.random(len(tracks.cells)) < 0.5
    return flips.cumsum() % 2


def with_stretch(tracks, values):
    return replace(tracks, columns={**tracks.columns, "s2_0": values})


def with_steps(tracks, steps):
    """Tracks with these complex steps from row to row, seen through noise of 0.1."""
    path = np.cumsum(steps) + 0.1 * np.random.default_rng(len(steps)).standard_normal((len(steps), 2)) @ [1, 1j]
    return replace(tracks, position=np.column_stack([path.real, path.imag]))


def relaxing(rng, rows, time):
    """An Ornstein-Uhlenbeck series of unit variance."""
    kept = np.exp(-1 / time)
    return scipy.signal.lfilter([np.sqrt(1 - kept**2)], [1, -kept], rng.standard_normal(rows + 200))[200:]


def shape_jumps(rng, size=4):
    tracks = shapes(rng)
    return with_stretch(tracks, tracks.columns["s2_0"] + size * STRETCH_SD * switch(tracks, rng))


def shape_activity(rng):
    """Both shape variables change twice as fast in one state."""
    tracks = shapes(rng, frames=2 * 176, variability=0)
    rows = np.cumsum(1 + switch(tracks, rng).reshape(10, -1)[:, :176], axis=1) - 1 + tracks.starts[:-1, None]
    return replace(tracks.take_rows(rows.ravel()), frame=np.tile(np.arange(176), 10))


def flawed_shapes(rng):
    """Stretch is skewed, differs in amplitude between cells, and is wrong by 10 SD in 2% of frames."""
    tracks = shapes(rng, gaps=0.05)
    skewed = STRETCH_SD * np.exp(0.3 * tracks.columns["s2_0"] / STRETCH_SD)
    skewed /= (np.bincount(tracks.cell_index, skewed) / tracks.lengths)[tracks.cell_index] * 0.3 / STRETCH_SD
    spikes = 10 * STRETCH_SD * (rng.random(len(skewed)) < 0.02)
    return with_stretch(tracks, (skewed + spikes) * rng.lognormal(0, 0.5, 10)[tracks.cell_index])


def shape_rhythm(rng, amplitude=0.5, period=20):
    tracks = shapes(rng)
    phase = 2 * np.pi * (tracks.frame / period + rng.random(10)[tracks.cell_index])
    return with_stretch(tracks, tracks.columns["s2_0"] + amplitude * STRETCH_SD * np.sin(phase))


def velocity_jumps(rng, size=4, centred=False):
    """The x velocity jumps by `size` of the cell's own SD: from nothing to a run or, if `centred`, to and fro."""
    tracks = walks(rng, speed_spread=0)
    run = size * STEP_SD * (switch(tracks, rng) - 0.5 * centred) * np.diff(tracks.frame, prepend=0).clip(1)
    position = tracks.position + np.outer(run.cumsum(), [1, 0])
    return replace(tracks, position=position * rng.lognormal(0, 0.5, 30)[tracks.cell_index, None])


def steered(rng, speed_sd=0.0, jump=0.0, pull=0.0):
    """Cells with a wandering heading, pulled towards x. Their speed of 2 wanders by `speed_sd`, and jumps by `jump`."""
    tracks = walks(rng, gaps=0)
    rows = len(tracks.frame)
    heading = 0.5 * rng.standard_normal(rows)
    for row in range(1, rows):
        heading[row] += heading[row - 1] - pull * np.sin(heading[row - 1])
    speed = 2 + speed_sd * relaxing(rng, rows, 10) + jump * switch(tracks, rng)
    return with_steps(tracks, speed * np.exp(1j * heading))


def whole_pixels(rng, pixel=1.0):
    tracks = walks(rng)
    return replace(tracks, position=np.round(np.round(tracks.position / pixel) * 0.227, 3))


def outliers(rng, **changes):
    """2% of the points are misplaced by about ten steps."""
    tracks = walks(rng, **changes)
    wrong = rng.random((len(tracks.frame), 1)) < 0.02
    return replace(tracks, position=tracks.position + wrong * rng.normal(0, 10, tracks.position.shape))


def unequal_times(rng, **changes):
    """A third each of the cells have persistence times of 0.5, 3 and 20 frames."""
    tracks = walks(rng, **changes)
    paths = [PersistentWalk((t,), (t,), 0.3).simulate(tracks.frame, tracks.starts, 2, rng) for t in (0.5, 3, 20)]
    return replace(tracks, position=np.array(paths)[tracks.cell_index % 3, np.arange(len(tracks.frame))])


def interpolated(rng):
    """A fifth of the frames, in stretches of five, lie on straight lines between the others."""
    tracks = walks(rng, gaps=0)
    rows = np.arange(len(tracks.frame))
    kept = (rng.random(len(rows)) > 0.2)[rows // 5]
    kept[tracks.starts[:-1]] = kept[tracks.starts[1:] - 1] = True
    position = np.column_stack([np.interp(rows, rows[kept], axis[kept]) for axis in tracks.position.T])
    return replace(tracks, position=position.round(3))


def outlines(rng):
    """Ten 2-D cells whose shapes, steps and turns follow sectors 0 and 1 of the T cells' model."""
    tracks = shapes(rng)
    even, odd = (np.dstack(APPENDIX_A[m].simulate(tracks.frame, tracks.starts, rng))[0].real for m in (0, 1))
    forward, turn, sideways = np.nan_to_num([even[:, 2] + 0.3, odd[:, 2], odd[:, 3]])
    heading = turn.cumsum() - turn
    steps = (forward + 1j * sideways) * np.exp(1j * (heading + turn / 2))
    centre = steps.cumsum() - steps
    uropod = centre - 10 * np.exp(1j * heading)
    columns = dict(zip(SHAPE_COLUMNS[2], (even[:, 0], odd[:, 0], even[:, 1], odd[:, 1]), strict=True))
    return Tracks(
        position=np.column_stack([centre.real, centre.imag]),
        frame=tracks.frame,
        starts=tracks.starts,
        cells=tracks.cells,
        columns={**columns, "uropod_x": uropod.real, "uropod_y": uropod.imag},
    )
