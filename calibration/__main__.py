"""Measure error rates, keep the counts in calibration/counts/, and write docs/error-rates.md from them."""

import argparse
import secrets
import time
from concurrent.futures import ProcessPoolExecutor

from .families import families
from .measure import measure, store
from .page import PAGE, figures, page

FRESH_RUNS = 2000


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m calibration", description=__doc__)
    parser.add_argument("words", nargs="*", help='run those with all of these in "family analysis: truth, N cells"')
    parser.add_argument("--runs", type=int, help="in place of each one's own number; 0 only writes the page")
    parser.add_argument("--jobs", type=int, default=1, help="processes to use")
    parser.add_argument("--fresh", action="store_true", help=f"draw new seeds, for {FRESH_RUNS:,} runs by default")
    given = parser.parse_args(argv)
    if given.jobs < 1 or (given.runs or 0) < 0:
        parser.error("--jobs must be at least 1, and --runs at least 0.")
    chosen = [
        (family, own)
        for family, calibrations in families().items()
        for own in calibrations
        if all(word.lower() in f"{family} {own.name}".lower() for word in given.words)
    ]
    if not chosen:
        parser.error(f"No calibration has all of these words. The families are: {', '.join(families())}.")
    draw = 1 + secrets.randbelow(10**6) if given.fresh else 0
    try:
        with ProcessPoolExecutor(given.jobs) as pool:
            for family, own in chosen if given.runs != 0 else []:
                runs, start = given.runs or (FRESH_RUNS if given.fresh else own.runs), time.monotonic()
                counts = measure(own.name, runs, draw, pool.map if given.jobs > 1 else map)
                store(family, counts)
                print(f"{own.name} ({time.monotonic() - start:.0f} s)")
                for outcome, count in zip(own.outcomes, counts.values(), strict=True):
                    print("", outcome.name, *figures(outcome, count), sep="   ", flush=True)
    finally:
        for family in families():
            store(family, {})
        PAGE.write_text(page(), "utf-8", newline="\n")


if __name__ == "__main__":
    main()
