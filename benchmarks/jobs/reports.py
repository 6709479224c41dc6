"""The whole report of the T cells, and that of a screen, against the release."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import amoeboid
from benchmarks.files import REAL_DATA, REAL_STAND_INS
from benchmarks.race import Clock, Race, SelfTimed
from benchmarks.release import RELEASE, against_release
from calibration.experiments import screen

CONDITIONS, FOR_THE_RELEASE = 96, 6
RENAMED = {"States (t-SNE)": "t-SNE"}
SETUP = """
    from amoeboid.api import read_project
    from amoeboid.html_report import project_report
    from dataclasses import replace
    def report(path):
        return project_report(replace(read_project(path), settings={{"compare": {settings}}}), "")
    report({small!r})
"""


class Scaled(SelfTimed):
    """Work on a part of the input, counted for the whole."""

    def __init__(self, work: Any, factor: float) -> None:
        self.work, self.factor = work, factor

    def timed(self, clock: Clock) -> tuple[float, Any]:
        seconds, result = self.work.timed(clock)
        return self.factor * seconds, result


def holds_more(ours: str, released: str) -> str:
    own, other = (set(re.findall("<h2 id=[^>]*>(.*?)</h2>", page)) for page in (ours, released))
    other = {RENAMED.get(title, title) for title in other}
    assert other <= own, f"no chapter {other - own}"
    return f"{len(own)} chapters in {len(ours) / 1e6:.1f} MB, with the release's {len(other)}"


def names_every_condition(ours: str, released: str) -> str:
    assert all(f">drug {number}<" in ours for number in range(1, CONDITIONS)), "a condition is missing"
    assert "drug 7" in re.search("this covers (.*?)[.]", ours)[1], "the hit is not analysed in depth"
    return f"{holds_more(ours, released)}; every condition in the Overview, three in depth"


def reporting(job: str, small: Path, path: Path, goal: float, check: Any, **settings: str) -> Race:
    setup = SETUP.format(small=str(small), settings=settings)
    return against_release(job=job, setup=setup, work=f"report({str(path)!r})", goal=goal, check=check)


def races() -> Iterator[Race]:
    with TemporaryDirectory() as folder:

        def written(name: str, tracks: amoeboid.Tracks, conditions: int | None = None) -> Path:
            kept = tracks.cells["condition"].isin(tracks.conditions[:conditions]).to_numpy()
            tracks.take_cells(kept).to_table().to_csv(path := Path(folder, name), index=False)
            return path

        small, real = written("small.csv", amoeboid.simulate("tcells", cells=12, frames=80)), REAL_DATA.is_dir()
        path = REAL_DATA / REAL_STAND_INS["tcells"] if real else written("tcells.csv", amoeboid.simulate("tcells"))
        yield reporting(f"The report of the {'' if real else 'simulated '}T cells", small, path, 3, holds_more)

        tracks = screen(0, cells=20, conditions=CONDITIONS)
        job = (
            f"The report of {CONDITIONS} conditions × 60 tracks. The release treats each alike, and is timed on "
            f"{FOR_THE_RELEASE}, times {CONDITIONS // FOR_THE_RELEASE}"
        )
        small = written("small.csv", tracks, 2)
        whole, part = (
            reporting(job, small, written(f"{n}.csv", tracks, n), 10, names_every_condition, control="control")
            for n in (CONDITIONS, FOR_THE_RELEASE)
        )
        yield replace(whole, peers={RELEASE: Scaled(part.peers[RELEASE], CONDITIONS / FOR_THE_RELEASE)})
