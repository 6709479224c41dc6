"""The `langevin` analysis of tracks alone. Unless stated: 60 frames of a minute, τ = 4 and D = 16 µm² a minute."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from amoeboid import Tracks, simulate
from amoeboid.analysis.models.walk import PersistentWalk
from amoeboid.analysis.simulate import flawed

from ..declare import Calibration, Outcome, Truth, coverage, covers, false_claim, finding, holds, withheld

MINUTE = 60
OK = "status == 'ok'"
BOX = 70
TIME_IN_BOX = 1 / (1 / 4 + 8 * np.sqrt(2 / np.pi) / BOX)
EARLY = [coverage("τ over short times", covers("walk", "quantity == 'early_time'", TIME_IN_BOX * MINUTE))]


def recorded(flaw: Callable[[Tracks, np.random.Generator], Tracks], **walk: Any) -> Truth:
    def truth(*, seed: int, cells: int) -> Tracks:
        rng = np.random.default_rng(seed)
        return flaw(flawed.walkers(rng, cells, **walk), rng)

    return truth


def treated(flaw: Callable[..., Tracks], *settings: Any, **walk: Any) -> Truth:
    return recorded(lambda tracks, _: flaw(tracks, *settings), **walk)


def crowded(*, seed: int, cells: int) -> Tracks:
    return flawed.nearest_linked(flawed.walkers(seed, cells, velocity=3, field=300 * (cells / 150) ** 0.5))


def repeats(*, seed: int, cells: int) -> Tracks:
    return flawed.experiment(seed, {"": lambda rng, factor: flawed.walkers(rng, cells // 3, velocity=2 * factor)})


def longest(m: int = 1) -> str:
    return f"m == {m} and rank == 1"


def quantity(name: str, m: int = 1) -> str:
    return f"m == {m} and quantity == '{name}'"


def right(time: float = 4, diffusion: float = 16, given: float = 0, m: int = 1) -> list[Outcome]:
    """τ and D are `given` so often. Intervals, and the bounds of a time that is not given, hold the truth."""
    wrong = f"{OK} and not low <= {time * MINUTE} <= high"
    return [
        finding("τ and D", holds("walk", OK, quantity("diffusion", m)), given),
        coverage("τ", covers("times", longest(m), time * MINUTE)),
        coverage("D", covers("walk", quantity("diffusion", m), diffusion / MINUTE)),
        *[false_claim("a time whose interval misses", holds("times", wrong, longest(m)))] * (not given),
    ]


def short_diffusion(value: float) -> Outcome:
    return coverage("D₅", covers("walk", quantity("diffusion_5"), value / MINUTE))


def speed(value: float) -> Outcome:
    return coverage("speed", covers("walk", quantity("speed"), value / MINUTE))


def radius_covered(value: float) -> Outcome:
    return coverage("radius", covers("walk", quantity("confinement_radius"), value))


def verdict(name: str, m: int = 1) -> Callable[..., bool | None]:
    return holds("times", f"verdict == '{name}'", longest(m))


def one_time(m: int = 1) -> Outcome:
    return false_claim("two times", holds("times", "model == 'two'", longest(m)))


SPEED = speed(np.sqrt(2 * PersistentWalk((4,), (16,)).msd(1)))
FREE = false_claim("confined", verdict("confined"))
NO_TIME = false_claim("a time", holds("times", f"{OK} or low > 0", longest()))
BROWNIAN = [NO_TIME, short_diffusion(2)]
NO_D = withheld("τ and D", holds("walk", OK, quantity("diffusion")), at_least=0.93)
CONFINED = [NO_D, finding("confined", verdict("confined"), 0.9), radius_covered(25)]
AVERAGED, PIXELS = treated(flawed.moving_average, 3), treated(flawed.pixelated, 3.6)
BROWNIAN_AVERAGED = treated(flawed.moving_average, 3, time=0)
CHANNELS = partial(flawed.in_channels, angle=30)
unequal = partial(
    simulate, "persistent", frames=30, drift=(0.3, -0.2), gaps=0.05, speed_spread=0.5, frame_interval=MINUTE
)
two_times = partial(unequal, frames=20, persistence=(6, 0.7), diffusion=(3, 0.7))


def out_of_reach(time: float) -> list[Outcome]:
    return [NO_D, coverage("τ", covers("times", longest(), time * MINUTE))]


def one_cell_each(*, seed: int, cells: int) -> Tracks:
    return unequal(seed=seed, cells=1, movies=cells)


def circling_case(turn: float) -> Calibration:
    """D₅ and D are sums of the steps' covariances."""
    lags = np.arange(500)
    covariance = 2.5**2 / 2 * np.cos(turn * lags) * np.exp(-(0.3**2) * lags / 2)
    short, long = covariance.cumsum()[[5, -1]] - covariance[0] / 2
    wrong = holds("walk", f"{OK} and not low <= {long / MINUTE} <= high", quantity("diffusion"))
    outcomes = [
        false_claim("still", verdict("still")),
        false_claim("a D whose interval misses", wrong),
        short_diffusion(short),
    ]
    return case(f"cells circle by {turn} rad a frame", partial(flawed.circling, turn=turn), outcomes)


def bouncing(tracks: Tracks, rng: np.random.Generator) -> Tracks:
    """Off the walls of a square, which take 2⟨|v|³⟩ / (⟨v²⟩ BOX) a frame from the velocity's correlation."""
    position = tracks.position + rng.uniform(0, 2 * BOX, (len(tracks.cells), 2))[tracks.cell_index]
    return replace(tracks, position=np.abs(position % (2 * BOX) - BOX))


def case(about: str, truth: Truth, outcomes: list[Outcome], cells: int = 60, runs: int = 300) -> Calibration:
    return Calibration("langevin", about, truth, outcomes, cells, runs)


CALIBRATIONS = [
    case("clean walks", flawed.walkers, [*right(given=0.95), SPEED, FREE]),
    case("a 3-point moving average", AVERAGED, [*right(given=0.9), SPEED]),
    case("Brownian, a 3-point moving average", BROWNIAN_AVERAGED, BROWNIAN),
    case("wells of radius 25", flawed.in_wells, CONFINED),
    *(
        case(f"wells of radius {radius}", partial(flawed.in_wells, radius=radius), [NO_D, radius_covered(radius)])
        for radius in (5, 30)
    ),
    *(
        case(f"an MSD that grows as the power {power}", partial(flawed.subdiffusive, exponent=power), [NO_D, FREE], n)
        for power, n in ((0.2, 60), (0.4, 10), (0.4, 60), (0.6, 60))
    ),
    *map(circling_case, (0.05, 0.15, 0.35)),
    case(f"a square of side {BOX}", recorded(bouncing), EARLY, 200, 60),
    case("7% wrong links", crowded, [NO_D], 150),
    case("z is only noise", flawed.flat, [*right(given=0.9), finding("still along z", verdict("still", 0), 0.9)]),
    case("channels at 30°", CHANNELS, right(given=0.9)),
    case("steps of 0.7 pixels", PIXELS, [*right(given=0.9), one_time()]),
    case("z in slices of 5", treated(flawed.pixelated, (0, 0, 5), dimensions=3), [*right(given=0.9, m=0), one_time(0)]),
    case("Brownian, 10% of points filled in", recorded(flawed.gaps_filled, time=0), BROWNIAN),
    case("still cells", flawed.still, [NO_TIME, finding("still", verdict("still"), 0.93)]),
    case("straight tracks", flawed.straight, [NO_D, speed(1)]),
    case("a stage that shakes by 2 µm", recorded(flawed.shaken), right(given=0.9)),
    case("τ = 10, tracks break", recorded(flawed.broken, time=10), right(10, 40), 40),
    case("unequal, times 6 and 0.7, 20 frames", two_times, right(6, 3.7), 30),
    case("a 5-point moving average", treated(flawed.moving_average, 5), right(given=0.9), runs=100),
    case("a Gaussian filter of 1.1 frames", treated(flawed.gaussian_average, 1.1), right(), runs=100),
    case("a 7-point Savitzky-Golay filter", treated(flawed.savitzky_golay), right()),
    case("an exponential average, weight 0.55", treated(flawed.exponential_average, 0.55), right(), runs=100),
    case("an exponential average, weight 0.85", treated(flawed.exponential_average, 0.85), right()),
    case(
        "Brownian, a Gaussian filter of 1.1 frames", treated(flawed.gaussian_average, 1.1, time=0), BROWNIAN, runs=100
    ),
    case("3 repeats", repeats, right(diffusion=16 * np.exp(2 * (0.15**2 + 0.08**2))), runs=100),
    case("unequal, times 6 and 0.7, 20 frames", two_times, right(6, 3.7), 200, 100),
    case("unequal, τ = 3, 30 frames", unequal, [*right(3, 3, 0.95), FREE], 10),
    case("unequal, τ = 3, 30 frames", unequal, [*right(3, 3, 0.95), FREE], 50),
    case("unequal, τ = 3, a movie for each", one_cell_each, [*right(3, 3, 0.95), FREE], 50),
    case("unequal, τ = 3, a stage that shakes by 0.3", partial(unequal, shake=0.3), right(3, 3, 0.95), 50),
    case("unequal, τ = 1, 30 frames", partial(unequal, persistence=(1,)), right(1, 3, 0.95), 50),
    case("unequal, τ = 100", partial(unequal, persistence=(100,), diffusion=(100,)), out_of_reach(100), 50),
    case("unequal, Brownian", partial(unequal, persistence=(0,), diffusion=(0.5,)), out_of_reach(0), 50, 60),
    case("one track of 500 frames", partial(flawed.walkers, frames=500), [*right(given=0.95), FREE], 1, 60),
    *(
        case(about, truth, outcomes, cells, runs)
        for cells, runs in ((10, 100), (1000, 15))
        for about, truth, outcomes in (
            ("clean walks", flawed.walkers, [*right()[:3], FREE]),
            ("a 3-point moving average", AVERAGED, right()[:3]),
            ("Brownian, a 3-point moving average", BROWNIAN_AVERAGED, [NO_TIME]),
            ("wells of radius 25", flawed.in_wells, [NO_D, CONFINED[2]]),
        )
    ),
]
