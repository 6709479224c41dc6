"""False-positive rates and power of the second-order tests: `python -m calibration.second_order [RUNS]`.

Rates are of p alone, after Holm's correction over the true nulls; the effect-size rule can only lower them.
"""

import sys

import numpy as np
import pandas as pd
import scipy
import scipy.signal

from amoeboid.analysis.couplings.second_order.sector_tests import measure_couplings
from amoeboid.analysis.data import Tracks
from amoeboid.analysis.inference import adjust_p
from amoeboid.analysis.kinematics import Sector, Variable
from amoeboid.analysis.kinematics.moments import cell_scales, cell_values, series_of

# name: cells, longest track, whether lengths are unequal, share of missing frames
DESIGNS = {
    "10 × 200": (10, 200, False, 0.0),
    "13 × 200": (13, 200, False, 0.0),
    "10 × 50, gaps": (10, 50, False, 0.1),
    "30 × 100": (30, 100, False, 0.0),
    "60 × 3 to 200, gaps": (60, 200, True, 0.1),
    "300 × 12, gaps": (300, 12, False, 0.1),
}
# The quantities that are truly zero; None for all of them.
NULLS = {
    "independent": None,
    "reversible": ("L(a,b)", "L(da,db)", "<da w>", "<db w>", "D(da,w)", "D(db,w)"),
    "delayed": ("<a b>", "<a w>"),
    "shared": None,
}
SHAPE, VELOCITY = np.poly([0.9, 0.5]), np.poly([0.6])
DELAY, WARM_UP = 4, 60


def autocovariance(poles, lag):
    response = scipy.signal.lfilter([1], poles, np.eye(1, 500)[0])
    return response[lag:] @ response[: 500 - lag]


def process(rng, poles, shape, m):
    noise = rng.standard_normal((*shape, 2)) @ (np.array([1, 1j]) / 2**0.5) if m else rng.standard_normal(shape)
    return scipy.signal.lfilter([1], poles, noise) / np.sqrt(autocovariance(poles, 0))


def simulated_sector(rng, truth, design, m):
    """Positions a and b and a velocity w, with measurement noise, in cells of unequal amplitudes and means."""
    cells, frames, unequal, gaps = design
    shape = (cells, WARM_UP + frames + 1)
    a, b, w = (process(rng, poles, shape, m) for poles in (SHAPE, SHAPE, VELOCITY))
    middle, offsets = (a + np.roll(a, -1, axis=1)) / 2, rng.standard_normal((3, cells, 1))
    if truth == "independent" and m == 0:
        w, offsets = np.exp(0.7 * w), offsets + offsets[0]
    elif truth == "reversible":
        b, w = b + a, w + middle
    elif truth == "delayed":
        c = [autocovariance(SHAPE, lag) for lag in range(DELAY + 2)]
        b = b + np.roll(a, DELAY, axis=1) - c[DELAY] / c[0] * a
        overlap = (c[DELAY - 1] + 2 * c[DELAY] + c[DELAY + 1]) / (2 * c[0] + 2 * c[1])
        w = w + np.roll(middle, DELAY, axis=1) - overlap * middle
    elif truth == "shared" and m == 0:
        a, b, w = (own + 0.5 * process(rng, VELOCITY, (1, shape[1]), m) for own in (a, b, w))
    elif truth == "a leads b":
        b = b + 0.5 * np.roll(a, DELAY, axis=1)
    series = np.array([a, b, w])
    series = (series + 0.1 * process(rng, [1], series.shape, m)) * rng.lognormal(0, 0.3, (3, cells, 1))
    series = series + offsets if m == 0 else series

    lengths = np.clip(rng.lognormal(3, 1, (cells, 1)), 3, frames) if unequal else frames
    cell, frame = np.nonzero((np.arange(frames) < lengths) & (rng.random((cells, frames)) >= gaps))
    movie = 1 if truth == "shared" else cell
    tracks = Tracks.from_table(pd.DataFrame({"movie": movie, "cell": cell, "frame": frame, "x": 0.0, "y": 0.0}))
    values = series[:, cell, WARM_UP + frame].T
    positions, velocities = (Variable("a", "a", m), Variable("b", "b", m)), (Variable("w", "w", m),)
    w = np.where(tracks.has_step[:, None], values[:, 2:], np.nan)
    return Sector(m=m, positions=positions, velocities=velocities, x=values[:, :2], w=w, tracks=tracks)


def papers_p(values, weights):
    """Low's weighted t-test of `values` (cells, quantities), whatever the weights. NaN values are left out."""
    values = np.ma.masked_invalid(values)
    mean, freedom = np.ma.average(values, axis=0, weights=weights), values.count(axis=0) - 1
    error = np.ma.sqrt(np.ma.average((values - mean) ** 2, axis=0, weights=weights) / freedom)
    return 2 * scipy.special.stdtr(freedom, -np.ma.abs(mean / error).filled(np.nan))


def rejections(sector, truth):
    """Whether ours, and the paper's test alone, find anything false; or, if a leads b, find that."""
    found = measure_couplings(sector)
    quantities = found.quantities
    values = cell_values(series_of(sector), quantities)
    normalised = np.hstack([values.real, values.imag]) / np.tile(cell_scales(values, quantities), 2)
    plain = papers_p(normalised, sector.tracks.lengths)
    names = [q.name if q.i != q.j else "" for q in quantities]
    if truth == "chirality":
        tested = [len(names) + k for k, q in enumerate(quantities) if names[k] or q.kind.startswith("L")]
    else:
        tested = [k for k, name in enumerate(names) if name and name in (NULLS.get(truth) or names)]
    counted = [tested.index(names.index("L(a,b)"))] if truth == "a leads b" else slice(None)
    return [(adjust_p(p[tested], "holm")[counted] <= 0.05).any() for p in (found.p, plain)]


def table_row(truth, m, runs):
    rng, row = np.random.default_rng(0), []
    for design in DESIGNS.values():
        rates = 100 * np.mean([rejections(simulated_sector(rng, truth, design, m), truth) for _ in range(runs)], 0)
        row.append(f"{rates[0]:.1f} ({rates[1]:.0f})")
    return f"| {truth} | {m} | {' | '.join(row)} |"


def main(runs):
    cases = [(truth, m) for m in (0, 1) for truth in (*NULLS, "chirality", "a leads b")]
    cases = [case for case in cases if case not in (("shared", 1), ("chirality", 0))]
    print(f"Percent of {runs} runs; the paper's test alone in brackets.\n")
    print("| Truth | m |", " | ".join(DESIGNS), "|\n|---|---|" + "---|" * len(DESIGNS))
    for truth, m in cases:
        print(table_row(truth, m, runs), flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 300)
