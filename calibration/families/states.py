"""What is tested against simulations of the fitted model: states, rhythms and misfits."""

from dataclasses import replace
from functools import partial

import numpy as np

from amoeboid.analysis.simulate.planted import running, steered, switching, walks, with_stretch

from ..declare import Calibration, false_claim, finding, significant
from ..truths import (
    flawed_shapes,
    outliers,
    outlines,
    per_cell,
    restless_shapes,
    shapes,
    stream,
    uropods,
    whole_pixels,
)


def unequal_times(seed, **changes):
    """A third each of the cells have persistence times of 0.5, 3 and 20 frames."""
    kinds = [walks(seed, persistence=(time,), diffusion=(time,), **changes) for time in (0.5, 3, 20)]
    return replace(kinds[0], position=np.choose(kinds[0].cell_index[:, None] % 3, [own.position for own in kinds]))


def interpolated(seed, cells):
    """A fifth of the frames, in stretches of five, lie on straight lines between the others."""
    tracks = walks(seed, cells=cells, gaps=0)
    rows = np.arange(len(tracks.frame))
    kept = (stream(seed).random(len(rows)) > 0.2)[rows // 5]
    kept[tracks.starts[:-1]] = kept[tracks.starts[1:] - 1] = True
    position = np.column_stack([np.interp(rows, rows[kept], axis[kept]) for axis in tracks.position.T])
    return replace(tracks, position=position.round(3))


def shape_jumps(seed, cells, size):
    tracks = shapes(seed, cells=cells)
    return with_stretch(tracks, size * switching(tracks, seed))


def shape_rhythm(seed, cells, period):
    tracks = shapes(seed, cells=cells)
    phase = tracks.frame / period + per_cell(tracks, stream(seed).uniform, 0, 1)
    return with_stretch(tracks, 0.5 * np.sin(2 * np.pi * phase))


def found(quantity, at_least=0):
    return [finding(quantity, significant(where=f"quantity == '{quantity}'"), at_least)]


short = partial(walks, frames=25)
shaken = partial(walks, frames=40, ragged=False, gaps=0, shake=1)
NO_STATES = [false_claim("states", significant())]
NO_RHYTHM, RHYTHM = [false_claim("a rhythm", significant())], [finding("a rhythm", significant())]
FITS, MISFITS = [false_claim("a misfit", significant())], [finding("a misfit", significant())]
tsne = partial(Calibration, "tsne", options={"maps": 1, "max_points": 100})  # the test does not use the maps
artefacts = partial(Calibration, "artefacts")
check = partial(Calibration, "model-check")

CALIBRATIONS = [
    tsne("walks", walks, NO_STATES, 10, 40),
    tsne("walks", walks, NO_STATES, 30, 40),
    tsne("walks of up to 25 frames", short, NO_STATES, 1000, 15),
    tsne("walks in whole pixels of one step", whole_pixels, NO_STATES, 30, 20),
    tsne("walks in whole pixels of three steps", partial(whole_pixels, pixel=3), NO_STATES, 30, 20),
    tsne("walks with outliers", outliers, NO_STATES, 30, 20),
    tsne("walks with interpolated stretches", interpolated, NO_STATES, 30, 20),
    tsne("walks with unequal persistence", unequal_times, NO_STATES, 30, 20),
    tsne("walks on a shaking stage", shaken, NO_STATES, 100, 20),
    tsne("steady speed, wandering heading", steered, NO_STATES, 30, 20),
    tsne("wandering speed, heading pulled along x", partial(steered, wander=0.4, pull=0.2), NO_STATES, 30, 20),
    tsne("T cells", shapes, NO_STATES, 10, 20),
    tsne("T cells, uropod only", uropods, NO_STATES, 10, 20),
    tsne("T cells with skewed, unequal stretch and outliers", flawed_shapes, NO_STATES, 10, 20),
    tsne("outlines", outlines, NO_STATES, 10, 20),
    tsne("speed jumps by 4 SD", partial(steered, wander=0.4, jump=1.6), found("two groups"), 30, 10),
    tsne("velocity jumps by 4 SD, from rest to a run", running, found("two groups"), 30, 10),
    tsne("velocity jumps by 4 SD, to and fro", partial(running, back=2, forth=2), found("two directions"), 30, 10),
    tsne("stretch jumps by 3 SD", partial(shape_jumps, size=3), found("two groups"), 10, 10),
    tsne("T cells change twice as fast in spells", restless_shapes, found("activity"), 10, 10),
    artefacts("walks", walks, NO_RHYTHM, 30, 100),
    artefacts("walks of up to 25 frames", short, NO_RHYTHM, 1000, 15),
    artefacts("Brownian walks", partial(walks, persistence=(0,), noise=0), NO_RHYTHM, 30, 40),
    artefacts("walks with outliers", outliers, NO_RHYTHM, 30, 40),
    artefacts("walks on a shaking stage", shaken, NO_RHYTHM, 10, 40),
    artefacts("walks on a shaking stage", shaken, NO_RHYTHM, 100, 40),
    artefacts("T cells", shapes, NO_RHYTHM, 10, 20),
    artefacts("stretch oscillates by 0.5 SD, period 20", partial(shape_rhythm, period=20), RHYTHM, 10, 10),
    artefacts("stretch oscillates by 0.5 SD, period 8", partial(shape_rhythm, period=8), RHYTHM, 10, 10),
    check("walks", walks, FITS, 10, 100),
    check("walks", walks, FITS, 30, 100),
    check("walks of up to 25 frames", short, FITS, 1000, 20),
    check("walks in whole pixels of one step", whole_pixels, FITS, 30, 40),
    check("T cells", shapes, FITS, 10, 10),
    check("outlines", outlines, FITS, 10, 10),
    check("walks with outliers", outliers, MISFITS, 30, 10),
    check("wandering speed and heading", partial(steered, wander=0.4), MISFITS, 30, 10),
    check("velocity jumps by 4 SD, from rest to a run", running, MISFITS, 30, 10),
]
