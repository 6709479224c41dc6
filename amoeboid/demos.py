"""The simulators behind `amoeboid simulate`, and those of them that the dashboard offers as demos."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from amoeboid.analysis import InputError, Settings, Tracks
from amoeboid.analysis.simulate import (
    aligning,
    experiment,
    forced,
    persistent,
    self_propelled,
    stop_and_go,
    surfaces,
    tcells,
    tumour,
    xy,
)
from amoeboid.project import Project


@dataclass(frozen=True)
class Simulator:
    settings: type[Settings]
    function: Callable[[Any], Tracks]
    description: str
    title: str = ""  # with one, it is also a demo
    first_page: str = "overview"
    structures: Mapping[str, str] = field(default_factory=dict)  # by name, as they are typed
    options: Mapping[str, dict[str, Any]] = field(default_factory=dict)  # by analysis, those that its pages start with

    def project(self, **settings: Any) -> Project:
        project = Project(imported=self.function(self.settings.of(settings)), settings=self.options)
        for name, shape in self.structures.items():
            project = project.with_structure(name, shape)
        return project

    def simulate(self, **settings: Any) -> Tracks:
        return self.project(**settings).tracks


SIMULATORS = {
    "tcells": Simulator(
        tcells.TCellSimulation,
        tcells.simulate_tcells,
        "Cells that change shape as they crawl in 3-D, from the model that Low fitted to T cells in collagen.",
        "T cells with shapes",
    ),
    "aligning": Simulator(
        aligning.AligningSimulation,
        aligning.simulate_aligning,
        "A sheet of cells that each turn towards their neighbours' heading.",
        "An aligning sheet",
    ),
    "chemotaxis": Simulator(
        persistent.ChemotaxisSimulation,
        persistent.simulate_chemotaxis,
        "Independent, persistent cells that drift up a gradient.",
        "Chemotaxis",
    ),
    "experiment": Simulator(
        experiment.ExperimentSimulation,
        experiment.simulate_experiment,
        "Two conditions in three repeats, which differ among themselves as real ones do.",
        "An experiment",
    ),
    "stop-and-go": Simulator(
        stop_and_go.StopAndGoSimulation,
        stop_and_go.simulate_stop_and_go,
        "Some cells never move, and the others stop and go. A drug makes their stops last longer.",
        "Kinds and states",
        first_page="behaviours",
    ),
    "tumour": Simulator(
        tumour.TumourSimulation,
        tumour.simulate_tumour,
        "Leukocytes are drawn to a tumour cell from 150 µm away, and slow down when they touch it.",
        "Round a tumour cell",
        first_page="relation",
        structures={"tumour": "type = tumour"},
        options={
            **{name: {"structure": "tumour"} for name in ("overview", "direction", "compare", "forces", "model-check")},
            "contacts": {"structure": "tumour", "contact_distance": 20},
            **{
                name: {"structure": "tumour", "bands": (0, 30, 80, 130, 180, 230, 300)}
                for name in ("maxent", "alignment", "motion-statistics")
            },
            "attraction": {"between": ("leukocyte", "tumour")},
        },
    ),
    "wells": Simulator(
        forced.WellSimulation,
        forced.simulate_wells,
        "One cell on each of many micropatterns, which hops between its two wells.",
        "Cells in wells",
        first_page="forces",
    ),
    "persistent": Simulator(
        persistent.PersistentSimulation,
        persistent.simulate_persistent,
        "Persistent random walks, with noise, drift, gaps and unequal speeds.",
    ),
    "xy": Simulator(xy.XYSimulation, xy.simulate_xy, "Directions drawn from the maximum-entropy model itself."),
    "self-propelled": Simulator(
        self_propelled.SelfPropelledSimulation,
        self_propelled.simulate_self_propelled,
        "Self-propelled particles that align, cohere and follow a cue.",
    ),
    "outlines": Simulator(surfaces.OutlineSimulation, surfaces.simulate_outlines, "Polarised cells with 2-D outlines."),
    "surfaces": Simulator(
        surfaces.SurfaceSimulation,
        surfaces.simulate_surfaces,
        "Polarised cells whose 3-D surfaces play through time, beside their shape modes.",
        "Crawling surfaces",
        first_page="shape",
    ),
}
DEMOS = {name: simulator for name, simulator in SIMULATORS.items() if simulator.title}


@cache
def demo_project(name: str) -> Project:
    return DEMOS[name].project()


def demo_tracks(name: str) -> Tracks:
    return demo_project(name).tracks


def simulate(model: str, **settings: Any) -> Tracks:
    """Tracks with known truth. `amoeboid simulate MODEL --help` lists a model's settings."""
    if model not in SIMULATORS:
        raise InputError(f"There is no model {model!r}. Choose from: {', '.join(SIMULATORS)}.")
    return SIMULATORS[model].simulate(**settings)
