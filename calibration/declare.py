"""What a calibration is: a truth, an analysis as users run it, and what counts as right."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import pandas as pd

from amoeboid import Run, Tracks

Question = Callable[[Run], bool | None]  # None where the run gives no answer to it


class Truth(Protocol):
    def __call__(self, *, seed: int, cells: int) -> Tracks: ...


@dataclass(frozen=True)
class Outcome:
    """Something that happens in a run or does not, and the share of runs in which it should.

    A run without an answer, as when the analysis refuses the data, counts as `unanswered`; None leaves it out.
    """

    name: str
    happened: Question
    at_least: float = 0
    at_most: float = 1
    unanswered: bool | None = None


@dataclass(frozen=True)
class Calibration:
    """`analysis` is a name for `amoeboid.run`, and `about` describes the truth. All outcomes share each run."""

    analysis: str
    about: str
    truth: Truth
    outcomes: Sequence[Outcome]
    cells: int
    runs: int
    options: Mapping[str, Any] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return f"{self.analysis}: {self.about}, {self.cells} cells"


def false_claim(name: str, happened: Question) -> Outcome:
    return Outcome(f"false: {name}", happened, at_most=0.07)


def finding(name: str, happened: Question, at_least: float = 0) -> Outcome:
    return Outcome(f"found: {name}", happened, at_least=at_least, unanswered=False)


def coverage(name: str, happened: Question) -> Outcome:
    return Outcome(f"covered: {name}", happened, at_least=0.9)


def withheld(name: str, given: Question, at_least: float = 0, at_most: float = 1) -> Outcome:
    return Outcome(f"withheld: {name}", lambda run: not given(run), at_least, at_most, unanswered=True)


def rows(run: Run, table: str, where: str = "") -> pd.DataFrame:
    """Those of a table that meet `where`, a `DataFrame.query`."""
    found = run.tables.get(table, pd.DataFrame())
    return found.query(where) if where and len(found) else found


def holds(table: str, condition: str, where: str = "") -> Question:
    """Whether any of these rows meets the condition. Without rows there is no answer."""
    return lambda run: bool(own.eval(condition).any()) if len(own := rows(run, table, where)) else None


def significant(table: str = "tests", where: str = "") -> Question:
    return holds(table, "significant", where)


def covers(table: str, where: str, value: float, prefix: str = "") -> Question:
    """Whether the row's interval holds the true value. A number that is withheld is no answer."""
    return holds(table, f"{prefix}low <= {value} <= {prefix}high", f"({where}) and {prefix}low <= {prefix}high")


def number(name: str, table: str, where: str, value: float, prefix: str = "") -> list[Outcome]:
    """An interval or a bound that misses is wrong, whatever the status. None at all is not."""
    misses = holds(table, f"{prefix}low > {value} or {prefix}high < {value}", where)
    return [
        finding(name, holds(table, "status == 'ok'", where)),
        Outcome(f"covered or withheld: {name}", lambda run: not misses(run), at_least=0.9, unanswered=True),
    ]
