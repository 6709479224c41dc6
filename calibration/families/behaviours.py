"""States within a track. Unless stated: tracks of 30 to 60 frames, noise of 0.2, and an SD of ln speed of 0.4."""

from dataclasses import replace
from functools import partial

import numpy as np

from amoeboid.analysis.simulate import flawed
from amoeboid.analysis.simulate.mixed import GO, MIXTURES, STOP, SWITCHING, Kind, State, mixed_cells

from ..declare import Calibration, Outcome, coverage, false_claim, finding, holds, rows
from ..truths import RECORDINGS, stream
from .unforeseen import MINUTE, RECORDINGS as UNFORESEEN

STOP_AND_GO, TWOFOLD = SWITCHING["stop and go"], SWITCHING["twofold speed"]
OTHER_STATES = "stop and steady runs", "meander and run"


def of(*kinds, lengths=(30, 60), **changes):
    return lambda seed, cells: mixed_cells(seed, kinds, cells, lengths, **changes)


def plain(time=3, steady=False, **changes):
    return Kind((State(1, time, steady=steady),), **{"spread": 0.4, **changes})


def any_of(*truths):
    """Each run takes one of these."""
    return lambda seed, cells: truths[seed % len(truths)](seed, cells)


def mislinked(seed, cells):
    """In a crowd, where about 2% of the links go wrong."""
    return flawed.nearest_linked(flawed.walkers(seed, cells, velocity=3, field=27 * cells**0.5, spread=0.5))


def blurred_in_spells(seed, cells):
    """Each cell's noise switches between 0.2 and 1, every 12 frames on average."""
    tracks = mixed_cells(seed, [Kind((State(1, 3, 12),) * 2, spread=0.4)], cells, (30, 60))
    return flawed.noisy(tracks, stream(seed), np.where(tracks.columns["true_state"] == 2, 1, 0)[:, None])


def filmed_badly(seed, cells):
    tracks, rng = of(STOP_AND_GO)(seed, cells), stream(seed)
    return flawed.pixelated(flawed.gaps_filled(flawed.shaken(tracks, rng, 1.0), rng, 0.05), 0.3)


def smoothed(seed, cells):
    return flawed.moving_average(of(STOP_AND_GO, gaps=0)(seed, cells), 3)


def lightly_smoothed(seed, cells):
    return flawed.exponential_average(of(STOP_AND_GO, gaps=0)(seed, cells), 0.5 + 0.3 * stream(seed).random())


def in_repeats(seed, cells):
    """Four repeats, whose ln dwell times each have an SD of 0.25."""
    rng, dishes = np.random.default_rng(seed), []
    for stop, go in rng.lognormal(0, 0.25, (4, 2)):
        states = replace(STOP, dwell=STOP.dwell * stop), replace(GO, dwell=GO.dwell * go)
        dishes.append(of(replace(STOP_AND_GO, states=states))(rng, cells))
    return flawed.joined(dishes, repeat=list("abcd"))


def said(verdict):
    return holds("verdict", f"verdict == '{verdict}'")


def within(quantity, state, value):
    low, high = f"{quantity}_low", f"{quantity}_high"
    return holds("states", f"{low} <= {value} <= {high}", f"state == {state} and {low} <= {high}")


def labelled(most):
    def question(run):
        if len(rows(run, "states")) < 2:
            return None
        both = rows(run, "frames").merge(run.tracks.to_table())
        return np.mean(both["state"] != both["true_state"]) <= most

    return Outcome(f"at most {most:.0%} of the steps are mislabelled", question)


def recovered(kind, at_least=0.93):
    slow, fast = (state.dwell for state in kind.states)
    return [
        finding("states", said("states"), at_least),
        coverage("slow dwell time", within("dwell_time", 1, slow * MINUTE)),
        coverage("fast dwell time", within("dwell_time", 2, fast * MINUTE)),
        coverage("share", within("share", 2, fast / (slow + fast))),
    ]


NO_STATES = [false_claim("states", said("states"))]
ONE_STATE = [*NO_STATES, finding("one state", said("one state"), 0.93)]
VARIES = [*NO_STATES, finding("speed varies", said("speed varies"))]
FLAWED = [*NO_STATES, false_claim("speed varies", said("speed varies"))]
FOUND = [finding("states", said("states"))]
WANDERING = any_of(of(plain(wander=0.5)), of(plain(wander=1)), of(plain(6, wander=0.5, second_time=0.7)))
QUICK = any_of(of(plain(wander=0.35, wander_time=5)), of(plain(10, wander=0.5, wander_time=5), noise=0.05))
HARDER = any_of(of(STOP_AND_GO, dimensions=3), of(STOP_AND_GO, noise=0.5), of(STOP_AND_GO, outliers=0.01))
FILMED = any_of(filmed_badly, smoothed)
ANY_FLAW = any_of(*RECORDINGS.values(), *UNFORESEEN.values())
behaviours = partial(Calibration, "behaviours")

CALIBRATIONS = [
    behaviours("steady speed", of(plain(steady=True)), ONE_STATE, 100, 30),
    behaviours("one persistence time, or two", any_of(of(plain()), of(plain(6, second_time=0.7))), ONE_STATE, 100, 60),
    behaviours("ln speed wanders by 0.5 or 1, over 10 frames", WANDERING, VARIES, 100, 60),
    behaviours("stop and go", of(STOP_AND_GO), [*recovered(STOP_AND_GO), labelled(0.09)], 100, 30),
    behaviours("twofold speed", of(TWOFOLD), recovered(TWOFOLD, 0.7), 100, 30),
    *(behaviours("any of 16 flawed recordings", ANY_FLAW, FLAWED, *size) for size in ((8, 60), (60, 48), (1000, 8))),
    *(behaviours(name, of(SWITCHING[name]), recovered(SWITCHING[name]), 100, 20) for name in OTHER_STATES),
    *(behaviours("speed wanders over 5 frames", QUICK, VARIES, *size) for size in ((8, 60), (100, 20), (2000, 5))),
    behaviours("1% of points have tenfold noise", of(plain(), outliers=0.01), FLAWED, 100, 15),
    behaviours("2% of the links are wrong", mislinked, FLAWED, 100, 15),
    behaviours("noise is fivefold in spells", blurred_in_spells, FLAWED, 100, 15),
    behaviours("stop and go", of(STOP_AND_GO), recovered(STOP_AND_GO, 0), 8, 60),
    behaviours("stop and go in four unequal repeats", in_repeats, recovered(STOP_AND_GO), 25, 20),
    behaviours("unequal persistence and noise", of(plain(time_spread=0.7), noise_spread=0.3), FLAWED, 100, 15),
    behaviours("a steady speed wanders by 0.5", of(plain(steady=True, wander=0.5)), VARIES, 100, 15),
    behaviours("kinds that never switch", any_of(*(of(*own) for own in MIXTURES.values())), FLAWED, 100, 15),
    behaviours("stop and go; 3-D, noise of 0.5, or outliers", HARDER, recovered(STOP_AND_GO), 100, 21),
    behaviours("stop and go; smoothed, or shaken with pixels and filled gaps", FILMED, recovered(STOP_AND_GO), 100, 16),
    behaviours("stop and go; an exponential average", lightly_smoothed, recovered(STOP_AND_GO, 0), 100, 100),
    behaviours("cells' speeds differ a hundredfold", of(plain(spread=1.2)), FLAWED, 100, 15),
    behaviours("cells' speeds differ a hundredfold, and wander", of(plain(spread=1.2, wander=0.5)), VARIES, 100, 15),
    behaviours("cells' speeds differ a hundredfold; stop and go", of(replace(STOP_AND_GO, spread=1.2)), FOUND, 100, 15),
]
