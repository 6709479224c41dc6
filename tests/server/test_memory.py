import subprocess
import sys
import threading
import weakref

import psutil

from amoeboid.catalogue import ANALYSES
from amoeboid.workspace import memory, worker
from amoeboid.workspace.tasks import analysis_spec
from tests.server.deployment import wait_until
from tests.server.test_fair_use import ended, endless, working

HOLDER = "import sys; held = b'x' * 200_000_000; print(flush=True); sys.stdin.read()"
PARENT = f"import subprocess, sys; subprocess.run([sys.executable, '-c', {HOLDER!r}])"


def test_a_jobs_helper_processes_count_towards_its_memory(monkeypatch):
    process = subprocess.Popen([sys.executable, "-c", PARENT], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    process.stdout.readline()
    monkeypatch.setattr(worker, "start_module", lambda *_, **__: process)
    child = worker.Child()
    own, whole = child.memory(with_helpers=False), child.memory()
    process.stdin.close()
    process.wait()
    assert own < 100e6 < 200e6 < whole


def test_a_job_may_use_half_of_what_its_container_allows(tmp_path, monkeypatch):
    monkeypatch.setattr(worker, "WARM_CHILDREN", 0)
    monkeypatch.setattr(memory, "allowed_bytes", lambda: 2e6)
    with working(tmp_path) as workspace:
        assert "more than the 0.001 GB" in ended(endless(workspace, "ada")).message


def test_an_idle_worker_ends_the_process_that_ran_a_job(tmp_path, monkeypatch):
    monkeypatch.setattr(worker, "WARM_CHILDREN", 0)
    before, motion = set(psutil.Process().children()), ANALYSES["motion"]
    with working(tmp_path) as workspace:
        dataset = workspace.demo("chemotaxis", "bo")
        job = workspace.submit(dataset, analysis_spec(dataset.record, motion, motion.options()), "bo")
        assert ended(job).state == "done"
        (used,) = set(psutil.Process().children()) - before
        monkeypatch.setattr(worker, "IDLE_SECONDS", 0)
        wait_until(lambda: not used.is_running())


def test_an_idle_web_process_lets_go_of_what_it_has_loaded(monkeypatch):
    monkeypatch.setattr(memory, "IDLE_SECONDS", 0.01)
    load = memory.kept_until_idle(2)(lambda _name: threading.Event())
    loaded, note_use = weakref.ref(load("tracks")), memory.when_idle(memory.give_back)
    assert loaded() is load("tracks")
    note_use()
    wait_until(lambda: loaded() is None)
