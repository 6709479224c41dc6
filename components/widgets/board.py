"""A board is a page whose form feeds a job, and which shows that job's result: every analysis, and cleaning."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

import orjson
from dash import ALL, ClientsideFunction, Dash, Input, Output, State, ctx, dcc, html
from plotly.io.json import to_json_plotly

from amoeboid.analysis import Options, Settings
from amoeboid.analysis.cleaning import Cleaning
from amoeboid.analysis.groups import NamedCut
from amoeboid.analysis.models import MODEL_CHOICE
from amoeboid.analysis.models.forces import ForceChoice
from amoeboid.analysis.motility import CueOptions
from amoeboid.analysis.parts import ZoneOptions
from amoeboid.analysis.result import Result
from amoeboid.catalogue import ANALYSES, find_analysis
from amoeboid.views.appearance import relabelled_findings, without_palette
from amoeboid.views.cleaning import present_cleaning
from amoeboid.views.conditions import Presentation, combine_pages
from amoeboid.views.groups import present_cut
from amoeboid.workspace.dataset import Dataset, Record
from amoeboid.workspace.files import fingerprint
from amoeboid.workspace.job import Job
from amoeboid.workspace.tasks import Spec, cleaning_spec, cut_spec, page_result, page_specs, stored_result

from ..context import address, current_user, open_dataset, query_string, workspace
from ..server.page_cache import cached_page
from .answers import answer_view
from .form import entered
from .sections import section_view
from .snippets import snippets
from .status import follow_in_turn, joint_status, or_failure, status_strip, status_view

CLEANING, GROUPS = "clean", "groups"
# A choice made on one page holds on every other page that offers it.
CARRIED_OVER = {
    *(spec.name for spec in fields(Options)),
    *MODEL_CHOICE,
    *(spec.name for spec in fields(CueOptions)),
    "control",
    "overlay",
    "zones",
    "bands",
    "split_parts",
    "split_axis",
}


@dataclass(frozen=True)
class Board:
    settings: type[Settings]
    spec: Callable[[Record, Any], Spec]
    show: Callable[[Record, Job, Any], Presentation]
    further: Callable[[Record, Any], list[Spec]] = lambda record, settings: []  # jobs that fill the page in


def find_board(name: str) -> Board:
    if name == CLEANING:
        return Board(Cleaning, cleaning_spec, _show_cleaning_of)
    if name == GROUPS:
        return Board(NamedCut, cut_spec, _show_groups)
    analysis = find_analysis(name)
    return Board(
        analysis.options,
        lambda record, options: page_specs(record, analysis, options)[0],
        lambda record, job, options: record.appearance.present(
            analysis, page_result(Dataset(job.dataset_folder), record, analysis, options)
        ),
        lambda record, options: page_specs(record, analysis, options)[1:],
    )


def _show_cleaning_of(record: Record, job: Job, cleaning: Cleaning) -> Presentation:
    page = show_cleaning(stored_result(job), cleaning)
    return without_palette(page) if len(record.summary["conditions"]) > 1 else page


def _show_groups(record: Record, job: Job, _cut: NamedCut) -> Presentation:
    findings = (result := stored_result(job)).by_condition[""]
    shown = record.appearance.shown(conditions := list(findings.drawings["histogram"]["condition"].unique()))
    colours = {shown[name]: colour for name, colour in record.appearance.colours_of(conditions).items()}
    return combine_pages(result, {"": present_cut(relabelled_findings(findings, shown), colours)})


def show_cleaning(result: Result, cleaning: Cleaning) -> Presentation:
    return combine_pages(result, {"": present_cleaning(result.by_condition[""], cleaning)})


def dataset_of(name: str, dataset_id: object) -> Dataset:
    """Where the board's jobs live."""
    if name in ANALYSES and not ANALYSES[name].needs_data:
        return workspace().scratch(current_user())
    return open_dataset(dataset_id)


def board_layout(
    name: str, dataset_id: str, heading: Sequence[Any], controls: Sequence[Any], *, above: Any = None, below: Any = None
) -> html.Div:
    results = html.Div([html.Div(id="answer"), above, html.Div(id="sections")], className="results")
    return html.Div(
        [
            dcc.Store("board", data={"name": name, "data": dataset_id}),
            *(dcc.Store(store) for store in ("board-view", "board-tick", "opened")),
            html.Div([*heading, status_strip("board"), results, below], className="main"),
            html.Aside(list(controls), className="controls"),
        ],
        id="live",
        className="board",
    )


def register(app: Dash) -> None:
    @app.callback(
        Output("board-view", "data"),
        Input({"option": ALL}, "value"),
        Input("opened", "data"),
        Input("board-tick", "data"),
        Input("board-cancel", "n_clicks"),
        Input("board-retry", "n_clicks"),
        State("board", "data"),
    )
    def refresh(_values: Any, opened: list[str] | None, *others: Any) -> dict[str, Any]:
        place = others[-1]
        return or_failure(
            lambda: _view(place["name"], place["data"], ctx.inputs_list[0], opened or [], ctx.triggered_id)
        )

    app.clientside_callback(ClientsideFunction("amoeboid", "drawBoard"), Input("board-view", "data"))
    app.clientside_callback(
        ClientsideFunction("changes", "applyForm"),
        *(Input(button, "n_clicks", allow_optional=True) for button in ("apply-cleaning", "save-groups")),
        State({"option": ALL}, "value"),
        State("board", "data", allow_optional=True),
        State("board-version", "data", allow_optional=True),
        prevent_initial_call=True,
    )
    app.clientside_callback(
        ClientsideFunction("amoeboid", "addZone"),
        Input({"graph": ALL}, "relayoutData"),
        prevent_initial_call=True,
    )


def _view(
    name: str, dataset_id: str, controls: Sequence[Mapping[str, Any]], opened: list[str], trigger: object
) -> dict[str, Any]:
    board, dataset = find_board(name), dataset_of(name, dataset_id)
    settings, record = board.settings.of(entered(board.settings, controls)), dataset.record
    specs = [board.spec(record, settings), *board.further(record, settings)]
    job, statuses = dataset.job(specs[0]), follow_in_turn(dataset, specs, trigger)
    view = status_view(joint_status(statuses))
    view["query"] = query_string(({"data": dataset_id} if dataset_id else {}) | settings.changed())
    if name in ANALYSES:
        dataset.remember(current_user(), _settings_after(record.settings_of(current_user()), name, settings))
        view["updates"]["code"] = {"children": snippets(record, ANALYSES[name], settings) if "code" in opened else None}
        if "method" in opened:
            view["updates"]["method"] = {"children": dcc.Markdown(ANALYSES[name].method, mathjax=True)}
    if statuses[0].state == "done":
        view["partial"], ended = view["state"] != "done", [own.pending or own.state for own in statuses]
        key = fingerprint([dataset.id, job.id, ended, view["query"], sorted(opened), record.appearance])
        view.update(
            orjson.loads(cached_page(key, lambda: _draw(board.show(record, job, settings), dataset, name, opened)))
        )
    return view


def _draw(page: Presentation, dataset: Dataset, name: str, opened: list[str]) -> str:
    def download(section: str, kind: str) -> str:
        return address(f"download/{dataset.id}/{name}/{section}.{kind}")

    def cleaning(settings: Mapping[str, Any] | None) -> str:
        return (
            address(CLEANING, data=dataset.id, **{**dataset.record.revision.cleaning, **settings}) if settings else ""
        )

    def leading_to(analysis: str) -> str:
        return address(analysis, data=dataset.id, resume=1)

    sections = [section_view(section, opened, download, cleaning(section.cleaning)) for section in page.sections]
    return str(
        to_json_plotly({"answer": answer_view(page, leading_to), "sections": sections, "idle": page.idle_options})
    )


def _settings_after(before: Mapping[str, Any], name: str, options: Any) -> dict[str, dict[str, Any]]:
    """Every analysis's options, once `name` has been used with these."""
    settings, changed = {**before, name: options.changed()}, options.changed()
    # Only what was changed here, or merely opening a page would clear what a project has set on the others.
    edited = {spec.name for spec in options.offered() if changed.get(spec.name) != before.get(name, {}).get(spec.name)}
    carried = CARRIED_OVER & edited
    for other in ANALYSES.values():
        shared = carried & {spec.name for spec in other.options.offered()}
        # A structure is a cue, makes zones or exerts a force, and each use rules out other choices.
        uses = CueOptions, ZoneOptions, ForceChoice
        if not any(isinstance(options, base) and issubclass(other.options, base) for base in uses):
            shared -= {"structure"}
        own = {key: value for key, value in settings.get(other.name, {}).items() if key not in shared}
        settings[other.name] = own | {key: changed[key] for key in shared if key in changed}
    return {analysis: values for analysis, values in settings.items() if values}
