"""What jobs do. Each task has a function that writes its spec, one that runs it, and one that reads its output."""

from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from amoeboid.analysis import InputError, Options, report_progress
from amoeboid.analysis.cleaning import Cleaning, preview_cleaning
from amoeboid.analysis.groups import Cut, NamedCut, preview_cut
from amoeboid.analysis.overview import SOURCES, gather_overview, overview_sources
from amoeboid.analysis.readers import Survey
from amoeboid.analysis.result import Result
from amoeboid.catalogue import OVERVIEW, find_analysis
from amoeboid.project import Project, Revision, attachments_named, open_project
from amoeboid.storage import read_result, write_result
from amoeboid.version import VERSION
from amoeboid.views.appearance import Appearance
from amoeboid.views.page import Analysis
from amoeboid.views.spreadsheets import DOWNLOAD_WRITERS
from amoeboid.workspace.dataset import ATTACHMENTS, Dataset, DatasetChanged, Record, describe_tracks
from amoeboid.workspace.files import fingerprint, read_json, replacing, write_json
from amoeboid.workspace.following import Rereading
from amoeboid.workspace.history import Conflict, revision_changes
from amoeboid.workspace.job import Job
from amoeboid.workspace.memory import kept_until_idle
from amoeboid.workspace.reading import survey_draft

Spec = dict[str, Any]
EXPORTED = "exported"  # in the folder of an export's job
EXCERPT = "excerpt.zip"  # beside a result: what the Overview reads of it


def analysis_spec(record: Record, analysis: Analysis, options: Options) -> Spec:
    return {
        "task": "analyse",
        "tracks": record.current,
        "analysis": analysis.name,
        "options": asdict(options.for_storage()),
    }


def _analyse(job: Job, spec: Spec) -> None:
    _save(job, result := _computed(Dataset(job.dataset_folder), spec))
    if spec["analysis"] in SOURCES:
        _save(job, SOURCES[spec["analysis"]].excerpt(result), EXCERPT)


def _computed(dataset: Dataset, spec: Spec) -> Result:
    analysis = find_analysis(spec["analysis"])
    options = analysis.options.of(_with_attachments(dataset, spec["options"]))
    return analysis.run(dataset.tracks(spec["tracks"]), options) if analysis.needs_data else analysis.compute(options)


def _with_attachments(dataset: Dataset, options: dict[str, Any]) -> dict[str, Any]:
    """In the dashboard, an option that names a file names an attachment of the dataset, never a path."""
    return options | {
        option: str(dataset.file(name, ATTACHMENTS)) for option, name in attachments_named(options).items()
    }


def _save(job: Job, result: Result, name: str = "result.zip") -> None:
    with replacing(job.folder / name) as file:
        write_result(file, result)


def stored_result(job: Job, options: Options = Options()) -> Result:
    return _load_result(job.folder / "result.zip").judged(options)


@kept_until_idle(32)
def _load_result(path: Path) -> Result:
    return read_result(path, Options())


def page_specs(record: Record, analysis: Analysis, options: Any) -> list[Spec]:
    """The jobs behind a page, which can be shown once the first is done. The Overview has none of its own."""
    own = overview_sources(record.summary, options) if analysis is OVERVIEW else {analysis.name: options}
    return [analysis_spec(record, find_analysis(name), options) for name, options in own.items()]


def page_result(dataset: Dataset, record: Record, analysis: Analysis, options: Any) -> Result:
    if analysis is not OVERVIEW:
        return stored_result(dataset.job(analysis_spec(record, analysis, options)), options)
    excerpts: dict[str, Result | str] = {}
    for name, own in overview_sources(record.summary, options).items():
        status = (job := dataset.job(analysis_spec(record, find_analysis(name), own))).status()
        if status.state == "done":
            if not (job.folder / EXCERPT).exists():
                _save(job, SOURCES[name].excerpt(stored_result(job)), EXCERPT)
            excerpts[name] = _load_result(job.folder / EXCERPT).judged(own)
        elif not status.pending:
            excerpts[name] = status.message
    return gather_overview(record.summary, options, excerpts)


def cleaning_spec(record: Record, cleaning: Cleaning) -> Spec:
    return {"task": "preview cleaning", "tracks": record.imported, "cleaning": cleaning.changed()}


def _preview_cleaning(job: Job, spec: Spec) -> None:
    tracks = Dataset(job.dataset_folder).tracks(spec["tracks"])
    _save(job, Result({"": preview_cleaning(tracks, Cleaning.of(spec["cleaning"]))}, Options()))


def cut_spec(record: Record, cut: NamedCut) -> Spec:
    return {"task": "preview groups", "tracks": record.current, "cut": next(iter(cut.saved.values()))}


def _preview_groups(job: Job, spec: Spec) -> None:
    tracks = Dataset(job.dataset_folder).tracks(spec["tracks"])
    _save(job, Result({"": preview_cut(tracks, Cut.of(spec["cut"]))}, Options()))


def reading_spec(dataset: Dataset, record: Record) -> Spec:
    """To read the draft, and to carry the revision in force over to it."""
    reading = record.next_reading
    if not reading.get("files"):
        raise InputError("No files have arrived yet.")
    carried = None if record.revision == Revision() else {"tracks": record.imported, **asdict(record.revision)}
    return {"task": "read", "files": dataset.stamps(reading["files"]), "reading": reading, "carried": carried}


def _read(job: Job, spec: Spec) -> None:
    dataset, reading, remarks = Dataset(job.dataset_folder), spec["reading"], {}
    project: Project | None
    if dataset.is_project(reading):
        project = open_project(dataset.file(reading["files"][0]))
        found = Survey(tracks=project.imported)
    else:
        found = survey_draft(dataset, reading)
        project = None if found.tracks is None else Project(imported=found.tracks)
    if project is not None and (carried := spec["carried"]):
        before = Project(imported=dataset.tracks(carried.pop("tracks")), revision=dataset.in_full(Revision(**carried)))
        project = replace(project, revision=Rereading(before.imported, project.imported).revision(before.revision))
        try:
            remarks = _compare_cleanings(before, project)
        except InputError as error:
            found, project = replace(found, problem=f"{error} Change the cleaning under Clean first."), None
    if project is not None:
        _save(job, Result({"": preview_cleaning(project.imported, Cleaning())}, Options()))
        with replacing(job.folder / "project.zip") as file:
            project.write(file)
    summary = None if project is None else describe_tracks(project.imported)
    described = {"problem": found.problem, "inputs": found.inputs, "skipped": found.skipped, "summary": summary}
    write_json(job.folder / "survey.json", described | {"cleaning": remarks})


def _compare_cleanings(before: Project, after: Project) -> dict[str, Any]:
    """The tracks that cleaning keeps, and those as read, on each side; and the settings that changed on the way."""
    counts = [(len(project.tracks.cells), len(project.imported.cells)) for project in (before, after)]
    return {"before": counts[0], "after": counts[1], "changes": revision_changes(before.revision, after.revision)}


def stored_survey(job: Job) -> dict[str, Any]:
    return read_json(job.folder / "survey.json")


def confirm_reading(dataset: Dataset, job_id: str) -> None:
    """Commit the draft, if it is still the one that the job of this id read and the page showed."""
    with dataset.editing() as record:
        job = dataset.job(spec := reading_spec(dataset, record))
        tracks_id = fingerprint([VERSION, spec["files"], spec["reading"]])
        if record.draft is None and (record.imported == tracks_id or dataset.is_project(record.reading)):
            return
        if job.id != job_id:
            raise Conflict
        if job.status().state != "done" or stored_survey(job)["summary"] is None:
            raise InputError("The files have not been read yet.")
        dataset.adopt(record, open_project(job.folder / "project.zip"), tracks_id, spec["reading"])
    for other in dataset.jobs():
        if other != job and (other.spec or {}).get("task") == "read":
            other.remove()


def report_spec(record: Record, user: str) -> Spec:
    shown = {"name": record.name, "appearance": asdict(record.appearance)}
    return {"task": "report", "tracks": record.current, "settings": record.settings_of(user), **shown}


def _report(job: Job, spec: Spec) -> None:
    from amoeboid.html_report import project_report

    dataset = Dataset(job.dataset_folder)
    record = dataset.record
    if record.current != spec["tracks"]:
        raise DatasetChanged

    def stored(analysis: Analysis, options: Options) -> Result:
        """What is computed here is kept too, for the pages and for the next report."""
        earlier = dataset.job(own := analysis_spec(record, analysis, options))
        if earlier.status().state == "done":
            return stored_result(earlier, options)
        result = _computed(dataset, own)
        earlier.create(own, job.user, finish=lambda new: _save(new, result))
        return result.judged(options)

    project = replace(dataset.project(spec["settings"]), appearance=Appearance(**spec["appearance"]))
    with replacing(job.folder / "report.html") as file:
        file.write(project_report(project, spec["name"], stored=stored).encode())


def tracks_export_spec(record: Record, kind: str) -> Spec:
    return {"task": "export", "kind": kind, "tracks": record.current}


def section_export_spec(record: Record, analysis: Analysis, options: Options, key: str, kind: str) -> Spec:
    shown: Spec = {"analysis": analysis.name, "options": options.changed(), "section": key}
    shown["appearance"] = asdict(record.appearance)
    return tracks_export_spec(record, kind) | shown


def _export(job: Job, spec: Spec) -> None:
    dataset = Dataset(job.dataset_folder)
    report_progress(0, "Writing a table")
    if "section" in spec:
        analysis, record = find_analysis(spec["analysis"]), dataset.record
        if record.current != spec["tracks"]:
            raise DatasetChanged
        result = page_result(dataset, record, analysis, analysis.options.of(spec["options"]))
        page = Appearance(**spec["appearance"]).present(analysis, result)
        table = next(section.table for section in page.sections if section.key == spec["section"])
    else:
        table = dataset.tracks(spec["tracks"]).to_table()
    with replacing(job.folder / EXPORTED) as file:
        file.write(DOWNLOAD_WRITERS[spec["kind"]](table))


TASKS: dict[str, Callable[[Job, Spec], None]] = {
    "read": _read,
    "preview cleaning": _preview_cleaning,
    "preview groups": _preview_groups,
    "analyse": _analyse,
    "report": _report,
    "export": _export,
}
