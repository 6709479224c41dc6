"""Is migration directed, along an axis or towards a point or a structure?"""

from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np
import pandas as pd

from .. import AXES, DRIFT_REMOVED, Array, InputError, Options, Tracks, UnsuitableData, option
from ..collective import UNTESTABLE, is_flock
from ..inference import STRETCHES, Clusters, Estimate, confirmed_p, mean_and_level, ragged_average, table_of_tests
from ..kinematics import require_steps, rose
from ..numerics import about_group_means, cell_counts, cell_sums, dot, evenly, norms, ratio
from ..parts import Row
from ..quality import diagnose
from ..result import Findings, per_condition
from ..structures import EVERY_MOVIE, Points, Structure, facing, structure_of, structure_option, typed_name
from .view_edges import before_the_edge

COMPONENTS = ("along", "across")
PETALS = 16
DRAWN_TRACKS = 1000
ONE_SIDED = 0.5  # the length of the mean direction to a structure, from which a drift leads to it
SLIGHT = 0.1  # the mean square of a component of that direction


@dataclass(frozen=True, kw_only=True)
class CueOptions(Options):
    """Where a cue lies. At most one of the four may be given."""

    uses: ClassVar[tuple[str, ...]] = ("alpha", "correction")

    towards: Literal["+x", "-x", "+y", "-y", "+z", "-z"] | None = option(
        None, "Towards", "The axis that points at the cue. In most images +y points down."
    )
    target: tuple[float, ...] = option((), "Target point", "A point in place of an axis: x,y or x,y,z, as in the data.")
    structure: str | None = structure_option("A cue in place of an axis.", needs_direction=True)
    angle: float | None = option(
        None, "Angle", "Any other axis: degrees from +x towards +y.", low=-360, high=360, advanced=True
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.cues > 1:
            raise InputError("Give only one of towards, target, structure and angle.")
        if len(self.target) not in (0, 2, 3):
            raise InputError("The target is a point: x,y or x,y,z.")

    @property
    def cues(self) -> int:
        return (self.towards is not None) + bool(self.target) + (self.angle is not None) + bool(self.structure)

    @property
    def place(self) -> str:
        """The cue in words, unless it is an axis."""
        return "the point" if self.target else typed_name(self.structure) if self.structure else ""


@dataclass(frozen=True, kw_only=True)
class DirectionOptions(CueOptions):
    tested: ClassVar[tuple[str, ...]] = ("direction",)

    y_down: bool = option(False, "y points down", "Draw the figures as an image shows them.", instant=True)


@per_condition
def direction(tracks: Tracks, options: DirectionOptions) -> Findings:
    """Measure and test the cells' progress along an axis (+x unless another is named), or to a point or structure.

    "Across" lies a quarter turn from "along", in the sense from +x to +y; for the z axis it is +x. Steps across gaps
    are not used. The verdict rests on repeats, else movies, else cells and stretches of time. Rayleigh's and
    Hotelling's tests take tracks as independent, so they are reported but decide nothing.

    Returns
    -------
    Tables `tests` (mean velocity and forward migration index, along and across), `classic_tests`, `movies` (the
    same indices per movie) and `tracks`.
    """
    require_steps(tracks)
    along = cue_directions(tracks, options)
    if options.structure:
        tracks, along = _movies_with_cue(tracks, along, options.place)
    resolved = facing(tracks.steps, along)[:, :2]
    per_track = forward_migration(tracks, resolved)
    moved = per_track[np.hypot(per_track["along"], per_track["across"]) > 0]
    if moved.empty:
        raise UnsuitableData("No cell moves along or across this direction.")
    angles, counts = rose(moved["angle"].to_numpy(), PETALS)
    movies = per_track.groupby("movie", sort=False).agg(
        tracks=("fmi_along", "count"), fmi_along=("fmi_along", "mean"), fmi_across=("fmi_across", "mean")
    )
    return Findings(
        tables={
            "tests": _tests(tracks, along, resolved, per_track, options),
            "classic_tests": _classic_tests(moved),
            "movies": movies.reset_index(),
            "rose": pd.DataFrame({"angle": angles, "tracks": counts}),
            "tracks": per_track,
        },
        drawings={"ends": moved.iloc[evenly(len(moved), DRAWN_TRACKS)].reset_index(drop=True)},
        units=tracks.units,
        warnings=tracks.provenance.drift_warnings + diagnose(tracks).replication.warnings,
    )


def resolved_steps(tracks: Tracks, options: CueOptions) -> Array:
    """Each step's components along and across, (rows, 2). A point or structure is seen from the middle of the step."""
    return facing(tracks.steps, cue_directions(tracks, options))[:, :2]


def has_fixed_cue(tracks: Tracks, options: CueOptions) -> bool:
    """Whether a cue is named, and any sample of the tracks can tell where it lies."""
    structure = _cue_structure(tracks, options)
    return bool(options.cues) and (structure is None or (structure.has_direction and not structure.moves))


def cue_directions(tracks: Tracks, options: CueOptions) -> Array:
    """Unit vectors: one for an axis, or else one per row."""
    if tracks.dimensions == 2 and (len(options.target) == 3 or options.towards in ("+z", "-z")):
        raise UnsuitableData("These tracks have no z. Name an axis or a target in the xy plane.")
    if structure := _cue_structure(tracks, options):
        structure.require_direction()
        along = structure.of_steps(tracks).direction
    elif options.towards:
        along = np.eye(tracks.dimensions)[[AXES.index(options.towards[1])]] * (1 if options.towards[0] == "+" else -1)
    else:
        angle = np.radians(options.angle or 0)
        along = np.array([[np.cos(angle), np.sin(angle), 0][: tracks.dimensions]])
    if tracks.provenance.drift_removed and not options.target and _is_one_sided(tracks, along):
        raise UnsuitableData(DRIFT_REMOVED)
    return along


def _movies_with_cue(tracks: Tracks, along: Array, place: str) -> tuple[Tracks, Array]:
    """The others are no replicates."""
    kept = np.isin(tracks.movie_index, tracks.movie_index[tracks.cell_index[np.isfinite(along[:, 0])]])
    if not kept.any():
        raise UnsuitableData(f"No cell takes a step in a movie that has {place}, other than its own.")
    if kept.all():
        return tracks, along
    whole, members = tracks.among or (tracks, np.ones_like(kept))
    members = members.copy()
    members[members] = kept
    return whole.group(members), along[kept[tracks.cell_index]]


def _cue_structure(tracks: Tracks, options: CueOptions) -> Structure | None:
    if options.target:
        return Structure(options.place, {EVERY_MOVIE: Points(copies=[[options.target]])}, tracks)
    return structure_of(tracks, options.structure) if options.structure else None


def _is_one_sided(tracks: Tracks, along: Array) -> bool:
    if len(along) == 1:
        return True
    means = pd.DataFrame(along).groupby(tracks.movie_index[tracks.cell_index]).mean()
    return bool((norms(means.to_numpy()) > ONE_SIDED).any())


def forward_migration(tracks: Tracks, resolved: Array) -> pd.DataFrame:
    """A row per track: its summed steps along and across, their angle, and each over its path (the index, FMI)."""
    along, across = cell_sums(resolved, tracks.starts).T
    path = cell_sums(np.where(np.isnan(resolved[:, 0]), np.nan, norms(tracks.steps)), tracks.starts)
    return tracks.cells[["movie", "cell"]].assign(
        steps=cell_counts(resolved[:, 0], tracks.starts),
        along=along,
        across=across,
        angle=np.where(np.hypot(along, across) > 0, np.degrees(np.arctan2(across, along)), np.nan),
        fmi_along=ratio(along, path),
        fmi_across=ratio(across, path),
    )


def rayleigh_p(angles: Array) -> float:
    """Rayleigh's test that `angles` (radians) are uniform, in Zar's approximation."""
    n, resultant = len(angles), abs(np.exp(1j * angles).sum())
    return float(np.exp(np.sqrt(1 + 4 * n + 4 * (n**2 - resultant**2)) - (1 + 2 * n)))


def _tests(tracks: Tracks, along: Array, resolved: Array, per_track: pd.DataFrame, options: CueOptions) -> pd.DataFrame:
    clusters, units = Clusters.of(tracks, diagnose(tracks).replication), tracks.units
    if not clusters.replication.spans_movies:
        # Both components together show a shared motion that either alone can miss.
        clusters = clusters._replace(together=mean_and_level(resolved, clusters)[1]["level"][0] == STRETCHES)

    def velocities(steps: Array) -> tuple[Estimate, Row]:
        """Of each component, tested by itself."""
        found = [mean_and_level(column[:, None], clusters) for column in steps.T]
        means = zip(*(mean.take((0, 0)) for mean, _ in found), strict=True)
        levels = {name: [level[name][0] for _, level in found] for name in found[0][1]}
        return Estimate(*map(np.array, means)).scaled(1 / units.per_frame), levels

    velocity, levels = velocities(resolved)
    p, own = velocity.p, np.zeros(2)
    if structure := _cue_structure(tracks, options):
        # Undirected cells that spread out do leave a point, but not as seen from their own starts. Seen from there,
        # cells that enter the field of view approach it, which `before_the_edge` undoes. A real cue shows in both.
        counted = before_the_edge(tracks, pd.DataFrame(along**2).mean().to_numpy() > SLIGHT)
        from_start = structure.of_others(tracks, tracks.position[tracks.starts[tracks.cell_index]]).direction
        approach, _ = velocities(np.where(counted, dot(tracks.steps, from_start), np.nan)[:, None])
        # A uniform drift passes for circling wherever more cells lie to one side of the point.
        undrifted, _ = velocities(
            facing(about_group_means(tracks.steps, tracks.starts, tracks.movie_index), along)[:, :2]
        )
        own = undrifted.value
        p = np.array([confirmed_p(velocity.take(k), check.take(k)) for k, check in enumerate((approach, undrifted))])
    index = ragged_average(per_track[["fmi_along", "fmi_across"]].to_numpy(), np.ones(len(per_track)))
    stepping = np.count_nonzero(per_track["steps"])
    columns = {**velocity.columns("velocity"), "fmi": index.value, "without_drift": own, "tracks": stepping}
    unit = f"{units.length}/{units.time}"
    columns |= {"p": p, **levels} | (UNTESTABLE if not options.place and is_flock(tracks) else {})
    return table_of_tests(COMPONENTS, family="direction", kind="velocity", unit=unit, **columns)


def _classic_tests(moved: pd.DataFrame) -> pd.DataFrame:
    from statsmodels.stats.multivariate import test_mvmean

    angles, n = np.radians(moved["angle"].to_numpy()), len(moved)
    velocities = moved[list(COMPONENTS)].to_numpy() / moved[["steps"]].to_numpy()
    t2 = p = np.nan
    if n > 2 and np.linalg.matrix_rank(np.cov(velocities.T), tol=1e-12 * np.abs(velocities).max() ** 2) == 2:
        hotelling = test_mvmean(velocities)
        t2, p = hotelling.t2, hotelling.pvalue
    rows = [
        ("Rayleigh", "mean resultant length", abs(np.exp(1j * angles).mean()), rayleigh_p(angles) if n > 2 else np.nan),
        ("Hotelling", "T²", t2, p),
    ]
    return pd.DataFrame(rows, columns=["test", "statistic", "value", "p"]).assign(tracks=n)
