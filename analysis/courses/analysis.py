"""The analysis `time-course`."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from .. import Array, InputError, Tracks, UnsuitableData, report_progress
from ..comparison import Design
from ..couplings import settled
from ..inference import Replication, table_of_tests
from ..kinematics import outcome
from ..numerics import ratio
from ..parts import NO_CONDITION, Row, says_the_same, stacked
from ..quality import diagnose
from ..result import Findings, per_condition
from .bleaching import unbleached
from .change import change_p
from .course import Course, over_movie, zero_of_cells
from .difference import course_differences
from .events import around_events
from .options import DIVISION, TimeCourseOptions

PARTS = 5  # of the movie, with equal shares of the points, by which a course is put into words
MOST_WARNINGS = 5
UNTESTABLE = "A test needs three cells, and a measure that varies."


@per_condition
def time_course(tracks: Tracks, options: TimeCourseOptions) -> Findings:
    """Any measure against the time of the experiment, or around an event of each cell, by condition.

    A change counts if it shows in the mean of the cells in view, and also within the tracks that are followed. For
    a measure of motion it must also show where errors of position cancel. Times count from the first frame, or a zero.

    Returns
    -------
    course : a row per `measure` and `time`: the `mean` over the cells in view with `low` and `high`, and their number.
        `followed` is the course within tracks. Around an event, `chance` is what is expected without it.
    tests : a row per `measure`: does it change? `doubt` names the test with the largest p, and `p_mean` is that of the
        mean alone. `part_1` to `part_5` are the means over fifths of the points. If `mirrored`, the test is of after
        an event against before it. `scope` says so if the answer is about these movies alone.
    differences : with several conditions, a row per `measure` and pair: do their courses differ?
    repeats : the course of each repeat, if there are several.
    """
    whole = tracks.among.whole if tracks.among else tracks
    if unknown := sorted(options.zero_frames.keys() - {"", *whole.cells["movie"]}):
        raise InputError(f"Time zero (zero_frame) names a movie {unknown[0]!r} that these data do not have.")
    by_condition = len(whole.conditions) > 1 and not options.pool_conditions
    rows: dict[str, list[Row]] = {"course": [], "tests": [], "differences": [], "repeats": []}
    warnings, names = list[str](), list(dict.fromkeys(options.named or ("speed",)))
    for number, name in enumerate(names):
        report_progress(number / len(names), f"Following {name}")
        course = _course_of(tracks, name, options)
        kept = course.outcome.tracks
        members = kept.cells.groupby("condition").indices if by_condition else {"": np.arange(len(kept.cells))}
        same_cell = diagnose(tracks).replication_of(kept).cell
        for condition, part in (kept.split("condition") if by_condition else {"": kept}).items():
            key = {"condition": condition or NO_CONDITION} if by_condition else {}
            cells = members[condition]
            replication = Replication.of(part, np.unique(same_cell[cells], return_inverse=True)[1])
            key |= {"measure": name}
            rows["course"].append(key | _curve(course, cells, replication))
            rows["tests"].append(key | _test(course, cells, replication))
            rows["repeats"] += [key | row for row in _repeats(course, cells)]
            warnings += [f"{condition}: " * by_condition + sentence for sentence in replication.warnings]
        if by_condition:
            try:
                design = Design.of(kept, "repeat", options.control)
            except InputError as error:  # a group may have no cells in the control
                if options.control and options.control not in whole.conditions:
                    raise
                warnings += [f"The courses were not compared. {error}"] * (len(kept.conditions) > 1)
            else:
                rows["differences"] += [
                    {"measure": name, **row, "unit": "repeat"} for row in course_differences(course, design)
                ]
    tables = {name: stacked(own) for name, own in rows.items() if own}
    for name in {"tests", "differences"} & set(tables):
        own = tables[name]
        tables[name] = own.assign(
            **table_of_tests(own["measure"], family=name, kind=name, p=own["p"], unit=own["unit"])
        )
    return Findings(tables=tables, units=tracks.units, warnings=tuple(dict.fromkeys(warnings))[:MOST_WARNINGS])


def _course_of(recorded: Tracks, name: str, options: TimeCourseOptions) -> Course:
    found = outcome(recorded, name)
    tracks = settled(recorded) if found.of_motion else recorded
    crossed = [options.event] if options.event and options.event != DIVISION else []
    zero = zero_of_cells(tracks, options.zero_frames or {"": recorded.zero_frame})[tracks.cell_index]
    if options.bleaching:
        columns = {found.recipe.source} if found.is_recorded else set()
        tracks = unbleached(tracks, columns, (tracks.frame < zero) | (not options.zero_frames))
    found = found if tracks is recorded else outcome(tracks, name)
    if np.isnan(found.values).all():
        raise UnsuitableData(f"These tracks have no value of {name}.")
    if not options.event:
        return over_movie(found, zero, options.bins)
    window = options.event_frames or max(int(np.median(tracks.spans)) // 3, 2)
    circular = says_the_same(tracks, crossed, name, all_motion=True)
    return around_events(found, options.event, window, options.bins, circular, options.seed)


def _curve(course: Course, cells: Array, replication: Replication) -> Row:
    values = course.values.take(cells)
    mean = values.average(replication, course.outcome.is_share)
    unknown = np.full(len(course.time), np.nan)
    columns = {
        "time": course.time * course.outcome.tracks.units.per_frame,
        **mean.columns("mean"),
        "cells": mean.n,
        "followed": values.followed if course.checks else unknown,
        "chance": course.chance.take(cells).mean if course.chance else unknown,
    }
    return {name: own[mean.n > 0] for name, own in columns.items()} | replication.columns


def _test(course: Course, cells: Array, replication: Replication) -> Row:
    found, values = change_p(course, cells, replication), course.values.take(cells)
    doubt = "chance" if np.isnan(found["chance"]) else max(found, key=lambda name: found[name])
    crowd, sums = values.counts.sum(axis=0), values.sums.sum(axis=0)
    # Each bin is shared out between the fifths that it straddles.
    edges = np.linspace(0, crowd.sum(), PARTS + 1)
    parts = ratio(np.diff(np.interp(edges, np.append(0, crowd.cumsum()), np.append(0, sums.cumsum()))), np.diff(edges))
    sides = {"before": course.time < 0, "after": course.time >= 0}
    seen = values.counts.any(axis=1)
    return {
        "words": course.outcome.mean_words.replace("share of time", "share of cells"),
        "unit": course.outcome.unit,
        "is_share": course.outcome.is_share,
        "of_motion": course.outcome.of_motion,
        "is_recorded": course.outcome.is_recorded,
        **{f"part_{number}": value for number, value in enumerate(parts, 1)},
        **{name: float(ratio(sums[side].sum(), crowd[side].sum())) for name, side in sides.items()},
        "cells": int(seen.sum()),
        **replication.columns,
        "replicates": len(np.unique(replication.unit[seen])),  # not all have the event
        "p": found[doubt],
        "p_mean": found["chance"],
        "doubt": doubt,
        "mirrored": course.mirrored,
        "scope": replication.scope,
        "reason": course.untested or UNTESTABLE * bool(np.isnan(found[doubt])),
    }


def _repeats(course: Course, cells: Array) -> Iterator[Row]:
    tracks = course.outcome.tracks
    repeats = pd.Series(cells).groupby(tracks.cells["repeat"].to_numpy()[cells], sort=False)
    for repeat, own in repeats if repeats.ngroups > 1 else ():
        mean = course.values.take(own.to_numpy()).mean
        known = np.isfinite(mean)
        yield {"repeat": repeat, "time": course.time[known] * tracks.units.per_frame, "mean": mean[known]}
