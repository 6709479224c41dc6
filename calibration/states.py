"""Error rates of the tests by simulation: `python -m calibration.states {tsne,artefacts,model-check} [WORD ...]`.

Every run makes new data, fits the model and tests as the page does, with default options. Words select rows.
"""

import argparse
from functools import partial

import numpy as np
import pandas as pd

from amoeboid.analysis.dynamics import ModelCheckOptions, model_check
from amoeboid.analysis.inference import apply_thresholds
from amoeboid.analysis.models import fit_model
from amoeboid.analysis.states import ArtefactOptions, TsneOptions
from amoeboid.analysis.states.rhythms import peak_tests
from amoeboid.analysis.states.switching import prepared_series, state_tests
from calibration import states_truths as truth


def states(tracks, seed):
    options = TsneOptions(seed=seed)
    return apply_thresholds(
        state_tests(prepared_series(fit_model(tracks, options), options)[0], options).tables["tests"], options
    )


def peaks(tracks, seed):
    options = ArtefactOptions(seed=seed)
    return apply_thresholds(peak_tests(prepared_series(fit_model(tracks, options), options)[0], options), options)


def misfits(tracks, seed):
    return model_check(tracks, ModelCheckOptions(seed=seed)).tables["tests"]


SHORT = {"cells": 400, "frames": 25}
SHAKEN = partial(truth.walks, cells=100, frames=40, ragged=False, gaps=0, shake=1)
# For each analysis: its test, and rows of (truth, maker, runs).
PLANS = {
    "tsne": (
        states,
        [
            ("Linear model, 3-D shapes", truth.shapes, 1000),
            ("Linear model, tracks alone", truth.walks, 1000),
            ("Linear model, 2-D outlines", truth.outlines, 100),
            ("Linear model, uropod only", truth.uropods, 100),
            ("Shapes that are skewed and unequal, with outliers", truth.flawed_shapes, 100),
            ("Tracks in whole pixels, a step of 1 pixel", truth.whole_pixels, 100),
            ("Tracks in whole pixels, a step of 0.3 pixels", partial(truth.whole_pixels, pixel=3), 100),
            ("Tracks with outliers", truth.outliers, 100),
            ("Tracks with interpolated stretches", truth.interpolated, 100),
            ("Tracks with unequal persistence", truth.unequal_times, 100),
            ("100 tracks on a shaking stage", SHAKEN, 100),
            ("12 tracks on a shaking stage", partial(SHAKEN, cells=12, frames=100), 100),
            ("400 short tracks with outliers", partial(truth.outliers, **SHORT), 40),
            ("400 short tracks with unequal persistence", partial(truth.unequal_times, **SHORT), 40),
            ("Steady speed, wandering heading", truth.steered, 100),
            ("Wandering speed and heading", partial(truth.steered, speed_sd=0.4), 100),
            ("Wandering speed, heading pulled along x", partial(truth.steered, speed_sd=0.4, pull=0.2), 100),
            ("Stretch jumps by 4 SD", truth.shape_jumps, 100),
            ("Stretch jumps by 3 SD", partial(truth.shape_jumps, size=3), 40),
            ("Shape changes twice as fast in spells", truth.shape_activity, 40),
            ("Speed jumps by 4 SD", partial(truth.steered, speed_sd=0.4, jump=1.6), 40),
            ("Velocity jumps by 4 SD, from rest to a run", truth.velocity_jumps, 100),
            ("Velocity jumps by 4 SD, to and fro", partial(truth.velocity_jumps, centred=True), 40),
        ],
    ),
    "artefacts": (
        peaks,
        [
            ("Linear model, 3-D shapes", truth.shapes, 100),
            ("Linear model, tracks alone", truth.walks, 100),
            ("Brownian tracks (a flat spectrum)", partial(truth.walks, persistence=(0,), noise=0), 100),
            ("Tracks with outliers", truth.outliers, 100),
            ("100 tracks on a shaking stage", SHAKEN, 100),
            ("10 tracks on a shaking stage", partial(SHAKEN, cells=10, frames=100), 100),
            ("4 tracks on a shaking stage", partial(SHAKEN, cells=4, frames=200), 100),
            ("Stretch oscillates by 0.5 SD, period 20 frames", truth.shape_rhythm, 40),
            ("Stretch oscillates by 1 SD, period 20 frames", partial(truth.shape_rhythm, amplitude=1), 40),
            ("Stretch oscillates by 0.5 SD, period 8 frames", partial(truth.shape_rhythm, period=8), 40),
        ],
    ),
    "model-check": (
        misfits,
        [
            ("Linear model, tracks alone", truth.walks, 200),
            ("Linear model, 3-D shapes", truth.shapes, 100),
            ("Linear model, 400 short tracks", partial(truth.walks, **SHORT), 100),
            ("Linear model in whole pixels, a step of 1 pixel", truth.whole_pixels, 100),
            ("Tracks with outliers", truth.outliers, 40),
            ("Wandering speed and heading", partial(truth.steered, speed_sd=0.4), 40),
            ("Velocity jumps by 4 SD, from rest to a run", truth.velocity_jumps, 40),
        ],
    ),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("analysis", choices=PLANS)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--runs", type=int, help="in place of each row's own number")
    arguments = parser.parse_args()
    test, rows = PLANS[arguments.analysis]
    print("| Truth | Runs | Any test | Each test |\n|---|---|---|---|")
    for name, make, runs in rows:
        if arguments.words and not any(word in name for word in arguments.words):
            continue
        seeds = range(arguments.runs or runs)
        tables = [test(make(np.random.default_rng([seed, *name.encode()])), seed) for seed in seeds]
        found = pd.DataFrame([table.set_index("quantity")["significant"] for table in tables])
        each = ", ".join(f"{quantity} {share:.1%}" for quantity, share in found.mean().items())
        print(f"| {name} | {len(seeds):,} | {found.any(axis=1).mean():.1%} | {each} |", flush=True)


if __name__ == "__main__":
    main()
