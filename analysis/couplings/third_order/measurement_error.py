"""What measurement error adds to third-order quantities if its size depends on the state (Low, Appendix B)."""

from collections.abc import Collection, Iterator
from functools import partial

import numpy as np
import scipy

from ...data import Array
from ...inference import Estimate, average_from_sums, power_sums
from ...kinematics import Sector
from ...kinematics.moments import (
    At,
    Estimator,
    Kind,
    Recording,
    Sectors,
    Signals,
    Term,
    at_every_place,
    batches_of,
    estimator_of,
    quantities_of_order,
    recording_of,
    series_of,
    symbols_of,
)

# The covariance Λ of the errors of two variables (Brückner et al., 2020), in the same form as the diffusivity.
ERROR = ((-3 / 88, At.U_SLOPE), (5 / 88, At.U_BEND))
ACCELERATION = len(At)
# How often Λ of the other two factors multiplies each factor, and where that factor is taken (Eq. 50 for Luu).
CONTRIBUTIONS = {"xuu": ((2, 0, 0), At.X_CENTRE), "uuu": ((2, 2, 2), At.U_CENTRE), "Luu": ((1, 1, 4), ACCELERATION)}
# Not in the paper. D cancels only a constant Λ: it weighs that of its outer two points by 6/11, and the inner by −6/11.
WITH_DIFFUSIVITY = CONTRIBUTIONS | {"xD": ((-6 / 11, 0, 0), At.U_SLOPE)}


def error_contributions(sectors: Sectors) -> Array:
    """The mean over cells for each third-order quantity; NaN for the kinds that have no such term."""
    sums = [power_sums(own, np.diff(recording.starts)) for recording, own in _by_cell(sectors, CONTRIBUTIONS)]
    return average_from_sums(np.sum(sums, axis=0)).value


def beyond_error(sectors: Sectors) -> Estimate:
    """The test of each quantity, once every cell's own contribution is taken off its value.

    Values stay undivided: a cell's own scale holds its error too, and would bring back a bias.
    """
    estimator, sums = estimator_of(symbols_of(sectors), 3), []
    for recording, contributions in _by_cell(sectors, WITH_DIFFUSIVITY):
        rest = estimator.values(recording) - np.nan_to_num(contributions)
        sums.append(power_sums(rest, np.diff(recording.starts)))
    return average_from_sums(np.sum(sums, axis=0))


def _by_cell(sectors: Sectors, kinds: Collection[str]) -> Iterator[tuple[Recording, Array]]:
    """Batches of cells, with their contributions as (cells, quantities)."""
    symbols = symbols_of(sectors)
    quantities = quantities_of_order(symbols, 3)
    rows = [row for row, q in enumerate(quantities) if q.kind.name in kinds]
    estimator = Estimator(symbols, [quantities[row] for row in rows], _terms_of)
    drifts = [_drift(sector) for sector in sectors]
    for _, batch in batches_of(sectors):
        recording = recording_of(batch)
        signals = Signals(partial(_with_accelerations, recording, drifts), recording.starts)
        contributions = np.full((len(recording.starts) - 1, len(quantities)), np.nan)
        contributions[:, rows] = estimator.combined(signals.means(estimator.monomials))
        yield recording, contributions


def _terms_of(kind: Kind) -> list[Term]:
    counts, place = WITH_DIFFUSIVITY[kind.name]
    return [
        (count * share, tuple(place if slot == single else at for slot in range(3)))
        for single, count in enumerate(counts)
        for share, at in ERROR
        if count
    ]


def _drift(sector: Sector) -> Array:
    """The acceleration as a linear function of (x, u), by least squares. Measuring it directly would add error."""
    series = series_of(sector)
    early, late = series.u[:-1], series.u[1:]
    state = np.hstack([series.x[1:], (early + late) / 2])
    known = ~np.isnan(state).any(axis=1)
    state, change = state[known], (late - early)[known]
    gram = (state.conj().T @ state).real
    size = np.sqrt(np.where(gram.diagonal() > 0, gram.diagonal(), 1))[:, None]
    return (scipy.linalg.pinvh(gram / size / size.T) @ ((state.conj().T @ change).real / size) / size).T


def _with_accelerations(recording: Recording, drifts: list[Array], low: int, high: int) -> Array:
    signals = at_every_place(recording.x, recording.u, low, high)
    by_place, accelerations, first = signals.reshape(len(At), len(recording.symbols), -1), [], 0
    for drift in drifts:
        size, positions = len(drift), drift.shape[1] - len(drift)
        state = [by_place[At.X_CENTRE, first : first + positions], by_place[At.U_CENTRE, first : first + size]]
        accelerations.append(drift @ np.concatenate(state))
        first += size
    return np.concatenate([signals, *accelerations])
