"""Conditions in repeats that differ by 15%, with dishes that differ by 8%."""

from dataclasses import replace
from functools import partial

import numpy as np

from .. import experiments as lab
from ..declare import Calibration, false_claim, finding, significant
from ..truths import shapes


def dishes_of_shapes(seed, cells, faster=1):
    """Three repeats of T cells. In the second condition everything runs `faster` times as fast."""
    tracks = shapes(seed, cells=6 * cells, frames=60 * faster)
    dish = np.arange(6 * cells) % 6
    labels = tracks.cells.assign(condition=np.where(dish < 3, "control", "treated"), repeat=(dish % 3).astype(str))
    stride = np.where(dish < 3, 1, faster)[tracks.cell_index]
    kept = (tracks.frame % stride == 0) & (tracks.frame < 60 * stride)
    return replace(replace(tracks, cells=labels).take_rows(kept), frame=(tracks.frame // stride)[kept])


FOLLOWS = [
    "speed",
    "speed_xy",
    "speed_z",
    "displacement",
    "arrest_coefficient",
    "diffusion_coefficient",
    "model_diffusion",
]
HIT = "second == 'drug 7'"
differs = partial(significant, "comparison")


def named(run):
    return differs(f"measure == 'speed' and {HIT}")(run) and "drug 7 (" in run.page.answers[0].headline


SAME = [false_claim("any measure", differs())]
NOTHING_ELSE = false_claim("what does not follow from speed", differs(f"measure not in {FOLLOWS}"))
SLOWER = [finding("speed", differs("measure == 'speed'")), NOTHING_ELSE]
SURELY_SLOWER = [replace(SLOWER[0], at_least=0.8), NOTHING_ELSE]
LESS_PERSISTENT = [finding("what does not follow from speed", NOTHING_ELSE.happened)]
INERT = false_claim("an inert drug", differs("first != 'drug 7' and second != 'drug 7'"))
HALVED = {"speed": 0.5}
NO_MODELS = {"models": False}
CONTROL = {"control": "control"}
compare = partial(Calibration, "compare")


def two(about, outcomes, treated=None, cells=50, runs=300, options=NO_MODELS, **settings):
    return compare(about, partial(lab.drug, treated=treated, **settings), outcomes, cells, runs, options)


def flawed(about, control, treated, **settings):
    """Five repeats, since three would hide a small unfairness."""
    return two(f"no effect, {about}", SAME, {"flaws": treated}, control={"flaws": control}, repeats=5, **settings)


def screen(conditions, runs, at_least=0.95, about="", options=CONTROL, **settings):
    truth = partial(lab.screen, conditions=conditions, **settings)
    outcomes = [finding("the hit, by name", named, at_least), INERT]
    return compare(f"one hit among {conditions} conditions{about}", truth, outcomes, 50, runs, options)


IN_3D = {"dimensions": 3, "speed_spread": 0.5, "cells": 100}
STACK = [lab.in_view(40)]

CALIBRATIONS = [
    two("no effect, 3 repeats", SAME, options={}),
    two("no effect, 3 repeats", SAME, cells=1000, runs=20),
    two("no effect, 2 repeats", SAME, cells=5, runs=100, repeats=2),
    two(
        "no effect, 2 and 6 unpaired repeats",
        SAME,
        {"repeats": range(2, 8)},
        20,
        control={"repeats": (0, 1)},
        repeats=8,
    ),
    two("speed halved, 3 repeats", SURELY_SLOWER, HALVED, options={}),
    two("speed halved, 5 repeats", SURELY_SLOWER, HALVED, options={}, repeats=5),
    two(
        "speed halved, 4 and 5 unpaired repeats",
        SLOWER,
        HALVED | {"repeats": range(4, 9)},
        20,
        control={"repeats": range(4)},
        repeats=9,
    ),
    two("persistence halved, 5 repeats", LESS_PERSISTENT, {"persistence": 0.5}, runs=60, repeats=5),
    two("speed and persistence halved, 5 repeats", LESS_PERSISTENT, HALVED | {"persistence": 0.5}, runs=60, repeats=5),
    flawed("stacks of 40 and 80 µm", STACK, [lab.in_view(80)], **IN_3D),
    flawed("20 and 90 frames in a stack", STACK, [*STACK, lab.ended(20)], frames=90, **IN_3D),
    flawed("20 and 90 frames of cells that tire", [], [lab.ended(20)], frames=90, both={"moves": lab.tiring}),
    two("speed halved, 90 and 20 frames", SURELY_SLOWER, HALVED | {"flaws": [lab.ended(20)]}, frames=90),
    flawed("one in a field of 50 µm", [], [lab.in_view(50, slice(2))], cells=100, runs=60),
    flawed("one smoothed", [], [lab.smoothed], runs=60),
    flawed("one under an exponential average", [], [lab.lightly_smoothed], runs=100),
    two("no effect, one smoothed, noise of 2", SAME, {"flaws": [lab.smoothed]}, runs=100, both={"noise": 2}, repeats=5),
    two("speed halved, and smoothed", SLOWER, HALVED | {"flaws": [lab.smoothed]}, runs=100, repeats=5),
    flawed("one in pixels of 2 µm", [], [lab.rounded(2)], runs=60),
    flawed("one shaken", [], [lab.shaken], runs=60),
    flawed("one with wrong links", [], [lab.relinked(100)], runs=60),
    two(
        "speed halved, two persistence times",
        SLOWER,
        HALVED,
        runs=60,
        options={},
        both={"moves": lab.two_times},
        repeats=5,
    ),
    two("no effect, noise of 0.3 and 0.5", SAME, {"noise": 0.5}, runs=100, repeats=5),
    *(
        two(f"speed halved, {about}", SLOWER, HALVED, runs=60, both=both, repeats=5)
        for about, both in {
            "all smoothed": {"flaws": [lab.smoothed], "noise": 0.6},
            "all under an exponential average": {"flaws": [lab.lightly_smoothed]},
            "all in pixels of 2 µm": {"flaws": [lab.rounded(2)]},
            "noise of 1": {"noise": 1},
            "runs and pauses": {"moves": lab.run_and_pause},
        }.items()
    ),
    compare(
        "no effect, every pair of 3 conditions", partial(lab.screen, conditions=3, hit=1), SAME, 20, 300, NO_MODELS
    ),
    screen(10, 60, about=", 70% slower", options=CONTROL | NO_MODELS, hit=0.3),
    screen(48, 100),
    screen(48, 40, 0, ", a tenth of them erratic", erratic=0.1),
    screen(384, 135),
    compare("T cells, no effect", dishes_of_shapes, SAME, 4, 5),
    compare("T cells, twice as fast", partial(dishes_of_shapes, faster=2), [finding("any measure", differs())], 4, 3),
]
