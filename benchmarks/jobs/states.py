"""States within a track, against hmmlearn's Gaussian hidden Markov model: labels, and the number of states."""

from copy import copy
from functools import cache, partial
from itertools import product

import numpy as np
import pandas as pd
from hmmlearn.hmm import GaussianHMM

from amoeboid import SwitchingModel
from amoeboid.analysis.simulate.mixed import SWITCHING, UNIFORM, mixed_cells
from benchmarks.race import Race

PEER = "hmmlearn"
STEADY, SEEDS = "stop and steady runs", 3
SHAPES = {"speed": np.positive, "root speed": np.sqrt, "ln speed": np.log}
INPUTS = list(product(SHAPES, (0, 0.5, 1), (1, 3)))  # and the power of the cell's mean speed, and the steps averaged


@cache
def series(tracks, shape, power, width):
    """The values and the lengths that hmmlearn takes. It knows no gaps, so steps join across them."""
    speed = pd.Series(np.linalg.norm(tracks.steps[tracks.has_step], axis=1))
    by_cell = speed.groupby(tracks.cell_index[tracks.has_step])
    speed = by_cell.rolling(width, min_periods=1, center=True).mean().to_numpy() / by_cell.transform("mean") ** power
    return SHAPES[shape](speed.to_numpy())[:, None], by_cell.size().to_numpy()


def fitted(data, states):
    """With its faster implementation, and enough iterations to converge."""
    return GaussianHMM(states, n_iter=100, implementation="scaling", random_state=0).fit(*data)


def their_labels(data):
    model = fitted(data, 2)
    return model.predict_proba(*data)[:, model.means_.argmax()] > 0.5


def our_labels(tracks):
    """From a copy, which has not been diagnosed yet."""
    return SwitchingModel(copy(tracks)).rivals.fast[tracks.has_step] > 0.5


def wrong(tracks, labels):
    return np.mean(labels != (tracks.columns["true_state"][tracks.has_step] == 2))


def fewer_errors(cases, ours, peers):
    """`cases` has the name and the tracks of each dataset."""
    rows = [
        (name, wrong(tracks, a), wrong(tracks, b))
        for (name, tracks), a, b in zip(cases, ours, peers[PEER], strict=True)
    ]
    means = pd.DataFrame(rows).groupby(0, sort=False).mean()
    summary = "wrong steps: " + "; ".join(f"{name} {a:.1%} against {b:.1%}" for name, a, b in means.itertuples())
    assert (means[1] <= 0.8 * means[2]).all(), summary
    return summary


def labelling(job, truths):
    cases, inputs = [], []
    for name, (kind, settings) in truths.items():
        own = [mixed_cells(seed, [kind], 100, (30, 60), **settings) for seed in range(SEEDS)]
        # The peer gets the best of 18 inputs, chosen with the true labels of the first dataset.
        best = min(INPUTS, key=lambda shape, first=own[0]: wrong(first, their_labels(series(first, *shape))))
        cases += [(name, tracks) for tracks in own]
        inputs += [series(tracks, *best) for tracks in own]
    return Race(
        job=f"Labels of states, {job}: {len(cases)} datasets of 100 tracks",
        ours=lambda: [our_labels(tracks) for _, tracks in cases],
        peers={PEER: lambda: list(map(their_labels, inputs))},
        goal=1,
        check=partial(fewer_errors, cases),
    )


def their_count(data):
    return 1 + int(np.argmin([fitted(data, states).bic(*data) for states in (1, 2, 3)]))


def right_verdict(truth, ours, peers):
    summary = f"{ours}; hmmlearn's BIC prefers {peers[PEER]} states"
    assert ours == truth, summary
    return summary


def races():
    truths = {name: (kind, {}) for name, kind in SWITCHING.items()}
    steady = {STEADY: truths.pop(STEADY)}
    truths |= {name: (SWITCHING["stop and go"], {name: value}) for name, value in (("noise", 0.5), ("outliers", 0.01))}
    yield labelling("five truths", truths)
    yield labelling("steady runs", steady)
    for truth, kind in (("states", SWITCHING["stop and go"]), ("one state", UNIFORM["log-normal speeds"])):
        tracks = mixed_cells(0, [kind], 100, (30, 60))
        yield Race(
            job=f"Verdict on cells with {truth}, 100 tracks",
            ours=lambda tracks=tracks: SwitchingModel(copy(tracks)).rivals.verdict[0],
            peers={PEER: partial(their_count, series(tracks, "ln speed", 1, 1))},
            goal=1,
            check=partial(right_verdict, truth),
        )
