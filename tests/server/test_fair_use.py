import os
import threading
import time
from contextlib import contextmanager

import pytest

from amoeboid.analysis.errors import InputError
from amoeboid.catalogue import ANALYSES
from amoeboid.workspace import worker
from amoeboid.workspace.configuration import Configuration
from amoeboid.workspace.dataset import Dataset
from amoeboid.workspace.home import Workspace
from amoeboid.workspace.job import Status
from amoeboid.workspace.tasks import analysis_spec
from tests.components.site import submit_endless
from tests.server.deployment import wait_until


@pytest.fixture(autouse=True)
def small_machine(monkeypatch):
    """One core gives two places."""
    monkeypatch.setattr(worker, "usable_cores", lambda: 1)
    monkeypatch.setattr(worker, "WARM_CHILDREN", 0)


@contextmanager
def working(home, **limits):
    workspace = Workspace(home, Configuration(**limits))
    (thread := threading.Thread(target=workspace.worker.work)).start()
    try:
        yield workspace
    finally:
        workspace.worker.stop()
        thread.join()


def endless(workspace, user, name="endless"):
    return submit_endless(workspace, workspace.scratch(user), user, name)


def ended(job):
    wait_until(lambda: not job.status().pending)
    return job.status()


def test_the_job_quota_is_per_user_and_cancelling_makes_room(tmp_path):
    workspace = Workspace(tmp_path, Configuration(most_jobs=2))
    first, _ = endless(workspace, "ada", "1"), endless(workspace, "ada", "2")
    with pytest.raises(InputError, match="You have 2 jobs waiting or running"):
        endless(workspace, "ada", "3")
    assert endless(workspace, "ada", "1") == first
    assert endless(workspace, "bo").status().pending
    workspace.cancel(first, "ada")
    assert endless(workspace, "ada", "3").status().pending


@pytest.mark.parametrize(
    ("limit", "message"),
    [({"job_gb": 0.001}, "more than the 0.001 GB of memory"), ({"job_minutes": 0.001}, "than the 0.001 minutes")],
)
def test_a_job_past_its_limit_is_stopped_and_says_which(tmp_path, limit, message):
    with working(tmp_path, **limit) as workspace:
        status = ended(endless(workspace, "ada"))
    assert status.can_retry and message in status.message


def test_long_jobs_in_every_place_do_not_hold_up_a_colleagues_short_one(tmp_path):
    with working(tmp_path) as workspace:
        long = [endless(workspace, "ada", name) for name in "123"]
        wait_until(lambda: sum(job.status().state == "running" for job in long) == 2)
        dataset, motion = workspace.demo("chemotaxis", "bo"), ANALYSES["motion"]
        short = workspace.submit(dataset, analysis_spec(dataset.record, motion, motion.options()), "bo")
        assert ended(short).state == "done"
        assert [job.status().state for job in long] == ["running", "running", "waiting"]
        workspace.cancel(long[0], "ada")
        wait_until(lambda: long[2].status().state == "running")


def test_a_job_whose_worker_died_offers_a_retry(tmp_path):
    workspace = Workspace(tmp_path, Configuration())
    job = endless(workspace, "ada")
    assert job.claim() and not job.claim()
    os.utime(job.folder / "heartbeat", (0, time.time() - 60))
    assert job.status().can_retry and workspace.queue.unfinished("ada") == [job]
    assert workspace.submit(Dataset(job.dataset_folder), job.spec, "ada", retry=True).status().state == "waiting"


def test_a_cancelled_run_that_is_still_alive_cannot_touch_the_retry(tmp_path):
    workspace = Workspace(tmp_path, Configuration())
    job = endless(workspace, "ada")
    old = job.claim()
    workspace.cancel(job, "ada")
    new = workspace.submit(Dataset(job.dataset_folder), job.spec, "ada", retry=True).claim()
    old.report(0.5, "old")
    old.finish("failed", "old")
    old.release()
    assert (old.beat(), new.beat(), job.status()) == (False, True, Status("running", "Working"))


def test_deleting_in_one_process_makes_room_in_another_at_once(tmp_path):
    one, other = (Workspace(tmp_path, Configuration(disk_gb=0.001)) for _ in range(2))
    (dataset := one.create("ada", "big")).receive("a", [bytes(900_000)])
    with pytest.raises(InputError, match=r"your 0\.001 GB"):
        other.quota.spend("ada", 500_000)
    time.sleep(0.02)  # a folder's time stamp is coarse
    one.delete(dataset)
    with pytest.raises(InputError, match="remove it for good"):
        other.quota.spend("ada", 500_000)
    time.sleep(0.02)
    one.purge(one.deleted("ada")[0][0].id, "ada")
    other.quota.spend("ada", 500_000)


def test_a_file_that_arrives_after_its_dataset_was_deleted_is_tidied_away(tmp_path):
    workspace = Workspace(tmp_path, Configuration())
    kept, deleted = workspace.create("ada", "kept"), workspace.create("ada", "deleted")
    workspace.delete(deleted)
    deleted.receive("late.csv", [b"x"], drop="1")
    for dataset in (kept, deleted):
        os.utime(dataset.folder, (0, 0))
    workspace.tidy()
    assert (kept.exists, deleted.folder.exists()) == (True, False)
