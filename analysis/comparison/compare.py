"""Do conditions differ? The repeat is the unit of replication, since the cells of one dish are not independent."""

from dataclasses import dataclass
from itertools import combinations
from typing import ClassVar, Literal

import numpy as np
import pandas as pd

from ..data import Tracks
from ..errors import InputError, UnsuitableData
from ..inference import difference_of_means, table_of_tests
from ..motility import MEASURES, MODEL_MEASURES, TRACK_MEASURES, all_arrested
from ..numerics import evenly
from ..options import option
from ..parts import Part, Row, conditions_of
from ..progress import stage
from ..quality import flaw_notes
from ..result import Findings, Result, single_threaded_blas
from ..units import Units
from .model_measures import FIELD, model_measures
from .replicates import ReplicateOptions, Replicates, measure_replicates

MOST_PAIRS = 120
DRAWN_TRACKS = 1000
ALL_ARRESTED = (
    "The arrest coefficient is left out: nearly all steps are slower than the usual limit for lymphocytes. "
    "Give an arrest speed that suits these cells."
)


@dataclass(frozen=True, kw_only=True)
class CompareOptions(ReplicateOptions):
    uses: ClassVar[tuple[str, ...]] = ("sectors", "alpha", "correction")
    splits_conditions: ClassVar[bool] = False

    # Not instant as elsewhere: most measures belong to no sector, so a finished table cannot be filtered by one.
    sectors: tuple[int, ...] = option((0, 1, 2), "Sectors", "Compare the models of these m-sectors.", low=0, high=2)
    control: str | None = option(None, "Control", "Compare each condition with this one. If empty: every pair.")
    unit: Literal["repeat", "movie", "cell"] = option(
        "repeat",
        "Unit of replication",
        "What counts as an independent observation. Movies or cells can only show that these dishes differ.",
    )
    measures: tuple[Literal[*MEASURES], ...] = option(  # type: ignore[valid-type]
        (), "Measures", "Test only these, if you chose them before seeing the data. If empty: all that the data allow."
    )
    models: bool = option(True, "Fit models", "Also compare fitted times, diffusivities, irreversibility, J and H.")


def compare(tracks: Tracks, options: CompareOptions = CompareOptions()) -> Result:
    """Compare conditions in the track measures and in those of the fitted models.

    Each repeat gives one value per measure and condition. Conditions that share at least two repeat labels are
    compared by a paired t-test on those, others by an unpaired one; all tests form one family. With a single repeat
    there is a difference, but no interval and no p. Displacement and straightness are taken over windows of equal
    length, so that they do not differ merely because the tracks' lengths do.

    Returns
    -------
    Tables `comparison` (a row per measure and pair; `difference` is second minus first), `replicates`, `tracks`,
    `curves` (MSD and direction autocorrelation) and `settings`.
    """
    conditions = conditions_of(tracks)
    pairs, units = _pairs(conditions, options.control), _shared_units(tracks)
    wanted = _wanted(tracks, options)
    replicates = Replicates.of(tracks, options.unit)
    with single_threaded_blas():
        with stage(0, 0.2):
            measured = measure_replicates(tracks, conditions, replicates, options)
        values, warnings = measured.per_replicate, _design_warnings(replicates, pairs, options.unit)
        warnings += tracks.provenance.drift_warnings
        warnings += flaw_notes(tracks)
        if options.unit != "cell" and set(wanted) & set(MODEL_MEASURES):
            with stage(0.2, 1):
                fitted, failures = model_measures(conditions, options.unit, wanted)
            values = values.join(replicates.table.join(fitted, on=["condition", "replicate"])[fitted.columns])
            warnings += failures
    names = [name for name in MEASURES if name in wanted and name in values and values[name].notna().any()]
    if not names or set(options.measures) - set(names):
        missing = ", ".join(name for name in options.measures or wanted if name not in names)
        raise UnsuitableData(f"These data and options give no value of: {missing}. Leave that out of the measures.")
    if not options.measures and all_arrested(values["arrest_coefficient"].min(), options):
        names.remove("arrest_coefficient")
        warnings = (*warnings, ALL_ARRESTED)
    table = replicates.table.join(values[names])
    per_track = tracks.cells[["movie", "cell"]].assign(
        condition=table["condition"].to_numpy()[replicates.of_cell],
        replicate=table["replicate"].to_numpy()[replicates.of_cell],
        **{name: measured.per_track[name] for name in names if name in measured.per_track},
    )
    findings = Findings(
        tables={
            "comparison": _comparison(table, per_track, names, pairs, options.unit, units),
            "replicates": table,
            "tracks": per_track,
            "curves": measured.curves,
            "settings": measured.settings,
        },
        drawings={"sample": _sample(per_track), "replicate_curves": measured.replicate_curves},
        units=units,
        warnings=warnings,
    )
    return Result({"": findings}, options).judged(options)


def _wanted(tracks: Tracks, options: CompareOptions) -> list[str]:
    """The measures asked for, in the chosen sectors. Removing the drift leaves no field to compare."""
    asked = options.measures or (MEASURES if options.models else TRACK_MEASURES)
    removed = FIELD if tracks.provenance.drift_removed else ()
    return [name for name in asked if MEASURES[name].sector in (None, *options.sectors) and name not in removed]


def _pairs(parts: list[Part], control: str | None) -> list[tuple[str, str]]:
    conditions = list(dict.fromkeys(part.key["condition"] for part in parts))
    if len(conditions) < 2:
        raise UnsuitableData(
            "A comparison needs at least two conditions. Assign them in the table of movies, in a design file, or "
            "in a column named condition."
        )
    if control is not None and control not in conditions:
        raise InputError(f"There is no condition {control!r}. Choose from: {', '.join(conditions)}.")
    if (len(conditions) - 1) * (1 if control else len(conditions) / 2) > MOST_PAIRS:
        raise UnsuitableData(f"At most {MOST_PAIRS} pairs can be compared. Name a control, or use fewer conditions.")
    return [(control, name) for name in conditions if name != control] if control else [*combinations(conditions, 2)]


def _shared_units(tracks: Tracks) -> Units:
    try:
        return tracks.units
    except UnsuitableData:
        intervals = np.unique(tracks.cells["frame_interval"])[:4]
        listed = ", ".join("unconfirmed" if np.isnan(interval) else f"{interval:g} s" for interval in intervals)
        raise UnsuitableData(
            f"These movies cannot be compared, because their frame intervals differ ({listed}): the same cells look "
            "slower at a longer interval. Confirm every interval, then use 'Match frame intervals' in the cleaning "
            "(match_intervals) to thin the faster movies."
        ) from None


def _comparison(
    table: pd.DataFrame,
    per_track: pd.DataFrame,
    names: list[str],
    pairs: list[tuple[str, str]],
    unit: str,
    units: Units,
) -> pd.DataFrame:
    values = {condition: own.set_index("replicate") for condition, own in table.groupby("condition", sort=False)}
    rows = []
    for name in names:
        between_cells = _sd_between_cells(per_track, name) if name in per_track else np.nan
        for first, second in pairs:
            row = {"measure": name, "first": first, "second": second}
            a, b = (values[condition][name].dropna() for condition in (first, second))
            rows.append(row | _contrast(a, b, unit != "cell", MEASURES[name].has_percent, between_cells))
    found = pd.DataFrame(rows)
    found["measure_unit"] = [MEASURES[name].unit_in(units) for name in found["measure"]]
    # In this table, `unit` is the unit of replication.
    tests = table_of_tests(found["measure"], family="comparison", kind="difference", unit=unit, p=found["p"])
    return found.assign(**tests)


def _contrast(first: pd.Series, second: pd.Series, pair: bool, has_percent: bool, between_cells: float) -> Row:
    """Of one value per replicate. With `pair` and at least two labels in common, only those are compared."""
    paired = pair and len(shared := first.index.intersection(second.index)) > 1
    if paired:
        first, second = first[shared], second[shared]
    found, mean = difference_of_means(first.to_numpy(), second.to_numpy(), paired), first.mean()
    percent = found.scaled(100 / mean if has_percent and mean > 0 else np.nan)
    if percent.value >= -100:  # a positive quantity cannot lose more than all of itself
        percent = percent._replace(low=np.maximum(percent.low, -100))
    return {
        **found.columns("difference"),
        "p": found.p,
        "test": "none" if np.isnan(found.p) else "paired" if paired else "unpaired",
        "n_first": len(first),
        "n_second": len(second),
        "mean_first": mean,
        "mean_second": second.mean(),
        "n": found.n,
        **percent.columns("percent", "percent_"),
        **found.scaled(1 / between_cells).columns("standardised", "standardised_"),
    }


def _sd_between_cells(per_track: pd.DataFrame, name: str) -> float:
    """The pooled standard deviation of tracks about the mean of their condition; NaN if they do not vary."""
    by_condition = per_track.groupby("condition", sort=False)[name]
    freedom = (by_condition.count() - 1).clip(lower=0)
    squares = (by_condition.var() * freedom).sum()
    return float(np.sqrt(squares / freedom.sum())) if squares > 0 else np.nan


def _design_warnings(replicates: Replicates, pairs: list[tuple[str, str]], unit: str) -> tuple[str, ...]:
    if unit != "repeat":
        return (
            f"Each {unit} was counted as an independent observation. A small p then shows that these dishes differ, "
            "which dishes of one condition also do: it does not show an effect of the condition.",
        )
    labels = replicates.table.groupby("condition", sort=False)["replicate"].agg(set)
    sentences = []
    if "" in (named := set(replicates.table["replicate"])) and len(named) > 1:
        sentences.append("Some movies have no repeat. Within each condition they were taken as one further repeat.")
    for first, second in pairs:
        if len(labels[first] & labels[second]) > 1 and (alone := sorted(labels[first] ^ labels[second])):
            sentences.append(f"{first} and {second} were paired without repeat {', '.join(alone)}, which only one has.")
    return tuple(sentences)


def _sample(per_track: pd.DataFrame) -> pd.DataFrame:
    """Evenly spaced tracks of each condition."""
    groups = per_track.groupby("condition", sort=False).indices.values()
    each = max(DRAWN_TRACKS // len(groups), 1)
    return per_track.iloc[np.concatenate([rows[evenly(len(rows), each)] for rows in groups])].reset_index(drop=True)
