"""A group's day in Chromium, under a URL prefix."""

import pytest
from playwright.sync_api import expect

from tests.browser.driver import CHROMIUM, PATIENCE, new_visitor, running_browser
from tests.components.site import PASSWORD, submit_endless
from tests.server.deployment import Deployment
from tests.server.person import tracks_file

SOON = {"timeout": 30_000}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Deployment(tmp_path_factory.mktemp("server"), prefix="/lab/cells/", guests=True) as server:
        server.ada, server.bo = (server.workspace.accounts.add(name, PASSWORD).id for name in ("ada", "bo"))
        server.start_web()
        yield server


@pytest.fixture(scope="module")
def visitor(server):
    if CHROMIUM is None:
        pytest.skip("Chromium is not on PATH; set CHROMIUM to its location")
    with running_browser() as browser:
        visitor = new_visitor(browser, server.url)
        visitor.page.on("dialog", lambda dialog: dialog.accept())
        yield visitor
    assert visitor.problems == []


def log_in(visitor, name):
    visitor.page.get_by_label("Name").fill(name)
    visitor.page.get_by_label("Password").fill(PASSWORD)
    visitor.page.get_by_role("button", name="Log in").click()
    visitor.settle()


def log_out(visitor):
    visitor.page.get_by_role("button", name="Log out").click()
    visitor.page.wait_for_url("**/lab/cells/login")


def test_upload_rename_share_jobs_guest_and_delete(server, visitor, tmp_path):
    page, rows = visitor.page, visitor.page.locator(".dataset")
    log_in(visitor, "ada")
    (tmp_path / "walks.csv").write_bytes(tracks_file(cells=8, frames=20))
    assert visitor.upload(tmp_path / "walks.csv") == "done"
    visitor.open("")
    expect(rows).to_contain_text("1 file arrived")
    page.screenshot(path=tmp_path / "draft.png", full_page=True)
    visitor.leave_by(rows.get_by_text("Continue"))
    assert visitor.confirm() == "done"
    visitor.go("Data")
    rows.get_by_label("Name").fill("For the lab meeting")
    rows.get_by_label("Name").press("Enter")
    rows.locator(".sharing button").first.click()
    page.get_by_role("option", name="bo").click()
    visitor.settle()
    page.screenshot(path=tmp_path / "sharing.png")
    page.keyboard.press("Escape")
    ((dataset, record),) = server.workspace.datasets(server.bo)
    assert record.name == "For the lab meeting"

    job = submit_endless(server.workspace, dataset, server.ada)
    visitor.go("Jobs")
    rows.get_by_text("Cancel", exact=True).click()
    expect(rows).to_contain_text("Cancelled.", **SOON)
    rows.get_by_text("Try again").click()
    expect(rows).to_contain_text("Working", timeout=PATIENCE)
    page.screenshot(path=tmp_path / "jobs.png")
    job.cancel()
    log_out(visitor)
    page.screenshot(path=tmp_path / "login.png")

    page.goto(f"{server.url}motion?data={dataset.id}")
    log_in(visitor, "bo")
    assert "For the lab meeting" in page.inner_text("#strip") and visitor.settle() == "done"
    visitor.go("Data")
    expect(rows).to_contain_text("from ada")
    assert rows.get_by_text("Delete").count() == 0 and visitor.download(rows.get_by_text("Download"))[:2] == b"PK"
    page.screenshot(path=tmp_path / "shared.png")
    log_out(visitor)

    page.get_by_text("Try it as a guest").click()
    visitor.settle()
    assert rows.count() == 0 and "each upload is deleted after 24 hours" in page.inner_text("#page")
    page.screenshot(path=tmp_path / "guest-home.png")
    assert visitor.leave_by(page.get_by_text("Chemotaxis", exact=True)) == "done"
    page.screenshot(path=tmp_path / "guest.png")
    visitor.open(f"motion?data={dataset.id}")
    assert "not shared with you" in page.inner_text("#page")
    log_out(visitor)

    log_in(visitor, "ada")
    visitor.leave_by(rows.get_by_text("Delete"))
    assert rows.count() == 0 and not dataset.folder.exists()
