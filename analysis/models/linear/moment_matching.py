"""Low's estimator (Appendix A): the continuous-time model whose discrete-time estimates equal the cells' average.

The discrete-time estimates are those of Brückner, Ronceray and Broedersz, Phys. Rev. Lett. 125, 058103 (2020).
They use windows of a position and the three steps a, b, c that follow it.
"""

import numpy as np
import scipy

from ... import Array, FitError, UnsuitableData
from ...kinematics import Sector
from ...kinematics.moments import DIFFUSION_FORM
from .fit import Deviations, LangevinFit, deviations_of
from .process import LinearLangevin

# The quadratic form in (a, b, c) that estimates the measurement error.
ERROR = np.array([[1, -5, 4], [-5, 10, -5], [4, -5, 1]]) / 44
WINDOWS_PER_REGRESSOR = 4
MOST_LENGTHS = 12
MATCHED = 1e-6


def match_moments(sector: Sector) -> LangevinFit:
    """Fit a sector as the paper does. The model has no measurement error.

    Each cell's drift and diffusivity are estimated from runs of four frames, and averaged with its number of frames
    as the weight. Averaging drifts shortens the longest time when tracks are only a few such times long. Cells with
    too few runs are left out. Raises `UnsuitableData` if none remains, and `FitError` if no stable model matches.
    """
    deviations = deviations_of(sector)
    p, k = len(deviations.sector.positions), len(deviations.scale)
    moments, frames = _cell_moments(deviations)
    try:
        measured = np.average(_estimates(moments, p, k), axis=0, weights=frames)
    except np.linalg.LinAlgError:
        raise FitError("A variable does not change within one of the cells.") from None
    lengths, weights = _typical_lengths(frames) if sector.m == 0 else (None, None)
    lower = np.tril_indices(k)

    def model_of(values: Array, scale: Array) -> LinearLangevin:
        drift, diffusion = values[: k * (p + k)].reshape(k, p + k) * scale[:, None], np.zeros((k, k))
        diffusion[lower] = diffusion.T[lower] = values[k * (p + k) :]
        return LinearLangevin(
            A_x=drift[:, :p] / scale[:p],
            A_v=drift[:, p:] / scale,
            D=diffusion * np.outer(scale, scale),
            noise=np.zeros((k, k)),
            is_complex=sector.is_complex,
        )

    def mismatch(values: Array) -> Array:
        model = model_of(values, np.ones(k))
        if not np.isfinite(values).all() or model.rates[0].real < 1e-9:
            raise FitError("No stable model matches the moments.")
        return np.average(_estimates(_model_moments(model, lengths), p, k), axis=0, weights=weights) - measured

    solution = scipy.optimize.root(mismatch, measured, options={"factor": 0.1, "maxfev": 12 * len(measured) + 50})
    model = model_of(solution.x, deviations.scale)
    if not np.abs(solution.fun).max() < MATCHED or np.linalg.eigvalsh(model_of(solution.x, np.ones(k)).D)[0] <= 0:
        raise FitError("No stable model matches the moments.")
    return LangevinFit(process=model, sector=deviations.sector, means=deviations.means, dropped=deviations.dropped)


def _cell_moments(deviations: Deviations) -> tuple[Array, Array]:
    """The real second moments of (x, a, b, c) in each cell that has enough windows, and its number of frames."""
    sector, p, scale = deviations.sector, deviations.x.shape[1], deviations.scale
    tracks, x, w = sector.tracks, deviations.x, deviations.w
    seen = np.isfinite(x).all(axis=1)
    whole = seen & np.roll(seen, -1) & tracks.has_step & np.isfinite(w).all(axis=1)
    opens = whole & np.roll(whole, -1) & np.roll(whole, -2)
    least = WINDOWS_PER_REGRESSOR * (p + len(scale))
    cells = np.flatnonzero(np.add.reduceat(opens, tracks.starts[:-1], dtype=np.int64) >= least)
    if not len(cells):
        raise UnsuitableData(f"Moment matching needs a cell with {least} runs of four consecutive frames.")
    moments, unit = [], np.append(scale[:p], np.tile(scale, 3))
    for cell in cells:
        rows = tracks.starts[cell] + np.flatnonzero(opens[tracks.starts[cell] : tracks.starts[cell + 1]])
        steps = (part for at in (rows, rows + 1, rows + 2) for part in (x[at + 1] - x[at], w[at]))
        windows = np.hstack([x[rows], *steps]) / unit
        if sector.m == 0:
            windows -= windows.mean(axis=0)
        moments.append((windows.T @ windows.conj()).real / len(rows))
    return np.array(moments), tracks.lengths[cells]


def _estimates(moments: Array, p: int, k: int) -> Array:
    """For each matrix of moments, the discrete-time drift, then the lower triangle of the diffusivity."""
    steps = moments[:, p:, p:].reshape(-1, 3, k, 3, k)
    diffusion, error = np.einsum("fab,caibj->fcij", np.array([DIFFUSION_FORM, ERROR]), steps)
    x, (a, b, _) = np.eye(p, p + 3 * k), np.eye(3 * k, p + 3 * k, p).reshape(3, k, -1)
    regressors = np.vstack([x + (2 * a[:p] + b[:p]) / 3, (a + b) / 2])
    gram, response = regressors @ moments @ regressors.T, regressors @ moments @ (b - a).T
    gram[:, p:, p:] += 2 * diffusion / 3 - error / 2
    response[:, p:] -= diffusion
    drift = np.linalg.solve(gram, response).swapaxes(1, 2)
    return np.hstack([drift.reshape(len(moments), -1), diffusion[:, *np.tril_indices(k)]])


def _model_moments(model: LinearLangevin, lengths: Array | None) -> Array:
    """The model's moments of (x, a, b, c); with `lengths`, about the mean of a track of each length."""
    p, k = model.positions, len(model.D)
    variable = np.concatenate([np.arange(p + k), *[np.arange(p, p + k)] * 2])
    time = np.repeat([0, 1, 2], [p + k, k, k])
    moments = model.covariance(np.arange(-2, 3))[time[:, None] - time + 2, variable[:, None], variable]
    if lengths is None:
        return moments[None]
    halves = np.array([model.integrals(length)[2] / length**2 for length in lengths]) @ model.state_covariance
    return moments - (halves + halves.swapaxes(1, 2))[:, variable[:, None], variable]


def _typical_lengths(frames: Array) -> tuple[Array, Array]:
    """The tracks' lengths with their weights; many different ones are merged into classes of similar length."""
    lengths, kind = np.unique(frames, return_inverse=True)
    kind = kind * min(len(lengths), MOST_LENGTHS) // len(lengths)
    weights = np.bincount(kind, frames)
    return weights / np.bincount(kind), weights
