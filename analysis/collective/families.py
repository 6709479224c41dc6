"""The families that Agliari et al. fit to velocity distributions (Figs. S6, S8, S10), by maximum likelihood."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import scipy

from .. import Array


class Distribution(NamedTuple):
    parameters: dict[str, float]
    log_density: Callable[[Array], Array]
    cumulative: Callable[[Array], Array]


def normal(values: Array) -> Distribution:
    mean, sd = float(values.mean()), float(values.std())
    return Distribution(
        {"μ": mean, "σ": sd},
        lambda x: -(((x - mean) / sd) ** 2) / 2 - math.log(sd * math.sqrt(2 * math.pi)),
        lambda x: scipy.special.ndtr((x - mean) / sd),
    )


def log_normal(values: Array) -> Distribution:
    logs = normal(np.log(values))
    return Distribution(
        logs.parameters, lambda x: logs.log_density(np.log(x)) - np.log(x), lambda x: logs.cumulative(np.log(x))
    )


def exponential(values: Array) -> Distribution:
    rate = float(1 / values.mean())
    return Distribution({"λ": rate}, lambda x: math.log(rate) - rate * x, lambda x: -np.expm1(-rate * x))


def half_normal(values: Array) -> Distribution:
    sd = math.sqrt(np.mean(values**2))
    return Distribution(
        {"σ": sd},
        lambda x: -((x / sd) ** 2) / 2 - math.log(sd * math.sqrt(math.pi / 2)),
        lambda x: scipy.special.erf(x / (sd * math.sqrt(2))),
    )


def gumbel(values: Array) -> Distribution:
    least = values.min()
    above = (values - least) / (values.mean() - least)
    relative = scipy.optimize.brentq(lambda b: 1 - b - np.average(above, weights=np.exp(-above / b)), 1e-9, 1.0)
    scale = relative * float(values.mean() - least)
    mode = float(least) - scale * math.log(np.mean(np.exp(-above / relative)))

    def decay(x: Array) -> Array:
        return np.exp(np.minimum((mode - x) / scale, 700))

    return Distribution(
        {"α": mode, "β": scale}, lambda x: (mode - x) / scale - decay(x) - math.log(scale), lambda x: np.exp(-decay(x))
    )


def two_sided_exponential(values: Array) -> Distribution:
    size = exponential(np.abs(values))
    return _joined(size, size, 0.5, size.parameters)


def branches(
    negative: Callable[[Array], Distribution], positive: Callable[[Array], Distribution]
) -> Callable[[Array], Distribution]:
    """One family below zero and another above, as for vx in a gradient (Fig. S10A)."""

    def fit(values: Array) -> Distribution:
        below, above, share = negative(-values[values < 0]), positive(values[values > 0]), float(np.mean(values > 0))
        return _joined(below, above, share, {**below.parameters, **above.parameters, "share above 0": share})

    return fit


def _joined(below: Distribution, above: Distribution, share: float, parameters: dict[str, float]) -> Distribution:
    return Distribution(
        parameters,
        lambda x: np.where(
            x > 0, math.log(share) + above.log_density(abs(x)), math.log(1 - share) + below.log_density(abs(x))
        ),
        lambda x: 1 - share + np.where(x > 0, share * above.cumulative(abs(x)), (share - 1) * below.cumulative(abs(x))),
    )


SYMMETRIC = {"normal": normal, "two-sided exponential": two_sided_exponential}
LOPSIDED = {
    "exponential below 0, half-normal above": branches(exponential, half_normal),
    "half-normal below 0, exponential above": branches(half_normal, exponential),
}
POSITIVE = {"log-normal": log_normal, "Gumbel": gumbel, "half-normal": half_normal, "exponential": exponential}


class Ranked(NamedTuple):
    name: str
    fit: Distribution
    bic: float
    distance: float  # Kolmogorov's: the largest gap between the measured and the fitted cumulative distribution


def rank_families(values: Array, signed: bool) -> list[Ranked]:
    """The families that suit `values`, none of which is zero, from the lowest Bayesian information criterion up."""
    values = np.sort(values)
    families = POSITIVE if not signed else {**SYMMETRIC, **(LOPSIDED if values[0] < 0 < values[-1] else {})}
    ranks = (np.arange(len(values)) + 0.5) / len(values)
    ranked = []
    for name, family in families.items():
        fit = family(values)
        bic = len(fit.parameters) * math.log(len(values)) - 2 * float(fit.log_density(values).sum())
        ranked.append(Ranked(name, fit, bic, float(np.abs(fit.cumulative(values) - ranks).max()) + 0.5 / len(values)))
    return sorted(ranked, key=lambda entry: entry.bic)
