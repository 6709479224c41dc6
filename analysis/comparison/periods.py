"""What a longer movie adds to a difference, where cells tire, settle or bleach as time goes on."""

import numpy as np
import pandas as pd

from .. import Array, Tracks
from ..kinematics import movie_range
from .design import Design
from .options import ReplicateOptions
from .replicates import Settings, measure_groups, weighted_means

ALIKE = 1.1  # the factor between two conditions' durations that makes no difference


def in_shared_period(tracks: Tracks, design: Design, settings: Settings, options: ReplicateOptions) -> dict[str, Array]:
    """Per measure, (2, 2, pairs): the values of all frames and of the time for which both conditions were filmed.

    They are NaN for pairs that were filmed for about as long, and there is no measure if all were.
    """
    (first, last), condition = movie_range(tracks, tracks.frame), design.condition[design.replicate]
    age, durations = tracks.frame - first[tracks.cell_index], weighted_means(last - first, tracks.lengths, condition)
    shorter, longer = np.sort(durations[design.pairs], axis=0).clip(1)
    unlike, found = longer > ALIKE * shorter, dict[str, Array]()
    # Pairs whose shorter durations are alike are measured together, so that a screen takes few passes.
    step = np.log(shorter) // np.log(ALIKE)
    for own in (np.flatnonzero(unlike & (step == each)) for each in np.unique(step[unlike])):
        involved, sides = np.unique(design.pairs[:, own], return_inverse=True)
        whole = np.isin(condition, involved)[tracks.cell_index]
        for period, rows in enumerate((whole, whole & (age <= np.ceil(shorter[own].min())))):
            group = np.searchsorted(involved, condition[np.unique(tracks.cell_index[rows])])
            for name, values in measure_groups(tracks.take_rows(rows), group, settings, options).per_group.items():
                of_pairs = found.setdefault(name, np.full((2, *design.pairs.shape), np.nan))
                of_pairs[period][:, own] = pd.Series(values).reindex(sides.ravel()).to_numpy().reshape(2, -1)
    return found
