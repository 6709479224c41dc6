"""Tracks as a walk that switches between two states: the model that `behaviours` fits, and Model check simulates."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ... import Array, Tracks
from ...kinematics import SECTOR_AXES, Sector
from ...quality import Filming, diagnose
from ...result import single_threaded_blas
from ..fitted import FittedModel, SectorModel
from ..linear import fit_supported
from ..walk import PersistentWalk
from .chains import bounded_time, node_factors, node_slowness, node_weights
from .steps import Steps, less_drift
from .verdict import Rivals


class SwitchingWalk(NamedTuple):
    """A typical cell along one axis, in frames. The first four fields have a value for each state.

    Attributes
    ----------
    speed : the SD of the velocity.
    steady : the share of its variance that has a constant size, and only turns.
    memory : the chance that the direction survives a switch.
    """

    speed: Array
    time: Array
    steady: Array
    dwell: Array
    memory: float

    @property
    def as_walk(self) -> PersistentWalk:
        """The walk with two times that has the same covariances."""
        rates = np.diag(1 / self.time + 1 / self.dwell) - self.memory / np.sqrt(self.dwell.prod()) * (1 - np.eye(2))
        decay, modes = np.linalg.eigh(rates)
        variances = (self.speed * np.sqrt(self.dwell / self.dwell.sum()) @ modes) ** 2
        return PersistentWalk(tuple(1 / decay), tuple(variances / decay))


@dataclass(frozen=True, kw_only=True, eq=False)
class SwitchingSector(SectorModel):
    """The velocity in xy, or along z."""

    model: "SwitchingModel"

    @property
    def rates(self) -> Array:
        return 1 / np.array(self.model.walk.as_walk.times)

    @property
    def long_time_diffusivity(self) -> Array:
        return np.array([[self._strength * self.model.walk.as_walk.diffusion]])

    def covariance(self, lags: ArrayLike) -> Array:
        """Of cells with the typical persistence times, before any smoothing or rounding."""
        walk, noise = self.model.walk.as_walk, np.linalg.norm(self.model.noise[SECTOR_AXES[self.sector.m]])
        walk = PersistentWalk(walk.times, tuple(self._strength * own for own in walk.diffusions), float(noise))
        return walk.step_covariance(np.atleast_1d(lags))[:, None, None]

    def draw(self, rng: np.random.Generator, replicates: int, like: Tracks | None) -> tuple[Array, Array]:
        steps = [self.model.simulate(rng, like).steps[:, SECTOR_AXES[self.sector.m]] for _ in range(replicates)]
        w = np.ascontiguousarray(steps).view(complex if self.sector.is_complex else float)
        return np.empty((*w.shape[:2], 0), w.dtype), w

    @property
    def _strength(self) -> float:
        """The sector's variance, over that of one axis of a typical cell."""
        model = self.model
        cells = np.average(model.node_chances @ model.nodes[:, 0] ** 2, weights=model.tracks.lengths)
        return cells * np.mean(np.sum(model.to_lab[..., SECTOR_AXES[self.sector.m]] ** 2, axis=(1, 2)))


class SwitchingModel(FittedModel):
    """A persistent walk with two states, each with its speed, persistence time and dwell time.

    It has two whatever the data. Ask `rivals.verdict` whether they are real before reporting any of its numbers.
    """

    name = "walk that switches between two states"

    @cached_property
    def rivals(self) -> Rivals:
        return Rivals(Steps.of(self.tracks, self.options.seed))

    @cached_property
    def walk(self) -> SwitchingWalk:
        values, steps = self._values, self.rivals.steps
        speed, time, steady, dwell = (
            np.array([values[f"{name}_1"], values[f"{name}_2"]]) for name in ("speed", "time", "steady", "dwell")
        )
        speed, time, dwell = (
            speed * steps.length / steps.stride,
            bounded_time(time) * steps.stride,
            dwell * steps.stride,
        )
        # The likelihood sees the velocity's kurtosis, which goes with the square of the steady share.
        return SwitchingWalk(speed, time, np.sqrt(steady), dwell, float(values["memory"]))

    @cached_property
    def nodes(self) -> Array:
        """(nodes, 2): the factors that a cell may have on its speeds and on its persistence times."""
        return np.column_stack([node_factors(self._values), node_slowness(self._values)])

    @cached_property
    def node_chances(self) -> Array:
        """(tracks, nodes), from each track's longest series."""
        steps, chances = self.rivals.steps, np.tile(node_weights(self._values), (len(self.tracks.cells), 1))
        order = np.argsort(np.diff(steps.starts), kind="stable")
        chances[steps.track[steps.starts[order]]] = self.rivals.states.run().nodes[order]
        return chances

    @cached_property
    def noise(self) -> Array:
        """Its SD along each axis of the lab, before smoothing and rounding."""
        steps, diagnosis = self.rivals.steps, diagnose(self.tracks)
        lens = steps.recording.lens
        variance = (self._values["noise"] * steps.length) ** 2 - steps.dither - lens.rounding_variance
        noise = np.full(self.tracks.dimensions, np.sqrt(max(variance, 0) / lens.overlap.max()))
        if not steps.recording.flattened:
            noise[2:] = np.nan_to_num(diagnosis.noise[:, 2:]).mean(axis=0)
        return noise

    @cached_property
    def to_lab(self) -> Array:
        """(movies, simulated axes, dimensions). z moves as x and y do, but at a speed of its own."""
        recording = self.rivals.steps.recording
        if recording.flattened or self.tracks.dimensions == 2:
            return recording.along
        steps = np.nan_to_num(self._less_drift[0])
        motion = np.sum(steps**2, axis=0) + 2 * np.sum(steps[1:] * steps[:-1], axis=0)  # noise drops out of this sum
        height = np.sqrt(motion[2] / motion[:2].mean()) if motion.min() > 0 else 0
        return np.tile(np.diag([1, 1, height]), (len(recording.along), 1, 1))

    @cached_property
    def filming(self) -> Filming:
        return self.rivals.steps.recording.filming(None) or Filming(tracks=self.tracks)

    def fit_sector(self, sector: Sector) -> SectorModel:
        """Shapes and measurements do not switch, and get the linear model."""
        if not sector.is_lab_velocity:
            return fit_supported(sector, self.options)
        return SwitchingSector(sector=sector, model=self)

    def paths(self, rng: np.random.Generator, like: Tracks | None) -> Array:
        from .path_kernel import switching_paths

        tracks, walk = like or self.tracks, self.walk
        if like:
            cells, movie = np.ones((len(like.cells), 2)), np.zeros(len(like.frame), int)
        else:
            beyond = self.node_chances.cumsum(axis=1)[:, :-1] < rng.random((len(tracks.cells), 1))
            cells, movie = self.nodes[beyond.sum(axis=1)], tracks.movie_index[tracks.cell_index]
        frame, starts = (np.array(own, np.int64) for own in (tracks.frame, tracks.starts))
        axes = self.to_lab.shape[1], self.rivals.steps.coordinates
        path = switching_paths(frame, starts, np.column_stack(walk[:4]), cells, walk.memory, rng, *axes)
        path = np.vecmat(path, self.to_lab[movie]) + self._less_drift[1][movie] * tracks.age[:, None]
        return path + self.noise * rng.standard_normal(path.shape)

    @cached_property
    def _values(self) -> dict[str, Array]:
        with single_threaded_blas():
            return self.rivals.states.values

    @cached_property
    def _less_drift(self) -> tuple[Array, Array]:
        """The steps in the lab, on the rows of the tracks, and each movie's drift."""
        tracks = diagnose(self.tracks).steadied
        steps = tracks.steps
        steps[tracks.has_step], drift = less_drift(steps[tracks.has_step], tracks, tracks.cell_index[tracks.has_step])
        return steps, drift
