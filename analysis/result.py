"""What analyses return, and the wrapper that makes each of them run per condition."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, wraps
from inspect import signature
from typing import Any, Generic, Protocol, TypeVar

import numpy as np
import pandas as pd
from threadpoolctl import ThreadpoolController

from .data import Tracks
from .errors import UnsuitableData
from .inference import apply_thresholds
from .options import Options
from .parts import conditions_of
from .progress import stage
from .quality import flaw_notes
from .units import Units

OptionsT = TypeVar("OptionsT", bound=Options, contravariant=True)


@dataclass(frozen=True, kw_only=True, eq=False)
class Findings:
    """What an analysis found in one condition. Everything is a table of numbers, booleans and text.

    Attributes
    ----------
    tables : keyed by the name under which the command line writes them.
    drawings : tables that only figures need, such as a sample of the tracks. They are not exported.
    warnings : sentences that qualify the result, such as which cells were left out and why.
    refusal : why this condition could not be analysed; there are no tables then.
    """

    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    drawings: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    units: Units = field(default_factory=Units)
    warnings: tuple[str, ...] = ()
    refusal: str = ""


@dataclass(frozen=True, eq=False)
class Result:
    """An analysis's findings per condition (under the name "" when there is only one), and the options used."""

    by_condition: Mapping[str, Findings]
    options: Options

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Each table over all conditions, with a `condition` column when there are several."""
        names = dict.fromkeys(name for findings in self.by_condition.values() for name in findings.tables)
        return {
            name: stack_conditions({c: f.tables[name] for c, f in self.by_condition.items() if name in f.tables})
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
        sized = any(np.isfinite(table.get("effect", np.nan)).any() for table in self.tables.values())
        return () if sized else ("min_effect",)

    def judged(self, options: Options) -> "Result":
        """The same findings under other thresholds, or in fewer sectors."""

        def judge(tables: Mapping[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
            return {name: apply_thresholds(table, options) for name, table in tables.items()}

        parts = self.by_condition.items()
        return Result({c: replace(f, tables=judge(f.tables), drawings=judge(f.drawings)) for c, f in parts}, options)


def stack_conditions(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    if list(tables) == [""]:
        return tables[""]
    stacked = pd.concat([table.assign(condition=name) for name, table in tables.items()], ignore_index=True)
    return stacked[["condition", *stacked.columns.drop("condition")]]


class AnalysisFunction(Protocol, Generic[OptionsT]):
    def __call__(self, tracks: Tracks, options: OptionsT = ...) -> Result: ...


def per_condition(
    analyse: Callable[[Tracks, OptionsT], Findings], note_flaws: bool = True
) -> AnalysisFunction[OptionsT]:
    """Turn an analysis of one condition into the public function: split, analyse each, apply the thresholds.

    Each condition's warnings end with the flaws of its recording.
    A condition that cannot feed the analysis is recorded and the others go on; if none can, that is the error.
    """
    options_type = signature(analyse).parameters["options"].annotation

    def noted(tracks: Tracks, options: Any) -> Findings:
        findings = analyse(tracks, options)
        return replace(findings, warnings=(*findings.warnings, *flaw_notes(tracks))) if note_flaws else findings

    @wraps(analyse)
    def run(tracks: Tracks, options: Any = None) -> Result:
        options = options or options_type()
        if options.pool_conditions or len(tracks.conditions) == 1:
            with single_threaded_blas():
                return Result({"": noted(tracks, options)}, options).judged(options)
        parts, found = conditions_of(tracks), {}
        for number, part in enumerate(parts):
            try:
                with single_threaded_blas(), stage(number / len(parts), (number + 1) / len(parts)):
                    found[part.key["condition"]] = noted(part.tracks, options)
            except UnsuitableData as error:
                found[part.key["condition"]] = Findings(refusal=str(error))
        if all(findings.refusal for findings in found.values()):
            raise UnsuitableData(next(iter(found.values())).refusal)
        return Result(found, options).judged(options)

    return run


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Our matrices are small: BLAS threads only slow them down, and make sums depend on the number of cores."""
    with _thread_pools().limit(limits=1, user_api="blas"):
        yield


@cache
def _thread_pools() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401 - SciPy has its own BLAS, which must be loaded to be found

    return ThreadpoolController()
