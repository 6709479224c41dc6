"""Outlines and label movies to shape variables, against the release and against scikit-image's `regionprops`."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import tifffile
from skimage.measure import regionprops

import amoeboid
from amoeboid.analysis.data import Array
from amoeboid.analysis.simulate.surfaces import OutlineSimulation, SurfaceSimulation, crawling_cells
from benchmarks.race import Race
from benchmarks.release import against_release
from tests.shape_files import outline_table, write_label_movie

CELLS, FRAMES, PIXEL = 25, 60, 0.5  # a cell's radius is then 16 pixels
SETUP = """
import numpy as np

def measured(path):
    tracks = amoeboid.read(path)
    shape = np.array([values for name, values in tracks.columns.items() if name[:2] in ("c2", "c3", "s2", "s3")])
    return np.column_stack([tracks.position, tracks.columns["area"], (shape**2).sum(axis=0)])

measured({small!r})
"""


def races() -> Iterator[Race]:
    with TemporaryDirectory() as scratch:
        paths = {(size, kind): Path(scratch, size + kind) for size in ("small", "large") for kind in KINDS}
        for size, cells, frames in (("small", 1, 4), ("large", CELLS, FRAMES)):
            flat = crawling_cells(OutlineSimulation(cells=cells, frames=frames))
            outline_table(flat).to_csv(paths[size, ".csv"], index=False, float_format="%.3f")
            write_label_movie(paths[size, ".tif"], flat, (PIXEL, PIXEL), 5)
            solid = crawling_cells(SurfaceSimulation(cells=min(cells, 2), frames=min(frames, 12)))
            write_label_movie(paths[size, "-3d.tif"], solid, (PIXEL, PIXEL, 1), 5)
        for kind, job in KINDS.items():
            setup, work = SETUP.format(small=str(paths["small", kind])), f"measured({str(paths['large', kind])!r})"
            yield against_release(job=job, setup=setup, work=work, goal=5, check=_same)
        movie = paths["large", ".tif"]
        yield Race(
            job=KINDS[".tif"],
            ours=lambda: amoeboid.read(movie).columns["area"],
            peers={"regionprops": lambda: _region_properties(movie)},
            goal=1,
            check=_same_areas,
        )


KINDS = {
    ".csv": f"A table of {CELLS * FRAMES:,} outlines to shape variables",
    ".tif": f"A movie of {CELLS * FRAMES:,} masks to shape variables",
    "-3d.tif": "A movie of 24 masks in 3-D to shape variables",
}


def _region_properties(path: Path) -> Array:
    found = [
        [(region.area, region.perimeter, *region.moments_central.ravel()) for region in regionprops(image)]
        for image in tifffile.imread(path)
    ]
    return np.array(found)[..., 0].T.ravel() * PIXEL**2


def _same(ours: Array, released: Array) -> str:
    """The summed squares of the shape variables do not depend on the polarity axis."""
    np.testing.assert_allclose(ours, released, rtol=1e-6)
    return "positions, areas and the size of the deformation agree to 1e-6"


def _same_areas(ours: Array, peers: Mapping[str, Any]) -> str:
    np.testing.assert_allclose(ours, peers["regionprops"], rtol=0.01)
    return "areas agree within 1%"
