"""Tests for states and rhythms on data that have them, which cannot stop early, against the release."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from amoeboid.analysis.simulate.planted import steered, walks
from benchmarks.release import against_release
from calibration.families.states import shape_jumps, shape_rhythm

SETUP = """
import copy
tracks = amoeboid.read({path!r})
amoeboid.run({name!r}, tracks.take_rows(tracks.cell_index < 10), sectors=[0], simulations=39)
"""


def swinging(cells, frames):
    tracks = walks(0, cells=cells, frames=frames, ragged=False, gaps=0)
    phase = 2 * np.pi * (tracks.frame / 12 + np.random.default_rng(0).random(cells)[tracks.cell_index])
    return replace(tracks, position=tracks.position + np.outer(4 * np.sin(phase), [1, 0]))


def inputs():
    yield "tsne", "tracks", steered(0, cells=400, frames=100, ragged=False, wander=0.4, jump=1.6)
    yield "tsne", "shapes", shape_jumps(0, 228, "s2_0")
    yield "artefacts", "tracks", swinging(400, 100)
    yield "artefacts", "shapes", shape_rhythm(0, 228, "s2_0")


def check(ours, released):
    least, theirs = ours["p"].min(), released["p"].min()
    assert least == theirs == 1 / 400, (least, theirs)
    return "both reach p = 1/400"


def races():
    with TemporaryDirectory() as folder:
        for name, kind, tracks in inputs():
            path = Path(folder, "tracks.csv")
            tracks.to_table().to_csv(path, index=False)
            yield against_release(
                job=f"A significant `{name}`, {len(tracks.frame):,} points of {kind}",
                setup=SETUP.format(path=str(path), name=name),
                # The release has only sector 0 of shapes, and a copy has not been diagnosed yet.
                work=f"amoeboid.run({name!r}, copy.copy(tracks), sectors=[0]).tables['tests']",
                goal=5,
                check=check,
            )
