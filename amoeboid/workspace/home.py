"""The home directory: every dataset, who may reach it, and the queue that works on them."""

import contextlib
import logging
import os
import re
import secrets
import shutil
import socket
import threading
import time
from collections.abc import Collection
from pathlib import Path
from typing import Any

import platformdirs
from filelock import FileLock

from amoeboid.analysis.errors import InputError
from amoeboid.demos import DEMOS, demo_project
from amoeboid.storage import FORMAT_VERSION, check_version
from amoeboid.version import VERSION
from amoeboid.workspace.accounts import Accounts, is_guest
from amoeboid.workspace.background import start_module
from amoeboid.workspace.configuration import Configuration
from amoeboid.workspace.dataset import DELETED, INCOMING, Dataset, Record, every_dataset
from amoeboid.workspace.files import fingerprint, patiently, read_json, remove_folder, write_json
from amoeboid.workspace.job import Job
from amoeboid.workspace.queue import JobQueue
from amoeboid.workspace.quota import DiskQuota
from amoeboid.workspace.tasks import EXPORTED
from amoeboid.workspace.worker import Worker

DRAFT_LIFETIME_SECONDS = 24 * 3600
RESTORABLE_SECONDS = 7 * 24 * 3600
TIDY_EVERY_SECONDS = 600
_DELETED_AT = "deleted-at"  # an empty file, which still fits on a full disk
_CANCELLED_BY = "cancelled-by-"


class NoSuchDataset(InputError):
    def __init__(self) -> None:
        super().__init__("There is no such dataset, or it is not shared with you.")


def home_folder(given: Path | str | None) -> Path:
    named = given or os.environ.get("AMOEBOID_HOME") or platformdirs.user_data_dir("amoeboid")
    return Path(named).expanduser().resolve()


def _is_stale(path: Path, seconds: float = TIDY_EVERY_SECONDS) -> bool:
    try:
        return time.time() - path.stat().st_mtime > seconds
    except FileNotFoundError:
        return False


class Workspace:
    def __init__(self, home: Path | str | None = None, configuration: Configuration | None = None) -> None:
        self.home = home_folder(home)
        self.configuration = configuration or Configuration.from_environment()
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        stored = (read_json(self.home / "format.json") or {}).get("format_version", 0)
        check_version(stored, "This home directory")
        if stored < FORMAT_VERSION:  # before any record is upgraded, so that earlier releases keep out
            write_json(self.home / "format.json", {"format_version": FORMAT_VERSION})
        for folder in ("datasets", DELETED):
            (self.home / folder).mkdir(mode=0o700, exist_ok=True)
        self.accounts = Accounts(self.home)
        self.quota = DiskQuota(self.home, self.configuration)
        self.queue = JobQueue(self.home, self.configuration.redis_url)
        self.worker = Worker(self.queue, self.configuration)

    def secret(self, name: str) -> str:
        """A random value that is made once, so that every web process agrees on it."""
        path = self.home / f"{name}.json"
        with FileLock(self.home / "secrets.lock"):
            if not path.exists():
                write_json(path, secrets.token_urlsafe(32))
            return str(read_json(path))

    def work(self, warm_up: bool = True) -> None:
        """Run jobs, and clear out what has expired, until the worker is stopped."""
        if warm_up:
            warming = start_module("amoeboid.workspace.warm_up", str(self.home))
            threading.Thread(target=warming.wait, daemon=True).start()
        threading.Thread(target=self._keep_tidy, daemon=True).start()
        self.worker.work()

    def start_working(self, warm_up: bool = True) -> None:
        """Work in the background. Of a host's web processes, the one that holds the lock does."""

        def work_in_turn() -> None:
            with FileLock(self.home / f"worker-{socket.gethostname()}.lock").acquire(poll_interval=0.5):
                self.work(warm_up)

        if self.configuration.web_runs_jobs:
            threading.Thread(target=work_in_turn, daemon=True).start()

    def create(self, owner: str, name: str, *, dataset_id: str = "", demo: str = "") -> Dataset:
        dataset = Dataset(self.home / "datasets" / (dataset_id or secrets.token_hex(12)))
        if dataset.exists and self._expired(dataset.record):
            remove_folder(dataset.folder)
        if not dataset.exists:
            self.quota.spend(owner, 2**16)
            (dataset.folder / "jobs").mkdir(parents=True, exist_ok=True)
            with dataset.lock:
                if not dataset.exists:
                    record = Record(name=name, owner=owner, created=time.time(), demo=demo)
                    write_json(dataset.folder / "dataset.json", record)
        return dataset

    def dataset(self, dataset_id: object, user: str, *, to_change: bool = False) -> Dataset:
        """The one way from an id that a browser sent to a dataset."""
        if not isinstance(dataset_id, str) or not re.fullmatch("[0-9a-f]{24}", dataset_id):
            raise NoSuchDataset
        dataset = Dataset(self.home / "datasets" / dataset_id)
        if not dataset.exists or not self._may_see(user, record := dataset.record):
            raise NoSuchDataset
        if to_change and record.owner != user:
            raise InputError("Only its owner can change this dataset. Download its project and upload that as yours.")
        return dataset

    def datasets(self, user: str) -> list[tuple[Dataset, Record]]:
        """The confirmed datasets that the user owns or was given sight of, newest first."""
        seen = [entry for entry in every_dataset(self.home) if entry[1].imported and self._may_see(user, entry[1])]
        return sorted(seen, key=lambda entry: -entry[1].created)

    def drafts(self, user: str) -> list[tuple[Dataset, Record]]:
        """The user's uploads that wait for confirmation."""
        waiting = [(dataset, record) for dataset, record in every_dataset(self.home) if not record.imported]
        return [(draft, record) for draft, record in waiting if self._may_see(user, record) and record.draft]

    def demo(self, name: str, user: str) -> Dataset:
        """The user's own copy of a demo, simulated on first use."""
        if name not in DEMOS:
            raise NoSuchDataset
        dataset = self.create(user, DEMOS[name].title, dataset_id=fingerprint(["demo", name, user]), demo=name)
        if not dataset.record.imported:
            with dataset.editing() as record:
                if not record.imported:
                    dataset.adopt(record, demo_project(name), fingerprint([name, VERSION]), {})
        return self.dataset(dataset.id, user)

    def scratch(self, user: str) -> Dataset:
        """Where the jobs of analyses that need no data live. Like any draft, it expires."""
        return self.create(user, "", dataset_id=fingerprint(["scratch", user]))

    def share(self, dataset: Dataset, add: Collection[str] = (), remove: Collection[str] = ()) -> list[str]:
        """Change who may see the dataset, and return who now does. Whoever loses sight of it loses their jobs."""
        with dataset.editing() as record:
            record.shared_with = [user for user in dict.fromkeys([*record.shared_with, *add]) if user not in remove]
        self._end_strangers_jobs(dataset, dataset.jobs())
        return record.shared_with

    def delete(self, dataset: Dataset) -> None:
        """Its results go and its jobs stop. The rest waits outside `datasets`, where only `restore` finds it."""
        target = self.home / DELETED / f"{dataset.id}-{secrets.token_hex(4)}"
        with contextlib.suppress(FileNotFoundError):  # deleted meanwhile
            (dataset.folder / _DELETED_AT).touch()
            patiently(lambda: dataset.folder.rename(target))
        for job in Dataset(target).jobs():
            job.remove()

    def deleted(self, user: str) -> list[tuple[Dataset, Record]]:
        """The user's datasets that can be restored, the last deleted first."""
        own = [entry for entry in every_dataset(self.home, DELETED) if entry[1].owner == user]
        alive = [entry for entry in own if self.restorable_until(*entry) > time.time()]
        return sorted(alive, key=lambda entry: -self.restorable_until(*entry))

    def restorable_until(self, deleted: Dataset, record: Record) -> float:
        try:
            until = (deleted.folder / _DELETED_AT).stat().st_mtime + RESTORABLE_SECONDS
        except FileNotFoundError:  # restored meanwhile
            return 0
        return min(until, record.created + 3600 * self.configuration.guest_hours) if is_guest(record.owner) else until

    def restore(self, deleted_id: object, user: str) -> Dataset:
        """Bring a dataset back as it was, at its old address unless a demo has been opened there again."""
        deleted = self._deleted(deleted_id, user)
        with deleted.editing() as record:
            record.created = record.created if record.imported or is_guest(user) else time.time()
        dataset = Dataset(self.home / "datasets" / deleted.id.partition("-")[0])
        if dataset.exists:
            dataset = Dataset(dataset.folder.with_name(secrets.token_hex(12)))
        remove_folder(dataset.folder)  # what a late request left
        patiently(lambda: deleted.folder.rename(dataset.folder))
        return dataset

    def purge(self, deleted_id: object, user: str) -> None:
        remove_folder(self._deleted(deleted_id, user).folder)

    def transfer(self, giver: str, taker: str) -> int:
        """Hand the uploads of an account, removed or not, to another. Returns how many there were."""
        taking = self.accounts.find(taker)
        givers, owner = {self.accounts.giver(giver, taking).id}, taking.id
        given = [
            d
            for d, record in (*every_dataset(self.home), *every_dataset(self.home, DELETED))
            if record.owner in givers and record.imported and not record.demo
        ]
        for dataset in given:
            with dataset.editing() as record:
                record.settings.setdefault(owner, record.settings.get(record.owner, {}))
                record.owner = owner
            self._end_strangers_jobs(dataset, dataset.jobs())
        return len(given)

    def submit(self, dataset: Dataset, spec: dict[str, Any], user: str, retry: bool = False) -> Job:
        """The job that computes `spec`, queued if it is new. `retry` starts a failed or cancelled one again."""
        job = dataset.job(spec)
        if job.folder.exists() and not (retry and job.status().can_retry):
            return job
        most = self.configuration.most_jobs
        if sum(other.status().pending for other in self.jobs(user) if other != job) >= most:
            raise InputError(f"You have {most} jobs waiting or running, the most allowed. Cancel some under Jobs.")
        owner = dataset.record.owner
        self.quota.spend(owner, 2**16, "your" if owner == user else "its owner's")
        self.queue.note(job, user)
        if retry and job.status().can_retry:
            job.remove()
        if job.create(spec, user):
            self._end_strangers_jobs(dataset, [job])  # it may have been unshared since the request began
            self.queue.put(job)
        return job

    def jobs(self, user: str) -> list[Job]:
        """Those of the user that wait or run, or can be tried again."""
        return [job for job in self.queue.unfinished(user) if job.user == user]

    def cancel(self, job: Job, user: str) -> None:
        if user not in (job.user, Dataset(job.dataset_folder).record.owner):
            raise InputError("A colleague started this job, so only they or the dataset's owner can cancel it.")
        with contextlib.suppress(FileNotFoundError):
            (job.folder / f"{_CANCELLED_BY}{user}").touch()
        job.cancel()

    def was_given_up(self, job: Job, user: str) -> bool:
        """Whether a colleague cancelled a job of their own, for which the user may be waiting too."""
        if job.status().state != "cancelled":
            return False
        deciding = (user, Dataset(job.dataset_folder).record.owner)
        return not any((job.folder / f"{_CANCELLED_BY}{who}").exists() for who in deciding) and job.user != user

    def tidy(self) -> None:
        """Remove expired drafts, exports and guests' data, and whatever a crash left half written."""
        for dataset, record in every_dataset(self.home):
            if self._expired(record):
                remove_folder(dataset.folder)
        for dataset, record in every_dataset(self.home, DELETED):
            if time.time() > self.restorable_until(dataset, record):
                remove_folder(dataset.folder)
        for path in list(self.home.glob(f"datasets/*/{INCOMING}/*")):
            if _is_stale(path, DRAFT_LIFETIME_SECONDS):
                remove_folder(path)
        for path in list(self.home.glob(f"datasets/*/jobs/*/{EXPORTED}")):
            if _is_stale(path):
                Job(path.parent).remove()
        # A request that was under way when its dataset was deleted leaves a folder without a record.
        unrecorded = [f for own in ("datasets", DELETED) for f in self.home.glob(f"{own}/*") if not Dataset(f).exists]
        for path in (*unrecorded, *self.home.glob("datasets/**/.partial-*")):
            with contextlib.suppress(FileNotFoundError):
                if _is_stale(path):
                    shutil.rmtree(path) if path.is_dir() else path.unlink()

    def _keep_tidy(self) -> None:
        while True:
            try:
                self.tidy()
            except OSError as error:
                logging.getLogger(__name__).warning("could not tidy up: %s", error.strerror)
            time.sleep(TIDY_EVERY_SECONDS)

    def _deleted(self, deleted_id: object, user: str) -> Dataset:
        for dataset, _ in self.deleted(user):
            if dataset.id == deleted_id:
                return dataset
        raise InputError("This dataset has been restored or removed meanwhile.")

    def _end_strangers_jobs(self, dataset: Dataset, jobs: Collection[Job]) -> None:
        record = dataset.record
        for job in jobs:
            if job.status().state != "done" and not self._may_see(job.user, record):
                job.remove()

    def _expired(self, record: Record) -> bool:
        age = time.time() - record.created
        if is_guest(record.owner):
            return age > 3600 * self.configuration.guest_hours
        return not record.imported and age > DRAFT_LIFETIME_SECONDS

    def _may_see(self, user: str, record: Record) -> bool:
        if is_guest(user):
            return record.owner == user and not self._expired(record)
        return record.owner == user or record.is_shared_with(user)
