"""Does the model fit? Speeds, turning angles and displacements of the data against simulations of their model."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from .. import Array, InputError, Tracks, UnsuitableData, option, report_progress
from ..inference import monte_carlo_test, table_of_tests
from ..models import FittedModel, SimulationOptions, per_model, sampled_rows
from ..models.forces import ForceChoice, ForceModel
from ..models.switching import SwitchingModel
from ..numerics import Clock, map_threads
from ..quality import repaired
from ..result import Findings
from .shared_motion import cells_as_one

SPEED, TURNING, MSD = "speed", "turning", "msd"
# Misfits up to these sizes never count, however many cells there are: a share of the steps, or ln of the MSD's ratio.
TOLERANCES = {SPEED: 0.01, TURNING: 0.01, MSD: 0.05}
SPEED_BINS, FASTEST = 24, 4  # the histogram ends at this many mean steps; its last bin takes the rest
TURNING_BINS = 11  # no edge falls on an angle that is common between steps on a pixel grid
LAGS = np.array([1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64])
LEAST_PAIRS = 20
BAND_SIMULATIONS = 39
BATCH = 5
MOST_POINTS = 100_000


@dataclass(frozen=True, kw_only=True)
class ModelCheckOptions(SimulationOptions, ForceChoice):
    uses: ClassVar[tuple[str, ...]] = ("alpha", "correction", "seed")

    two_states: bool = option(False, "Two states", "Check the walk that switches between two states instead.")
    with_forces: bool = option(False, "With forces", "Check the model of the Forces page instead, with its structure.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.two_states and self.with_forces:
            raise InputError("No model has both two states and forces. Check one of them at a time.")


@per_model
def model_check(model: FittedModel, options: ModelCheckOptions) -> Findings:
    """Simulate the fitted model and film it as the data were filmed, and test where the two differ.

    Tracks alone are checked against their persistent random walk, polar cells against the linear model of sectors
    0 and 1. Jolts of the stage, filled points and doubles are first taken out of the data.
    Above 100,000 points, a random sample of the tracks is fitted and checked.

    Returns
    -------
    curves : per `quantity` (`speed`, `turning`, `msd`) and `at` (a bin's centre, in length per time or degrees, or a
        time lag), the `data`, and the mean and range of 39 simulations (`model`, `model_low`, `model_high`).
        Speeds and angles are shares of the steps.
    tests : per `quantity`, the clearest misfit and its `p`. There, `data` and `model` are the share of steps up to
        `at`, or the MSD at that lag. `cells_as_one` is how many cells count as one, since they move together.
    """
    model = ForceModel.chosen(model.tracks, options, model.options) if options.with_forces else model
    tracks, warnings = _sample(repaired(model.tracks), options.seed)
    model = SwitchingModel(tracks, model.options) if options.two_states else model
    model, units = model.refit(tracks), tracks.units
    measures = _Measures(tracks, model.stretch)
    report_progress(0, "Fitting the model")
    if isinstance(model, ForceModel) and model.support.reason:
        raise UnsuitableData("No force can be given for these data, so there is none to check. Forces says why.")
    model.simulate(np.random.default_rng(options.seed))  # fits what is needed, before threads ask for it

    def simulated(*stream: int, copies: int) -> Array:
        rng = np.random.default_rng([options.seed, *stream])
        return np.array([measures(model.simulate(rng).position) for _ in range(copies)])

    report_progress(0.2, "Simulating the model")
    observed = measures(tracks.position)
    band = np.concatenate(list(map_threads(lambda number: simulated(1, number, copies=1), range(BAND_SIMULATIONS))))
    reference = measures.compared(band)
    # A share that no simulation varies is still uncertain by one step.
    centre, spread = reference.mean(axis=0), reference.std(axis=0) + 1 / len(measures.pairs[0][0])
    tolerance = np.array([TOLERANCES[name] for name in measures.quantity])
    # The simulated cells are independent, and so stray less by chance than cells that move together.
    as_one = cells_as_one(tracks)
    misfit = (np.abs(measures.compared(observed) - centre) - tolerance) / (spread * np.sqrt(as_one))
    worst = [part.start + misfit[part].argmax() for part in measures.parts]

    def draw(batch: int) -> Array:
        chance = np.abs(measures.compared(simulated(2, batch, copies=BATCH)) - centre) / spread
        return np.column_stack([chance[:, part].max(axis=1) for part in measures.parts])

    test = monte_carlo_test(
        misfit[worst], draw, options.simulations, lambda done: report_progress(0.3 + 0.7 * done, "Testing the fit")
    )
    per_unit = np.array([{SPEED: 1 / units.per_frame, TURNING: 1, MSD: units.per_frame}[q] for q in measures.quantity])
    curves = pd.DataFrame({"quantity": measures.quantity, "at": measures.centres * per_unit, "data": observed})
    tests = table_of_tests(
        measures.quantity[worst],
        family="fit",
        kind="misfit",
        p=test.p,
        at=(measures.ends * per_unit)[worst],
        data=measures.accumulated(observed)[worst],
        model=measures.accumulated(band).mean(axis=0)[worst],
        simulated=model.name,
        cells=len(np.unique(tracks.cell_index[measures.pairs[0][0]])),
        cells_as_one=as_one,
        steps=len(measures.pairs[0][0]),
    )
    curves = curves.assign(model=band.mean(axis=0), model_low=band.min(axis=0), model_high=band.max(axis=0))
    return Findings(tables={"curves": curves, "tests": tests}, units=units, warnings=warnings)


def _sample(tracks: Tracks, seed: int) -> tuple[Tracks, tuple[str, ...]]:
    """Whole tracks in random order until `MOST_POINTS` are reached; the last one is cut short."""
    if len(tracks.frame) <= MOST_POINTS:
        return tracks, ()
    sample = tracks.take_rows(sampled_rows(tracks, MOST_POINTS, seed))
    return sample, (
        f"The model was fitted to, and checked on, {MOST_POINTS:,} points from a random {len(sample.cells):,} of the "
        f"{len(tracks.cells):,} tracks.",
    )


class _Measures:
    """The speed histogram, the turning histogram and the MSD of positions on the data's rows, as one vector."""

    def __init__(self, tracks: Tracks, stretch: Array) -> None:
        clock = Clock.of(tracks.frame, stretch, LAGS[-1])
        self.pairs: list[tuple[Array, Array]] = []
        for lag in LAGS:
            later, seen = clock.after(lag)
            earlier = np.flatnonzero(seen)
            # Longer lags would rest on a few tracks.
            if self.pairs and len(earlier) < max(LEAST_PAIRS, len(self.pairs[0][0]) / 4):
                break
            self.pairs.append((earlier, later[earlier]))
        self.turns = np.flatnonzero(np.diff(self.pairs[0][0]) == 1)
        if len(self.turns) < LEAST_PAIRS:
            raise UnsuitableData(f"Checking the model needs at least {LEAST_PAIRS} turns, each three frames in a row.")
        self.mean_step = np.linalg.norm(self._moves(tracks.position, 0), axis=1).mean()
        if not self.mean_step:
            raise UnsuitableData("These cells never move, so they have no speeds, turns or displacements to check.")
        speed_bin, turning_bin, lags = (
            FASTEST * self.mean_step / SPEED_BINS,
            180 / TURNING_BINS,
            LAGS[: len(self.pairs)],
        )
        sizes = [SPEED_BINS, TURNING_BINS, len(lags)]
        self.quantity = np.repeat([SPEED, TURNING, MSD], sizes)
        self.parts = [slice(end - size, end) for size, end in zip(sizes, np.cumsum(sizes), strict=True)]
        self.ends = np.r_[speed_bin * np.arange(1, SPEED_BINS + 1), turning_bin * np.arange(1, TURNING_BINS + 1), lags]
        self.centres = self.ends - np.repeat([speed_bin / 2, turning_bin / 2, 0], sizes)

    def __call__(self, position: Array) -> Array:
        steps = self._moves(position, 0)
        length = np.sqrt(np.einsum("ij,ij->i", steps, steps))
        norms = (length[:-1] * length[1:])[self.turns]
        moved = norms > 1e-12 * self.mean_step**2  # a cell that stands still has no heading
        cosine = np.einsum("ij,ij->i", steps[:-1], steps[1:])[self.turns][moved] / norms[moved]
        msd = [np.square(self._moves(position, n)).sum() / len(first) for n, (first, _) in enumerate(self.pairs)]
        speeds = _shares(length / (FASTEST * self.mean_step), SPEED_BINS)
        return np.concatenate([speeds, _shares(np.arccos(cosine.clip(-1, 1)) / np.pi, TURNING_BINS), msd])

    def accumulated(self, curves: Array) -> Array:
        """The histograms as cumulative shares, and the MSD as it is."""
        speeds, turns, msd = (curves[..., part] for part in self.parts)
        return np.concatenate([speeds.cumsum(axis=-1), turns.cumsum(axis=-1), msd], axis=-1)

    def compared(self, curves: Array) -> Array:
        """The scale of `TOLERANCES`."""
        values = self.accumulated(curves)
        values[..., self.parts[-1]] = np.log(values[..., self.parts[-1]] + 1e-12 * self.mean_step**2)
        return values

    def _moves(self, position: Array, number: int) -> Array:
        earlier, later = self.pairs[number]
        return position.take(later, axis=0) - position.take(earlier, axis=0)


def _shares(fractions: Array, bins: int) -> Array:
    return np.bincount((fractions * bins).clip(max=bins - 1).astype(np.intp), minlength=bins) / max(len(fractions), 1)
