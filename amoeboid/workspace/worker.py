"""The consumer: it takes jobs from the queue, and runs each in a child process that it can kill."""

import contextlib
import logging
import math
import os
import subprocess
import threading
import time
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue

import psutil

from amoeboid.analysis.numerics import usable_cores
from amoeboid.workspace.accounts import GUEST_PREFIX, is_guest
from amoeboid.workspace.background import start_module
from amoeboid.workspace.configuration import Configuration
from amoeboid.workspace.job import Job
from amoeboid.workspace.memory import IDLE_SECONDS, usable_bytes
from amoeboid.workspace.queue import JobQueue

POLL_SECONDS = 0.04
# While jobs wait for a place, looking through them all is dearer, and is done less often.
CROWDED_POLL_SECONDS = 0.4
LONG_JOB_SECONDS = 2
BEAT_SECONDS = 0.2
RECOVER_SECONDS = 5
WARM_CHILDREN = 2
# A child that has grown past this is replaced, so that one large dataset does not hold memory for good.
MOST_IDLE_BYTES = 2**30

log = logging.getLogger(__name__)


class Child:
    """A warm process that runs one job at a time."""

    def __init__(self) -> None:
        self._process = start_module("amoeboid.workspace.child", pipe=subprocess.PIPE)
        self._pid = self._process.pid
        self.last_used = math.inf  # on the monotonic clock
        self._replies: SimpleQueue[bool] = SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        with contextlib.suppress(OSError), self._process:  # a broken pipe is EINVAL on Windows
            for line in self._process.stdout or ():
                if line.strip().isdigit():
                    self._pid = int(line)
                elif not line.strip():
                    self._replies.put(True)
        self._replies.put(False)

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def memory(self, with_helpers: bool = True) -> int:
        """Helpers are the processes that a job starts to use more cores."""
        total = 0
        with contextlib.suppress(psutil.Error):
            process = psutil.Process(self._pid)
            for member in (process, *(process.children(recursive=True) if with_helpers else ())):
                with contextlib.suppress(psutil.Error):
                    total += member.memory_info().rss
        return total

    def run(self, job: Job, limits: Configuration, stopping: threading.Event) -> bool:
        """Run the job to its end. False if this child is no longer fit for another."""
        beats = 0  # a clock would also count the hours for which a laptop slept
        most_gb = usable_bytes() / 2e9 if limits.job_gb is None else limits.job_gb
        assert self._process.stdin
        with contextlib.suppress(OSError, ValueError):  # its death is noticed below
            self._process.stdin.write(os.fsencode(f"{job.attempt} {job.folder}\n"))
            self._process.stdin.flush()
        while job.beat() and not stopping.is_set():
            try:
                if self._replies.get(timeout=BEAT_SECONDS):
                    return self.memory(with_helpers=False) < MOST_IDLE_BYTES
                reason = "The worker stopped unexpectedly, perhaps because memory ran out."
            except Empty:
                beats += 1
                if self.memory() > most_gb * 1e9:
                    reason = f"This needed more than the {most_gb:.3g} GB of memory that a job may use here."
                elif beats * BEAT_SECONDS > 60 * limits.job_minutes:
                    reason = f"This took longer than the {limits.job_minutes:g} minutes that a job may run here."
                else:
                    continue
            job.finish("failed", reason)
            break
        return False

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()


@dataclass(frozen=True)
class Run:
    job: Job
    user: str
    started: float = field(default_factory=time.monotonic)

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.started


class Worker:
    """Any number may share a queue, since a job is claimed in its folder."""

    def __init__(self, queue: JobQueue, limits: Configuration) -> None:
        self._queue, self._limits = queue, limits
        self._places = usable_cores() + 1
        self._idle: list[Child] = []  # the last one has the kernels and the data loaded
        self._running: list[Run] = []
        self._changed = threading.Condition()  # guards both lists
        self._stopping = threading.Event()

    def work(self) -> None:
        """Run jobs until `stop`. Those that are running then go back into the queue."""
        self._idle += [Child() for _ in range(WARM_CHILDREN)]
        recovered = -math.inf
        while not self._stopping.is_set():
            try:
                if time.monotonic() - recovered > RECOVER_SECONDS:
                    recovered = time.monotonic()
                    self._queue.recover()
                pause = POLL_SECONDS if self._start_what_may_start() else CROWDED_POLL_SECONDS
            except Exception as error:  # a full disk or a Redis that is down must not end the worker
                log.warning("the queue is unavailable: %s", type(error).__name__)
                recovered, pause = -math.inf, 1
            with self._changed:
                self._retire_idle_children()
                self._changed.wait(pause)
        with self._changed:
            self._changed.wait_for(lambda: not self._running)
            for child in self._idle:
                child.stop()

    def stop(self) -> None:
        self._stopping.set()

    def _retire_idle_children(self) -> None:
        """Only by ending does a process give back its data, its kernels and the libraries that it has loaded."""
        for child in [child for child in self._idle if time.monotonic() - child.last_used > IDLE_SECONDS]:
            self._idle.remove(child)
            child.stop()
            if len(self._idle) < WARM_CHILDREN:
                self._idle.insert(0, Child())

    def _start_what_may_start(self) -> bool:
        """False if a job had to go back into the queue."""
        all_started = True
        for _ in range(self._queue.length()):
            if (job := self._queue.take()) is None:
                continue
            user = GUEST_PREFIX if is_guest(job.user) else job.user  # a visitor can be any number of guests
            with self._changed:
                if not self._has_place_for(user):
                    all_started = False
                    self._queue.put(job)
                elif claimed := job.claim():
                    self._idle = [child for child in self._idle if child.alive]
                    child = self._idle.pop() if self._idle else Child()
                    self._running.append(run := Run(claimed, user))
                    threading.Thread(target=self._run, args=(child, run), daemon=True).start()
        return all_started

    def _has_place_for(self, user: str) -> bool:
        """Someone who has nothing running never waits for others' long jobs, however many there are."""
        if any(run.user == user for run in self._running):
            return len(self._running) < self._places
        return sum(run.seconds < LONG_JOB_SECONDS for run in self._running) < self._places

    def _run(self, child: Child, run: Run) -> None:
        reusable = False
        try:
            # If the job's folder cannot be reached at all, the silent heartbeat marks it as failed.
            with contextlib.suppress(OSError):
                reusable = child.run(run.job, self._limits, self._stopping)
                if not reusable and self._stopping.is_set():
                    child.stop()
                    run.job.release()
                log.info("job %s %s after %.1f s", run.job.id, run.job.status().state, run.seconds)
        finally:
            with self._changed:
                self._running.remove(run)
                self._changed.notify()
                if reusable and len(self._idle) < self._places:
                    child.last_used = time.monotonic()
                    self._idle.append(child)
                else:
                    child.stop()
                if not self._idle and not self._stopping.is_set():
                    self._idle.append(Child())
