"""Is an oscillation real? Power spectra, and the rhythm that wavelets find in any series (Low, section 4)."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import pandas as pd
import scipy

from .. import Array, Tracks, UnsuitableData, option, report_progress, stage
from ..inference import Clusters, table_of_tests
from ..models import FittedModel, SimulationOptions, per_model
from ..numerics import gaussian_slope, map_threads, mexican_hat, run_lengths, transform, window_starts
from ..quality import diagnose
from ..result import Findings
from .series import ModelledSeries, batch_size, each_sector, modelled_series, simulated_test

WIDTHS = np.arange(1, 12.5, 0.5)
WIDTH_RATIO = 1.5  # of hat to derivative: where Cavanagh et al. found the clearest oscillation
SEGMENTS = (16, 24, 32, 48, 64, 96, 128)
LEAST_SEGMENTS = 20
# Subtracting a mean lowers the first two bins of a Hann-tapered spectrum, which would pass for the flank of a peak.
FIRST_TESTED_BIN = 2
PEAK_MARGIN = 0.1
LEAST_GAIN = 0.2  # share of the power that smoothing must leave at a frequency for it to be searched
BAND_SIMULATIONS = 39
LEAST_WINDOWS, MOST_WINDOWS, DRAWN_WINDOWS = 20, 4000, 150
TINY = np.float32(1e-30)
DATA, MODEL, WHITE_NOISE = "data", "model", "white noise"


@dataclass(frozen=True, kw_only=True)
class ArtefactOptions(SimulationOptions):
    uses: ClassVar[tuple[str, ...]] = ("sectors", "alpha", "correction", "seed")

    width: float = option(
        6.0, "Wavelet width", "σ of the Mexican hat that is drawn, in frames.", low=1, high=12, step=0.5, instant=True
    )


@per_model
def artefacts(model: FittedModel, options: ArtefactOptions) -> Findings:
    """Look for a rhythm in the power spectrum, and show the one that wavelets make in any series.

    Every chosen sector is tested, in one family; tracks alone have the xy velocity. No segment or wavelet
    crosses a gap.

    Returns
    -------
    spectra : per `variable` and `frequency` (per unit of time), the two-sided `power` over the data's variance, and
        its mean and range in simulations of the fitted model (`model`, `model_low`, `model_high`).
    tests : per variable (`quantity`), the `period` and `height` (a ratio) of the most prominent peak, and its `p`.
    oscillation : per `source` (`data`, `model`, `white noise`) and wavelet `width` (frames), the mean time per turn
        (`period`) of the two coefficients of each sector's first variable, and the share of steps that turn the usual
        way (`one_way`). The model's are medians over its simulations, whose periods range from `low` to `high`.
    """
    report_progress(0, "Fitting the linear model")
    with stage(0, 0.3):
        sectors, warnings = modelled_series(model, options)
    with stage(0.3, 1):
        found = each_sector(sectors, lambda series: _rhythms(series, options))
    return replace(found, units=model.tracks.units, warnings=warnings + found.warnings)


def _rhythms(series: ModelledSeries, options: ArtefactOptions) -> Findings:
    tracks, segments, warnings = series.tracks, _segments(series), list[str]()
    report_progress(0, "Simulating spectra")
    spectra, simulated = _spectra(series, segments, options.seed)
    tests = _peak_tests(series, segments, options)
    oscillation, loops = _oscillation(series, simulated, options.seed)
    if left_out := len(tracks.cells) - tests["cells"].iloc[0]:
        needed = segments.shape[1] + series.are_velocities
        warnings.append(
            f"The spectra leave out {left_out:,} of {len(tracks.cells):,} tracks, which lack {needed} frames in a row."
        )
    tables = {"spectra": spectra.assign(**series.tag), "tests": tests, "oscillation": oscillation.assign(**series.tag)}
    return Findings(tables=tables, drawings={"loops": loops.assign(**series.tag)}, warnings=tuple(warnings))


def _segments(series: ModelledSeries) -> Array:
    """Rows (segments, frames) of half-overlapping segments: the longest that are many, and fit half of the data."""
    first, lengths = run_lengths(series.present, series.tracks.has_step)
    size = SEGMENTS[0]
    for longer in SEGMENTS[1:]:
        enough = len(window_starts(first, lengths, longer, longer // 2)) >= LEAST_SEGMENTS
        if enough and 2 * lengths[lengths >= longer].sum() >= lengths.sum():
            size = longer
    starts = window_starts(first, lengths, size, size // 2)
    if not len(starts):
        raise UnsuitableData(f"A spectrum needs a track with more than {size} frames in a row, and there is none.")
    return starts[:, None] + np.arange(size)


def _periodograms(values: Array, segments: Array) -> Array:
    """(..., rows, variables) to (..., segments, bins, variables). A complex variable's two senses are averaged."""
    pieces, size = values[..., segments, :], segments.shape[1]
    taper = np.sin(np.pi * np.arange(size) / size) ** 2
    tapered = (pieces - pieces.mean(axis=-2, keepdims=True)) * (taper / np.linalg.norm(taper))[:, None]
    parts = (tapered.real, tapered.imag) if np.iscomplexobj(values) else (tapered,)
    return np.sum([np.abs(scipy.fft.rfft(part, axis=-2)) ** 2 for part in parts], axis=0)


def _spectra(series: ModelledSeries, segments: Array, seed: int) -> tuple[pd.DataFrame, Array]:
    """Simulations go through the same estimator, so that its leakage is no difference between data and model.

    Their first variable is returned too, as (rows, simulations).
    """
    variance, step = series.values[segments].var(axis=1).mean(axis=0), series.tracks.units.per_frame

    def spectrum(values: Array) -> Array:
        return (_periodograms(values, segments).mean(axis=0)[1:] * step / np.where(variance > 0, variance, 1)).T.ravel()

    def simulated(number: int) -> tuple[Array, Array]:
        values = series.simulate(np.random.default_rng([seed, 1, number]), 1)[0]
        return spectrum(values), values[:, 0].real.astype(np.float32)

    model, firsts = map(np.array, zip(*map_threads(simulated, range(BAND_SIMULATIONS)), strict=True))
    frequency = scipy.fft.rfftfreq(segments.shape[1], step)[1:]
    table = pd.DataFrame(
        {
            "variable": np.repeat([variable.name for variable in series.variables], len(frequency)),
            "frequency": np.tile(frequency, len(series.variables)),
            "power": spectrum(series.values),
            "model": model.mean(axis=0),
            "model_low": model.min(axis=0),
            "model_high": model.max(axis=0),
        }
    )
    return table, firsts.T


def _log_gain(tracks: Tracks, segments: Array) -> Array:
    """The mean ln of the power that smoothing leaves, in the tested bins up to the first of which it leaves too little.

    Beyond that are the filter's own dips and lobes, which depend on details that tracks do not show.
    """
    size, filters = segments.shape[1], diagnose(tracks).filters
    shares = np.bincount(tracks.movie_index[tracks.cell_index[segments[:, 0]]], minlength=len(filters)) / len(segments)
    angles = 2 * np.pi * np.arange(FIRST_TESTED_BIN, size // 2) / size
    gains = np.ones((len(filters), len(angles)))
    for movie, own in enumerate(filters):
        if own and shares[movie]:
            gains[movie] = np.abs(np.polyval(own.weights, np.exp(1j * angles))) ** 2
    passed = np.logical_and.accumulate(gains.min(axis=0) >= LEAST_GAIN)
    return shares @ np.log(gains[:, passed])


def _prominence(values: Array, segments: Array, log_gain: Array) -> Array:
    """How far each bin of the mean log spectrum stands above the higher of the lowest points on its two sides.

    In logarithms every segment counts alike, however active its cell. The last bin, being real, is lower, and left out.
    Only the bins of `log_gain` are used, and it is taken off.
    """
    power = _periodograms(values, segments)[..., FIRST_TESTED_BIN : FIRST_TESTED_BIN + len(log_gain), :]
    level = np.log(power + 1e-12 * power.mean(axis=(-2, -3), keepdims=True) + 1e-300).mean(axis=-3) - log_gain[:, None]
    before, after = np.minimum.accumulate(level, axis=-2), np.minimum.accumulate(level[..., ::-1, :], axis=-2)
    return level - np.maximum(before, after[..., ::-1, :])


def _white_noise(series: ModelledSeries, rng: np.random.Generator, replicates: int) -> Array:
    shape = (replicates, *series.values.shape)
    return rng.standard_normal((*shape, 2)) @ [1, 1j] if series.is_complex else rng.standard_normal(shape)


def _shared_share(changes: Array, moment: Array) -> float:
    """The correlation between two cells of one frame, from the signs of their changes, which outliers cannot sway."""
    signs = np.nan_to_num(np.sign(changes)).T
    total, cells = (np.array([np.bincount(moment, column) for column in part]) for part in (signs, signs**2))
    return np.sin(np.pi / 2 * abs(np.sum(total**2 - cells)) / max(np.sum(cells * (cells - 1)), 1))


def _peak_tests(series: ModelledSeries, segments: Array, options: ArtefactOptions) -> pd.DataFrame:
    """Of all spectra without a peak, a flat one shows the highest by chance: white noise is the null.

    The fitted model would not do, since it can oscillate itself. Cells filmed together share as much of the
    noise as they share of their changes in the data, where a disturbance of the whole image repeats in every track.
    """
    tracks = series.tracks
    moment, log_gain = Clusters.of(tracks).frame, _log_gain(tracks, segments)
    shared, flat = _shared_share(tracks.increments(series.values.real), moment), np.zeros_like(log_gain)

    def draw(batch: int) -> Array:
        rng = np.random.default_rng([options.seed, 2, batch, series.m])
        own, common = (_white_noise(series, rng, batch_size(tracks)) for _ in range(2))
        return _prominence(np.sqrt(1 - shared) * own + np.sqrt(shared) * common[:, moment], segments, flat).max(axis=-2)

    duration, unknown = segments.shape[1] * tracks.units.per_frame, np.full(len(series.variables), np.nan)
    height = period = p = unknown
    if searched := len(log_gain) > 2:  # a peak needs a bin on either side
        prominence = _prominence(series.values, segments, log_gain if series.are_velocities else flat)
        height = prominence.max(axis=0)
        period = np.where(height > 0, duration / (FIRST_TESTED_BIN + prominence.argmax(axis=0)), np.nan)
        p, _ = simulated_test(
            height - PEAK_MARGIN,
            draw,
            options.simulations,
            lambda fraction: report_progress(0.3 + 0.6 * fraction, "Testing the peaks"),
        )
    return table_of_tests(
        [variable.name for variable in series.variables],
        **series.tag,
        kind="rhythm",
        words=[variable.words for variable in series.variables],
        family="peaks",
        period=period,
        height=np.exp(height),
        p=p,
        shortest_period=duration / (FIRST_TESTED_BIN + len(log_gain) - 2) if searched else np.nan,
        longest_period=duration / (FIRST_TESTED_BIN + 1) if searched else np.nan,
        cells=len(np.unique(tracks.cell_index[segments[:, 0]])),
    )


def _oscillation(series: ModelledSeries, simulated: Array, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """How fast the pair (hat, derivative) circles the origin at each width, and its path along the longest run.

    `simulated` is the first variable in simulations of the model, as (rows, simulations).
    """
    first, lengths = run_lengths(series.present, series.tracks.has_step)
    noise = _white_noise(series, np.random.default_rng([seed, 3]), 1)[0]
    values = np.concatenate([series.values[:, :1].real, noise[:, :1].real, simulated], axis=1, dtype=np.float32)
    values /= np.nanmax(np.abs(values), axis=0) + TINY  # squares must fit single precision, whatever the unit
    usable = [window_starts(first, lengths, 2 * _reach(width) + 2) for width in WIDTHS]
    usable = usable[:1] + [starts for starts in usable[1:] if len(starts) >= LEAST_WINDOWS]
    names, shown, longest = [DATA, MODEL, WHITE_NOISE], [0, 2, 1], lengths.argmax()

    def at_width(number: int) -> tuple[pd.DataFrame, pd.DataFrame]:
        width, starts = WIDTHS[number], usable[number][:: 1 + len(usable[number]) // MOST_WINDOWS]
        reach = _reach(width)
        pair = np.array([mexican_hat(width, reach), gaussian_slope(width / WIDTH_RATIO, reach)])
        # The pair at one frame and at the next.
        both = np.vstack([np.pad(pair, ((0, 0), (0, 1))), np.pad(pair, ((0, 0), (1, 0)))])
        now, following = np.split(transform(values, starts, both), 2, axis=2)
        scale = np.sqrt(np.mean(now**2, axis=0)) + TINY
        (x, y), (next_x, next_y) = (np.moveaxis(own / scale, 2, 0) for own in (now, following))
        turn = np.arctan2(x * next_y - y * next_x, x * next_x + y * next_y)
        mean_turn = turn.mean(axis=0, dtype=float)
        with np.errstate(divide="ignore"):
            period = 2 * np.pi * series.tracks.units.per_frame / np.abs(mean_turn)
        one_way = np.mean(turn * np.sign(mean_turn) > 0, axis=0)
        periods = {
            "period": [period[0], np.median(period[2:]), period[1]],
            "low": [np.nan, period[2:].min(), np.nan],
            "high": [np.nan, period[2:].max(), np.nan],
            "one_way": [one_way[0], np.median(one_way[2:]), one_way[1]],
        }
        drawn = first[longest] + np.arange(min(lengths[longest] - 2 * reach, DRAWN_WINDOWS))
        hat, slope = (transform(values[:, :3], drawn, pair) / scale[:3])[:, shown].T.reshape(2, -1).astype(float)
        return (
            pd.DataFrame({"source": names, "width": width, **periods}),
            pd.DataFrame({"source": np.repeat(names, len(drawn)), "width": width, "hat": hat, "slope": slope}),
        )

    periods, loops = zip(*map_threads(at_width, range(len(usable))), strict=True)
    return pd.concat(periods, ignore_index=True), pd.concat(loops, ignore_index=True)


def _reach(width: float) -> int:
    return int(np.ceil(3 * width))
