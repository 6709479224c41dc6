"""The queue of jobs, on SQLite or on Redis. It only wakes workers: a job that it loses is queued again from disk."""

import contextlib
import socket
import sqlite3
import time
from functools import cached_property
from pathlib import Path

from huey import RedisHuey, SqliteHuey
from huey.api import TaskWrapper
from huey.serializer import JSONSerializer
from redis import ConnectionPool, RedisError

from amoeboid.workspace.accounts import Accounts
from amoeboid.workspace.job import Job

# A failed or cancelled job stays on its user's list this long.
LISTED_SECONDS = 24 * 3600
# A Redis whose host is down must not hold a request for long.
REDIS_TIMEOUTS = {"socket_timeout": 1, "socket_connect_timeout": 1}


class JobQueue:
    def __init__(self, home: Path, redis_url: str | None) -> None:
        self._home, self._redis_url = home, redis_url

    @cached_property
    def _task(self) -> TaskWrapper:
        """Opened on first use, so that a command that queues nothing makes no database."""
        common = {"results": False, "serializer": JSONSerializer()}
        if self._redis_url:
            pool = ConnectionPool.from_url(self._redis_url, **REDIS_TIMEOUTS)
            huey = RedisHuey("amoeboid", connection_pool=pool, blocking=False, **common)
        else:  # SQLite's locks fail between hosts, so each has its own file
            huey = SqliteHuey("amoeboid", filename=str(self._home / f"queue-{socket.gethostname()}.sqlite"), **common)
        return huey.task(name="job")(self._job_at)

    def _job_at(self, place: str) -> Job:
        dataset_id, _, job_id = place.partition("-")
        return Job(self._home / "datasets" / dataset_id / "jobs" / job_id)

    def note(self, job: Job, user: str) -> None:
        """List a job under its user. This comes before the job exists, so that no crash leaves one unlisted."""
        folder = self._home / "unfinished" / user
        folder.mkdir(parents=True, exist_ok=True)
        (folder / _place(job)).touch()

    def put(self, job: Job) -> None:
        with contextlib.suppress(RedisError, sqlite3.Error):  # `recover` finds it later
            self._task(_place(job))

    def take(self) -> Job | None:
        """The next job, or None if there is none or it no longer waits."""
        task = self._task.huey.dequeue()
        job: Job | None = task.execute() if task else None
        return job if job and job.status().state == "waiting" and job.folder.exists() else None

    def length(self) -> int:
        return int(self._task.huey.pending_count())

    def unfinished(self, user: str = "*") -> list[Job]:
        """The jobs that wait or run, and those that lately failed or were cancelled."""
        jobs = []
        for note in self._home.glob(f"unfinished/{user}/[!.]*"):  # Finder leaves .DS_Store in what it opens
            job = self._job_at(note.name)
            with contextlib.suppress(FileNotFoundError, PermissionError):
                age, status = time.time() - note.stat().st_mtime, job.status()
                if not job.folder.exists():
                    if age > 60:  # until then it may be about to appear
                        note.unlink()
                elif status.pending or (status.can_retry and age < LISTED_SECONDS):
                    jobs.append(job)
                else:
                    note.unlink()
        return jobs

    def cancel_jobs_of(self, user: str) -> None:
        for job in self.unfinished(user):
            if job.user == user and job.status().pending:
                job.cancel()

    def recover(self) -> None:
        """A job taken just before a crash, or lost with Redis, would wait for ever. huey's leases miss the second."""
        for account in Accounts(self._home).all():
            if account.removed:  # a request that was under way may have added a job since
                self.cancel_jobs_of(account.id)
        queued = {task.args[0] for task in self._task.huey.pending()}
        for job in self.unfinished():
            if job.status().state == "waiting" and _place(job) not in queued:
                self.put(job)


def _place(job: Job) -> str:
    return f"{job.dataset_folder.name}-{job.id}"
