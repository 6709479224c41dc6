"""t-SNE maps of wavelet features, for the data and for simulations of the linear model (Low, section 4 and Fig. 4)."""

from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar, Self

import numpy as np
import pandas as pd
import scipy

from .. import Array, UnsuitableData, option, report_progress, stage
from ..models import FittedModel, SimulationOptions, per_model
from ..numerics import FULL_REACH, beside, embed, map_threads, run_lengths, transform, wavelet_bank, window_starts
from ..result import Findings
from .behaviours import motion_verdict
from .series import ModelledSeries, each_sector, modelled_series
from .switching import state_tests

LEAST_REACH = 2
LEAST_POINTS = 20
# The density of Cavanagh et al., in map units; a peak counts if it reaches a fifth of the highest.
BANDWIDTH, GRID, BORDER, LEAST_PEAK = 5.0, 50, 10.0, 0.2


@dataclass(frozen=True, kw_only=True)
class TsneOptions(SimulationOptions):
    uses: ClassVar[tuple[str, ...]] = ("sectors", "alpha", "correction", "seed")

    perplexity: float = option(30.0, "Perplexity", "About how many neighbours a point keeps close.", low=2, high=200)
    maps: int = option(3, "Simulated maps", "Simulations to map beside the data.", low=1, high=8, advanced=True)
    max_points: int = option(
        2500, "Points per map", "Above this, the maps show a random sample.", low=100, high=20_000, advanced=True
    )

    def for_storage(self) -> Self:
        """The lowest sector is the one that is mapped, so only unticking that needs another result."""
        stored = super().for_storage()
        return replace(stored, sectors=stored.sectors[self.sectors[0] :])


@per_model
def tsne(model: FittedModel, options: TsneOptions) -> Findings:
    """Map the data beside simulations of the fitted linear model, and test for discrete states.

    Every chosen sector is tested, in one family, and the lowest is mapped. Tracks alone have the xy velocity.
    Nothing is resampled, and no wavelet crosses a gap.
    The maps of a model without states have peaks too, so only the test gives a verdict.

    Returns
    -------
    embedding : `source` (`data`, `simulation 1`, ...), `movie`, `cell`, `frame`, the map's `x` and `y`, and `value`,
        the first variable there, about the cell's mean and in units of its spread.
    tests : per sector and `quantity`, the `statistic`, its median and 95% range in simulations (`model`, `model_low`,
        `model_high`), and the one-sided `p` of exceeding them by `margin`. It uses all the data.
    maps : per `source`, the `peaks` of its density, and what was mapped.
    """
    report_progress(0, "Fitting the linear model")
    tracks = model.tracks
    with stage(0, 0.1):
        sectors, warnings = modelled_series(model, options)
    windows = _Windows.of(series := sectors[0], options)
    with stage(0.1, 0.5):
        tested = each_sector(sectors, lambda own: state_tests(own, options))
    with stage(0.5, 1):
        verdict = beside(partial(motion_verdict, tracks, options.seed))
        embedding, density, maps = _maps(series, windows, options)
    return Findings(
        tables={"embedding": embedding, **tested.tables, "maps": maps},
        drawings={
            "density": density,
            "motion": pd.DataFrame({"verdict": [verdict.result()]}),
            **tested.drawings,
        },
        units=tracks.units,
        warnings=(*warnings, *windows.warnings, *tested.warnings),
    )


@dataclass(frozen=True)
class _Windows:
    reach: int
    starts: Array  # of those that are mapped
    available: int
    warnings: tuple[str, ...]

    @classmethod
    def of(cls, series: ModelledSeries, options: TsneOptions) -> "_Windows":
        """The widest wavelets that still leave half of the frames on the map."""
        tracks = series.tracks
        first, lengths = run_lengths(np.isfinite(_mapped(series, series.values).sum(axis=1)), tracks.has_step)
        fitting = [r for r in range(FULL_REACH + 1) if 2 * np.maximum(lengths - 2 * r, 0).sum() > lengths.sum()]
        reach = max([*fitting, LEAST_REACH])
        starts = window_starts(first, lengths, 2 * reach + 1)
        available, size = len(starts), 2 * reach + 1 + series.are_velocities + series.is_complex
        if available < LEAST_POINTS:
            raise UnsuitableData(
                f"A map needs at least {LEAST_POINTS} stretches of {size} consecutive frames, and these tracks have "
                f"{available}. Use longer tracks, or more of them."
            )
        left_out = len(tracks.cells) - len(np.unique(tracks.cell_index[starts]))
        warning = f"The maps leave out {left_out:,} of {len(tracks.cells):,} tracks, which lack {size} frames in a row."
        if available > options.max_points:
            starts = np.sort(np.random.default_rng([options.seed, 2]).choice(starts, options.max_points, replace=False))
        return cls(reach, starts, available, (warning,) if left_out else ())


def _mapped(series: ModelledSeries, values: Array) -> Array:
    """Real variables as they are. A complex one gives its size and its sideways change, which no rotation alters."""
    if not np.iscomplexobj(values):
        return values
    size = np.abs(values)
    sideways = (series.tracks.increments(values) * values.conj()).imag / np.where(size > 0, size, 1)
    return np.hstack([size, sideways])


def _standardised(series: ModelledSeries, values: Array) -> Array:
    """The mapped variables about each cell's mean and over its spread, so that unequal cells do not form islands."""
    table, cell = pd.DataFrame(_mapped(series, values)), series.tracks.cell_index
    centred = table - table.groupby(cell).transform("mean")
    centred /= centred.std().replace(0, 1)
    spread = np.sqrt((centred**2).mean(axis=1).groupby(cell).transform("mean")).replace(0, 1)
    return centred.div(spread, axis=0).to_numpy()


def _maps(series: ModelledSeries, windows: _Windows, options: TsneOptions) -> tuple[pd.DataFrame, ...]:
    tracks, centres = series.tracks, windows.starts + windows.reach
    where = tracks.cells[["movie", "cell"]].iloc[tracks.cell_index[centres]].assign(frame=tracks.frame[centres])

    def one_map(number: int) -> pd.DataFrame:
        rng = np.random.default_rng([options.seed, 3, number])
        values = _standardised(series, series.simulate(rng, 1)[0] if number else series.values)
        features = transform(values, windows.starts, wavelet_bank(windows.reach)).reshape(len(centres), -1)
        x, y = embed(features, options.perplexity, options.seed).T
        return where.assign(x=x, y=y, value=values[centres, 0])

    maps = {}
    for number, points in enumerate(map_threads(one_map, range(options.maps + 1))):
        maps[f"simulation {number}" if number else "data"] = points
        report_progress(number / options.maps, "Drawing the maps")
    densities = {source: _density(points["x"].to_numpy(), points["y"].to_numpy()) for source, points in maps.items()}
    words = series.variables[0].words
    summary = pd.DataFrame(
        {
            "source": list(maps),
            "peaks": [_peaks(grid["density"].to_numpy().reshape(GRID, GRID)) for grid in densities.values()],
            "points": len(centres),
            "points_available": windows.available,
            "wavelet_frames": 2 * windows.reach + 1,
            "sector": series.m,
            "variables": series.words,
            "value": "speed" if series.is_planar_velocity else f"size of {words}" if series.is_complex else words,
        }
    )
    return _by_source(maps), _by_source(densities), summary


def _by_source(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables, names=["source"]).reset_index("source").reset_index(drop=True)


def _density(x: Array, y: Array) -> pd.DataFrame:
    """A Gaussian kernel estimate on a grid, row by row, relative to its highest value."""
    grids = [np.linspace(values.min() - BORDER, values.max() + BORDER, GRID) for values in (x, y)]
    along_x, along_y = (np.exp(-(((g[:, None] - v) / BANDWIDTH) ** 2) / 2) for g, v in zip(grids, (x, y), strict=True))
    density = along_y @ along_x.T
    return pd.DataFrame(
        {"x": np.tile(grids[0], GRID), "y": np.repeat(grids[1], GRID), "density": density.ravel() / density.max()}
    )


def _peaks(density: Array) -> int:
    return int(np.count_nonzero((density == scipy.ndimage.maximum_filter(density, 3)) & (density > LEAST_PEAK)))
