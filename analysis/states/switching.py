"""Do cells switch between states? The data's statistics against those of simulations of the fitted linear model."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from .. import AXES, SHAPE_COLUMNS, Array, Tracks, report_progress
from ..inference import monte_carlo_test, table_of_tests
from ..kinematics import measurement_columns
from ..models import FittedModel
from ..quality import BLUR, blur_rounding, filled_in, steadied
from ..result import Findings
from .series import ModelledSeries, OneSectorOptions, batch_size, modelled_series
from .statistics import activity_memory, normal_scores, two_directions, two_groups

TWO_GROUPS, TWO_DIRECTIONS, ACTIVITY = "two groups", "two directions", "activity"
# By how much the data must exceed a simulation to count. With hundreds of cells, any misfit of the pooled model would
# otherwise be called a state: Gaussian series of different correlation times differ by about this much.
MARGINS = {TWO_GROUPS: 0.05, TWO_DIRECTIONS: 0.08, ACTIVITY: 0.01}
LEAST_FRAMES = 12
ROWS_AT_ONCE = 20_000


def prepared_series(model: FittedModel, options: OneSectorOptions) -> tuple[ModelledSeries, tuple[str, ...]]:
    """The series and their fitted model, after rounding is blurred and shaking removed; and warnings that say so."""
    sources, warnings = _sources(model.tracks, options), []
    tracks, rounded = blur_rounding(model.tracks, sources, np.random.default_rng([options.seed, 0]))
    if rounded:
        warnings.append(
            f"The values of {', '.join(rounded)} are rounded to a grid, such as whole pixels. So that this is not "
            f"taken for the cells' behaviour, noise of {BLUR} grid steps was added; anything finer is missed."
        )
    if "x" in sources and (steady := steadied(tracks)):
        tracks = steady
        warnings.append(
            "Cells jerk the same way at the same time, as on a shaking stage. This shared motion was taken out, so "
            "a change or a rhythm that all cells make together is missed."
        )
    return modelled_series(model.refit(tracks), options.sectors[0]), tuple(warnings)


def _sources(tracks: Tracks, options: OneSectorOptions) -> list[str]:
    """The coordinates or columns from which the analysed series come."""
    names = measurement_columns(tracks, options.measurements) if options.sectors[0] == 0 else []
    if tracks.level == "shape":
        return sorted({*SHAPE_COLUMNS[tracks.dimensions], *names})
    axes = AXES[: tracks.dimensions]
    return names or ([*axes, *(f"uropod_{axis}" for axis in axes)] if tracks.level == "uropod" else ["x", "y"])


def state_tests(series: ModelledSeries, options: OneSectorOptions) -> Findings:
    """The table `tests`, and the simulated statistics as the drawing `null`."""
    statistics, warnings = _Statistics.of(series)
    names = statistics.names
    if statistics.blocks:
        observed = statistics(series.values[None])[0]
        p, simulated = monte_carlo_test(
            observed - [MARGINS[name] for name in names],
            lambda batch: statistics(
                series.simulate(np.random.default_rng([options.seed, 1, batch]), batch_size(series.tracks))
            ),
            options.simulations,
            lambda fraction: report_progress(fraction, "Simulating the linear model"),
        )
        low, middle, high = np.quantile(simulated, [0.025, 0.5, 0.975], axis=0)
    else:
        observed = p = low = middle = high = np.full(len(names), np.nan)
        simulated = np.empty((0, len(names)))
    table = table_of_tests(
        names,
        family="states",
        kind="states",
        statistic=observed,
        model=middle,
        model_low=low,
        model_high=high,
        margin=[MARGINS[name] for name in names],
        p=p,
        simulations=len(simulated),
        cells=sum(len(rows) for rows in statistics.blocks),
        frames=sum(rows.size for rows in statistics.blocks),
    )
    null = pd.DataFrame(simulated, columns=names)
    return Findings(tables={"tests": table}, drawings={"null": null}, warnings=warnings)


@dataclass(frozen=True)
class _Statistics:
    """Averages over cells, weighted by their frames. A cell's usable rows are taken in order, across any gap."""

    series: ModelledSeries
    blocks: list[Array]  # row numbers (cells, frames), for cells of one length
    scale: Array  # (variables,)

    @classmethod
    def of(cls, series: ModelledSeries) -> tuple["_Statistics", tuple[str, ...]]:
        tracks, present = series.tracks, series.present
        filled = filled_in(tracks, tracks.position if series.are_velocities else series.values)
        if series.are_velocities:
            filled |= np.roll(filled, -1)
        rows = np.flatnonzero(present & ~filled)
        lengths = np.bincount(tracks.cell_index[rows], minlength=len(tracks.cells))
        first = np.cumsum(lengths) - lengths
        blocks = []
        for length in np.unique(lengths[lengths >= LEAST_FRAMES]):
            own = rows[first[lengths == length][:, None] + np.arange(length)]
            blocks += np.array_split(own, min(len(own), 1 + own.size // ROWS_AT_ONCE))
        variance = sum(series.values[block].var(axis=1).sum(axis=0) for block in blocks)
        warnings = []
        if (share := 1 - len(rows) / max(present.sum(), 1)) > 0.02:
            warnings.append(f"The test skips the {share:.0%} of frames that look interpolated or frozen.")
        if short := np.count_nonzero(lengths < LEAST_FRAMES):
            warnings.append(
                f"The test leaves out {short:,} of {len(lengths):,} tracks, with under {LEAST_FRAMES} usable frames."
            )
        return cls(series, blocks, np.sqrt(np.where(variance > 0, variance, 1.0))), tuple(warnings)

    @property
    def names(self) -> list[str]:
        return [TWO_GROUPS, TWO_DIRECTIONS, ACTIVITY] if self.series.is_planar_velocity else [TWO_GROUPS, ACTIVITY]

    def __call__(self, values: Array) -> Array:
        """(replicates, rows, variables) to (replicates, statistics)."""
        sums = [self._sums(np.ascontiguousarray((values[:, rows] / self.scale).swapaxes(2, 3))) for rows in self.blocks]
        weights = np.array([rows.shape[1] for rows in self.blocks]) / sum(rows.size for rows in self.blocks)
        averages = (np.tensordot(weights, part, 1) for part in zip(*sums, strict=True))
        return np.column_stack([by_direction.max(axis=1) for by_direction in averages])

    def _sums(self, block: Array) -> list[Array]:
        """For each statistic, its sum over the block's cells as (replicates, directions)."""
        if np.iscomplexobj(block):
            parts = np.concatenate([block.real, block.imag], axis=2)
            headings = [two_directions(parts)] if self.series.is_planar_velocity else []
            scores = [two_groups(np.abs(block)), *headings, activity_memory(parts)[..., None]]
        else:
            scores = [two_groups(block), activity_memory(normal_scores(block))[..., None]]
        return [score.sum(axis=1) for score in scores]
