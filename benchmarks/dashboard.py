"""How long a visitor waits: from a click to the last change on the page, by the browser's own clock."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from amoeboid.catalogue import ANALYSES
from amoeboid.workspace.files import remove_folder
from tests.browser.driver import Visitor, new_visitor, running_browser, running_server

STOPWATCH = """{
    addEventListener("click", () => window.clicked = Date.now(), true);
    new MutationObserver(() => window.changed = Date.now()).observe(document, {childList: true, subtree: true});
}"""
FIRST_PAGE = "overview"  # where confirming an upload leads


class Dashboard:
    def __init__(self, visitor: Visitor, home: Path) -> None:
        self.visitor, self.home = visitor, home
        self.showing: Path | None = None
        visitor.page.add_init_script(STOPWATCH)
        visitor.open("")

    def read(self, path: Path) -> list[float]:
        """From choosing the file to its preview, twice."""
        return [self._upload(path), self._upload(path)]

    def run(self, name: str, path: Path | None) -> list[float]:
        """The page while its result has to be computed, and again once that is stored."""
        visitor, title = self.visitor, ANALYSES[name].title
        if path is not None and (path != self.showing or name == FIRST_PAGE):
            self._upload(path)
            state, self.showing = visitor.leave_by(visitor.page.locator("#confirm-import")), path
        if name != FIRST_PAGE:
            self._forget_results()
            state = visitor.go(title)
        cold = self._waited(state)
        visitor.go("Jobs")
        return [cold, self._waited(visitor.go(title))]

    def _forget_results(self) -> None:
        """The Overview has computed those of several pages, and other pages their fits."""
        self.visitor.go("Jobs")
        for folder in [*self.home.glob("datasets/*/jobs/*"), *self.home.glob("datasets/*/fits")]:
            remove_folder(folder)

    def _upload(self, path: Path) -> float:
        self.showing = None
        return self._waited(self.visitor.upload(path))

    def _waited(self, state: str | None) -> float:
        if state not in ("done", None) or self.visitor.problems:
            problems, self.visitor.problems[:] = list(self.visitor.problems), []
            raise RuntimeError(f"The page ended as {state}: {problems or self.visitor.answer}")
        return self.visitor.page.evaluate("(window.changed - window.clicked) / 1000")


@contextmanager
def running_dashboard(home: Path) -> Iterator[Dashboard]:
    with running_server(home) as link, running_browser() as browser:
        yield Dashboard(new_visitor(browser, link), home)
