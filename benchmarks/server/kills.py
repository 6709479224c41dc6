"""Break a running server at random moments, and check that nothing is lost: `python -m benchmarks.server.kills`.

In each round someone uploads a file, confirms it and runs an analysis. At a random moment of one of those steps, a web
worker, the job's process, the consumer or Redis gets SIGKILL, or the disk fills up. At the end everything is killed
and restarted, and what is on disk is compared with what the server had acknowledged.
"""

import argparse
import contextlib
import io
import os
import random
import tempfile
import threading
import time
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import orjson
import psutil
import requests

from amoeboid.workspace.dataset import Dataset, every_dataset
from tests.server.deployment import Deployment, wait_until
from tests.server.person import Person, tracks_file

JOB_STEPS = ("reading", "analysis")
STEPS = ("upload", "confirming", *JOB_STEPS)
TARGETS = {"web worker": STEPS, "job": JOB_STEPS, "consumer": JOB_STEPS, "Redis": STEPS, "no space": STEPS}


class SlowFile(io.BytesIO):
    def read(self, size: int | None = -1) -> bytes:
        time.sleep(0.01)
        return super().read(size)


@dataclass
class Visit:
    """One round's upload and analysis. It goes on until something fails or it is told to leave."""

    person: Person
    content: bytes
    dataset_id: str = ""
    step: str = ""
    acknowledged: set[str] = field(default_factory=set)
    leave: threading.Event = field(default_factory=threading.Event)

    def run(self) -> None:
        person = self.person
        steps: dict[str, Callable[[], bool]] = {
            "upload": self._upload,
            "reading": lambda: self._follow(lambda: person.import_page(self.dataset_id)),
            "confirming": lambda: "next" in person.confirm(self.dataset_id),
            "analysis": lambda: self._follow(lambda: person.board("motion", self.dataset_id)),
        }
        with contextlib.suppress(requests.RequestException):
            for self.step, action in steps.items():
                if self.leave.is_set() or not action():
                    break
                self.acknowledged.add(self.step)
        self.step = "ended"

    def _upload(self) -> bool:
        self.dataset_id = self.person.start_upload()
        self.person.send_file(self.dataset_id, SlowFile(self.content))
        return True

    def _follow(self, ask: Callable[[], Any]) -> bool:
        while (view := ask())["pending"] and not self.leave.wait(0.15):
            pass
        return bool(view["state"] == "done")


class Server:
    def __init__(self, deployment: Deployment) -> None:
        self.deployment = deployment
        self.start()

    def start(self) -> None:
        self.redis = self.deployment.start_redis()
        self.consumer = self.deployment.start_worker()
        self.web = self.deployment.start_web()

    def kill_and_restart(self) -> None:
        for process in (self.web, self.consumer, self.redis):
            self.deployment.end(process)
        self.start()

    def dataset(self, visit: Visit) -> Dataset:
        return Dataset(self.deployment.home / "datasets" / visit.dataset_id)

    def is_at(self, visit: Visit, step: str) -> bool:
        """A job's step counts only while the job runs."""
        jobs = self.dataset(visit).jobs()
        return visit.step == step and (step not in JOB_STEPS or any(job.status().state == "running" for job in jobs))

    @contextlib.contextmanager
    def broken(self, target: str) -> Iterator[None]:
        if target == "no space":
            self.deployment.full_disk.touch()
            yield
            self.deployment.full_disk.unlink()
        elif target == "Redis":
            self.deployment.end(self.redis)
            yield
            self.redis = self.deployment.start_redis()
        elif target == "consumer":
            self.consumer.kill()  # it alone: its children are left orphaned
            yield
            self.consumer = self.deployment.start_worker()
        else:  # their parents replace these
            for child in psutil.Process((self.web if target == "web worker" else self.consumer).pid).children():
                with contextlib.suppress(psutil.NoSuchProcess):
                    child.kill()
            yield
            self.deployment.await_web()


def play_round(server: Server, visit: Visit, target: str, step: str, delay: float) -> bool:
    """False if the step ended before the moment came. Nothing is broken then."""
    (thread := threading.Thread(target=visit.run)).start()
    deadline = time.monotonic() + 240
    while not server.is_at(visit, step) and step not in visit.acknowledged and thread.is_alive():
        assert time.monotonic() < deadline, f"a visit is stuck in its {visit.step}"
        time.sleep(0.005)
    time.sleep(delay)
    if in_time := server.is_at(visit, step):
        with server.broken(target):
            thread.join(0.5)
    visit.leave.set()
    thread.join()
    return in_time


def check_files(server: Server, visits: list[Visit]) -> None:
    """Every file that a reader could find is whole, and everything acknowledged is there."""
    for path in server.deployment.home.glob("datasets/**/[!.]*.*"):
        if ".partial" in str(path):
            continue
        if path.suffix == ".json":
            orjson.loads(path.read_bytes())
        elif path.suffix == ".zip":
            with zipfile.ZipFile(path) as archive:
                assert archive.testzip() is None, path
        elif path.suffix == ".csv":
            assert path.read_bytes() == visits[0].content, path
    for visit in visits:
        assert "upload" not in visit.acknowledged or server.dataset(visit).file_names() == ["tracks.csv"], visit.step
        assert "confirming" not in visit.acknowledged or server.dataset(visit).record.imported, visit.dataset_id


def outputs(person: Person, dataset_id: str) -> list[bytes]:
    return [person.download(dataset_id, name) for name in ("tracks.csv", "motion/msd.csv")]


def resume(server: Server, visit: Visit) -> list[bytes]:
    """Go on where the visit broke off, pressing "Try again" where it is offered."""
    person, dataset_id = visit.person, visit.dataset_id
    if not server.dataset(visit).record.imported:
        person.import_page(dataset_id, "import-retry")
        person.confirm(dataset_id)
    person.board("motion", dataset_id, "board-retry")
    person.result("motion", dataset_id)
    return outputs(person, dataset_id)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    chance, content = random.Random(arguments.seed), tracks_file(cells=40, frames=60)
    with (
        tempfile.TemporaryDirectory() as folder,
        Deployment(folder, redis=True, web_runs_jobs=False, most_jobs=1000) as deployment,
    ):
        server = Server(deployment)
        person = Person(deployment, "ada")
        person.result("motion", undisturbed := person.add_dataset(content))
        expected = outputs(person, undisturbed)

        visits, hits = [], Counter[tuple[str, str]]()
        spans = dict.fromkeys(STEPS, 0.2)  # each adapts, so that the moments cover the whole of its step
        while hits.total() < arguments.kills:
            assert len(visits) < 4 * arguments.kills + 20, "too many moments came too late"
            target = list(TARGETS)[hits.total() % len(TARGETS)]
            step = chance.choice(TARGETS[target])
            visits.append(Visit(person, content))
            in_time = play_round(server, visits[-1], target, step, chance.uniform(0, spans[step]))
            hits[target, step] += in_time
            spans[step] *= 1.05 if in_time else 0.7
            print(f"\r{hits.total()} kills in {len(visits)} rounds", end="", flush=True)

        server.kill_and_restart()
        jobs = [job for dataset, _ in every_dataset(deployment.home) for job in dataset.jobs()]
        wait_until(lambda: not any(job.status().pending for job in jobs))
        states = Counter(job.status().state for job in jobs)
        assert states.keys() <= {"done", "failed"}, states
        check_files(server, visits)
        uploaded = [visit for visit in visits if "upload" in visit.acknowledged]
        for visit in uploaded:
            assert resume(server, visit) == expected, visit.dataset_id

        leftovers = list(deployment.home.glob("datasets/**/.partial-*"))
        for path in leftovers:
            os.utime(path, (0, 0))
        deployment.workspace.tidy()
        assert not any(path.exists() for path in leftovers)

    print()
    for target, steps in TARGETS.items():
        print(f"{target:<11}", ", ".join(f"{hits[target, step]} in {step}" for step in steps))
    print(f"Acknowledged uploads, all whole and giving the undisturbed run's bytes: {len(uploaded)}")
    print(f"Jobs that finished: {states['done']}; that offered a retry, which then finished: {states['failed']}")
    print(f"Hidden temporary files that were left, and then tidied away: {len(leftovers)}")


if __name__ == "__main__":
    main()
