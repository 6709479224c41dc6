"""Tracks as cells under a force: the model that `forces` fits, and Model check simulates."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from ... import Array, FitError, InputError, Options, Tracks, UnsuitableData, option
from ...kinematics import SECTOR_AXES, Sector
from ...numerics import Clock, norms, run_starts
from ...quality import Filming, diagnose
from ...result import single_threaded_blas
from ...structures import Structure, structure_of, structure_option
from ..fitted import FittedModel, SectorModel
from ..linear import fit_linear
from ..options import ModelOptions
from ..walk import Recording, WalkModel, with_light_filter
from .dynamics import Dynamics
from .fit import ForceFit, fit_force
from .series import MOST_FITTED, MOST_TESTED, Series
from .support import Support, support_of

SUBSTEPS = (4, 6)
WARM_UP = 10  # strides in which a simulated cell's velocity settles, before it is let go
COVARIANCE_POINTS = 100_000


@dataclass(frozen=True, kw_only=True)
class ForceChoice(Options):
    """What the force depends on."""

    structure: str | None = structure_option(
        "The force depends on the distance to it, and not on x and y.", needs_direction=True
    )
    overlay: bool = option(
        False,
        "Lay its copies on one another",
        "For arrays of wells or micropatterns: the force depends on the position within the structure's nearest copy.",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.overlay and not self.structure:
            raise InputError("To lay copies on one another, choose the structure whose copies they are.")


@dataclass(frozen=True, kw_only=True, eq=False)
class ForceSector(SectorModel):
    """The velocity in xy, or along z. Its `rates` and diffusivity are those that the force would leave a free cell."""

    model: "ForceModel"

    @property
    def rates(self) -> Array:
        fit = self.model.fit
        return np.array([(fit.dynamics.rate + fit.dynamics.drag(1.0)) / fit.series.stride])

    @property
    def long_time_diffusivity(self) -> Array:
        fit, own = self.model.fit, self.model.fit.dynamics
        along = fit.series.landscape.along[0][:, SECTOR_AXES[self.sector.m]]
        growth = np.trace(along.T @ own.kicks @ along) * ((self.rates[0] * fit.series.stride) ** -2 + own.jitter)
        return np.array([[growth / 2 * fit.series.length**2 / fit.series.stride]])

    def covariance(self, lags: ArrayLike) -> Array:
        """From simulations, since the model has no closed form."""
        tracks, lags = self.sector.tracks, np.abs(np.atleast_1d(lags))
        steps = self.draw(np.random.default_rng(0), -(-COVARIANCE_POINTS // len(tracks.frame)), None)[1][..., 0]
        steps = steps - np.nanmean(steps)
        clock = Clock.of(tracks.frame, tracks.cell_index, lags.max())
        found = np.full(len(lags), np.nan)
        for number, lag in enumerate(lags):
            later, seen = clock.after(lag)
            products = (steps[:, later] * steps.conj()).real[:, seen]
            found[number] = np.nanmean(products) if np.isfinite(products).any() else np.nan
        return found[:, None, None]

    def draw(self, rng: np.random.Generator, replicates: int, like: Tracks | None) -> tuple[Array, Array]:
        steps = [self.model.simulate(rng, like).steps[:, SECTOR_AXES[self.sector.m]] for _ in range(replicates)]
        w = np.ascontiguousarray(steps).view(complex if self.sector.is_complex else float)
        return np.empty((*w.shape[:2], 0), w.dtype), w


@dataclass(frozen=True, eq=False)
class ForceModel(FittedModel):
    """dv = (F − friction · v) dt + kicks, where F depends on position or on the distance to the `structure`.

    With `overlay` it depends on the position within the structure's nearest copy.
    """

    structure: Structure | None = None
    overlay: bool = False

    name = "Langevin model with forces"

    @classmethod
    def chosen(cls, tracks: Tracks, choice: ForceChoice, options: ModelOptions = ModelOptions()) -> Self:
        """Without the cells that make up the structure, and those of movies that lack it."""
        if not choice.structure:
            return cls(tracks, options)
        structure = structure_of(tracks, choice.structure)
        if choice.overlay and (structure.moves or not structure.has_direction):
            raise UnsuitableData("Only the copies of a drawn or uploaded structure can be laid on one another.")
        absent = [movie for movie in tracks.cells["movie"].unique() if not structure.shape_in(movie)]
        kept = ~tracks.cells["movie"].isin(absent).to_numpy() & ~structure.members[structure.cell_numbers(tracks)]
        if not kept.any():
            raise UnsuitableData(f"No cell shares a movie with {structure.name}, other than those that make it up.")
        if structure.moves:
            structure = replace(structure, tracks=diagnose(structure.tracks).steadied)
        return cls(tracks if kept.all() else tracks.group(kept), options, structure, choice.overlay)

    @cached_property
    def recording(self) -> Recording:
        """A force can pass for a light filter, so one is looked for only if a first fit needs a jitter besides."""
        with suppress(FitError):
            if "jitter" in self._first_fit.kept:
                return with_light_filter(self._as_diagnosed)
        return self._as_diagnosed

    @cached_property
    def series(self) -> Series:
        return self._series(self.recording, MOST_FITTED) if self.recording.light_filter else self._first_series

    @cached_property
    def tested(self) -> Series:
        """The `series`, or a far larger one if that is a sample."""
        return self._series(self.recording, MOST_TESTED) if self.series.sampled else self.series

    @cached_property
    def fit(self) -> ForceFit:
        """Ask `support` before reporting any of its numbers."""
        with single_threaded_blas():
            return fit_force(self.series) if self.recording.light_filter else self._first_fit

    @cached_property
    def _as_diagnosed(self) -> Recording:
        return Recording(self.tracks, 1)

    @cached_property
    def _first_series(self) -> Series:
        return self._series(self._as_diagnosed, MOST_FITTED)

    @cached_property
    def _first_fit(self) -> ForceFit:
        with single_threaded_blas():
            return fit_force(self._first_series)

    def _series(self, recording: Recording, most: int) -> Series:
        return Series.of(recording, self.structure, self.overlay, self.options.seed, most)

    @cached_property
    def support(self) -> Support:
        if spoiling := diagnose(self.tracks).spoiling:
            return Support(spoiling[0])
        try:
            return support_of(self.fit)
        except FitError:
            return Support("failed")

    @cached_property
    def filming(self) -> Filming:
        """The simulated cells already keep to their axes, and have the noise that rounding adds to a fine grid."""
        filming = diagnose(self.tracks).filming
        filming = replace(filming, filters=self.recording.filters) if self.recording.light_filter else filming
        return replace(filming, axes=None, grid=filming.grid if self.series.stride > 1 else None)

    def acceleration(self, position: Array, velocity: Array) -> Array:
        """Per frame², at these positions and velocities per frame (points, dimensions), in the first cell's movie.

        Where no cell has been, it is an extrapolation.
        """
        series, own = self.series, self.fit.dynamics
        rows = np.zeros(len(position), int)
        speed = series.landscape.fitted(velocity, rows) * series.stride / series.length
        drag = speed @ own.friction.T + own.drag(np.mean(speed**2, axis=1, keepdims=True)) * speed
        return (
            series.landscape.in_lab(self._force(position, rows, further=np.inf) - drag, rows)
            * series.length
            / series.stride**2
        )

    def fit_sector(self, sector: Sector) -> SectorModel:
        """Shapes and measurements feel no force, and get the linear model."""
        if not sector.is_lab_velocity:
            return fit_linear(sector, noise=self.options.noise)
        return ForceSector(sector=sector, model=self)

    def paths(self, rng: np.random.Generator, like: Tracks | None) -> Array:
        """Each cell starts where it did, and keeps what it did off the fitted axes. Other cells start where any was."""
        series, tracks, landscape = self.series, like or self.tracks, self.series.landscape
        start = rng.choice(series.rows, len(tracks.cells)) if like else tracks.starts[:-1]
        travel = self._travel(rng, tracks, start, np.ones(len(start)) if like else self._factors)
        travel += np.sqrt(self._simulated.noise) * rng.standard_normal(travel.shape)
        rows, seen = start[tracks.cell_index], landscape.tracks.position
        aside = 0 if like else seen - seen[rows] - landscape.in_lab(landscape.fitted(seen - seen[rows], rows), rows)
        return seen[rows] + aside + landscape.in_lab(travel * series.length, rows)

    def _force(self, places: Array, rows: Array, later: int = 0, further: float = 0.0) -> Array:
        coordinates, outward = self.series.landscape.locate(places, rows, later)
        return self.fit.terms.at(coordinates, outward, further).force(self.fit.coefficients)

    @cached_property
    def _strongest(self) -> float:
        """No simulated force is greater: polynomials run away in corners that no cell has visited."""
        rows = self.series.rows[self.series.counted]
        return max(float(norms(self._force(self.series.landscape.tracks.position[rows], rows)).max()), 1e-300)

    @cached_property
    def _factors(self) -> Array:
        """On each cell's kicks, as last learnt."""
        factors = np.ones(len(self.tracks.cells))
        factors[self.tracks.cell_index[self.series.rows]] = self.fit.quadratic.forecast.factors
        return factors

    @cached_property
    def _simulated(self) -> Dynamics:
        """The dynamics before filming, which the fit has only seen through it."""
        own, series = self.fit.dynamics, self.series
        if own.jitter < 0:
            own = replace(own, jitter=0.0, kicks=own.kicks * (1 + own.jitter * own.rate**2))
        if series.stride > 1:
            noise = WalkModel(self.tracks, self.options).walks[1].matched.noise / series.length
            own = replace(own, noise=np.full_like(own.noise, noise**2))
        return own

    def _travel(self, rng: np.random.Generator, tracks: Tracks, start: Array, factors: Array) -> Array:
        """On each row of `tracks`, the way from the fitted row `start` of its cell, by the implicit midpoint rule."""
        series, own, landscape = self.series, self._simulated, self.series.landscape
        substeps = int(np.clip(self.fit.likelihood.substeps << self.fit.likelihood.doublings, *SUBSTEPS))
        h, root = 1 / (substeps * series.stride), np.linalg.cholesky(own.kicks).T
        by_span = np.argsort(-tracks.spans, kind="stable")
        start, spans, factors = start[by_span], tracks.spans[by_span], factors[by_span, None]
        rank, by_age = np.argsort(by_span)[tracks.cell_index], np.argsort(tracks.age, kind="stable")
        origin, across = landscape.tracks.position[start], own.friction - own.rate * np.eye(landscape.axes)

        def kicks(size: Array) -> Array:
            return np.sqrt(size * h) * rng.standard_normal((len(size), landscape.axes)) @ root

        def sped(v: Array, force: Array | float) -> Array:
            square = np.mean(v**2, axis=1, keepdims=True).clip(max=series.speeds.max() ** 2)
            push = h * (force - v @ across.T) + kicks(factors[: len(v)] * (1 + own.growing * (square - 1)))
            halfway = v + (push - h * (own.rate + own.drag(square)) * v) / 2
            drag = h * (own.rate + own.drag(np.mean(halfway**2, axis=1, keepdims=True))) / 2
            after = (v * (1 - drag) + push) / np.maximum(1 + drag, 0.5)
            return after.clip(-fastest, fastest)

        fastest = 3 * series.speeds.max() * max(own.rate, 1)
        x, v = np.zeros((2, len(start), landscape.axes))
        for _ in range(WARM_UP * substeps * series.stride):
            v = sped(v, 0)
        travel, ages, now = np.zeros((len(tracks.frame), landscape.axes)), tracks.age[by_age], 0
        for first, stop in pairwise(run_starts(ages)):
            while now < ages[first]:
                left = np.count_nonzero(spans > now)
                x, v, rows = x[:left], v[:left], start[:left]
                for _ in range(substeps):
                    x = x + h * v / 2
                    force = self._force(origin[:left] + landscape.in_lab(x * series.length, rows), rows, now)
                    v = sped(v, force / np.maximum(norms(force) / self._strongest, 1)[:, None])
                    x = x + h * v / 2 + (kicks(own.jitter * factors[:left]) if own.jitter else 0)
                now += 1
            travel[by_age[first:stop]] = x[rank[by_age[first:stop]]]
        return travel
