"""Coverage of the Langevin model's intervals, and how often a time that the data cannot show is called resolved.

python -m calibration.langevin [RUNS]
"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd

from amoeboid.analysis.data import Tracks
from amoeboid.analysis.dynamics.langevin.linear_tables import matrices_table, matrices_with_intervals
from amoeboid.analysis.inference import typical_span
from amoeboid.analysis.kinematics import Sector, Variable
from amoeboid.analysis.models.linear import LinearLangevin, fit_linear, has_memory, points_per_cell, uncertainty_of
from amoeboid.analysis.simulate import APPENDIX_A

NOISE = 0.05  # the error's variance, over that of a step
POPULATION = 2000  # unequal cells whose pooled fit is the truth


def persistent_velocity(time):
    return LinearLangevin(A_x=np.zeros((1, 0)), A_v=np.array([[-1 / time]]), D=np.eye(1), noise=np.zeros((1, 1)))


def relaxing_position(time):
    return LinearLangevin(
        A_x=np.array([[-1 / time]]), A_v=np.array([[-1 - 1 / time]]), D=np.eye(1), noise=np.zeros((1, 1))
    )


def with_noise(model):
    """Errors whose correlation between variables is one half."""
    step = np.sqrt(model.covariance(0)[0].diagonal()[model.positions :])
    return replace(model, noise=NOISE * (np.outer(step, step) + np.diag(step**2)) / 2)


def as_sector(m, x, w, frame, starts):
    cells = pd.DataFrame({"movie": "1", "cell": np.arange(len(starts) - 1).astype(str), "frame_interval": np.nan})
    tracks = Tracks(position=np.zeros((len(frame), 2)), frame=frame, starts=starts, cells=cells)
    p = x.shape[1]
    variables = tuple(Variable(f"y{i}", f"y{i}", m) for i in range(p + w.shape[1]))
    return Sector(m=m, positions=variables[:p], velocities=variables[p:], x=x, w=w, tracks=tracks)


def draw(model, m, cells, frames, rng, spread=0.0, gaps=0.0):
    """Cells whose amplitudes and clock rates are log-normal, with `spread` as the standard deviation of the log."""
    parts = []
    for amplitude, rate in np.exp(spread * rng.standard_normal((cells, 2))):
        own = replace(model, A_x=model.A_x * rate**2, A_v=model.A_v * rate, D=model.D * rate**3)
        frame = np.flatnonzero(rng.random(frames) >= gaps)
        x, w = own.simulate(frame, np.array([0, len(frame)]), rng)
        parts.append((amplitude * x[0], amplitude * w[0], frame))
    starts = np.cumsum([0] + [len(frame) for *_, frame in parts])
    return as_sector(m, *map(np.concatenate, zip(*parts, strict=True)), starts)


def analyse(sector, rng):
    maximum = fit_linear(sector, noise=True)
    uncertainty = uncertainty_of(maximum, rng)
    points = points_per_cell(sector)
    times, resolved = uncertainty.times(typical_span(points - 1, points))
    return maximum, uncertainty, times, resolved


def coverage(name, model, m, cells, frames, spread, gaps, runs):
    model, rng = with_noise(model), np.random.default_rng(0)
    truth = fit_linear(draw(model, m, POPULATION if spread else 1, max(frames, 200 * (not spread)), rng, spread, gaps))
    truth = truth if spread else replace(truth, model=model)
    times, entries = 1 / truth.process.rates.real, matrices_table(truth)["value"]
    ratio, resolved, held, matrices = [], [], [], []
    for _ in range(runs):
        maximum, uncertainty, (time, low, high, *_), ok = analyse(draw(model, m, cells, frames, rng, spread, gaps), rng)
        table = matrices_with_intervals(maximum, uncertainty, maximum.likelihood.scale)
        ratio.append(time[0] / times[0])
        resolved.append(ok[0])
        held.append((low <= times) & (times <= high))
        matrices.append(entries.between(table["low"], table["high"]).mean())
    first, *others = 100 * np.mean(held, axis=0)
    print(
        f"| {name} | {cells} × {frames}{', unequal' * (spread > 0)}{', gaps' * (gaps > 0)} "
        f"| {100 * (np.median(ratio) - 1):+.0f}% | {np.mean(resolved):.0%} | {first:.0f}% "
        f"| {', '.join(f'{share:.0f}' for share in others) + '%' if others else '–'} | {np.mean(matrices):.0%} |",
        flush=True,
    )


def out_of_reach(name, model, true_time, runs):
    rng = np.random.default_rng(0)
    outcomes = [analyse(draw(with_noise(model), 0, 20, 50, rng, 0.3), rng)[2:] for _ in range(runs)]
    resolved = np.mean([ok[0] for _, ok in outcomes])
    held = np.mean([times.low[0] <= true_time <= times.high[0] for times, _ in outcomes])
    print(f"| {name} | {resolved:.1%} | {held:.0%} |", flush=True)


def main(runs):
    rng = np.random.default_rng(0)
    print("| Model | Cells × frames | Median error of the longest time | Resolved | Its coverage ", end="")
    print("| Coverage of the others | Coverage of matrix entries |\n|---|---|---|---|---|---|---|")
    for m, *design in [
        (0, 10, 176, 0, 0),
        (0, 10, 176, 0.3, 0),
        (1, 10, 176, 0.3, 0),
        (2, 10, 176, 0.3, 0.05),
        (2, 4, 176, 0.3, 0),
        (2, 1, 216, 0, 0),
        (0, 60, 20, 0, 0),
    ]:
        coverage(f"Appendix A, m = {m}", APPENDIX_A[m], m, *design, runs)
    for design in [(10, 100, 0.5, 0.05), (200, 300, 0.5, 0)]:
        coverage("One velocity, 3 frames", persistent_velocity(3), 0, *design, runs)

    print("\n| 20 cells of 50 frames | Longest time called resolved | Bounds hold |\n|---|---|---|")
    for kind, model, time in [
        ("velocity", persistent_velocity, 0.01),
        ("velocity", persistent_velocity, 0.3),
        ("velocity", persistent_velocity, 500),
        ("position", relaxing_position, 100),
        ("position", relaxing_position, 10_000),
    ]:
        out_of_reach(f"A {kind} with a time of {time:,} frames", model(time), time, 3 * runs)

    print("\n| Memory found in 1,000 positions | Independent values | A time of 1 frame |\n|---|---|---|")
    for cells, frames in [(1, 200), (20, 50), (200, 5)]:
        frame, starts = np.tile(np.arange(frames), cells), np.arange(cells + 1) * frames
        x, w = with_noise(relaxing_position(1)).simulate(frame, starts, rng, 1000)
        amplitude = np.exp(0.5 * rng.standard_normal((cells, 1000))).repeat(frames, axis=0)
        real = as_sector(0, amplitude * x[..., 0].T, w[0], frame, starts)
        nulls = replace(real, x=amplitude * rng.standard_normal(amplitude.shape))
        print(f"| {cells} × {frames} | {has_memory(nulls).mean():.1%} | {has_memory(real).mean():.1%} |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100)
