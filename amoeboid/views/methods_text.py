"""The methods paragraph of a report, from the data and the settings that were really used."""

from collections.abc import Mapping
from dataclasses import asdict, fields
from typing import Any

from amoeboid.analysis import UNKNOWN_LENGTH, Settings, Tracks, as_text
from amoeboid.analysis.cleaning import Cleaning
from amoeboid.analysis.result import Result
from amoeboid.version import VERSION
from amoeboid.views.page import Analysis
from amoeboid.views.words import AGLIARI, LOW, count, listed, uncapitalised

# What each analysis did, with its options in braces. A name ending in "/tracks" is for data with no polarity axis.
_DONE = {
    "quality": "Each movie was screened for a shaking stage, rounding, smoothing, filled gaps and tracking errors",
    "motion": "Speed is the mean step between consecutive frames over the frame interval, and the mean squared "
    "displacement (MSD) averages all pairs of points of a track. Intervals rest on repeats, else movies, else cells",
    "modes": "Velocities, turning and shape modes were taken in a frame that follows the polarity axis by parallel "
    "transport, with steps resolved in the {half_step} half-step frame",
    "covariance": "Covariance functions were computed per cell up to a lag of {max_lag} frames, and averaged with "
    "weights by track length",
    "langevin": "A linear underdamped Langevin model was fitted to each sector by exact likelihood, pooled over cells",
    "langevin/tracks": "A persistent random walk with drift and up to two time scales was fitted by exact likelihood, "
    "pooled over tracks, with jackknife intervals",
    "second-order": "Covariances, angular momenta and diffusivities were tested by weighted t-tests over cells",
    "second-order/tracks": "Drift, persistence, circling and anisotropy were tested over repeats, else movies, else "
    "cells, allowing for motion that they share",
    "model-check": "Speeds, turning angles and the MSD were compared with simulations of the fitted model on the "
    "data's own frames",
    "tsne": "Wavelet features were mapped by t-SNE (perplexity {perplexity:g}), and discrete states were tested "
    "against simulations of the fitted model",
    "artefacts": "Power spectra were tested for a peak, against the peaks that white noise shows by chance",
    "stationarity": "Trends were tested by t-tests over cells of each cell's slope against time",
    "third-order": "Third-order quantities allowed by symmetry were tested by t-tests over cells",
    "fourth-order": "Fourth-order quantities, less their Gaussian pairings, were tested over cells against "
    "simulations of the fitted linear model on each cell's own frames",
    "variability": "Differences between cells were tested against the spread expected of identical cells",
    "maxent": "A maximum-entropy model of the cells' directions was fitted to each movie, with {constraints} "
    "constraints; bounds come from rounding positions to σ, by default half the median step, and intervals from "
    "blocks of time",
    "alignment": "Alignment was judged from how cells turn towards their nearest neighbours, with controls for shared "
    "cues and position noise, at fixed levels for each movie",
    "attraction": "Attraction was judged from whether neighbours that do not touch a cell predict its step beyond its "
    "own past, by sign flips, with the visitors of the same spot at other times as the control for place",
    "contacts": "Contacts began at the contact distance and ended, by default, at 1.25 times that. Their durations are "
    "Kaplan-Meier estimates, and chance is from tracks shifted in time and displaced",
    "paired-cells": "A pair's turning rate is the mean absolute rotation of its axis over {turn_frames} frames",
    "spacing": "The pair correlation was corrected for edges by the overlap of the field with its shifted copies",
    "measures": "Straightness is a track's displacement over its path length",
    "direction": "Directed migration was tested on the mean velocity over repeats, else movies, else cells, "
    "allowing for motion that they share",
    "compare": "Conditions were compared by two-sided t-tests with the {unit} as the unit of replication, paired where "
    "repeats were shared",
}
_NOT_PER_ANALYSIS = ("alpha", "correction", "min_effect", "seed", "drawn_conditions")


def methods_paragraph(tracks: Tracks, cleaning: Mapping[str, Any], results: Mapping[Analysis, Result]) -> str:
    """An option is stated where the sentence needs it, or where it is not at this version's default."""
    rules: dict[str, list[str]] = {}
    for analysis, result in results.items():
        if rule := _rule(result):
            rules.setdefault(rule, []).append(analysis.title)
    usual = max(rules, key=lambda rule: len(rules[rule]), default="")
    exceptions = "".join(f"; for {listed(names)}, {rule}" for rule, names in rules.items() if rule != usual)
    seeds = sorted({str(result.options.seed) for result in results.values() if "seed" in result.options.uses})
    sentences = [
        *_about_the_data(tracks, Cleaning.of(cleaning)),
        *(_about_an_analysis(analysis, result, tracks) for analysis, result in results.items()),
        f"Significance required {usual}{exceptions}" if rules else "",
        f"Random draws used the seed {' or '.join(seeds)}" if seeds else "",
        "Intervals are 95% intervals, and all other settings were the defaults",
        f"Shape modes, Langevin models and their tests follow {LOW}; the maximum-entropy analysis follows {AGLIARI}",
    ]
    return " ".join(f"{sentence}." for sentence in sentences if sentence)


def _about_the_data(tracks: Tracks, cleaning: Cleaning) -> list[str]:
    cells, origin = tracks.cells, tracks.provenance
    intervals = " or ".join(f"{interval:g} s" for interval in sorted(cells["frame_interval"].dropna().unique()))
    unit = "the uncalibrated units of the files" if tracks.length_unit == UNKNOWN_LENGTH else tracks.length_unit
    repeats = cells[cells["repeat"] != ""].groupby("condition")["repeat"].nunique()
    conditions = [f"{name} ({count(repeats.get(name, 1), 'repeat')})" for name in tracks.conditions]
    dropped = "; ".join(f"{reason}, {amount:,}" for reason, amount in origin.dropped.items())
    return [
        f"{count(len(cells), 'simulated track' if origin.simulated else 'track')} in {tracks.dimensions}-D "
        f"({count(len(tracks.frame), 'point')}, {count(cells['movie'].nunique(), 'movie')}; {origin.format}) "
        f"were analysed with amoeboid {VERSION}",
        f"The frame interval was {intervals}" if intervals else "No frame interval was confirmed: times are in frames",
        f"Positions were scaled by {origin.pixel_sizes}" if origin.pixel_sizes else "",
        f"Lengths are in {unit}, and gaps were not interpolated",
        f"The conditions were {listed(conditions)}" if len(conditions) > 1 else "",
        f"Polarity axis: {origin.polarity_axis.rstrip('.')}" if origin.polarity_axis else "",
        f"Tracks were cleaned ({_changes(cleaning)})" if cleaning.changed() else "No cleaning was applied",
        f"Left out were: {dropped}" if dropped else "",
    ]


def _about_an_analysis(analysis: Analysis, result: Result, tracks: Tracks) -> str:
    values = asdict(result.options)
    alone = tracks.vectors("uropod") is None and not values.get("measurements")
    template = _DONE.get(f"{analysis.name}/tracks" if alone else "", _DONE.get(analysis.name, ""))
    offered = {spec.name for spec in result.options.offered()}
    stated = {name for name in values if f"{{{name}" in template or name in _NOT_PER_ANALYSIS or name not in offered}
    changes = _changes(result.options, stated)
    if not template:
        return f"{analysis.title} used {changes}" if changes else ""
    return template.format(**values) + (f" ({changes})" if changes else "")


def _rule(result: Result) -> str:
    options, offered = result.options, {spec.name for spec in result.options.offered()} - set(result.idle_options)
    if "alpha" not in offered:
        return ""
    size = f" and an effect size above {options.min_effect:g}" if "min_effect" in offered else ""
    return f"p ≤ {options.alpha:g} after {options.correction.capitalize()}'s correction within each family{size}"


def _changes(settings: Settings, stated: set[str] | None = None) -> str:
    labels = {spec.name: spec.metadata["label"] for spec in fields(settings)}
    changed = {labels[name]: value for name, value in settings.changed().items() if name not in (stated or ())}
    return "; ".join(f"{uncapitalised(label)} {as_text(value)}" for label, value in changed.items())
