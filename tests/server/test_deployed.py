"""One server in real processes: gunicorn, a real Redis, and `amoeboid worker`."""

import shutil
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import redis
import requests

from amoeboid.cli import main
from amoeboid.workspace.dataset import Dataset
from tests.components.site import PASSWORD, Site, submit_endless
from tests.server.deployment import Deployment, free_port, wait_until
from tests.server.person import Person, tracks_file, until_ended

CONTENT = tracks_file(cells=8, frames=20)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    if not shutil.which("redis-server"):
        pytest.skip("redis-server is not on PATH")
    with Deployment(tmp_path_factory.mktemp("server"), redis=True, web_runs_jobs=False) as server:
        server.redis, server.consumer = server.start_redis(), server.start_worker()
        server.start_web()
        with Person(server, "ada") as server.ada, Person(server, "bo") as server.bo:
            yield server


@pytest.fixture(scope="module")
def analysed(server):
    dataset_id = server.ada.add_dataset(CONTENT)
    assert server.ada.result("motion", dataset_id)["state"] == "done"
    return dataset_id


def stored(server, dataset_id):
    return Dataset(server.home / "datasets" / dataset_id)


def test_the_queue_and_the_cache_are_on_redis_and_the_home_has_no_sqlite(server, analysed):
    main(["user", "list", f"--home={server.home}"])  # in a shell that lacks AMOEBOID_REDIS_URL
    with redis.from_url(server.workspace.configuration.redis_url) as client:
        assert client.keys("amoeboid-page-*")
        assert client.info("commandstats")["cmdstat_lpush"]["calls"] >= 2
    assert not [path for path in server.home.rglob("*") if path.is_file() and path.read_bytes().startswith(b"SQLite")]


def test_without_redis_pages_open_and_jobs_wait_for_its_return(server, analysed):
    server.end(server.redis)
    assert server.ada.board("motion", analysed)["sections"]
    assert server.ada.board("motion", analysed, max_lag=5)["state"] == "waiting"
    server.redis = server.start_redis()
    assert server.ada.result("motion", analysed, max_lag=5)["state"] == "done"


def test_twenty_identical_requests_make_one_job_that_runs_once(server, analysed):
    before = set(stored(server, analysed).jobs())
    with ThreadPoolExecutor(20) as pool:
        views = list(pool.map(lambda _: server.ada.result("motion", analysed, max_lag=6), range(20)))
    assert {view["state"] for view in views} == {"done"}
    (job,) = set(stored(server, analysed).jobs()) - before
    assert wait_until(lambda: server.log.read_text().count(f"job {job.id} ")) == 1


def test_two_users_who_upload_one_file_own_separate_datasets(server, analysed):
    ada, bo = server.ada, server.bo
    before = [ada.download(analysed, name) for name in ("tracks.csv", "motion/msd.csv")]
    other = bo.add_dataset(CONTENT)
    assert bo.download(other, "tracks.csv") == before[0]
    server.end(server.redis)  # so that both jobs still wait when one is cancelled
    assert ada.board("motion", analysed, max_lag=7)["pending"]
    assert bo.board("motion", other, "board-cancel", max_lag=7)["state"] == "cancelled"
    server.redis = server.start_redis()
    bo.apply_cleaning(other, every_nth=2)
    assert bo.download(other, "tracks.csv") != before[0]
    bo.delete_dataset(other)
    assert not stored(server, other).folder.exists()
    assert ada.result("motion", analysed, max_lag=7)["state"] == "done"
    assert [ada.download(analysed, name) for name in ("tracks.csv", "motion/msd.csv")] == before


def test_on_a_full_disk_new_work_fails_plainly_and_stored_pages_still_open(server, analysed):
    ada, draft = server.ada, server.ada.start_upload()
    server.end(server.redis)  # so that the job starts only once the disk is full
    assert ada.board("motion", analysed, max_lag=8)["pending"]
    server.full_disk.touch()
    try:
        server.redis = server.start_redis()
        with pytest.raises(requests.HTTPError) as refused:
            ada.send_file(draft, CONTENT)
        assert "no space left" in refused.value.response.text
        failed = ada.result("motion", analysed, max_lag=8)
        assert failed["state"] == "failed" and "disk is full" in failed["updates"]["status-message"]["children"]
        ada.cookies.clear()
        ada.post("/login", data={"username": "ada", "password": PASSWORD})
        assert ada.board("motion", analysed)["sections"]
    finally:
        server.full_disk.unlink()
    assert stored(server, draft).file_names() == [] and not list(server.home.rglob(".partial-*"))
    ada.board("motion", analysed, "board-retry", max_lag=8)
    assert ada.result("motion", analysed, max_lag=8)["state"] == "done"
    ada.send_file(draft, CONTENT)
    assert until_ended(lambda: ada.import_page(draft))["state"] == "done"


def test_a_backup_taken_during_changes_restores_accounts_and_whole_datasets(server, analysed, tmp_path, capsys):
    changing, done = server.bo.add_dataset(CONTENT), threading.Event()
    versions = set()

    def keep_cleaning():
        while not done.is_set() or len(versions) < 2:
            versions.add(server.bo.download(changing, "tracks.csv"))
            server.bo.apply_cleaning(changing, every_nth=1 + len(stored(server, changing).record.versions) % 2)
        versions.add(server.bo.download(changing, "tracks.csv"))

    with ThreadPoolExecutor(1) as pool:
        cleaning = pool.submit(keep_cleaning)
        try:
            for number in range(3):
                wait_until(lambda n=number: stored(server, changing).record.head > n or cleaning.done())
                assert main(["backup", f"--home={server.home}", f"--out={tmp_path}/{number}.zip"]) == 0
        finally:
            done.set()
    cleaning.result()
    for number in range(3):
        assert main(["restore", f"--home={tmp_path}/{number}", f"{tmp_path}/{number}.zip"]) == 0
        client = Site(tmp_path / str(number)).visitor()
        client.post("/login", data={"username": "bo", "password": PASSWORD})
        assert client.get(f"/download/{changing}/tracks.csv").data in versions
        assert client.get(f"/download/{analysed}/tracks.csv").status_code == 404
        assert Dataset(tmp_path / str(number) / "datasets" / analysed).file("tracks.csv").read_bytes() == CONTENT
    assert main(["restore", f"--home={tmp_path}/0", f"{tmp_path}/1.zip"]) == 2
    assert "already holds" in capsys.readouterr().err


def test_the_log_names_routes_and_jobs_but_no_user_file_or_dataset(server, analysed):
    log = server.log.read_text()
    assert "PUT /upload/<dataset_id> 200" in log and " done after " in log
    assert not [text for text in (analysed, "tracks.csv", " ada", PASSWORD) if text in log]


def test_a_page_that_is_not_in_the_cache_is_no_error(server, analysed):
    first, again = (server.ada.result("motion", analysed, max_lag=9) for _ in range(2))
    assert first == again and "JSON" not in server.log.read_text()


def test_a_worker_that_is_told_to_stop_hands_its_job_back(server, analysed):
    job = submit_endless(server.workspace, stored(server, analysed), server.ada.id)
    wait_until(lambda: job.status().state == "running")
    server.consumer.terminate()
    assert server.consumer.wait(60) == 0
    assert job.status().state == "waiting"


def test_python_app_py_serves_the_dashboard_to_whoever_has_the_token(tmp_path):
    with Deployment(tmp_path, token="the-token", web_runs_jobs=False) as server:
        port = free_port()
        server.start(sys.executable, "app.py", f"--port={port}", "--no-browser")
        wait_until(lambda: "?token=the-token" in server.log.read_text())
        answers = [requests.get(f"http://127.0.0.1:{port}/{path}") for path in ("health", "", "?token=the-token")]
    assert [answer.status_code for answer in answers] == [200, 401, 200]
