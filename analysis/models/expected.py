"""A model's covariance functions as they would be measured."""

from collections.abc import Callable, Iterator

import numpy as np

from .. import Array, Tracks
from .fitted import SectorModel

# A track this long, in frames, is as good as endless for the shift that removing its mean causes.
LONGEST_MODELLED = 20_000


def variable_covariance(fit: SectorModel, lags: Array) -> Array:
    """(lags, first, second) of the sector's variables. The model also has the increments of the positions."""
    p, k = len(fit.sector.positions), len(fit.sector.variables)
    shown = np.r_[:p, 2 * p : p + k]
    return fit.covariance(lags)[:, shown][:, :, shown]


def about_own_means(function: Callable[[Array], Array], lags: Array, tracks: Tracks) -> Array:
    """What a covariance `function` becomes when each track's own mean is removed, as (lags, first, second).

    That lowers an autocovariance by about twice the correlation time over the track's length. `lags` is 0, 1, 2, ...
    """
    spans, plain = modelled_spans(tracks), function(lags)
    frames, total, weight = np.bincount(spans, tracks.lengths), np.zeros(plain.shape), np.zeros((len(lags), 1, 1))
    for span, shift in shifts_by_span(function, lags, spans):
        total[:span] += frames[span] * shift
        weight[:span] += frames[span]
    return plain + total / np.where(weight > 0, weight, np.nan)


def modelled_spans(tracks: Tracks) -> Array:
    """Gaps are ignored, except that a track counts as at most twice as long as its number of points."""
    return np.minimum(tracks.spans + 1, np.minimum(2 * tracks.lengths, LONGEST_MODELLED))


def shifts_by_span(function: Callable[[Array], Array], lags: Array, spans: Array) -> Iterator[tuple[int, Array]]:
    """Each span that occurs, and what removing the mean adds at those of the `lags` that such a track has."""
    longest = spans.max()
    below = function(np.arange(-longest, longest)).cumsum(axis=0)  # below[longest + k] sums the lags up to k
    for n in np.unique(spans).tolist():
        with_mean = (below[longest : longest + n] - below[longest - n : longest]) / n  # ⟨first(t), mean of second⟩
        from_lag = with_mean[::-1].cumsum(axis=0)[::-1][: len(lags)]  # summed over t = lag, ..., n − 1
        # Reversing time shows that the mean of first, against second, gives the same sum.
        yield n, with_mean.mean(axis=0) - 2 * from_lag / (n - lags[:n])[:, None, None]
