"""From each cell's values to the tables of tests that all orders share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from ..data import Array, Tracks
from ..inference import CHIRALITY, Estimate, average_from_sums, power_sums
from ..kinematics.moments import LEAST_TERMS, Estimator, Quantity, Symbols
from ..models import ModelOptions
from ..options import option
from ..result import Findings
from .readings import reading
from .second_order import DRAWN_CELLS

DRAWN_TESTS = 400  # single cells' values are kept for this many tests, those with the smallest p
INCREMENTS = {2: "at most two increments", 3: "three increments", 4: "four increments"}


@dataclass(frozen=True, kw_only=True)
class ManyTestsOptions(ModelOptions):
    uses: ClassVar[tuple[str, ...]] = ("sectors", "alpha", "correction", "min_effect", "seed")

    containing: str | None = option(
        None,
        "Show only",
        "Words or symbols that a plotted test must have, such as 'turning tilt' or 'xxx'. It changes no p.",
        instant=True,
    )
    rows: int = option(20, "Rows", "How many tests to plot.", low=5, high=60, step=5, instant=True)


class Tally:
    """Sums over batches of cells, weighted by their frames, and the values of a few cells to draw."""

    def __init__(self, estimator: Estimator, tracks: Tracks, seed: int) -> None:
        self.estimator, self.tracks = estimator, tracks
        self.drawn = np.sort(np.random.default_rng(seed).permutation(len(tracks.cells))[:DRAWN_CELLS])
        self._drawn_values: list[Array] = []
        self._sums: dict[str, Any] = dict.fromkeys(("normalised", "values", "matrices", "positive"), 0)

    def add(self, cells: slice, normalised: Array, values: Array, matrices: Array) -> None:
        """Some cells' values over their own scales and as measured, and their `second_moments`."""
        for name, own in (("normalised", normalised), ("values", values), ("matrices", matrices)):
            self._sums[name] += power_sums(own, self.tracks.lengths[cells])
        self._sums["positive"] += (normalised > 0).sum(axis=0)
        self._drawn_values.append(
            values[self.drawn[(self.drawn >= cells.start) & (self.drawn < cells.stop)] - cells.start]
        )

    @property
    def normalised(self) -> Estimate:
        return average_from_sums(self._sums["normalised"])

    def tests(self, p: Array, read: Callable[[Symbols, Quantity, bool], str] = reading) -> tuple[pd.DataFrame, Array]:
        """A row per quantity, before any adjustment of `p`, and the drawn cells' effects as (cells, quantities)."""
        quantities, symbols = self.estimator.quantities, self.estimator.symbols
        normalised, values = self.normalised, average_from_sums(self._sums["values"])
        references = self.estimator.references(average_from_sums(self._sums["matrices"]).value)
        signs, positive = (normalised.value > 0).tolist(), self._sums["positive"]
        table = pd.DataFrame(
            {
                "sectors": [q.sectors for q in quantities],
                "family": [CHIRALITY if q.handed else INCREMENTS[q.kind.group] for q in quantities],
                "kind": [q.kind.name for q in quantities],
                "quantity": [q.name for q in quantities],
                "reading": [read(symbols, q, sign) for q, sign in zip(quantities, signs, strict=True)],
                "estimate": normalised.value,
                "low": normalised.low,
                "high": normalised.high,
                "t": normalised.t,
                "value": values.value,
                "effect": values.value / references,
                "effect_low": values.low / references,
                "effect_high": values.high / references,
                "cells": normalised.n,
                "agreeing": np.where(signs, positive, normalised.n - positive),
                "p": p,
            }
        )
        return table, np.concatenate(self._drawn_values) / references

    def findings(self, tracks: Tracks, tests: pd.DataFrame, effects: Array, size: str = "") -> Findings:
        """The tables `tests` and `chirality`, and the drawing `cells`, for the `tracks` of which some were tallied.

        With tracks alone p decides, so the effect's column has a name that the thresholds ignore.
        """
        size = size or ("effect_size" if tracks.level == "tracks" else "effect")
        tests = tests.rename(columns={"effect": size})
        kept = np.sort(np.argsort(tests["p"].to_numpy(), kind="stable")[:DRAWN_TESTS])
        owners = self.tracks.cells[["movie", "cell"]].iloc[self.drawn]
        cells = owners.merge(tests[["sectors", "quantity"]].iloc[kept], how="cross")
        handed, short = tests["family"] == CHIRALITY, len(tracks.cells) - len(self.tracks.cells)
        left_out = f"{short:,} of {len(tracks.cells):,} tracks have fewer than {LEAST_TERMS} steps, and were left out."
        return Findings(
            tables={"tests": tests[~handed].reset_index(drop=True), CHIRALITY: tests[handed].reset_index(drop=True)},
            drawings={"cells": cells.assign(**{size: effects[:, kept].ravel()})},
            units=tracks.units,
            warnings=(left_out,) if short else (),
        )
