"""Reading a zip of many small tables, and a large TrackMate session, against the release."""

import zipfile
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.race import Race
from benchmarks.release import against_release

FILES, MEGABYTES, FRAMES = 2000, 300, 100
INTENSITIES = [f"{name}_INTENSITY_CH1" for name in ("MEAN", "MEDIAN", "MIN", "MAX", "TOTAL", "STD")]
OF_SPOTS = ["QUALITY", "RADIUS", "CONTRAST_CH1", "SNR_CH1", *INTENSITIES]
OF_EDGES = ["LINK_COST", "DIRECTIONAL_CHANGE_RATE", "SPEED", "DISPLACEMENT", "EDGE_X_LOCATION", "EDGE_Y_LOCATION"]
BYTES_PER_SPOT = 790  # with its edge


def write_zip(path: Path, files: int) -> None:
    """Three tracks of 30 points in each file, in folders of conditions and repeats."""
    rng = np.random.default_rng(0)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in range(files):
            points = 100 + rng.normal(size=(3, 30, 2)).cumsum(axis=1).reshape(-1, 2)
            rows = "".join(f"{row // 30 + 1},{row % 30},{x:.3f},{y:.3f}\n" for row, (x, y) in enumerate(points))
            archive.writestr(f"drug{file % 4}/rep{file % 3 + 1}/movie{file}.csv", f"track,frame,x,y\n{rows}")


def write_session(path: Path, megabytes: float) -> None:
    """Spots without contours, with the features that TrackMate gives those."""
    rng, tracks = np.random.default_rng(0), max(1, round(megabytes * 1e6 / BYTES_PER_SPOT / FRAMES))
    positions = rng.uniform(100, 900, (tracks, 2)) + rng.normal(size=(FRAMES, tracks, 2)).cumsum(axis=0)
    of_spots, of_edges = (
        [" ".join(f'{name}="{value}"' for name, value in zip(names, row, strict=True)) for row in values]
        for names in (OF_SPOTS, OF_EDGES)
        for values in [rng.uniform(1, 255, (1009, len(names)))]
    )
    with path.open("w", encoding="utf-8") as file:
        file.write('<TrackMate version="7.11">\n<Model spatialunits="micron" timeunits="sec">\n<AllSpots>\n')
        for frame, points in enumerate(positions.tolist()):
            file.write(f'<SpotsInFrame frame="{frame}">\n')
            for spot, (x, y) in enumerate(points, frame * tracks):
                place = (
                    f'FRAME="{frame}" POSITION_T="{30.0 * frame}" POSITION_X="{x}" POSITION_Y="{y}" POSITION_Z="0.0"'
                )
                file.write(f'        <Spot ID="{spot}" name="ID{spot}" {place} {of_spots[spot % 1009]} />\n')
            file.write("</SpotsInFrame>\n")
        file.write("</AllSpots>\n<AllTracks>\n")
        for track in range(tracks):
            file.write(f'<Track TRACK_ID="{track}">\n')
            for spot in range(track, (FRAMES - 1) * tracks, tracks):
                ends = f'SPOT_SOURCE_ID="{spot}" SPOT_TARGET_ID="{spot + tracks}"'
                file.write(f"        <Edge {ends} {of_edges[spot % 1009]} />\n")
            file.write("</Track>\n")
        file.write("</AllTracks>\n</Model>\n</TrackMate>\n")


def same_tracks(ours, released) -> str:
    for own, other in zip(ours, released, strict=True):
        np.testing.assert_array_equal(own, other)
    return f"identical positions, frames and labels of {len(ours[0]):,} points"


def reading(job: str, small: Path, path: Path, goal: float) -> Race:
    setup = f"""
        def read(path):
            tracks = amoeboid.read(path)
            return tracks.position, tracks.frame, tracks.cells[["movie", "cell", "condition", "repeat"]].to_numpy()
        read({str(small)!r})
    """
    return against_release(job=job, setup=setup, work=f"read({str(path)!r})", goal=goal, check=same_tracks)


def races() -> Iterator[Race]:
    with TemporaryDirectory() as folder:
        small, path = Path(folder, "small.zip"), Path(folder, "study.zip")
        write_zip(small, 4)
        write_zip(path, FILES)
        yield reading(f"Reading a zip of {FILES:,} small files", small, path, goal=4)
        small, path = Path(folder, "small.xml"), Path(folder, "session.xml")
        write_session(small, 0.2)
        write_session(path, MEGABYTES)
        yield reading(f"Reading a TrackMate XML of {path.stat().st_size / 1e6:.0f} MB", small, path, goal=2)
