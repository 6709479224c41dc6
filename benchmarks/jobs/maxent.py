"""A bounded max-ent solution, against the paper's 27 cases one by one on the same forward model."""

import numpy as np

from amoeboid.analysis.collective import PUBLISHED
from amoeboid.analysis.models.maxent import solve_bounds, solve_cases
from benchmarks.race import Race

PEER = "the 27 cases"


def races():
    # Only the wound has J ≠ 0, so it alone needs an integral: it is our slowest case.
    yield _race("Bounded max-ent solution, wound healing", [PUBLISHED["wound healing"]])
    yield _race("Bounded max-ent solution, five published boxes", list(PUBLISHED.values()))


def _race(job, boxes):
    def best_case(box):
        return max((case.fit for case in solve_cases(*box) if case.admissible), key=lambda fit: fit.entropy)

    def check(ours, peers):
        gap = np.abs([[a.J - b.J, *(a.H - b.H)] for a, b in zip(ours, peers[PEER], strict=True)]).max()
        if not gap < 1e-9:
            raise AssertionError(f"J or H differ by {gap:.1e}")
        return f"J and H within {gap:.0e}"

    return Race(
        job=job,
        ours=lambda: [solve_bounds(*box) for box in boxes],
        peers={PEER: lambda: [best_case(box) for box in boxes]},
        goal=15,
        check=check,
    )
