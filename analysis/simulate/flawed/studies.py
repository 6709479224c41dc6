"""Movies joined into experiments, with repeats and dishes that differ as real ones do."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ...data import Tracks
from .cells import walkers
from .recording import Seed, drifting

Dish = Callable[[np.random.Generator, float], Tracks]


def joined(movies: Sequence[Tracks], **labels: Sequence[str]) -> Tracks:
    """One dataset of single movies, numbered from 1. `condition=` and `repeat=` give a label for each."""
    labels = {"movie": [str(number + 1) for number in range(len(movies))], **labels}
    counts = [len(movie.cells) for movie in movies]
    cells = pd.concat([movie.cells for movie in movies], ignore_index=True)
    return replace(
        movies[0],
        position=np.concatenate([movie.position for movie in movies]),
        frame=np.concatenate([movie.frame for movie in movies]),
        starts=np.concatenate([[0], *(movie.lengths for movie in movies)]).cumsum(),
        cells=cells.assign(**{name: np.repeat(values, counts) for name, values in labels.items()}),
        columns={name: np.concatenate([movie.columns[name] for movie in movies]) for name in movies[0].columns},
    )


def experiment(
    seed: Seed,
    conditions: Mapping[str, float | Dish],
    repeats: int = 3,
    *,
    repeat_spread: float = 0.15,
    dish_spread: float = 0.08,
) -> Tracks:
    """A dish per condition in each of the paired `repeats`. The spreads are SDs of ln speed.

    A condition is a factor on the speed of 50 walkers of 40 frames, whose ln speed has an SD of 0.3. Or it is a
    function that makes a movie from a generator and the dish's factor on speed:

        experiment(seed, {"control": 1.0, "drug": 0.5})
        experiment(seed, {"thin": lambda rng, factor: through_stack(rng, velocity=2 * factor), "thick": ...})
    """
    rng = np.random.default_rng(seed)
    days, movies = rng.lognormal(0, repeat_spread, repeats), []
    for dish in conditions.values():
        for factor in days * rng.lognormal(0, dish_spread, repeats):
            made = dish(rng, factor) if callable(dish) else walkers(rng, 50, 40, velocity=2 * factor * dish, spread=0.3)
            movies.append(made)
    names = [name for name in conditions for _ in range(repeats)]
    return joined(movies, condition=names, repeat=[str(number + 1) for number in range(repeats)] * len(conditions))


def creeping_dishes(seed: Seed, repeats: int = 3, fields: int = 4, *, creep: float = 0.15, **walk: Any) -> Tracks:
    """Undirected walkers. All fields of a repeat share a drift, whose SD per axis is `creep`."""
    rng, movies = np.random.default_rng(seed), []
    for _ in range(repeats):
        dish = [walkers(rng, **walk) for _ in range(fields)]
        velocity = rng.normal(0, creep, dish[0].dimensions)
        movies += [drifting(movie, velocity) for movie in dish]
    return joined(movies, repeat=[str(number // fields + 1) for number in range(len(movies))])
