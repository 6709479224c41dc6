"""When a flaw counts as found: it is beyond chance, and large enough to matter."""

from typing import NamedTuple

import numpy as np
import scipy

from ..data import Array
from ..numerics import ratio

BY_CHANCE = 5e-4  # for one flaw, in any of the movies


class Evidence(NamedTuple):
    """Of one flaw, with a value per movie. `z` is in standard errors above chance; NaN where nothing can be told."""

    found: Array
    size: Array
    z: Array


def either(first: Evidence, second: Evidence) -> Evidence:
    """Of a flaw that shows in two ways. Where only one finds it, size and z are that one's."""
    both = first.found == second.found
    size, z = (
        np.where(both, np.fmax(*own), np.where(first.found, *own)) for own in zip(first[1:], second[1:], strict=True)
    )
    return Evidence(first.found | second.found, size, z)


def of_rows(marked: Array, total: Array) -> Evidence:
    """Per movie, for `marked` rows each of which is beyond chance already."""
    return Evidence(marked > 0, ratio(marked, total), np.where(marked > 0, np.sqrt(marked), np.nan))


def critical_z(movies: int) -> float:
    return float(-scipy.special.ndtri(BY_CHANCE / movies))


def weigh(excess: Array, variance: Array, total: Array, matters: float) -> Evidence:
    """The size is `excess` over chance, as a share of `total`. All three add up over movies.

    Movies that do not show the flaw alone are pooled. If the pool shows it, so do all that cannot rule it out.
    """
    error = np.sqrt(variance)
    size, z = ratio(excess, total), ratio(excess, error)
    found = (size >= matters) & (z > critical_z(len(total)))
    rest = ~found & (total > 0)
    if excess[rest].sum() > max(matters * total[rest].sum(), critical_z(1) * np.sqrt(variance[rest].sum())):
        found |= rest & (excess + 2 * error >= matters * total)
    return Evidence(found, size.clip(0, 1), z)


def weigh_counts(seen: Array, chance: Array, total: Array, matters: float, together: int = 1) -> Evidence:
    """For events that are counted, and come `together` at a time."""
    return weigh(seen - chance, together * np.maximum(seen + chance, together), total, matters)
