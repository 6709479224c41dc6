"""The inverse problem: the J and H of largest entropy whose <C> and <M> lie in a box (Agliari et al., section S1.2)."""

import math
from dataclasses import dataclass
from itertools import product
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...data import Array
from ...errors import FitError
from .forward import AxialMoments, axial_moments, independent_log_z
from .one_cell import field_for, response

Status = Literal["ok", "boundary", "infeasible", "invalid"]
SIDES = ("lower", "free", "upper")
# Moments closer than this are equal: it is the rounding error of sums of unit vectors.
ROUNDING = 1e-14
MOST_CELLS = 10**7


@dataclass(frozen=True, eq=False)
class MaxentFit:
    """A maximum-entropy solution. Unless `status` is `ok`, the multipliers and the entropy are NaN.

    Attributes
    ----------
    status : `ok`; `boundary`, reached only by infinite multipliers; `infeasible`; or `invalid`.
    J, H : the coupling, and the field (2 or 3,).
    entropy : the total over all cells, in nats.
    C, M : the model's mean correlation and polarization.
    active : for C and each component of M, the bound that holds it: `lower`, `upper` or `free`.
    reason : why the status is not `ok`.
    """

    status: Status
    J: float
    H: Array
    entropy: float
    C: float
    M: Array
    active: tuple[str, ...] = ()
    reason: str = ""


class Case(NamedTuple):
    """One guess at which bounds are active, its solution, and the absolute residuals of Eqs. S35 and S36."""

    sides: tuple[str, ...]
    fit: MaxentFit
    equality_residual: float
    inequality_residual: float
    admissible: bool  # the paper's criterion: both residuals pass
    signs_valid: bool  # Eq. S27: a lower bound's multiplier is not negative, an upper one's not positive


def solve_bounds(n: int, low: ArrayLike, high: ArrayLike) -> MaxentFit:
    """Find the least structured distribution of `n` directions with `low` <= (<C>, <Mx>, <My>[, <Mz>]) <= `high`.

    Entropy falls with |M| at any C, and peaks at C = |M|² for any M. So the solution has the M of the box that is
    nearest to zero and the C nearest to |M|², and the paper's 27 cases need not be tried. Equal bounds are equality
    constraints. Bounds may reach outside the physical range. Bad input is a `status`, never an exception.

    Examples
    --------
    >>> fit = solve_bounds(n=1288, low=[0.16, 0.36, -0.12], high=[0.49, 0.54, 0.048])
    >>> fit.status, round(fit.J, 3), fit.active
    ('ok', 1.08, ('lower', 'lower', 'free'))
    """
    try:
        size, lower, upper = float(n), np.asarray(low, float), np.asarray(high, float)
    except (TypeError, ValueError, OverflowError):
        return _invalid("n and the bounds must be numbers.")
    if lower.shape not in ((3,), (4,)) or lower.shape != upper.shape:
        return _invalid("Give three lower and three upper bounds (C, Mx, My), or four of each in 3-D.")
    if not (2 <= size <= MOST_CELLS and size.is_integer()):
        return _invalid(f"n must be a whole number of cells from 2 to {MOST_CELLS:,}.", len(lower) - 1)
    if not (lower <= upper).all():
        return _invalid("Each lower bound must be a number no larger than its upper bound.", len(lower) - 1)
    return _match(int(size), lower[0], upper[0], np.clip(0.0, lower[1:], upper[1:]))


def solve_cases(n: int, low: Array, high: Array) -> list[Case]:
    """The paper's method (section S1.2.2) on a valid box: solve each of the 27 cases, 81 in 3-D, and check it."""
    cases = []
    signs = np.array(list(product((1, 0, -1), repeat=len(low))))
    targets = np.choose(1 - signs, [low, np.zeros(len(low)), high])
    for sides, side, target in zip(product(SIDES, repeat=len(low)), signs, targets, strict=True):
        least, most = (target[0], target[0]) if side[0] else (-math.inf, math.inf)
        fit = _match(n, least, most, target[1:])
        if fit.status != "ok":
            cases.append(Case(sides, fit, math.nan, math.nan, False, False))
            continue
        strength = math.hypot(*fit.H)
        model = axial_moments(n, fit.J, strength, len(fit.H))
        reached = np.array([model.correlation, *(model.polarization * fit.H / (strength or 1)).tolist()])
        equality = float(np.abs(reached - target)[side != 0].max(initial=0))
        inequality = float(min((reached - low).min(), (high - reached).min()))
        signs_valid = all(
            sign * value >= 0 for sign, value in zip(side.tolist(), (fit.J, *fit.H.tolist()), strict=True)
        )
        cases.append(Case(sides, fit, equality, inequality, equality < 1e-9 and inequality > -1e-9, signs_valid))
    return cases


def _invalid(reason: str, dimensions: int = 2) -> MaxentFit:
    return _unsolved("invalid", reason, math.nan, np.full(dimensions, math.nan))


def _unsolved(status: Status, reason: str, correlation: float, polarization: Array) -> MaxentFit:
    field = np.full(len(polarization), math.nan)
    return MaxentFit(status, math.nan, field, math.nan, correlation, polarization, reason=reason)


def _match(n: int, least: float, most: float, polarization: Array) -> MaxentFit:
    """The solution with this <M>, and with <C> between `least` and `most`."""
    m, dimensions = math.hypot(*polarization), len(polarization)
    correlation = float(min(max(m * m, least), most))
    if problem := _obstacle(n, correlation, m):
        return _unsolved(*problem, correlation, polarization)
    if abs(correlation - m * m) <= ROUNDING:
        coupling, field = 0.0, field_for(m, dimensions)
        entropy = independent_log_z(n, field, dimensions) - n * field * m
    else:
        try:
            coupling, field, entropy = _newton(n, correlation, m, dimensions)
        except FitError:
            reason = "The bounds lie so close to the edge of what is possible that J cannot be told from infinity."
            return _unsolved("boundary", reason, correlation, polarization)
    vector = field * polarization / (m or 1) + 0.0
    active = tuple("lower" if value > 0 else "upper" if value < 0 else "free" for value in (coupling, *vector.tolist()))
    return MaxentFit("ok", coupling, vector, entropy, correlation, polarization, active)


def _obstacle(n: int, correlation: float, m: float) -> tuple[Status, str] | None:
    """Finite multipliers exist exactly when (N |M|² - 1) / (N - 1) < C < 1."""
    floor = (n * m * m - 1) / (n - 1)
    if m > 1 + ROUNDING:
        return "infeasible", f"The bounds need |M| ≥ {m:.4g}, but a mean of unit vectors has |M| ≤ 1."
    if correlation > 1 + ROUNDING:
        return "infeasible", f"The bounds need C ≥ {correlation:.4g}, but C ≤ 1."
    if correlation < floor - ROUNDING:
        return "infeasible", f"The bounds need C ≤ {correlation:.4g}, but C ≥ (N|M|² − 1)/(N − 1) = {floor:.4g}."
    if correlation > 1 - ROUNDING:
        return "boundary", "C = 1 is perfect alignment, which needs infinite multipliers."
    if correlation < floor + ROUNDING:
        return "boundary", "C = (N|M|² − 1)/(N − 1) leaves M no room to vary between frames, which needs J → −∞."
    return None


def _newton(n: int, correlation: float, m: float, dimensions: int) -> tuple[float, float, float]:
    """Minimise the convex dual log Z - N (J C + h m) by damped Newton steps. Its minimum is the entropy."""

    def evaluate(coupling: float, field: float) -> tuple[float, AxialMoments]:
        model = axial_moments(n, coupling, field, dimensions)
        return model.log_z - n * (coupling * correlation + field * m), model

    coupling, field = _first_guess(n, correlation, m, dimensions)
    dual, model = evaluate(coupling, field)
    for _ in range(80):
        miss_c, miss_m = correlation - model.correlation, m - model.polarization
        slope = model.covariance / model.along
        unexplained = model.correlation_variance - slope * model.covariance
        if not (unexplained > 0 and model.along > 0):
            break
        step_j = (miss_c - slope * miss_m) / (n * unexplained)
        step_h = miss_m / (n * model.along) - slope * step_j if m else 0.0
        decrement = n * (step_j * miss_c + step_h * miss_m)
        if decrement < 1e-9:  # the step that remains squares this error
            return coupling + step_j, field + step_h, dual - decrement / 2
        for halvings in range(40):
            trial = coupling + step_j / 2**halvings, max(field + step_h / 2**halvings, 0.0)
            trial_dual, model = evaluate(*trial)
            if trial_dual < dual or decrement < 1e-3:
                break
        else:
            break
        (coupling, field), dual = trial, trial_dual
    raise FitError("Newton's method did not converge.")


def _first_guess(n: int, correlation: float, m: float, dimensions: int) -> tuple[float, float]:
    """The large-N solution: an ordered state that wanders in direction, or Gaussian fluctuations of M."""
    fluctuation = (n - 1) * (correlation - m * m) + 1 - m * m  # N times the total variance of M
    if fluctuation > math.sqrt(n):
        order = math.sqrt(correlation)
        u = field_for(order, dimensions)
        return u / (2 * order), field_for(m / order, dimensions) / (order * n)
    u = field_for(m, dimensions)
    stiff, soft = 1 / response(u, dimensions)[1], u / m if m else dimensions
    # Solve 1 / (gap + stiff - soft) + (dimensions - 1) / gap = fluctuation, where gap = soft - 2 J.
    half = (dimensions / fluctuation - stiff + soft) / 2
    gap = half + math.sqrt(half * half + (dimensions - 1) * max(stiff - soft, 0) / fluctuation)
    return (soft - gap) / 2, gap * m
