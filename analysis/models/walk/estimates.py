"""What is reported of a fitted walk: each number with its interval, or with its bounds if it is not resolved."""

from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from ...inference import UNKNOWN, Estimate
from .fit import WalkFit
from .uncertainty import Refits, suspects_second_time, time_bounds

SHORT_LAG = 5  # frames over which diffusion is measured when its long-time value is out of reach


@dataclass(frozen=True, kw_only=True)
class WalkEstimates:
    """In frames. An unresolved value is NaN, and the `effective` ones are those of the one-time model."""

    times: list[Estimate]
    diffusion: Estimate
    diffusion_5: Estimate
    effective_time: Estimate
    effective_diffusion: Estimate
    speed: Estimate
    noise: Estimate
    second_time_suspected: bool


def estimate_walk(fit: WalkFit) -> WalkEstimates:
    refits_of = cache(partial(Refits.of, fit))

    @cache
    def time_of(model: str, component: int) -> Estimate:
        bounds = time_bounds(fit, model, component)
        return Estimate(np.nan, *bounds) if bounds else refits_of(model).estimate(lambda walk: walk.times[component])

    def diffusion_of(model: str) -> Estimate:
        if np.isnan(time_of(model, 0).value):
            return UNKNOWN
        return refits_of(model).diffusion(lambda walk: walk.diffusion)

    # Without evidence of persistence, the one-time fit still says how much there could be.
    model = "one" if fit.model == "none" and not fit.imposed else fit.model
    refits, diffusion, span = refits_of(model), diffusion_of(model), fit.moves.typical_span
    times = [time_of(model, component) for component in range(len(refits.walk.times))]
    suspected = fit.model == "one" and not fit.imposed and suspects_second_time(fit)
    if suspected:
        longest = np.fmin(refits_of("two").estimate(lambda walk: walk.times[0]).high, span)
        largest = refits_of("two").diffusion(lambda walk: walk.diffusion_within(int(span))).high
        times[0] = times[0]._replace(high=max(times[0].high, longest))
        diffusion = diffusion._replace(high=np.maximum(diffusion.high, largest))
    return WalkEstimates(
        times=times,
        diffusion=diffusion,
        diffusion_5=refits.diffusion(lambda walk: walk.diffusion_within(SHORT_LAG)),
        effective_time=time_of("one", 0),
        effective_diffusion=diffusion_of("one"),
        speed=refits.estimate(
            lambda walk: np.sqrt(fit.moves.coordinates * np.maximum(walk.msd(1) - 2 * walk.noise**2, 0))
        ),
        noise=refits.estimate(lambda walk: walk.noise, logarithmic=False),
        second_time_suspected=suspected,
    )
