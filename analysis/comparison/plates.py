"""Where the wells are known, the value of each."""

import numpy as np
import pandas as pd

from .chosen import described
from .replicates import weighted_means
from .study import Study

_WELL = r"(?P<row>[A-Z]|A[A-F])[ _-]?(?P<column>0?[1-9]|[1-3]\d|4[0-8])"
# In a name it must be written in full, as B03: N2 is a repeat.
_IN_NAME = r"(?<![A-Za-z0-9])(?:[Ww]ell[ _-]?)?(?P<row>[A-Z]|A[A-F])(?P<column>0[1-9]|[1-3]\d|4[0-8])(?![A-Za-z0-9])"
FEWEST_WELLS = 6


def well_tables(study: Study, control: str | None) -> dict[str, pd.DataFrame]:
    """`wells`: the first measure's `value`, and its `reference` on the same plate: the control, or the median well.

    A plate is what the column `plate` says, within a repeat. There is no table if a well holds two conditions.
    """
    cells, per_track = study.tracks.cells, study.per_track
    measure = next((own for own in study.measures if own.name in per_track), None)
    if measure is None or (places := _places(cells)) is None:
        return {}
    named = {name.lower(): name for name in cells}
    plate = cells[named.get("plate", "repeat")]
    plate = plate.where(plate == cells["repeat"], (cells["repeat"] + " " + plate).str.strip())
    groups = places.assign(plate=plate, condition=per_track["condition"]).groupby(
        ["plate", "row", "column", "condition"], sort=False
    )
    wells, well = groups.size().reset_index(name="tracks"), groups.ngroup().to_numpy()
    if wells.duplicated(["plate", "row", "column"]).any():
        return {}
    known = well >= 0
    values, weights = per_track[measure.name].to_numpy()[known], study.weights(measure)[known]
    wells["value"] = weighted_means(values, weights, well[known].astype(int))
    of_controls = wells["value"].where(wells["condition"] == control).groupby(wells["plate"]).transform("mean")
    wells["reference"] = of_controls.fillna(wells.groupby("plate")["value"].transform("median"))
    wells["column"] = wells["column"].astype(int)
    wells.insert(1, "well", wells["row"] + wells["column"].map("{:02}".format))
    wells["row"] = [ord(letters[-1]) - ord("A") + 1 + 26 * (len(letters) - 1) for letters in wells["row"]]
    percent = 100 * (wells["value"] / wells["reference"].where(wells["reference"] > 0) - 1)
    return {
        "wells": wells.assign(
            percent=percent if measure.has_percent else np.nan, measure=measure.name, **described(measure)
        )
    }


def _places(cells: pd.DataFrame) -> pd.DataFrame | None:
    """Each track's row and column: from the column `well`, or from names if each of them has just one."""
    for name in cells:
        if name.lower() == "well":
            places = cells[name].str.strip().str.upper().str.extract(f"^{_WELL}$")
            return places.assign(column=places["column"].astype(float)) if places.notna().any(axis=None) else None
    for label in ("movie", "condition"):
        code, names = pd.factorize(cells[label])
        if len(names) >= FEWEST_WELLS and (pd.Series(names).str.count(_IN_NAME) == 1).all():
            places = pd.Series(names).str.extract(_IN_NAME)
            if places.nunique().min() > 1:
                return places.astype({"column": float}).iloc[code].reset_index(drop=True)
    return None
