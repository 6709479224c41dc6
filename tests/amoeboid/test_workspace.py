import os
import time
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import psutil
import pytest

import amoeboid
from amoeboid.catalogue import ANALYSES
from amoeboid.project import Revision
from amoeboid.views.spreadsheets import csv_bytes
from amoeboid.workspace.home import NoSuchDataset, Workspace
from amoeboid.workspace.tasks import analysis_spec, confirm_reading, reading_spec, stored_result, stored_survey


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("home"))
    workspace.start_working(warm_up=False)
    yield workspace
    workspace.worker.stop()


def reach(job, *states):
    deadline = time.monotonic() + 240
    while (status := job.status()).state not in states:
        assert status.pending and time.monotonic() < deadline, status
        time.sleep(0.02)
    return job


def submit(workspace, dataset, spec, retry=False):
    return workspace.submit(dataset, spec, dataset.record.owner, retry)


def spec_of(dataset, name, **options):
    return analysis_spec(dataset.record, ANALYSES[name], ANALYSES[name].options.of(options))


def upload(workspace, content):
    dataset = workspace.create("user", "upload")
    dataset.receive("tracks.csv", [content])
    return dataset, reach(submit(workspace, dataset, reading_spec(dataset, dataset.record)), "done")


def test_an_upload_gives_the_numbers_of_the_api_and_outlives_the_server(workspace):
    dataset, job = upload(workspace, csv_bytes(amoeboid.simulate("persistent").to_table()))
    confirm_reading(dataset, job.id)
    job = reach(submit(workspace, dataset, spec_of(dataset, "motion")), "done")
    expected = amoeboid.run("motion", amoeboid.read(dataset.file("tracks.csv"))).tables["msd"]
    reopened = Workspace(workspace.home).dataset(dataset.id, "user")
    assert reopened.job(spec_of(reopened, "motion")) == job
    pd.testing.assert_frame_equal(stored_result(job).tables["msd"], expected, check_exact=True)


def test_bad_input_becomes_no_dataset(workspace):
    dataset, job = upload(workspace, b"cell,frame,x,y\n1,0,0,0\n1,1,oops,2\n1,2,1,1\n")
    assert "oops" in stored_survey(job)["problem"]
    with pytest.raises(amoeboid.InputError):
        confirm_reading(dataset, job.id)
    assert dataset not in [listed for listed, _ in workspace.datasets("user")]


@pytest.mark.parametrize("name", ["../x", "/x", "a/../../x", "", "..\\x", "C:x"])
def test_an_uploaded_name_cannot_leave_the_dataset(workspace, name):
    with pytest.raises(amoeboid.InputError):
        workspace.create("user", "upload").receive(name, [b"x"])


def test_identical_requests_and_other_thresholds_share_one_job(workspace):
    dataset = workspace.demo("chemotaxis", "identical")
    specs = [spec_of(dataset, "second-order", alpha=alpha / 100, sectors=alpha % 2) for alpha in range(1, 21)]
    with ThreadPoolExecutor(20) as pool:
        jobs = set(pool.map(lambda spec: submit(workspace, dataset, spec), specs))
    assert list(jobs) == dataset.jobs() == [reach(next(iter(jobs)), "done")]


def test_cleaning_is_undone_to_the_same_results(workspace):
    dataset = workspace.demo("chemotaxis", "cleaning")
    before, points = spec_of(dataset, "motion"), len(dataset.tracks().frame)
    dataset.revise(Revision(cleaning={"last_frame": 10}))
    assert dataset.tracks().frame.max() == 10
    assert spec_of(dataset, "motion") != before
    with pytest.raises(amoeboid.InputError):
        dataset.revise(Revision(cleaning={"min_points": 10**6}))
    dataset.go_back(0, seen=1)
    assert (spec_of(dataset, "motion"), len(dataset.tracks().frame)) == (before, points)


def test_a_cancelled_or_killed_job_can_be_run_again(workspace):
    dataset = workspace.demo("chemotaxis", "cancel")
    spec = spec_of(dataset, "tsne")
    job = reach(submit(workspace, dataset, spec), "running")
    job.cancel()
    assert submit(workspace, dataset, spec).status().state == "cancelled"
    reach(submit(workspace, dataset, spec, retry=True), "running")
    for child in psutil.Process(os.getpid()).children():
        if "amoeboid.workspace.child" in child.cmdline():
            child.kill()
    assert "unexpectedly" in reach(job, "failed").status().message
    assert "embedding" in stored_result(reach(submit(workspace, dataset, spec, retry=True), "done")).tables


def test_deleting_takes_the_results_too_and_nothing_of_another_user(workspace):
    mine, theirs = (workspace.demo("chemotaxis", user) for user in ("first", "second"))
    reach(submit(workspace, mine, spec_of(mine, "motion")), "done")
    with pytest.raises(NoSuchDataset):
        workspace.dataset(mine.id, "second")
    workspace.delete(mine)
    assert not mine.folder.exists()
    assert len(theirs.tracks().cells) == theirs.record.summary["tracks"]
