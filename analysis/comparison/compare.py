"""Do conditions differ? The repeat is the unit of replication, since the cells of one dish are not independent."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from .. import Array, Tracks, UnsuitableData, stage
from ..motility import MODEL_MEASURES
from ..numerics import evenly
from ..parts import EMPTY_GROUP, NO_CONDITION, conditions_of, group_labels, group_shares
from ..quality import diagnose, flaw_notes, repaired
from ..result import Findings, Result, per_condition, single_threaded_blas, stack_conditions
from .chosen import Compared, chosen_measures, guarded, selected, share_measures
from .curves import condition_curves, drawn_curves, replicate_curves
from .design import Design
from .factorial import factorial_tables
from .model_measures import MOST_FITTED
from .options import CompareOptions
from .periods import while_compared
from .planning import repeats_table
from .plates import well_tables
from .study import Study

ALL_GROUPS = "all groups"
SHARES_SHARE = 0.6  # of α. The comparisons within the groups divide the rest.
MOST_DETAILED = 6  # conditions whose tracks and curves are drawn
DRAWN_TRACKS = 1000
REPAIRED = "Jolts of the stage, filled-in points and double tracks, where found, were taken out before measuring."


def compare(tracks: Tracks, options: CompareOptions = CompareOptions()) -> Result:
    """Compare conditions in the track measures and those of the fitted models, or in any measurement.

    Each repeat gives one value per measure and condition. Conditions that share at least two repeat labels are
    compared in those, as pairs. Positive measures are tested on the log scale, and three or more conditions share
    what they show of the variance. All tests form one family, in which speed keeps 60% of α. A difference must exceed
    what noise could make; where recordings differ in a way that has no such bound, there is a `reason` and no test.

    With `group_by`, the conditions are compared in the groups' shares (under the `group` "all groups") and within
    each group. The tables `shares` and `between_groups` are added.

    Returns
    -------
    Tables `comparison` (a row per measure and pair; `difference` is second minus first), `replicates`, `tracks`,
    `curves` (MSD and direction autocorrelation), `repeats_needed` and `settings`. Where the design has them, also
    `layout`, `factors` (main effects and interactions), `trend` (over doses) and `wells`.
    """
    _require_one_interval(tracks)
    if not options.group_by:
        return _per_group(tracks, options)
    with single_threaded_blas(), stage(0, 0.3):
        found = {ALL_GROUPS: replace(_of_groups(tracks, options.group_by, options), key={"group": ALL_GROUPS})}
    if len(tracks.conditions) == 1:
        return Result({"": found[ALL_GROUPS]}, options).judged(options)
    try:
        with stage(0.3, 1):
            found |= _per_group(tracks, options).by_condition
    except UnsuitableData as error:
        found[ALL_GROUPS] = replace(found[ALL_GROUPS], warnings=(*found[ALL_GROUPS].warnings, str(error)))
    return Result(found, options).judged(options)


def _of_conditions(recorded: Tracks, options: CompareOptions) -> Findings:
    conditions = [name or NO_CONDITION for name in recorded.conditions]
    if options.group_by and (len(conditions) < 2 or options.control not in (None, *conditions)):
        missing = f"none in {options.control}" if len(conditions) > 1 else f"cells in {conditions[0]} alone"
        raise UnsuitableData(f"This group has {missing}, so its cells cannot be compared.")
    # Groups may have been defined on whole tracks, so theirs stay whole.
    recorded, cut = (recorded, ()) if options.group_by else while_compared(recorded, options.control)
    tracks = _as_measured(recorded, options)
    wanted, part = guarded(chosen_measures(tracks, options), recorded, options.group_by), 1.0
    if recorded.among and options.group_by:
        part = (1 - SHARES_SHARE) / group_labels(recorded.among.whole, options.group_by).dropna().unique().size
    findings = _findings(recorded, tracks, wanted, options, part)
    return replace(findings, warnings=cut + findings.warnings)


_per_group = per_condition(_of_conditions, note_flaws=False)


def _of_groups(recorded: Tracks, grouping: str, options: CompareOptions) -> Findings:
    """The groups' shares in the conditions, and the groups against each other. In one condition, only the latter."""
    tracks = _as_measured(recorded, options)
    labels = group_labels(tracks, grouping)
    if len(groups := [name for name, count in labels.value_counts().items() if count]) < 2:
        raise UnsuitableData(f"These cells are all in one group of {grouping}, so there are no groups to compare.")
    shares = {"shares": group_shares(tracks, labels, ("condition", "repeat"))}
    wanted = guarded(chosen_measures(tracks, options), tracks, grouping, between=True)
    tracks = tracks.described(
        tracks.cells.assign(group=labels.add_categories("").fillna("").astype(str)), tracks.provenance
    )
    if len(tracks.conditions) == 1:
        control = options.control if options.control in groups else None
        findings = _findings(recorded, _as_conditions(tracks), wanted, replace(options, control=control))
        return replace(findings, tables={**findings.tables, **shares})
    measures = share_measures(tracks, grouping, groups)
    tracks_alone = replace(tracks, columns={n: v for n, v in tracks.columns.items() if n != "group"})
    named = replace(options, measures=tuple(own.name for own in measures), share_of=None, limit=None)
    findings, between = _findings(recorded, tracks_alone, measures, named, SHARES_SHARE), {}
    wanted = [own for own in wanted if options.named or own.name not in MODEL_MEASURES]
    for part in conditions_of(tracks) if len(tracks.conditions) <= MOST_FITTED else ():
        with suppress(UnsuitableData):  # as where it has one group only
            study = Study.of(recorded, _as_conditions(part.tracks), wanted, replace(options, control=None))
            between[part.key["condition"]] = study.comparison
    tables = {**findings.tables, **shares} | ({"between_groups": stack_conditions(between)} if between else {})
    return replace(findings, tables=tables)


def _as_conditions(tracks: Tracks) -> Tracks:
    """Those in any group, with that as their condition."""
    grouped = tracks.described(tracks.cells.assign(condition=tracks.cells["group"]), tracks.provenance)
    if not (members := (tracks.cells["group"] != "").to_numpy()).any():
        raise UnsuitableData(EMPTY_GROUP)
    return grouped.take_cells(members)


def _as_measured(recorded: Tracks, options: CompareOptions) -> Tracks:
    tracks = repaired(recorded)
    if len(tracks.conditions) < len(recorded.conditions):  # they are the same cells, as two trackers saw them
        tracks = diagnose(recorded).steadied
    tracks = selected(tracks, options.only)
    if emptied := set(recorded.conditions) - set(tracks.conditions):
        raise UnsuitableData(f"No cell of {min(emptied)} has {options.only}. Compare the share that has it instead.")
    return tracks


def _findings(
    recorded: Tracks, tracks: Tracks, wanted: Sequence[Compared], options: CompareOptions, part: float = 1
) -> Findings:
    """`part` is that of α."""
    study = Study.of(recorded, tracks, wanted, options)
    design, settings, per_frame = study.design, study.settings, tracks.units.per_frame
    curves, detailed = replicate_curves(tracks, design, study.measured.msd), _detailed(study.comparison, design)
    shared = {"window": settings.window, "fit_lag": settings.fit_lag, "arrest_speed": settings.arrest_speed}
    replicates = design.replicates.assign(steps=study.measured.steps.astype(int), tested=design.tested)
    flaws = flaw_notes(recorded) + (REPAIRED,) * (repaired(recorded) is not recorded)
    tested = {"comparison": study.comparison, **factorial_tables(study, options)}
    tested |= {
        name: own.assign(alpha_share=part * own.get("alpha_share", 1)) for name, own in tested.items() if "p" in own
    }
    return Findings(
        tables={
            **tested,
            "replicates": replicates.join(study.values),
            "tracks": study.per_track,
            **well_tables(study, options.control),
            "curves": condition_curves(curves, design, per_frame),
            "repeats_needed": repeats_table(study, tested["comparison"], options.planned_change),
            "settings": pd.DataFrame([shared | {"dimensions": tracks.dimensions}]),
        },
        drawings={
            "sample": _sample(study.per_track, design, detailed),
            "replicate_curves": drawn_curves(curves, design, detailed, per_frame),
        },
        units=tracks.units,
        warnings=study.warnings + tracks.provenance.drift_warnings + flaws,
    )


def _require_one_interval(tracks: Tracks) -> None:
    try:
        tracks.units  # noqa: B018
    except UnsuitableData:
        intervals = np.unique(tracks.cells["frame_interval"])[:4]
        listed = ", ".join("unconfirmed" if np.isnan(interval) else f"{interval:g} s" for interval in intervals)
        raise UnsuitableData(
            f"These movies cannot be compared, because their frame intervals differ ({listed}): the same cells look "
            "slower at a longer interval. Confirm every interval, then use 'Match frame intervals' in the cleaning "
            "to thin the faster movies."
        ) from None


def _detailed(comparison: pd.DataFrame, design: Design) -> Array:
    """The conditions of the clearest differences, or without tests of the largest, in their own order."""
    order = np.lexsort((-comparison["percent"].abs(), comparison["p"]))
    return np.sort(pd.unique(design.pairs.T[order % design.pairs.shape[1]].ravel())[:MOST_DETAILED])


def _sample(per_track: pd.DataFrame, design: Design, detailed: Array) -> pd.DataFrame:
    """Evenly spaced tracks of each detailed condition."""
    groups = [design.members[own] for own in detailed]
    chosen = [rows[evenly(len(rows), DRAWN_TRACKS // len(groups))] for rows in groups]
    return per_track.iloc[np.concatenate(chosen)].reset_index(drop=True)
