"""What a report computes: every analysis that the data allow and, of a screen, the deeper ones for a few conditions."""

from collections.abc import Callable, Mapping
from dataclasses import fields, replace
from functools import cached_property
from typing import Any, NamedTuple

from amoeboid.analysis import FitError, Options, Tracks, UnsuitableData, report_progress, stage
from amoeboid.analysis.models import keeping_fits
from amoeboid.analysis.overview import SOURCES, OverviewOptions, gather_overview, overview_sources
from amoeboid.analysis.parts import NO_CONDITION
from amoeboid.analysis.readers import summarise
from amoeboid.analysis.result import Result
from amoeboid.catalogue import ANALYSES, OVERVIEW
from amoeboid.project import Project
from amoeboid.views.conditions import DRAWN_AT_FIRST, MOST_DRAWN
from amoeboid.views.page import Analysis, Summary
from amoeboid.views.words import listed

MOST_IN_DEPTH = 16  # conditions; more are a screen
COMPARE = ANALYSES["compare"]
Stored = Callable[[Analysis, Options], Result | None]


class Contents(NamedTuple):
    results: dict[Analysis, Result]  # in the order of the report
    omitted: dict[Analysis, str]  # with the reason
    scopes: dict[Analysis, str]  # of the results that leave conditions out, in words


@keeping_fits()
def report_contents(project: Project, shared: Mapping[str, Any], stored: Stored) -> Contents:
    """With the project's options and then the `shared` ones. `stored` may supply a result of all the tracks."""
    analyses = [analysis for analysis in ANALYSES.values() if analysis.needs_data and analysis is not OVERVIEW]
    found, focus = Contents({}, {}, {}), _Focus(project)
    # Compare comes first, since it picks the conditions of a screen.
    for done, analysis in enumerate(sorted(analyses, key=lambda own: own is not COMPARE)):
        options = analysis.options.of({**project.settings.get(analysis.name, {}), **shared})
        options = focus.drawing(options, found.results.get(COMPARE))
        title, few = f"{analysis.title} ({done + 1} of {len(analyses)})", focus.tracks_for(analysis, options)
        if few:
            found.scopes[analysis] = focus.scope(few)
        try:
            with stage(done / len(analyses), (done + 1) / len(analyses), title):
                report_progress(0, "")
                with project.saved_options(analysis.name) as saved:
                    result = None if few else stored(analysis, options)
                    result = result or analysis.run(few or project.tracks, options.of({**saved, **shared}))
            found.results[analysis] = replace(result, options=options)
        except (UnsuitableData, FitError) as error:
            found.omitted[analysis] = f"{error} {found.scopes.pop(analysis, '')}".strip()
    results = _overview(focus.summary, found) | {own: found.results[own] for own in analyses if own in found.results}
    return Contents(results, {own: found.omitted[own] for own in analyses if own in found.omitted}, found.scopes)


class _Focus:
    """The few conditions of a screen that figures show. Analyses beyond the Overview's take no others."""

    def __init__(self, project: Project) -> None:
        self.tracks = project.tracks
        self.shown = project.appearance.shown([name or NO_CONDITION for name in self.tracks.conditions])
        self._subsets: dict[frozenset[str], Tracks] = {}  # so that chapters share what is worked out for them

    @cached_property
    def summary(self) -> Summary:
        return summarise(self.tracks)

    def _applies(self, options: Options) -> bool:
        """Never to an analysis that compares: it would find too much in conditions picked for differing."""
        apart = options.splits_conditions and not (options.pool_conditions or options.group_by)
        return apart and len(self.shown) > MOST_IN_DEPTH

    def _drawn(self, options: Options) -> list[str]:
        names = list(self.shown)
        return [names[number - 1] for number in options.drawn_conditions if number <= len(names)]

    def drawing(self, options: Options, compared: Result | None) -> Options:
        """Unless the options name some: the conditions of the clearest comparisons, and then the first."""
        if not self._applies(options) or self._drawn(options):
            return options
        clearest = []
        if compared:
            rows = compared.tables["comparison"].dropna(subset="p").sort_values(["p_adjusted", "p"], kind="stable")
            clearest = rows[["first", "second"]].to_numpy().ravel().tolist()
        numbers = {name: number for number, name in enumerate(self.shown, 1)}
        picked = [numbers[name] for name in dict.fromkeys([*clearest, *numbers]) if name in numbers]
        return replace(options, drawn_conditions=tuple(sorted(picked[:DRAWN_AT_FIRST])))

    def tracks_for(self, analysis: Analysis, options: Options) -> Tracks | None:
        """None if the analysis takes all."""
        if not self._applies(options) or analysis.name in overview_sources(self.summary, OverviewOptions()):
            return None
        if (names := frozenset(self._drawn(options))) not in self._subsets:
            conditions = self.tracks.cells["condition"].replace("", NO_CONDITION)
            self._subsets[names] = self.tracks.take_cells(conditions.isin(names).to_numpy())
        return self._subsets[names]

    def scope(self, few: Tracks) -> str:
        names = listed([self.shown[name or NO_CONDITION] for name in few.conditions])
        return (
            f"Of the {len(self.shown):,} conditions, this covers {names}. Pick up to {MOST_DRAWN} under Conditions to "
            "draw, or run the analysis alone for all."
        )


def _overview(summary: Summary, found: Contents) -> dict[Analysis, Result]:
    """Of the report's own chapters, with the options that they used."""
    sources = {own.name: result for own, result in found.results.items() if own.name in SOURCES}
    if "motion" not in sources:
        return {}
    used = {name: value for result in sources.values() for name, value in result.options.changed().items()}
    options = OverviewOptions.of({spec.name: used[spec.name] for spec in fields(OverviewOptions) if spec.name in used})
    refusals = {own.name: reason for own, reason in found.omitted.items()}
    excerpts = {
        name: SOURCES[name].excerpt(sources[name]) if name in sources else refusals.get(name, "")
        for name in overview_sources(summary, options)
    }
    return {OVERVIEW: gather_overview(summary, options, excerpts)}
