"""The pooled fit of tracks alone: drift, no, one or two persistence times, and localisation noise."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import scipy

from ... import Array, Tracks, UnsuitableData
from ...inference import CONVINCING
from ...kinematics import PLACES, SECTOR_AXES
from ...numerics import maximise
from ...quality import exponential_filter
from ..options import TimeScales
from ..spread import MISFIT
from ..store import remembered
from .lens import Lagging
from .likelihood import (
    FIRST_TIME,
    NOISE_SHARE,
    SECOND_SHARE,
    SECOND_TIME,
    Evaluation,
    evaluate,
    log_likelihood,
    root_ratio,
    sure_advantage,
    whole,
)
from .measured import spread_of
from .moves import REEL, Moves
from .process import PersistentWalk
from .recording import Recording

FREE: dict[str, tuple[int, ...]] = {"none": (), "one": (FIRST_TIME,), "two": (FIRST_TIME, SECOND_TIME, SECOND_SHARE)}
FREE["lagging"] = FIRST_TIME, SECOND_TIME  # one time, seen through a light filter
SHORTEST_TIME, LONGEST_TIME = 0.02, 1e4  # frames
LOW = np.array([np.log(SHORTEST_TIME)] * 2 + [-np.inf] * 2)
HIGH = np.array([np.log(LONGEST_TIME)] * 2 + [np.inf] * 2)
STRAIGHT = np.array([np.log(1e12)] * 2 + [np.inf] * 2)  # the limits for cells that hardly turn at all
LIGHTEST_FILTER = 0.4  # frames: the time of an exponential average that reaches the next point
FILTER_MATTERS = 1.1  # the factor by which it lengthens the fitted time
FEWEST_MOVES = 10
SCOUTED_MOVES = 100_000


@dataclass(frozen=True, eq=False)
class WalkFit:
    """Every model of one sector, and the name of the chosen one. Everything is in frames, per coordinate."""

    recording: Recording
    moves: Moves
    fits: Mapping[str, Evaluation]
    model: str
    noise: bool  # whether localisation noise was fitted
    imposed: bool  # whether the model was asked for, and not chosen by the data

    @property
    def walks(self) -> dict[str, PersistentWalk]:
        return {name: fit.walk for name, fit in self.fits.items()}

    @property
    def walk(self) -> PersistentWalk:
        return self.fits[self.model].walk

    @property
    def drift(self) -> Array:
        """(cells, the lab's dimensions): the drift of each cell's movie."""
        return self.recording.in_lab(self.fits[self.model].drift)[self.moves.movie]

    @property
    def high(self) -> Array:
        """The upper limits of a shape."""
        return _limits(self.fits["one"].shape)

    def without_drift(self, cells: Array | bool = True) -> Array:
        """The recording's positions, less the drift of all or some cells."""
        recording, drift = self.recording, self.fits[self.model].drift[self.moves.movie] * np.reshape(cells, (-1, 1))
        return recording.position - drift.take(recording.cell, axis=0) * recording.tracks.age[recording.rows, None]

    @cached_property
    def lagging(self) -> "WalkFit | None":
        """The one-time walk behind the light filter that fits best, where one could have lengthened the time."""
        one, longest = self.fits["one"].shape, self.walks["one"].times[0]
        if self.model != "one" or self.imposed or not self.noise or self.moves.lens.stride > 1:
            return None
        if not 2 * LIGHTEST_FILTER < longest < self.recording.span:
            return None
        moves, high = replace(self.moves, lens=Lagging()), HIGH.copy()
        high[SECOND_TIME] = np.log(longest / 2)
        start = np.array([[one[FIRST_TIME] - 0.1, np.log(LIGHTEST_FILTER), 0, abs(one[NOISE_SHARE]) + 0.1]])
        search = partial(best_shape, moves, free_parameters("lagging", noise=True), start, LOW, high)
        found = evaluate(moves, remembered(search, ("lagging", moves.coordinates), *_data(moves)))
        return replace(self, moves=moves, fits={**self.fits, "lagging": found}, model="lagging")

    @cached_property
    def equalised(self) -> "WalkFit":
        """With the cells' speeds made equal: a few fast cells decide the pooled likelihood."""
        alike = replace(self.moves, values=self.moves.values / np.repeat(self.scales, self.moves.counts)[:, None])
        return fit_moves(self.recording, alike, self.noise)

    @cached_property
    def scales(self) -> Array:
        """Each cell's speed relative to the model, shrunk so that chance alone leaves all of them near 1."""
        cell, cells = self.moves.cell, len(self.moves.movie)
        terms = self.moves.counts * self.moves.coordinates
        # Interleaved series repeat each other in part.
        measured, half = terms > 0, terms[terms > 0] / (1 + self.moves.lens.stride)
        ratio = np.bincount(cell, self.fits[self.model].squares, cells)[measured] / terms[measured]
        # Under the model, `ratio` is a chi-square over its degrees of freedom; these are its logarithm's moments.
        logarithm = np.log(np.maximum(ratio, 1e-4)) - scipy.special.digamma(half) + np.log(half)
        chance = scipy.special.polygamma(1, half)
        deviation = logarithm - np.average(logarithm, weights=half)
        real = max(np.average(deviation**2 - chance, weights=half), 0)
        variance, scales = np.exp(deviation * np.sqrt(real / (real + chance))), np.ones(cells)
        scales[measured] = np.sqrt(variance / np.average(variance, weights=half))
        return scales


def fit_walk(tracks: Tracks, m: int = 1, noise: bool = True, model: TimeScales = "auto") -> WalkFit:
    """Fit a persistent random walk to all tracks together, by exact likelihood, in xy (m = 1) or along z (m = 0).

    Each movie has its own drift, and diagnosed flaws are allowed for (`Recording`). With `model="auto"`, a further
    time scale is taken only if it wins by three standard errors over cells, and so is a light filter.
    Raises `UnsuitableData` if there are too few steps, or no random motion.
    """
    fit = _fit(Recording(tracks, m), noise, model)
    with suppress(UnsuitableData):
        return _behind_light_filter(fit, model) or fit
    return fit


def with_light_filter(recording: Recording) -> Recording:
    """For other models: the recording as `fit_walk` sees it. A quick fit of one time rules most filters out."""
    with suppress(UnsuitableData):
        if _lags(replace(_fit(recording, True, "one"), imposed=False)):
            return fit_walk(recording.tracks, recording.m).recording
    return recording


def _held(fit: WalkFit) -> bool:
    """A force that holds cells back bends their paths as a filter would."""
    recording, moves = fit.recording, fit.moves
    if moves.gaps.min() > recording.longest_lag:
        return False
    return spread_of(recording, moves, recording.position, np.ones(len(moves.movie))).levels_off


def _lags(fit: WalkFit) -> WalkFit | None:
    """The walk behind a light filter, if that is clearly better and has a shorter time."""
    if not (lagging := fit.lagging) or FILTER_MATTERS * lagging.walk.times[0] > fit.walk.times[0]:
        return None
    return lagging if sure_advantage(lagging.fits["lagging"], fit.fits["one"]) >= CONVINCING else None


def _behind_light_filter(fit: WalkFit, model: TimeScales) -> WalkFit | None:
    if not (lagging := _lags(fit)) or _held(fit):
        return None
    light_filter = exponential_filter(-np.expm1(-1 / max(lagging.walk.times[1], LIGHTEST_FILTER)))
    beyond = _fit(replace(fit.recording, light_filter=light_filter), fit.noise, model)
    # Cells that circle or swing have smooth paths too, but they do not spread as the walk behind a filter would.
    found, foretold = (own.walk.diffusion_within(int(fit.recording.span)) for own in (beyond, lagging))
    return beyond if MISFIT * found > foretold else None


def _fit(recording: Recording, noise: bool, model: TimeScales) -> WalkFit:
    tracks, m = recording.tracks, recording.m
    moves, stride = Moves.of(recording), recording.lens.stride
    if len(moves.values) - len(np.unique(moves.pieces[:, REEL])) < FEWEST_MOVES * stride:
        long = f" Since these tracks are smoothed or coarsely rounded, a step must span {stride} frames." * (stride > 1)
        raise UnsuitableData(f"Fitting a model needs more than {FEWEST_MOVES} steps, besides one in each movie.{long}")
    # What is left of uniform motion after subtracting it is rounding error.
    if np.abs(moves.values).max() <= 1e-12 * np.abs(tracks.position[:, SECTOR_AXES[m]]).max():
        raise UnsuitableData(f"These cells have no random motion to fit: {PLACES[m]} they stand still or move as one.")
    # The constant that smoothing takes off the MSD is fitted as noise.
    fit = fit_moves(recording, moves, noise or moves.lens.smooths, model)
    # One fast cell can hold so much of the gain that the spread between cells hides it.
    hidden = fit.model == "none" and not fit.imposed and root_ratio(fit.fits["one"], fit.fits["none"]) > CONVINCING
    return replace(fit, model="one") if hidden and replace(fit, model="one").equalised.model == "one" else fit


def fit_moves(recording: Recording, moves: Moves, noise: bool = True, model: TimeScales = "auto") -> WalkFit:
    names = list(FREE)[: 3 if model in ("auto", "two") else 2]
    settings = "walk", moves.coordinates, moves.lens.stride, noise, names
    shapes = remembered(partial(_search, moves, noise, names), settings, *_data(moves))
    fits = {name: evaluate(moves, shape) for name, shape in zip(names, shapes, strict=True)}
    held = "none"
    for name in list(fits)[1:]:
        if sure_advantage(fits[name], fits[held]) > CONVINCING:
            held = name
    return WalkFit(recording, moves, fits, held if model == "auto" else model, noise, imposed=model != "auto")


def _data(moves: Moves) -> tuple[Array, ...]:
    return moves.values, moves.gaps, moves.gap_code, moves.pieces, moves.lens.overlap


def _search(moves: Moves, noise: bool, names: list[str]) -> Array:
    """The best shape of each named model."""
    angle, free = 0.4 * noise, free_parameters("one", noise)
    none = _best(moves, free_parameters("none", noise), [[-np.inf, -np.inf, 0, angle]])
    one = _best(moves, free, [[np.log(time), -np.inf, 0, angle] for time in (0.3, 3, 30)])
    if (high := _limits(one)) is STRAIGHT:
        one = _best(moves, free, [one.tolist()], high)
    two = [_best(moves, free_parameters("two", noise), two_time_starts(one, noise), high)] if "two" in names else []
    return np.array([none, one, *two])


def _limits(one: Array) -> Array:
    """Held at the usual limit, the time of straight tracks could only be matched by too low a speed."""
    return STRAIGHT if one[FIRST_TIME] >= HIGH[FIRST_TIME] else HIGH


def free_parameters(model: str, noise: bool) -> list[int]:
    return [*FREE[model], *[NOISE_SHARE] * noise]


def two_time_starts(one: Array, noise: bool) -> list[list[float]]:
    """Splits of the one-time fit, and that fit with a weak slow or fast part: the likelihood can have several peaks."""
    time, angle = one[FIRST_TIME], one[NOISE_SHARE] + 0.05 * noise
    return [
        [time + 1, time - 1, 0.8, 0.3 * noise],
        [max(time + 2, 4), time, 1.45, angle],
        [time, min(time - 1, -1.5), 0.2, angle],
        [2.5, -1, 1.1, 0.3 * noise],
    ]


def climb(
    moves: Moves, jobs: Array, free: list[int], starts: Array, low: Array = LOW, high: Array = HIGH
) -> tuple[Array, Array]:
    """Maximise the likelihood of each job over the `free` parameters. Returns shapes and log-likelihoods."""
    shapes = np.array(starts, float)

    def objective(problems: Array, points: Array) -> Array:
        tried = np.repeat(shapes[problems, None], points.shape[1], axis=1)
        tried[..., free] = points
        return log_likelihood(moves, jobs[problems], tried)[0]

    if not free:
        return shapes, log_likelihood(moves, jobs, shapes[:, None])[0][:, 0]
    shapes[:, free], values = maximise(objective, shapes[:, free], low[..., free], high[..., free])
    return shapes, values


def best_shape(moves: Moves, free: list[int], starts: Array, low: Array = LOW, high: Array = HIGH) -> Array:
    """The highest peak reached from `starts`. Of a large data set, a sample does the scouting."""
    if len(moves.values) > 2 * SCOUTED_MOVES:
        sample = moves.thinned(SCOUTED_MOVES)
        scouted, _ = climb(sample, whole(sample, len(starts)), free, starts, low, high)
        values = log_likelihood(moves, whole(moves), scouted[None])[0][0]
        starts = scouted[[np.nan_to_num(values, nan=-np.inf).argmax()]]
    shapes, values = climb(moves, whole(moves, len(starts)), free, starts, low, high)
    return shapes[values.argmax()]


def _best(moves: Moves, free: list[int], starts: list[list[float]], high: Array = HIGH) -> Array:
    shape = best_shape(moves, free, np.array(starts), LOW, high)
    if shape[SECOND_TIME] > shape[FIRST_TIME]:
        shape[:3] = shape[SECOND_TIME], shape[FIRST_TIME], np.pi / 2 - shape[SECOND_SHARE]
    return shape
