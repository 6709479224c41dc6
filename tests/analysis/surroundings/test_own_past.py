from dataclasses import replace

import numpy as np
import pytest
import scipy

from amoeboid.analysis.inference import Replication
from amoeboid.analysis.inference.sign_flips import sign_flip_test
from amoeboid.analysis.simulate import flawed
from amoeboid.analysis.simulate.crowd import Crowd
from amoeboid.analysis.surroundings.own_past import OwnPast


def test_residuals_are_those_of_the_literal_regression():
    tracks = flawed.walkers(0, 20, 9)
    fit, steps = OwnPast.of(tracks, field_degree=1), tracks.steps.reshape(20, 9, 2)
    design, response, usual = [], [], 2 * np.mean(steps[:, 1:8] ** 2)
    for cell, frame, axis in np.ndindex(20, 7, 2):
        own, weight = np.append(0, steps[cell, : frame + 2, axis]), fit.weight[7 * cell]
        earlier = own[:frame] @ (7 / 8) ** np.arange(frame)[::-1] / 8
        past = np.array([own[-2], own[-3], own[-2] * (frame > 0), earlier])
        shared = np.outer(np.eye(2)[axis], np.append(np.eye(7)[frame], tracks.position[9 * cell + frame + 1]))
        design.append(weight**0.5 * np.r_[past, past / (1 + weight * usual), shared.ravel()])
        response.append(weight**0.5 * own[-1])
    coefficients = np.linalg.lstsq(np.array(design), response)[0]
    assert (fit.residual * fit.weight[:, None] ** 0.5).ravel() == pytest.approx(response - design @ coefficients)


def test_the_gain_of_an_autoregression_is_one_less_its_coefficient():
    tracks = flawed.still(0, 200, 60)
    steps = np.random.default_rng(0).standard_normal((200, 60, 2))
    for frame in range(1, 60):
        steps[:, frame] += 0.7 * steps[:, frame - 1]
    assert OwnPast.of(replace(tracks, position=steps.cumsum(axis=1).reshape(-1, 2))).gain == pytest.approx(
        0.3, abs=0.05
    )


def test_the_mirror_rule_undoes_the_inward_drift_that_the_edge_of_the_view_feigns():
    tracks = Crowd(cells=2000, box=100, view=50, frames=100, time=1).film(0)

    def inwards(fit):
        scores = fit.scores(25 - tracks.position[fit.rows, :, None])
        return scores.sum() / np.linalg.norm(scores)

    fit = OwnPast.of(tracks)
    assert inwards(fit) > 6 and abs(inwards(fit.take(fit.stays_in_view()))) < 2.5


def test_few_repeats_get_students_test_and_many_cells_cannot_outvote_them():
    unit = np.repeat(np.arange(4), 50)
    scores = (means := np.array([1.0, 2.0, 0.2, 3.0]))[unit, None]
    p = sign_flip_test(scores, Replication("repeats", unit, np.arange(200), 4), 0)
    assert p == pytest.approx(2 * scipy.special.stdtr(3, -2 * means.mean() / means.std(ddof=1)), abs=0.02)
    assert sign_flip_test(scores, Replication("cells", np.arange(200), np.arange(200), 200), 0) < 0.001
