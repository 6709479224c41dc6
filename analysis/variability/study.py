"""From tracks to tested quantities: the blocks, their fitted models, and the tables."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy

from ..data import Array
from ..errors import FitError, UnsuitableData
from ..models import SectorModel
from ..models.linear import match_moments
from .blocks import Block, Null, langevin_null, sector_block, walk_block, walk_null
from .chance import Chance, observe, simulate_chance
from .design import Design
from .over_time import memory_tests, temporal_tests
from .pairs import pair_tests
from .size import SIZE, match_exponential
from .spread import Calibrated, Spread, calibrated_spread, paper_covariance, paper_spread


@dataclass(frozen=True, kw_only=True, eq=False)
class Fitted:
    """A block with the model that gives `p`, and with the paper's where that one applies and could be matched."""

    block: Block
    null: Null
    chance: Chance
    paper: tuple[Null, Chance] | None = None

    @property
    def for_paper(self) -> tuple[Null, Chance]:
        return self.paper or (self.null, self.chance)

    @property
    def reported(self) -> slice:
        """Of size, only the mean is tested."""
        return slice(1 if self.block.sector.positions == (SIZE,) else None)


class Study(NamedTuple):
    tests: pd.DataFrame
    spread: Spread  # the cells behind `tests`
    temporal: pd.DataFrame
    memory: pd.DataFrame
    pairs: Callable[[], pd.DataFrame]  # slower than all the rest


def fit_block(model: SectorModel, design: Design, simulations: int, seed: int) -> Fitted:
    sector = model.sector
    block = walk_block(sector) if sector.is_lab_velocity else sector_block(sector)
    null = walk_null(block, model) if sector.is_lab_velocity else langevin_null(block, model)
    chance = simulate_chance(block, null, design, simulations, (seed, sector.m, len(block.labels)))
    return Fitted(block=block, null=null, chance=chance)


def with_paper_model(fitted: Fitted, design: Design, simulations: int, seed: int) -> Fitted:
    block, sector = fitted.block, fitted.block.sector
    if sector.is_lab_velocity or not design.few_and_long:
        return fitted
    with suppress(FitError, UnsuitableData):  # the table's `model` column records it
        is_size = sector.positions == (SIZE,)
        model = match_exponential(sector, observe([block], design)[0][0], design) if is_size else match_moments(sector)
        null = langevin_null(block, model)
        chance = simulate_chance(block, null, design, simulations, (seed, sector.m, len(block.labels)))
        return replace(fitted, paper=(null, chance))
    return fitted


def study(fits: list[Fitted], design: Design) -> Study:
    blocks = [fitted.block for fitted in fits]
    observed, crossed = observe(blocks, design)
    nulls, chances = map(list, zip(*(fitted.for_paper for fitted in fits), strict=True))
    covariance = paper_covariance(blocks, nulls, chances, crossed, design)
    columns = np.split(np.arange(len(crossed)), np.cumsum([len(block.labels) for block in blocks])[:-1])
    papers, checks, temporal, memory = [], [], [], []
    for fitted, cells, chance, own in zip(fits, observed, chances, columns, strict=True):
        papers.append(paper_spread(fitted.block, cells, chance, design, covariance[:, own[:, None], own]))
        checks.append(calibrated_spread(fitted.block, cells, fitted.chance, design))
        temporal.append(temporal_tests(fitted.block, cells, fitted.chance, chance, design).iloc[fitted.reported])
        memory.append(memory_tests(fitted.block, cells, fitted.chance, chance, design))

    kept = np.concatenate([own[fitted.reported] for fitted, own in zip(fits, columns, strict=True)])

    def joined(parts: list[Array]) -> Array:
        return np.concatenate(parts, axis=-1)[..., kept]

    def joined_spread(spreads: list[Spread]) -> Spread:
        return Spread(joined([own.values for own in spreads]), joined([own.variances for own in spreads]))

    labels = pd.concat(
        [fitted.block.labels.assign(model="moments" if fitted.paper else "likelihood") for fitted in fits]
    ).iloc[kept]
    paper = joined_spread(papers)
    calibrated = Calibrated(
        joined_spread([own.spread for own in checks]),
        above=joined([own.above for own in checks]),
        below=joined([own.below for own in checks]),
    )
    shown = Spread(*np.where(labels["model"] == "moments", paper, calibrated.spread))
    reference = scipy.linalg.block_diag(*(null.reference for null in nulls))[kept[:, None], kept]
    return Study(
        tests=_table(labels, shown, paper, calibrated, reference.diagonal()),
        spread=shown,
        temporal=pd.concat(temporal, ignore_index=True),
        memory=pd.concat(memory, ignore_index=True),
        pairs=partial(pair_tests, labels, paper, calibrated, covariance[:, kept[:, None], kept], reference, design),
    )


def _table(
    labels: pd.DataFrame, shown: Spread, paper: Spread, calibrated: Calibrated, reference: Array
) -> pd.DataFrame:
    cells, reference = len(shown.values), np.where(reference > 0, reference, np.nan)
    upper, lower = (scipy.special.fdtri(calibrated.above, calibrated.below, level) for level in (0.975, 0.025))
    low = np.minimum(shown.between(upper), calibrated.spread.between(upper)).clip(0)
    high = np.maximum(shown.between(lower), calibrated.spread.between(lower)).clip(0)
    between = shown.between().clip(0)
    return (
        labels.drop(columns=["shifted", "amplitude"])
        .reset_index(drop=True)
        .assign(
            mean=shown.mean,
            spread=np.sqrt(between),
            spread_low=np.sqrt(low),
            spread_high=np.sqrt(high),
            ratio=shown.between() / reference,
            effect=np.sqrt(between / reference),
            effect_low=np.sqrt(low / reference),
            effect_high=np.sqrt(high / reference),
            cells=cells,
            p=calibrated.p(calibrated.spread.statistic),
            p_paper=scipy.special.chdtrc(cells - 1, paper.statistic),
        )
    )
