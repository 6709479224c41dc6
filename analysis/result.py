"""What analyses return, and the wrapper that makes each of them run per condition."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, wraps
from inspect import signature
from typing import Any, Generic, Protocol, TypeVar

import numpy as np
import pandas as pd
from threadpoolctl import ThreadpoolController

from . import Options, Tracks, Units, UnsuitableData, stage
from .inference import apply_thresholds
from .numerics import reuse_freed_memory
from .parts import (
    CIRCULAR,
    EMPTY_GROUP,
    Group,
    Part,
    Row,
    aspects_of,
    conditions_of,
    defining_measures,
    group_notes,
    groups_of,
    is_circular,
)
from .quality import flaw_notes, unpadded

OptionsT = TypeVar("OptionsT", bound=Options, contravariant=True)
PART_SEPARATOR = " · "  # between a condition and a group


@dataclass(frozen=True, kw_only=True, eq=False)
class Findings:
    """What an analysis found in one condition. Everything is a table of numbers, booleans and text.

    Attributes
    ----------
    tables : keyed by the name under which the command line writes them.
    drawings : tables that only figures need, such as a sample of the tracks. They are not exported.
    warnings : sentences that qualify the result, such as which cells were left out and why.
    refusal : why this condition could not be analysed; there are no tables then.
    key : for a group of cells, its `group` and any `condition`: the columns that its tables gain.
    """

    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    drawings: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    units: Units = field(default_factory=Units)
    warnings: tuple[str, ...] = ()
    refusal: str = ""
    key: Row = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Result:
    """An analysis's findings per condition (under the name "" when there is only one), and the options used.

    With `group_by` there are findings per group, under "condition · group" if the conditions were split too.
    """

    by_condition: Mapping[str, Findings]
    options: Options

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Each table over all conditions, with a `condition` column when there are several, and any `group`."""
        names = dict.fromkeys(name for findings in self.by_condition.values() for name in findings.tables)
        keys = {part: findings.key for part, findings in self.by_condition.items()}
        return {
            name: stack_conditions({c: f.tables[name] for c, f in self.by_condition.items() if name in f.tables}, keys)
            for name in names
        }

    @property
    def warnings(self) -> tuple[str, ...]:
        return tuple(
            f"{condition}: {sentence}" if condition else sentence
            for condition, findings in self.by_condition.items()
            for sentence in (findings.refusal, *findings.warnings)
            if sentence
        )

    @property
    def idle_options(self) -> tuple[str, ...]:
        """Options that the analysis offers, but that make no difference with these data."""
        tables = (table for findings in self.by_condition.values() for table in findings.tables.values())
        sized = any(np.isfinite(table["effect"]).any() for table in tables if "effect" in table)
        return () if sized else ("min_effect",)

    def judged(self, options: Options) -> "Result":
        """The same findings under other thresholds, or in fewer sectors."""

        def judge(tables: Mapping[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
            return {name: apply_thresholds(table, options) for name, table in tables.items()}

        parts = self.by_condition.items()
        return Result({c: replace(f, tables=judge(f.tables), drawings=judge(f.drawings)) for c, f in parts}, options)


def stack_conditions(tables: Mapping[str, pd.DataFrame], keys: Mapping[str, Row] | None = None) -> pd.DataFrame:
    """Each table under its columns in `keys`, or else under its name as the `condition`."""
    if list(tables) == [""]:
        return tables[""]
    labels = [(keys or {}).get(name) or {"condition": name} for name in tables]
    stacked, lengths = pd.concat(tables.values(), ignore_index=True), [len(table) for table in tables.values()]
    first = list(dict.fromkeys(column for key in labels for column in key))
    for column in first:
        # A table about several groups names them itself.
        named = [
            None if column == "group" and column in t else key.get(column)
            for key, t in zip(labels, tables.values(), strict=True)
        ]
        label = pd.Series(pd.array(named, str).repeat(lengths))
        stacked[column] = label.fillna(stacked[column]) if column in stacked else label
    return stacked[[*first, *stacked.columns.drop(first)]]


class AnalysisFunction(Protocol, Generic[OptionsT]):
    def __call__(self, tracks: Tracks, options: OptionsT = ...) -> Result: ...


def per_condition(
    analyse: Callable[[Tracks, OptionsT], Findings], note_flaws: bool = True
) -> AnalysisFunction[OptionsT]:
    """Turn an analysis of one condition into the public function: split, analyse each, apply the thresholds.

    With `group_by` it is split into groups too, or only into groups if the options say not `splits_conditions`.
    Each condition's warnings end with the flaws of its recording.
    A condition that cannot feed the analysis is recorded and the others go on; if none can, that is the error.
    """
    options_type = signature(analyse).parameters["options"].annotation

    def noted(tracks: Tracks, options: Any) -> Findings:
        if not note_flaws:
            return analyse(tracks, options)
        findings = analyse(unpadded(tracks), options)
        return replace(findings, warnings=(*findings.warnings, *flaw_notes(tracks)))

    @wraps(analyse)
    def run(tracks: Tracks, options: Any = None) -> Result:
        options = options or options_type()
        reuse_freed_memory()
        parts, found = _parts(tracks, options), {}
        if not parts:
            with single_threaded_blas():
                return Result({"": noted(tracks, options)}, options).judged(options)
        notes = group_notes(tracks, options.group_by) if options.group_by else ()
        for number, part in enumerate(parts):
            try:
                with single_threaded_blas(), stage(number / len(parts), (number + 1) / len(parts)):
                    findings = noted(part.tracks, options)
            except UnsuitableData as error:
                findings = Findings(refusal=str(error))
            if options.group_by:
                findings = replace(_guarded(findings, tracks, options.group_by, notes), key=part.key)
            found[PART_SEPARATOR.join(part.key.values())] = findings
        if all(findings.refusal for findings in found.values()):
            refusals = [findings.refusal for findings in found.values()]
            raise UnsuitableData(min(refusals, key=lambda refusal: refusal == EMPTY_GROUP))
        return Result(found, options).judged(options)

    return run


def _parts(tracks: Tracks, options: Options) -> Sequence[Part | Group]:
    """None if the tracks are analysed as one."""
    by_condition = options.splits_conditions and not options.pool_conditions and len(tracks.conditions) > 1
    if not options.group_by:
        return conditions_of(tracks) if by_condition else []
    groups, defining = groups_of(tracks, options.group_by, by_condition), defining_measures(tracks, options.group_by)
    if circular := [name for name in defining if aspects_of(tracks, [name]) & set(options.tested)]:
        raise UnsuitableData(
            f"These groups were defined by {circular[0]}, and this analysis would find what was put in by choosing "
            "them. Group the cells by something else, or analyse them together."
        )
    return groups


def _guarded(findings: Findings, tracks: Tracks, grouping: str, notes: tuple[str, ...]) -> Findings:
    """Without the tests of measures that defined the groups."""
    tables = dict(findings.tables)
    for name, table in tables.items():
        if {"measure", "p", "reason"} <= set(table):
            circular = table["measure"].isin([m for m in table["measure"].unique() if is_circular(tracks, grouping, m)])
            tables[name] = table.assign(p=table["p"].mask(circular), reason=table["reason"].mask(circular, CIRCULAR))
    return replace(findings, tables=tables, warnings=(*findings.warnings, *notes * (not findings.refusal)))


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Our matrices are small: BLAS threads only slow them down, and make sums depend on the number of cores."""
    with _thread_pools().limit(limits=1, user_api="blas"):
        yield


@cache
def _thread_pools() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401 - SciPy has its own BLAS, which must be loaded to be found

    return ThreadpoolController()
