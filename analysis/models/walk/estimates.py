"""What is reported of a fitted walk: each number with its interval, or else its bounds and why it is withheld."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from ...inference import CONVINCING, UNKNOWN, Estimate
from .fit import WalkFit
from .likelihood import advantage, sure_advantage
from .measured import SHORT_LAG
from .process import PersistentWalk
from .support import Support
from .uncertainty import Refits, rejected_times, time_bounds

NO_PERSISTENCE = "No persistence is found. Report the diffusion over five frames."
OUT_OF_REACH = "The tracks do not pin the time down. Report its bounds, and the diffusion over five frames."
SECOND_TIME = "There are signs of a second, longer time. Report the bounds, and the diffusion over five frames."
HIDDEN = "Smoothing or coarse rounding hides what happens over so few frames."
# A second time that was not chosen is suspected, or likely, from this advantage and this factor on D.
SUSPECTED, LIKELY = (1.0, 1.08), (2.0, 1.2)
LIKELY_TIME, LIKELY_SHARE = 1.75, 0.15  # a likely one is also this many times longer, and holds this share of a step
FORGOTTEN = 3  # times τ, by which a cell has lost 95% of its direction
CERTAIN = 4.0  # the advantage below which a chosen second time may be needless


@dataclass(frozen=True, kw_only=True)
class WalkEstimates:
    """In frames. A value that is withheld is NaN, and the `effective` ones are those of the one-time model.

    `early_time` is that model's where the walk fails, but only at lags by which cells have lost their direction.
    """

    times: list[Estimate]
    diffusion: Estimate = UNKNOWN
    diffusion_5: Estimate = UNKNOWN
    effective_time: Estimate = UNKNOWN
    effective_diffusion: Estimate = UNKNOWN
    early_time: Estimate = UNKNOWN
    speed: Estimate = UNKNOWN
    noise: Estimate = UNKNOWN
    second_time_suspected: bool = False
    reason: str  # for withholding a time or a long-time D


def estimate_walk(fit: WalkFit, support: Support) -> WalkEstimates:
    refits_of = cache(partial(Refits.of, fit))
    # Without evidence of persistence, the one-time fit still says how much there could be.
    model = "one" if fit.model == "none" and not fit.imposed else fit.model
    found = (
        _long_lags(fit, model, refits_of, support.misfit)
        if support.supported
        else WalkEstimates(times=[UNKNOWN], reason=support.reason)
    )

    outlasts = support.holds_to >= FORGOTTEN * fit.walk.times[0] and fit.model != "none" and "one" in fit.fits
    if outlasts and not time_bounds(fit, "one", 0):
        time = refits_of("one").estimate(lambda walk: walk.times[0])
        found = replace(found, early_time=_widened(time, support.early_misfit))

    def either(measure: Callable[[PersistentWalk], float], logarithmic: bool = True) -> Estimate:
        """Motion that is Brownian, and motion that persists for part of a frame, share a step out differently."""
        own, other = (refits_of(name).estimate(measure, logarithmic) for name in (model, fit.model))
        return own._replace(low=min(own.low, other.low), high=max(own.high, other.high))

    every_frame = fit.moves.lens.stride == 1
    if every_frame and (support.short_lags or support.verdict == "still"):
        found = replace(found, noise=either(lambda walk: walk.noise, logarithmic=False))
    if support.short_lags:
        diffusion = refits_of(model).diffusion(lambda walk: walk.diffusion_within(SHORT_LAG))
        found = replace(found, diffusion_5=_reaching(diffusion, support.short_misfit))
    # The speed over one frame follows from longer moves only if these are persistent.
    if support.short_lags and (every_frame or fit.walk.times[-1] > fit.moves.lens.shortest_time):
        speed = either(lambda walk: np.sqrt(support.dimensions * replace(walk, noise=0).msd(1)))
        # Of straight tracks, the main doubt is how much of their motion went into the drift. A jackknife misses that.
        taken = np.average(fit.fits[model].drift_variance[fit.moves.movie], weights=fit.moves.counts)
        found = replace(found, speed=_widened(speed, np.sqrt(1 + taken / fit.walks[model].msd(1))))
    return found


def _long_lags(fit: WalkFit, model: str, refits_of: Callable[[str], Refits], misfit: float) -> WalkEstimates:
    @cache
    def time_of(model: str, component: int) -> Estimate:
        bounds = time_bounds(fit, model, component)
        if bounds:
            return Estimate(np.nan, *bounds)
        found = refits_of(model).estimate(lambda walk: walk.times[component])
        if fit.moves.lens.smooths and refits_of(model).held:
            low, high = rejected_times(fit, model, component, found)
            return found._replace(low=low, high=high)
        return found

    def diffusion_of(model: str) -> Estimate:
        if np.isnan(time_of(model, 0).value):
            return UNKNOWN
        return refits_of(model).diffusion(lambda walk: walk.diffusion)

    diffusion, reason = diffusion_of(model), NO_PERSISTENCE if fit.model == "none" else OUT_OF_REACH
    times = [time_of(model, component) for component in range(len(fit.walks[model].times))]
    suspected, likely = _second_time(fit) if fit.model == "one" and not fit.imposed else (False, False)
    if suspected:
        longest = np.fmin(refits_of("two").estimate(lambda walk: walk.times[0]).high, fit.recording.span)
        largest = refits_of("two").diffusion(lambda walk: walk.diffusion_within(int(fit.recording.span))).high
        times[0] = times[0]._replace(high=max(times[0].high, longest))
        diffusion = diffusion._replace(high=np.maximum(diffusion.high, largest))
    if likely and not np.isnan(times[0].value):
        high = times[0].high if times[0].high < fit.recording.span else np.inf
        times[0], diffusion, reason = Estimate(np.nan, times[0].low, high), UNKNOWN, SECOND_TIME
    if fit.model == "two" and not fit.imposed and advantage(fit.fits["two"], fit.fits["one"]) < CERTAIN:
        times[0] = times[0]._replace(low=min(times[0].low, time_of("one", 0).low))
        diffusion = diffusion._replace(low=min(diffusion.low, diffusion_of("one").low))
    if (lagging := fit.lagging) and not np.isnan(times[0].value):
        # A filter that is too light to be established may still have lengthened the time.
        times[0] = _reaching(times[0], min(lagging.walk.times[0] / times[0].value, 1))
        diffusion = _reaching(diffusion, min(lagging.walk.diffusion / diffusion.value, 1))
    # A misfit that is too small to withhold them for still says how far off they may be.
    factor = 1 if np.isnan(times[0].value) else misfit
    times[0], diffusion = _widened(times[0], factor), _widened(diffusion, factor)
    return WalkEstimates(
        times=times,
        diffusion=diffusion,
        effective_time=time_of("one", 0),
        effective_diffusion=diffusion_of("one"),
        second_time_suspected=suspected,
        reason=reason,
    )


def _widened(estimate: Estimate, factor: float) -> Estimate:
    factor = max(factor, 1 / factor)
    return estimate._replace(low=estimate.low / factor, high=estimate.high * factor)


def _reaching(estimate: Estimate, factor: float) -> Estimate:
    """With one limit moved towards a rival value, `factor` times this, and half as far again: that is less certain."""
    return estimate._replace(low=estimate.low * min(factor, 1) ** 1.5, high=estimate.high * max(factor, 1) ** 1.5)


def _second_time(fit: WalkFit) -> tuple[bool, bool]:
    """Whether one is suspected, which raises the upper limits, and whether it is likely, which withholds τ and D."""
    if sure_advantage(fit.fits["two"], fit.fits["one"]) > CONVINCING:  # it won, but its curve missed the tracks'
        return True, True
    one, two = fit.walks["one"], fit.walks["two"]
    gain = two.diffusion_within(int(fit.recording.span)) / max(one.diffusion_within(int(fit.recording.span)), 1e-300)
    if gain < SUSPECTED[1]:
        return False, False
    fits = fit.equalised.fits["two"], fit.equalised.fits["one"]
    distinct = two.times[0] > LIKELY_TIME * one.times[0] and two.shares[0] > LIKELY_SHARE
    # The stretches of a few cells cannot tell a second time from the differences between those cells.
    likely = sure_advantage(*fits) > LIKELY[0] and gain > LIKELY[1] and distinct and not fit.moves.in_stretches
    return advantage(*fits) > SUSPECTED[0], likely
