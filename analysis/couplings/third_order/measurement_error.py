"""What measurement error adds to third-order quantities if its size depends on the state (Low, Appendix B)."""

from collections.abc import Callable, Collection
from functools import partial

import numpy as np
import scipy

from ... import Array
from ...kinematics import Sector
from ...kinematics.moments import (
    At,
    Estimator,
    Kind,
    Sectors,
    Signals,
    SymbolSeries,
    Term,
    at_every_place,
    quantities_of_order,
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


def error_contributions(sectors: Sectors, kinds: Collection[str]) -> Callable[[SymbolSeries], Array]:
    """What gives them for a batch of these cells, as (cells, quantities); NaN for other kinds."""
    symbols = symbols_of(sectors)
    quantities = quantities_of_order(symbols, 3)
    rows = [row for row, q in enumerate(quantities) if q.kind.name in kinds]
    estimator = Estimator(symbols, [quantities[row] for row in rows], _terms_of)
    drifts = [_drift(sector) for sector in sectors]

    def of_batch(series: SymbolSeries) -> Array:
        signals = Signals(partial(_with_accelerations, series, drifts), series.starts)
        contributions = np.full((len(series.starts) - 1, len(quantities)), np.nan)
        contributions[:, rows] = estimator.combined(signals.means(estimator.monomials))
        return contributions

    return of_batch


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
    series = series_of([sector])
    early, late = series.u.T[:-1], series.u.T[1:]
    state = np.hstack([series.x.T[1:, : len(sector.positions)], (early + late) / 2])
    known = ~np.isnan(state).any(axis=1)
    state, change = state[known], (late - early)[known]
    gram = (state.conj().T @ state).real
    size = np.sqrt(np.where(gram.diagonal() > 0, gram.diagonal(), 1))[:, None]
    return (scipy.linalg.pinvh(gram / size / size.T) @ ((state.conj().T @ change).real / size) / size).T


def _with_accelerations(series: SymbolSeries, drifts: list[Array], low: int, high: int) -> Array:
    signals = at_every_place(series.x, series.u, low, high)
    by_place, accelerations, first = signals.reshape(len(At), len(series.symbols), -1), [], 0
    for drift in drifts:
        size, positions = len(drift), drift.shape[1] - len(drift)
        state = [by_place[At.X_CENTRE, first : first + positions], by_place[At.U_CENTRE, first : first + size]]
        accelerations.append(drift @ np.concatenate(state))
        first += size
    return np.concatenate([signals, *accelerations])
