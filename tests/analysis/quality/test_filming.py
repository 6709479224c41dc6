import numpy as np
import pytest

import amoeboid
from amoeboid.analysis.quality import Filming, Filter, exponential_filter


@pytest.mark.parametrize("smoothing", [Filter("a mean of four", np.ones(4) / 4), exponential_filter(0.5)])
def test_smoothing_crosses_gaps_in_a_line_and_mirrors_the_ends(smoothing):
    tracks = amoeboid.simulate("persistent", cells=6, frames=40, gaps=0.6, ragged=True)
    weights, expected = smoothing.weights, []
    centre = round(np.arange(len(weights)) @ weights)
    for cell in range(6):
        frame, x = tracks.frame[tracks.cell_index == cell], tracks.position[tracks.cell_index == cell, 0]
        times = frame[:, None] + np.arange(len(weights)) - centre
        nearest = times.clip(frame[0], frame[-1])
        smoothed = (2 * np.interp(nearest, frame, x) - np.interp(2 * nearest - times, frame, x)) @ weights
        expected += list(smoothed - smoothed[0] + x[0])
    filmed = Filming(tracks=tracks, filters=[smoothing]).film(tracks.position, np.random.default_rng(0))
    np.testing.assert_allclose(filmed[:, 0], expected, atol=1e-9)
