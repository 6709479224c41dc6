"""The commands that read files: inspect, run, report, export, group, structure; and simulate, which writes one."""

import json
import sys
from argparse import Namespace
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from amoeboid.analysis import InputError, Options
from amoeboid.analysis.cleaning import Cleaning
from amoeboid.analysis.groups import NamedCut
from amoeboid.analysis.kinematics import DISTANCE
from amoeboid.analysis.parts import group_labels, group_shares
from amoeboid.analysis.readers import NewStructure, ReadOptions, summarise
from amoeboid.api import read_project, run
from amoeboid.catalogue import ANALYSES
from amoeboid.cli.flags import Commands, Parser, add_flags, given
from amoeboid.cli.paths import input_files, output_file, output_folder
from amoeboid.demos import SIMULATORS
from amoeboid.project import SUFFIX, Project
from amoeboid.run_folder import spare_input, write_run
from amoeboid.views.spreadsheets import TABLE_WRITERS
from amoeboid.views.words import number

SIDE_TABLES = {
    "design": "columns file, condition, repeat, with paths relative to it; replaces FILE",
    "uropods": "columns cell, frame, x, y, z; without it the axis of a surface is estimated",
    "join": "per-frame measurements, joined to the tracks by ID and frame",
}


def add_commands(commands: Commands) -> None:
    inspect = commands.add_parser("inspect", help="say what was read, assumed and dropped")
    inspect.add_argument("--json", action="store_true", help="print one JSON object")
    _add_input(inspect)
    inspect.set_defaults(command=_inspect)

    runs = commands.add_parser("run", help="run one analysis").add_subparsers(metavar="ANALYSIS", required=True)
    for analysis in ANALYSES.values():
        parser = runs.add_parser(analysis.name, help=analysis.question, description=analysis.question)
        parser.add_argument(
            "--out", type=output_folder, required=True, metavar="DIR", help="where tables and figures go"
        )
        parser.add_argument("--no-figures", action="store_true", help="write tables only")
        parser.add_argument("--figure-format", choices=("svg", "pdf", "png"), default="svg")
        parser.add_argument("--figure-width", choices=("single", "double"), default="double", help="89 or 183 mm")
        parser.add_argument("--table-format", choices=TABLE_WRITERS, default="csv")
        add_flags(parser, "analysis", analysis.options, [spec.name for spec in analysis.options.offered()])
        if analysis.needs_data:
            _add_input(parser)
        parser.set_defaults(command=_run, analysis=analysis)

    report = commands.add_parser("report", help="every analysis that the data allow, in one offline page")
    report.add_argument("--out", type=output_file, required=True, metavar="FILE.html")
    add_flags(report, "analysis", Options)
    _add_input(report)
    report.set_defaults(command=_report)

    export = commands.add_parser("export", help="write the cleaned tidy table, or a project file")
    export.add_argument(
        "--out", type=output_file, required=True, metavar="FILE", help=f"ends in .csv, .xlsx or {SUFFIX}"
    )
    _add_input(export)
    export.set_defaults(command=lambda arguments: _write_data(_read(arguments), arguments.out))

    group = commands.add_parser("group", help="part the cells by thresholds, and save the groups in a project file")
    group.add_argument(
        "--out", type=output_file, required=True, metavar="FILE", help=f"ends in {SUFFIX}, .csv or .xlsx"
    )
    add_flags(group, "groups", NamedCut)
    _add_input(group)
    group.set_defaults(command=_group)

    structure = commands.add_parser("structure", help="save a point, line, polygon, mask or kind of cell in a project")
    structure.add_argument(
        "--out", type=output_file, required=True, metavar="FILE", help=f"ends in {SUFFIX}, .csv or .xlsx"
    )
    structure.add_argument(
        "--file", action="append", dest="source", metavar="FILE", help="a table of x and y, ImageJ ROIs, or a TIFF mask"
    )
    add_flags(structure, "structure", NewStructure)
    _add_input(structure)
    structure.set_defaults(command=_structure)

    simulations = commands.add_parser("simulate", help="write a tidy table with known truth")
    models = simulations.add_subparsers(metavar="MODEL", required=True)
    for name, simulator in SIMULATORS.items():
        parser = models.add_parser(name, help=simulator.description, description=simulator.description)
        parser.add_argument("--out", type=output_file, required=True, metavar="FILE.csv")
        add_flags(parser, "model", simulator.settings)
        parser.set_defaults(command=_simulate, model=name)


def _add_input(parser: Parser) -> None:
    parser.add_argument("files", nargs="*", metavar="FILE", help="tracks, meshes, labels, a folder, a zip or a project")
    for name, help_text in SIDE_TABLES.items():
        parser.add_argument(f"--{name}", dest=f"reading.{name}", metavar="FILE.csv", help=help_text)
    add_flags(parser, "reading", ReadOptions)
    add_flags(parser, "cleaning", Cleaning)


def _reading(arguments: Namespace) -> dict[str, Any]:
    typed = given(arguments, "reading") | given(arguments, "cleaning")
    return {name: value for name, value in typed.items() if value is not None}


def _read(arguments: Namespace, says_loss: bool = True) -> Project:
    options = _reading(arguments)
    if not arguments.files and "design" not in options:
        raise InputError("Name at least one FILE, or a --design table.")
    project = read_project(input_files(arguments.files) or None, **options)
    if says_loss and (loss := project.tracks.provenance.loss):
        print(f"Note: {loss}", file=sys.stderr)
    return project


def _inspect(arguments: Namespace) -> None:
    summary = summarise(_read(arguments, says_loss=False).tracks)
    if arguments.json:
        print(json.dumps(summary, indent=2))
        return
    loss, notes, dropped, units = (summary.pop(name) for name in ("loss", "notes", "dropped", "measurement_units"))
    if loss:
        print(notes.pop(0))
    summary["measurements"] = [f"{name} ({units[name]})" if name in units else name for name in summary["measurements"]]
    summary["frame_interval_s"] = summary["frame_interval_s"] or "not known, or not the same in all movies"
    for name, value in summary.items():
        text = ", ".join(value) if isinstance(value, list) else number(value, 6) if isinstance(value, float) else value
        if text not in ("", None):
            print(f"{name.replace('_s', ' (s)') if name.endswith('_s') else name.replace('_', ' '):<20}{text}")
    for line in (*(f"Dropped: {amount:,} ({reason})" for reason, amount in dropped.items()), *notes):
        print(line)


def _run(arguments: Namespace) -> None:
    analysis, options = arguments.analysis, given(arguments, "analysis")
    analysis.options.of(options)  # a mistyped option should not wait for a large file
    result = run(analysis.name, _read(arguments) if analysis.needs_data else None, **options)
    write_run(
        arguments.out,
        analysis,
        result,
        result.tracks,
        figures=None if arguments.no_figures else arguments.figure_format,
        figure_width=arguments.figure_width,
        appearance=result.appearance,
        tables=arguments.table_format,
        reading=_reading(arguments),
    )
    if result.tracks:
        origin = result.tracks.provenance
        for note in (note for note in origin.notes if note != origin.loss):
            print(f"Note: {note}", file=sys.stderr)
    print(result.page.as_text())


def _report(arguments: Namespace) -> None:
    from amoeboid.html_report import project_report

    shared = given(arguments, "analysis")
    Options.of(shared)
    project = _read(arguments)
    spare_input(arguments.out, project.imported)
    title = Path(arguments.files[0] if arguments.files else _reading(arguments)["design"]).stem
    arguments.out.parent.mkdir(parents=True, exist_ok=True)
    arguments.out.write_text(project_report(project, title, shared), encoding="utf-8")


def _group(arguments: Namespace) -> None:
    ((name, cut),) = NamedCut.of(given(arguments, "groups")).saved.items()
    project = _read(arguments).grouped(name, **cut)
    _write_data(project, arguments.out)
    print(group_shares(project.tracks, group_labels(project.tracks, name)).to_string(index=False))


def _structure(arguments: Namespace) -> None:
    new = NewStructure.of(given(arguments, "structure"))
    project = _read(arguments).with_structure(file=arguments.source, **asdict(new))
    _write_data(project, arguments.out)
    tracks, column = project.tracks, DISTANCE + new.name.strip()
    distances = pd.Series(tracks.columns[column]).groupby(
        tracks.cells["movie"].to_numpy()[tracks.cell_index], sort=False
    )
    print(f"{column} ({tracks.length_unit})")
    print(distances.agg(["min", "median", "max"]).rename_axis("movie").reset_index().to_string(index=False))


def _simulate(arguments: Namespace) -> None:
    _write_data(SIMULATORS[arguments.model].project(**given(arguments, "model")), arguments.out)


def _write_data(project: Project, path: Path) -> None:
    kind = path.suffix.lower()
    if kind != SUFFIX and kind[1:] not in TABLE_WRITERS:
        raise InputError(f"--out must end in .csv, .xlsx or {SUFFIX}.")
    tracks = project.tracks
    spare_input(path, tracks)
    path.parent.mkdir(parents=True, exist_ok=True)
    if kind == SUFFIX:
        project.save(path)
    else:
        path.write_bytes(TABLE_WRITERS[kind[1:]](tracks.to_table()))
