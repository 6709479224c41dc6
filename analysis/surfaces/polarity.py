"""The kinds of polarity that a shape can have, and which of them the motion of a movie's cells bears out.

Every axis comes from the shape alone. The motion only says whether it is one, and which of its ends is the front.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import scipy

from .. import SHAPE_COLUMNS, Array, report_progress
from ..kinematics import comoving_frames, polarity_axes
from ..numerics import in_frames
from .preview import template
from .rear import TRAILING, Crawler, track_rear, unit

# The variable that is negative when the rear is narrower than the front.
TAPER = {2: "c3_even", 3: "s3_0"}
LEAST_DEFORMATION = 0.04  # the taper, or the elongation, that marks a direction
# The mean cosine between path and axis that a cell needs, and that a movie needs at least.
LEAST_FORWARD, LEAST_FORWARD_IN_ALL = 0.3, 0.5
STANDARD_ERRORS = 2.5  # by which a movie must exceed chance
FRONT_MEMORY = 10  # frames over which the motion tells a fan's front from its rear


class Polarity(NamedTuple):
    words: str
    rests_on: str
    rear: Callable[[Crawler], Array]  # from the centroid, on each row
    enough: float  # the mean cosine that suffices however few the cells are


class Travel(NamedTuple):
    """How far a cell moves along an axis and in all, and as how many straight paths it counts."""

    forward: float = 0.0
    travelled: float = 0.0
    paths: float = 1.0


def body_frames(position: Array, uropods: Array, starts: Array | None = None, xaxis: Array | None = None) -> Array:
    """The frames, as `numerics.harmonics` defines them, in which shape variables are given."""
    if position.shape[1] == 3:
        return comoving_frames(position, uropods, starts, xaxis)
    axes = polarity_axes(position, uropods)
    return np.stack([axes, axes[:, ::-1] * (-1, 1)], axis=1)


def _short_axis(cell: Crawler) -> Array:
    """Of an outline, as x + iy, without jumps from end to end."""
    return np.exp(0.5j * np.unwrap(np.angle(-cell.lab_shape[:, :2] @ (1, 1j))))


def _rear_of_fan(cell: Crawler) -> Array:
    axis = _short_axis(cell)
    forward = (cell.velocity @ (1, 1j) * axis.conj()).real
    axis = np.where(scipy.ndimage.gaussian_filter1d(forward, FRONT_MEMORY) < 0, -axis, axis)
    depth = np.ptp((template(2).basis @ cell.previews @ (1, 1j) * axis.conj()[:, None]).real, axis=1)
    return (-depth / 2 * axis)[:, None].view(float)


NARROW_REAR = Polarity(
    "have a narrow end that trails as they move",
    "the rear tip, tracked automatically",
    track_rear,
    0.75,
)
NARROW_FRONT = Polarity(
    "have a narrow end that leads as they move",
    "the front tip, tracked automatically",
    lambda cell: -track_rear(cell, -TRAILING),
    0.9,
)
FAN = Polarity(
    "move across their long axis", "the short axis of a fan, about which there is no tilt", _rear_of_fan, 0.9
)


def polarity_of(cells: Sequence[Crawler]) -> tuple[Polarity, Array, bool]:
    """The movie's kind of polarity, which cells have it, and whether that is more than chance gives."""
    dimensions, found = cells[0].path.shape[1], []
    for done, cell in enumerate(cells):
        report_progress(done / len(cells), "Looking for a polarity axis")
        found.append((_from_narrow_end(cell), _across(cell) if dimensions == 2 else Travel()))
    tapered, wide = np.transpose(found, (1, 2, 0))
    kinds = {NARROW_REAR: tapered, NARROW_FRONT: tapered * [[-1], [1], [1]], FAN: wide}
    shares = {kind: forward.sum() / (travelled.sum() or np.inf) for kind, (forward, travelled, _) in kinds.items()}
    passed = [kind for kind, (_, *rest) in kinds.items() if shares[kind] > _needed(kind, dimensions, *rest)]
    # The swept wings of a fan pass for a rear, but a poor one. A tail that keeps to the path is the better axis.
    fan = FAN in passed and not (NARROW_REAR in passed and shares[NARROW_REAR] > FAN.enough)
    kind = FAN if fan else next(iter(passed), NARROW_REAR)
    forward, travelled, _ = kinds[kind]
    return kind, forward > LEAST_FORWARD * travelled, bool(passed)


def _needed(kind: Polarity, dimensions: int, travelled: Array, paths: Array) -> float:
    """Where shape and motion are unrelated, the cosine of a straight path has the variance 1 / dimensions."""
    chance = np.sqrt(np.sum(travelled**2 / paths) / dimensions) / (travelled.sum() or np.inf)
    return float(np.clip(STANDARD_ERRORS * chance, LEAST_FORWARD_IN_ALL, kind.enough))


def _travel(forward: float, velocity: Array) -> Travel:
    travelled, net = np.linalg.norm(velocity, axis=1).sum(), np.linalg.norm(velocity.sum(axis=0))
    return Travel(forward, travelled, float(np.clip((travelled / (net or np.inf)) ** 2, 1, len(velocity))))


def _from_narrow_end(cell: Crawler) -> Travel:
    """Nothing if the cell has no such end."""
    # An end that was chosen for trailing would be no evidence, so choose by shape alone.
    tips, dimensions = track_rear(cell, trailing=0), cell.path.shape[1]
    shape = in_frames(cell.lab_shape, body_frames(cell.path, cell.path + tips))
    taper = shape[:, SHAPE_COLUMNS[dimensions].index(TAPER[dimensions])]
    if not np.median(np.abs(taper)) >= LEAST_DEFORMATION:
        return Travel()
    return _travel(np.sign(taper) @ (cell.velocity * unit(tips)).sum(axis=1), cell.velocity)


def _across(cell: Crawler) -> Travel:
    """Either end of the short axis may be the front, so the cosine is that of twice the angle."""
    if not np.median(np.linalg.norm(cell.lab_shape[:, :2], axis=1)) >= LEAST_DEFORMATION:
        return Travel()
    own = cell.velocity @ (1, 1j) * _short_axis(cell).conj()
    travel = _travel(float(np.abs(own) @ np.cos(2 * np.angle(own))), cell.velocity)
    # A cell that goes back and forth across its long axis has no front.
    return travel if abs(own.real.sum()) > LEAST_FORWARD_IN_ALL * travel.travelled else travel._replace(forward=0.0)
