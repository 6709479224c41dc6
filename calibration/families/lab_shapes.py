"""Shapes without a polarity axis: their sectors in the lab frame, and how they go with motion."""

from dataclasses import replace
from functools import partial

from amoeboid.analysis.data import LAB_SHAPE_COLUMNS
from amoeboid.analysis.simulate.planted import walks
from amoeboid.analysis.simulate.surfaces import OutlineSimulation, crawling_cells, measured, turned_at_random
from amoeboid.analysis.simulate.unpolarised import ELONGATION, Wobble
from amoeboid.analysis.surfaces import in_lab_frame

from ..declare import Calibration, false_claim, finding, holds, significant
from ..truths import series, shapes, stream
from .linear import time_outcomes


def found(name, quantity, sign, at_least=0.9):
    return finding(name, holds("tests", f"significant and estimate {sign} 0", f"quantity == '{quantity}'"), at_least)


def memory(about, truth, time, cells, runs):
    options = {"sectors": (2,), "single_cells": 0}
    return Calibration("langevin", about, truth.outlines, time_outcomes(2, time), cells, runs, options)


def solids(seed, cells, coupled=False):
    """Simulated T cells in the lab frame: on their own paths, or with errors along their axis on those of others."""
    own, other = (shapes(seed ^ n, cells=cells, frames=60) for n in range(2))
    slips = stream(seed).normal(0, 0.03, (len(own.frame), 1)) * (own.position - own.vectors("uropod"))
    return in_lab_frame(own) if coupled else replace(in_lab_frame(own), position=other.position + slips)


def wobbling_solids(seed, cells):
    """Every shape variable has its own memory, which is longest in those of degree 2."""
    tracks, rng = walks(seed, cells=cells, dimensions=3, frames=80, frame_interval=1), stream(seed)
    columns = {name: 0.05 * series(tracks, 8 if "s2" in name else 3, rng) for name in LAB_SHAPE_COLUMNS[3]}
    return replace(tracks, columns={name: own + rng.normal(0, 0.01, len(own)) for name, own in columns.items()})


def tapered(seed, cells, frames, turned):
    crawls = crawling_cells(OutlineSimulation(cells=cells, frames=frames, seed=seed))
    return measured(turned_at_random(crawls, stream(seed)) if turned else crawls)


def axis(frames, cells, runs, turned):
    outcome = (false_claim if turned else finding)("an axis", lambda run: "axes" in run.tables)
    about = f"tapered cells of {frames} frames that {'point at random' if turned else 'crawl'}"
    return Calibration("shape", about, partial(tapered, frames=frames, turned=turned), [outcome], cells, runs)


SHAPE_AND_MOTION = [false_claim("any coupling", significant(where="family == 'shape and motion'"))]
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
    third("3-D shapes on the paths of other cells", solids, SHAPE_AND_MOTION, 20, 100),
    third("3-D T cells in the lab frame", partial(solids, coupled=True), [ALONG], 20, 20),
    Calibration(
        "second-order",
        "3-D shapes",
        wobbling_solids,
        [false_claim("rotation", significant("shape_chirality"))],
        20,
        100,
    ),
    Calibration(
        "langevin", "3-D shapes", wobbling_solids, time_outcomes(2, 8), 20, 100, {"sectors": (2,), "single_cells": 0}
    ),
    axis(10, 3, 300, turned=True),
    axis(10, 3, 100, turned=False),
    memory("noisy outlines", plain, ELONGATION[1], 20, 100),
    memory("short noisy outlines with a slow part of 40 frames", Wobble(frames=80, slow=40), 40, 20, 100),
    memory("noisy outlines with lobes, of 15 frames", Wobble(frames=15), ELONGATION[1], 300, 50),
    memory("noisy outlines with a slow part of 40 frames", Wobble(frames=200, slow=40), 40, 50, 50),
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
