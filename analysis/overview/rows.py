"""The rows of the overview. Each reads the excerpt of one analysis, and computes nothing of its own."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ..couplings.third_order import ALONG
from ..motility import FIRM, OK, senses_of
from .sources import OverviewOptions

EARLY = "short times only"  # the status of a time from a walk that fails at long lags
SLOWER = "the slower of two parts"  # the `reason` beside a time that is not that of all the motion
Tables = Mapping[str, pd.DataFrame]
Summary = Mapping[str, Any]


@dataclass(frozen=True)
class Quantity:
    """A row.

    Attributes
    ----------
    read : from the source's tables, a row per `condition`, with any of `estimate`, `low`, `high`, `unit`, `status`,
        `reason`, and a `verdict` in a few words, which is shown in place of the number.
    meaning : what to call it in a paper.
    compared : the measure under which `compare` tests it.
    usual : False if only some recordings have it.
    """

    name: str
    words: str
    source: str
    read: Callable[[Tables, OverviewOptions], pd.DataFrame]
    meaning: str = ""
    compared: str = ""
    applies: Callable[[Summary], bool] = lambda summary: True
    usual: bool = True


def _tracks_alone(summary: Summary) -> bool:
    return bool(summary["level"] == "tracks")


def _with_axis(summary: Summary) -> bool:
    return not _tracks_alone(summary)


def _shapes_without_axis(summary: Summary) -> bool:
    return _tracks_alone(summary) and bool(summary.get("lab_shape"))


def _speed(tables: Tables, options: OverviewOptions) -> pd.DataFrame:
    rows, still = tables["speed"].rename(columns={"speed": "estimate"}), tables["spread"]["status"] == "still"
    status = np.select([rows["estimate"].isna(), still], ["no steps", "still"], OK)
    return rows.assign(status=status, reason=tables["spread"]["reason"].where(still, ""))


def _distance(tables: Tables, options: OverviewOptions) -> pd.DataFrame:
    """Only if all conditions have it for one and the same time."""
    quoted, speeds = tables.get("quoted"), _speed(tables, options).set_index("condition")
    if quoted is None or speeds["unit"].nunique() > 1 or not np.allclose(quoted["time"], quoted["time"].iloc[0]):
        return tables["speed"].head(0)
    roots = quoted.set_index("condition")[["msd", "low", "high"]].clip(lower=0) ** 0.5
    rows = roots.rename(columns={"msd": "estimate"}).join(speeds["status"].replace("no steps", OK))
    return rows.assign(unit=speeds["unit"].iloc[0].rpartition("/")[0]).reset_index()


def _time(tables: Tables, options: OverviewOptions, m: int, rank: int = 1) -> pd.DataFrame:
    times = tables["times"]
    rows = times[(times["m"] == m) & (times["rank"] == rank)].rename(columns={"time": "estimate"})
    rows = rows.assign(unit=rows["condition"].map(tables["conditions"].set_index("condition")["time"]))
    if "verdict" not in rows:
        return rows
    limited = rows["verdict"].notna() & (rows["verdict"] != "supported")
    return rows.assign(status=rows["verdict"].where(limited, rows["status"])).drop(columns="verdict")


def _persistence(tables: Tables, options: OverviewOptions) -> pd.DataFrame:
    rows, early = _time(tables, options, 1).set_index("condition"), _of_walk(tables, options, "early_time")
    rows.loc[(rows["model"] == "two") & (rows["status"] == OK), "reason"] = SLOWER
    rows.update(early.set_index("condition")[["estimate", "low", "high"]].assign(status=EARLY))
    return rows.reset_index()


def _second_time(tables: Tables, options: OverviewOptions) -> pd.DataFrame:
    """Only if some condition has one to report."""
    rows = _time(tables, options, 1, rank=2)
    return rows if rows["estimate"].notna().any() else rows.head(0)


def _of_walk(tables: Tables, options: OverviewOptions, quantity: str) -> pd.DataFrame:
    walk = tables["walk"]
    rows = walk[(walk["m"] == 1) & (walk["quantity"] == quantity)]
    limit = rows["condition"].map(_time(tables, options, 1).set_index("condition")["status"]).replace(OK, "unresolved")
    return rows.assign(status=rows["status"].where(rows["status"] == OK, limit))


def _short_diffusion(tables: Tables, options: OverviewOptions) -> pd.DataFrame:
    """Only if it stands in for a long-time value that is missing."""
    long, short = (_of_walk(tables, options, quantity) for quantity in ("diffusion", "diffusion_5"))
    stands_in = long["status"].isin(["unresolved", "misfit"]).to_numpy() & (short["status"].to_numpy() == OK)
    return short if stands_in.any() else short.head(0)


def _msd_diffusion(tables: Tables, options: OverviewOptions) -> pd.DataFrame:
    rows = tables["measures"].rename(columns={"pooled": "estimate", "measure_unit": "unit"})
    return rows[rows["measure"] == "diffusion_coefficient"]


def _direction(tables: Tables, options: OverviewOptions) -> pd.DataFrame:
    along, across = (tables["tests"].iloc[component::2].reset_index(drop=True) for component in range(2))
    ways = [
        np.where(own["significant"], np.where(own["velocity"] < 0, backward, forward), "")
        for own, (forward, backward) in zip((along, across), senses_of(options), strict=True)
    ]
    found = [" and ".join(filter(None, pair)) for pair in zip(*ways, strict=True)]
    untested = along["p"].isna() & across["p"].isna()
    claims = np.where(np.fmin(along["p_adjusted"], across["p_adjusted"]) <= FIRM, "yes", "weak evidence")
    worded = [f"{claim}, {way}" if way else "no evidence" for claim, way in zip(claims, found, strict=True)]
    verdict = np.where(untested, "cannot be told", worded)
    return along.rename(columns={"velocity": "estimate"}).assign(verdict=verdict)


def _shape_and_motion(tables: Tables, options: OverviewOptions) -> pd.DataFrame:
    rows = tables["tests"][tables["tests"]["quantity"] == ALONG]
    found = np.where(rows["p_adjusted"] <= FIRM, "", "weak evidence that ") + rows["reading"]
    verdict = found.where(rows["significant"], "no evidence").where(rows["p"].notna(), "cannot be told")
    return rows[["condition", "estimate", "low", "high"]].assign(verdict=verdict)


def _kinds(tables: Tables, options: OverviewOptions) -> pd.DataFrame:
    """The kinds are those of all conditions together, so one of them may be absent."""
    table, shares = tables["populations"], dict[str, list[str]]()
    for condition, name, share in table.loc[table["tracks"] > 0, ["condition", "name", "share"]].to_numpy():
        shares.setdefault(condition, []).append(f"{share:.0%} {name}")
    alone = table["population"].max() == 1
    rows = [(name, float(len(own)), "one" if alone else ", ".join(own)) for name, own in shares.items()]
    return pd.DataFrame(rows, columns=["condition", "estimate", "verdict"])


def _flaws(tables: Tables, options: OverviewOptions) -> pd.DataFrame:
    conditions, found = tables["conditions"], tables["found"].groupby("condition")["flaw"].agg(list).to_dict()
    flaws = {name: found.get(name, []) for name in conditions["condition"][conditions["refusal"] == ""]}
    rows = [(name, float(len(own)), ", ".join(own) or "none found") for name, own in flaws.items()]
    return pd.DataFrame(rows, columns=["condition", "estimate", "verdict"])


_MEMORIES = ("Memory of stretch and speed", "Memory of bend and turn", "Memory of flattening")
_FADING = "The longest correlation time of sector m = {} in the fitted Langevin model."
ROWS = (
    Quantity("speed", "Speed", "motion", _speed, "The mean step over the frame interval: state that too.", "speed"),
    Quantity(
        "persistence_time",
        "Persistence time",
        "langevin",
        _persistence,
        "For how long cells keep their direction in xy, in the fitted persistent random walk.",
        "persistence_time",
        _tracks_alone,
    ),
    Quantity(
        "second_persistence_time",
        "Shorter persistence time",
        "langevin",
        _second_time,
        "Where motion has two parts, report both times.",
        applies=_tracks_alone,
        usual=False,
    ),
    Quantity(
        "diffusion",
        "Long-run diffusion",
        "langevin",
        partial(_of_walk, quantity="diffusion"),
        "The diffusion coefficient in xy, in that walk. Report this one: the one from the MSD, under Track measures "
        "and Compare, depends on the lags that are fitted.",
        "model_diffusion",
        _tracks_alone,
    ),
    Quantity(
        "diffusion_5",
        "Diffusion over five frames",
        "langevin",
        _short_diffusion,
        "Report this for all conditions where the tracks give no long-run value.",
        applies=_tracks_alone,
        usual=False,
    ),
    Quantity(
        "diffusion_coefficient",
        "Diffusion, from the MSD",
        "measures",
        _msd_diffusion,
        "State the lags that were fitted, which Track measures gives.",
        "diffusion_coefficient",
        _with_axis,
    ),
    *(
        Quantity(name, words, "langevin", partial(_time, m=m), _FADING.format(m), name, _with_axis, usual=m < 2)
        for m, words in enumerate(_MEMORIES)
        for name in [f"correlation_time_m{m}"]
    ),
    Quantity(
        "distance",
        "Distance",
        "motion",
        _distance,
        "How far a cell gets: the root of the MSD, at the longest time that half of the tracks reach.",
    ),
    Quantity("velocity_along", "Directed?", "direction", _direction, compared="fmi_along"),
    Quantity(
        "elongation_time",
        "Memory of elongation",
        "langevin",
        partial(_time, m=2),
        _FADING.format("2, in the lab frame,"),
        applies=_shapes_without_axis,
    ),
    Quantity(
        "motion_along_long_axis",
        "Shape and motion",
        "third-order",
        _shape_and_motion,
        "Whether cells move along or across their long axis. Its page has the size, and which comes first.",
        applies=_shapes_without_axis,
        usual=False,
    ),
    Quantity("kinds", "Kinds of cell", "populations", _kinds, "If there are several, the other rows blend them."),
    Quantity("flaws", "Recording flaws", "quality", _flaws),
)
