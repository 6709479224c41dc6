"""The files that `benchmarks.interfaces` reads: simulated ones in two sizes, and real ones where they are at hand."""

import json
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import amoeboid
from amoeboid.analysis.simulate.surfaces import OutlineSimulation, SurfaceSimulation, crawling_cells
from amoeboid.catalogue import ANALYSES
from amoeboid.demos import SIMULATORS
from amoeboid.views.spreadsheets import TABLE_WRITERS
from benchmarks.jobs.reading import spots_table, tidy_table
from tests import shape_files

REAL_DATA = Path(__file__).parents[2] / "shared" / "data"
SCALES = {"small": 1, "large": 10}
ROWS, MESHES, OUTLINES = 10_000, 20, 100  # in a small file
# For each demo, real data that can feed the same analyses.
REAL_STAND_INS = {
    "tcells": "tcells/tcells.csv",
    "aligning": "trackers/btrack_napari/tracks.csv",
    "chemotaxis": "trackers/trackmate_csv_v7/20231005_dHL60_sgControl_20xWl_60secFR_3umZ_3Vcm_1_tracks.csv",
    "experiment": "trackers/manual_tracking",
    "surfaces": "surfaces/CELL21",
}


@dataclass(frozen=True)
class Files:
    """Writes each file into `folder` when it is first asked for."""

    folder: Path

    def for_analysis(self, name: str, size: str) -> Path | None:
        """The demo that suits the analysis, with ten times the cells if large. None if the real data are not here."""
        demo = ANALYSES[name].demo
        if size == "real":
            return REAL_DATA / REAL_STAND_INS[demo] if REAL_DATA.is_dir() else None
        if demo == "surfaces":  # a table would not hold them
            return self.for_reader("meshes", size)

        def write(path: Path, scale: int) -> None:
            tracks = amoeboid.simulate(demo, cells=scale * SIMULATORS[demo].settings().cells)
            tracks.to_table().to_csv(path, index=False)

        return self._written(f"{demo}.csv", write, size)

    def for_reader(self, kind: str, size: str) -> Path | None:
        if size == "real":
            return real_files().get(kind)
        return self._written(kind, WRITERS[kind], size) if kind in WRITERS else None

    def _written(self, name: str, write: Callable[[Path, int], object], size: str) -> Path:
        path = self.folder / size / name
        if not path.exists():
            path.parent.mkdir(exist_ok=True)
            write(path, SCALES[size])
        return path


def real_files() -> dict[str, Path]:
    """The first file of each tracker's format, and a folder of meshes."""
    if not REAL_DATA.is_dir():
        return {}
    listed = json.loads((REAL_DATA / "trackers" / "manifest.json").read_text(encoding="utf-8"))["files"]
    trackers = {entry["format"]: REAL_DATA / "trackers" / entry["file"] for entry in reversed(listed)}
    del trackers["cellprofiler"]  # its only example has no positions
    return {"meshes": REAL_DATA / REAL_STAND_INS["surfaces"], **dict(sorted(trackers.items()))}


def _zipped_movies(path: Path, scale: int) -> None:
    folder = path.with_suffix("")
    folder.mkdir()
    table = tidy_table(ROWS * scale)
    for movie, rows in table.groupby(table["cell"] // 10):
        rows.to_csv(folder / f"movie{movie}.csv", index=False)
    shutil.make_archive(str(folder), "zip", folder)


def _outlines(scale: int) -> list:
    return crawling_cells(OutlineSimulation(cells=2 * scale, frames=OUTLINES // 2))


WRITERS: dict[str, Callable[[Path, int], object]] = {
    "tidy.csv": lambda path, scale: tidy_table(ROWS * scale).to_csv(path, index=False),
    "spots.csv": lambda path, scale: spots_table(ROWS * scale).to_csv(path, index=False),
    "tidy.xlsx": lambda path, scale: path.write_bytes(TABLE_WRITERS["xlsx"](tidy_table(ROWS * scale))),
    "tidy.parquet": lambda path, scale: tidy_table(ROWS * scale).to_parquet(path),
    "movies.zip": _zipped_movies,
    "outlines.csv": lambda path, scale: shape_files.outline_table(_outlines(scale)).to_csv(path, index=False),
    "labels.tif": lambda path, scale: shape_files.write_label_movie(path, _outlines(scale), (0.5, 0.5), 5),
    "meshes": lambda path, scale: shape_files.write_meshes(
        path, crawling_cells(SurfaceSimulation(cells=scale, frames=MESHES))
    ),
}
