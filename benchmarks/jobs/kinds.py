"""Kinds of cell, against scikit-learn's Gaussian mixture on ln speed, turning and straightness, chosen by BIC.

The peer is quicker, since it needs no likelihood per track. The race is about who is right.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import scipy
from sklearn.mixture import GaussianMixture

import amoeboid
from amoeboid import Run
from amoeboid.analysis.data import Array, Tracks
from amoeboid.analysis.kinematics import outcome
from amoeboid.analysis.simulate.flawed import joined
from amoeboid.analysis.simulate.mixed import MIXTURES, SWITCHING, UNIFORM, Kind, mixed_cells
from benchmarks.race import Race

PEER = "scikit-learn"


def ours(datasets: Sequence[Tracks]) -> list[Run]:
    """On copies, which have not been diagnosed yet."""
    return [amoeboid.populations(copy(tracks)) for tracks in datasets]


def gaussian_mixture(datasets: Sequence[Tracks]) -> list[Array]:
    labels = []
    for tracks in datasets:
        speed, *others = (outcome(tracks, n).per_track for n in ("speed", "direction_autocorrelation", "straightness"))
        features = scipy.stats.zscore(np.nan_to_num(np.column_stack([np.log(speed), *others])))
        fits = [GaussianMixture(count, random_state=0).fit(features) for count in range(1, 6)]
        labels.append(fits[np.argmin([fit.bic(features) for fit in fits])].predict(features))
    return labels


def score(truths: Sequence[Array], labels: Sequence[Array]) -> tuple[float, float]:
    """The share of datasets with the right number of kinds, and that of wrong labels under the best matching."""
    tables = [pd.crosstab(truth, own).to_numpy() for truth, own in zip(truths, labels, strict=True)]
    wrong = [1 - own[scipy.optimize.linear_sum_assignment(-own)].sum() / own.sum() for own in tables]
    return np.mean([own.shape[0] == own.shape[1] for own in tables]), np.mean(wrong)


def check(datasets: Sequence[Tracks], runs: Sequence[Run], peers: Mapping[str, Sequence[Array]]) -> str:
    truths = [tracks.cells["true_kind"].to_numpy() for tracks in datasets]
    found = [run.tables["tracks"]["population"].to_numpy() for run in runs]
    own, theirs = score(truths, found), score(truths, peers[PEER])
    summary = f"right number {own[0]:.0%} against {theirs[0]:.0%}; wrong labels {own[1]:.1%} against {theirs[1]:.1%}"
    assert own[0] >= theirs[0] and own[1] <= theirs[1], summary
    return summary


def in_repeats(seed: int, kinds: Sequence[Kind]) -> Tracks:
    """Three repeats, which hold 0.5, 1 and 1.5 times the first kind's share."""
    rng, first, dishes = np.random.default_rng(seed), kinds[0].share, []
    for share in first * np.array([0.5, 1, 1.5]):
        others = [replace(own, share=own.share * (1 - share) / (1 - first)) for own in kinds[1:]]
        dishes.append(mixed_cells(rng, [replace(kinds[0], share=share), *others], 40))
    return joined(dishes, repeat=list("123"))


def check_shares(datasets: Sequence[Tracks], runs: Sequence[Run], peers: Mapping[str, Sequence[Array]]) -> str:
    """Also the errors in the first kind's share of the sample, where the number of kinds is right."""
    biases, errors = [], []
    for tracks, run in zip(datasets, runs, strict=True):
        kinds, first = run.tables["populations"], tracks.cells["true_kind"] == "1"
        if len(kinds) == tracks.cells["true_kind"].nunique():
            found = run.tables["repeats"].query("population == 1").set_index("repeat")["share"]
            biases.append(kinds["share"][0] - first.mean())
            errors.append((found - first.groupby(tracks.cells["repeat"]).mean()).abs().mean())
    shares = f"share bias {100 * np.mean(biases):+.1f} points; error of a repeat's share {100 * np.mean(errors):.1f}"
    return f"{check(datasets, runs, peers)}; {shares}"


def races() -> Iterator[Race]:
    def race(job: str, datasets: list[Tracks], checker: Callable[..., str] = check) -> Race:
        peers = {PEER: partial(gaussian_mixture, datasets)}
        return Race(job=job, ours=partial(ours, datasets), peers=peers, goal=0.1, check=partial(checker, datasets))

    single = [mixed_cells(seed, [kind]) for kind in (*UNIFORM.values(), SWITCHING["stop and go"]) for seed in range(3)]
    yield race("Kinds: 27 single populations of 120 tracks", single)
    for name, kinds in list(MIXTURES.items())[:4]:
        yield race(f"Kinds: {name}, 10 times 120 tracks", [in_repeats(seed, kinds) for seed in range(10)], check_shares)
    yield race("Kinds: three in 10,000 tracks", [mixed_cells(0, MIXTURES["still, slow and fast"], 10_000)])
