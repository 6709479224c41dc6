"""The page of error rates, written from the declarations and the stored counts."""

from pathlib import Path

from scipy.stats import binom

from amoeboid.catalogue import ANALYSES

from .declare import Outcome
from .families import families
from .measure import Count, stored

PAGE = Path(__file__).parents[1] / "docs" / "error-rates.md"
INTRODUCTION = """\
# Error rates

How often each analysis is right on simulated data whose truth is known. Every run makes new data and analyses them as
you would, with default options unless the row says otherwise. `python -m calibration` measures the rates and writes
this page. The truths are defined in `calibration/families/`.

- **false**: a claim of something that is not there. **found**: a claim of something that is.
- **covered**: the 95% interval holds the true value. **withheld**: no number is given.
- **Cells** are per movie, and times are in frames. **Runs** leaves out those in which the question did not arise, such
  as the coverage of a number that was withheld.
- A rate near 5% is uncertain by 5 points in 20 runs, by 2 in 100, and by 0.5 in 2,000. **Missed** marks a rate on the
  wrong side of its target. "Within chance" adds that a rate just on target would do as badly in over 5% of trials.
"""


def target(outcome: Outcome) -> str:
    limits = [f"≥ {outcome.at_least:.0%}"] * (outcome.at_least > 0)
    return ", ".join(limits + [f"≤ {outcome.at_most:.0%}"] * (outcome.at_most < 1))


def mark(outcome: Outcome, count: Count) -> str:
    hits, runs, _ = count
    if not runs or outcome.at_least <= hits / runs <= outcome.at_most:
        return ""
    chance = min(binom.cdf(hits, runs, outcome.at_least), binom.sf(hits - 1, runs, outcome.at_most))
    return "**missed**" + ", within chance" * bool(chance > 0.05)


def figures(outcome: Outcome, count: Count | None) -> list[str]:
    """The rate, the runs, the target and the mark."""
    if count is None:
        return ["not measured", "", target(outcome), ""]
    rate = f"{count.hits / count.runs:.1%}" if count.runs else "never arose"
    return [rate, f"{count.runs:,}", target(outcome), mark(outcome, count)]


def page() -> str:
    tables: dict[str, list[str]] = {name: [] for name in ANALYSES}
    for family, calibrations in families().items():
        counts = stored(family)
        for own in calibrations:
            truth = [own.about, f"{own.cells:,}"]
            for outcome in own.outcomes:
                row = [*truth, outcome.name, *figures(outcome, counts.get((own.name, outcome.name)))]
                tables[own.analysis].append(f"| {' | '.join(row)} |\n")
                truth = ["", ""]
    header = "| Truth | Cells | Outcome | Rate | Runs | Target | |\n|---|--:|---|--:|--:|---|---|\n"
    return INTRODUCTION + "".join(f"\n## {name}\n\n{header}{''.join(own)}" for name, own in tables.items() if own)
