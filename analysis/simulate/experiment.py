"""A two-condition experiment whose repeats differ, as real ones do."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..data import Tracks
from ..options import Settings, option
from .output import check_size
from .persistent import PersistentSimulation, simulate_persistent

CONDITIONS = ("control", "knock-down")
PERSISTENCE = 3.0  # frames
VELOCITY_VARIANCE = 12.0  # (µm per frame)², per coordinate


@dataclass(frozen=True, kw_only=True)
class ExperimentSimulation(Settings):
    repeats: int = option(3, "Repeats", "Independent repeats, each with one movie per condition.", low=1, high=1000)
    cells: int = option(150, "Cells", "Number of tracks in each movie.", low=1)
    frames: int = option(60, "Frames", "Length of each movie.", low=2)
    speed_ratio: float = option(0.5, "Speed ratio", "Knock-down over control; 1 is no effect.", low=0.01, high=100)
    persistence_ratio: float = option(
        1.0, "Persistence ratio", "The same for the persistence time.", low=0.01, high=100
    )
    repeat_spread: float = option(
        0.08, "Spread of repeats", "SD of ln speed and of ln persistence that a repeat's movies share.", low=0, high=2
    )
    dish_spread: float = option(0.02, "Spread of dishes", "The same, for each movie on its own.", low=0, high=2)
    seed: int = option(0, "Seed", "Seed of every random draw.", low=0, high=2**32 - 1)

    def __post_init__(self) -> None:
        super().__post_init__()
        check_size(conditions=len(CONDITIONS), repeats=self.repeats, cells=self.cells, frames=self.frames)


def simulate_experiment(options: ExperimentSimulation = ExperimentSimulation()) -> Tracks:
    """Simulate a control and a knock-down side by side in each repeat: unequal cells, ragged tracks, gaps and noise."""
    rng = np.random.default_rng(options.seed)
    effects = ((1.0, 1.0), (options.speed_ratio, options.persistence_ratio))
    days = rng.lognormal(0, options.repeat_spread, (options.repeats, 2))
    movies, labels = [], []
    for condition, effect in zip(CONDITIONS, effects, strict=True):
        for repeat, day in enumerate(days, start=1):
            speed, persistence = effect * day * rng.lognormal(0, options.dish_spread, 2)
            movie = PersistentSimulation(
                cells=options.cells,
                frames=options.frames,
                persistence=(PERSISTENCE * persistence,),
                diffusion=(VELOCITY_VARIANCE * speed**2 * PERSISTENCE * persistence,),
                speed_spread=0.25,
                gaps=0.01,
                ragged=True,
                frame_interval=60,
                seed=int(rng.integers(2**32)),
            )
            movies.append(simulate_persistent(movie))
            labels.append(
                movies[-1].cells.assign(movie=f"{condition} {repeat}", condition=condition, repeat=str(repeat))
            )
    return replace(
        movies[0],
        position=np.concatenate([tracks.position for tracks in movies]),
        frame=np.concatenate([tracks.frame for tracks in movies]),
        starts=np.concatenate([[0], *(tracks.lengths for tracks in movies)]).cumsum(),
        cells=pd.concat(labels, ignore_index=True),
    )
