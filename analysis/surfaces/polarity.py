"""The kinds of polarity that a shape can have, and which of them the motion of a movie's cells bears out.

Every axis comes from the shape alone. The motion only says whether it is one, and which of its ends is the front.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import scipy

from .. import SHAPE_COLUMNS, Array, report_progress
from ..kinematics import comoving_frames, polarity_axes
from ..numerics import dot, harmonics, in_frames, norms, ratio
from .preview import template
from .rear import TRAILING, Crawler, track_rear, unit

# The variable that is negative when the rear is narrower than the front.
TAPER = {2: "c3_even", 3: "s3_0"}
LEAST_DEFORMATION = 0.04  # the taper, or the elongation, that marks a direction
# The mean cosine between path and axis that a cell needs, and that a movie needs at least.
LEAST_FORWARD, LEAST_FORWARD_IN_ALL = 0.3, 0.5
STANDARD_ERRORS = 2.5  # by which a movie must exceed chance
FAR = 2.0  # radii travelled by a cell
FRONT_MEMORY = 10  # frames over which the motion tells a fan's front from its rear


class Polarity(NamedTuple):
    words: str
    rests_on: str
    rear: Callable[[Crawler], Array]  # from the centroid, on each row
    enough: float  # the mean cosine that suffices however few the cells are, if they travel `FAR`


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


def _axis_of_fan(cell: Crawler) -> tuple[Array, Array]:
    """The second longest principal axis, without jumps from end to end; and the deformation that sets it apart.

    That is the short axis of an outline, and in 3-D the one that lies in the plane of a flat cell.
    """
    dimensions = cell.path.shape[1]
    moments, axes = np.linalg.eigh((cell.lab_shape @ _to_tensor(dimensions)).reshape(-1, dimensions, dimensions))
    axis = axes[..., -2]
    axis[1:] *= np.where(dot(axis[1:], axis[:-1]) < 0, -1, 1).cumprod()[:, None]
    return axis, np.diff(moments).min(axis=1)


@cache
def _to_tensor(dimensions: int) -> Array:
    """From shape variables to their quadrupole tensor, scaled so that an elongation of ε parts two eigenvalues by ε."""
    directions = template(dimensions).directions
    products = (directions[:, :, None] * directions[:, None]).reshape(len(directions), -1)
    # Each product is a constant plus harmonics of degree 2, so this fit is exact.
    terms = np.column_stack([harmonics(directions), np.ones(len(directions))])
    return np.linalg.lstsq(terms, products)[0][:-1] * np.sqrt(dimensions * (dimensions + 2)) / 2


def _rear_of_fan(cell: Crawler) -> Array:
    axis = _axis_of_fan(cell)[0]
    axis[scipy.ndimage.gaussian_filter1d(dot(cell.velocity, axis), FRONT_MEMORY) < 0] *= -1
    depth = np.ptp((cell.previews @ axis[..., None])[..., 0] @ template(axis.shape[1]).basis.T, axis=1)
    return -depth[:, None] / 2 * axis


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
FAN = Polarity("move across their long axis", "the axis across a fan, about which there is no tilt", _rear_of_fan, 0.9)


def polarity_of(cells: Sequence[Crawler]) -> tuple[Polarity, Array, bool]:
    """The movie's kind of polarity, which cells have it, and whether that is more than chance gives."""
    dimensions, found = cells[0].path.shape[1], []
    for done, cell in enumerate(cells):
        report_progress(done / len(cells), "Looking for a polarity axis")
        found.append((_from_narrow_end(cell), _across(cell)))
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
    # A few cells that hardly move point along their paths by luck, so the less they travel, the closer they must keep.
    way = travelled.sum() / max(np.count_nonzero(travelled), 1)
    enough = np.interp(way, (0, FAR), (1 - (1 - kind.enough) / 5, kind.enough))
    return float(np.clip(STANDARD_ERRORS * chance, LEAST_FORWARD_IN_ALL, enough))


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
    """Either end of the axis may be the front, so the cosine is that of twice the angle, or in 3-D its Legendre kin."""
    (axis, distinct), dimensions = _axis_of_fan(cell), cell.path.shape[1]
    if not np.median(distinct) >= LEAST_DEFORMATION:
        return Travel()
    along, speed = dot(cell.velocity, axis), norms(cell.velocity)
    travel = _travel(float(np.nansum(ratio(dimensions * along**2, speed) - speed)) / (dimensions - 1), cell.velocity)
    # A cell that goes back and forth across its long axis has no front.
    return travel if abs(along.sum()) > LEAST_FORWARD_IN_ALL * travel.travelled else travel._replace(forward=0.0)
