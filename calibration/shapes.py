"""Accuracy of shape variables and of the automatic axis: `python -m calibration.shapes [--reference DIR]`."""

import argparse
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import trimesh

from amoeboid.analysis.couplings.second_order import second_order
from amoeboid.analysis.data import SHAPE_COLUMNS, Array, Tracks
from amoeboid.analysis.kinematics import polarity_axes
from amoeboid.analysis.simulate.surfaces import RADIUS, Crawl, OutlineSimulation, crawling_cells
from amoeboid.analysis.surfaces import Acquisition, read_labels, read_meshes, read_outlines
from tests.shape_files import outline_table, uropod_table, write_label_movie

REFERENCE_CELLS = ("CELL21", "CELL29")
RUNS = 20


def reference_meshes(folder: Path, every: int = 1) -> dict[str, list[Path]]:
    return {cell: sorted((folder / cell).iterdir())[::every] for cell in REFERENCE_CELLS}


def axis_errors(tracks: Tracks, uropods: Array) -> Array:
    """Degrees between each row's axis and the one that `uropods` give."""
    cosines = polarity_axes(tracks.position, tracks.vectors("uropod")) * polarity_axes(tracks.position, uropods)
    return np.degrees(np.arccos(np.clip(cosines.sum(axis=1), -1, 1)))


def gains(found: Tracks, truth: Tracks) -> dict[str, float]:
    """For each mode, the slope of the found values against the true ones, less 1."""
    names, slopes = SHAPE_COLUMNS[truth.dimensions], {}
    for mode in dict.fromkeys(name.removesuffix("_re").removesuffix("_im") for name in names):
        x, y = (np.concatenate([t.columns[n] for n in names if n.startswith(mode)]) for t in (truth, found))
        slopes[mode] = np.polyfit(x, y, 1)[0] - 1
    return slopes


def reference_gains(folder: Path, scratch: Path, spacing: Sequence[float], every: int = 1) -> dict[str, float]:
    """Gains of the real cells after they were voxelised and read as a label movie."""
    files, uropods, cells = reference_meshes(folder, every), pd.read_csv(folder / "uropods.csv"), []
    for number, (name, own) in enumerate(files.items()):
        meshes = [trimesh.load_mesh(file, process=False) for file in own]
        vertices = np.array([mesh.vertices for mesh in meshes])
        shift = np.array([3.0 + 60 * number, 3.0, 3.0]) - vertices.min(axis=(0, 1)).round()
        rears = uropods.loc[uropods["cell"] == name, ["x", "y", "z"]].to_numpy()[::every]
        cells.append(Crawl(vertices + shift, np.asarray(meshes[0].faces), rears + shift))
    write_label_movie(scratch / "real.tif", cells, spacing, 4.166)
    found = read_labels([scratch / "real.tif"], Acquisition(uropods=uropod_table(cells)))
    return gains(found, read_meshes(files, Acquisition(uropods=uropods)))


def unrelated_to_motion(cells: Sequence[Crawl], rng: np.random.Generator) -> list[Crawl]:
    """The same outlines on the same paths, each cell's turned by a random angle."""
    turned = []
    for cell in cells:
        centres, angle = cell.vertices.mean(axis=1, keepdims=True), rng.uniform(0, 2 * np.pi)
        turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
        turned.append(Crawl(centres + (cell.vertices - centres) @ turn, None, cell.uropods))
    return turned


def real_cells(folder: Path, scratch: Path) -> None:
    errors = axis_errors(
        read_meshes(reference_meshes(folder)), pd.read_csv(folder / "uropods.csv")[["x", "y", "z"]].to_numpy()
    )
    each = ", ".join(f"{c} {np.median(own):.1f}°" for c, own in zip(REFERENCE_CELLS, np.split(errors, 2), strict=True))
    print(f"Automatic axis: median {np.median(errors):.1f}° ({each}), largest {errors.max():.1f}°")
    for spacing in ((0.3, 0.3, 1.0), (0.5, 0.5, 2.0)):
        print(spacing, {mode: f"{gain:+.1%}" for mode, gain in reference_gains(folder, scratch, spacing).items()})


def simulated_outlines(scratch: Path, pixel: float, coupling: float) -> None:
    """One row: 12 cells of 100 frames, as masks with this pixel size."""
    errors, planted, wrong, names = [], 0, 0, Counter[str]()
    for seed in range(RUNS):
        cells = crawling_cells(OutlineSimulation(frames=100, coupling=coupling, seed=seed))
        write_label_movie(scratch / "masks.tif", cells, (pixel, pixel), 5.0)
        tracks = read_labels([scratch / "masks.tif"])
        errors.append(axis_errors(tracks, np.concatenate([cell.uropods for cell in cells])))
        tests = second_order(tracks).tables["tests"]
        found = tests.loc[tests["significant"], "quantity"]
        planted += "<c3_odd th>" in found.to_numpy()
        # Without a coupling, nothing involves the motion, and nothing leads anything else.
        false = found[found.str.contains(r"th|v0|v1|^L")] if coupling == 0 else found[:0]
        wrong += len(false) > 0
        names.update(false)
    median, high = np.nanpercentile(errors, [50, 90])
    false_rate = "" if coupling else f"{wrong}/{RUNS} {', '.join(names)}"
    print(
        f"| {RADIUS / pixel:.0f} px | {coupling} | {median:.1f}°, {high:.1f}° | {planted}/{RUNS} | {false_rate} |",
        flush=True,
    )


def mask_gains(scratch: Path, pixel: float) -> None:
    """Against exact outlines about their true axis."""
    cells = crawling_cells(OutlineSimulation(frames=100, coupling=0))
    write_label_movie(scratch / "masks.tif", cells, (pixel, pixel), 5.0)
    annotated = Acquisition(uropods=uropod_table(cells))
    truth = read_outlines(outline_table(cells), annotated)
    for axis, given in (("true", annotated), ("automatic", Acquisition())):
        found = gains(read_labels([scratch / "masks.tif"], given), truth)
        print(f"Radius {RADIUS / pixel:.0f} px, {axis} axis:", {mode: f"{gain:+.1%}" for mode, gain in found.items()})


def chance_axes(cells: int, runs: int = 50) -> None:
    found = 0
    for seed in range(runs):
        crawls = crawling_cells(OutlineSimulation(cells=cells, frames=10, seed=seed))
        found += read_outlines(outline_table(unrelated_to_motion(crawls, np.random.default_rng(seed)))).level == "shape"
    print(f"{cells} tapered cells that point at random: an axis in {found} of {runs} movies")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reference", type=Path, help="a folder with CELL21, CELL29 and uropods.csv")
    folder = parser.parse_args().reference
    with tempfile.TemporaryDirectory() as scratch:
        if folder:
            real_cells(folder, Path(scratch))
        print("| Cell radius | Coupling | Axis error: median, 90% | Bend-turn found | False coupling |")
        for pixel, coupling in ((1.0, 0), (0.5, 0), (0.5, 0.7)):
            simulated_outlines(Path(scratch), pixel, coupling)
        for pixel in (1.0, 0.5):
            mask_gains(Path(scratch), pixel)
        for cells in (3, 12):
            chance_axes(cells)


if __name__ == "__main__":
    main()
