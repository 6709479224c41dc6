"""The same experiments, with groups of cells, a measurement, two factors or doses."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import scipy

from amoeboid.analysis.numerics import cell_means, run_starts
from amoeboid.analysis.simulate import flawed
from amoeboid.analysis.simulate.mixed import GO, STOP, Kind, State, mixed_cells

from .. import experiments as lab
from ..declare import Calibration, coverage, covers, false_claim, finding, significant

SQUARE = ("WT DMSO", "WT drug", "KO DMSO", "KO drug")
DOSES = ("DMSO", "drug 10 nM", "drug 100 nM", "drug 1 µM", "drug 10 µM")


def named(seed, cells, names, conditions, both=None, **settings):
    tracks = lab.experiment(seed, cells, [lab.Condition(**(both or {}) | own) for own in conditions], **settings)
    new = dict(zip(tracks.conditions, names, strict=True))
    return replace(tracks, cells=tracks.cells.assign(condition=tracks.cells["condition"].map(new)))


def chances(tracks, shares, rng):
    """Each track's, from its condition's share. The log odds of repeats differ by 0.4, and of dishes by 0.2."""
    condition, repeat, movie = (pd.factorize(tracks.cells[label])[0] for label in ("condition", "repeat", "movie"))
    shifts = rng.normal(0, 0.4, repeat.max() + 1)[repeat] + rng.normal(0, 0.2, movie.max() + 1)[movie]
    return scipy.special.expit(scipy.special.logit(shares)[condition] + shifts)


def typed(seed, cells, shares, broken=False, names=("control", "drug"), **settings):
    """Cells of types A and B. If `broken`, each track of type B in the last condition is in four pieces."""
    tracks, rng = named(seed, cells, names, [{}] * len(names), frames=12, **settings), np.random.default_rng([seed, 1])
    labels = tracks.cells.assign(type=np.where(rng.random(len(tracks.cells)) < chances(tracks, shares, rng), "B", "A"))
    cut = ((labels["type"] == "B") & (labels["condition"] == names[-1])).to_numpy()[tracks.cell_index] & broken
    starts = run_starts(tracks.cell_index, cut * (tracks.frame // 3))
    labels = labels.iloc[tracks.cell_index[starts[:-1]]].reset_index(drop=True)
    return replace(tracks, starts=starts, cells=labels.assign(cell=labels.index.astype(str)))


def in_contact(seed, cells, shares, **settings):
    """A column `contact`, which is drawn afresh every ten frames."""
    tracks, rng = lab.drug(seed, cells, **{"treated": None} | settings), np.random.default_rng([seed, 1])
    draws = rng.random((len(tracks.cells), tracks.frame.max() // 10 + 1))[tracks.cell_index, tracks.frame // 10]
    return replace(tracks, columns={"contact": 1.0 * (draws < chances(tracks, shares, rng)[tracks.cell_index])})


def of_kinds(seed, cells, kinds, values, repeats=5, flaw=None):
    """`kinds(value)` are those of a dish. Its log odds differ as in `chances`, and the drug's have the `flaw`."""
    rng = np.random.default_rng(seed)
    odds = scipy.special.logit(values)[:, None] + rng.normal(0, 0.4, repeats) + rng.normal(0, 0.2, (2, repeats))
    dishes = [mixed_cells(rng, kinds(share), cells, (30, 50), gaps=0) for share in scipy.special.expit(odds).ravel()]
    dishes[repeats:] = [flaw(own, rng) if flaw else own for own in dishes[repeats:]]
    labels = {"condition": np.repeat(["control", "drug"], repeats), "repeat": np.tile(range(repeats), 2).astype(str)}
    return flawed.joined(dishes, **labels)


def some_still(share):
    return Kind((State(0),), share), Kind(share=1 - share)


def some_stops(share):
    return [Kind((replace(STOP, dwell=20 * share), replace(GO, dwell=20 * (1 - share))), spread=0.4)]


def noisier(tracks, rng):
    return flawed.noisy(tracks, rng, 0.3)


def with_reporter(seed, cells, coupling=0.0, fading=1.0, repeats=3):
    """Its logarithm follows each cell's mean speed by `coupling`. Both end `fading` times as high."""
    tracks, rng = lab.experiment(seed, cells, [lab.Condition()], repeats), np.random.default_rng([seed, 1])
    fade = fading ** (tracks.frame / 40)
    steps = np.nan_to_num(tracks.steps) * fade[:, None]
    speed = np.log(cell_means(np.linalg.norm(tracks.steps, axis=1), tracks.starts))
    level = coupling * speed + rng.normal(0, 0.3, len(speed)) + rng.normal(0, 0.5, repeats)[tracks.movie_index]
    wander = scipy.signal.lfilter([0.1], [1, -0.9], rng.standard_normal(len(fade)))
    reporter = np.exp(level[tracks.cell_index] + wander) * fade
    return replace(
        tracks,
        position=tracks.position[tracks.starts[tracks.cell_index]] + _travelled(steps, tracks),
        columns={"reporter": reporter},
    )


def _travelled(steps, tracks):
    before = steps.cumsum(axis=0) - steps
    return before - before[tracks.starts[tracks.cell_index]]


compare = partial(Calibration, "compare")
SPEED = {"measures": "speed"}
interacts = significant("factors", "term == 'interaction'")
NO_INTERACTION = [false_claim("an interaction", interacts)]
trend = significant("trend")
NO_TREND = [false_claim("a trend", trend)]
shares_differ = significant("comparison", "kind == 'share'")
SAME_SHARES = [false_claim("any difference", significant("comparison"))]
OTHER_SHARES = [finding("shares differ", shares_differ)]
BY_TYPE, BY_SPEED = SPEED | {"group_by": "type"}, SPEED | {"group_by": "speed > 3"}
HALVES = [{}, {"speed": 0.5}, {"speed": 0.5}, {"speed": 0.25}]


def square(about, outcomes, conditions, runs, cells=30, **settings):
    truth = partial(named, names=SQUARE, conditions=conditions, **settings)
    return compare(f"two factors, {about}", truth, outcomes, cells, runs, SPEED)


def doses(about, outcomes, conditions, runs, **settings):
    return compare(
        f"five doses, {about}",
        partial(named, names=DOSES, conditions=conditions, **settings),
        outcomes,
        30,
        runs,
        SPEED,
    )


def types(about, outcomes, shares, runs, cells=50, **settings):
    return compare(f"two types, {about}", partial(typed, shares=shares, **settings), outcomes, cells, runs, BY_TYPE)


def by_speed(about, outcomes, treated, runs):
    truth = partial(lab.drug, treated=treated, repeats=5)
    return compare(f"groups by speed, {about}", truth, outcomes, 50, runs, BY_SPEED)


def contact(about, outcomes, shares, runs, **settings):
    truth = partial(in_contact, shares=shares, **settings)
    return compare(f"time in contact, {about}", truth, outcomes, 50, runs, {"measures": "contact > 0"})


def fitted(about, outcomes, shares, runs, **settings):
    """The shares of what a model finds: a kind, and a state."""
    truth = partial(of_kinds, values=shares, **settings)
    by_kind, by_state = SPEED | {"group_by": "population"}, {"measures": "fast_state"}
    return [
        compare(f"still cells, {about}", partial(truth, kinds=some_still), outcomes, 25, runs, by_kind),
        compare(f"time in the slow state, {about}", partial(truth, kinds=some_stops), outcomes, 12, runs, by_state),
    ]


def relation(about, outcomes, runs, cells=50, **settings):
    return Calibration("relation", about, partial(with_reporter, **settings), outcomes, cells, runs)


COVERED = coverage("interaction", covers("factors", "term == 'interaction'", 0))
ELSEWHERE = [{"repeats": range(4)}] * 2 + [{"repeats": range(4, 7)}, {"repeats": range(4, 7), "dish_spread": 0.24}]
RELATED = [false_claim("a relation", significant())]

CALIBRATIONS = [
    square("each halves the speed", [*NO_INTERACTION, COVERED], HALVES, 200),
    square("each halves the speed, noise of 1, 5 repeats", NO_INTERACTION, HALVES, 100, both={"noise": 1}, repeats=5),
    square("no effect, KO on other days and one condition erratic", NO_INTERACTION, ELSEWHERE, 60, 10, repeats=7),
    square(
        "the drug halves the speed of WT alone",
        [finding("the interaction", interacts)],
        [{}, {"speed": 0.5}, {}, {}],
        30,
    ),
    doses("no effect, the highest erratic", NO_TREND, [{}] * 4 + [{"dish_spread": 0.24}], 100),
    doses(
        "no effect, noise rising from 0.3 to 0.9", NO_TREND, [{"noise": own} for own in np.linspace(0.3, 0.9, 5)], 40
    ),
    doses("speed falling by 30%", [finding("the trend", trend)], [{"speed": 0.7 ** (n / 4)} for n in range(5)], 30),
    types("30% in both", SAME_SHARES, [0.3, 0.3], 60),
    types("30% in both, the tracks of one broken in one", SAME_SHARES, [0.3, 0.3], 20, broken=True, repeats=5),
    types("30% and 60%, 5 repeats", OTHER_SHARES, [0.3, 0.6], 20, repeats=5),
    by_speed("no effect, 10 frames and more noise in one", SAME_SHARES, {"flaws": [lab.ended(10)], "noise": 0.8}, 20),
    by_speed("speed halved", OTHER_SHARES, {"speed": 0.5}, 20),
    contact(
        "30% in both, one smoothed and cut short",
        SAME_SHARES,
        [0.3, 0.3],
        100,
        treated={"flaws": [lab.smoothed, lab.ended(15)]},
    ),
    contact("30% and 50%, 3 repeats", OTHER_SHARES, [0.3, 0.5], 30),
    *fitted("30% in both, 5 repeats, one noisier", SAME_SHARES, [0.3, 0.3], 30, flaw=noisier),
    *fitted("30% and 60%, 5 repeats", OTHER_SHARES, [0.3, 0.6], 10),
    relation("unrelated, both fading, one movie", RELATED, 100, fading=0.5, repeats=1),
    relation("a correlation of 0.45, 3 repeats", [finding("the relation", significant())], 30, coupling=0.45),
]
