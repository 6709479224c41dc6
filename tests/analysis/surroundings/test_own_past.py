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
    design, response = [], []
    for cell, frame, axis in np.ndindex(20, 6, 2):
        own, weight = steps[cell, : frame + 3, axis], fit.weight[6 * cell] ** 0.5
        earlier = own[:frame] @ (7 / 8) ** np.arange(frame)[::-1] / 8
        shared = np.append(np.eye(6)[frame], tracks.position[9 * cell + frame + 2])
        design.append(weight * np.r_[own[-2], own[-3], earlier, np.outer(np.eye(2)[axis], shared).ravel()])
        response.append(weight * own[-1])
    coefficients = np.linalg.lstsq(np.array(design), response)[0]
    assert (fit.residual * fit.weight[:, None] ** 0.5).ravel() == pytest.approx(response - design @ coefficients)
    assert fit.gain == pytest.approx(1 - coefficients[:3].sum())


def test_the_mirror_rule_undoes_the_inward_drift_that_the_edge_of_the_view_feigns():
    tracks = Crowd(cells=2000, box=100, view=50, frames=100, time=1).film(0)

    def inwards(fit):
        scores = fit.scores(25 - tracks.position[fit.rows, :, None])
        return scores.sum() / np.linalg.norm(scores)

    fit = OwnPast.of(tracks)
    assert inwards(fit) > 6 and abs(inwards(fit.take(fit.stays_in_view()))) < 2.5


def test_few_repeats_get_students_test_and_many_cells_cannot_outvote_them():
    unit = np.repeat(np.arange(4), 50)
    scores = np.array([1.0, 2.0, 0.2, 3.0])[unit, None]
    p = sign_flip_test(scores, Replication("repeats", unit, np.arange(200), 4), 0)
    assert p == pytest.approx(scipy.stats.ttest_1samp([1, 2, 0.2, 3], 0).pvalue, abs=0.02)
    assert sign_flip_test(scores, Replication("cells", np.arange(200), np.arange(200), 200), 0) < 0.001
