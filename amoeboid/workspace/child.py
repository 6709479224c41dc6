"""The process that runs jobs: a line comes in with an attempt and its folder, and one goes out when it has ended."""

import importlib
import os
import sys
import time
from pathlib import Path

from amoeboid.analysis.errors import FitError, InputError, UnsuitableData
from amoeboid.analysis.models import keeping_fits
from amoeboid.analysis.progress import listening
from amoeboid.workspace.background import settle_in
from amoeboid.workspace.dataset import DatasetChanged
from amoeboid.workspace.fits import StoredFits
from amoeboid.workspace.job import Job
from amoeboid.workspace.logs import explain_failure, log_failure
from amoeboid.workspace.tasks import TASKS

REPORT_EVERY_SECONDS = 0.15
NEEDED_BY_ALL_ANALYSES = ("scipy.linalg", "scipy.optimize", "scipy.spatial", "scipy.special")


def run(job: Job) -> None:
    last_report = 0.0

    def report(fraction: float, message: str) -> None:
        nonlocal last_report
        if time.monotonic() - last_report > REPORT_EVERY_SECONDS:
            last_report = time.monotonic()
            job.report(fraction, message)

    try:
        with listening(report), keeping_fits(StoredFits(job.dataset_folder / "fits")):
            spec = job.spec
            TASKS[spec["task"]](job, spec)
    except (InputError, FitError) as error:
        job.finish("refused" if isinstance(error, UnsuitableData) else "invalid", str(error))
    except DatasetChanged:
        job.finish("failed", "The dataset was changed while this waited.")
    except Exception as error:
        log_failure(f"job {job.id}", error)
        job.finish("failed", explain_failure(error))
    else:
        job.finish("done")


def main() -> None:
    # A library that prints must not pass for a reply, nor a process that it starts keep the replies open.
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    settle_in(niceness=5)  # pages come before jobs
    # In a virtual environment on Windows, the process that the worker started only launches this one.
    print(os.getpid(), file=replies, flush=True)
    # Read only between jobs: on Windows, importing SciPy hangs for as long as a thread waits on standard input.
    for line in sys.stdin.buffer:
        attempt, _, folder = os.fsdecode(line).rstrip("\n").partition(" ")
        run(job := Job(Path(folder), attempt))
        print(file=replies, flush=True)
        if (job.spec or {}).get("task") == "read":  # the user now looks at the preview, and analyses come next
            for module in NEEDED_BY_ALL_ANALYSES:
                importlib.import_module(module)


if __name__ == "__main__":
    main()
