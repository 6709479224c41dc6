"""Flawed recordings that the methods were not designed for, of 60 frames with τ = 4 and D = 16 µm² a minute."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from amoeboid import Tracks
from amoeboid.analysis.simulate import flawed
from amoeboid.analysis.simulate.flawed.tracking import cut_before
from amoeboid.analysis.simulate.planted import switching

from ..declare import Calibration, Truth, false_claim, finding, holds, number, significant
from ..truths import in_plane, per_cell, stream, with_steps_times

FRAMES, NOISE, SUBSTEPS = 60, 0.3, 20
MINUTE = 60


def held(seed: int, cells: int) -> Tracks:
    tracks = flawed.walkers(seed, cells)
    seen = (stream(seed).random(len(tracks.frame)) >= 0.1) | (tracks.age == 0)
    return replace(tracks, position=tracks.position[np.maximum.accumulate(np.arange(len(seen)) * seen)])


def lagging(seed: int, cells: int) -> Tracks:
    return flawed.exponential_average(flawed.walkers(seed, cells), 0.5)


def mislocalised(seed: int, cells: int) -> Tracks:
    tracks, rng = flawed.walkers(seed, cells), stream(seed)
    rows = len(tracks.frame)
    error = (rng.random(rows) < 0.02) * rng.normal(10, 2, rows) * np.exp(2j * np.pi * rng.random(rows))
    return in_plane(tracks, tracks.position @ [1, 1j] + error)


def bumped(seed: int, cells: int) -> Tracks:
    """The second copy of the frame takes the next one's place, or in half of the movies delays all later ones."""
    tracks, rng = flawed.walkers(seed, cells), stream(seed)
    jump = 30 * np.exp(2j * np.pi * rng.random()) * (tracks.frame >= FRAMES // 2)
    copy = rng.integers(5, FRAMES - 5)
    late = tracks.frame == copy if rng.random() < 0.5 else tracks.frame >= copy
    return in_plane(tracks, (tracks.position @ [1, 1j] + jump)[np.arange(len(late)) - late])


def own_channels(seed: int, cells: int) -> Tracks:
    tracks, rng = flawed.walkers(seed, cells, noise=0), stream(seed)
    start = tracks.position[tracks.starts[tracks.cell_index]]
    travel = (tracks.position - start)[:, 0] * np.exp(1j * per_cell(tracks, rng.uniform, 0, np.pi))
    return flawed.noisy(in_plane(tracks, start @ [1, 1j] + travel), rng, NOISE)


def bleaching(seed: int, cells: int) -> Tracks:
    """Each frame is early or late, for all cells alike, with an SD of 20% of the interval."""
    rng = stream(seed)
    fine = flawed.walkers(seed, cells, (FRAMES + 2) * SUBSTEPS, time=4 * SUBSTEPS, velocity=2 / SUBSTEPS, noise=0)
    times = np.rint((1 + np.arange(FRAMES) + rng.normal(0, 0.2, FRAMES)) * SUBSTEPS).astype(int)
    tracks = flawed.still(seed, cells)
    path = fine.position[fine.starts[tracks.cell_index] + times[tracks.frame]]
    return flawed.noisy(replace(tracks, position=path), rng, np.linspace(0.2, 1.5, FRAMES)[tracks.frame, None])


def bleached_bursts(seed: int, cells: int) -> Tracks:
    """Each cell's steps, noise included, fall to a quarter in spells of its own."""
    tracks = bleaching(seed, cells)
    return with_steps_times(tracks, np.where(switching(tracks, seed + 1, dwell=10), 1, 0.25))


def settling(tracks: Tracks) -> Tracks:
    return in_plane(tracks, tracks.position @ [1, 1j] + (48 + 36j) * -np.expm1(-tracks.frame / 10))


def swaying(tracks: Tracks) -> Tracks:
    return in_plane(tracks, tracks.position @ [1, 1j] + (4.8 + 3.6j) * np.sin(2 * np.pi * tracks.frame / 20))


def lost_at(tracks: Tracks) -> np.ndarray:
    """For each row, the age at which every second cell is lost."""
    return np.where(tracks.cell_index % 2, 10 + 7 * tracks.cell_index % (tracks.spans.max() - 20), tracks.spans.max())


def held_to_the_end(tracks: Tracks) -> Tracks:
    return replace(
        tracks, position=tracks.position[np.arange(len(tracks.age)) - (tracks.age - lost_at(tracks)).clip(0)]
    )


def padded(tracks: Tracks) -> Tracks:
    return replace(tracks, position=tracks.position * (tracks.age <= lost_at(tracks))[:, None])


def within_radius(tracks: Tracks) -> Tracks:
    return cut_before(tracks, np.roll(np.linalg.norm(tracks.steps, axis=1) > 4.5, 1))


def long_within_radius(tracks: Tracks) -> Tracks:
    pieces = within_radius(tracks)
    return pieces.take_cells(pieces.lengths >= 10)


def paused(tracks: Tracks) -> Tracks:
    kept = tracks.take_rows(tracks.frame // 10 != 2)
    return replace(kept, frame=kept.frame - 10 * (kept.frame >= 30))


def clicked(tracks: Tracks) -> Tracks:
    tracks = tracks.take_rows(tracks.age <= tracks.spans.max() // 4 * 4)
    rows, place = np.arange(len(tracks.age)), tracks.position @ [1, 1j]
    drawn = np.interp(rows, rows[tracks.age % 4 == 0], place[tracks.age % 4 == 0])
    return flawed.pixelated(in_plane(tracks, drawn), 0.65)


def turned_pixels(tracks: Tracks) -> Tracks:
    return in_plane(tracks, np.round(flawed.pixelated(tracks, 3.6).position @ [1, 1j] * (0.8 + 0.6j), 3))


def filled_and_smoothed(tracks: Tracks) -> Tracks:
    return flawed.moving_average(flawed.gaps_filled(tracks, 0), 3)


def walkers_with(flaw: Callable[[Tracks], Tracks]) -> Truth:
    return lambda seed, cells: flaw(flawed.walkers(seed, cells))


def one_condition_with(flaw: Callable[[Tracks], Tracks]) -> Truth:
    def truth(seed: int, cells: int) -> Tracks:
        def dish(rng: np.random.Generator, factor: float) -> Tracks:
            return flawed.walkers(rng, cells, 40, velocity=2 * factor)

        return flawed.experiment(seed, {"sound": dish, "flawed": lambda *given: flaw(dish(*given))}, 4)

    return truth


MISHAPS = {
    "the stage settles by 60 µm": settling,
    "the stage sways by 6 µm": swaying,
    "half of the cells are lost, and keep their last position": held_to_the_end,
    "half of the cells are lost, and padded with zeros": padded,
    "steps over 4.5 µm break the track": within_radius,
    "steps over 4.5 µm break the track, and pieces under 10 points are dropped": long_within_radius,
    "filming pauses for 10 frames": paused,
    "every fourth frame is clicked, and the rest drawn in whole pixels": clicked,
}
BLEACHING = "noise grows from 0.2 to 1.5, frame times jitter by 20%"
RECORDINGS: dict[str, Truth] = {
    "10% of points repeat the last position": held,
    "an exponential average, weight 0.5": lagging,
    "2% of points are 10 µm off": mislocalised,
    "the stage jumps by 30 µm, and a frame comes twice": bumped,
    "each channel points another way": own_channels,
    BLEACHING: bleaching,
}


WALK = [
    *number("τ", "times", "m == 1 and rank == 1", 4 * MINUTE),
    *number("D", "walk", "m == 1 and quantity == 'diffusion'", 16 / MINUTE),
]
LAB = [false_claim(kind, significant(where=f"kind == '{kind}'")) for kind in ("drift", "anisotropy", "circling")]
BURSTS = [false_claim("bursts or heavy tails", significant())]

CALIBRATIONS = [
    Calibration(analysis, about, truth, outcomes, 60, runs)
    for analysis, outcomes, runs in (("langevin", WALK, 300), ("second-order", LAB, 300), ("fourth-order", BURSTS, 300))
    for about, truth in RECORDINGS.items()
]
CALIBRATIONS += [
    Calibration(
        "fourth-order", f"stop and go, {BLEACHING}", bleached_bursts, [finding("bursts", significant())], 60, 50
    ),
]
DIFFERS = [false_claim("any measure", significant("comparison"))]
NAMED = {swaying: "sway", settling: "sway", within_radius: "lost steps", padded: "filled gaps", paused: "wrong links"}
for about, flaw in MISHAPS.items():
    if flaw in NAMED:
        named = finding(NAMED[flaw], holds("flaws", "found", f"flaw == '{NAMED[flaw]}'"), 0.9)
        CALIBRATIONS.append(Calibration("quality", about, walkers_with(flaw), [named], 60, 300))
    CALIBRATIONS += [
        Calibration("langevin", about, walkers_with(flaw), WALK, 60, 300),
        Calibration(
            "compare", f"in one condition, {about}", one_condition_with(flaw), DIFFERS, 50, 100, {"models": False}
        ),
    ]
HIDDEN = {"steps of 0.7 pixels, then rotated": turned_pixels, "gaps are filled, then smoothed": filled_and_smoothed}
CALIBRATIONS += [
    Calibration(analysis, about, walkers_with(flaw), outcomes, 60, runs)
    for analysis, outcomes, runs in (("langevin", WALK, 300), ("fourth-order", BURSTS, 100))
    for about, flaw in HIDDEN.items()
]
