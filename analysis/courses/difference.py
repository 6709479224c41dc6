"""Do two conditions take different courses? The repeat is the unit, as in Compare, which tests their levels."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from .. import Array
from ..comparison import Design
from ..numerics import ratio
from ..parts import Row
from .change import confirms, p_given, p_of_mean, variance_of_mean
from .course import Course

FEWEST_BINS = 3
TOO_FEW = "A difference in course needs two repeats or more of each condition, filmed over the same times."


def course_differences(course: Course, design: Design) -> Iterator[Row]:
    """A row per pair of conditions, tested over the times that all of their repeats cover."""
    members = design.of_replicates
    of_repeats = [(course.excess or course.values).take(own) for own in members]
    counts, mean = np.array([own.counts.sum(axis=0) for own in of_repeats]), np.array([own.mean for own in of_repeats])
    checks = {
        doubt: np.array([binned.take(own).followed for own in members]) for doubt, binned in course.checks.items()
    }
    has_values: Array = counts.sum(axis=1) > 0
    for pair, names in enumerate(design.pairs.T):
        matches = design.matches[1:, design.matches[0] == pair]
        sides = list(matches[:, np.all(has_values[matches], axis=0)])
        if not (paired := len(sides[0]) > 1):
            sides = [np.flatnonzero((design.condition == own) & has_values) for own in names]
        first, second = design.conditions[names]
        row = {"first": first, "second": second, "test": "paired" if paired else "unpaired", "n": min(map(len, sides))}
        shared = (own := counts[np.concatenate(sides)]).all(axis=0)
        if row["n"] < 2 or shared.sum() < FEWEST_BINS or course.untested:
            yield row | {"test": "none", "p": np.nan, "reason": course.untested or TOO_FEW}
            continue
        weights = shared / np.mean(1 / np.maximum(own, 1), axis=0)
        shapes, weights = course.shapes(weights)[shared], weights[shared] / weights.sum()
        contrasts = weights[:, None] * (shapes if course.clock is None else shapes - weights @ shapes)
        curves = dict(checks)
        if course.clock is not None and ((level := mean[:, shared] @ weights)[np.concatenate(sides)] > 0).all():
            # Slower cells that lose the same share of their speed lose less of it, and take the same course.
            curves["level"] = ratio(checks.get("turnover", mean), level[:, None])
        p_of = partial(_p_of_difference, paired=paired)
        scores = [mean[side][:, shared] @ contrasts for side in sides]
        found, contrast = [p_of(*scores)], contrasts @ (scores[1].mean(axis=0) - scores[0].mean(axis=0))
        for doubt, curve in curves.items():
            along = [np.nan_to_num(curve[side][:, shared]) @ contrast[:, None] for side in sides]
            found.append(p_of(*along) if confirms(doubt, along[1].mean() - along[0].mean()) else 1)
        yield row | {"p": max(found), "reason": ""}


def _p_of_difference(first: Array, second: Array, paired: bool) -> float:
    """Groups of unequal size have the smaller one's degrees of freedom, and those of equal size Welch's."""
    if paired:
        return p_of_mean(second - first)
    variances = np.array([variance_of_mean(own) for own in (first, second)])
    sizes, freedom = np.linalg.trace(variances), min(len(first), len(second)) - 1
    if len(first) == len(second) and sizes.any():
        freedom /= np.sum((sizes / sizes.sum()) ** 2)
    return p_given(second.mean(axis=0) - first.mean(axis=0), variances.sum(axis=0), freedom)
