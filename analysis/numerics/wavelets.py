"""The wavelets of Cavanagh et al. (2022), on frames as they were filmed. Widths are each wavelet's σ, in frames."""

from collections.abc import Sequence

import numpy as np

from .groups import Array

HAT_WIDTHS = np.arange(1.0, 7.0)
SLOPE_WIDTHS = np.arange(0.8, 11.0, 2.0) / np.sqrt(2)
# Frames needed on each side of a point, at full width: 2.5 σ of the widest hat, as in that study.
FULL_REACH = 15
VALUES_AT_ONCE = 2**17  # so that the copies of the windows stay in the cache


def mexican_hat(width: float, reach: int) -> Array:
    """ψ = 2/(√3·π^¼)·(1 − t²)·exp(−t²/2), integrated over each of the frames −reach to reach."""
    edges = np.arange(-reach - 0.5, reach + 1) / width
    weights = 2 * np.sqrt(width / 3) / np.pi**0.25 * np.diff(edges * np.exp(-(edges**2) / 2))
    return weights - weights.mean()  # the cut tails would otherwise let a constant through


def gaussian_slope(width: float, reach: int) -> Array:
    """ψ = −2(2/π)^¼·t·exp(−t²) at the scale √2·width, integrated over each of the frames −reach to reach."""
    scale = np.sqrt(2) * width
    edges = np.arange(-reach - 0.5, reach + 1) / scale
    return np.sqrt(scale) * (2 / np.pi) ** 0.25 * np.diff(np.exp(-(edges**2)))


def wavelet_bank(reach: int) -> Array:
    """The study's twelve wavelets as (12, 2·reach + 1), all narrowed alike when `reach` is below `FULL_REACH`."""
    shrink = reach / FULL_REACH
    hats = [mexican_hat(shrink * width, reach) for width in HAT_WIDTHS]
    return np.array(hats + [gaussian_slope(shrink * width, reach) for width in SLOPE_WIDTHS])


def run_lengths(present: Array, joined: Array) -> tuple[Array, Array]:
    """First row and length of each unbroken run of `present` rows; `joined` says that a row leads on to the next."""
    linked = present & joined & np.append(present[1:], False)
    first = np.flatnonzero(present & ~np.append(False, linked[:-1]))
    return first, np.flatnonzero(present & ~linked) + 1 - first


def window_starts(first: Array, lengths: Array, size: int, stride: int = 1) -> Array:
    """First rows of the windows of `size` frames, `stride` apart, that fit inside the runs."""
    counts = np.maximum((lengths - size) // stride + 1, 0)
    within = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
    return np.repeat(first, counts) + stride * within


def transform(series: Array, starts: Array, wavelets: Array | Sequence[Array]) -> Array:
    """Coefficients (windows, variables, wavelets) of `series` (rows, variables) in the windows from `starts` on."""
    bank = np.asarray(wavelets, np.result_type(series, np.float32))
    windows = np.lib.stride_tricks.sliding_window_view(series, bank.shape[1], axis=0).mT
    pieces = np.array_split(starts, 1 + len(starts) * windows[0].size // VALUES_AT_ONCE)
    return np.concatenate([bank @ windows[piece] for piece in pieces]).mT
