"""`attraction` against itself: ten times the cells may take at most twelve times as long."""

from copy import copy

from amoeboid.analysis.simulate import Crowd
from amoeboid.analysis.surroundings import AttractionOptions, attraction
from benchmarks.race import Race


def races():
    yield _race(100)
    yield _race(1_000)


def _race(cells):
    small, large = (_filmed(count) for count in (cells, 10 * cells))

    def verdict(tracks):
        # A copy, so that its diagnosis is not remembered.
        return attraction(copy(tracks), AttractionOptions()).tables["verdict"]["verdict"].item()

    def check(ours, peers):
        if not all(found.startswith("away") for found in (ours, *peers.values())):
            raise AssertionError("Both movies must get as far as the test of place.")
        return "both say away"

    return Race(
        job=f"Attraction, {10 * cells:,} cells a frame",
        ours=lambda: verdict(large),
        peers={f"itself on {cells:,} cells": lambda: verdict(small)},
        goal=1 / 12,
        check=check,
    )


def _filmed(cells):
    """All of the box is seen, so that the frames do hold so many."""
    side = Crowd(cells=cells).side
    return Crowd(cells=cells, frames=30, view=side, pull=-1.5, core=10).film(0)
