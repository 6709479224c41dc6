"""SuperPlots: the tracks, the repeats that the tests rest on, and what the tests found. Colour is the condition."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from amoeboid.analysis import Array
from amoeboid.analysis.comparison import CompareOptions
from amoeboid.analysis.motility import MEASURES, MODEL_MEASURES
from amoeboid.analysis.numerics import end_to_end
from amoeboid.analysis.result import Findings
from amoeboid.views.comparison.compare_figures import drawn_conditions, selection_note
from amoeboid.views.comparison.compared import glossary, measure_words
from amoeboid.views.drawing import GREY, INK, Axis, Bracket, Figure, Layer, Line, Panel, Points
from amoeboid.views.drawing.scales import data_span
from amoeboid.views.drawing.theme import SYMBOLS
from amoeboid.views.headed import CELL, Headings, headed
from amoeboid.views.page import Section
from amoeboid.views.panels import cells_of, sample_note
from amoeboid.views.words import Scale, capitalised, number, p_value

SWARM_WIDTH = 0.66
GOLDEN = 0.6180339887  # its multiples scatter points evenly, and the same on every visit
MOST_BRACKETS = 6
UP, DOWN = ([name for name, _ in SYMBOLS].index(f"triangle-{way}") for way in ("up", "down"))


def superplot_sections(findings: Findings, options: CompareOptions) -> tuple[Section | None, Section | None]:
    """For the track measures, and for those of the models."""
    plot, measures = _SuperPlot(findings, options.unit), findings.tables["comparison"]["measure"].unique().tolist()

    def section(own: list[str], key: str, title: str, caption: str, table: pd.DataFrame) -> Section | None:
        columns = min(2 if len(plot.conditions) < 5 else 1, len(own))
        figure = Figure([plot.panel(measure) for measure in own], columns=columns, panel_height=300)
        shown = headed(table, _headings(findings, options, own))
        return Section(key=key, title=title, caption=caption, figure=figure, table=shown) if own else None

    fitted = f"One fit per {options.unit}. A time that the data do not resolve is left out."
    if any(MEASURES[measure].effective for measure in measures if measure in MEASURES):
        fitted += (
            " Effective values are those of the walk with one time, in xy. Where the Langevin page finds two "
            "times, its longer time and its diffusion coefficient can be much larger."
        )
    of_tracks, of_models = ([own for own in measures if (own in MODEL_MEASURES) == kind] for kind in (False, True))
    return (
        section(of_tracks, "superplots", "SuperPlots", plot.caption, findings.tables["tracks"]),
        section(of_models, "models", "The fitted models", fitted, findings.tables["replicates"]),
    )


def replicates_section(findings: Findings, options: CompareOptions) -> Section:
    headings = _headings(findings, options, findings.tables["comparison"]["measure"].unique().tolist())
    table, caption = headed(findings.tables["replicates"], headings), "The values that were tested."
    return Section(key="replicates", title=f"Each {options.unit}", caption=caption, table=table, folded=True)


def _headings(findings: Findings, options: CompareOptions, measures: list[str]) -> Headings:
    names = glossary(findings)
    labels = {"condition": "Condition", "replicate": capitalised(options.unit), **CELL, "tracks": "Tracks"}
    return {**labels, **{measure: (names[measure].words, names[measure].scale) for measure in measures}}


@dataclass(frozen=True, eq=False)
class _SuperPlot:
    findings: Findings
    unit: str  # of replication

    @cached_property
    def conditions(self) -> pd.Index:
        return pd.Index(drawn_conditions(self.findings))

    @cached_property
    def comparison(self) -> pd.DataFrame:
        rows = self.findings.tables["comparison"]
        return rows[rows[["first", "second"]].isin(list(self.conditions)).all(axis=1)]

    @cached_property
    def replicates(self) -> pd.DataFrame:
        """Each has a lane within its condition: its middle is `x`. A label has one `symbol` while those last, or −1."""
        rows = self.findings.tables["replicates"]
        rows = rows[rows["condition"].isin(self.conditions)].reset_index(drop=True)
        label, labels = pd.factorize(rows["replicate"])
        lanes, lane = rows.groupby("condition")["replicate"].transform("size"), rows.groupby("condition").cumcount()
        if self.paired:
            lanes, lane = pd.Series(len(labels), rows.index), pd.Series(label)
        return rows.assign(
            x=self.conditions.get_indexer(rows["condition"]) + ((lane + 0.5) / lanes - 0.5) * SWARM_WIDTH,
            width=SWARM_WIDTH / lanes,
            symbol=label if len(labels) <= len(SYMBOLS) else -1,
        )

    @cached_property
    def paired(self) -> bool:
        return bool((self.comparison["test"] == "paired").any())

    @cached_property
    def tracks(self) -> pd.DataFrame:
        """The sample, each track in the lane of its replicate."""
        sample, keys = self.findings.drawings["sample"], ["condition", "replicate"]
        lanes = sample[keys].merge(self.replicates[[*keys, "x", "width"]], how="left")
        scatter = (np.arange(len(sample)) * GOLDEN) % 1 - 0.5
        x = lanes["x"] + 0.7 * scatter * lanes["width"]
        if self.unit == "cell":
            x = self.conditions.get_indexer(sample["condition"]) + scatter * SWARM_WIDTH
        return sample.assign(x=np.asarray(x))

    @property
    def caption(self) -> str:
        unit, rows = self.unit, self.comparison
        caption = "Small points are tracks, and bars are the means that were compared."
        if unit != "cell":
            caption += f" Large points are {unit}s, each on its own tracks: the tests use these, and n counts them."
        caption += " Lines join the pairs." * self.paired
        if not self.replicates["tested"].all():
            caption += " Hollow points have no partner, and were left out."
        if (rows.groupby(["measure", "first"])["n_first"].nunique() > 1).any():
            caption += " A dashed line joins the means of two conditions in the repeats that both have."
        caption += (
            " Brackets give the change from left to right, or from the condition that they name, with its 95% interval"
            " and the adjusted p, in bold if significant."
        )
        if rows["low"].notna().any():
            caption += f" Grey bars lay that interval off from the mean of {rows['first'].iloc[0]}."
        if len(rows) > MOST_BRACKETS * rows["measure"].nunique():
            caption += f" Only the {MOST_BRACKETS} clearest changes have a bracket."
        return caption + selection_note(self.findings) + sample_note(len(self.tracks), self.replicates["tracks"].sum())

    def panel(self, measure: str) -> Panel:
        scale, rows = (
            glossary(self.findings)[measure].scale,
            self.comparison[self.comparison["measure"] == measure],
        )
        # Zero keeps a small difference between a few points from filling the panel.
        layers: list[Layer] = [Line(x=[-0.5, len(self.conditions) - 0.5], y=[0, 0], colour=GREY, width=0.5)]
        layers += self._tracks(measure, scale.factor) + self._means(rows, scale.factor)
        layers += self._replicates(measure, scale.factor) if self.unit != "cell" else []
        layers.append(Line(x=[np.nan], y=[np.nan], colour=INK, width=0.8, name="Change (95% interval), adjusted p"))
        known = self.replicates[self.replicates["tested"] & self.replicates[measure].notna()]
        sizes = known["condition"].value_counts()
        panel = Panel(
            layers=layers,
            title=capitalised(measure_words(measure, self.findings)),
            x=Axis(ticks=self.conditions.tolist(), notes=[f"n = {sizes.get(own, 0):,}" for own in self.conditions]),
            y=Axis(scale.unit.replace("°", "degrees")),
            brackets=self._brackets(rows, scale),
        )
        return self._with_intervals(panel, rows, scale.factor)

    def _tracks(self, measure: str, factor: float) -> list[Layer]:
        look: dict[str, Any] = {"name": "Track", "size": 4, "opacity": 0.4}
        return [
            Points(x=own["x"], y=own[measure] * factor, cells=cells_of(own), **look, **self._of(name))
            for name, own in (self.tracks.groupby("condition", sort=False) if measure in self.tracks else ())
        ]

    def _of(self, condition: Any) -> dict[str, Any]:
        return {"condition": condition, "colour": self.conditions.get_loc(condition)}

    def _replicates(self, measure: str, factor: float) -> list[Layer]:
        rows = self.replicates.assign(y=self.replicates[measure] * factor)
        layers: list[Layer] = []
        if self.paired:
            pairs = [own[["x", "y"]].to_numpy() for _, own in rows.dropna(subset="y").groupby("replicate")]
            x, y = np.concatenate([np.empty((0, 2)), *(np.vstack([own, [np.nan] * 2]) for own in pairs)]).T
            layers.append(Line(x=x, y=y, colour=GREY, width=1))
        for (condition, symbol, tested), own in rows.groupby(["condition", "symbol", "tested"], sort=False):
            labels = [f"{capitalised(self.unit)} {label}".strip() for label in own["replicate"]]
            look: dict[str, Any] = {"variant": max(symbol, 0), "hollow": not tested, **self._of(condition)}
            name = labels[0] if symbol >= 0 else capitalised(self.unit)
            layers.append(Points(x=own["x"], y=own["y"], name=name, labels=labels, size=11, outlined=True, **look))
        return layers

    def _means(self, rows: pd.DataFrame, factor: float) -> list[Layer]:
        """A bar at each condition's mean in its fullest comparison, and a line for each pair that compared fewer."""
        place = self.conditions.get_indexer(rows[["first", "second"]].to_numpy().ravel()).reshape(-1, 2)
        means, sizes = (rows[[f"{name}_first", f"{name}_second"]].to_numpy() for name in ("mean", "n"))
        bars, fullest = np.full((2, len(self.conditions)), np.nan)
        for at in np.argsort(sizes, axis=None, kind="stable"):
            bars[place.flat[at]], fullest[place.flat[at]] = means.flat[at], sizes.flat[at]
        x = np.arange(len(self.conditions))[:, None] + np.array([-0.6, 0.6, np.nan]) * SWARM_WIDTH
        fewer = (sizes < fullest[place]).any(axis=1)
        lines = Line(
            x=end_to_end(place[fewer]), y=end_to_end(means[fewer]) * factor, colour=INK, width=1.5, dashed=True
        )
        return [Line(x=x.ravel(), y=np.repeat(bars, 3) * factor, colour=INK, name="Mean"), *[lines] * bool(fewer.any())]

    def _with_intervals(self, panel: Panel, rows: pd.DataFrame, factor: float) -> Panel:
        """Where a mean may lie, given that of the first condition: an interval that misses it is a difference."""
        reference = self.comparison["first"].iloc[0]
        rows = rows[rows["first"] == reference].dropna(subset=["low", "high"])
        if rows.empty or not (span := data_span(panel, "y")):
            return panel
        ends: Array = rows[["low", "high"]].add(rows["mean_first"], axis=0).to_numpy() * factor
        x = self.conditions.get_indexer(rows["second"]) + 0.6 * SWARM_WIDTH
        # With two repeats an interval can be many times as long as the data's range, which would flatten the data.
        shown = ends.clip(span[0] - np.ptp(span), span[1] + np.ptp(span))
        name, look = "95% interval of the change", dict[str, Any](colour=INK, opacity=0.35)
        whiskers = Line(x=end_to_end(np.c_[x, x]), y=end_to_end(shown), width=4, name=name, **look)
        onward = [
            Points(x=np.c_[x, x][cut], y=shown[cut], variant=arrow, size=10, name=f"It reaches {way}", **look)
            for cut, arrow, way in ((ends > shown, UP, "higher"), (ends < shown, DOWN, "lower"))
            if cut.any()
        ]
        return replace(panel, layers=[*panel.layers, whiskers, *onward])

    def _brackets(self, rows: pd.DataFrame, scale: Scale) -> list[Bracket]:
        clearest = rows.dropna(subset="difference").sort_values("p", kind="stable").head(MOST_BRACKETS)
        brackets = []
        for row in clearest.itertuples():
            first, second = self.conditions.get_indexer([row.first, row.second])
            text = _verdict(row, scale, backwards=second < first)
            brackets.append(Bracket(min(first, second), max(first, second), text, bold=row.significant))
        return sorted(brackets, key=lambda own: (own.right - own.left, own.left))


def _verdict(row: Any, scale: Scale, backwards: bool) -> str:
    """The change as the answer and the tables state it. Where that runs from right to left, an arrow says so."""
    in_percent = bool(np.isfinite(row.percent))
    values = np.array(
        [row.percent, row.percent_low, row.percent_high] if in_percent else [row.difference, row.low, row.high]
    )
    change, low, high = ("+" * bool(own > 0) + number(own, 2) for own in values * (1 if in_percent else scale.factor))
    change += "%" if in_percent else " points" * (row.kind == "share")
    change = "← " * bool(backwards) + change
    return (
        f"{change}, not tested"
        if np.isnan(row.p_adjusted)
        else f"{change} ({low} to {high}), adj. {p_value(row.p_adjusted)}"
    )
