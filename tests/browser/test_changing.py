"""Changing a dataset in Chromium: typing without Enter, reloading, a second tab, and a server that does not answer."""

import pytest
from playwright.sync_api import expect

from amoeboid.workspace.home import Workspace
from tests.browser.driver import Visitor, new_visitor, running_server
from tests.components.site import PASSWORD
from tests.components.tab import walks_file

SOON = {"timeout": 30_000}


@pytest.fixture
def results(tmp_path):
    """Two files of one name."""
    for day in (1, 2):
        (tmp_path / f"day{day}").mkdir()
        (tmp_path / f"day{day}" / "Results.csv").write_bytes(walks_file(day, cells=10, frames=12))
    return sorted(tmp_path.glob("*/Results.csv"))


def type_in(visitor, option, text):
    visitor.page.locator(f"[data-option={option}] input").fill(text)


def cell(visitor, row, column):
    return visitor.page.locator(f"#design-grid [row-index='{row}'] [col-id={column}]")


def add(visitor, path):
    with visitor.page.expect_file_chooser() as chooser:
        visitor.page.get_by_text("Choose files").click()
    chooser.value.set_files(path)
    expect(cell(visitor, 1, "movie")).to_be_visible(**SOON)
    visitor.settle()


def test_the_first_click_saves_what_was_typed_and_a_reload_keeps_it(visitor, results, tmp_path):
    page, strip = visitor.page, visitor.page.locator("#strip")
    visitor.upload(results[0])
    assert visitor.fill("frame_interval", "2") == "invalid"
    cell(visitor, 0, "condition").click()
    page.keyboard.type("control")
    type_in(visitor, "frame_interval", "2min")
    visitor.confirm()
    expect(strip).to_contain_text("2 min")

    visitor.go("Clean")
    type_in(visitor, "min_span", "20")
    visitor.leave_by(page.locator("#apply-cleaning"))
    kept = int(page.inner_text("#strip .facts").split()[0])
    assert 0 < kept < 10

    visitor.leave_by(page.get_by_text("Units and files"))
    visitor.fill("pixel_size", "0,227")
    assert f"Cleaning keeps {kept} of 10 tracks, as before" in visitor.answer
    add(visitor, results[1])
    page.reload()
    visitor.settle()
    assert page.input_value("[data-option=pixel_size] input") == "0.227"
    expect(cell(visitor, 0, "condition")).to_have_text("control")
    page.screenshot(path=tmp_path / "draft.png", full_page=True)
    cell(visitor, 1, "condition").click()
    page.keyboard.type("drug")
    visitor.confirm()
    expect(strip).to_contain_text("2 conditions · 2 min · µm")

    visitor.go("Clean")
    page.screenshot(path=tmp_path / "history.png", full_page=True)
    visitor.leave_by(page.locator("#undo-cleaning"))
    expect(strip).to_contain_text(f"{kept} tracks")
    visitor.leave_by(page.locator(".version").first.get_by_text("Use"))
    expect(strip).to_contain_text("2 conditions")


def test_a_stale_tab_is_brought_up_to_date_and_a_lost_edit_is_not_taken_for_saved(visitor, link, results, tmp_path):
    visitor.upload(results[0])
    add(visitor, results[1])
    stale = Visitor(visitor.page.context.new_page(), link)
    stale.open(visitor.page.url.removeprefix(visitor.base))
    visitor.fill("frame_interval", "1min")
    stale.fill("frame_interval", "5min")
    expect(stale.page.locator("#notice")).to_contain_text("your change was not made")
    expect(stale.page.locator("[data-option=frame_interval] input")).to_have_value("1min", **SOON)
    stale.settle()
    cell(stale, 0, "ag-Grid-SelectionColumn").locator("input").check()
    stale.page.click("#bulk-drop")
    expect(cell(stale, 0, "short")).to_contain_text("left out", **SOON)
    stale.page.screenshot(path=tmp_path / "left-out.png")

    stale.page.route("**/change/**", lambda route: route.abort())
    assert stale.fill("pixel_size", "2") == "failed" and "may not have been saved" in stale.answer
    stale.page.unroute("**/change/**")
    stale.confirm()
    expect(stale.page.locator("#strip")).to_contain_text("10 tracks · 120 points · 2-D · 60 s · µm")
    assert all("ERR_FAILED" in problem for problem in stale.problems)


def test_sharing_shows_what_the_server_holds_and_a_deletion_can_be_taken_back(browser, tmp_path, results):
    workspace = Workspace(tmp_path / "home")
    _, bo, cy = (workspace.accounts.add(name, PASSWORD).id for name in ("ada", "bo", "cy"))
    with running_server(workspace.home) as link:
        page = (visitor := new_visitor(browser, link)).page
        page.get_by_label("Name").fill("ada")
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Log in").click()
        visitor.settle()
        visitor.upload(results[0])
        visitor.confirm()
        visitor.go("Data")

        def toggle(name, outcome):
            page.locator(".sharing button").first.click()
            page.get_by_role("option", name=name).click()
            page.keyboard.press("Escape")
            visitor.settle()
            expect(page.locator(".saved")).to_have_text(outcome, **SOON)

        toggle("bo", "Saved")
        page.route("**/change/**", lambda route: route.abort())
        toggle("bo", "Not saved")
        expect(page.locator(".sharing")).to_contain_text("bo")
        expect(page.locator("#notice")).to_contain_text("did not answer")
        page.screenshot(path=tmp_path / "unreachable.png")
        page.unroute("**/change/**")

        ((dataset, _),) = workspace.datasets(bo)
        workspace.share(dataset, remove=[bo])  # as another tab would
        toggle("cy", "Saved")
        assert dataset.record.shared_with == [cy]
        expect(page.locator(".sharing")).not_to_contain_text("bo")

        workspace.share(dataset, add=[bo])
        page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
        expect(page.locator(".sharing")).to_contain_text("bo", **SOON)

        visitor.leave_by(page.get_by_role("button", name="Delete"))
        page.screenshot(path=tmp_path / "deleted.png")
        assert workspace.datasets(cy) == []
        visitor.leave_by(page.get_by_role("button", name="Restore"))
        assert visitor.leave_by(page.get_by_text("Open", exact=True)) == "done"
        page.context.close()
    assert all("ERR_FAILED" in problem for problem in visitor.problems)
