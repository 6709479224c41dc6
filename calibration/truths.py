"""Truths that several families share. Those that tests need too are in `analysis/simulate/planted.py`."""

from dataclasses import replace

import numpy as np

from amoeboid import Tracks, simulate
from amoeboid.analysis.simulate import APPENDIX_A, flawed
from amoeboid.analysis.simulate.planted import fluctuations, in_plane, switching, walks, with_stretch

from .declare import Calibration

SECTOR_2 = ("s2_2_re", "s2_2_im", "s3_2_re", "s3_2_im")


def stream(seed: int) -> np.random.Generator:
    """Draws that are independent of those that the simulators make from this seed."""
    return np.random.default_rng([seed, 100])


def per_cell(tracks: Tracks, draw, *parameters: float) -> np.ndarray:
    return draw(*parameters, len(tracks.cells))[tracks.cell_index]


def series(tracks: Tracks, memory: float, rng: np.random.Generator) -> np.ndarray:
    """On each row, the value of its cell's own relaxing series of variance 1."""
    return fluctuations(np.full(len(tracks.cells), memory), tracks.frame.max() + 1, rng)[
        tracks.frame, tracks.cell_index
    ]


def with_steps_times(tracks: Tracks, factor: np.ndarray) -> Tracks:
    """Each step, as x + iy, multiplied by the factor of the row on which it ends."""
    return in_plane(tracks, np.cumsum(np.diff(tracks.position @ [1, 1j], prepend=0) * factor))


def broken(seed, cells):
    return flawed.broken(flawed.walkers(seed, cells, time=10), stream(seed))


def own_drifts(seed, cells):
    tracks = walks(seed, cells=cells, movies=6, frames=30, drift=())
    drift = 0.5 * np.exp(2j * np.pi * stream(seed).random(6))[tracks.movie_index[tracks.cell_index]]
    return in_plane(tracks, tracks.position @ [1, 1j] + drift * tracks.frame)


def flock(seed, cells):
    """The aligning demo, which has no cue."""
    return simulate("aligning", seed=seed, cells=cells)


def stop_and_go(seed, cells):
    tracks = walks(seed, cells=cells, speed_spread=0, drift=())
    return with_steps_times(tracks, np.where(switching(tracks, seed, dwell=10), 1, 0.25))


def outliers(seed, **changes):
    """2% of the points are misplaced by about ten steps."""
    tracks, rng = walks(seed, **changes), stream(seed)
    wrong = rng.random((len(tracks.frame), 1)) < 0.02
    return replace(tracks, position=tracks.position + wrong * rng.normal(0, 10, tracks.position.shape))


def shapes(seed, frames=176, **changes):
    """T cells from the paper's linear model, with tracks as long as its own."""
    return simulate("tcells", seed=seed, frames=frames, **changes)


def unequal_shapes(seed, names=SECTOR_2, **changes):
    """Cells differ by 30% in the amplitude of these columns."""
    tracks = shapes(seed, **changes)
    amplitude = per_cell(tracks, stream(seed).lognormal, 0, 0.3)
    return replace(tracks, columns={**tracks.columns, **{name: amplitude * tracks.columns[name] for name in names}})


def flawed_shapes(seed, cells):
    """Stretch is skewed, differs in amplitude between cells, and is wrong by 10 SD in 2% of frames."""
    tracks, rng = shapes(seed, cells=cells, gaps=0.05, variability=0), stream(seed)
    score = (tracks.columns["s2_0"] - tracks.columns["s2_0"].mean()) / tracks.columns["s2_0"].std()
    spoilt = np.exp(0.3 * score) / 0.3 + 10 * (rng.random(len(score)) < 0.02)
    return with_stretch(tracks, spoilt * per_cell(tracks, rng.lognormal, 0, 0.5) - score)


def restless_shapes(seed, cells):
    """Everything changes twice as fast in spells."""
    tracks = shapes(seed, cells=cells, frames=2 * 176, variability=0)
    rows = np.cumsum(1 + switching(tracks, seed).reshape(cells, -1)[:, :176], axis=1) - 1 + tracks.starts[:-1, None]
    return replace(tracks.take_rows(rows.ravel()), frame=np.tile(np.arange(176), cells))


def uropods(seed, **changes):
    """The paper's model, of which only the centroid and the uropod are seen."""
    tracks = shapes(seed, **changes)
    return replace(tracks, columns={name: own for name, own in tracks.columns.items() if name.startswith("uropod")})


def outlines(seed, cells):
    """2-D cells whose shapes, steps and turns follow sectors 0 and 1 of the paper's model."""
    tracks, rng = shapes(seed, cells=cells), stream(seed)
    even, odd = (np.dstack(APPENDIX_A[m].simulate(tracks.frame, tracks.starts, rng))[0].real for m in (0, 1))
    forward, turn, sideways = np.nan_to_num([even[:, 2] + 0.3, odd[:, 2], odd[:, 3]])
    heading = turn.cumsum() - turn
    steps = (forward + 1j * sideways) * np.exp(1j * (heading + turn / 2))
    centre = steps.cumsum() - steps
    uropod = centre - 10 * np.exp(1j * heading)
    columns = {"c2_even": even[:, 0], "c2_odd": odd[:, 0], "c3_even": even[:, 1], "c3_odd": odd[:, 1]}
    columns |= {"uropod_x": uropod.real, "uropod_y": uropod.imag}
    return replace(tracks, position=np.column_stack([centre.real, centre.imag]), columns=columns)


def in_sector(tracks: Tracks, name: str, added: np.ndarray) -> Tracks:
    """With so many of its standard deviations added to a shape column."""
    return replace(tracks, columns={**tracks.columns, name: tracks.columns[name] + added * tracks.columns[name].std()})


# Identical Gaussian walks, as microscopes and trackers deliver them.
RECORDINGS = {
    "channels": lambda seed, cells: flawed.in_channels(seed, cells, across=0),
    "channels at 30°, with noise across": lambda seed, cells: flawed.in_channels(seed, cells, angle=30),
    "steps of 0.7 pixels": lambda seed, cells: flawed.pixelated(flawed.walkers(seed, cells), 3.6),
    "z in slices of 5": lambda seed, cells: flawed.pixelated(flawed.walkers(seed, cells, dimensions=3), (0, 0, 5)),
    "a 5-point average": lambda seed, cells: flawed.moving_average(flawed.walkers(seed, cells), 5),
    "a Savitzky-Golay filter": lambda seed, cells: flawed.savitzky_golay(flawed.walkers(seed, cells)),
    "an exponential average": lambda seed, cells: flawed.exponential_average(flawed.walkers(seed, cells)),
    "a stage that shakes by 2 µm": lambda seed, cells: flawed.shaken(flawed.walkers(seed, cells), stream(seed)),
    "filled gaps": lambda seed, cells: flawed.gaps_filled(flawed.walkers(seed, cells), stream(seed)),
    "one of two movies in whole pixels": lambda seed, cells: flawed.joined(
        [flawed.walkers(seed, cells // 2), flawed.pixelated(flawed.walkers(stream(seed), cells // 2), 3)]
    ),
    "wells of radius 8": lambda seed, cells: flawed.in_wells(seed, cells, radius=8),
    "broken tracks": lambda seed, cells: flawed.broken(flawed.walkers(seed, cells), stream(seed), 0.05),
}


def recorded(analysis: str, outcomes, *names: str, cells: int = 60, runs: int = 300, **options) -> list[Calibration]:
    return [Calibration(analysis, name, RECORDINGS[name], outcomes, cells, runs, options) for name in names]


def in_movies(seed, cells, movie, movies=6):
    """`movie(generator, cells)` makes each."""
    rng = np.random.default_rng(seed)
    return flawed.joined([movie(rng, cells // movies) for _ in range(movies)])


def unequal_times(seed, **changes):
    """A third each of the cells have persistence times of 0.5, 3 and 20 frames."""
    kinds = [walks(seed, persistence=(time,), diffusion=(time,), **changes) for time in (0.5, 3, 20)]
    return replace(kinds[0], position=np.choose(kinds[0].cell_index[:, None] % 3, [own.position for own in kinds]))
