"""Which numbers of a fitted walk the tracks support, judged by how far their MSD is from the walk's."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from ... import Array
from ...inference import UNKNOWN, Estimate, jackknife
from ...numerics import sum_by
from ..spread import JITTER_GROWTH, Spread, matters
from .fit import WalkFit
from .measured import SHORT_LAG, SHORT_LAGS, spread_of
from .moves import GROUP
from .turning import circling, too_smooth

Verdict = Literal["supported", "still", "confined", "misfit", "unsafe links", "mixed dimensions"]

RELAXED = 5  # times τ: the lag beyond which a misfit must also be one of the MSD's slope, and so of D
SLOPE_MISFIT = 2
STILL = (1.1, 1.5)  # growth of the MSD over the tracks that is too little: always, and if chance explains it
UNLIKE = 6  # the steps of the fastest tenth of the cells over those of the slowest
LASTING = 0.85  # the steps of long tracks over those of all, below which that is worth saying
PLATEAU_ERROR = 0.06  # of its logarithm: cells that bounce off a wall overshoot it for a while


@dataclass(frozen=True, kw_only=True)
class Support:
    """What may be said of a sector. Only if `supported` do the walk's times and long-time D describe the cells.

    Attributes
    ----------
    reason : why not, and what can be reported instead, in plain words.
    dimensions : the number of axes that D, the speed and the plateau refer to: 1 along z and in channels, or 2.
    short_lags : whether the speed and the diffusion over five frames hold, as they may if the rest does not.
    misfit : the measured MSD over the fitted one, where they differ most beyond chance or circling says so; else 1.
    short_misfit : the measured diffusion over five frames over the fitted one, be it by chance or not.
    holds_to, early_misfit : of a walk that fails only at long lags: the last lag before, and its `misfit` up to there.
    plateau : the level of a confined MSD, summed over those axes, less its noise.
    """

    verdict: Verdict
    dimensions: int
    reason: str = ""
    short_lags: bool = True
    misfit: float = 1.0
    short_misfit: float = 1.0
    holds_to: int = 0
    early_misfit: float = 1.0
    plateau: Estimate = UNKNOWN

    @property
    def supported(self) -> bool:
        return self.verdict == "supported"

    @property
    def confined(self) -> bool:
        return self.verdict == "confined"

    @property
    def radius(self) -> Estimate:
        """That of the disc, or half the length of the line, which evenly filled would give the plateau."""
        return self.plateau.mapped(lambda level: np.sqrt(level * (self.dimensions + 2) / (2 * self.dimensions)))


def support_of(fit: WalkFit) -> Support:
    recording, moves = fit.recording, fit.moves
    dimensions, diagnosis = moves.coordinates, recording.diagnosis

    def nothing(verdict: Verdict, reason: str) -> Support:
        return Support(verdict=verdict, dimensions=dimensions, reason=reason, short_lags=False)

    if recording.flattened and recording.m == 0:
        shape = "lines" if recording.moving == 1 else "a plane"
        return nothing("still", f"Cells keep to {shape}, and z holds no motion of its own.")
    if not recording.moving and recording.m == 1:
        reason = "Cells keep to lines in some movies and not in others. Analyse them as separate conditions."
        return nothing("mixed dimensions", reason)
    if "wrong links" in diagnosis.spoiling:
        reason = (
            f"About {diagnosis.size('wrong links'):.0%} of the links may join two different cells, or cross a break in "
            "the movie, which falsifies the time and the diffusion coefficient. The Quality page says what helps."
        )
        return nothing("unsafe links", reason)
    if "lost steps" in diagnosis.spoiling:
        reason = (
            "Tracks break at their longest steps, so the fastest motion is missing. Track again with a larger search "
            "radius, or use Join broken tracks."
        )
        return nothing("unsafe links", reason)
    if recording.m == 1 and "sway" in diagnosis.spoiling:
        reason = (
            f"The whole field moves together, by {diagnosis.size('sway'):.0%} of the squared steps, and not "
            "steadily: a stage that settles or sways, a cue that changes, or a flock. For the cells' own motion, "
            "remove each frame's mean step in the cleaning."
        )
        return nothing("misfit", reason)
    if moves.gaps.min() > recording.longest_lag:
        return Support(verdict="supported", dimensions=dimensions)
    spread = spread_of(recording, moves, fit.without_drift(), fit.scales)
    # Taking a few cells' own mean velocity off them would bend their MSD down.
    own = spread if moves.crowded.all() else spread_of(recording, moves, fit.without_drift(moves.crowded), fit.scales)
    if _is_still(own) or (recording.m == 1 and diagnosis.found("noise") and _jitters(own)):
        return nothing(
            "still", "Cells get no farther with time: their steps are noise. Only the noise can be reported."
        )
    fitted, misfit, mattering = _misfit(fit, spread)
    worst = np.abs(np.log(misfit) * (mattering if mattering.any() else 1)).argmax()
    short_lags = not mattering[spread.lags <= SHORT_LAG + 1].any() and moves.lens.stride <= SHORT_LAG + 1
    largest, short = float(misfit[worst]), _short_misfit(spread, fitted)
    found = partial(Support, dimensions=dimensions, short_lags=short_lags, misfit=largest, short_misfit=short)
    if own.levels_off:
        reason = "The spread levels off, so there is no long-time diffusion. Report the plateau and its size."
        return found(verdict="confined", reason=reason, plateau=_plateau(fit, own))
    if mattering.any():
        reason = (
            f"Over {spread.lags[worst]:,} frames, cells spread {abs(misfit[worst] - 1):.0%} "
            f"{'more' if misfit[worst] > 1 else 'less'} than the fitted walk. "
            f"{_cause(fit, spread, int(worst), slower=misfit[worst] < 1)} Report the measured curve"
            f"{', the speed and the diffusion over five frames' * short_lags}."
        )
        early = np.abs(np.log(misfit[: mattering.argmax()]))
        holds_to = int(spread.lags[len(early) - 1]) if short_lags and len(early) and not too_smooth(fit) else 0
        return found(verdict="misfit", reason=reason, holds_to=holds_to, early_misfit=np.exp(early.max(initial=0)))
    if too_smooth(fit):
        reason = (
            "The tracks are smoother than any persistent walk. Use unsmoothed tracks, or report the measured curve."
        )
        return nothing("misfit", reason)
    if matters(cut := circling(fit)):
        reason = (
            "Cells keep turning the same way, so in the long run they spread less than the fitted walk. Report the "
            "measured curve, the speed and the diffusion over five frames."
        )
        return found(verdict="misfit", reason=reason, misfit=1 / cut)
    return found(verdict="supported", misfit=max(largest, 1 / cut, key=lambda own: abs(np.log(own))))


def _misfit(fit: WalkFit, spread: Spread) -> tuple[Array, Array, Array]:
    """At each lag: the fitted MSD; the measured one over that, or 1 if chance explains it; and whether that matters."""
    lags, msd, pairs = spread.lags, spread.msd, spread.pairs.sum(axis=0)
    # The fitted drift has taken some of the cells' own motion with it.
    taken = fit.fits[fit.model].drift_variance[fit.moves.movie] @ spread.pairs / pairs * lags**2
    fitted = fit.moves.lens.fitted_msd(fit.walk, lags) - taken
    misfit = np.where(taken < fitted, spread.misfit(fitted), 1)
    mattering = matters(misfit)
    relaxed = lags > max(RELAXED * fit.walk.times[0], 2 * SHORT_LAG)
    if (mattering & relaxed).any() and (late := spread.late).sum() > 1:
        measured_slope, slope = np.polyfit(lags[late], np.column_stack([msd, fitted])[late], 1, w=pairs[late] ** 0.5)[0]
        if slope / SLOPE_MISFIT < measured_slope < slope * SLOPE_MISFIT:
            mattering &= ~relaxed
    return fitted, misfit, mattering


def _short_misfit(spread: Spread, fitted: Array) -> float:
    measured, expected = (np.diff(own[np.isin(spread.lags, SHORT_LAGS)]) for own in (spread.msd, fitted))
    return float(measured[0] / expected[0]) if (measured > 0).any() and (expected > 0).any() else 1.0


def _cause(fit: WalkFit, spread: Spread, worst: int, slower: bool) -> str:
    """What in the tracks stands behind a misfit at the lag with this index."""
    if slower and fit.recording.diagnosis.found("border") and spread.lags[worst] > SHORT_LAG + 1:
        return "Cells that get far leave the field or the stack, so the tracks that last so long are those that stayed."
    seen = spread.pairs[:, 0] > 0
    squares, pairs = spread.sums[seen, 0] / spread.pairs[seen, 0], spread.pairs[seen]
    slow, fast = np.sqrt(np.quantile(squares, [0.1, 0.9], weights=pairs[:, 0], method="inverted_cdf"))
    lasting = np.sqrt(np.average(squares, weights=pairs[:, worst]) / spread.msd[0])
    leaving = f" The tracks that last so long are those of slow cells, with steps {1 - lasting:.0%} shorter."
    leaving *= bool(lasting < LASTING)
    if fast > UNLIKE * slow > 0:
        return (
            f"They are too unlike for one walk: the fastest tenth move at least {fast / slow:.0f} times as fast as "
            f"the slowest tenth.{leaving}"
        )
    earlier = int(np.searchsorted(spread.lags, spread.lags[worst] / 4))
    if spread.lags[worst] <= SHORT_LAG + 1 or earlier == worst:
        return "Their steps do not follow each other as a walk's do, as when cells pause, jump or sway."
    lags = spread.lags[[earlier, worst]]
    curves = np.log([spread.msd[[earlier, worst]].clip(1e-300), fit.moves.lens.fitted_msd(fit.walk, lags)])
    power, free = np.diff(curves)[:, 0] / np.log(lags[1] / lags[0])
    if not slower:
        why = "They keep a course for longer than it allows"
    elif round(power, 1) < 1:  # free diffusion has the power 1
        why = "Something holds them back or turns them round"
    else:
        why = "They lose their course sooner than it does"
    return f"{why}: their spread grows as time to the power {power:.1f}, and the walk's as {free:.1f}.{leaving}"


def _is_still(spread: Spread) -> bool:
    return len(spread.lags) > 2 and bool(spread.growth < np.clip(spread.by_chance[1][spread.late][0], *STILL))


def _jitters(spread: Spread) -> bool:
    """Where noise is most of a step, a plateau within a few steps is that of noise which lasts, not of a wall."""
    return spread.levels_off and spread.growth < JITTER_GROWTH


def _plateau(fit: WalkFit, spread: Spread) -> Estimate:
    """The level that an exponential approach would reach, from the means over the last two octaves of lags."""
    moves, last = fit.moves, spread.lags[-1]
    added = moves.lens.fitted_msd(fit.walk, last) - replace(fit.walk, noise=0).msd(last)  # by noise and smoothing
    group, octaves = np.zeros(len(moves.movie), int), np.column_stack([spread.early, spread.late])
    group[moves.cell] = moves.pieces[:, GROUP]
    parts = sum_by(group, np.hstack([spread.sums @ octaves, spread.pairs @ octaves]))
    parts = parts[parts[:, -1] > 0]

    def log_level(totals: Array) -> Array:
        early, late = (totals[..., :2] / totals[..., 2:]).T
        return np.log(late / (1 - np.clip(late / early - 1, 0, 0.5) ** 2) - added)

    with np.errstate(all="ignore"):
        found = jackknife(log_level(parts.sum(axis=0)), log_level(parts.sum(axis=0) - parts))
    found = found._replace(low=found.low - PLATEAU_ERROR, high=found.high + PLATEAU_ERROR)
    return found.mapped(lambda value: moves.coordinates * np.exp(value))
