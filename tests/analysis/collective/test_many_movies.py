import os
import subprocess
import sys
from concurrent.futures import Future
from pathlib import Path

import pandas as pd
import psutil
import pytest

import amoeboid
from amoeboid import chapters
from amoeboid.analysis.numerics import processes
from amoeboid.catalogue import ANALYSES
from amoeboid.html_report import project_report

# As a user writes it, with no `if __name__ == "__main__"`.
ENDLESS_SCRIPT = """
import concurrent.futures, os
from amoeboid.analysis.numerics import processes
concurrent.futures.Future.cancel = lambda future: False
processes.TRIAL_SECONDS = processes.SECONDS_PER_PROCESS = 1e-12
processes.usable_cores = lambda: 2
print("started", flush=True)
if any(pid != os.getpid() for pid in processes.map_processes(lambda _: os.getpid(), range(10))):
    print("spread", flush=True)
input()
"""


def spread_at_once(monkeypatch):
    monkeypatch.setattr(processes, "TRIAL_SECONDS", 1e-12)
    monkeypatch.setattr(processes, "SECONDS_PER_PROCESS", 1e-12)
    monkeypatch.setattr(processes, "usable_cores", lambda: 2)
    monkeypatch.setattr(Future, "cancel", lambda future: False)  # so that this process takes nothing back


def test_only_long_work_leaves_this_process(monkeypatch):
    def where():
        return list(processes.map_processes(lambda item: (item, os.getpid() == here), range(6)))

    here = os.getpid()
    assert where() == [(item, True) for item in range(6)]
    spread_at_once(monkeypatch)
    assert where() == [(item, item < 2) for item in range(6)]


def test_shared_work_keeps_its_order_and_its_first_error_and_is_not_shared_again(monkeypatch):
    def work(item):
        if item > 20:
            raise ValueError(item)
        return item, set(processes.share_out(lambda _: os.getpid(), range(3), 2)) == {os.getpid()}

    monkeypatch.setattr(processes, "usable_cores", lambda: 2)
    assert list(processes.share_out(work, range(20), 2, at_once=3)) == [(item, True) for item in range(20)]
    with pytest.raises(ValueError, match="21"):
        list(processes.share_out(work, range(30), 2))


def test_a_report_is_the_same_from_other_processes(monkeypatch):
    monkeypatch.setattr(chapters, "ANALYSES", {name: ANALYSES[name] for name in ("motion", "modes", "measures")})
    project = amoeboid.Project(imported=amoeboid.simulate("persistent", cells=5, frames=20))
    alone = project_report(project, "")
    spread_at_once(monkeypatch)
    monkeypatch.setattr(chapters, "MOST_PROCESSES", 2)
    assert project_report(project, "") == alone


@pytest.mark.parametrize("name", ["maxent", "alignment", "motion-statistics"])
def test_other_processes_give_the_same_numbers(name, monkeypatch):
    tracks = amoeboid.simulate("persistent", movies=6, cells=30, frames=25)
    alone = amoeboid.run(name, tracks, window=12).by_condition[""]
    spread_at_once(monkeypatch)
    spread = amoeboid.run(name, tracks, window=12).by_condition[""]
    for kind in ("tables", "drawings"):
        for key, table in getattr(alone, kind).items():
            pd.testing.assert_frame_equal(getattr(spread, kind)[key], table, check_exact=True)


def test_bad_input_found_in_another_process_keeps_its_message(monkeypatch):
    tracks = amoeboid.simulate("persistent", movies=4, cells=3, frames=300)
    is_last = tracks.cells["movie"].to_numpy()[tracks.cell_index] == "4"
    spread_at_once(monkeypatch)
    with pytest.raises(amoeboid.InputError, match="Movie 4 would have 298 time windows"):
        amoeboid.run("motion-statistics", tracks.take_rows(is_last | (tracks.frame < 9)), window=2)


def test_a_script_runs_once_and_its_processes_end_when_it_is_killed(tmp_path):
    (script := tmp_path / "script.py").write_text(ENDLESS_SCRIPT)
    environment = os.environ | {"PYTHONPATH": str(Path(amoeboid.__file__).parents[1])}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, script], env=environment, text=True, **pipes) as process:
        assert [process.stdout.readline(), process.stdout.readline()] == ["started\n", "spread\n"]
        assert len(psutil.Process(process.pid).children()) >= 2
        process.kill()
        process.communicate(timeout=processes.IDLE_SECONDS - 1)  # the pipe closes when the last of them has ended
