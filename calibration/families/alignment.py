"""Whether cells align with their neighbours. Lengths are in cell spacings, and a step is 0.2."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.spatial import KDTree

from amoeboid.analysis.simulate.aligning import walkers
from amoeboid.analysis.simulate.output import tracks_of

from ..declare import Calibration, Outcome, false_claim, finding, holds
from ..truths import stream

CUE = 0.6


def cued(cue, **changes):
    return partial(walkers, cue=cue, **changes)


def steady(*pull):
    return lambda position, frame: np.array(pull)


def turning(position, frame):
    return CUE * np.array([np.cos(frame / 8), np.sin(frame / 8)])


def source(position, frame):
    return CUE * (5 - position) / np.linalg.norm(5 - position, axis=1, keepdims=True)


def stripes(period, across=1, speed=0.0, start=-np.inf):
    """A pull along x that varies along y (lanes) or, with `across` = 0, along x (a wave)."""

    def cue(position, frame):
        phase = 2 * np.pi * (position[:, across] - speed * frame) / period
        return CUE * (frame >= start) * np.outer(np.sin(phase), [1, 0])

    return cue


def own_drift(seed, cells):
    return walkers(seed, steady(*stream(seed).normal(0, 0.5, (cells, 2))), cells=cells)


def filmed(flaw, **changes):
    """`flaw` changes the positions (frames, cells, 2)."""

    def truth(seed, cells):
        path = walkers(seed, cells=cells, **changes).position.reshape(cells, -1, 2).swapaxes(0, 1)
        return tracks_of(flaw(path.copy(), stream(seed)), 1)

    return truth


def shaken(path, rng):
    return path + rng.normal(0, 0.1, (len(path), 1, 2))


def shared_noise(path, rng):
    """Position errors of half a step, the same for neighbours."""
    phases = path @ rng.normal(0, 1 / 1.2, (len(path), 2, 12)) + rng.uniform(0, 2 * np.pi, (len(path), 1, 12))
    return path + 0.1 / np.sqrt(6) * np.cos(phases) @ rng.standard_normal((len(path), 12, 2))


def merging(path, rng):
    """Now and then the segmentation joins two close cells, and places both at their midpoint."""
    for position in path:
        pairs = KDTree(position).query_pairs(0.6, output_type="ndarray")
        pairs = pairs[rng.random(len(pairs)) < 0.2]
        position[pairs] = position[pairs].mean(axis=1, keepdims=True)
    return path


def doubled(path, rng):
    copies = path[:, : round(0.3 * path.shape[1])]
    path = np.concatenate([path, copies + rng.normal(0, 0.05, copies.shape[1:])], axis=1)
    return path + rng.normal(0, 0.02, path.shape)


def walled(path, rng):
    return np.abs((path + 10) % 20 - 10)


def ragged(seed, cells):
    tracks, rng = walkers(seed, cells=cells), stream(seed)
    age = tracks.frame - rng.integers(-20, 30, cells)[tracks.cell_index]
    seen = replace(tracks, position=rng.normal(tracks.position, 0.04).round(1))
    return seen.take_rows((age >= 0) & (age < 45) & (rng.random(len(age)) > 0.05))


def cropped(seed, cells):
    tracks = walkers(seed, cells=cells, step=0.4, persistence=4)
    return tracks.take_rows((np.abs(tracks.position - 7) < 4).all(axis=1))


def cause(name):
    return finding(f"the cause, {name}", holds("verdict", f"verdict == 'coordinated' and cause == '{name}'"))


ALIGNED = holds("verdict", "verdict == 'alignment'")
TOGETHER = holds("verdict", "verdict in ('alignment', 'coordinated')")
INDEPENDENT = [false_claim("alignment", ALIGNED), false_claim("coordinated, or alignment", TOGETHER)]
SHARED = [false_claim("alignment", ALIGNED), Outcome("coordinated, or alignment", TOGETHER)]
NOISY = [*SHARED, finding("position noise", holds("verdict", "position_noise"))]
ALIGNING = [finding("alignment", ALIGNED), finding("coordinated, or alignment", TOGETHER)]
aligning = partial(walkers, coupling=0.6)
alignment = partial(Calibration, "alignment", cells=100, runs=40)

CALIBRATIONS = [
    alignment("independent cells", walkers, INDEPENDENT, cells=10, runs=100),
    alignment("independent cells", walkers, INDEPENDENT, runs=100),
    alignment("independent cells", walkers, INDEPENDENT, cells=1000, runs=20),
    alignment("strongly persistent", partial(walkers, persistence=5), INDEPENDENT),
    alignment("independent cells in 3-D", partial(walkers, dimensions=3), INDEPENDENT),
    alignment("drifting diagonally", cued(steady(1, 1)), INDEPENDENT),
    alignment("each with its own drift", own_drift, INDEPENDENT),
    alignment("ragged, noisy and rounded", ragged, INDEPENDENT),
    alignment("fast cells between walls", filmed(walled, step=1, persistence=4), INDEPENDENT),
    alignment("a zone that cells cross", cropped, INDEPENDENT, cells=200),
    alignment("cue ramps up", cued(lambda position, frame: np.array([max(frame, 0) / 40, 0])), SHARED),
    alignment("cue turns", cued(turning), [*SHARED, cause("changing cue")]),
    alignment("point source", cued(source), SHARED),
    alignment("cue in half the field", cued(lambda position, _: np.outer(position[:, 1] > 5, [CUE, 0])), SHARED),
    alignment("lanes, period 5", cued(stripes(5)), [*SHARED, cause("fixed pattern")]),
    alignment("lanes, switched on half-way", cued(stripes(5, start=30)), SHARED),
    alignment("standing wave, period 5", cued(stripes(5, across=0)), SHARED),
    alignment("travelling wave, period 5", cued(stripes(5, across=0, speed=0.2)), SHARED),
    alignment("shaking stage", filmed(shaken), [*SHARED, cause("jumps")]),
    alignment("position noise shared by neighbours", filmed(shared_noise), NOISY),
    alignment("touching cells merge", filmed(merging), NOISY),
    alignment("30% tracked twice", filmed(doubled), SHARED),
    *(alignment(f"g = {g}", partial(walkers, coupling=g), ALIGNING, runs=20) for g in (0.15, 0.3, 0.6)),
    alignment("g = 0.6, drifting", partial(aligning, cue=steady(0.3, 0)), ALIGNING, runs=20),
    alignment("g = 0.6, 3-D", partial(aligning, dimensions=3), ALIGNING, runs=20),
    alignment("g = 0.6, shared position noise", filmed(shared_noise, coupling=0.6), ALIGNING, runs=20),
    alignment("g = 0.6, 12 neighbours", partial(aligning, neighbours=12), ALIGNING, runs=20),
    alignment("g = 0.6, 12 neighbours", partial(aligning, neighbours=12), ALIGNING, cells=400, runs=10),
    alignment("g = 0.6, all to all", partial(aligning, neighbours=99), ALIGNING, runs=20),
]
