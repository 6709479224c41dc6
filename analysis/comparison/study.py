"""An experiment, measured: each replicate's values, what flaws could do to them, and the tests of all pairs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from .. import Array, Tracks, UnsuitableData, report_progress, stage
from ..inference import Bias, Estimate, alpha_shares, table_of_tests
from ..motility import MODEL_MEASURES, all_arrested, moving_axes
from ..numerics import ratio
from ..parts import CIRCULAR, Row, conditions_of, stacked
from ..quality import diagnose
from .chosen import GROUP_SHARE, Compared, described
from .contrasts import Contrasts
from .design import Design
from .model_measures import MOST_FITTED, model_measures
from .noise import NoiseResponse
from .options import CompareOptions
from .periods import in_shared_period
from .recordings import Recordings
from .replicates import Measured, Settings, measure_groups, weighted_means

SPEED_SHARE = 0.6  # of α
WITHIN_BIAS = "Noise, unequal durations or other flaws of the recordings could make this difference."
NOISIER = "One was filmed with more noise, which moves cells between these groups or states."
OTHER_TIMES = "They were filmed for different times, which moves cells between these groups. Cut the movies alike."
NOT_FITTED = f"With more than {MOST_FITTED} conditions no models are fitted, unless their measures are chosen by name."
ALL_ARRESTED = (
    "The arrest coefficient is left out: nearly all steps are slower than the usual limit for lymphocytes. "
    "Give an arrest speed that suits these cells."
)


@dataclass(frozen=True, kw_only=True, eq=False)
class Study:
    """`values` has a row per replicate and a column for each of `measures`: those wanted that have any value."""

    tracks: Tracks
    design: Design
    settings: Settings
    measures: list[Compared]
    measured: Measured
    values: pd.DataFrame
    recordings: Recordings
    noise: NoiseResponse
    periods: dict[str, Array]
    warnings: tuple[str, ...]

    @classmethod
    def of(cls, recorded: Tracks, tracks: Tracks, wanted: Sequence[Compared], options: CompareOptions) -> "Study":
        """`tracks` are measured: the `recorded` ones after their repair, or some of them."""
        design = Design.of(tracks, options.unit, options.control)
        report_progress(0.1, "Measuring tracks")
        outcomes = [own for own in wanted if own.is_outcome]
        settings = Settings.of(tracks, design, options, moving_axes(recorded), outcomes)
        measured = measure_groups(tracks, design.replicate, settings, options)
        values, names = design.replicates.assign(**measured.per_group), [own.name for own in wanted]
        with stage(0.2, 0.9):
            values, warnings = _with_models(values, _to_fit(recorded, tracks, options), design, names, options)
        report_progress(0.9, "Testing")
        measures = [own for own in wanted if own.name in values]
        recordings = Recordings(diagnose(recorded), tracks, design, settings, measured)
        return cls(
            tracks=tracks,
            design=design,
            settings=settings,
            measures=measures,
            measured=measured,
            values=values,
            recordings=recordings,
            noise=NoiseResponse.of(tracks, design, recordings, settings, options),
            periods=in_shared_period(tracks, design, settings, options),
            warnings=(*design.warnings, *warnings, *_gaps(values, measures, design)),
        )

    @cached_property
    def per_track(self) -> pd.DataFrame:
        replicates, of_tracks = self.design.replicates, self.measured.per_track
        return self.tracks.cells[["movie", "cell"]].assign(
            **{label: replicates[label].to_numpy()[self.design.replicate] for label in ("condition", "replicate")},
            **{name: of_tracks[name] for name in self.values if name in of_tracks},
        )

    @cached_property
    def comparison(self) -> pd.DataFrame:
        """A row per measure and pair. In this table, `unit` is the unit of replication."""
        rows = stacked([self._rows(measure) for measure in self.measures])
        share = alpha_shares((rows["measure"] == "speed").to_numpy(), SPEED_SHARE)
        tests = table_of_tests(
            rows["measure"],
            family="comparison",
            kind=rows.pop("kind"),
            unit=self.design.unit,
            p=rows["p"],
            alpha_share=share,
        )
        return rows.assign(**tests)

    def weights(self, measure: Compared) -> Array:
        """Each track's, in the value of its replicate."""
        return self.measured.weights[measure.name] if measure.is_outcome else self.tracks.step_counts

    def means(self, measure: Compared) -> Array:
        """Each condition's."""
        weights = np.bincount(self.design.replicate, self.weights(measure))
        return weighted_means(self.values[measure.name].to_numpy(), weights, self.design.condition)

    def reasons(self, measure: Compared) -> Array:
        """For each pair, why it cannot be compared fairly; empty if it can."""
        reasons = self.recordings.reasons(measure)
        if measure.circular:
            return np.full(len(reasons), CIRCULAR)
        if self.periods and measure.of_length and measure.name.startswith(GROUP_SHARE):
            reasons = np.where(np.isfinite(self.periods["speed"][0, 0]), OTHER_TIMES, reasons)
        if measure.is_outcome and measure.like and not measure.remade:
            return np.where((reasons == "") & self.noise.unequal, NOISIER, reasons)
        return reasons

    def slack(self, measure: Compared, log: bool) -> Bias:
        """What the recordings, their noise apart, could add to each pair's difference or log ratio."""
        design, means = self.design, np.nan_to_num(self.means(measure))
        slack = self.recordings.slack(measure, means)
        slack = slack if log or measure.is_share else slack * np.abs(means[design.pairs[0]])
        recounted = np.zeros(len(slack))
        if measure.of_tracks and (measure.is_share or not measure.of_length) and measure.name != "duration":
            # A cell whose track breaks, or that comes back into view, is counted twice. Its time in view is not.
            condition = design.condition[design.replicate]
            by_time = weighted_means(self.measured.per_track[measure.name], self.tracks.lengths, condition)
            excess = np.log(ratio(means, by_time).clip(1e-9)) if log else means - by_time
            recounted = np.nan_to_num(np.diff(excess[design.pairs], axis=0)[0])
        smoothed = self.recordings.smoothing_shift(measure)
        smoothed = smoothed if log else np.expm1(smoothed) * means[design.pairs[0]]
        shifts = np.array([recounted, smoothed, *self._of_longer_movies(measure, means, log)])
        return Bias(shifts.clip(max=0).sum(axis=0) - slack, shifts.clip(0).sum(axis=0) + slack)

    def _of_longer_movies(self, measure: Compared, means: Array, log: bool) -> list[Array]:
        """What each pair's difference owes to the time for which only one of them was filmed."""
        if not self.periods:
            return []
        of_model = measure.name not in self.periods
        values = self.periods["speed" if of_model else measure.name]
        whole, shared = np.log(np.where(values > 0, values, np.nan)) if log or of_model else values
        shift = np.nan_to_num(np.diff(whole - shared, axis=0)[0])
        if not of_model:
            return [shift]
        # A model is not fitted again. Its numbers may have moved as far as D does with the speed.
        shift *= 2 * (1 if log else means[self.design.pairs[0]])
        return [shift, -shift]

    def _rows(self, measure: Compared) -> Row:
        design, name, means = self.design, measure.name, self.means(measure)

        def bias(log: bool) -> Bias:
            return Bias(*np.add(self.noise.bias(measure, means, log), self.slack(measure, log)))

        weights, condition = self.weights(measure), design.condition[design.replicate]
        of_tracks = self.measured.per_track.get(name, np.full(len(weights), np.nan))
        contrasts = Contrasts(design, self.values[name].to_numpy())
        found = contrasts.compared(
            np.bincount(design.replicate, weights),
            bias(False),
            bias(True) if measure.has_percent else None,
            contrasts.counting_error(of_tracks, weights) if measure.is_share else None,
        )
        unfair = self.reasons(measure)
        reason = np.where(found.pop("within_bias") & (unfair == ""), WITHIN_BIAS, unfair)
        found |= {column: np.where(unfair == "", found[column], np.nan) for column in ("low", "high", "p")}
        if measure.is_share:
            found |= {end: found[end].clip(-1, 1) for end in ("low", "high")}
        found["test"] = np.where(np.isnan(found["p"]), "none", found["test"])
        difference = Estimate(found["difference"], found["low"], found["high"])
        percent = difference.scaled(ratio(np.full(1, 100 if measure.has_percent else np.nan), found["mean_first"]))
        sizes = percent.columns("percent", "percent_")
        sizes |= difference.scaled(1 / _sd_between_cells(of_tracks, condition)).columns("standardised", "standardised_")
        first, second = design.conditions.to_numpy()[design.pairs]
        labels = {"measure": name, "first": first, "second": second}
        return {**labels, **found, **sizes, "reason": reason, **described(measure)}


def _to_fit(recorded: Tracks, tracks: Tracks, options: CompareOptions) -> Tracks:
    """A model allows for the flaws itself, so it gets the recording unless only a part of that is compared."""
    return tracks if options.only or tracks.conditions != recorded.conditions else recorded


def _with_models(
    values: pd.DataFrame, tracks: Tracks, design: Design, wanted: list[str], options: CompareOptions
) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """A column for each measure that is wanted and has any value, and what was left out."""
    warnings: tuple[str, ...] = ()
    if options.unit != "cell" and set(wanted) & set(MODEL_MEASURES):
        if options.named or len(design.conditions) <= MOST_FITTED:
            fitted, warnings = model_measures(conditions_of(tracks), options.unit, wanted)
            values = values.join(fitted, on=["condition", "replicate"])
        else:
            warnings = (NOT_FITTED,)
    names = [name for name in wanted if name in values and values[name].notna().any()]
    if not names or (options.named and len(names) < len(wanted)):
        missing = ", ".join(name for name in wanted or options.named if name not in names)
        raise UnsuitableData(f"These data and options give no value of: {missing}. Leave that out of the measures.")
    if (
        not options.named
        and "arrest_coefficient" in names
        and all_arrested(values["arrest_coefficient"].min(), options)
    ):
        names.remove("arrest_coefficient")
        warnings = (*warnings, ALL_ARRESTED)
    if not options.named and "displacement" in wanted and "displacement" not in names:
        warnings = (*warnings, "Displacement and straightness are left out: no track is as long as the window.")
    return values[names], warnings


def _gaps(values: pd.DataFrame, measures: list[Compared], design: Design) -> list[str]:
    return [
        f"The {own.words} has no value in {missing:,} of the {len(values):,} {design.unit}s of all conditions. If the "
        "files call one measurement by several names, rename it when importing."
        for own in measures
        if not own.like and design.unit != "cell" and (missing := values[own.name].isna().sum())
    ]


def _sd_between_cells(values: Array, condition: Array) -> float:
    """The pooled standard deviation of tracks about the mean of their condition; NaN if they do not vary."""
    known = np.isfinite(values)
    squares = np.nansum((values - weighted_means(values, known, condition)[condition]) ** 2)
    freedom = known.sum() - len(np.unique(condition[known]))
    return float(np.sqrt(squares / freedom)) if squares > 0 and freedom else np.nan
