"""What jobs do. Each task has a function that writes its spec, one that runs it, and one that reads its output."""

from collections.abc import Callable
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from typing import Any

from amoeboid.analysis.cleaning import Cleaning, preview_cleaning
from amoeboid.analysis.errors import InputError
from amoeboid.analysis.options import Options
from amoeboid.analysis.progress import report_progress
from amoeboid.analysis.readers import ReadOptions, Survey, survey
from amoeboid.analysis.result import Result
from amoeboid.catalogue import find_analysis
from amoeboid.project import Project, attachments_named, is_project, open_project
from amoeboid.storage import read_result, write_result
from amoeboid.views.conditions import present
from amoeboid.views.page import Analysis
from amoeboid.views.spreadsheets import DOWNLOAD_WRITERS
from amoeboid.workspace.dataset import ATTACHMENTS, Dataset, DatasetChanged, Record, describe_tracks
from amoeboid.workspace.files import read_json, replacing, write_json
from amoeboid.workspace.job import Job

Spec = dict[str, Any]
EXPORTED = "exported"  # in the folder of an export's job


def analysis_spec(record: Record, analysis: Analysis, options: Options) -> Spec:
    return {
        "task": "analyse",
        "tracks": record.current,
        "analysis": analysis.name,
        "options": asdict(options.for_storage()),
    }


def _analyse(job: Job, spec: Spec) -> None:
    dataset, analysis = Dataset(job.dataset_folder), find_analysis(spec["analysis"])
    options = analysis.options.of(_with_attachments(dataset, spec["options"]))
    _save(
        job,
        analysis.compute(dataset.tracks(spec["tracks"]), options) if analysis.needs_data else analysis.compute(options),
    )


def _with_attachments(dataset: Dataset, options: dict[str, Any]) -> dict[str, Any]:
    """In the dashboard, an option that names a file names an attachment of the dataset, never a path."""
    return options | {
        option: str(dataset.file(name, ATTACHMENTS)) for option, name in attachments_named(options).items()
    }


def _save(job: Job, result: Result) -> None:
    with replacing(job.folder / "result.zip") as file:
        write_result(file, result)


def stored_result(job: Job, options: Options = Options()) -> Result:
    return _load_result(job.folder / "result.zip").judged(options)


@lru_cache(maxsize=32)
def _load_result(path: Path) -> Result:
    return read_result(path, Options())


def cleaning_spec(record: Record, cleaning: Cleaning) -> Spec:
    return {"task": "preview cleaning", "tracks": record.imported, "cleaning": cleaning.changed()}


def _preview_cleaning(job: Job, spec: Spec) -> None:
    tracks = Dataset(job.dataset_folder).tracks(spec["tracks"])
    _save(job, Result({"": preview_cleaning(tracks, Cleaning.of(spec["cleaning"]))}, Options()))


def reading_spec(dataset: Dataset, reading: dict[str, Any]) -> Spec:
    """`reading` has the `options`, the edited `design`, and the names of the `uropods` and `join` tables."""
    files = {name: dataset.file(name).stat().st_mtime_ns for name in dataset.file_names()}
    return {"task": "read", "files": files, "reading": reading}


def _read(job: Job, spec: Spec) -> None:
    dataset, reading = Dataset(job.dataset_folder), spec["reading"]
    paths = [dataset.file(name) for name in spec["files"]]
    project: Project | None
    if len(paths) == 1 and is_project(paths[0]):
        project = open_project(paths[0])
        found = Survey(tracks=project.imported)
    else:
        tables = {role: dataset.file(reading[role]) for role in ("uropods", "join") if reading.get(role)}
        found = survey([dataset.files], ReadOptions.of(reading.get("options", {})), reading.get("design"), **tables)
        project = None if found.tracks is None else Project(imported=found.tracks)
    if project is not None:
        _save(job, Result({"": preview_cleaning(project.imported, Cleaning())}, Options()))
        with replacing(job.folder / "project.zip") as file:
            project.write(file)
    summary = None if found.tracks is None else describe_tracks(found.tracks)
    described = {"problem": found.problem, "inputs": found.inputs, "skipped": found.skipped, "summary": summary}
    write_json(job.folder / "survey.json", described)


def stored_survey(job: Job) -> dict[str, Any]:
    return read_json(job.folder / "survey.json")


def confirm_reading(dataset: Dataset, job: Job) -> None:
    """Make what `job` read the dataset's tracks, and drop the other attempts."""
    if job.status().state != "done" or stored_survey(job)["summary"] is None:
        raise InputError("The files have not been read yet.")
    dataset.adopt(
        open_project(job.folder / "project.zip"), job.id, {**job.spec["reading"], "files": list(job.spec["files"])}
    )
    for other in dataset.jobs():
        if other != job and (other.spec or {}).get("task") == "read":
            other.remove()


def report_spec(record: Record, user: str) -> Spec:
    return {"task": "report", "tracks": record.current, "name": record.name, "settings": record.settings_of(user)}


def _report(job: Job, spec: Spec) -> None:
    from amoeboid.html_report import project_report

    dataset = Dataset(job.dataset_folder)
    record = dataset.record
    if record.current != spec["tracks"]:
        raise DatasetChanged

    def stored(analysis: Analysis, options: Options) -> Result | None:
        earlier = dataset.job(analysis_spec(record, analysis, options))
        return stored_result(earlier, options) if earlier.status().state == "done" else None

    project = dataset.project(spec["settings"])
    with replacing(job.folder / "report.html") as file:
        file.write(project_report(project, spec["name"], stored=stored).encode())


def tracks_export_spec(record: Record, kind: str) -> Spec:
    return {"task": "export", "kind": kind, "tracks": record.current}


def section_export_spec(record: Record, analysis: Analysis, options: Options, key: str, kind: str) -> Spec:
    shown = {"analysis": analysis.name, "options": options.changed(), "section": key}
    return tracks_export_spec(record, kind) | shown | {"result": analysis_spec(record, analysis, options)}


def _export(job: Job, spec: Spec) -> None:
    dataset = Dataset(job.dataset_folder)
    report_progress(0, "Writing a table")
    if "section" in spec:
        analysis = find_analysis(spec["analysis"])
        page = present(analysis, stored_result(dataset.job(spec["result"]), analysis.options.of(spec["options"])))
        table = next(section.table for section in page.sections if section.key == spec["section"])
    else:
        table = dataset.tracks(spec["tracks"]).to_table()
    with replacing(job.folder / EXPORTED) as file:
        file.write(DOWNLOAD_WRITERS[spec["kind"]](table))


TASKS: dict[str, Callable[[Job, Spec], None]] = {
    "read": _read,
    "preview cleaning": _preview_cleaning,
    "analyse": _analyse,
    "report": _report,
    "export": _export,
}
