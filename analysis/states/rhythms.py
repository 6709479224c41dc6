"""Is an oscillation real? Power spectra, and the rhythm that wavelets find in any series (Low, section 4)."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd
import scipy

from .. import Array, UnsuitableData, option, report_progress
from ..inference import monte_carlo_test, table_of_tests
from ..kinematics import shared_motion
from ..models import FittedModel, per_model
from ..numerics import gaussian_slope, map_threads, mexican_hat, run_lengths, transform, window_starts
from ..quality import sign_agreement
from ..result import Findings
from .series import ModelledSeries, OneSectorOptions, batch_size
from .switching import prepared_series

WIDTHS = np.arange(1, 12.5, 0.5)
WIDTH_RATIO = 1.5  # of hat to derivative: where Cavanagh et al. found the clearest oscillation
SEGMENTS = (16, 24, 32, 48, 64, 96, 128)
LEAST_SEGMENTS = 20
# Subtracting a mean lowers the first two bins of a Hann-tapered spectrum, which would pass for the flank of a peak.
FIRST_TESTED_BIN = 2
PEAK_MARGIN = 0.1
BAND_SIMULATIONS = 39
LEAST_WINDOWS, MOST_WINDOWS, DRAWN_WINDOWS = 20, 4000, 150
WINDOWS_AT_ONCE = 200  # so that their copies stay in the cache
DATA, MODEL, WHITE_NOISE = "data", "model", "white noise"


@dataclass(frozen=True, kw_only=True)
class ArtefactOptions(OneSectorOptions):
    uses: ClassVar[tuple[str, ...]] = ("sectors", "alpha", "correction", "seed")

    width: float = option(
        6.0, "Wavelet width", "σ of the Mexican hat that is drawn, in frames.", low=1, high=12, step=0.5, instant=True
    )


@per_model
def artefacts(model: FittedModel, options: ArtefactOptions) -> Findings:
    """Look for a rhythm in the power spectrum, and show the one that wavelets make in any series.

    One sector is used: the lowest chosen, or the xy velocity of tracks alone. No segment or wavelet crosses a gap.

    Returns
    -------
    spectra : per `variable` and `frequency` (per unit of time), the two-sided `power` over the data's variance, and
        its mean and range in simulations of the fitted model (`model`, `model_low`, `model_high`).
    tests : per variable (`quantity`), the `period` and `height` (a ratio) of the most prominent peak, and its `p`.
    oscillation : per `source` (`data`, `model`, `white noise`) and wavelet `width` (frames), the mean time per turn
        (`period`) of the first variable's two coefficients, and the share of steps that turn the usual way (`one_way`).
        The model's are medians over its simulations, whose periods range from `low` to `high`.
    """
    report_progress(0, "Fitting the linear model")
    tracks = model.tracks
    series, warnings = prepared_series(model, options)
    segments = _segments(series)
    report_progress(0.3, "Simulating spectra")
    spectra, simulated = _spectra(series, segments, options.seed)
    tests = peak_tests(series, options)
    oscillation, loops = _oscillation(series, simulated, options.seed)
    if left_out := len(tracks.cells) - tests["cells"].iloc[0]:
        needed = segments.shape[1] + series.are_velocities
        warnings += (
            f"The spectra leave out {left_out:,} of {len(tracks.cells):,} tracks, which lack {needed} frames in a row.",
        )
    return Findings(
        tables={"spectra": spectra, "tests": tests, "oscillation": oscillation},
        drawings={"loops": loops},
        units=tracks.units,
        warnings=warnings,
    )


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


def _prominence(values: Array, segments: Array) -> Array:
    """How far each bin of the mean log spectrum stands above the higher of the lowest points on its two sides.

    In logarithms every segment counts alike, however active its cell. The last bin, being real, is lower, and left out.
    """
    power = _periodograms(values, segments)[..., FIRST_TESTED_BIN:-1, :]
    level = np.log(power + 1e-12 * power.mean(axis=(-2, -3), keepdims=True) + 1e-300).mean(axis=-3)
    before, after = np.minimum.accumulate(level, axis=-2), np.minimum.accumulate(level[..., ::-1, :], axis=-2)
    return level - np.maximum(before, after[..., ::-1, :])


def _white_noise(series: ModelledSeries, rng: np.random.Generator, replicates: int) -> Array:
    shape = (replicates, *series.values.shape)
    return rng.standard_normal((*shape, 2)) @ [1, 1j] if series.is_complex else rng.standard_normal(shape)


def peak_tests(series: ModelledSeries, options: ArtefactOptions) -> pd.DataFrame:
    """Of all spectra without a peak, a flat one shows the highest by chance: white noise is the null.

    The fitted model would not do, since it can oscillate itself. Cells filmed together share as much of the
    noise as they share of their changes in the data, where a disturbance of the whole image repeats in every track.
    """
    segments, tracks = _segments(series), series.tracks
    moment = shared_motion(tracks, steady=False).row
    shared = np.sin(np.pi / 2 * abs(sign_agreement(tracks.increments(series.values.real), moment)[0]))

    def draw(batch: int) -> Array:
        rng = np.random.default_rng([options.seed, 2, batch])
        own, common = (_white_noise(series, rng, batch_size(tracks)) for _ in range(2))
        return _prominence(np.sqrt(1 - shared) * own + np.sqrt(shared) * common[:, moment], segments).max(axis=-2)

    prominence = _prominence(series.values, segments)
    height, duration = prominence.max(axis=0), segments.shape[1] * tracks.units.per_frame
    test = monte_carlo_test(
        height - PEAK_MARGIN,
        draw,
        options.simulations,
        lambda fraction: report_progress(0.5 + 0.4 * fraction, "Testing the peaks"),
    )
    return table_of_tests(
        [variable.name for variable in series.variables],
        kind="rhythm",
        words=[variable.words for variable in series.variables],
        family="peaks",
        period=np.where(height > 0, duration / (FIRST_TESTED_BIN + prominence.argmax(axis=0)), np.nan),
        height=np.exp(height),
        p=test.p,
        shortest_period=duration / (FIRST_TESTED_BIN + len(prominence) - 2),
        longest_period=duration / (FIRST_TESTED_BIN + 1),
        cells=len(np.unique(tracks.cell_index[segments[:, 0]])),
    )


def _oscillation(series: ModelledSeries, simulated: Array, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """How fast the pair (hat, derivative) circles the origin at each width, and its path along the longest run.

    `simulated` is the first variable in simulations of the model, as (rows, simulations).
    """
    first, lengths = run_lengths(series.present, series.tracks.has_step)
    noise = _white_noise(series, np.random.default_rng([seed, 3]), 1)[0]
    values = np.concatenate([series.values[:, :1].real, noise[:, :1].real, simulated], axis=1, dtype=np.float32)
    usable = [window_starts(first, lengths, 2 * _reach(width) + 2) for width in WIDTHS]
    usable = usable[:1] + [starts for starts in usable[1:] if len(starts) >= LEAST_WINDOWS]
    names, shown, longest = [DATA, MODEL, WHITE_NOISE], [0, 2, 1], lengths.argmax()

    def at_width(number: int) -> tuple[pd.DataFrame, pd.DataFrame]:
        width, starts = WIDTHS[number], usable[number][:: 1 + len(usable[number]) // MOST_WINDOWS]
        reach = _reach(width)
        pair = np.array([mexican_hat(width, reach), gaussian_slope(width / WIDTH_RATIO, reach)])
        # The pair at one frame and at the next.
        both = np.vstack([np.pad(pair, ((0, 0), (0, 1))), np.pad(pair, ((0, 0), (1, 0)))])
        pieces = np.array_split(starts, 1 + len(starts) // WINDOWS_AT_ONCE)
        now, following = np.split(np.concatenate([transform(values, piece, both) for piece in pieces]), 2, axis=2)
        scale = np.sqrt(np.mean(now**2, axis=0)) + 1e-300
        turn = np.angle((following / scale @ [1, 1j]) * (now / scale @ [1, -1j]))
        with np.errstate(divide="ignore"):
            period = 2 * np.pi * series.tracks.units.per_frame / np.abs(turn.mean(axis=0))
        one_way = np.mean(turn * turn.mean(axis=0) > 0, axis=0)
        periods = {
            "period": [period[0], np.median(period[2:]), period[1]],
            "low": [np.nan, period[2:].min(), np.nan],
            "high": [np.nan, period[2:].max(), np.nan],
            "one_way": [one_way[0], np.median(one_way[2:]), one_way[1]],
        }
        drawn = first[longest] + np.arange(min(lengths[longest] - 2 * reach, DRAWN_WINDOWS))
        hat, slope = (transform(values[:, :3], drawn, pair) / scale[:3])[:, shown].T.reshape(2, -1)
        return (
            pd.DataFrame({"source": names, "width": width, **periods}),
            pd.DataFrame({"source": np.repeat(names, len(drawn)), "width": width, "hat": hat, "slope": slope}),
        )

    periods, loops = zip(*map_threads(at_width, range(len(usable))), strict=True)
    return pd.concat(periods, ignore_index=True), pd.concat(loops, ignore_index=True)


def _reach(width: float) -> int:
    return int(np.ceil(3 * width))
