"""Persistent walkers that may answer to each other and to their place, as a microscope would record them."""

from dataclasses import dataclass, replace

import numpy as np

from .. import Array, Tracks
from ..kinematics import pairs_within
from ..numerics import norms
from .flawed import noisy, shaken, with_gaps
from .flawed.cells import movie_of
from .flawed.recording import Seed
from .flawed.tracking import cut_before

SUBSTEPS = 5
WARM_UP = 15
SPACING = 290 / 80**0.5  # the side of the box, per cell along it
MARGIN = 40.0  # by which the box is wider than the view
SLOW_TIME = 20.0
CUE_TURN = 0.15  # SD of the cue's turn in a frame, in radians
CLUMP_SIZE = 15.0
A, B, PLACE = range(3)


@dataclass(frozen=True, kw_only=True)
class Crowd:
    """Ornstein-Uhlenbeck cells in a periodic box, of which the middle is seen. In µm, and frames of one minute.

    `Crowd(pull=0.5).film(seed)` gives the tracks. With `others` there are two kinds, "a" and "b" in the column `type`.

    Attributes
    ----------
    cells, others : how many of kind a and of kind b are in the box.
    box, view : their sides. By default the density is that of 80 cells in 290², and the view is 40 narrower.
    time, velocity, spread : the persistence time, the velocity's SD per axis, and the SD of ln speed between cells.
    velocity_b : that of kind b. At 0 it is immobile: nothing moves it.
    slow_velocity : the SD of a second velocity, which lasts 20 frames.
    pull, pull_ab, pull_ba, pull_bb : the drift towards each neighbour, times 1 / (1 + exp((r − reach) / 2)). `pull` is
        that of a towards a, and `pull_ab` that of a towards b. With `ahead_only`, cells feel only what lies ahead.
    inertia : drifts set in over the persistence time, as under a force, and not at once.
    core : the distance within which cells push each other apart.
    slowing : the factor on the speed of an a within `contact` of a b, or of any cell if there is one kind.
    places, place_pull, place_reach : unseen points that pull all cells, as a neighbour would.
    flow : the top speed of a smooth flow that converges on the middle.
    inwards : a drift of this speed towards the middle.
    cue : the speed of a drift that all cells share, and whose direction wanders.
    clumps : cells start in so many clumps, and are filmed at once.
    noise, shaking : the SDs of the localisation error and of the stage's.
    missing, breaks : the chances that a point is missed, and that a link breaks.
    lost_within : cells this close are not seen. They, and those that left the view, return under a new name.
    """

    cells: int = 80
    others: int = 0
    frames: int = 60
    dimensions: int = 2
    box: float | None = None
    view: float | None = None
    time: float = 3.0
    velocity: float = 2.2
    velocity_b: float = 1.0
    slow_velocity: float = 0.0
    spread: float = 0.4
    pull: float = 0.0
    pull_ab: float = 0.0
    pull_ba: float = 0.0
    pull_bb: float = 0.0
    reach: float = 30.0
    ahead_only: bool = False
    inertia: bool = False
    core: float = 0.0
    contact: float = 12.0
    slowing: float = 1.0
    places: int = 0
    place_pull: float = 0.8
    place_reach: float = 40.0
    flow: float = 0.0
    inwards: float = 0.0
    cue: float = 0.0
    clumps: int = 0
    noise: float = 0.7
    shaking: float = 0.0
    missing: float = 0.05
    breaks: float = 0.03
    lost_within: float = 0.0

    @property
    def side(self) -> float:
        return float(self.box or SPACING * (self.cells + self.others) ** (1 / self.dimensions))

    def film(self, seed: Seed) -> Tracks:
        """The recording. The view reaches from 0 to `view` along each axis."""
        rng, view = np.random.default_rng(seed), self.view or max(self.side - MARGIN, self.side / 2)
        path = self.paths(rng) - (self.side - view) / 2
        tracks = movie_of(path)
        if self.others:
            tracks = replace(tracks, cells=tracks.cells.assign(type=["a"] * self.cells + ["b"] * self.others))
        seen = np.asarray(((tracks.position >= 0) & (tracks.position <= view)).all(axis=1))
        if self.lost_within:
            seen[pairs_within(tracks.position, tracks.frame, self.lost_within)] = False
        tracks = tracks.take_rows(seen)
        lost = ~(norms(tracks.steps) < self.side / 2)  # unseen in the next frame, or once round the box
        tracks = cut_before(tracks, np.roll(lost, 1) | (rng.random(len(lost)) < self.breaks))
        tracks = noisy(with_gaps(tracks, rng, self.missing), rng, self.noise)
        return shaken(tracks, rng, self.shaking) if self.shaking else tracks

    def paths(self, rng: np.random.Generator) -> Array:
        """The true positions (cells, frames, dimensions), within the box."""
        from .crowd_kernel import TAIL, meet

        side, rules, used = self.side, self._rules(), np.arange(3) < self.dimensions
        kind = np.repeat([A, B, PLACE], [self.cells, self.others, self.places])
        size = np.array([self.velocity, self.velocity_b, 0])[kind] * rng.lognormal(0, self.spread, len(kind))
        size, mobile = np.outer(size * np.exp(-(self.spread**2) / 2), used), np.outer(size > 0, used)
        position = rng.uniform(0, side, size.shape) * used
        if self.clumps:
            centres = rng.uniform(side / 4, 3 * side / 4, (self.clumps, 3))[np.arange(len(kind)) % self.clumps]
            position = rng.normal(centres, CLUMP_SIZE) % side * used
        bins = int(side / (rules[..., 1].max() + TAIL))
        interacting = rules[..., 0].any() or self.core or self.slowing != 1
        times, sizes = np.array([self.time, SLOW_TIME]), np.array([1, self.slow_velocity / (self.velocity or 1)])
        kept = np.exp(-1 / (times[sizes > 0] * SUBSTEPS))[:, None, None]
        sizes = sizes[sizes > 0, None, None] * size
        velocities, angle = sizes * rng.standard_normal(sizes.shape), rng.uniform(0, 2 * np.pi)
        skipped, path, felt = 0 if self.clumps else WARM_UP, [], np.zeros_like(position)
        for _ in range(skipped + self.frames):
            path.append(position)
            angle += rng.normal(0, CUE_TURN)
            shared = self._field(position) + self.cue * np.array([np.cos(angle), np.sin(angle), 0])
            for kicks in np.sqrt(1 - kept**2) * sizes * rng.standard_normal((SUBSTEPS, *sizes.shape)):
                velocities = kept * velocities + kicks
                own, drift = velocities.sum(axis=0), shared
                if interacting:
                    pulled, push, pace = meet(
                        position, own, kind, rules, side, bins if bins > 2 else 1, float(self.core), self.ahead_only
                    )
                    own, drift = own * pace[:, None] + SUBSTEPS * push, shared + pulled
                felt = drift + kept[0] * (felt - drift) if self.inertia else drift
                position = (position + mobile * (own + felt) / SUBSTEPS) % side
        return np.stack(path[skipped:], axis=1)[: self.cells + self.others, :, : self.dimensions]

    def _field(self, position: Array) -> Array:
        to_middle = (self.side / 2 - position) * (np.arange(3) < self.dimensions)
        inwards = self.inwards * to_middle / norms(to_middle)[:, None]
        return inwards + self.flow * np.sin(2 * np.pi * to_middle / self.side)

    def _rules(self) -> Array:
        """As `meet` takes them."""
        pull, reach, share, contact, pace = rules = np.zeros((5, 3, 3))
        pull[:PLACE, :PLACE] = [[self.pull, self.pull_ab], [self.pull_ba, self.pull_bb]]
        reach[:PLACE, :PLACE] = np.maximum(self.reach * (pull[:PLACE, :PLACE] != 0), max(self.core, self.contact))
        if self.places:
            pull[:PLACE, PLACE], reach[:PLACE, PLACE] = self.place_pull, self.place_reach
        share[:PLACE, :PLACE] = 0.5
        share[A, B] = 0.5 if self.velocity_b else 1
        contact[A, B if self.others else A], pace[A] = self.contact, self.slowing
        return np.ascontiguousarray(np.moveaxis(rules, 0, -1))
