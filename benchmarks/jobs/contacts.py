"""Contacts and spacing against themselves: ten times the cells may take at most twelve times as long."""

from dataclasses import replace

from amoeboid.analysis.simulate import Crowd
from amoeboid.analysis.surroundings import ContactOptions, SpacingOptions, contacts, spacing
from benchmarks.race import Race


def races():
    for cells in (100, 1_000):
        for dimensions in (2, 3):
            small, large = (_movie(count, dimensions) for count in (cells, 10 * cells))
            yield _race(contacts, ContactOptions(contact_distance=12), small, large, cells, _about_chance)
            yield _race(spacing, SpacingOptions(), small, large, cells, _about_random)


def _movie(cells, dimensions):
    crowd = Crowd(cells=cells, frames=30, dimensions=dimensions)
    return replace(crowd, view=crowd.side).film(0)


def _about_chance(result):
    count = result.tables["tests"].iloc[0]
    return count["estimate"] / count["chance"]


def _about_random(result):
    return result.tables["summary"]["g"].item()


def _race(analysis, options, small, large, cells, over_chance):
    def check(ours, peers):
        if not 0.9 < over_chance(ours) < 1.1:
            raise AssertionError("Independent cells must meet as chance has it.")
        return f"{over_chance(ours):.3f} of chance"

    # Fresh tracks, so that the diagnosis of the recording is timed too.
    return Race(
        job=f"{analysis.__name__.capitalize()}, {10 * cells:,} cells a frame in {large.dimensions}-D",
        ours=lambda: analysis(replace(large), options),
        peers={f"itself on {cells:,} cells": lambda: analysis(replace(small), options)},
        goal=1 / 12,
        check=check,
    )
