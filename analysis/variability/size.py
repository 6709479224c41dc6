"""A cell's size, s00 = ln(radius), which belongs to no sector's model and so gets its own."""

from dataclasses import replace

import numpy as np
import scipy

from .. import Array, FitError, Tracks
from ..kinematics import Sector, Variable
from ..models.linear import LangevinFit, LinearLangevin
from ..numerics import cell_means
from .chance import observe, of_exponential
from .design import ComparedCells
from .quantities import SectorQuantities

SIZE = Variable("s00", "log radius", 0)
RATES = (1e-3, 3.0)  # per frame: where a decay is looked for
INSTANT = 100.0  # a velocity that relaxes at this rate leaves a single exponential


def size_sector(tracks: Tracks, like: Sector) -> Sector | None:
    if tracks.level != "shape" or tracks.dimensions != 3 or "area" not in tracks.columns:
        return None
    area = tracks.columns["area"]
    size = np.log(np.where(area > 0, area, np.nan) / (4 * np.pi)) / 2
    return replace(like, positions=(SIZE,), velocities=(), x=size[:, None], w=like.w[:, :0])


def match_exponential(quantities: SectorQuantities, design: ComparedCells) -> LangevinFit:
    """The autocovariance C e^(−λk) whose expected variance and Eq. 14, about each cell's mean, are those measured."""
    sector, ((cells,), _) = quantities.sector, observe([quantities], design)
    weights, layouts = np.bincount(design.classes, design.sizes), design.examples
    variance, within = (design.sizes @ values[:, 0] for values in (cells.variances, cells.within))

    def expected(rate: float) -> Array:
        return weights @ np.array([of_exponential(rate, *layout) for layout in layouts])

    def mismatch(rate: float) -> float:
        own_variance, own_within = expected(rate)
        return float(own_within * variance - within * own_variance)

    if not mismatch(RATES[0]) > 0 > mismatch(RATES[1]):
        raise FitError("No single decay matches the fluctuations of size.")
    rate = scipy.optimize.brentq(mismatch, *RATES)
    kicks = variance / expected(rate)[0] * rate * INSTANT * (rate + INSTANT)
    A_x, A_v, D, noise = np.reshape([-rate * INSTANT, -rate - INSTANT, kicks, 0], (4, 1, 1))
    process = LinearLangevin(A_x=A_x, A_v=A_v, D=D, noise=noise)
    return LangevinFit(sector=sector, process=process, means=np.nan_to_num(cell_means(sector.x, sector.tracks.starts)))
