"""The statistics of velocities in Agliari et al., sections S3 and S4 (Figs. S4 to S10)."""

from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np

from ..data import AXES, Array, Tracks
from ..errors import UnsuitableData
from ..inference import ragged_average
from ..kinematics import Steps
from ..options import option
from ..parts import Part, Row, ZoneOptions, parts_of, tables_per_part, window_rows
from ..result import Findings, per_condition
from .correlations import autocorrelations, pair_correlations, pairing_sample
from .families import rank_families
from .paths import sampled_paths, zone_drawings

FEWEST_FITTED = 30
MOST_FITTED = 200_000
MOST_CORRELATED = 500_000
BINS = 40
ANGLE_BINS = 24
DRAWN_CURVES = 25
DRAWN_POINTS = 3_000
MATCHED_TRACKS = 75
DRAWINGS = ("histograms", "scatter", "curves", "pair_histograms", "matched")


@dataclass(frozen=True, kw_only=True)
class MotionStatisticsOptions(ZoneOptions):
    uses: ClassVar[tuple[str, ...]] = ("seed",)

    max_lag: int = option(20, "Longest lag", "Of the autocorrelations, in frames.", low=1, high=200)


@per_condition
def motion_statistics(tracks: Tracks, options: MotionStatisticsOptions) -> Findings:
    """Describe one-frame velocities per movie and zone: their distributions, and correlations between and in cells.

    The quantities are `vx`, `vy`[, `vz`], `speed` and `angle` (in the xy plane, in degrees). `direction` is the
    angle's unit vector, whose correlations do not depend on where the angle wraps round. No step crosses a gap,
    and cells are paired only within a movie. Nothing here is a test: steps of one cell are not independent.

    Returns
    -------
    `velocities` : mean, median and standard deviation. `angles` : the polar histogram.
    `distributions` : the paper's families by maximum likelihood, ranked. Exact zeros are left out.
    `pair_correlations` : mean, median and standard deviation of Eq. S37 over pairs of at most 300 tracks.
    `autocorrelations` : Eq. S38, averaged over tracks, with a 95% interval.
    `windows` : mean velocity and speed per time window, if a window is given.
    """
    units, parts = tracks.units, [part for part in parts_of(tracks, options) if len(part.steps)]
    if not parts:
        raise UnsuitableData("Motion statistics need steps between consecutive frames, inside the zones if any.")
    describe = partial(
        _describe,
        options=options,
        per_frame=units.per_frame,
        paired=tracks.provenance.shared_clock,
        drawn_points=max(DRAWN_POINTS // len(parts), 500),
        matched=min(MATCHED_TRACKS, *(part.steps.track_count for part in parts)),
    )
    tables = tables_per_part(describe, parts)
    drawings = {name: tables.pop(name) for name in DRAWINGS if name in tables}
    return Findings(tables=tables, drawings={**drawings, **zone_drawings(parts)}, units=units)


def _describe(
    part: Part, options: MotionStatisticsOptions, per_frame: float, paired: bool, drawn_points: int, matched: int
) -> dict[str, list[Row]]:
    report = _Report(part, per_frame, options)
    report.describe_velocities(drawn_points)
    report.describe_memory()
    if paired:
        report.describe_pairs()
    return {
        **report.rows,
        "matched": [{**sampled_paths(part.steps, DRAWN_POINTS, matched), "tracks": matched}],
        "windows": window_rows(part, options, partial(_means, per_frame=per_frame)),
    }


class _Report:
    """The rows and drawings of one movie's zone."""

    def __init__(self, part: Part, per_frame: float, options: MotionStatisticsOptions) -> None:
        self.steps, self.per_frame, self.options = part.steps, per_frame, options
        self.rng = np.random.default_rng(options.seed)
        self.rows: dict[str, list[Row]] = defaultdict(list)

    def describe_velocities(self, drawn_points: int) -> None:
        quantities = _quantities(self.steps, self.per_frame)
        angle = quantities["angle"]
        # Bins are centred on the axes, where steps on a pixel grid pile up.
        sector = np.rint(angle[np.isfinite(angle)] * ANGLE_BINS / 360).astype(int) % ANGLE_BINS
        shares = np.bincount(sector, minlength=ANGLE_BINS) / max(len(sector), 1)
        self.rows["angles"] = [{"angle": np.arange(ANGLE_BINS) * 360 / ANGLE_BINS, "share": shares}]
        for name, values in _velocities(self.steps, self.per_frame).items():
            size = {"tracks": self.steps.track_count, "steps": len(values)}
            self.rows["velocities"].append({"quantity": name, **_summary(values), **size})
            self._fit(name, values[values != 0])
        shown = self.rng.permutation(len(angle))[:drawn_points]
        self.rows["scatter"].append({name: quantities[name][shown] for name in ("vx", "vy", "speed", "angle")})

    def describe_pairs(self) -> None:
        steps, edges = self.steps.take(pairing_sample(self.steps)), np.linspace(-1, 1, BINS + 1)
        for name, values in _quantities(steps, self.per_frame).items():
            if len(found := pair_correlations(steps, values)):
                self.rows["pair_correlations"].append({"quantity": name, **_summary(found), "pairs": len(found)})
                self.rows["pair_histograms"].append({**_histogram(found, edges), "quantity": name})

    def describe_memory(self) -> None:
        max_lag = self.options.max_lag
        every = -(-len(self.steps) * max(max_lag, 20) // (20 * MOST_CORRELATED))
        steps = self.steps.take(self.steps.track_index % every == 0)
        lags = np.arange(max_lag + 1)
        for name, values in _quantities(steps, self.per_frame).items():
            curves = autocorrelations(steps, values, max_lag)
            if not len(curves):
                continue
            found = ragged_average(curves, np.ones(len(curves)))
            columns = {"lag": lags, "mean": found.value, "low": found.low, "high": found.high, "tracks": found.n}
            reached = {label: column[found.n > 0] for label, column in columns.items()}
            self.rows["autocorrelations"].append({"quantity": name, **reached})
            shown = np.pad(curves[:: -(-len(curves) // DRAWN_CURVES)], ((0, 0), (0, 1)), constant_values=np.nan)
            lag = np.tile(np.append(lags, np.nan), len(shown))
            self.rows["curves"].append({"quantity": name, "lag": lag, "value": shown.ravel()})

    def _fit(self, name: str, values: Array) -> None:
        if len(values) < FEWEST_FITTED or values.std() < 1e-9 * np.abs(values).max():
            return
        if len(values) > MOST_FITTED:
            values = self.rng.choice(values, MOST_FITTED, replace=False)
        ranked = rank_families(values, signed=name != "speed")
        for rank, (family, fit, bic, distance) in enumerate(ranked, 1):
            parameters = ", ".join(f"{symbol} = {value:.4g}" for symbol, value in fit.parameters.items())
            quality = {"delta_bic": bic - ranked[0].bic, "distance": distance, "steps": len(values)}
            self.rows["distributions"].append(
                {"quantity": name, "rank": rank, "distribution": family, "parameters": parameters, **quality}
            )
        low, high = np.quantile(values, [0.001, 0.999])
        histogram = _histogram(values, np.linspace(0 if name == "speed" else low, high, BINS + 1))
        for label, entry in zip(("best", "second"), ranked, strict=False):
            histogram[label] = np.exp(entry.fit.log_density(histogram["value"]))
        self.rows["histograms"].append({**histogram, "quantity": name})


def _velocities(steps: Steps, per_frame: float) -> dict[str, Array]:
    components = zip(AXES, ((steps.end - steps.start) / per_frame).T, strict=False)
    return {**{f"v{axis}": values for axis, values in components}, "speed": steps.length / per_frame}


def _quantities(steps: Steps, per_frame: float) -> dict[str, Array]:
    found = _velocities(steps, per_frame)
    angle = np.where((found["vx"] != 0) | (found["vy"] != 0), np.arctan2(found["vy"], found["vx"]), np.nan)
    return {**found, "angle": np.degrees(angle), "direction": np.cos(angle) + 1j * np.sin(angle)}


def _means(steps: Steps, per_frame: float) -> Row:
    return {**{name: values.mean() for name, values in _velocities(steps, per_frame).items()}, "steps": len(steps)}


def _summary(values: Array) -> Row:
    return {"mean": values.mean(), "median": np.median(values), "sd": values.std()}


def _histogram(values: Array, edges: Array) -> Row:
    density = np.histogram(values, edges)[0] / (len(values) * np.maximum(np.diff(edges), 1e-300))
    return {"value": (edges[1:] + edges[:-1]) / 2, "density": density}
