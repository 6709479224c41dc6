"""Shapes without a polarity axis: their sectors in the lab frame, and how they go with motion."""

from dataclasses import replace
from functools import partial

from amoeboid.analysis.simulate.unpolarised import ELONGATION, Wobble

from ..declare import Calibration, false_claim, finding, holds, significant
from .linear import time_outcomes


def found(name, quantity, sign, at_least=0.9):
    return finding(name, holds("tests", f"significant and estimate {sign} 0", f"quantity == '{quantity}'"), at_least)


def memory(about, truth, time, cells, runs):
    options = {"sectors": (2,), "single_cells": 0}
    return Calibration("langevin", about, truth.outlines, time_outcomes(2, time), cells, runs, options)


UNCOUPLED = [false_claim("any coupling", significant())]
ALONG = found("along the long axis", "motion along long axis", ">")
ACROSS = found("across the long axis", "motion along long axis", "<")
LEADS, FOLLOWS = (found(f"shape {does}", "long axis before motion", s) for does, s in (("leads", ">"), ("lags", "<")))
NO_ORDER = false_claim("a lead or lag", significant(where="quantity == 'long axis before motion'"))
NARROW_END = found("narrow end first", "motion towards narrow end", ">")
third = partial(Calibration, "third-order")
SNAPPING = Wobble(lasting=4, growing=True, blobs=0.15)
plain = Wobble(frames=60, blobs=0)

CALIBRATIONS = [
    third("noisy masks, no coupling", Wobble(speed=0.5).masks, UNCOUPLED, 10, 300),
    third("noisy masks, shape 3 frames ahead", Wobble(along=0.5, lead=3).masks, [ALONG, LEADS], 25, 40),
    third("noisy masks, shape 3 frames behind", Wobble(along=0.5, lead=-3).masks, [ALONG, FOLLOWS], 25, 40),
    third("noisy outlines, no coupling", Wobble().outlines, UNCOUPLED, 30, 300),
    third("noisy outlines of 10 frames, slow cells", Wobble(frames=10, speed=0.2).outlines, UNCOUPLED, 1000, 50),
    third("masks whose errors last 3 frames", Wobble(speed=0.5, lasting=3, blobs=0.1).masks, UNCOUPLED, 10, 300),
    third("outlines whose errors last 3 frames", Wobble(speed=0.5, lasting=3).outlines, UNCOUPLED, 100, 300),
    third("outlines whose errors last 3 frames", Wobble(speed=0.5, lasting=3).outlines, UNCOUPLED, 1000, 30),
    third(
        "slow cells whose errors last 5 frames", Wobble(speed=0.2, lasting=5, blobs=0.1).outlines, UNCOUPLED, 30, 300
    ),
    third("lobes that grow for 4 frames and vanish", replace(SNAPPING, speed=0.5).outlines, UNCOUPLED, 100, 300),
    third("such lobes, shape and step at once", replace(SNAPPING, along=0.5).outlines, [ALONG, NO_ORDER], 100, 100),
    third("tracks that go on through divisions", Wobble(speed=0.5, divisions=0.02).outlines, UNCOUPLED, 100, 100),
    third("noisy outlines that all lie along a drift", Wobble(aligned=1, drift=1).outlines, UNCOUPLED, 30, 300),
    third("noisy outlines, shape 3 frames ahead", Wobble(along=0.5, lead=3).outlines, [ALONG, LEADS], 25, 100),
    third("noisy outlines, shape 3 frames behind", Wobble(along=0.5, lead=-3).outlines, [ALONG, FOLLOWS], 25, 100),
    third("noisy outlines, across, shape 1 frame ahead", Wobble(along=-0.5, lead=1).outlines, [ACROSS], 25, 100),
    third("noisy outlines, shape and step at once", Wobble(along=0.5).outlines, [ALONG, NO_ORDER], 25, 100),
    third("noisy outlines, narrow end first", Wobble(narrow_end=0.7).outlines, [NARROW_END], 25, 100),
    Calibration(
        "second-order",
        "noisy outlines",
        plain.outlines,
        [false_claim("rotation", significant("shape_chirality"))],
        30,
        200,
    ),
    Calibration(
        "second-order",
        "noisy outlines that turn by 0.05 rad a frame",
        Wobble(spin=0.05).outlines,
        [finding("rotation", significant("shape_chirality"), 0.9)],
        30,
        50,
    ),
    memory("noisy outlines", plain, ELONGATION[1], 20, 100),
    memory("noisy outlines with lobes, of 15 frames", Wobble(frames=15), ELONGATION[1], 300, 50),
    memory("noisy outlines with a slow part of 40 frames", Wobble(frames=200, slow=40), 40, 50, 50),
    memory("short noisy outlines with a slow part of 40 frames", Wobble(frames=80, slow=40), 40, 20, 100),
    memory("noisy outlines with a lasting part", Wobble(frames=60, slow=1e6), 1e6, 30, 100),
    Calibration(
        "variability",
        "noisy outlines of alike cells",
        plain.outlines,
        [false_claim("elongation varies", significant("variability", "m == 2"))],
        20,
        50,
        {"sectors": (2,), "simulations": 400},
    ),
    Calibration(
        "tsne",
        "noisy outlines",
        plain.outlines,
        [false_claim("two groups", significant(where="quantity != 'activity'"))],
        20,
        50,
        {"sectors": (0, 2, 3), "simulations": 199, "maps": 1, "max_points": 100},
    ),
]
