"""One movie of cells whose motion is known. Lengths are in µm, and times in frames of one minute.

Unless stated: 60 cells of 60 frames, τ = 4, a velocity SD of 2 per axis (so D = 16), and noise of 0.3.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ... import MICROMETRE, Array, Provenance, Tracks
from ...models.walk import PersistentWalk
from .recording import Seed, noisy
from .tracking import cut_before

FRAME_INTERVAL = 60.0
SPACING = 60.0  # between cells, unless the field's size is given
SUBSTEPS = 8  # per frame, where motion has to be integrated
FLOW_WAVES = 40


def walkers(
    seed: Seed,
    cells: int = 60,
    frames: int = 60,
    *,
    time: float | tuple[float, ...] = 4.0,
    velocity: float | tuple[float, ...] = 2.0,
    noise: float = 0.3,
    dimensions: int = 2,
    spread: float = 0.0,
    field: float | None = None,
    ragged: bool = False,
    blur: bool = False,
) -> Tracks:
    """Independent persistent walks, with D = velocity² · time, summed if there are several of each.

    A `time` of 0 is Brownian motion whose steps have the SD `velocity`, so D = velocity² / 2. `spread` is the SD of ln
    speed between cells, and leaves the mean D as it is. Cells start within a cube of side `field`. `ragged` tracks
    cover a fifth of the movie or more. With `blur` the shutter is open for the whole frame.
    """
    rng, fine = np.random.default_rng(seed), SUBSTEPS if blur else 1
    times, velocities = np.atleast_1d(time), np.atleast_1d(velocity)
    diffusions = velocities**2 * np.where(times > 0, times, 0.5)
    walk = PersistentWalk(tuple(times * fine), tuple(diffusions / fine))
    speeds, length = rng.lognormal(-(spread**2), spread, cells), frames * fine
    path = walk.simulate(np.tile(np.arange(length), cells), np.arange(cells + 1) * length, dimensions, rng, speeds)
    path = path.reshape(cells, frames, fine, dimensions).mean(axis=2)
    tracks = movie_of(path + rng.uniform(0, field or SPACING * cells ** (1 / dimensions), (cells, 1, dimensions)))
    if ragged:
        lengths = rng.integers(max(2, frames // 5), frames + 1, cells)
        age = tracks.frame - rng.integers(0, frames - lengths + 1)[tracks.cell_index]
        tracks = tracks.take_rows((age >= 0) & (age < lengths[tracks.cell_index]))
    return noisy(tracks, rng, noise)


def still(seed: Seed, cells: int = 60, frames: int = 60, **walk: Any) -> Tracks:
    """Noise and nothing else."""
    return walkers(seed, cells, frames, velocity=0.0, **walk)


def straight(seed: Seed, cells: int = 60, frames: int = 60, *, speed: float = 1.0, noise: float = 0.1) -> Tracks:
    """Each cell keeps one random direction."""
    rng = np.random.default_rng(seed)
    tracks = still(rng, cells, frames, noise=noise)
    travel = speed * np.exp(2j * np.pi * rng.random(cells))[tracks.cell_index] * tracks.frame
    return replace(tracks, position=tracks.position + np.column_stack([travel.real, travel.imag]))


def subdiffusive(seed: Seed, cells: int = 60, frames: int = 60, *, exponent: float = 0.4, noise: float = 0.3) -> Tracks:
    """Fractional Brownian motion, as in an elastic matrix: along each axis the MSD is 4 lag^exponent, without limit."""
    rng, times = np.random.default_rng(seed), np.arange(1.0, frames + 1)
    covariance = 2 * (times[:, None] ** exponent + times**exponent - np.abs(times[:, None] - times) ** exponent)
    tracks, paths = still(rng, cells, frames, noise=noise), rng.standard_normal((cells, frames, 2))
    return replace(tracks, position=tracks.position + (np.linalg.cholesky(covariance) @ paths).reshape(-1, 2))


def circling(
    seed: Seed, cells: int = 60, frames: int = 60, *, turn: float = 0.35, wobble: float = 0.3, noise: float = 0.3
) -> Tracks:
    """Each cell turns left or right. Steps of 2.5 that are k apart have the cosine cos(turn k) exp(−wobble² k / 2)."""
    rng = np.random.default_rng(seed)
    turns = rng.normal(rng.choice([-turn, turn], (cells, 1)), wobble, (cells, frames))
    paths = (2.5 * np.exp(1j * (turns.cumsum(axis=1) + rng.uniform(0, 2 * np.pi, (cells, 1))))).cumsum(axis=1)
    tracks = still(rng, cells, frames, noise=noise)
    return replace(tracks, position=tracks.position + paths.view(float).reshape(-1, 2))


def in_channels(
    seed: Seed,
    cells: int = 60,
    frames: int = 60,
    *,
    angle: float = 0.0,
    noise: float = 0.3,
    across: float | None = None,
    **walk: Any,
) -> Tracks:
    """Walks along parallel lines, `angle` degrees from x. The noise `across` them is `noise` unless given."""
    rng = np.random.default_rng(seed)
    tracks = _held(walkers(rng, cells, frames, noise=0.0, **walk), axis=1)
    position = noisy(tracks, rng, (noise, noise if across is None else across)).position
    cos, sin = np.cos(np.radians(angle)), np.sin(np.radians(angle))
    return replace(tracks, position=position @ np.array([[cos, sin], [-sin, cos]]))


def flat(
    seed: Seed, cells: int = 60, frames: int = 60, *, tilt: float = 0.0, noise: float = 0.3, **walk: Any
) -> Tracks:
    """3-D tracks of walks in one plane, which is tilted about y by `tilt` degrees."""
    rng = np.random.default_rng(seed)
    tracks = walkers(rng, cells, frames, noise=0.0, **walk)
    cos, sin = np.cos(np.radians(tilt)), np.sin(np.radians(tilt))
    return noisy(replace(tracks, position=tracks.position @ np.array([[cos, 0, sin], [0, 1, 0]])), rng, noise)


def in_wells(
    seed: Seed,
    cells: int = 60,
    frames: int = 60,
    *,
    radius: float = 25.0,
    time: float = 4.0,
    velocity: float = 2.0,
    noise: float = 0.3,
) -> Tracks:
    """One cell in each round well, whose wall reflects it. The MSD levels off at radius² + 4 noise²."""
    rng = np.random.default_rng(seed)
    kicks = rng.standard_normal((frames * SUBSTEPS + 1, cells, 2)).view(complex)[..., 0] * velocity
    place, heading = radius * np.sqrt(rng.random(cells)) * np.exp(2j * np.pi * rng.random(cells)), kicks[-1]
    kept, path = np.exp(-1 / (time * SUBSTEPS)), []
    for kick in kicks[:-1]:
        heading = kept * heading + np.sqrt(1 - kept**2) * kick
        place = place + heading / SUBSTEPS
        outside, normal = np.abs(place) > radius, place / np.abs(place)
        place = np.where(outside, 2 * radius * normal - place, place)
        heading = np.where(outside, -heading.conj() * normal**2, heading)
        path.append(place)
    row, column = np.divmod(np.arange(cells), int(np.ceil(np.sqrt(cells))))
    points = np.array(path[::SUBSTEPS]).T + 3 * radius * (column + 1j * row)[:, None]
    return noisy(movie_of(np.dstack([points.real, points.imag])), rng, noise)


def swirling(
    seed: Seed,
    cells: int = 150,
    frames: int = 60,
    *,
    length: float = 60.0,
    lifetime: float = 10.0,
    flow: float = 2.0,
    field: float = 400.0,
    velocity: float = 1.0,
    noise: float = 0.3,
) -> Tracks:
    """Walkers carried by a random incompressible flow that has no mean direction, and the SD `flow` per axis.

    Its stream function is correlated as exp(−r² / 2 length²) · exp(−t / lifetime).
    """
    rng = np.random.default_rng(seed)
    path = walkers(rng, cells, frames, velocity=velocity, noise=0.0, field=field).position.reshape(cells, frames, 2)
    own, path = np.diff(path, axis=1), path.copy()
    waves = rng.normal(0, 1 / length, (FLOW_WAVES // 2, 2))
    waves = np.vstack([waves, waves[:, ::-1] * [1, -1]])  # or so few waves would give the flow a real axis
    curl = waves[:, ::-1] * [1, -1] * flow * np.sqrt(2 / np.sum(waves**2))
    kicks = rng.standard_normal((frames, FLOW_WAVES, 2)).view(complex)[..., 0]
    strength, kept = kicks[-1], np.exp(-1 / lifetime)
    for now in range(frames - 1):
        strength = kept * strength + np.sqrt(1 - kept**2) * kicks[now]
        path[:, now + 1] = path[:, now] + own[:, now] + (np.exp(1j * path[:, now] @ waves.T) * strength).real @ curl
    return noisy(movie_of(path), rng, noise)


def through_stack(
    seed: Seed, cells: int = 60, frames: int = 60, *, depth: float = 40.0, spread: float = 0.5, **walk: Any
) -> Tracks:
    """3-D walkers that are seen only within a stack, about `cells` at a time. Each visit is a track of its own."""
    rng, tissue = np.random.default_rng(seed), max(4 * depth, 320.0)
    total = round(cells * tissue / depth)
    tracks = walkers(rng, total, frames, dimensions=3, spread=spread, field=SPACING * cells**0.5, **walk)
    z = (tracks.position[:, 2] + rng.uniform(0, tissue, total)[tracks.cell_index]) % tissue
    seen = replace(tracks, position=np.column_stack([tracks.position[:, :2], z])).take_rows(z < depth)
    return cut_before(seen, ~np.roll(seen.has_step, 1))


def _held(tracks: Tracks, axis: int) -> Tracks:
    position = tracks.position.copy()
    position[:, axis] = position[tracks.starts[tracks.cell_index], axis]
    return replace(tracks, position=position)


def movie_of(path: Array) -> Tracks:
    """From (cells, frames, dimensions)."""
    cells, frames, dimensions = path.shape
    labels = {"movie": "1", "cell": np.arange(1, cells + 1).astype(str), "condition": "", "repeat": ""}
    return Tracks(
        position=path.reshape(-1, dimensions),
        frame=np.tile(np.arange(frames), cells),
        starts=np.arange(cells + 1) * frames,
        cells=pd.DataFrame({**labels, "frame_interval": FRAME_INTERVAL}),
        length_unit=MICROMETRE,
        provenance=Provenance(simulated=True),
    )
