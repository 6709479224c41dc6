import os
import time

import pytest

from amoeboid.catalogue import ANALYSES
from amoeboid.components.server import transfers
from amoeboid.workspace.tasks import EXPORTED, analysis_spec
from tests.components.site import Site


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("home"))
    site.workspace.start_working(warm_up=False)
    site.client, site.user_id = site.user("ada")
    yield site
    site.workspace.worker.stop()


def download(site, address):
    with site.client.get(address) as response:
        return response.status_code, response.data


def test_a_job_writes_the_same_table_as_the_web_process_and_it_expires(site, monkeypatch):
    dataset, motion = site.upload(site.client, site.user_id), ANALYSES["motion"]
    spec = analysis_spec(dataset.record, motion, motion.options(max_lag=3))
    assert site.finish(site.workspace.submit(dataset, spec, site.user_id)).state == "done"
    addresses = [f"/download/{dataset.id}/{name}" for name in ("tracks.csv", "motion/msd.csv?max_lag=3")]
    direct, jobs = [download(site, address) for address in addresses], len(dataset.jobs())
    assert [status for status, _ in direct] == [200, 200]

    monkeypatch.setattr(transfers, "MOST_CELLS_WRITTEN_HERE", 0)
    monkeypatch.setattr(transfers, "WAIT_SECONDS", 200)
    assert [download(site, address) for address in addresses] == direct
    site.workspace.tidy()
    assert len(dataset.jobs()) == jobs + 2
    for path in dataset.folder.glob(f"jobs/*/{EXPORTED}"):
        os.utime(path, (time.time() - 3600,) * 2)
    site.workspace.tidy()
    assert len(dataset.jobs()) == jobs


def test_a_slow_export_asks_again_until_it_is_cancelled(tmp_path, monkeypatch):
    monkeypatch.setattr(transfers, "MOST_CELLS_WRITTEN_HERE", 0)
    monkeypatch.setattr(transfers, "WAIT_SECONDS", 0)
    idle = Site(tmp_path)
    client, user = idle.user("bo")
    dataset = idle.workspace.demo("chemotaxis", user)
    address = f"/download/{dataset.id}/tracks.csv"
    waiting = client.get(address)
    assert waiting.status_code == 202
    (job,) = dataset.jobs()
    job.cancel()
    assert client.get(address + waiting.headers["Refresh"].partition("url=")[2]).text == "Cancelled."
    assert client.get(address).status_code == 202
