"""Crawling cells with a wide front and a rear tip, as outlines or surfaces, whose bend steers them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import ceil, sqrt
from typing import ClassVar

import numpy as np

from ..data import SHAPE_COLUMNS, Array, Tracks
from ..kinematics import BodyMotion, lab_motion
from ..numerics import harmonics, mesh_shape, polygon_shape
from ..options import Settings, option
from ..progress import report_progress
from ..result import single_threaded_blas
from ..surfaces import READING, Acquisition, Boundary, Collection, body_frames, template
from ..units import MICROMETRE
from .output import check_size
from .planted import fluctuations

MOST_BOUNDARIES = 50_000
RADIUS, SPEED, TURNING = 8.0, 0.4, 0.035  # µm; µm per frame; radians per frame, the SD along each side
SPEED_MEMORY, SLIP_MEMORY = 5, 2  # frames
# The mean, standard deviation and memory (in frames) of the deformation behind each shape variable.
STRETCH, TAPER = (0.08, 0.025, 12), (-0.05, 0.015, 8)
TILT, BEND, OTHER = (0, 0.035, 10), (0, 0.03, 6), (0, 0.02, 8)
DEFORMATIONS = {
    2: (STRETCH, TILT, TAPER, BEND),
    3: (STRETCH, TILT, TILT, OTHER, OTHER, TAPER, BEND, BEND, *[OTHER] * 4),
}
BENDS = {2: ("c3_odd",), 3: ("s3_1_re", "s3_1_im")}


@dataclass(frozen=True, kw_only=True)
class OutlineSimulation(Settings):
    dimensions: ClassVar[int] = 2

    cells: int = option(12, "Cells", "Number of cells.", low=1)
    frames: int = option(150, "Frames", "Length of the movie.", low=2)
    coupling: float = option(
        0.7, "Bend-turn coupling", "Correlation of the turning rate with the bend.", low=-1, high=1
    )
    frame_interval: float = option(5.0, "Frame interval", "In seconds.", low=1e-6)
    seed: int = option(0, "Seed", "Seed of every random draw.", low=0, high=2**32 - 1)

    def __post_init__(self) -> None:
        super().__post_init__()
        check_size(MOST_BOUNDARIES, cells=self.cells, frames=self.frames)


@dataclass(frozen=True, kw_only=True)
class SurfaceSimulation(OutlineSimulation):
    dimensions: ClassVar[int] = 3

    cells: int = option(5, "Cells", "Number of cells.", low=1)
    frames: int = option(50, "Frames", "Length of the movie.", low=2)


@dataclass(frozen=True, eq=False)
class Crawl:
    """One cell's `vertices` (frames, nodes, dimensions) in µm, its `faces` in 3-D, and its true `uropods`."""

    vertices: Array
    faces: Array | None
    uropods: Array


def simulate_outlines(options: OutlineSimulation = OutlineSimulation()) -> Tracks:
    """Simulate 2-D outlines and measure them as a user's would be, with the rear found automatically."""
    return measured(crawling_cells(options), Acquisition(frame_interval=options.frame_interval))


def simulate_surfaces(options: SurfaceSimulation = SurfaceSimulation()) -> Tracks:
    """Simulate 3-D surfaces and measure them as a user's would be, with the rear found automatically."""
    return measured(crawling_cells(options), Acquisition(frame_interval=options.frame_interval))


def crawling_cells(options: OutlineSimulation) -> list[Crawl]:
    """The boundaries themselves, each cell in its own tile so that none touch, and clear of the coordinate planes."""
    cells = [_crawl(options, rng) for rng in np.random.default_rng(options.seed).spawn(options.cells)]
    pitch = np.max([np.ptp(cell.vertices, axis=(0, 1)) for cell in cells], axis=0) + RADIUS / 2
    placed = []
    for number, cell in enumerate(cells):
        tile = np.array([*divmod(number, ceil(sqrt(len(cells))))[::-1], 0])[: options.dimensions]
        shift = tile * pitch + RADIUS / 2 - cell.vertices.min(axis=(0, 1))
        placed.append(Crawl(cell.vertices + shift, cell.faces, cell.uropods + shift))
    return placed


@single_threaded_blas()
def measured(cells: Sequence[Crawl], acquisition: Acquisition = Acquisition()) -> Tracks:
    """As a user's outlines or meshes would be."""
    collection = Collection("outlines" if cells[0].faces is None else "meshes")
    for number, cell in enumerate(cells):
        report_progress(READING * number / len(cells), "Measuring simulated cells")
        for frame, vertices in enumerate(cell.vertices):
            collection.add(str(number + 1), frame, "", partial(Boundary, vertices, cell.faces))
    tracks = collection.tracks(acquisition, MICROMETRE)
    return replace(tracks, provenance=replace(tracks.provenance, simulated=True))


def _crawl(options: OutlineSimulation, rng: np.random.Generator) -> Crawl:
    dimensions, frames, sides = options.dimensions, options.frames, options.dimensions - 1
    mean, spread, memory = np.transpose(DEFORMATIONS[dimensions])
    scores = fluctuations(memory, frames, rng)
    bend = scores[:, [SHAPE_COLUMNS[dimensions].index(name) for name in BENDS[dimensions]]]
    rates = options.coupling * bend + sqrt(1 - options.coupling**2) * fluctuations(np.full(sides, 3), frames, rng)
    speed = SPEED * (1 + 0.3 * fluctuations(np.array([SPEED_MEMORY]), frames, rng)[:, 0])
    slip = 0.3 * SPEED * fluctuations(np.full(sides, SLIP_MEMORY), frames, rng)
    # A step's value is the mean of its two ends, so that no lead or lag is built in by accident.
    forward, across, turn = ((values[1:] + values[:-1]) / 2 for values in (speed, slip, TURNING * rates))
    heading = rng.normal(size=(1, dimensions))
    # The velocity also wanders between those ends. Without that, the path would be a moving average.
    forward += rng.normal(0, 0.3 * SPEED / sqrt(6 * SPEED_MEMORY), forward.shape)
    across += rng.normal(0, 0.3 * SPEED / sqrt(6 * SLIP_MEMORY), across.shape)
    if dimensions == 2:
        angle = np.arctan2(*heading[0]) + np.append(0, turn.cumsum())
        steps = (forward + 1j * across[:, 0]) * np.exp(0.5j * (angle[1:] + angle[:-1]))
        path = np.append(0, steps.cumsum())
        centroids = np.column_stack([path.real, path.imag])
        axes = body_frames(np.column_stack([np.cos(angle), np.sin(angle)]), np.zeros((frames, 2)))
    else:
        motion = BodyMotion(forward, across @ (1, 1j), turn @ (1, 1j))
        centroids, behind, _ = lab_motion(motion, np.zeros(3), body_frames(heading, np.zeros((1, 3)))[0], 1.0)
        axes = body_frames(centroids, behind)
    bodies, faces, tip = _bodies(mean + spread * scores, dimensions)
    vertices = centroids[:, None] + RADIUS * bodies @ axes
    return Crawl(vertices, faces, vertices[:, tip])


def _bodies(amplitudes: Array, dimensions: int) -> tuple[Array, Array | None, int]:
    """Boundaries in the cell's own frame, their faces, and which vertex is the rear tip."""
    nodes = template(dimensions, 96 if dimensions == 2 else 700)
    along = 0 if dimensions == 2 else 2
    tip, faces = int(nodes.directions[:, along].argmin()), nodes.faces if dimensions == 3 else None
    tail = np.exp(12 * (nodes.directions @ nodes.directions[tip] - 1))
    radii = 0.9 + (1 - tail) * (amplitudes @ harmonics(nodes.directions).T) + 0.9 * tail
    bodies = radii[..., None] * nodes.directions
    bodies -= np.array([_centroid(body, faces) for body in bodies])[:, None]
    # Shear the tip back on to the axis.
    lean = bodies[:, tip] / bodies[:, tip, along, None] - np.eye(dimensions)[along]
    return bodies - bodies[..., along, None] * lean[:, None], faces, tip


def gliding_fans(seed: int, cells: int = 4, frames: int = 30, sweep: float = 4, dimensions: int = 2) -> list[Crawl]:
    """Crescents with rough edges that glide across their long axis, flat in 3-D, with wings swept back by `sweep` µm.

    Their `uropods` lie straight behind the centroid of the boundary, on the true heading.
    """
    rng, nodes = np.random.default_rng(seed), template(dimensions, 64 if dimensions == 2 else 300)
    forward, sideways, *up = nodes.directions.T
    heading = np.exp(1j * (rng.uniform(0, 7, (cells, 1)) + rng.normal(0, 0.06, (cells, frames)).cumsum(axis=1)))
    path = (heading * (1 + rng.normal(0, 0.2, (cells, frames, 2)) @ (1, 1j))).cumsum(axis=1)
    waves = (forward + 1j * sideways) ** np.arange(2, 6)[:, None]
    rough = 1 + (rng.normal(0, 0.02, (cells, frames, 8)).view(complex) @ waves).real
    places = path[..., None] + heading[..., None] * rough * (6 * forward - sweep * sideways**2 + 13j * sideways)
    vertices = np.stack([places.real, places.imag, *(2.5 * height * rough for height in up)], axis=-1)
    faces, behind = nodes.faces if up else None, np.stack([heading.real, heading.imag, 0 * heading.real], axis=-1)
    centroids = np.array([[_centroid(body, faces) for body in own] for own in vertices])
    return [
        Crawl(own, faces, rear) for own, rear in zip(vertices, centroids - 6 * behind[..., :dimensions], strict=True)
    ]


def turned_at_random(cells: Sequence[Crawl], rng: np.random.Generator) -> list[Crawl]:
    """The same outlines on the same paths, each cell's turned by an angle of its own."""
    turned = []
    for cell in cells:
        centres, angle = cell.vertices.mean(axis=1, keepdims=True), rng.uniform(0, 2 * np.pi)
        turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
        turned.append(Crawl(centres + (cell.vertices - centres) @ turn, None, cell.uropods))
    return turned


def _centroid(vertices: Array, faces: Array | None) -> Array:
    return (polygon_shape(vertices) if faces is None else mesh_shape(vertices, faces))[1]
