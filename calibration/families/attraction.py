"""Whether cells move towards their neighbours. Truths are crowds of 60 frames, in which a step is about 3."""

from functools import partial

import numpy as np

from amoeboid.analysis.simulate import Crowd, flawed

from ..declare import Calibration, Outcome, coverage, covers, false_claim, finding, holds
from ..truths import stream

TOUCH = {"contact_distance": 12}
A_TO_B = {"between": "a,b", **TOUCH}
COARSE = {"time": 1, "velocity": 2.5, "noise": 1.2}
RING = "neighbours == 'all' and nearest == 18"


def crowd(flaw=lambda tracks, rng: tracks, share_b=0.0, **settings):
    def truth(seed, cells):
        others = round(share_b * cells)
        return flaw(Crowd(cells=cells - others, others=others, **settings).film(seed), stream(seed))

    return truth


bodies = partial(crowd, core=10)
pulled = partial(bodies, inertia=True)
two_kinds = partial(pulled, share_b=0.3, box=290)
places = partial(crowd, places=6, place_pull=2, inertia=True)
unbroken = partial(bodies, missing=0, breaks=0)


def repeats(pulls):
    def truth(seed, cells):
        rng = stream(seed)
        movies = [Crowd(cells=cells, core=10, inertia=True, pull=pull).film(rng) for pull in pulls(rng)]
        return flawed.joined(movies, repeat=list("123"))

    return truth


def shifted_monolayer(frames):
    return bodies(flawed.shifted_in_time, frames=frames, box=240, view=180, velocity=0.7, flow=-0.6, noise=0.4)


PLAIN = holds("verdict", "verdict in ('towards', 'away')")
ANY = holds("verdict", "verdict not in ('no evidence', 'too little data')")
NOTHING = [false_claim("any verdict", ANY), false_claim("a plain verdict", PLAIN)]
PLACE = [Outcome("any verdict", ANY), false_claim("a plain verdict", PLAIN)]
FLAT = [
    coverage(f"no drift at 18 to 24, {side}", covers("curve", RING.replace("all", side), 0))
    for side in ("all", "ahead")
]


def found(pull, at_all=0.0, plainly=0.0):
    way = "towards" if pull > 0 else "away"
    return [
        finding(f"{way}, or place", holds("verdict", f"verdict in ('{way}', '{way} or place')"), at_all),
        finding(way, holds("verdict", f"verdict == '{way}'"), plainly),
        coverage("the drift at 18 to 24", covers("curve", RING, np.round(0.98 * pull / 60, 6))),
    ]


given = partial(Calibration, "attraction", cells=80, runs=100, options=TOUCH)
derived = partial(given, runs=60, options={})

CALIBRATIONS = [
    given("independent cells", crowd(), [*NOTHING, *FLAT], runs=200),
    given("independent cells", crowd(box=100, view=90), NOTHING, cells=10, runs=200),
    given("coarse frames", crowd(**COARSE), NOTHING),
    given("a turning cue and a shaking stage", crowd(cue=1.5, shaking=0.5), NOTHING),
    given("dispersing clumps with a long memory", crowd(clumps=4, slow_velocity=1), NOTHING),
    given("hard cores, 240 frames", bodies(frames=240), NOTHING, runs=40),
    given("lost within 10, 240 frames", crowd(lost_within=10, frames=240), NOTHING, runs=40),
    given("b chases a; a to b", two_kinds(pull_ba=1, velocity_b=2.2), NOTHING, runs=60, options=A_TO_B),
    derived("hard cores", bodies(), NOTHING, runs=100),
    derived("hard cores", bodies(frames=30), NOTHING, cells=1500, runs=30),
    derived(
        "hard cores, contact given as their size",
        bodies(),
        NOTHING,
        cells=300,
        runs=30,
        options={"contact_distance": 10},
    ),
    derived("hard cores in 3-D", bodies(dimensions=3), NOTHING, cells=200),
    derived("20% tracked twice", bodies(flawed.doubled), NOTHING),
    derived("wrong links", unbroken(lambda tracks, _: flawed.nearest_linked(tracks), velocity=6), NOTHING),
    derived("a 5-point average", unbroken(lambda tracks, _: flawed.moving_average(tracks, 5)), NOTHING),
    derived("a stage that shakes by 2 µm", bodies(shaking=2), NOTHING),
    derived("15% of links broken", bodies(breaks=0.15), NOTHING),
    derived(
        "filled gaps, in pixels of 2", unbroken(lambda t, rng: flawed.gaps_filled(flawed.pixelated(t, 2), rng)), NOTHING
    ),
    derived("three repeats whose pulls average 0", repeats(lambda rng: rng.normal(0, 0.3, 3)), NOTHING),
    derived("a swirling flow", flawed.swirling, PLACE, cells=100, runs=40),
    given("converging flow", crowd(flow=1), PLACE),
    given("converging flow; a to b", two_kinds(flow=1), PLACE, options=A_TO_B),
    given("six hidden places", places(), PLACE, runs=300),
    given("six hidden places, 240 frames", places(frames=240), PLACE, runs=300),
    derived("hidden places and hard cores, 240 frames", places(frames=240, core=10, inertia=False), PLACE, runs=40),
    derived("hidden places on a drifting stage", places(lambda t, _: flawed.drifting(t, (1, 0)), place_pull=3), PLACE),
    derived("75 hidden places", places(places=75, core=10), PLACE, cells=1000, runs=20),
    derived(
        "a spreading monolayer, tracks shifted in time, 11 frames", shifted_monolayer(11), PLACE, cells=400, runs=40
    ),
    derived(
        "a spreading monolayer, tracks shifted in time, 30 frames", shifted_monolayer(30), PLACE, cells=400, runs=40
    ),
    *(given(f"pull {pull:+}", pulled(pull=pull), found(pull, 0.8)) for pull in (0.5, -0.5)),
    *(
        given(f"pull {pull:+}, 240 frames", pulled(pull=pull, frames=240), found(pull, 0.8, 0.9), runs=40)
        for pull in (0.5, -0.5)
    ),
    *(given(f"pull {pull:+} that acts at once", bodies(pull=pull), found(pull), runs=40) for pull in (0.5, -0.5)),
    given("pull +1", pulled(pull=1), found(1), runs=40),
    given("pull +0.5, coarse frames", pulled(pull=0.5, **COARSE), found(0.5), runs=40),
    given("pull -0.5 in 3-D", pulled(pull=-0.5, dimensions=3), found(-0.5), cells=200, runs=20),
    given("pull -0.5, three repeats", repeats(lambda rng: [-0.5] * 3), found(-0.5), runs=30),
    given("a drawn to b by 1", two_kinds(pull_ab=1), found(1), runs=40, options=A_TO_B),
    given("a drawn to immobile b by 1", two_kinds(pull_ab=1, velocity_b=0), found(1), runs=40, options=A_TO_B),
]
