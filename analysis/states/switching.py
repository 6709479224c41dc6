"""Do cells switch between states? The data's statistics against those of simulations of the fitted linear model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from .. import Array, report_progress
from ..inference import table_of_tests
from ..kinematics.moments import crowd_mean_of, crowds_of, shares_much
from ..models import SimulationOptions
from ..numerics import about_cell_means
from ..quality import diagnose
from ..result import Findings
from .series import ModelledSeries, batch_size, simulated_test
from .statistics import activity, activity_memory, normal_scores, two_directions, two_groups

TWO_GROUPS, TWO_DIRECTIONS, ACTIVITY = "two groups", "two directions", "activity"
# By how much the data must exceed a simulation to count. With hundreds of cells, any misfit of the pooled model would
# otherwise be called a state: Gaussian series of different correlation times differ by about this much.
MARGINS = {TWO_GROUPS: 0.05, TWO_DIRECTIONS: 0.08, ACTIVITY: 0.01}
LEAST_FRAMES = 12
ROWS_AT_ONCE = 20_000
# In grid steps. Rounded steps tie, and how ties fall would otherwise depend on the file's last digit.
TIE_BREAKER = 0.05


def state_tests(series: ModelledSeries, options: SimulationOptions) -> Findings:
    """The table `tests`, and the simulated statistics as the drawing `null`."""
    statistics, warnings = _Statistics.of(series, options.seed)
    names = statistics.names
    if statistics.blocks:
        observed = statistics(series.values[None])[0]
        p, simulated = simulated_test(
            observed - [MARGINS[name] for name in names],
            lambda batch: statistics(
                series.simulate(np.random.default_rng([options.seed, 1, batch, series.m]), batch_size(series.tracks))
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
        **series.tag,
        variables=series.words,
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
    null = pd.DataFrame({**series.tag, "quantity": np.repeat(names, len(simulated)), "statistic": simulated.T.ravel()})
    return Findings(tables={"tests": table}, drawings={"null": null}, warnings=warnings)


@dataclass(frozen=True)
class _Statistics:
    """Averages over cells, weighted by their frames. A cell's usable rows are taken in order, across any gap.

    What the cells of a frame share, such as a flickering lamp or a loss of focus, is taken out of their activity, and
    out of their values if it is much. The simulations go through the same.
    """

    series: ModelledSeries
    blocks: list[Array]  # row numbers (cells, frames), for cells of one length
    scale: Array  # (variables,)
    tie_breaker: Array

    @classmethod
    def of(cls, series: ModelledSeries, seed: int) -> tuple["_Statistics", tuple[str, ...]]:
        tracks, present, tie_breaker = series.tracks, series.present, np.zeros(1)
        if (diagnosis := diagnose(tracks)).found("rounding") and series.is_planar_velocity:
            noise = np.random.default_rng([seed, 4]).standard_normal((len(present), 2)).view(complex)
            rows, tie_breaker = np.flatnonzero(present), TIE_BREAKER * diagnosis.grid[:, :2].max() * noise
        else:
            rows = np.flatnonzero(present & (tracks.steps != 0).any(axis=1))  # a repeated point was not measured
        lengths = np.bincount(tracks.cell_index[rows], minlength=len(tracks.cells))
        first = np.cumsum(lengths) - lengths
        blocks = []
        for length in np.unique(lengths[lengths >= LEAST_FRAMES]):
            own = rows[first[lengths == length][:, None] + np.arange(length)]
            blocks += np.array_split(own, min(len(own), 1 + own.size // ROWS_AT_ONCE))
        variance = sum(series.values[block].var(axis=1).sum(axis=0) for block in blocks)
        warnings = []
        if (share := 1 - len(rows) / max(present.sum(), 1)) > 0.02:
            warnings.append(f"The test skips the {share:.0%} of frames that look frozen.")
        if short := np.count_nonzero(lengths < LEAST_FRAMES):
            warnings.append(
                f"The test leaves out {short:,} of {len(lengths):,} tracks, with under {LEAST_FRAMES} usable frames."
            )
        return cls(series, blocks, np.sqrt(np.where(variance > 0, variance, 1.0)), tie_breaker), tuple(warnings)

    @property
    def names(self) -> list[str]:
        return [TWO_GROUPS, TWO_DIRECTIONS, ACTIVITY] if self.series.is_complex else [TWO_GROUPS, ACTIVITY]

    def __call__(self, values: Array) -> Array:
        """(replicates, rows, variables) to (replicates, statistics)."""
        values = (values + self.tie_breaker) / self.scale
        blocks = [values[:, rows] for rows in self.blocks]
        if self._shares_values:
            blocks = self._less_shared(blocks, self._crowd_mean_of_values)
        scores, spells = zip(*(_scores(np.ascontiguousarray(block.swapaxes(2, 3))) for block in blocks), strict=True)
        if self._crowds is not None:
            spells = tuple(self._less_shared(spells, self._crowd_mean_of_activity))
        sums = [
            [score.sum(axis=1) for score in (*own, activity_memory(active)[..., None])]
            for own, active in zip(scores, spells, strict=True)
        ]
        weights = np.array([rows.shape[1] for rows in self.blocks]) / sum(rows.size for rows in self.blocks)
        averages = (np.tensordot(weights, part, 1) for part in zip(*sums, strict=True))
        return np.column_stack([by_direction.max(axis=1) for by_direction in averages])

    @cached_property
    def _crowds(self) -> Array | None:
        return crowds_of(self.series.tracks)

    @cached_property
    def _shares_values(self) -> bool:
        """Light has no side, so only m = 0 can."""
        series = self.series
        if series.m or self._crowds is None:
            return False
        return shares_much(about_cell_means(series.values, series.tracks.starts).T, self._crowds)

    @cached_property
    def _crowd_mean_of_values(self) -> Callable[[Array], Array]:
        return self._crowd_mean(slice(None))

    @cached_property
    def _crowd_mean_of_activity(self) -> Callable[[Array], Array]:
        return self._crowd_mean(slice(1, -1))

    def _crowd_mean(self, frames: slice) -> Callable[[Array], Array]:
        assert self._crowds is not None
        return crowd_mean_of(self._crowds[np.concatenate([rows[:, frames].ravel() for rows in self.blocks])])

    @staticmethod
    def _less_shared(blocks: Sequence[Array], crowd_mean: Callable[[Array], Array]) -> list[Array]:
        """Blocks are (replicates, cells, frames, ...), and come back about each cell's mean."""
        centred = [np.moveaxis(block - block.mean(axis=2, keepdims=True), 0, 2) for block in blocks]
        rows = np.concatenate([block.reshape(-1, *block.shape[2:]) for block in centred])
        ends = np.cumsum([block.shape[0] * block.shape[1] for block in centred])
        pieces = zip(np.split(rows - crowd_mean(rows), ends[:-1]), centred, strict=True)
        return [np.ascontiguousarray(np.moveaxis(own.reshape(block.shape), 2, 0)) for own, block in pieces]


def _scores(block: Array) -> tuple[list[Array], Array]:
    """Each cell's scores for groups, as (replicates, cells, directions), and its activity in each frame."""
    if not np.iscomplexobj(block):
        return [two_groups(block)], activity(normal_scores(block))
    planes = np.stack([block.real, block.imag], axis=3)
    headings = two_directions(planes).reshape(*block.shape[:2], -1)
    return [two_groups(np.abs(block)), headings], activity(planes.reshape(*block.shape[:2], -1, block.shape[-1]))
