"""What Windows and macOS do differently, brought about here."""

import array
import mimetypes
import os
import subprocess
import sys
import threading
import time
from collections import Counter
from pathlib import Path

import psutil
import pytest

from amoeboid.catalogue import ANALYSES
from amoeboid.workspace import child, files, worker
from amoeboid.workspace.background import start_module
from amoeboid.workspace.configuration import Configuration
from amoeboid.workspace.home import Workspace
from amoeboid.workspace.tasks import analysis_spec, stored_result
from tests.components.site import Site, submit_endless
from tests.server.deployment import CHECKOUT, wait_until


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "Zoë's data")


def motion_job(workspace):
    dataset, motion = workspace.demo("chemotaxis", "ada"), ANALYSES["motion"]
    return workspace.submit(dataset, analysis_spec(dataset.record, motion, motion.options()), "ada").claim()


def refuse(monkeypatch, method, when):
    """Make `Path.method` fail as it does on Windows while another process has the file open."""
    plain = getattr(Path, method)

    def refusing(path, *arguments):
        if when(path, *arguments):
            raise PermissionError(13, "Access is denied")
        return plain(path, *arguments)

    monkeypatch.setattr(Path, method, refusing)


def test_a_job_ends_well_though_every_file_is_in_use_at_first(workspace, monkeypatch):
    tries = Counter()
    for method in ("replace", "rename", "read_bytes"):
        refuse(monkeypatch, method, lambda *call, kind=method: tries.update([(kind, call)]) or tries[kind, call] % 3)
    child.run(job := motion_job(workspace))
    assert job.status().state == "done" and len(stored_result(job).tables["msd"])
    job.remove()
    assert not job.folder.exists() and {kind for kind, _ in tries} == {"replace", "rename", "read_bytes"}


def test_a_file_that_stays_in_use_costs_progress_but_any_other_write_says_so(workspace, monkeypatch):
    job = motion_job(workspace)
    files.write_json(path := workspace.home / "value.json", "old")
    monkeypatch.setattr(files, "PATIENCE_SECONDS", 0.01)
    refuse(monkeypatch, "replace", lambda *_: True)
    job.report(0.5, "Half way")
    with pytest.raises(PermissionError):
        files.write_json(path, "new")
    assert files.read_json(path) == "old" and not list(workspace.home.rglob(".partial*"))


@pytest.mark.skipif(sys.platform != "linux", reason="it looks into a pipe as only Linux allows")
def test_nothing_waits_on_standard_input_while_a_job_runs(workspace):
    import fcntl
    import termios

    job = submit_endless(workspace, workspace.scratch("ada"), "ada").claim()
    with start_module("amoeboid.workspace.child", pipe=subprocess.PIPE) as process:
        try:
            assert int(process.stdout.readline()) == process.pid

            def unread_after(line):
                os.write(process.stdin.fileno(), line.encode())
                time.sleep(0.5)
                fcntl.ioctl(process.stdin, termios.FIONREAD, unread := array.array("i", [0]))
                return unread[0]

            unread_after(f"{job.attempt} {job.folder}\n")
            wait_until(lambda: unread_after("") == 0)
            assert unread_after("more") == 4
        finally:
            process.kill()


def test_a_busy_child_ends_when_its_worker_is_killed(workspace):
    job = submit_endless(workspace, workspace.scratch("ada"), "ada")
    command = [sys.executable, "-m", "amoeboid", "worker", f"--home={workspace.home}"]
    with subprocess.Popen(command, cwd=CHECKOUT) as process:
        try:
            wait_until(lambda: job.status().state == "running")
            family = psutil.Process(process.pid).children()
        finally:
            process.kill()

    def has_ended(member):
        try:
            return member.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    assert len(family) == 1 + worker.WARM_CHILDREN  # with the one that compiles
    wait_until(lambda: all(map(has_ended, family)), seconds=120)


def test_the_hours_that_a_laptop_sleeps_do_not_count_against_a_job(workspace, monkeypatch):
    job, stopping = submit_endless(workspace, workspace.scratch("ada"), "ada").claim(), threading.Event()
    hours = iter(range(0, 10**9, 3 * 3600))
    monkeypatch.setattr(time, "monotonic", lambda: next(hours))
    threading.Timer(0.7, stopping.set).start()
    process = worker.Child()
    process.run(job, Configuration(), stopping)
    process.stop()
    assert job.status().state == "running"


def test_what_finder_leaves_behind_is_no_job(workspace):
    job = motion_job(workspace)
    for folder in [path for path in workspace.home.rglob("*") if path.is_dir()]:
        (folder / ".DS_Store").touch()
    assert workspace.queue.unfinished() == [job]


def test_scripts_and_styles_keep_their_types_whatever_the_registry_says(tmp_path, monkeypatch):
    mimetypes.init()
    for extension in (".js", ".css", ".svg"):
        monkeypatch.setitem(mimetypes.types_map, extension, "text/plain")
    (client := Site(tmp_path).visitor()).get("/?token=the-token")
    for name, kind in {"view.js": "text/javascript", "style.css": "text/css", "icon.svg": "image/svg+xml"}.items():
        with client.get(f"/assets/{name}") as answer:
            assert answer.mimetype == kind
