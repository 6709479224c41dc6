"""What a report computes: every analysis that the data allow and, of a screen, the deeper ones for a few conditions."""

from collections.abc import Callable, Mapping
from dataclasses import fields, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

from amoeboid.analysis import FitError, Options, Tracks, UnsuitableData, report_progress, stage
from amoeboid.analysis.models import keeping_fits
from amoeboid.analysis.numerics import share_out
from amoeboid.analysis.overview import SOURCES, OverviewOptions, gather_overview, overview_sources
from amoeboid.analysis.parts import NO_CONDITION
from amoeboid.analysis.readers import summarise
from amoeboid.analysis.result import Result
from amoeboid.catalogue import ANALYSES, OVERVIEW
from amoeboid.project import Project
from amoeboid.views.conditions import DRAWN_AT_FIRST, MOST_DRAWN, Presentation
from amoeboid.views.page import Analysis, Summary
from amoeboid.views.words import listed

MOST_IN_DEPTH = 16  # conditions; more are a screen
MOST_PROCESSES = 4  # more would wait for the longest chapter
MOST_POINTS_SHARED = 1_000_000  # over all processes, which each hold the working memory of an analysis
COMPARE = ANALYSES["compare"]
Stored = Callable[[Analysis, Options], Result | None]


class Contents(NamedTuple):
    results: dict[Analysis, Result]  # in the order of the report
    omitted: dict[Analysis, str]  # with the reason
    scopes: dict[Analysis, str]  # of the results that leave conditions out, in words
    pages: dict[Analysis, Presentation]


class _Outcome(NamedTuple):
    scope: str
    result: Result | None = None
    page: Presentation | None = None
    refusal: str = ""


def report_contents(project: Project, shared: Mapping[str, Any], stored: Stored) -> Contents:
    """With the project's options and then the `shared` ones. `stored` may supply a result of all the tracks.

    Chapters are shared out among processes, each with a copy of the project and of `stored`.
    """
    analyses = [analysis for analysis in ANALYSES.values() if analysis.needs_data and analysis is not OVERVIEW]
    focus = _Focus(project)
    # Compare comes first, since it picks the conditions of a screen.
    order = sorted(analyses, key=lambda own: own is not COMPARE)
    with keeping_fits() as fits:

        def chapter(number: int, compared: Result | None = None) -> _Outcome:
            title = f"{order[number].title} ({number + 1} of {len(order)})"
            with keeping_fits(fits), stage(number / len(order), (number + 1) / len(order), title):
                return _chapter(order[number], project, shared, stored, focus, compared)

        first = chapter(0)
        later = partial(chapter, compared=first.result if order[0] is COMPARE else None)
        processes = min(MOST_PROCESSES, MOST_POINTS_SHARED // len(project.tracks.frame))
        outcomes = dict(zip(order, [first, *share_out(later, range(1, len(order)), processes)], strict=True))
    found = Contents({}, {}, {}, {})
    for analysis in analyses:
        scope, result, page, refusal = outcomes[analysis]
        if result and page:
            found.results[analysis], found.pages[analysis] = result, page
            found.scopes.update({analysis: scope} if scope else {})
        else:
            found.omitted[analysis] = f"{refusal} {scope}".strip()
    overview = _overview(focus.summary, found)
    found.pages.update({own: project.appearance.present(own, result) for own, result in overview.items()})
    return found._replace(results=overview | found.results)


def _chapter(
    analysis: Analysis,
    project: Project,
    shared: Mapping[str, Any],
    stored: Stored,
    focus: "_Focus",
    compared: Result | None,
) -> _Outcome:
    options = focus.drawing(analysis.options.of({**project.settings.get(analysis.name, {}), **shared}), compared)
    few = focus.tracks_for(analysis, options)
    scope = focus.scope(few) if few else ""
    report_progress(0, "")
    try:
        with project.saved_options(analysis.name) as saved:
            result = None if few else stored(analysis, options)
            result = result or analysis.run(few or project.tracks, options.of({**saved, **shared}))
    except (UnsuitableData, FitError) as error:
        return _Outcome(scope, refusal=str(error))
    result = replace(result, options=options)
    return _Outcome(scope, result, project.appearance.present(analysis, result))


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
