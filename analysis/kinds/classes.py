"""Classes of cell: k-means on measures of the user's choice. They describe the data, and are found in any."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import scipy

from .. import Array, InputError, Options, Tracks, UnsuitableData, option, report_progress
from ..inference import ragged_average
from ..kinematics import Outcome, outcome
from ..numerics import embed, evenly, means_by, sum_by
from ..quality import diagnose
from ..result import Findings, Result, per_condition, single_threaded_blas
from .drawings import example_paths, locator, repeats_of

FEWEST_STEPS, FEWEST_TRACKS = 4, 10
FARTHEST = 3.0  # SDs; a few extreme tracks would otherwise get a class to themselves
STARTS, ROUNDS, FITTED_TRACKS = 10, 30, 5000
USUAL_FEATURES = ("speed", "sd(speed)", "direction_autocorrelation")


@dataclass(frozen=True, kw_only=True)
class ClassOptions(Options):
    uses = ("seed",)

    classes: int = option(4, "Classes", "How many to make. The data do not choose.", low=2, high=8, step=1)
    features: tuple[str, ...] = option(
        USUAL_FEATURES, "Measures", "Each track's mean, unless named otherwise. Classes are ordered by the first."
    )
    time_shares: tuple[str, ...] = option(
        (), "Shares of time", "Further measures: the share of a track's time beyond a threshold, as distance <= 0.5."
    )
    max_points: int = option(2000, "Tracks on the map", "More take longer.", low=100, high=10_000, advanced=True)

    @property
    def measures(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.features + self.time_shares)) or USUAL_FEATURES


@dataclass(frozen=True, eq=False)
class Classification:
    tracks: Tracks
    options: ClassOptions

    @cached_property
    def outcomes(self) -> list[Outcome]:
        return [outcome(self.tracks, name) for name in self.options.measures]

    @cached_property
    def values(self) -> Array:
        """(tracks, measures)."""
        return np.column_stack([own.per_track for own in self.outcomes])

    @cached_property
    def counted(self) -> Array:
        counted = np.isfinite(self.values).all(axis=1) & (self.tracks.step_counts >= FEWEST_STEPS)
        if counted.sum() < FEWEST_TRACKS:
            raise UnsuitableData(
                f"Classes need {FEWEST_TRACKS} tracks that have {FEWEST_STEPS} steps and a value of every measure."
            )
        return counted

    @cached_property
    def scores(self) -> Array:
        """The `values` in SDs from their mean; 0 for a measure that does not vary, and for tracks that do not count."""
        own = self.values[self.counted]
        spread = own.std(axis=0)
        scores = (self.values - own.mean(axis=0)) / np.where(spread > 1e-9 * np.abs(own).max(axis=0), spread, np.inf)
        return np.where(self.counted[:, None], scores.clip(-FARTHEST, FARTHEST), 0)

    @cached_property
    def label(self) -> Array:
        """Each track's class, from 1; 0 if it does not count."""
        scores, count = self.scores[self.counted], self.options.classes
        sample, rng = scores[evenly(len(scores), FITTED_TRACKS)], np.random.default_rng(self.options.seed)
        if len(np.unique(sample, axis=0)) < count:
            raise InputError(f"These measures do not take {count} different values. Ask for fewer classes.")
        centres = min((_k_means(sample, count, rng) for _ in range(STARTS)), key=lambda found: found[1])[0]
        nearest = scipy.cluster.vq.vq(self.scores, centres[np.lexsort(centres.T[::-1])])[0]
        return np.where(self.counted, nearest + 1, 0)

    @property
    def names(self) -> list[str]:
        return [f"class {number + 1}" for number in range(self.options.classes)]


def classes(tracks: Tracks, options: ClassOptions = ClassOptions()) -> Result:
    """Sort the tracks into a chosen number of classes, by k-means on chosen measures. This is no test.

    All conditions share the classes and the t-SNE map. The tables are `classes` (shares), `profiles` (each class's
    mean of each measure, also as a `score` in SDs), `repeats`, `tracks` and `embedding`.
    """
    found, numbers = Classification(tracks, options), locator(tracks)
    with single_threaded_blas():
        mapped = np.flatnonzero(found.label)[evenly(found.counted.sum(), options.max_points)]
        report_progress(0.2, "Making the map")
        place = np.full((len(tracks.cells), 2), np.nan)
        place[mapped] = embed(found.scores[mapped], seed=options.seed)
    every = tracks.cells[["movie", "cell"]].assign(**{"class": found.label})
    measured = pd.DataFrame(found.values, columns=[_column(name) for name in options.measures])
    of_length = [own.words for own in found.outcomes if own.of_length and "sd" not in own.recipe.stages]
    warnings = [f"These measures also depend on the length of a track: {', '.join(of_length)}."] * bool(of_length)

    def of_part(part: Tracks, options: ClassOptions) -> Findings:
        own = numbers(part)
        if not (counted := found.counted[own]).any():
            raise UnsuitableData("No track is long enough, or has a value of every measure.")
        cells, replication = own[counted], diagnose(part).replication.counting(counted)
        member = np.eye(options.classes)[found.label[cells] - 1]
        labels = pd.DataFrame({"class": np.arange(options.classes) + 1, "name": found.names})
        share = ragged_average(member, np.ones(len(cells)), replication).mapped(lambda value: value.clip(0, 1))
        repeat, names = repeats_of(tracks, cells)
        repeats = pd.DataFrame({"repeat": names, "tracks": np.bincount(repeat)}).merge(labels, how="cross")
        left_out = [
            f"Too short for a class, or without one of the measures: {np.sum(~counted):,} of {len(own):,} tracks."
        ]
        return Findings(
            tables={
                "classes": labels.assign(**share.columns("share"), tracks=member.sum(0, int), **replication.columns),
                "profiles": _profiles(found, cells),
                "repeats": repeats.assign(share=means_by(repeat, member).ravel()),
                "tracks": every.join(measured).iloc[cells].reset_index(drop=True),
                "embedding": every.assign(x=place[:, 0], y=place[:, 1]).iloc[cells].dropna().reset_index(drop=True),
            },
            drawings={"paths": example_paths(part, found.label[own], counted)},
            units=part.units,
            warnings=(*left_out * (not counted.all()), *warnings, *replication.warnings),
        )

    return per_condition(of_part)(tracks, options)


def _column(feature: str) -> str:
    return f"measure {feature}" if feature in ("movie", "cell", "class", "condition", "group") else feature


def _profiles(found: Classification, cells: Array) -> pd.DataFrame:
    label, count = found.label[cells] - 1, found.options.classes
    sizes = np.bincount(label, minlength=count)[:, None]
    mean, score = (
        sum_by(label, own[cells], count) / np.where(sizes, sizes, np.nan) for own in (found.values, found.scores)
    )
    rows = [
        (number + 1, name, own.mean_words, own.unit, mean[number, place], score[number, place])
        for number in range(count)
        for place, (name, own) in enumerate(zip(found.options.measures, found.outcomes, strict=True))
    ]
    return pd.DataFrame(rows, columns=["class", "measure", "words", "measure_unit", "mean", "score"])


def _k_means(points: Array, count: int, rng: np.random.Generator) -> tuple[Array, float]:
    """The centres, and the sum of squared distances from them. A start that loses a class is the worst."""
    try:
        centres, label = scipy.cluster.vq.kmeans2(points, count, ROUNDS, minit="++", missing="raise", rng=rng)
    except scipy.cluster.vq.ClusterError:
        return points[:count], np.inf
    return centres, float(np.sum((points - centres[label]) ** 2))
