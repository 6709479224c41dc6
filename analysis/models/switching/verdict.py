"""Are there states? Two must beat both one state and a wandering speed, last long enough, and be the cells' own."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from ...data import Array
from ...kinematics.moments import crowds_of, shares_much
from ..walk import CONVINCING, advantage
from .chains import MOSTLY_SECOND, ONE_STATE, TWO_STATES, WANDERING
from .emission import NODES
from .fit import Fit
from .steps import Steps

Verdict = Literal["one state", "states", "speed varies", "unresolved"]
Reason = Literal["", "short tracks", "brief", "lasting", "wrong links", "shared", "not speed", "undecided"]

MOST_COMPARED = 20_000  # rows. With more, any slight misfit of all three chains would decide between them.
MARGIN = 0.01  # of the gain, per step
SHORTEST_DWELL, SHORTEST_DWELL_IN_STEPS = 3.0, 1.5  # frames, and steps of the stride
SHORTEST_SPAN = 6  # steps
OVER_WANDERING = 2.0  # the advantage that two states must have. Where speed does wander, theirs is mostly negative.
HINT = 0.25  # of the least gain. Wandering gets most of the gain of any two states, so below this they are not fitted.
FLEETING = 2.0  # steps, as many as one misplaced point spoils
LEAST_CHANGE = 0.1  # SD of ln speed along a track
OVER_WRONG_LINKS = 3  # times as many changes. A track that passes to another cell does change its speed.
SHARED = 0.4  # of the variance of the states


class Contest(NamedTuple):
    """`gain` is twice the difference in log-likelihood, and `advantage` that in standard errors over cells."""

    gain: float
    advantage: float

    @classmethod
    def of(cls, better: Fit, worse: Fit) -> "Contest":
        return cls(2 * float(np.sum(better.log_likelihood - worse.log_likelihood)), advantage(better, worse))


@dataclass(frozen=True, eq=False)
class Rivals:
    """The three chains, each fitted when it is first needed, and on a sample of many steps."""

    steps: Steps

    @cached_property
    def sample(self) -> Steps:
        return self.steps.sample(MOST_COMPARED)

    @cached_property
    def _first_wandering(self) -> Fit:
        return Fit.at(WANDERING, self.sample, {"speed_change": 0.3}).warmed().best()

    @cached_property
    def wandering(self) -> Fit:
        """Where two states lead, it gets a second start from them, so that they cannot win against a stuck search."""
        first, two = self._first_wandering, self.two.named
        if Contest.of(self.two, first).advantage <= OVER_WANDERING:
            return first
        start = two | {"steady": np.clip(two["steady_2"], -3, 2), "wander_time": min(two["dwell_1"], two["dwell_2"])}
        for name in ("speed", "time"):
            start |= {name: two[f"{name}_2"] - 0.3, f"{name}_change": 0.5}
        return max(first, Fit.at(WANDERING, self.sample, start).best(), key=lambda fit: fit.log_likelihood.sum())

    @cached_property
    def two(self) -> Fit:
        """State 1 is the slower."""
        found = Fit.at(TWO_STATES, self.sample, {"speed_1": -1, "speed_2": 0.2}).warmed().best(0.1).named
        if found["speed_1"] > found["speed_2"]:
            found = {name.translate(str.maketrans("12", "21")): value for name, value in found.items()}
        return Fit.at(TWO_STATES, self.sample, found)

    @cached_property
    def one(self) -> Fit:
        """The best account of cells that differ from each other, but never change."""
        return max(self._unchanging, self.two.frozen, self.wandering.frozen, key=lambda fit: fit.log_likelihood.sum())

    @cached_property
    def _unchanging(self) -> Fit:
        start = self._first_wandering.named | {"speed_change": 0.1, "time_change": 0.2, "tails": -3}
        return Fit.at(ONE_STATE, self.sample, start).best(tolerance=0.5)

    @cached_property
    def states(self) -> Fit:
        """`two`, on all the steps."""
        return self.two if self.sample is self.steps else Fit(TWO_STATES, self.steps, self.two.point).best(0.3)

    @cached_property
    def fast(self) -> Array:
        """For each row of the tracks, the chance that the step which starts there is mostly in state 2."""
        value = np.outer(MOSTLY_SECOND, np.arange(NODES) > 0)
        return self.steps.on_rows(self.states.run(value=value).mean.clip(0, 1))

    @property
    def least_gain(self) -> float:
        return max(5 * np.log(self.sample.count), MARGIN * self.sample.count)

    @property
    def reach(self) -> tuple[float, float]:
        """The dwell times that the tracks can show, in steps."""
        return max(SHORTEST_DWELL / self.steps.stride, SHORTEST_DWELL_IN_STEPS), self.steps.span / 2

    @cached_property
    def contests(self) -> dict[str, Contest]:
        """Those of two states are NaN if a wandering speed shows that there is nothing for them to gain."""
        wandering, unfought = Contest.of(self._first_wandering, self._unchanging), Contest(np.nan, np.nan)
        hinted = wandering.gain > HINT * self.least_gain
        return {
            "two_over_one": Contest.of(self.two, self.one) if hinted else unfought,
            "wandering_over_one": Contest.of(self.wandering, self.one) if hinted else wandering,
            "two_over_wandering": Contest.of(self.two, self.wandering) if hinted else unfought,
        }

    @cached_property
    def verdict(self) -> tuple[Verdict, Reason]:
        if self.steps.span < SHORTEST_SPAN:
            return "unresolved", "short tracks"
        *over_one, rivalry = self.contests.values()
        two, wandering = (own.advantage > CONVINCING and own.gain > self.least_gain for own in over_one)
        if two and rivalry.advantage > OVER_WANDERING:
            return ("unresolved", doubt) if (doubt := self._doubt_of_states()) else ("states", "")
        if not (two or wandering):
            return "one state", ""
        change, time = (self.wandering.values[name] for name in ("speed_change", "wander_time"))
        if abs(change) < LEAST_CHANGE:
            # What is forgotten within a step only shapes the distribution of single steps.
            return ("one state", "brief") if time < 1 else ("unresolved", "not speed")
        if time < FLEETING or self._mislinked(1 / time):
            return "unresolved", "brief" if time < FLEETING else "wrong links"
        return "speed varies", "" if Contest.of(self.wandering, self.two).advantage > OVER_WANDERING else "undecided"

    def _doubt_of_states(self) -> Reason:
        dwells, (shortest, longest) = [self.two.values[name] for name in TWO_STATES.lasting], self.reach
        if not shortest < min(dwells) < longest:
            return "brief" if min(dwells) <= shortest else "lasting"
        return "wrong links" if self._mislinked(2 / sum(dwells)) else "shared" if self._shared else ""

    def _mislinked(self, changes: float) -> bool:
        """Whether wrong links, even too few to count as a flaw, could make so many changes per step."""
        diagnosis = self.steps.recording.diagnosis
        shares = np.nan_to_num(diagnosis.evidence["wrong links"].size)[diagnosis.tracks.movie_index[self.steps.track]]
        return bool(changes < OVER_WRONG_LINKS * self.steps.stride * shares.mean())

    @property
    def _shared(self) -> bool:
        """Whether the cells of a movie switch together, as when the focus, the frame rate or the medium changes."""
        crowds = crowds_of(self.steps.recording.tracks)
        return crowds is not None and shares_much([self.fast - np.nanmean(self.fast)], crowds, SHARED)
