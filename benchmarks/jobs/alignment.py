"""The alignment verdict against itself: ten times the cells may take at most fifteen times as long."""

from amoeboid.analysis.collective.verdict import judge
from amoeboid.analysis.kinematics import Steps
from amoeboid.analysis.simulate.aligning import AligningSimulation, simulate_aligning
from benchmarks.race import Race


def races():
    yield _race(100)
    yield _race(1_000)


def _race(cells):
    small, large = (
        simulate_aligning(AligningSimulation(cells=count, frames=20, coupling=1, persistence=2, step=0.2))
        for count in (cells, 10 * cells)
    )

    def check(ours, peers):
        if {found.verdict for found in (ours, *peers.values())} != {"alignment"}:
            raise AssertionError("Both movies must get as far as the last test.")
        return "both say alignment"

    return Race(
        job=f"Alignment verdict, {10 * cells:,} cells a frame",
        ours=lambda: judge(Steps.of(large)),
        peers={f"itself on {cells:,} cells": lambda: judge(Steps.of(small))},
        goal=1 / 15,
        check=check,
    )
