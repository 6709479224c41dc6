"""How long the dashboard makes a user wait: `python -m benchmarks.waiting [demos] [study] [pages] [thresholds]`.

Times are taken inside Chromium, from the input event to the frame that shows the answer, to the one that shows the
first figure, and to the one after the last change to the page.
"""

import argparse
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from amoeboid.analysis.overview import SOURCES
from amoeboid.catalogue import ANALYSES
from amoeboid.demos import DEMOS
from benchmarks.processes import compile_sources
from benchmarks.race import add_names
from calibration.experiments import drug
from tests.browser.driver import Visitor, new_visitor, running_browser, running_server

READING_THE_FIRST_SCREEN = 5000  # ms
WATCH = """() => {
    window.times = {};
    for (const type of ["click", "keydown"]) addEventListener(type, event => times.input ??= event.timeStamp, true);
    const old = new Set(document.querySelectorAll("#page *"));
    const marks = { answer: "#page .headline", figure: "#sections .main-svg" };
    // Graphs and grids set attributes on timers after they are drawn, which changes nothing on the screen.
    const isVisible = change => !(change.attributeName && change.target.matches(".js-plotly-plot, .ag-root *"));
    const note = () => {
        const isNew = mark => [...document.querySelectorAll(marks[mark])].some(element => !old.has(element));
        Object.keys(marks).filter(isNew).forEach(mark => times[mark] ??= performance.now());
        setTimeout(() => times.all = performance.now());
    };
    window.watcher?.disconnect();
    window.watcher = new MutationObserver(changes => changes.some(isVisible) && requestAnimationFrame(note));
    watcher.observe(document.getElementById("page"), { subtree: true, childList: true, attributes: true });
}"""


def timed(visitor: Visitor, action: Callable[[], None]) -> list[float]:
    visitor.page.evaluate(WATCH)
    action()
    visitor.page.wait_for_timeout(700)
    assert visitor.settle() == "done", visitor.answer
    times = visitor.page.evaluate("times")
    return [times.get(mark, np.nan) - times["input"] for mark in ("answer", "figure", "all")]


def report(what: str, runs: list[list[float]]) -> None:
    cells = ["" if np.isnan(time) else f"{time:.0f}" for time in np.median(runs, axis=0)]
    print(f"| {' | '.join([what, *cells])} |", flush=True)


@contextmanager
def first_screen(fresh: bool = False) -> Iterator[tuple[Visitor, Path]]:
    """A `fresh` install has no kernel compiled, and works on that in the background."""
    with (
        TemporaryDirectory(ignore_cleanup_errors=True) as home,
        running_browser() as browser,
        running_server(home, warm_up=fresh, **({"NUMBA_CACHE_DIR": f"{home}/kernels"} if fresh else {})) as link,
    ):
        visitor = new_visitor(browser, link)
        visitor.page.wait_for_timeout(READING_THE_FIRST_SCREEN)
        yield visitor, Path(home)


def demos() -> None:
    for demo in DEMOS.values():
        with first_screen(fresh=True) as (visitor, _):
            report(f"Fresh install, demo “{demo.title}”", [timed(visitor, visitor.page.get_by_text(demo.title).click)])


def revisit(visitor: Visitor, title: str) -> list[float]:
    visitor.go("Jobs")
    link = visitor.link_to(title)
    visitor.settle()  # the topic's first tab, if that lay on the way
    return timed(visitor, link.click)


def study() -> None:
    """The Overview's answer comes with its first rows. It leaves the results of the pages that it draws on."""
    with first_screen() as (visitor, home):
        tracks, path = drug(0, 417, {"speed": 0.7}, frames=100), home / "study.csv"
        tracks.to_table().to_csv(path, index=False)
        visitor.upload(path)
        size = f"{len(tracks.frame):,} points"
        report(f"{size}, confirming the upload", [timed(visitor, visitor.page.locator("#confirm-import").click)])
        for name in ("overview", *(name for name in SOURCES if name != "third-order")):
            report(f"{size}, stored page: {ANALYSES[name].title}", [revisit(visitor, ANALYSES[name].title)])


def pages() -> None:
    with first_screen() as (visitor, _):
        for analysis in ANALYSES.values():
            if visitor.open(f"{analysis.name}?demo={analysis.demo}") != "done":
                continue  # it waits for something to be typed
            report(f"Stored page: {analysis.title}", [revisit(visitor, analysis.title) for _ in range(3)])


def thresholds() -> None:
    with first_screen() as (visitor, home):
        page = visitor.page
        for name in ("covariance", "langevin", "second-order", "tsne"):
            visitor.open(f"{name}?demo=tcells")
            title, jobs = ANALYSES[name].title, set(home.glob("datasets/*/jobs/*"))
            if (slider := page.locator("[data-option=alpha] [type=range]")).count():
                slider.focus()
                runs = [timed(visitor, lambda: page.keyboard.press("PageUp")) for _ in range(4)]
                report(f"Moving α: {title}", [[np.nan, np.nan, run[-1]] for run in runs])
            if name != "tsne":
                runs = [timed(visitor, page.locator(".sectors input").nth(m).click) for m in (2, 1, 2, 1)]
                report(f"Ticking a sector: {title}", [[np.nan, np.nan, run[-1]] for run in runs])
            assert set(home.glob("datasets/*/jobs/*")) == jobs, "a threshold or a sector started a job"


def main() -> None:
    parts = {part.__name__: part for part in (demos, study, pages, thresholds)}
    parser = argparse.ArgumentParser(description=__doc__)
    add_names(parser, "parts", parts)
    chosen = parser.parse_args().parts or parts
    compile_sources()
    print("| Action | Answer, ms | First figure, ms | Everything, ms |\n|---|---|---|---|")
    for name in chosen:
        parts[name]()


if __name__ == "__main__":
    main()
