"""How many repeats an experiment with the observed spread would need."""

import numpy as np
import pandas as pd
import scipy

from ..inference import replicates_needed
from ..parts import stacked
from .contrasts import Contrasts
from .study import Study

ALPHA = 0.05
USUAL_CHANGES = (10, 25, 50)
# With at least so many conditions the variance is known about as well as from this many pairs.
MANY, PAIRS_WORTH = 10, 4


def repeats_table(study: Study, tests: pd.DataFrame, planned: float) -> pd.DataFrame:
    """A row per measure and `change`: a fall by so many percent, or points of a share.

    `repeats` finds it in 80% of experiments, at what the correction leaves to one of the `tests`.
    `low` and `high` are those for the ends of the spread's 95% interval.
    """
    changes, conditions, rows = np.unique([*USUAL_CHANGES, planned]).astype(float), len(study.design.conditions), []
    shares = tests["alpha_share"]
    alphas = dict(zip(tests["measure"], ALPHA * shares / shares.map(shares.value_counts()), strict=True))
    for measure in study.measures:
        values, alpha = study.values[measure.name].to_numpy(), alphas[measure.name]
        size = changes / 100 if measure.is_share else -np.log1p(-changes / 100)
        if measure.has_percent:
            values = np.log(np.where(values > 0, values, np.nan))
        sd, freedom, paired = Contrasts(study.design, values).spread
        if not (measure.has_percent or measure.is_share) or not sd > 0:
            continue
        spreads = sd * np.append(1, np.sqrt(freedom / scipy.special.chdtri(freedom, [0.025, 0.975])))
        gain = PAIRS_WORTH if conditions >= MANY else 1 if paired and conditions == 2 else 2
        repeats, low, high = replicates_needed(size / spreads[:, None], alpha, gain)
        found = {"repeats": repeats, "low": low, "high": high, "sd": sd, "paired": paired, "alpha_of_test": alpha}
        rows.append({"measure": measure.name, "change": changes, **found})
    return stacked(rows) if rows else pd.DataFrame({"measure": pd.Series(dtype=str), "change": [], "repeats": []})
